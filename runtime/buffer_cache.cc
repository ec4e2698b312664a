#include "runtime/buffer_cache.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <list>
#include <map>
#include <mutex>
#include <utility>

namespace opforge {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// One lock for every cache, so that a fork can wait until it is free.
std::mutex shelf_mutex;
[[maybe_unused]] const int kShelfForkHandler =
    pthread_atfork([] { shelf_mutex.lock(); }, [] { shelf_mutex.unlock(); },
                   [] { shelf_mutex.unlock(); });

size_t RoundUp(size_t value, size_t step) {
  return (value + step - 1) / step * step;
}

// Eight sizes to each doubling, so that shapes which change share buffers.
size_t CapacityFor(size_t bytes) {
  const size_t capacity = RoundUp(bytes, std::bit_floor(bytes) / 8);
  return capacity > kHugePage / 2 ? RoundUp(capacity, kHugePage) : capacity;
}

void* MapHugePages(size_t bytes) {
  // Maps one page too many, and trims it to an aligned range.
  void* mapped = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<uintptr_t>(mapped);
  const size_t before = RoundUp(address, kHugePage) - address;
  std::byte* start = static_cast<std::byte*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(start + bytes, kHugePage - before);
#ifdef MADV_HUGEPAGE
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return start;
}

// Null if there is no memory.
std::shared_ptr<void> FreshMemory(size_t capacity) {
  if (capacity < kHugePage) return Allocator::Default().Allocate(capacity);
  void* memory = MapHugePages(capacity);
  if (memory == nullptr) return nullptr;
  return {memory, [capacity](void* start) { munmap(start, capacity); }};
}

}  // namespace

// The idle buffers. A buffer moves in and out as a list of one, so that giving
// it back allocates nothing and memory is freed outside the lock.
class BufferCache::Shelf {
 public:
  struct Buffer;
  using Buffers = std::list<Buffer>;
  using Index = std::multimap<size_t, Buffers::iterator>;
  struct Buffer {
    // Its entry in the index: the place while idle, and the node while in use.
    Index::iterator place;
    Index::node_type entry;
    std::shared_ptr<void> memory;
    // While it is in use: the list that it is in, the shelf to go back to, and
    // the count of the tensors that share it.
    Buffers holder;
    std::shared_ptr<Shelf> shelf;
    alignas(std::max_align_t) std::array<std::byte, 64> count;
  };

  // Puts a shared_ptr's count in its buffer's record, which spares the heap.
  // The buffer goes back to its shelf when the count is no longer needed.
  template <typename T>
  struct CountAllocator {
    using value_type = T;

    explicit CountAllocator(Buffer* buffer) : buffer(buffer) {}
    template <typename Other>
    explicit CountAllocator(const CountAllocator<Other>& other)
        : buffer(other.buffer) {}

    // NOLINTBEGIN(readability-identifier-naming)
    T* allocate(size_t /*count*/) const {
      static_assert(sizeof(T) <= sizeof(Buffer::count));
      return reinterpret_cast<T*>(buffer->count.data());
    }
    void deallocate(T* /*count*/, size_t /*size*/) const {
      Buffers returned;
      returned.swap(buffer->holder);
      std::exchange(buffer->shelf, nullptr)->Return(returned);
    }
    // NOLINTEND(readability-identifier-naming)

    friend bool operator==(const CountAllocator&,
                           const CountAllocator&) = default;

    Buffer* buffer;
  };

  explicit Shelf(size_t limit) : limit_(limit) {}

  // An idle buffer of up to twice `capacity`, or a new one, or none.
  Buffers Take(size_t capacity) {
    Buffers taken = TakeIdle(capacity);
    if (!taken.empty()) return taken;
    std::shared_ptr<void> memory = FreshMemory(capacity);
    if (memory == nullptr) {
      Release();
      memory = FreshMemory(capacity);
      if (memory == nullptr) return taken;
    }
    taken.push_back({.memory = std::move(memory)});
    Index index = {{capacity, taken.begin()}};
    taken.front().entry = index.extract(index.begin());
    return taken;
  }

  void Return(Buffers& returned) {
    Buffers evicted;
    const std::lock_guard lock(shelf_mutex);
    Buffer& buffer = returned.front();
    const size_t capacity = buffer.entry.key();
    if (capacity > limit_) return;
    Evict(limit_ - capacity, evicted);
    // Before its equals: the latest used is likeliest to be in the CPU's cache.
    buffer.place = by_capacity_.insert(by_capacity_.lower_bound(capacity),
                                       std::move(buffer.entry));
    by_age_.splice(by_age_.end(), returned);
    idle_bytes_ += capacity;
  }

  void Release() {
    Buffers evicted;
    const std::lock_guard lock(shelf_mutex);
    Evict(0, evicted);
  }

  // From now on, a buffer that comes back is freed.
  void Close() {
    Buffers evicted;
    const std::lock_guard lock(shelf_mutex);
    limit_ = 0;
    Evict(0, evicted);
  }

  size_t idle_bytes() const {
    const std::lock_guard lock(shelf_mutex);
    return idle_bytes_;
  }

 private:
  Buffers TakeIdle(size_t capacity) {
    Buffers taken;
    Buffers outgrown;
    const std::lock_guard lock(shelf_mutex);
    auto fit = by_capacity_.lower_bound(capacity);
    if (fit != by_capacity_.end() && fit->first / 2 <= capacity) {
      MoveOut(fit->second, taken);
    } else if (fit != by_capacity_.begin() && (--fit)->first > capacity / 2) {
      // The new buffer will serve in its place. Otherwise a tensor that grows
      // would leave a buffer of every size behind.
      MoveOut(fit->second, outgrown);
    }
    return taken;
  }

  void Evict(size_t bytes_to_keep, Buffers& evicted) {
    while (idle_bytes_ > bytes_to_keep) MoveOut(by_age_.begin(), evicted);
  }

  void MoveOut(Buffers::iterator buffer, Buffers& to) {
    buffer->entry = by_capacity_.extract(buffer->place);
    idle_bytes_ -= buffer->entry.key();
    to.splice(to.end(), by_age_, buffer);
  }

  size_t limit_;
  size_t idle_bytes_ = 0;
  // Longest idle first.
  Buffers by_age_;
  Index by_capacity_;
};

BufferCache::BufferCache(size_t limit)
    : shelf_(std::make_shared<Shelf>(limit)) {}

BufferCache::~BufferCache() { shelf_->Close(); }

std::shared_ptr<void> BufferCache::Allocate(size_t bytes) {
  if (bytes < kSmallestCached) return Default().Allocate(bytes);
  if (bytes > std::numeric_limits<size_t>::max() / 4) return nullptr;
  Shelf::Buffers taken = shelf_->Take(CapacityFor(bytes));
  if (taken.empty()) return nullptr;
  Shelf::Buffer& buffer = taken.front();
  buffer.shelf = shelf_;
  buffer.holder.swap(taken);
  return {buffer.memory.get(), [](void*) {},
          Shelf::CountAllocator<std::byte>(&buffer)};
}

void BufferCache::Release() { shelf_->Release(); }

size_t BufferCache::idle_bytes() const { return shelf_->idle_bytes(); }

}  // namespace opforge
