#ifndef OPFORGE_RUNTIME_EXECUTION_BUFFER_POOL_H_
#define OPFORGE_RUNTIME_EXECUTION_BUFFER_POOL_H_

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "graph/base/allocator.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {

// Hands the buffer of a dead tensor to the next tensor of the same size, with
// no lock and no call to the heap. The latest is reused first, as it is the
// likeliest to be in the CPU's cache. Only one thread may use it at a time.
class BufferPool final : public Allocator {
 public:
  // It keeps buffers of up to `largest` bytes, and gets new ones from `source`.
  BufferPool(Allocator& source, size_t largest)
      : source_(source), largest_(largest) {}

  std::shared_ptr<void> Allocate(size_t bytes) override {
    for (size_t i = count_; i-- > 0;) {
      if (sizes_[i] != bytes) continue;
      std::shared_ptr<void> buffer = std::move(buffers_[i]);
      Remove(i);
      return buffer;
    }
    return source_.Allocate(bytes);
  }

  // Leaves `tensor` with no value. Its dims stay, for the next run to reuse.
  void Recycle(Tensor& tensor) {
    if (IsReusable(tensor)) {
      if (count_ == kCapacity) Remove(0);
      sizes_[count_] = tensor.num_bytes();
      buffers_[count_++] =
          std::const_pointer_cast<void>(std::move(tensor.owner_));
    }
    tensor.owner_.reset();
    tensor.dtype_ = DT_UNDEFINED;
    tensor.data_ = nullptr;
  }

  // Lets a caller keep the count of a view's holders for its next view.
  static void SwapOwner(Tensor& view, std::shared_ptr<const void>& owner) {
    view.owner_.swap(owner);
  }

  void Clear() {
    while (count_ > 0) Remove(count_ - 1);
  }

 private:
  static constexpr size_t kCapacity = 64;

  // A view's owner is not its elements, and nor is that of a part of a tensor.
  bool IsReusable(const Tensor& tensor) const {
    return tensor.is_exclusive() && tensor.owner_.get() == tensor.data_ &&
           tensor.is_array() && tensor.dtype_ != DT_STRING &&
           tensor.num_bytes() <= largest_;
  }

  void Remove(size_t index) {
    for (--count_; index < count_; ++index) {
      sizes_[index] = sizes_[index + 1];
      buffers_[index] = std::move(buffers_[index + 1]);
    }
    buffers_[count_].reset();
  }

  Allocator& source_;
  size_t largest_;
  size_t count_ = 0;
  // Oldest first.
  std::array<size_t, kCapacity> sizes_ = {};
  std::array<std::shared_ptr<void>, kCapacity> buffers_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_EXECUTION_BUFFER_POOL_H_
