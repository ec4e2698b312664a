#include "ge/tensors/convert.h"

#include "graph/status.h"

namespace ge {

std::vector<int64_t> ToDims(const opforge::Shape& shape) {
  if (!shape.has_rank()) return {UNKNOWN_DIM_NUM};
  std::vector<int64_t> dims;
  for (const opforge::Dim dim : shape.dims()) {
    dims.push_back(dim.is_constant() ? dim.value() : UNKNOWN_DIM);
  }
  return dims;
}

TensorDesc ToDesc(const opforge::ValueType& type) {
  return ToDesc(type.dtype, ToDims(type.shape));
}

TensorDesc ToDesc(DataType dtype, const std::vector<int64_t>& dims) {
  TensorDesc desc(Shape(dims), FORMAT_ND, dtype);
  desc.SetOriginShape(desc.GetShape());
  return desc;
}

bool HasRank(const std::vector<int64_t>& dims) {
  return dims.size() != 1 ||
         (dims[0] != UNKNOWN_DIM && dims[0] != UNKNOWN_DIM_NUM);
}

std::optional<std::vector<int64_t>> BroadcastDims(std::vector<int64_t> a,
                                                  std::vector<int64_t> b) {
  if (a == UNKNOWN_RANK || b == UNKNOWN_RANK) return UNKNOWN_RANK;
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == 1 || (a[axis] == UNKNOWN_DIM && b[axis] != 1)) {
      a[axis] = b[axis];
    } else if (b[axis] != 1 && b[axis] != UNKNOWN_DIM && b[axis] != a[axis]) {
      return std::nullopt;
    }
  }
  return a;
}

Format FormatOf(const TensorDesc& desc, Format before) {
  for (const Format format : {desc.GetFormat(), desc.GetOriginFormat()}) {
    if (format != FORMAT_ND && format != before) return format;
  }
  return before;
}

void SetFormats(Format format, TensorDesc& desc) {
  desc.SetFormat(format);
  desc.SetOriginFormat(format);
}

absl::StatusOr<opforge::ValueType> ToValueType(const TensorDesc& desc,
                                               opforge::DimTable& table) {
  const std::vector<int64_t> sizes = desc.GetShape().GetDims();
  opforge::ValueType type(desc.GetDataType(), {});
  if (sizes == std::vector{UNKNOWN_DIM_NUM}) return type;
  if (sizes.size() > opforge::kMaxRank) {
    return opforge::Invalid("a shape has at most ", opforge::kMaxRank,
                            " dims, not ", sizes.size());
  }
  type.shape = opforge::Shape::OfSizes(sizes);
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    if (sizes[axis] >= 0) continue;
    if (sizes[axis] != UNKNOWN_DIM) {
      return opforge::Invalid("the shape ", opforge::SizesToString(sizes),
                              " has a dim below -1");
    }
    const std::string name = desc.GetDimName(axis);
    type.shape[axis] =
        name.empty() ? opforge::Dim::Unknown() : table.Symbol(name);
  }
  return type;
}

}  // namespace ge
