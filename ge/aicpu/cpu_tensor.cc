#include "ge/aicpu/cpu_tensor.h"

#include <algorithm>
#include <new>

#include "absl/strings/str_cat.h"
#include "ge/aicpu/kernel_util.h"
#include "graph/base/mistake.h"

namespace aicpu {

int GetSizeByDataType(DataType type) {
  const int bits = ElementBits(type);
  return bits == 0 || type == DT_STRING ? -1 : (bits + 7) / 8;
}

int64_t TensorShape::NumElements() const {
  int64_t count = 1;
  for (const int64_t dim : dims_) {
    if (!MulWithoutOverflow(count, dim, count)) return -1;
  }
  return count;
}

Tensor::Tensor(std::string name, opforge::Tensor elements, Format format)
    : name_(std::move(name)),
      dtype_(elements.dtype()),
      shape_(std::make_shared<TensorShape>(
          std::vector(elements.dims().begin(), elements.dims().end()), format)),
      elements_(std::move(elements)) {
  // A view of the caller's memory may be aligned only to its element type.
  if (!AddrAlignedCheck(elements_.data())) {
    absl::StatusOr<opforge::Tensor> copy = elements_.Clone();
    if (!copy.ok()) throw std::bad_alloc();
    elements_ = *std::move(copy);
  }
}

Tensor::Tensor(std::string name, DataType dtype, const TensorShape& shape,
               opforge::Allocator& allocator)
    : name_(std::move(name)),
      dtype_(dtype),
      shape_(std::make_shared<TensorShape>(shape)),
      allocator_(&allocator) {}

bool Tensor::SetTensorShape(const TensorShape* shape) {
  if (shape != nullptr) *shape_ = *shape;
  return shape != nullptr;
}

int64_t Tensor::CalcDataSizeByShape() const {
  int64_t bits = 0;
  return MulWithoutOverflow(NumElements(), ElementBits(dtype_), bits)
             ? CeilMultiple(bits, 8)
             : -1;
}

const opforge::Tensor& Tensor::Elements() const {
  if (allocator_ == nullptr) return elements_;
  const std::scoped_lock lock(allocating_);
  if (elements_.has_value()) return elements_;
  const std::vector<int64_t> dims = shape_->GetDimSizes();
  if (NumElements() < 0) {
    opforge::ReportMistake(absl::StrCat(
        "output ", name_, " still has the shape ", opforge::SizesToString(dims),
        "; where no shape function sizes an output, call SetDimSizes before "
        "GetData"));
    return elements_;
  }
  absl::StatusOr<opforge::Tensor> made =
      opforge::Tensor::Allocate(dtype_, dims, *allocator_);
  if (!made.ok()) throw std::bad_alloc();
  return elements_ = *std::move(made);
}

void* Tensor::GetData() const {
  alignas(kEigenAlignmentBytes) static std::byte nothing;
  const opforge::Tensor& elements = Elements();
  return elements.num_bytes() == 0 ? &nothing
                                   : const_cast<std::byte*>(elements.data());
}

void Tensor::SetData(void* /*address*/) {
  opforge::ReportMistake(absl::StrCat("SetData cannot replace the memory of ",
                                      name_, "; copy into GetData instead"));
}

std::shared_ptr<Tensor> AttrValue::GetTensor() const {
  return std::make_shared<Tensor>("", value_.AsTensor());
}

}  // namespace aicpu
