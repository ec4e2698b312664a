#ifndef OPFORGE_OPS_PROTO_MICROSOFT_TYPE_SETS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_TYPE_SETS_H_

#include "ops_proto/onnx/type_sets.h"

namespace opforge::microsoft {

using onnx::kByteTypes;
using onnx::kClassicTypes;
using onnx::kFloat8Types;
using onnx::kIeeeFloatTypes;
using onnx::kIndexTypes;
using onnx::kInt4Types;
using onnx::kIntegerTypes;
using onnx::kModelFloatTypes;
using onnx::kWideIntegerTypes;

inline constexpr TypeSet kFloatAndHalf = {DT_FLOAT, DT_FLOAT16};
inline constexpr TypeSet kFloatTypes = kIeeeFloatTypes | TypeSet{DT_BF16};

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_TYPE_SETS_H_
