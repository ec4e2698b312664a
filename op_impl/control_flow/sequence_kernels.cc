// Kernels for sequences and optionals. A sequence shares its items with the
// tensors that went into it.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/control_flow/items.h"
#include "ops_proto/domains.h"

namespace opforge::onnx {
namespace {

absl::Status GiveItems(KernelContext& context, std::vector<Tensor> items) {
  const ValueType& type = context.output_type(0);
  context.SetOutput(0,
                    Tensor::OfItems(type.form, type.dtype, std::move(items)));
  return absl::OkStatus();
}

// The first input, to change. A loop that appends to a sequence is its only
// holder, and so copies nothing.
Tensor OwnSequence(KernelContext& context) {
  Tensor sequence = context.TakeInput(0);
  if (sequence.is_exclusive()) return sequence;
  return Tensor::OfItems(sequence.form(), sequence.dtype(), sequence.items());
}

// From the start. `past_end` is whether the place after the last item counts.
absl::StatusOr<int64_t> ItemPosition(const KernelContext& context,
                                     bool past_end) {
  const auto length = static_cast<int64_t>(context.input(0).items().size());
  const int64_t last = past_end ? length : length - 1;
  const int64_t position =
      context.has_input("position") ? context.input("position").IntAt(0) : last;
  if (last < 0 || position < -length || position > last) {
    return Invalid("position ", position, " is out of range for a sequence of ",
                   length, " item(s)");
  }
  return position < 0 ? position + length : position;
}

absl::Status RunSequenceConstruct(KernelContext& context) {
  std::vector<Tensor> items(context.num_inputs());
  for (int i = 0; i < context.num_inputs(); ++i) items[i] = context.input(i);
  return GiveItems(context, std::move(items));
}

absl::Status RunSequenceInsert(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const int64_t position, ItemPosition(context, true));
  Tensor sequence = OwnSequence(context);
  std::vector<Tensor>& items = sequence.mutable_items();
  items.insert(items.begin() + position, context.input("tensor"));
  context.SetOutput(0, std::move(sequence));
  return absl::OkStatus();
}

absl::Status RunSequenceErase(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const int64_t position,
                           ItemPosition(context, false));
  Tensor sequence = OwnSequence(context);
  std::vector<Tensor>& items = sequence.mutable_items();
  items.erase(items.begin() + position);
  context.SetOutput(0, std::move(sequence));
  return absl::OkStatus();
}

absl::Status RunSequenceAt(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const int64_t position,
                           ItemPosition(context, false));
  context.SetOutput(0, context.input("input_sequence").items()[position]);
  return absl::OkStatus();
}

absl::Status RunSequenceLength(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor * length, context.Allocate("length"));
  *length->mutable_data<int64_t>() =
      static_cast<int64_t>(context.input("input_sequence").items().size());
  return absl::OkStatus();
}

// The shape rule has checked the lengths.
absl::Status RunSplitToSequence(KernelContext& context) {
  const Tensor& input = context.input("input");
  const int axis = WrapAxis(context.attr("axis").AsInt(), input.rank());
  const Tensor* split =
      context.has_input("split") ? &context.input("split") : nullptr;
  const bool is_listed = split != nullptr && split->rank() == 1;
  const bool drops_axis =
      split == nullptr && !context.attr("keepdims").AsBool();
  const int64_t chunk = split == nullptr || is_listed ? 1 : split->IntAt(0);
  if (chunk < 1) return Invalid("the chunk length must be positive");
  std::vector<Tensor> items;
  for (int64_t i = 0, first = 0;
       is_listed ? i < split->dim(0) : first < input.dim(axis); ++i) {
    const int64_t count =
        is_listed ? split->IntAt(i) : std::min(chunk, input.dim(axis) - first);
    OPFORGE_ASSIGN_OR_RETURN(
        items.emplace_back(),
        drops_axis ? TakeItem(input, axis, first, context.allocator())
                   : CutItem(input, axis, first, count, context.allocator()));
    first += count;
  }
  return GiveItems(context, std::move(items));
}

absl::Status RunConcatFromSequence(KernelContext& context) {
  const std::vector<Tensor>& items = context.input("input_sequence").items();
  if (items.empty()) return Invalid("the sequence must not be empty");
  OPFORGE_ASSIGN_OR_RETURN(
      Tensor joined,
      JoinItems(items, context.attr("axis").AsInt(),
                context.attr("new_axis").AsBool(), context.allocator()));
  context.SetOutput(0, std::move(joined));
  return absl::OkStatus();
}

bool IsOptional(const Tensor& value) {
  return value.form() == Form::kOptional ||
         value.form() == Form::kOptionalSequence;
}

absl::Status RunOptional(KernelContext& context) {
  if (!context.has_input("input")) return GiveItems(context, {});
  return GiveItems(context, {context.input("input")});
}

absl::Status RunOptionalGetElement(KernelContext& context) {
  const Tensor& input = context.input("input");
  if (IsOptional(input) && input.items().empty()) {
    return Invalid("the optional is empty");
  }
  context.SetOutput(0, IsOptional(input) ? input.items()[0] : input);
  return absl::OkStatus();
}

absl::Status RunOptionalHasElement(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate("output"));
  *output->mutable_data<bool>() =
      context.has_input("input") && (!IsOptional(context.input("input")) ||
                                     !context.input("input").items().empty());
  return absl::OkStatus();
}

REG_KERNEL(SequenceEmpty, Kernel("items", RunSequenceConstruct));
REG_KERNEL(SequenceConstruct, Kernel("items", RunSequenceConstruct));
REG_KERNEL(SequenceInsert, Kernel("items", RunSequenceInsert));
REG_KERNEL(SequenceErase, Kernel("items", RunSequenceErase));
REG_KERNEL(SequenceAt, Kernel("items", RunSequenceAt));
REG_KERNEL(SequenceLength, Kernel("items", RunSequenceLength));
REG_KERNEL(SplitToSequence, Kernel("items", RunSplitToSequence));
REG_KERNEL(ConcatFromSequence, Kernel("items", RunConcatFromSequence));
REG_KERNEL(Optional, Kernel("items", RunOptional));
REG_KERNEL(OptionalGetElement, Kernel("items", RunOptionalGetElement));
REG_KERNEL(OptionalHasElement, Kernel("items", RunOptionalHasElement));

}  // namespace
}  // namespace opforge::onnx
