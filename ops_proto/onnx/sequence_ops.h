#ifndef OPFORGE_OPS_PROTO_ONNX_SEQUENCE_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_SEQUENCE_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(SequenceEmpty)
    .SINCE(11)
    .DOC(
        "A sequence with no items, for tensors of `dtype`, or else of float32.")
    .TRAITS(pure)
    .OUTPUT(output, "S")
    .DATATYPE(S, kSequenceTypes)
    .OPTIONAL_ATTR(dtype, Type)
    .FLOPS("0")
    .OP_END_FACTORY_REG(SequenceEmpty);

REG_OP(SequenceConstruct)
    .SINCE(11)
    .DOC("A sequence of the inputs, in order.")
    .TRAITS(pure)
    .DYNAMIC_INPUT(inputs, "T")
    .AT_LEAST(1)
    .OUTPUT(output_sequence, "S")
    .DATATYPE(T, kClassicTypes)
    .DATATYPE(S, kSequenceTypes)
    .FLOPS("0")
    .OP_END_FACTORY_REG(SequenceConstruct);

REG_OP(SequenceInsert)
    .SINCE(11)
    .DOC("The sequence with `tensor` put at `position`, or else at the end.")
    .TRAITS(pure)
    .INPUT(input_sequence, "S")
    .INPUT(tensor, "T")
    .OPTIONAL_INPUT(position, "I")
    .OUTPUT(output_sequence, "S")
    .DATATYPE(T, kClassicTypes)
    .DATATYPE(S, kSequenceTypes)
    .DATATYPE(I, kIndexTypes)
    .FLOPS("0")
    .OP_END_FACTORY_REG(SequenceInsert);

REG_OP(SequenceErase)
    .SINCE(11)
    .DOC("The sequence without the item at `position`, or else its last.")
    .TRAITS(pure)
    .INPUT(input_sequence, "S")
    .OPTIONAL_INPUT(position, "I")
    .OUTPUT(output_sequence, "S")
    .DATATYPE(S, kSequenceTypes)
    .DATATYPE(I, kIndexTypes)
    .FLOPS("0")
    .OP_END_FACTORY_REG(SequenceErase);

REG_OP(SequenceAt)
    .SINCE(11)
    .DOC("The item at `position`; a negative one counts from the end.")
    .TRAITS(pure)
    .INPUT(input_sequence, "S")
    .INPUT(position, "I")
    .OUTPUT(tensor, "T")
    .DATATYPE(S, kSequenceTypes)
    .DATATYPE(T, kClassicTypes)
    .DATATYPE(I, kIndexTypes)
    .FLOPS("0")
    .OP_END_FACTORY_REG(SequenceAt);

REG_OP(SequenceLength)
    .SINCE(11)
    .DOC("How many items the sequence has.")
    .TRAITS(pure)
    .INPUT(input_sequence, "S")
    .OUTPUT(length, "I")
    .DATATYPE(S, kSequenceTypes)
    .DATATYPE(I, TensorType({DT_INT64}))
    .SHAPE("-> length[]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(SequenceLength);

REG_OP(SplitToSequence)
    .SINCE(11)
    .DOC(
        "Cuts `input` along `axis`: into the lengths that `split` lists, into "
        "chunks of a scalar `split`, or else into single slices, which lose "
        "that dim unless `keepdims` is set.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OPTIONAL_INPUT(split, "I")
    .OUTPUT(output_sequence, "S")
    .DATATYPE(T, TensorTypes(24))
    .DATATYPE(I, kIndexTypes)
    .DATATYPE(S, TensorTypes(24).As(Form::kSequence))
    .ATTR(axis, Int, 0)
    .ATTR(keepdims, Int, 1)
    .FLOPS("0")
    .OP_END_FACTORY_REG(SplitToSequence);

REG_OP(ConcatFromSequence)
    .SINCE(11)
    .DOC(
        "Joins the items along `axis`, or stacks them there if `new_axis` is "
        "set.")
    .TRAITS(pure)
    .INPUT(input_sequence, "S")
    .OUTPUT(concat_result, "T")
    .DATATYPE(S, kSequenceTypes)
    .DATATYPE(T, kClassicTypes)
    .REQUIRED_ATTR(axis, Int)
    .ATTR(new_axis, Int, 0)
    .FLOPS("0")
    .OP_END_FACTORY_REG(ConcatFromSequence);

// What an optional may hold, as a tensor in one form or a sequence in the
// other.
inline TensorType HeldTypes(Form tensor_form, Form sequence_form) {
  const TensorType elements =
      kClassicTypes | Since(28, AllTensorTypes() | kFloat6Types);
  return elements.As(tensor_form) | elements.As(sequence_form);
}

inline TensorType ContentTypes() {
  return HeldTypes(Form::kTensor, Form::kSequence);
}

inline TensorType OptionalTypes() {
  return HeldTypes(Form::kOptional, Form::kOptionalSequence);
}

REG_OP(Optional)
    .SINCE(15)
    .DOC(
        "An optional that holds `input` or, without one, an empty optional of "
        "`type`.")
    .TRAITS(pure)
    .OPTIONAL_INPUT(input, "V")
    .OUTPUT(output, "O")
    .DATATYPE(V, ContentTypes())
    .DATATYPE(O, OptionalTypes())
    .OPTIONAL_ATTR(type, ValueType)
    .FLOPS("0")
    .OP_END_FACTORY_REG(Optional);

REG_OP(OptionalGetElement)
    .SINCE(15)
    .DOC(
        "What the optional holds; it must not be empty. Any other value is "
        "passed on.")
    .TRAITS(pure)
    .INPUT(input, "O")
    .OUTPUT(output, "V")
    .DATATYPE(O, OptionalTypes() | Since(18, ContentTypes()))
    .DATATYPE(V, ContentTypes())
    .FLOPS("0")
    .OP_END_FACTORY_REG(OptionalGetElement);

REG_OP(OptionalHasElement)
    .SINCE(15)
    .DOC("Whether there is an input, and it is not an empty optional.")
    .TRAITS(pure)
    .OPTIONAL_INPUT(input, "O")
    .REQUIRED_BEFORE(18)
    .OUTPUT(output, "B")
    .DATATYPE(O, OptionalTypes() | Since(18, ContentTypes()))
    .DATATYPE(B, TensorType({DT_BOOL}))
    .SHAPE("-> output[]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(OptionalHasElement);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_SEQUENCE_OPS_H_
