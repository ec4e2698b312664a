#ifndef OPFORGE_OPS_PROTO_ONNX_CONTROL_FLOW_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_CONTROL_FLOW_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

// What may enter or leave a branch or a loop.
inline TensorType CarriedTypes() {
  const TensorType tensors = AllTensorTypes(19, 16);
  return tensors | tensors.As(Form::kSequence).Since(13) |
         tensors.As(Form::kOptional).Since(16) |
         TensorTypes(16).As(Form::kOptionalSequence).Since(16);
}

REG_OP(If)
    .SINCE(1)
    .DOC(
        "Runs `then_branch` if `cond` is true and `else_branch` if not, and "
        "gives that branch's outputs.")
    .TRAITS(pure)
    .INPUT(cond, "B")
    .DYNAMIC_OUTPUT(outputs, "V")
    .AT_LEAST(1)
    .MIXED_TYPES()
    .DATATYPE(V, CarriedTypes())
    .DATATYPE(B, TensorType({DT_BOOL}))
    .GRAPH(then_branch)
    .GRAPH(else_branch)
    .OP_END_FACTORY_REG(If);

REG_OP(Loop)
    .SINCE(1)
    .DOC(
        "Runs `body` up to `M` times, while its condition holds. The body "
        "takes the iteration number, the condition and the carried values. It "
        "gives the next condition, the next carried values, and then scan "
        "outputs, which are stacked along a new first dim.")
    .TRAITS(pure)
    .OPTIONAL_INPUT(M, "I")
    .OPTIONAL_INPUT(cond, "B")
    .DYNAMIC_INPUT(v_initial, "V")
    .MIXED_TYPES()
    .DYNAMIC_OUTPUT(v_final_and_scan_outputs, "V")
    .AT_LEAST(1)
    .MIXED_TYPES()
    .DATATYPE(V, CarriedTypes())
    .DATATYPE(I, TensorType({DT_INT64}))
    .DATATYPE(B, TensorType({DT_BOOL}))
    .GRAPH(body)
    .OP_END_FACTORY_REG(Loop);

REG_OP(Scan)
    .SINCE(8)
    .DOC(
        "Runs `body` on each slice of the last `num_scan_inputs` inputs, "
        "carrying the other inputs along as state. Gives the final state, and "
        "then the body's other outputs, stacked. In version 8, every input and "
        "output also has a batch dim first.")
    .TRAITS(pure)
    .OPTIONAL_INPUT(sequence_lens, "I")
    .REMOVED_IN(9)
    .DYNAMIC_INPUT(initial_state_and_scan_inputs, "V")
    .AT_LEAST(1)
    .MIXED_TYPES()
    .DYNAMIC_OUTPUT(final_state_and_scan_outputs, "V")
    .AT_LEAST(1)
    .MIXED_TYPES()
    .DATATYPE(V, AllTensorTypes(19, 16))
    .DATATYPE(I, TensorType({DT_INT64}))
    .REQUIRED_ATTR(num_scan_inputs, Int)
    .OPTIONAL_ATTR(directions, ListInt)
    .REMOVED_IN(9)
    .OPTIONAL_ATTR(scan_input_axes, ListInt)
    .ADDED_IN(9)
    .OPTIONAL_ATTR(scan_input_directions, ListInt)
    .ADDED_IN(9)
    .OPTIONAL_ATTR(scan_output_axes, ListInt)
    .ADDED_IN(9)
    .OPTIONAL_ATTR(scan_output_directions, ListInt)
    .ADDED_IN(9)
    .GRAPH(body)
    .OP_END_FACTORY_REG(Scan);

REG_OP(SequenceMap)
    .SINCE(17)
    .DOC(
        "Runs `body` on each item of `input_sequence`, and collects each of "
        "its outputs in a sequence. Other sequences are walked in step; a "
        "tensor is passed whole.")
    .TRAITS(pure)
    .INPUT(input_sequence, "S")
    .DYNAMIC_INPUT(additional_inputs, "V")
    .MIXED_TYPES()
    .DYNAMIC_OUTPUT(out_sequence, "S")
    .AT_LEAST(1)
    .MIXED_TYPES()
    .DATATYPE(S, kSequenceTypes)
    .DATATYPE(V, kClassicTypes | kSequenceTypes)
    .GRAPH(body)
    .OP_END_FACTORY_REG(SequenceMap);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_CONTROL_FLOW_OPS_H_
