// Sequences and optionals. A sequence's shape holds for all its items; a dim is
// unknown there if they may differ in it.

#include <memory>
#include <vector>

#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/join.h"

namespace opforge::onnx {
namespace {

// Each edit copies the list of item shapes, so long ones are not kept.
constexpr int64_t kMaxListedItems = 256;

constexpr char kPositionRule[] = "the position must be within the sequence";

ValueType SequenceOf(DataType dtype, std::vector<Shape> items) {
  ValueType sequence(dtype, items.empty() ? Shape() : items[0],
                     Form::kSequence);
  for (const Shape& item : items)
    sequence.shape = JoinShapes(sequence.shape, item);
  sequence.length = static_cast<int64_t>(items.size());
  if (items.size() <= kMaxListedItems) {
    sequence.items = std::make_shared<std::vector<Shape>>(std::move(items));
  }
  return sequence;
}

// The position at input `index`, or `fallback`, which lies in [-length, last].
// From the start if it and the length are constants, and otherwise -1.
int64_t PositionIn(InferContext& context, int index, Dim fallback, Dim last) {
  const Dim length = context.input(0).length;
  const Dim position =
      context.has_input(index) ? context.scalar(index) : fallback;
  context.Require(LessEqual(-length, position), kPositionRule);
  context.Require(LessEqual(position, last), kPositionRule);
  if (!context.status().ok() || !position.is_constant() ||
      !length.is_constant()) {
    return -1;
  }
  return position.value() + (position.value() < 0 ? length.value() : 0);
}

absl::Status InferSequenceEmpty(InferContext& context) {
  const DataType dtype = context.attr("dtype").AsType();
  context.output(0) = SequenceOf(dtype == DT_UNDEFINED ? DT_FLOAT : dtype, {});
  return absl::OkStatus();
}

absl::Status InferSequenceConstruct(InferContext& context) {
  std::vector<Shape> items(context.num_inputs());
  for (int i = 0; i < context.num_inputs(); ++i) items[i] = context.shape(i);
  context.output(0) = SequenceOf(context.input(0).dtype, std::move(items));
  return absl::OkStatus();
}

absl::Status InferSequenceInsert(InferContext& context) {
  const ValueType& sequence = context.input(0);
  const ValueType& tensor = context.input(1);
  if (sequence.has_dtype() && tensor.has_dtype() &&
      sequence.dtype != tensor.dtype) {
    return Invalid("a sequence of ", DataTypeName(sequence.dtype),
                   " cannot take a tensor of ", DataTypeName(tensor.dtype));
  }
  const int64_t position =
      PositionIn(context, 2, sequence.length, sequence.length);
  const DataType dtype = sequence.has_dtype() ? sequence.dtype : tensor.dtype;
  ValueType& output = context.output(0);
  if (sequence.items != nullptr && position >= 0) {
    std::vector<Shape> items = *sequence.items;
    items.insert(items.begin() + position, tensor.shape);
    output = SequenceOf(dtype, std::move(items));
  } else {
    output = {dtype,
              sequence.length == 0 ? tensor.shape
                                   : JoinShapes(sequence.shape, tensor.shape),
              Form::kSequence};
    output.length = sequence.length + 1;
  }
  return absl::OkStatus();
}

absl::Status InferSequenceErase(InferContext& context) {
  const ValueType& sequence = context.input(0);
  const int64_t position = PositionIn(context, 1, -1, sequence.length - 1);
  ValueType& output = context.output(0);
  if (sequence.items != nullptr && position >= 0) {
    std::vector<Shape> items = *sequence.items;
    items.erase(items.begin() + position);
    output = SequenceOf(sequence.dtype, std::move(items));
  } else {
    output = {sequence.dtype, sequence.shape, Form::kSequence};
    output.length = sequence.length - 1;
  }
  return absl::OkStatus();
}

absl::Status InferSequenceAt(InferContext& context) {
  const ValueType& sequence = context.input(0);
  const int64_t position = PositionIn(context, 1, 0, sequence.length - 1);
  const bool listed = sequence.items != nullptr && position >= 0;
  context.output(0) = {sequence.dtype,
                       listed ? (*sequence.items)[position] : sequence.shape};
  return absl::OkStatus();
}

ValueType SplitIntoLengths(const ValueType& input, int axis,
                           const Dims& lengths) {
  std::vector<Shape> items(lengths.size(), input.shape);
  for (size_t i = 0; i < lengths.size(); ++i) items[i][axis] = lengths[i];
  return SequenceOf(input.dtype, std::move(items));
}

void SplitIntoChunks(InferContext& context, int axis, Dim chunk) {
  context.Require(LessEqual(1, chunk), "the chunk length must be positive");
  if (!context.status().ok()) return;
  const Dim size = context.shape(0)[axis];
  const Dim count = CeilDiv(size, chunk);
  ValueType& output = context.output(0);
  if (count.is_constant() && count.value() > 0 &&
      count.value() <= kMaxListedItems) {
    Dims lengths(count.value(), chunk);
    lengths.back() = size - chunk * (count - 1);
    output = SplitIntoLengths(context.input(0), axis, lengths);
    return;
  }
  output.length = count;
  if (Holds(Divisible(size, chunk))) output.shape[axis] = chunk;
}

absl::Status InferSplitToSequence(InferContext& context) {
  const ValueType& input = context.input(0);
  ValueType& output =
      context.output(0) = {input.dtype, input.shape, Form::kSequence};
  if (!input.shape.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis(context.attr("axis").AsInt(), input.shape.rank()));
  if (!context.has_input(1)) {
    output.length = input.shape[axis];
    output.shape[axis] = 1;
    Dims& dims = output.shape.dims();
    if (!context.attr("keepdims").AsBool()) dims.erase(dims.begin() + axis);
    return absl::OkStatus();
  }
  output.shape[axis] = Dim::Unknown();
  const Shape& split = context.shape(1);
  if (split.rank() > 1) return Invalid("split must have rank 0 or 1");
  // Runtimes drop the dim of single slices for a scalar split too, or not.
  if (!context.attr("keepdims").AsBool() && split.rank() == 0) {
    output.shape = {};
  } else if (split.has_rank() && split.rank() == 0) {
    SplitIntoChunks(context, axis, context.scalar(1));
  } else if (const std::optional<Dims> lengths = context.values(1)) {
    Dim total = 0;
    for (const Dim length : *lengths) {
      context.Require(LessEqual(0, length), "a length must not be negative");
      total = total + length;
    }
    context.Unify(total, input.shape[axis],
                  "the lengths must add up to the dim");
    output = SplitIntoLengths(input, axis, *lengths);
  } else if (split.has_rank()) {
    output.length = split[0];
  }
  return absl::OkStatus();
}

absl::Status InferConcatFromSequence(InferContext& context) {
  const ValueType& sequence = context.input(0);
  context.output(0).dtype = sequence.dtype;
  context.Require(LessEqual(1, sequence.length),
                  "the sequence must not be empty");
  if (!sequence.shape.has_rank()) return absl::OkStatus();
  const bool stack = context.attr("new_axis").AsBool();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis, NormalizeAxis(context.attr("axis").AsInt(),
                                    sequence.shape.rank() + (stack ? 1 : 0)));
  Shape result = sequence.shape;
  Dim total = stack ? sequence.length : result[axis] * sequence.length;
  if (sequence.items != nullptr) {
    if (!stack) total = 0;
    for (Shape item : *sequence.items) {
      if (!stack) total = total + std::exchange(item[axis], result[axis]);
      result = context.Unify(result, item, "the items must agree in shape");
    }
  }
  if (stack) result.dims().insert(result.dims().begin() + axis, 1);
  result[axis] = total;
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferOptional(InferContext& context) {
  if (!context.has_input(0) && !context.attr("type").has_value()) {
    return Invalid("it needs an input or the attribute 'type'");
  }
  ValueType& output = context.output(0);
  output = context.has_input(0) ? context.input(0)
                                : context.attr("type").AsValueType();
  output.form = output.form == Form::kSequence ? Form::kOptionalSequence
                                               : Form::kOptional;
  return absl::OkStatus();
}

absl::Status InferOptionalGetElement(InferContext& context) {
  ValueType& output = context.output(0) = context.input(0);
  if (output.form == Form::kOptional) output.form = Form::kTensor;
  if (output.form == Form::kOptionalSequence) output.form = Form::kSequence;
  return absl::OkStatus();
}

REG_SHAPE_RULE(SequenceEmpty, InferSequenceEmpty);
REG_SHAPE_RULE(SequenceConstruct, InferSequenceConstruct);
REG_SHAPE_RULE(SequenceInsert, InferSequenceInsert);
REG_SHAPE_RULE(SequenceErase, InferSequenceErase);
REG_SHAPE_RULE(SequenceAt, InferSequenceAt);
REG_SHAPE_RULE(SplitToSequence, InferSplitToSequence);
REG_SHAPE_RULE(ConcatFromSequence, InferConcatFromSequence);
REG_SHAPE_RULE(Optional, InferOptional);
REG_SHAPE_RULE(OptionalGetElement, InferOptionalGetElement);

REG_VALUE_RULE(SequenceLength, [](InferContext& context) {
  context.reasoner()->SetElements(0, {context.input(0).length});
  return absl::OkStatus();
});

REG_VALUE_RULE(OptionalHasElement, [](InferContext& context) {
  if (!context.has_input(0)) {
    context.reasoner()->SetElements(0, {0});
  } else if (const ValueType& input = context.input(0);
             input.has_dtype() &&
             (input.is_tensor() || input.form == Form::kSequence)) {
    context.reasoner()->SetElements(0, {1});
  }
  return absl::OkStatus();
});

}  // namespace
}  // namespace opforge::onnx
