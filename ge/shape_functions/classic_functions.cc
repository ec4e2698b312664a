// Shape functions that read and write an Operator.

#include <algorithm>

#include "ge/builder/operator_state.h"
#include "ge/shape_functions/shape_function.h"
#include "ge/tensors/convert.h"
#include "graph/infer_func_reg.h"

namespace ge {
namespace {

using RangeOfPort = opforge::PortRange (opforge::Node::*)(int) const;

// Resizes each dynamic port of `ports` to match the node, and gives the slot
// for each of the node's flat positions. A position past the last port has a
// null slot.
std::vector<Slot*> SlotsFor(const opforge::Node& node, RangeOfPort range_of,
                            int count, Ports& ports) {
  std::vector<Slot*> flat(count);
  int port_at_version = 0;
  for (size_t port = 0; port < ports.size(); ++port) {
    if (!ports.spec(port).versions.Contains(node.op().version)) continue;
    const opforge::PortRange range = (node.*range_of)(port_at_version++);
    std::vector<Slot>& slots = ports.slots(port);
    if (ports.spec(port).arity == opforge::Arity::kDynamic)
      slots.resize(range.count);
    for (int i = 0; i < range.count; ++i) flat[range.begin + i] = &slots[i];
  }
  return flat;
}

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
  const auto input_slots = [&] {
    return SlotsFor(node, &opforge::Node::InputRange, node.num_inputs(),
                    state->inputs);
  };
  std::vector<Slot*> inputs = input_slots();
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (!context.has_input(i)) continue;
    inputs[i]->desc = NewDesc(context.input(i).dtype, call.formats.inputs[i],
                              call.input_dims[i]);
    inputs[i]->elements = call.constants[i];
  }
  const auto output_slots = [&] {
    return SlotsFor(node, &opforge::Node::OutputRange, node.num_outputs(),
                    state->outputs);
  };
  std::vector<Slot*> outputs = output_slots();
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (outputs[i] == nullptr) continue;
    outputs[i]->desc = NewDesc(call.outputs[i].dtype, call.formats.outputs[i],
                               call.outputs[i].dims);
  }

  Operator op = state->Handle();
  const graphStatus code = function(op);

  call.lacked_elements |= state->lacked_elements;
  // The function may have made more instances, which moves the slots.
  inputs = input_slots();
  outputs = output_slots();
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (!context.has_input(i)) continue;
    call.formats.inputs[i] = FormatOf(*inputs[i]->desc, call.formats.inputs[i]);
  }
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (outputs[i] == nullptr) continue;
    const TensorDesc& desc = *outputs[i]->desc;
    call.outputs[i] = {desc.GetDataType(), desc.GetShape().GetDims()};
    call.formats.outputs[i] = FormatOf(desc, call.formats.outputs[i]);
  }
  return code;
}

// Gives nothing if the two shapes do not broadcast.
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
