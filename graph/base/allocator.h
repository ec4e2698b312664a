#ifndef OPFORGE_GRAPH_BASE_ALLOCATOR_H_
#define OPFORGE_GRAPH_BASE_ALLOCATOR_H_

#include <cstddef>
#include <memory>

#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// Where tensors get their memory. Called from many threads at once.
class Allocator {
 public:
  // Buffers of at least this size are aligned to it; smaller ones to 16.
  static constexpr size_t kAlignment = 64;

  // Uses the C++ heap.
  static Allocator& Default();

  virtual ~Allocator() = default;

  // Uninitialized memory, or null if there is none. The last copy of the
  // pointer gives it back, and may outlive the allocator.
  virtual std::shared_ptr<void> Allocate(size_t bytes) = 0;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_ALLOCATOR_H_
