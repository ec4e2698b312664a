#ifndef OPFORGE_OPS_PROTO_DOMAINS_H_
#define OPFORGE_OPS_PROTO_DOMAINS_H_

#include "graph/specs/op.h"
#include "graph/specs/op_domain.h"

// Declarations, rules and kernels inside one of these namespaces are built in.

namespace opforge::onnx {
inline constexpr OpDomain kOpforgeDomain{kOnnxDomain, 29, Layer::kBuiltin};
}  // namespace opforge::onnx

namespace opforge::onnx_ml {
inline constexpr OpDomain kOpforgeDomain{kOnnxMlDomain, 5, Layer::kBuiltin};
}  // namespace opforge::onnx_ml

// ONNX Runtime's own ops. It changes them in place, so any version will do.
namespace opforge::microsoft {
inline constexpr OpDomain kOpforgeDomain{"com.microsoft", 0, Layer::kBuiltin};
}  // namespace opforge::microsoft

namespace opforge::microsoft_nchwc {
inline constexpr OpDomain kOpforgeDomain{"com.microsoft.nchwc", 0,
                                         Layer::kBuiltin};
}  // namespace opforge::microsoft_nchwc

namespace opforge::onnx_preview {
inline constexpr OpDomain kOpforgeDomain{"ai.onnx.preview", 1, Layer::kBuiltin};
}  // namespace opforge::onnx_preview

namespace opforge::onnx_training {
inline constexpr OpDomain kOpforgeDomain{"ai.onnx.preview.training", 1,
                                         Layer::kBuiltin};
}  // namespace opforge::onnx_training

// Not `ge`, which would be ambiguous after `using namespace opforge`.
namespace opforge::ge_ops {
inline constexpr OpDomain kOpforgeDomain{kGeDomain, 0, Layer::kBuiltin};
}  // namespace opforge::ge_ops

namespace opforge::paddle {
inline constexpr OpDomain kOpforgeDomain{"paddle", 0, Layer::kBuiltin};
}  // namespace opforge::paddle

#endif  // OPFORGE_OPS_PROTO_DOMAINS_H_
