#ifndef OPFORGE_GE_TENSORS_CONVERT_H_
#define OPFORGE_GE_TENSORS_CONVERT_H_

// Conversions between GraphEngine's descriptions and the IR's types.

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/dims/dim_table.h"
#include "graph/tensor.h"
#include "graph/tensors/value_type.h"

namespace ge {

// A dim that is no constant becomes -1, and an unknown rank {-2}.
std::vector<int64_t> ToDims(const opforge::Shape& shape);
TensorDesc ToDesc(const opforge::ValueType& type);
TensorDesc ToDesc(DataType dtype, const std::vector<int64_t>& dims);

// {-1} could mean one unknown dim. But it is also GraphEngine's UNKNOWN_SHAPE,
// which functions give for an output of any rank.
bool HasRank(const std::vector<int64_t>& dims);

// Gives nothing if the two shapes do not broadcast.
std::optional<std::vector<int64_t>> BroadcastDims(std::vector<int64_t> a,
                                                  std::vector<int64_t> b);

// A description has two formats, and opforge carries one. This gives the format
// that was set since both were `before`: the format if it has changed, or else
// the origin format. FORMAT_ND says nothing, so it is no change.
Format FormatOf(const TensorDesc& desc, Format before = FORMAT_ND);
// Sets both the format and the origin format.
void SetFormats(Format format, TensorDesc& desc);

// Fails on a negative dim other than -1, unless the shape is {-2}. Named dims
// become symbols of `table`.
absl::StatusOr<opforge::ValueType> ToValueType(const TensorDesc& desc,
                                               opforge::DimTable& table);

}  // namespace ge

#endif  // OPFORGE_GE_TENSORS_CONVERT_H_
