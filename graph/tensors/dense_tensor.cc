#include "graph/tensors/dense_tensor.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <new>

#include "graph/status.h"
#include "graph/tensors/half.h"

namespace opforge {
namespace {

// Leaves room to count the bits of the widest element.
constexpr int64_t kMaxElements = std::numeric_limits<int64_t>::max() / 512;

void CopyElements(const void* from, Tensor& to) {
  if (to.dtype() == DT_STRING) {
    std::copy_n(static_cast<const std::string*>(from), to.num_elements(),
                to.mutable_data<std::string>());
  } else if (to.num_bytes() > 0) {
    std::memcpy(to.mutable_data(), from, to.num_bytes());
  }
}

}  // namespace

absl::StatusOr<int64_t> CountElements(absl::Span<const int64_t> dims) {
  if (dims.size() > kMaxRank) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "rank ", dims.size(), " is above the limit of ", kMaxRank));
  }
  int64_t count = 1;
  bool empty = false;
  for (const int64_t dim : dims) {
    if (dim < 0) {
      return Invalid("shape ", SizesToString(dims), " has a negative dim");
    }
    empty |= dim == 0;
    if (dim != 0 &&
        (__builtin_mul_overflow(count, dim, &count) || count > kMaxElements)) {
      return Invalid("the size of shape ", SizesToString(dims), " overflows");
    }
  }
  return empty ? 0 : count;
}

absl::Status Tensor::Describe(DataType dtype, absl::Span<const int64_t> dims) {
  if (ElementBits(dtype) == 0) {
    return Invalid("a tensor cannot hold elements of type ",
                   DataTypeName(dtype));
  }
  OPFORGE_ASSIGN_OR_RETURN(num_elements_, CountElements(dims));
  dtype_ = dtype;
  if (dims_.size() != dims.size()) dims_.resize(dims.size());
  for (size_t i = 0; i < dims.size(); ++i) dims_[i] = dims[i];
  return absl::OkStatus();
}

absl::Status Tensor::Renew(DataType dtype, absl::Span<const int64_t> dims,
                           Allocator& allocator) {
  OPFORGE_RETURN_IF_ERROR(Describe(dtype, dims));
  form_ = Form::kTensor;
  is_view_ = false;
  if (dtype == DT_STRING) {
    owner_.reset(new (std::nothrow) std::string[num_elements_],
                 [](const std::string* strings) { delete[] strings; });
  } else {
    owner_ = allocator.Allocate(num_bytes());
  }
  data_ = owner_.get();
  if (data_ != nullptr) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "out of memory for ", type().ToString(), " (", num_bytes(), " bytes)"));
}

absl::StatusOr<Tensor> Tensor::Allocate(DataType dtype,
                                        absl::Span<const int64_t> dims,
                                        Allocator& allocator) {
  Tensor tensor;
  OPFORGE_RETURN_IF_ERROR(tensor.Renew(dtype, dims, allocator));
  return tensor;
}

Tensor Tensor::OfItems(Form form, DataType dtype, std::vector<Tensor> items) {
  Tensor container;
  container.dtype_ = dtype;
  container.form_ = form;
  container.owner_ = std::make_shared<std::vector<Tensor>>(std::move(items));
  container.data_ = container.owner_.get();
  return container;
}

Tensor Tensor::Part(int64_t first, absl::Span<const int64_t> dims) const {
  Tensor part = BorrowPart(first, dims);
  part.owner_ = owner_;
  return part;
}

Tensor Tensor::BorrowPart(int64_t first, absl::Span<const int64_t> dims) const {
  Tensor part;
  part.dtype_ = dtype_;
  part.is_view_ = is_view_;
  part.num_elements_ = 1;
  for (const int64_t dim : dims) {
    part.dims_.push_back(dim);
    part.num_elements_ *= dim;
  }
  part.data_ = data() + first * ElementBits(dtype_) / 8;
  return part;
}

absl::StatusOr<Tensor> Tensor::Copy(DataType dtype,
                                    absl::Span<const int64_t> dims,
                                    const void* elements, size_t bytes) {
  Tensor wanted;
  OPFORGE_RETURN_IF_ERROR(wanted.Describe(dtype, dims));
  if (bytes != wanted.num_bytes()) {
    return Invalid(wanted.type().ToString(), " takes ", wanted.num_bytes(),
                   " bytes, but ", bytes, " were given");
  }
  wanted.data_ = elements;
  return wanted.Clone();
}

