#ifndef OPFORGE_GRAPH_BASE_ALLOCATOR_H_
#define OPFORGE_GRAPH_BASE_ALLOCATOR_H_

#include <cstddef>
#include <memory>

#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// Gives tensors their memory. It may be called from many threads at once.
class Allocator {
 public:
  // A buffer of at least this many bytes is aligned to this number. A smaller
  // buffer is aligned to 16.
  static constexpr size_t kAlignment = 64;

  // Uses the C++ heap.
  static Allocator& Default();

  virtual ~Allocator() = default;

  // Gives uninitialized memory, or null if there is none. The memory is freed
  // with the last copy of the pointer, which may outlive the allocator.
  virtual std::shared_ptr<void> Allocate(size_t bytes) = 0;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_ALLOCATOR_H_
