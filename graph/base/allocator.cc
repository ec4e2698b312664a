#include "graph/base/allocator.h"

#include <array>
#include <new>

namespace opforge {
namespace {

class HeapAllocator : public Allocator {
 public:
  std::shared_ptr<void> Allocate(size_t bytes) override {
    // Inference makes thousands of tiny tensors that hold shapes. For those,
    // make_shared puts the elements and the reference count in one allocation.
    struct alignas(16) Small {
      std::array<std::byte, kAlignment - 16> bytes;
    };
    if (bytes <= sizeof(Small)) return std::make_shared<Small>();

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