absl::StatusOr<Tensor> Tensor::View(DataType dtype,
                                    absl::Span<const int64_t> dims,
                                    const void* elements,
                                    std::shared_ptr<const void> owner) {
  Tensor tensor;
  OPFORGE_RETURN_IF_ERROR(tensor.Describe(dtype, dims));
  // A complex number is aligned as its parts are.
  const int alignment =
      dtype == DT_COMPLEX64 ? 4 : std::clamp(ElementBytes(dtype), 1, 8);
  if (tensor.num_elements_ > 0 &&
      (elements == nullptr ||
       (reinterpret_cast<uintptr_t>(elements) & (alignment - 1)) != 0)) {
    return Invalid("a view of ", DataTypeName(dtype),
                   " needs elements that are aligned to ", alignment, " bytes");
  }
  tensor.is_view_ = true;
  tensor.data_ = elements;
  tensor.owner_ = std::move(owner);
  return tensor;
}

absl::StatusOr<Tensor> Tensor::MutableView(DataType dtype,
                                           absl::Span<const int64_t> dims,
                                           void* elements,
                                           std::shared_ptr<const void> owner) {
  // A count of its own, which tells how many tensors share the elements.
  auto counted = std::make_shared<decltype(owner)>(std::move(owner));
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor,
                           View(dtype, dims, elements, std::move(counted)));
  tensor.is_view_ = false;
  return tensor;
}

absl::StatusOr<Tensor> Tensor::Reshaped(absl::Span<const int64_t> dims) const {
  Tensor tensor = *this;
  OPFORGE_RETURN_IF_ERROR(tensor.Describe(dtype_, dims));
  if (tensor.num_elements_ != num_elements_) {
    return Invalid("cannot reshape ", SizesToString(dims_), " to ",
                   SizesToString(dims));
  }
  return tensor;
}

absl::StatusOr<Tensor> Tensor::Clone(Allocator& allocator) const {
  if (!is_array()) {
    std::vector<Tensor> copies;
    for (const Tensor& item : items()) {
      OPFORGE_ASSIGN_OR_RETURN(copies.emplace_back(), item.Clone(allocator));
    }
    return OfItems(form_, dtype_, std::move(copies));
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor copy, Allocate(dtype_, dims_, allocator));
  CopyElements(data_, copy);
  return copy;
}

void Tensor::ReportMisread(DataType wanted, size_t bytes) const {
  const std::string read_as =
      wanted == DT_UNDEFINED ? absl::StrCat("elements of ", bytes, " bytes")
                             : std::string(DataTypeName(wanted));
  throw Mistake{absl::StrCat("a tensor of ", DataTypeName(dtype_),
                             " is read as ", read_as),
                this};
}

size_t Tensor::num_bytes() const {
  return (num_elements_ * ElementBits(dtype_) + 7) / 8;
}

int64_t Tensor::IntAt(int64_t position) const {
  switch (dtype_) {
    case DT_INT64:
      return data<int64_t>()[position];
    case DT_INT32:
      return data<int32_t>()[position];
    case DT_INT16:
      return data<int16_t>()[position];
    case DT_INT8:
      return data<int8_t>()[position];
    case DT_UINT64:
      return static_cast<int64_t>(std::min<uint64_t>(
          data<uint64_t>()[position], std::numeric_limits<int64_t>::max()));
    case DT_UINT32:
      return data<uint32_t>()[position];
    case DT_UINT16:
      return data<uint16_t>()[position];
    case DT_BOOL:
      return data<uint8_t>()[position] != 0 ? 1 : 0;
    case DT_UINT8:
      return data<uint8_t>()[position];
    default:
      return 0;
  }
}

double Tensor::DoubleAt(int64_t position) const {
  switch (dtype_) {
    case DT_DOUBLE:
      return data<double>()[position];
    case DT_FLOAT:
      return data<float>()[position];
    case DT_FLOAT16:
      return data<Float16>()[position].ToFloat();
    case DT_BF16:
      return data<BFloat16>()[position].ToFloat();
    case DT_UINT64:
      return static_cast<double>(data<uint64_t>()[position]);
    default:
      return static_cast<double>(IntAt(position));
  }
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.dtype_ != b.dtype_ || a.form_ != b.form_ || a.dims_ != b.dims_) {
    return false;
  }
  if (!a.is_array()) return a.items() == b.items();
  if (a.dtype_ == DT_STRING) {
    return a.elements<std::string>() == b.elements<std::string>();
  }
  return a.num_bytes() == 0 ||
         std::memcmp(a.data_, b.data_, a.num_bytes()) == 0;
}

}  // namespace opforge
