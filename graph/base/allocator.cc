#include "graph/base/allocator.h"

#include <array>
#include <memory>
#include <new>

namespace opforge {
namespace {

constexpr size_t kLargeBytes = size_t{1} << 20;

// glibc cannot reuse a freed aligned block for the next one of the same size,
// so weights that are loaded one at a time would add up. It does reuse a plain
// block, which is aligned here.
std::shared_ptr<void> AllocateLarge(size_t bytes) {
  size_t space = bytes + Allocator::kAlignment;
  void* block = space > bytes ? ::operator new(space, std::nothrow) : nullptr;
  if (block == nullptr) return nullptr;
  void* start = block;
  return {std::align(Allocator::kAlignment, bytes, start, space),
          [block](void*) { ::operator delete(block); }};
}

class HeapAllocator : public Allocator {
 public:
  std::shared_ptr<void> Allocate(size_t bytes) override {
    // Inference makes thousands of tiny tensors that hold shapes. For those,
    // make_shared puts the elements and the reference count in one allocation.
    struct alignas(16) Small {
      std::array<std::byte, kAlignment - 16> bytes;
    };
    if (bytes <= sizeof(Small)) return std::make_shared<Small>();

    if (bytes >= kLargeBytes) return AllocateLarge(bytes);

    constexpr auto kAligned = static_cast<std::align_val_t>(kAlignment);
    void* memory = ::operator new(bytes, kAligned, std::nothrow);
    if (memory == nullptr) return nullptr;
    return {memory, [](void* block) { ::operator delete(block, kAligned); }};
  }
};

}  // namespace

Allocator& Allocator::Default() {
  static auto* const allocator = new HeapAllocator;
  return *allocator;
}

}  // namespace opforge
