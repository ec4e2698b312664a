// The methods of Operator that run verification and inference on it alone.

#include "ge/builder/build_graph.h"
#include "ge/builder/operator_state.h"
#include "ge/last_error.h"
#include "ge/tensors/convert.h"
#include "graph/status.h"
#include "shape_infer/shape_inference.h"

namespace ge {
namespace {

// The type of each output, in the order of Ports::All().
absl::StatusOr<std::vector<std::optional<TensorDesc>>> InferAlone(
    const OperatorState& op) {
  opforge::Graph ir;
  FormatFlow formats;
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<opforge::Value*> outputs,
                           BuildAlone(op, ir, formats));
  OPFORGE_RETURN_IF_ERROR(opforge::InferShapes(ir).status());
  std::vector<std::optional<TensorDesc>> descs(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == nullptr) continue;
    TensorDesc desc = ToDesc(outputs[i]->type());
    SetFormats(formats.Of(*outputs[i]), desc);
    descs[i] = desc;
  }
  return descs;
}

}  // namespace

graphStatus Operator::InferShapeAndType() {
  const auto descs = InferAlone(*state_);
  if (!descs.ok()) return ReportStatus(descs.status());
  for (size_t i = 0; i < descs->size(); ++i) {
    if ((*descs)[i]) UpdateOutputDesc(i, *(*descs)[i]);
  }
  return GRAPH_SUCCESS;
}

graphStatus Operator::VerifyAllAttr(bool /*disable_common_verifier*/) {
  return ReportStatus(InferAlone(*state_).status());
}

}  // namespace ge
