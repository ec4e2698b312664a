#ifndef OPFORGE_GRAPH_TENSORS_DENSE_TENSOR_H_
#define OPFORGE_GRAPH_TENSORS_DENSE_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/base/mistake.h"
#include "graph/tensors/data_type.h"
#include "graph/tensors/readable_as.h"
#include "graph/tensors/shape.h"
#include "graph/tensors/value_type.h"

// It is declared before the pragma, so that it is not exported.
namespace opforge {
class BufferPool;
}  // namespace opforge

#pragma GCC visibility push(default)

namespace opforge {

// A dense row-major array, aligned to its element type. Copies share the
// elements. A bool is a byte, and a string is a std::string.
//
// A running graph also keeps a sequence or an optional in a Tensor. That kind
// has items() in place of dims and elements.
class Tensor {
 public:
  // No tensor at all: its type is DT_UNDEFINED.
  Tensor() = default;

  // Strings start empty, and other elements uninitialized. Fails on a negative
  // dim, a size that overflows, or no memory.
  static absl::StatusOr<Tensor> Allocate(
      DataType dtype, absl::Span<const int64_t> dims,
      Allocator& allocator = Allocator::Default());

  // Holds a copy of `elements`, which must be `bytes` long. For DT_STRING they
  // are std::string objects.
  static absl::StatusOr<Tensor> Copy(DataType dtype,
                                     absl::Span<const int64_t> dims,
                                     const void* elements, size_t bytes);

  // Uses the caller's `elements`, and never writes to them. They stay valid as
  // long as `owner` lives or, with no owner, as long as the view is in use.
  static absl::StatusOr<Tensor> View(DataType dtype,
                                     absl::Span<const int64_t> dims,
                                     const void* elements,
                                     std::shared_ptr<const void> owner = {});

  // The same, over elements that may be written, so that a Session can take
  // them as a donated input or a supplied output.
  static absl::StatusOr<Tensor> MutableView(
      DataType dtype, absl::Span<const int64_t> dims, void* elements,
      std::shared_ptr<const void> owner = {});

  // A sequence of `items`, or an optional that holds one item or none. `dtype`
  // is that of the tensors inside.
  static Tensor OfItems(Form form, DataType dtype, std::vector<Tensor> items);

  // Shares the elements from flat position `first` on, under `dims`. They must
  // lie within this tensor, and start at a whole byte.
  Tensor Part(int64_t first, absl::Span<const int64_t> dims) const;
  // The same, but it does not keep the elements alive.
  Tensor BorrowPart(int64_t first, absl::Span<const int64_t> dims) const;
  // The same elements under other dims, which must hold as many.
  absl::StatusOr<Tensor> Reshaped(absl::Span<const int64_t> dims) const;
  // A copy that shares nothing.
  absl::StatusOr<Tensor> Clone(
      Allocator& allocator = Allocator::Default()) const;

  bool has_value() const { return dtype_ != DT_UNDEFINED; }
  DataType dtype() const { return dtype_; }
  Form form() const { return form_; }
  bool is_array() const { return form_ == Form::kTensor; }
  int rank() const { return static_cast<int>(dims_.size()); }
  absl::Span<const int64_t> dims() const { return dims_; }
  int64_t dim(int axis) const { return dims_[axis]; }
  int64_t num_elements() const { return num_elements_; }
  size_t num_bytes() const;
  ValueType type() const {
    return {dtype_, is_array() ? Shape::OfSizes(dims_) : Shape(), form_};
  }

  // Only of a sequence or an optional.
  const std::vector<Tensor>& items() const {
    return *static_cast<const std::vector<Tensor>*>(data_);
  }
  // Only while is_exclusive().
  std::vector<Tensor>& mutable_items() {
    return const_cast<std::vector<Tensor>&>(items());
  }

  // Whether View() made it.
  bool is_read_only() const { return is_view_; }
  // Whether it may be written: not read-only, and no other tensor shares it.
  bool is_exclusive() const { return !is_view_ && owner_.use_count() == 1; }
  // Keeps the elements alive.
  const std::shared_ptr<const void>& owner() const { return owner_; }

  // `T` is the element type, such as float, Float16 or std::string. To copy
  // elements it may also be a byte, or an unsigned integer or a struct of their
  // size. In a rule, a kernel or a pass, another type is a mistake; see
  // graph/base/mistake.h.
  template <typename T = std::byte>
  const T* data() const {
    // Kernels call this in their inner loops. No path through the test both has
    // an effect and returns, so a compiler can move it out of the loop.
    using Element =
        std::conditional_t<std::is_void_v<T>, std::byte, std::remove_cv_t<T>>;
    if (!IsReadableAs<Element>(dtype_) && has_value() && IsCatchingMistakes())
        [[unlikely]] {
      ReportMisread(ElementTypeOf<Element>(), sizeof(Element));
    }
    return static_cast<const T*>(data_);
  }
  // Only while is_exclusive(), or for an output that KernelContext gave.
  template <typename T = std::byte>
  T* mutable_data() {
    return const_cast<T*>(data<T>());
  }
  template <typename T>
  absl::Span<const T> elements() const {
    return {data<T>(), static_cast<size_t>(num_elements_)};
  }

  // One element of an integer or bool tensor, by flat position. A uint64 above
  // the range of int64 saturates.
  int64_t IntAt(int64_t position) const;
  // One element of an integer, bool or IsFloating() tensor.
  double DoubleAt(int64_t position) const;

  // The same type, dims and bits.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  // These two refill one Tensor in run after run, which is quicker than making
  // a new one.
  friend class BufferPool;
  friend class KernelContext;

  absl::Status Describe(DataType dtype, absl::Span<const int64_t> dims);
  // Does what Allocate does, in this tensor.
  absl::Status Renew(DataType dtype, absl::Span<const int64_t> dims,
                     Allocator& allocator);
  // Only where IsCatchingMistakes().
  [[noreturn]] void ReportMisread(DataType wanted, size_t bytes) const;

  DataType dtype_ = DT_UNDEFINED;
  Form form_ = Form::kTensor;
  bool is_view_ = false;
  int64_t num_elements_ = 0;
  Sizes dims_;
  const void* data_ = nullptr;
  std::shared_ptr<const void> owner_;
};

// NOLINTNEXTLINE(readability-redundant-declaration): this one exports it.
bool operator==(const Tensor& a, const Tensor& b);

// Fails on a negative dim, too high a rank, or an overflow. The nonzero dims of
// an empty tensor must not overflow either, so that every stride fits 64 bits.
absl::StatusOr<int64_t> CountElements(absl::Span<const int64_t> dims);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_TENSORS_DENSE_TENSOR_H_
