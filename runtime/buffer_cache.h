#ifndef OPFORGE_RUNTIME_BUFFER_CACHE_H_
#define OPFORGE_RUNTIME_BUFFER_CACHE_H_

#include <cstddef>
#include <memory>

#include "graph/base/allocator.h"

#pragma GCC visibility push(default)

namespace opforge {

// Keeps freed buffers for reuse, because the page faults of a fresh one cost
// more than most kernels do. Large ones are on transparent huge pages.
class BufferCache : public Allocator {
 public:
  static constexpr size_t kDefaultLimit = size_t{1} << 30;
  // The heap reuses smaller buffers well enough.
  static constexpr size_t kSmallestCached = size_t{32} << 10;

  // When the idle buffers add up to more than `limit` bytes, those that have
  // been idle longest are freed.
  explicit BufferCache(size_t limit = kDefaultLimit);
  BufferCache(const BufferCache&) = delete;
  BufferCache& operator=(const BufferCache&) = delete;
  ~BufferCache() override;

  std::shared_ptr<void> Allocate(size_t bytes) override;

  // Frees the idle buffers.
  void Release();
  size_t idle_bytes() const;

 private:
  class Shelf;
  // Buffers in use share it, since they may outlive the cache.
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_RUNTIME_BUFFER_CACHE_H_
