#include "ge/op_library/shape_util.h"

#include <algorithm>

namespace opforge::op_library {
namespace {

template <typename T>
std::optional<std::vector<int64_t>> Widened(const gert::Tensor& tensor) {
  const T* elements = tensor.GetData<T>();
  if (elements != nullptr || tensor.GetShapeSize() == 0) {
    return std::vector<int64_t>(elements, elements + tensor.GetShapeSize());
  }
  ge::LogError("the elements of an input are not known");
  return std::nullopt;
}

}  // namespace

bool IsUnknownRank(const gert::Shape& shape) {
  return shape.GetDimNum() == 1 && shape[0] == ge::UNKNOWN_DIM_NUM;
}

void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

bool IsUnknownShape(const gert::Shape& shape) {
  const std::vector<int64_t> dims = gert::DimsOf(shape);
  return std::find(dims.begin(), dims.end(), ge::UNKNOWN_DIM) != dims.end();
}

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  if (rank < 0) return SetUnknownRank(shape);
  // One dim too many is enough to have the shape refused.
  shape = gert::ShapeOf(std::vector(
      std::min<size_t>(rank, gert::Shape::kMaxDimNum + 1), ge::UNKNOWN_DIM));
}

std::optional<std::vector<int64_t>> ConstIntegers(const gert::Tensor* tensor) {
  OP_CHECK_IF(tensor == nullptr, ge::LogError("an input is missing"),
              return std::nullopt);
  switch (tensor->GetDataType()) {
    case DT_INT32:
      return Widened<int32_t>(*tensor);
    case DT_UINT32:
      return Widened<uint32_t>(*tensor);
    case DT_INT64:
    case DT_UINT64:
      return Widened<int64_t>(*tensor);
    default:
      ge::LogError("an input must hold 32-bit or 64-bit integers, not %s",
                   ToString(tensor->GetDataType()).c_str());
      return std::nullopt;
  }
}

}  // namespace opforge::op_library
