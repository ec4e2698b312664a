#include "testing/opcheck/trial.h"

#include <algorithm>

#include "graph/bind_types.h"
#include "graph/infer_context.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "shape_infer/shape_inference.h"

namespace opforge::opcheck {
namespace {

absl::Status ApplySpecAndRule(Trial& trial) {
  const absl::Span<ValueType> outputs = absl::MakeSpan(trial.output_types);
  OPFORGE_RETURN_IF_ERROR(VerifyStructure(*trial.node));
  OPFORGE_RETURN_IF_ERROR(BindTypes(*trial.node, trial.types, outputs));
  if (trial.only_tensors) {
    InferContext context(*trial.node, trial.types, trial.tensors, outputs);
    return ApplyShapeRules(context);
  }
  // Sequences and their kin exist only in inference.
  OPFORGE_RETURN_IF_ERROR(InferShapes(trial.graph).status());
  for (int i = 0; i < trial.node->num_outputs(); ++i) {
    if (const Value* output = trial.node->output(i))
      outputs[i] = output->type();
  }
  return absl::OkStatus();
}

bool TakesTensors(const Op::Port& port) {
  for (int dtype = 0; dtype < kDataTypeLimit; ++dtype) {
    if (port.types.Contains(static_cast<DataType>(dtype))) return true;
  }
  return false;
}

}  // namespace

Trial::Trial(const OpCase& given) : given(given) {
  const Op& op = *given.op;
  only_tensors =
      std::all_of(op.outputs.begin(), op.outputs.end(), TakesTensors);
  node = &given.AddTo(graph, [&](const Operand& operand) {
    if (operand.form == Form::kTensor) {
      return graph.AddConstant("", operand.ToTensor());
    }
    only_tensors = false;
    return graph.AddInput("", operand.type());
  });
  for (const Value* input : node->inputs()) {
    types.push_back(input != nullptr ? &input->type() : nullptr);
    tensors.push_back(input != nullptr ? input->loaded_constant() : nullptr);
  }
  output_types.resize(node->num_outputs());
  refusal = ApplySpecAndRule(*this);
}

}  // namespace opforge::opcheck
