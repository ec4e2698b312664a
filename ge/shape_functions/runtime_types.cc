#include "exe_graph/runtime/runtime_types.h"

#include <algorithm>

#include "graph/tensors/dense_tensor.h"

namespace gert {
namespace {

using opforge::AttrKind;

template <typename T>
std::shared_ptr<const void> ViewOfList(const std::vector<T>& list) {
  return std::make_shared<TypedContinuousVector<T>>(list.data(), list.size());
}

// std::vector<bool> has no elements to point at.
std::shared_ptr<const void> ViewOfBools(const std::vector<bool>& list) {
  struct Owner {
    std::vector<uint8_t> bytes;
    TypedContinuousVector<bool> view{bytes.data(), bytes.size()};
  };
  const std::shared_ptr<Owner> owner(new Owner{{list.begin(), list.end()}});
  return {owner, &owner->view};
}

std::shared_ptr<const void> ViewOfAttr(const opforge::AttrValue& value) {
  switch (value.kind()) {
    case AttrKind::kInt:
    case AttrKind::kType:
      return std::make_shared<int64_t>(value.AsInt());
    case AttrKind::kFloat:
      return std::make_shared<float>(value.AsFloat());
    case AttrKind::kBool:
      return std::make_shared<bool>(value.AsBool());
    case AttrKind::kString:
      return {std::shared_ptr<void>(), value.AsString().c_str()};
    case AttrKind::kTensor:
      return std::make_shared<Tensor>(value.AsTensor().dtype(), ge::FORMAT_ND,
                                      ShapeOf(value.AsTensor().dims()),
                                      &value.AsTensor());
    case AttrKind::kListInt:
      return ViewOfList(value.AsListInt());
    case AttrKind::kListFloat:
      return ViewOfList(value.AsListFloat());
    case AttrKind::kListType:
      return ViewOfList(value.AsListType());
    case AttrKind::kListBool:
      return ViewOfBools(value.AsListBool());
    case AttrKind::kListListInt:
      return std::make_shared<ContinuousVectorVector>(value.AsListListInt());
    default:
      return nullptr;
  }
}

}  // namespace

static_assert(Shape::kMaxDimNum == opforge::kMaxRank);

int64_t Shape::GetShapeSize() const {
  int64_t size = 1;
  for (const int64_t dim : DimsOf(*this)) {
    if (__builtin_mul_overflow(size, dim, &size)) return kInvalidDimValue;
  }
  return size;
}

bool operator==(const Shape& a, const Shape& b) {
  return DimsOf(a) == DimsOf(b);
}

Shape ShapeOf(absl::Span<const int64_t> dims) {
  Shape shape;
  for (const int64_t dim : dims) shape.AppendDim(dim);
  return shape;
}

std::vector<int64_t> DimsOf(const Shape& shape) {
  std::vector<int64_t> dims(std::min(shape.GetDimNum(), Shape::kMaxDimNum + 1));
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = shape[axis];
  return dims;
}

const void* Tensor::GetAddr() const {
  if (elements_ != nullptr) return elements_->data();
  if (asked_ != nullptr) *asked_ = true;
  return nullptr;
}

size_t Tensor::GetSize() const {
  return GetAddr() == nullptr ? 0 : elements_->num_bytes();
}

ContinuousVectorVector::ContinuousVectorVector(
    const std::vector<std::vector<int64_t>>& lists) {
  for (const std::vector<int64_t>& list : lists) {
    lists_.emplace_back(list.data(), list.size());
  }
}

RuntimeAttrs::RuntimeAttrs(std::vector<opforge::AttrValue> values)
    : values_(std::move(values)) {
  for (const opforge::AttrValue& value : values_)
    views_.push_back(ViewOfAttr(value));
}

}  // namespace gert
