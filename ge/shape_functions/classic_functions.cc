// Shape functions that read and write an Operator.

#include "ge/builder/operator_state.h"
#include "ge/shape_functions/shape_function.h"
#include "ge/tensors/convert.h"
#include "graph/infer_func_reg.h"

namespace ge {
namespace {

std::unique_ptr<TensorDesc> NewDesc(DataType dtype, Format format,
                                    const std::vector<int64_t>& dims) {
  auto desc = std::make_unique<TensorDesc>(ToDesc(dtype, dims));
  SetFormats(format, *desc);
  return desc;
}

// Makes an Operator that looks like the node, calls the function on it, and
// copies what the function wrote back into `call`.
graphStatus CallOnOperator(const InferShapeFunc& function, ShapeCall& call) {
  const opforge::InferContext& context = *call.context;
  const opforge::Node& node = context.node();
  const auto state = OperatorState::New(node.name(), node.location());
  state->SetOp(node.op());
  for (const opforge::Attribute& attr : node.attrs()) {
    state->attrs[attr.name].value = attr.value;
  }
  const auto [inputs, outputs] = state->MatchPorts(node);
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (!context.has_input(i)) continue;
    Slot& slot = state->inputs.at(*inputs[i]);
    slot.desc = NewDesc(context.input(i).dtype, call.formats.inputs[i],
                        call.input_dims[i]);
    slot.elements = call.constants[i];
  }
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (!outputs[i]) continue;
    state->outputs.at(*outputs[i]).desc = NewDesc(
        call.outputs[i].dtype, call.formats.outputs[i], call.outputs[i].dims);
  }

  Operator op = state->Handle();
  const graphStatus code = function(op);

  call.lacked_elements |= state->lacked_elements;
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (!context.has_input(i)) continue;
    call.formats.inputs[i] =
        FormatOf(*state->inputs.at(*inputs[i]).desc, call.formats.inputs[i]);
  }
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (!outputs[i]) continue;
    const TensorDesc& desc = *state->outputs.at(*outputs[i]).desc;
    call.outputs[i] = {desc.GetDataType(), desc.GetShape().GetDims()};
    call.formats.outputs[i] = FormatOf(desc, call.formats.outputs[i]);
  }
  return code;
}

}  // namespace

InferFuncRegistrar::InferFuncRegistrar(const opforge::OpDomain& domain,
                                       const char* op, Kind kind,
                                       InferShapeFunc function) {
  const ShapeFunction wrapped = [function =
                                     std::move(function)](ShapeCall& call) {
    return CallOnOperator(function, call);
  };
  ShapeFunctions functions;
  switch (kind) {
    case Kind::kShape:
      functions.classic = wrapped;
      break;
    case Kind::kVerify:
      functions.verify = wrapped;
      break;
    case Kind::kFormat:
      functions.format = wrapped;
      break;
  }
  RegisterShapeFunctions(domain, op, functions);
}

InferShapeFunc InferLikeInput(const char* input, const char* output) {
  return InferBroadcast(input, input, output);
}

InferShapeFunc InferBroadcast(const char* first, const char* second,
                              const char* output) {
  return [first = std::string(first), second = std::string(second),
          output = std::string(output)](Operator& op) {
    TensorDesc a;
    TensorDesc b;
    if (op.TryGetInputDesc(first, a) != GRAPH_SUCCESS ||
        op.TryGetInputDesc(second, b) != GRAPH_SUCCESS) {
      return GRAPH_FAILED;
    }
    const auto dims =
        BroadcastDims(a.GetShape().GetDims(), b.GetShape().GetDims());
    return dims ? op.UpdateOutputDesc(output, ToDesc(a.GetDataType(), *dims))
                : GRAPH_FAILED;
  };
}

}  // namespace ge
