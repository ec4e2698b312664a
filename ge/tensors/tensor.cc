#include "graph/tensor.h"

#include <algorithm>

#include "ge/last_error.h"
#include "ge/tensors/convert.h"
#include "graph/status.h"
#include "graph/tensors/dense_tensor.h"

namespace ge {

// These are initialized early, because a program's own static objects may read
// them. NOLINTBEGIN(readability-identifier-naming)
[[gnu::init_priority(101)]] const std::vector<int64_t> UNKNOWN_SHAPE = {-1};
[[gnu::init_priority(101)]] const std::vector<int64_t> UNKNOWN_RANK = {-2};
[[gnu::init_priority(101)]] const std::vector<int64_t> DUMMY_SHAPE = {-3};
// NOLINTEND(readability-identifier-naming)

int GetSizeByDataType(DataType type) {
  if (type == DT_RESOURCE || type == DT_VARIANT) return 8;
  if (type == DT_DUAL) return 5;
  const int bits = opforge::ElementBits(type);
  if (bits == 0 || type == DT_STRING) return -1;
  return bits < 8 ? 1000 + bits : bits / 8;
}

AscendString::AscendString(const char* text)
    : text_(text == nullptr ? "" : text) {}

size_t Shape::GetDimNum() const {
  return std::count(dims_.begin(), dims_.end(), UNKNOWN_DIM_NUM) > 0
             ? 0
             : dims_.size();
}

int64_t Shape::GetDim(size_t axis) const {
  return axis < dims_.size() ? dims_[axis] : 0;
}

graphStatus Shape::SetDim(size_t axis, int64_t value) {
  if (axis >= dims_.size()) {
    return ReportStatus(opforge::Invalid(
        "the shape ", opforge::SizesToString(dims_), " has no dim ", axis));
  }
  dims_[axis] = value;
  return GRAPH_SUCCESS;
}

int64_t Shape::GetShapeSize() const {
  if (dims_.empty()) return 0;
  if (*std::min_element(dims_.begin(), dims_.end()) < 0) return UNKNOWN_DIM;
  return opforge::CountElements(dims_).value_or(0);
}

TensorDesc::TensorDesc() = default;
TensorDesc::TensorDesc(const Shape& shape, Format format, DataType type) {
  Update(shape, format, type);
}
TensorDesc::TensorDesc(const TensorDesc&) = default;
TensorDesc& TensorDesc::operator=(const TensorDesc&) = default;
TensorDesc::~TensorDesc() = default;

void TensorDesc::Update(const Shape& shape, Format format, DataType type) {
  SetShape(shape);
  format_ = format;
  type_ = type;
}

void TensorDesc::SetShape(const Shape& shape) {
  shape_ = shape;
  // The names belonged to the old shape's dims.
  dim_names_.clear();
}

void TensorDesc::SetOriginShape(const Shape& shape) { origin_shape_ = shape; }

TensorDesc& TensorDesc::SetDimName(size_t axis, const std::string& name) {
  dim_names_.emplace(dim_names_.begin(), axis, name);
  return *this;
}

std::string TensorDesc::GetDimName(size_t axis) const {
  for (const auto& [named_axis, name] : dim_names_) {
    if (named_axis == axis) return name;
  }
  return "";
}

graphStatus TensorDesc::GetShapeRange(ShapeRange& range) const {
  range = range_;
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::SetShapeRange(const ShapeRange& range) {
  range_ = range;
  return GRAPH_SUCCESS;
}

struct Tensor::State {
  bool holds_strings() const { return storage.dtype() == DT_STRING; }
  graphStatus Store(absl::StatusOr<opforge::Tensor> stored) {
    error = stored.status();
    storage = std::move(stored).value_or(opforge::Tensor());
    return ReportStatus(error);
  }

  TensorDesc desc;
  // Only its bytes matter. Its type and shape may differ from `desc`.
  opforge::Tensor storage;
  // Why `storage` is empty. It is kept because a constructor cannot return it.
  absl::Status error;
};

Tensor::Tensor() : state_(std::make_shared<State>()) {}
Tensor::Tensor(const TensorDesc& desc) : Tensor() { state_->desc = desc; }
Tensor::Tensor(const TensorDesc& desc, const uint8_t* data, size_t bytes)
    : Tensor(desc) {
  SetData(data, bytes);
}
Tensor::Tensor(const TensorDesc& desc, const std::vector<uint8_t>& data)
    : Tensor(desc, data.data(), data.size()) {}
Tensor::Tensor(opforge::Tensor dense) : Tensor() {
  if (!dense.has_value()) return;
  state_->desc = ToDesc(dense.type());
  state_->Store(dense.is_exclusive() ? std::move(dense) : dense.Clone());
}
Tensor::Tensor(const Tensor&) = default;
Tensor& Tensor::operator=(const Tensor&) = default;
Tensor::~Tensor() = default;

TensorDesc Tensor::GetTensorDesc() const { return state_->desc; }
DataType Tensor::GetDataType() const { return state_->desc.GetDataType(); }

graphStatus Tensor::SetTensorDesc(const TensorDesc& desc) {
  state_->desc = desc;
  return GRAPH_SUCCESS;
}

uint8_t* Tensor::GetData() {
  return const_cast<uint8_t*>(std::as_const(*this).GetData());
}

const uint8_t* Tensor::GetData() const {
  return state_->holds_strings() ? nullptr : state_->storage.data<uint8_t>();
}

size_t Tensor::GetSize() const {
  return state_->holds_strings() ? 0 : state_->storage.num_bytes();
}

graphStatus Tensor::SetData(const uint8_t* data, size_t bytes) {
  if (data == nullptr && bytes > 0) {
    return state_->Store(opforge::Invalid("the tensor's data is null"));
  }
  return state_->Store(opforge::Tensor::Copy(
      DT_UINT8, {static_cast<int64_t>(bytes)}, data, bytes));
}

graphStatus Tensor::SetData(const std::vector<uint8_t>& data) {
  return SetData(data.data(), data.size());
}

graphStatus Tensor::SetData(const std::vector<std::string>& strings) {
  return state_->Store(opforge::Tensor::Copy(
      DT_STRING, {static_cast<int64_t>(strings.size())}, strings.data(),
      strings.size() * sizeof(std::string)));
}

graphStatus Tensor::SetData(uint8_t* data, size_t bytes,
                            const DeleteFunc& deleter) {
  if (data == nullptr || !deleter) {
    return state_->Store(opforge::Invalid(
        "the tensor's ", data == nullptr ? "data" : "deleter", " is null"));
  }
  const auto owner = std::make_shared<std::shared_ptr<uint8_t>>();
  const graphStatus code = state_->Store(opforge::Tensor::MutableView(
      DT_UINT8, {static_cast<int64_t>(bytes)}, data, owner));
  if (code == GRAPH_SUCCESS) owner->reset(data, deleter);
  return code;
}

Tensor Tensor::Clone() const {
  Tensor clone(state_->desc);
  clone.state_->error = state_->error;
  if (state_->storage.has_value()) clone.state_->Store(state_->storage.Clone());
  return clone;
}

absl::StatusOr<opforge::Tensor> Tensor::ToDense() const {
  OPFORGE_RETURN_IF_ERROR(state_->error);
  const opforge::Tensor& storage = state_->storage;
  const std::vector<int64_t> dims = state_->desc.GetShape().GetDims();
  if (storage.has_value() &&
      state_->holds_strings() != (GetDataType() == DT_STRING)) {
    return opforge::Invalid(
        "a tensor holds strings if, and only if, its type is DT_STRING");
  }
  absl::StatusOr<opforge::Tensor> view = opforge::Tensor::View(
      GetDataType(), dims, storage.data(), storage.owner());
  if (!storage.has_value() && opforge::CountElements(dims).value_or(0) > 0) {
    view = opforge::Invalid("it has no data");
  } else if (view.ok() && view->num_bytes() != storage.num_bytes()) {
    view = opforge::Invalid("it needs ", view->num_bytes(), " bytes, but has ",
                            storage.num_bytes());
  }
  if (view.ok()) return view;
  return opforge::WithContext(
      absl::StrCat("a tensor of ", opforge::DataTypeName(GetDataType()),
                   opforge::SizesToString(dims)),
      view.status());
}

}  // namespace ge
