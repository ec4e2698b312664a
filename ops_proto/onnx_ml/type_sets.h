#ifndef OPFORGE_OPS_PROTO_ONNX_ML_TYPE_SETS_H_
#define OPFORGE_OPS_PROTO_ONNX_ML_TYPE_SETS_H_

#include "graph/tensors/type_set.h"

namespace opforge::onnx_ml {

inline constexpr TypeSet kFeatureTypes = {DT_FLOAT, DT_DOUBLE, DT_INT32,
                                          DT_INT64};
inline constexpr TypeSet kLabelTypes = {DT_STRING, DT_INT64};

}  // namespace opforge::onnx_ml

#endif  // OPFORGE_OPS_PROTO_ONNX_ML_TYPE_SETS_H_
