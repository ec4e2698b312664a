#include "ge/shape_functions/replaced_rule.h"

#include "ge/tensors/convert.h"
#include "graph/registry.h"
#include "graph/status.h"

namespace ge {
namespace {

bool MayBeEqual(const opforge::Shape& a, const opforge::Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return true;
  if (a.rank() != b.rank()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (Prove(Equal(a[axis], b[axis])) == opforge::Truth::kNo) return false;
  }
  return true;
}

// A function may know less than the rule, if it lacked elements or gave no
// shape. Otherwise its -1 says that the size depends on the data.
bool Repeats(const opforge::Shape& shape, const ShapeCall& call, int output) {
  const std::vector<int64_t>& dims = call.outputs[output].dims;
  if (!call.lacked_elements && dims != UNKNOWN_RANK)
    return ToDims(shape) == dims;
  if (!HasRank(dims)) return true;
  opforge::Shape stated = opforge::Shape::OfRank(static_cast<int>(dims.size()));
  for (int axis = 0; axis < stated.rank(); ++axis) {
    if (dims[axis] >= 0) stated[axis] = dims[axis];
  }
  return MayBeEqual(shape, stated);
}

}  // namespace

ReplacedRule::ReplacedRule(opforge::Layer layer, opforge::InferContext& context)
    : context_(context) {
  const opforge::Op& op = context.node().op();
  // An equation that the op still has is its own, and has run already.
  if (layer == opforge::Layer::kBuiltin || !op.equation.empty()) return;
  const auto below = static_cast<opforge::Layer>(static_cast<int>(layer) - 1);
  const absl::StatusOr<const opforge::Op*> lower =
      opforge::Registry::Of(below).Find(op.domain, op.name, op.version);
  if (!lower.ok()) return;
  for (const opforge::Op* each = &op; each != nullptr; each = each->base) {
    if (each->spec == (*lower)->spec) rules_ = (*lower)->shape_rules;
  }
}

bool ReplacedRule::AgreesWith(absl::Span<const ShapeCall> calls,
                              absl::Span<const opforge::Shape> shapes) const {
  if (rules_.empty()) return false;
  for (const ShapeCall& call : calls) {
    const auto outputs = Try(&call);
    if (!outputs.ok()) return false;
    for (int i = 0; i < context_.num_outputs(); ++i) {
      if (!Repeats((*outputs)[i].shape, call, i)) return false;
    }
  }
  const auto outputs = Try(nullptr);
  for (size_t i = 0; outputs.ok() && i < shapes.size(); ++i) {
    if (!MayBeEqual((*outputs)[i].shape, shapes[i])) return false;
  }
  return outputs.ok();
}

absl::Status ReplacedRule::ApplyTo(opforge::InferContext& context) const {
  for (const opforge::Rule& rule : rules_) {
    OPFORGE_RETURN_IF_ERROR(opforge::ApplyRule(rule, context));
  }
  return absl::OkStatus();
}

// Gives the outputs for the inputs of `call`, or else for the node's own. With
// no reasoner, the rule leaves no condition behind.
absl::StatusOr<std::vector<opforge::ValueType>> ReplacedRule::Try(
    const ShapeCall* call) const {
  std::vector<opforge::ValueType> types(context_.num_inputs());
  std::vector<const opforge::ValueType*> inputs(types.size());
  for (int i = 0; i < context_.num_inputs(); ++i) {
    if (!context_.has_input(i)) continue;
    inputs[i] = &(types[i] = context_.input(i));
    if (call != nullptr) {
      types[i].shape = opforge::Shape::OfSizes(call->input_dims[i]);
    }
  }
  std::vector<opforge::ValueType> outputs(context_.num_outputs());
  for (int i = 0; i < context_.num_outputs(); ++i) {
    outputs[i].dtype = context_.output(i).dtype;
  }
  opforge::InferContext trial(
      context_.node(), inputs,
      call != nullptr ? call->constants : context_.constants(),
      absl::MakeSpan(outputs));
  OPFORGE_RETURN_IF_ERROR(ApplyTo(trial));
  return outputs;
}

}  // namespace ge
