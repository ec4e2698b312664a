// Shape rules of the ops that rearrange, repeat or select elements.

#include <algorithm>
#include <numeric>
#include <optional>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"
#include "shape_infer/rules/list_argument.h"

namespace opforge::onnx {
namespace {

// A copy of the whole type keeps a sequence's length and items.
absl::Status InferIdentity(InferContext& context) {
  context.output(0) = context.input(0);
  return absl::OkStatus();
}

// With no axes, the rank is known only if each dim is known to be 1 or not.
Shape WithoutOnes(const Shape& input) {
  Dims kept;
  for (const Dim dim : input.dims()) {
    const Truth is_one = Prove(Equal(dim, 1));
    if (is_one == Truth::kUnknown) return {};
    if (is_one == Truth::kNo) kept.push_back(dim);
  }
  return kept;
}

// Where only the number of axes is known.
absl::StatusOr<Shape> WithoutSomeOnes(const Shape& input, int count) {
  Dims kept;
  for (const Dim dim : input.dims()) {
    if (Holds(NotEqual(dim, 1))) kept.push_back(dim);
  }
  const int candidates = input.rank() - static_cast<int>(kept.size());
  if (candidates < count) {
    return Invalid("there are ", count, " axes, but only ", candidates,
                   " dims can be 1");
  }
  return candidates == count ? Shape(kept)
                             : Shape::OfRank(input.rank() - count);
}

absl::Status InferSqueeze(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const ListArgument list,
                           ReadList(context, 1, "axes"));
  const Shape& input = context.shape(0);
  if (!input.has_rank() || !list.has_length) return absl::OkStatus();
  if (list.is_empty()) {
    context.SetShape(0, WithoutOnes(input));
    return absl::OkStatus();
  }
  const std::optional<Sizes> axes = list.Constants();
  if (!axes) {
    OPFORGE_ASSIGN_OR_RETURN(context.output(0).shape,
                             WithoutSomeOnes(input, list.size()));
    return absl::OkStatus();
  }
  OPFORGE_ASSIGN_OR_RETURN(const AxisSet dropped,
                           AxisSetOf(*axes, input.rank()));
  Dims kept;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (dropped[axis]) {
      context.Require(Equal(input[axis], 1), "a squeezed dim must be 1");
    } else {
      kept.push_back(input[axis]);
    }
  }
  context.SetShape(0, std::move(kept));
  return absl::OkStatus();
}

absl::Status InferUnsqueeze(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(
      const ListArgument list,
      ReadList(context, 1, "axes", /*may_be_scalar=*/true));
  const Shape& input = context.shape(0);
  if (!input.has_rank() || !list.has_length) return absl::OkStatus();
  const int rank = input.rank() + list.size();
  Dims output(rank, Dim(1));
  if (const std::optional<Sizes> axes = list.Constants()) {
    OPFORGE_ASSIGN_OR_RETURN(const AxisSet added, AxisSetOf(*axes, rank));
    for (int axis = 0, next = 0; axis < rank; ++axis) {
      if (!added[axis]) output[axis] = input[next++];
    }
  } else if (input.NumElements() != 1) {
    output.assign(rank, Dim::Unknown());
  }
  context.SetShape(0, std::move(output));
  return absl::OkStatus();
}

absl::Status InferTranspose(InferContext& context) {
  const AttrValue& attr = context.attr("perm");
  if (!attr.has_value()) {
    Shape output = context.shape(0);
    std::reverse(output.dims().begin(), output.dims().end());
    context.SetShape(0, std::move(output));
    return absl::OkStatus();
  }
  const std::vector<int64_t>& perm = attr.AsListInt();
  const int rank = static_cast<int>(perm.size());
  OPFORGE_ASSIGN_OR_RETURN(const Shape input, context.ShapeOfRank(0, rank));
  OPFORGE_RETURN_IF_ERROR(NormalizeAxes(perm, rank).status());
  Dims output;
  for (const int64_t axis : perm) {
    if (axis < 0)
      return Invalid("perm must not be negative, but is ", attr.ToString());
    output.push_back(input[static_cast<int>(axis)]);
  }
  context.SetShape(0, std::move(output));
  return absl::OkStatus();
}

absl::Status InferTile(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(ListArgument repeats,
                           ReadList(context, 1, "repeats"));
  if (!repeats.has_length) {
    if (!context.shape(0).has_rank()) return absl::OkStatus();
    repeats.items.resize(context.shape(0).rank());
  }
  OPFORGE_ASSIGN_OR_RETURN(Shape output,
                           context.ShapeOfRank(0, repeats.size()));
  for (int axis = 0; axis < output.rank(); ++axis) {
    context.Require(LessEqual(0, repeats.items[axis]),
                    "repeats must not be negative");
    output[axis] = output[axis] * repeats.items[axis];
  }
  context.SetShape(0, std::move(output));
  return absl::OkStatus();
}

// The size of each part of a dim of `whole`.
absl::StatusOr<Dims> SplitSizes(InferContext& context, Dim whole) {
  OPFORGE_ASSIGN_OR_RETURN(const ListArgument split,
                           ReadList(context, 1, "split"));
  const int parts = context.num_outputs();
  const AttrValue& stated = context.attr("num_outputs");
  if (stated.has_value()) {
    if (!split.items.empty())
      return Invalid("give split or num_outputs, not both");
    if (stated.AsInt() != parts) {
      return Invalid("num_outputs is ", stated.AsInt(), ", but the node has ",
                     parts, " outputs");
    }
    Dims sizes(parts, CeilDiv(whole, parts));
    sizes.back() = whole - sizes.front() * (parts - 1);
    context.Require(LessEqual(0, sizes.back()),
                    "the dim must be long enough for that many parts");
    return sizes;
  }
  if (!split.has_length) return Dims(parts);
  if (split.is_empty()) {
    context.RequireDivisible(
        whole, parts, "the dim must split into equal parts with no remainder");
    return Dims(parts, FloorDiv(whole, parts));
  }
  if (split.size() != parts) {
    return Invalid("split has ", split.size(), " sizes, but the node has ",
                   parts, " outputs");
  }
  Dim total = 0;
  for (const Dim size : split.items) {
    context.Require(LessEqual(0, size), "split must not be negative");
    total = total + size;
  }
  if (total == Dim::Overflow()) return Invalid("the sum of split overflows");
  context.Require(Equal(total, whole), "split must add up to the dim");
  return split.items;
}

absl::Status InferSplit(InferContext& context) {
  Shape part = context.shape(0);
  if (!part.has_rank()) return SplitSizes(context, Dim::Unknown()).status();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis, NormalizeAxis(context.attr("axis").AsInt(), part.rank()));
  OPFORGE_ASSIGN_OR_RETURN(const Dims sizes, SplitSizes(context, part[axis]));
  for (int i = 0; i < context.num_outputs(); ++i) {
    part[axis] = sizes[i];
    context.SetShape(i, part);
  }
  return absl::OkStatus();
}

// The axes in `list`, or the first `count` if it is left out. Nothing if they
// are not known.
absl::StatusOr<std::optional<AxisList>> AxesOrLeading(const ListArgument& list,
                                                      int count, int rank) {
  std::optional<Sizes> axes = list.Constants();
  if (!axes) return std::nullopt;
  if (!list.given) {
    axes->resize(count);
    std::iota(axes->begin(), axes->end(), 0);
  }
  OPFORGE_ASSIGN_OR_RETURN(AxisList normalized, NormalizeAxes(*axes, rank));
  return std::optional(std::move(normalized));
}

// Gives each of a Slice's lists the length that they share, with unknown items
// where it had none. False if no list tells the length.
absl::StatusOr<bool> ShareLength(absl::Span<ListArgument* const> lists) {
  int length = -1;
  for (const ListArgument* list : lists) {
    if (!list->given || !list->has_length) continue;
    if (length >= 0 && length != list->size()) {
      return Invalid("starts, ends, axes and steps must be of one length, but ",
                     length, " != ", list->size());
    }
    length = list->size();
  }
  if (length < 0) return false;
  for (ListArgument* list : lists) {
    if (list->given) list->items.resize(length);
    list->has_length = true;
  }
  return true;
}

absl::Status InferSlice(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(ListArgument starts, ReadList(context, 1, "starts"));
  OPFORGE_ASSIGN_OR_RETURN(ListArgument ends, ReadList(context, 2, "ends"));
  OPFORGE_ASSIGN_OR_RETURN(ListArgument listed, ReadList(context, 3, "axes"));
  OPFORGE_ASSIGN_OR_RETURN(ListArgument steps, ReadList(context, 4, "steps"));
  OPFORGE_ASSIGN_OR_RETURN(const bool has_length,
                           ShareLength({&starts, &ends, &listed, &steps}));
  for (const Dim step : steps.items) {
    context.Require(NotEqual(step, 0), "a step must not be 0");
  }
  Shape output = context.shape(0);
  if (!output.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const std::optional<AxisList> axes,
                           AxesOrLeading(listed, starts.size(), output.rank()));
  if (!has_length || !axes) {
    for (Dim& dim : output.dims()) dim = context.NewSize(dim);
  } else {
    for (int i = 0; i < starts.size(); ++i) {
      Dim& dim = output[(*axes)[i]];
      const Dim length = SliceLength(dim, starts.items[i], ends.items[i],
                                     steps.given ? steps.items[i] : 1);
      dim = length.is_unknown() ? context.NewSize(dim) : length;
    }
  }
  context.SetShape(0, std::move(output));
  return absl::OkStatus();
}

absl::Status InferPad(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(ListArgument pads, ReadList(context, 1, "pads"));
  OPFORGE_ASSIGN_OR_RETURN(const ListArgument listed,
                           ReadList(context, 3, "axes"));
  const bool has_source = context.attr("mode").AsString() != "constant";
  if (!has_source) {
    RequireOneElement(context, 2, "constant_value must have one element");
  }
  Shape output = context.shape(0);
  if (!output.has_rank()) {
    if (listed.given || !pads.has_length) return absl::OkStatus();
    output = Shape::OfRank(pads.size() / 2);
  }
  OPFORGE_ASSIGN_OR_RETURN(const std::optional<AxisList> axes,
                           AxesOrLeading(listed, output.rank(), output.rank()));
  if (!axes) {
    context.SetShape(0, Shape::OfRank(output.rank()));
    return absl::OkStatus();
  }
  const size_t count = axes->size();
  if (!pads.has_length) pads.items.resize(2 * count);
  if (pads.items.size() != 2 * count) {
    return Invalid("pads must have two counts for each of ", count,
                   " axes, but has ", pads.size());
  }
  for (size_t i = 0; i < count; ++i) {
    const Dim before = pads.items[i];
    const Dim after = pads.items[count + i];
    Dim& dim = output[(*axes)[i]];
    if (has_source && Holds(LessEqual(1, Max(before, after)))) {
      context.Require(LessEqual(1, dim + Min(before, 0) + Min(after, 0)),
                      "this mode needs an element to pad with");
    }
    dim = dim + before + after;
  }
  context.SetShape(0, std::move(output));
  return absl::OkStatus();
}

// How many of the first `size` entries of Compress's condition are true.
Dim CountKept(InferContext& context, Dim size) {
  // A kernel finds the count as it goes.
  if (context.reasoner() == nullptr) return Dim::Unknown();
  const Tensor* condition = context.constant(1);
  if (condition == nullptr) {
    return context.NewSize(Min(size, context.shape(1).NumElements()));
  }
  int64_t count = 0;
  for (int64_t i = 0; i < condition->num_elements(); ++i) {
    if (condition->IntAt(i) == 0) continue;
    const Truth in_range = Prove(Less(i, size));
    if (in_range == Truth::kNo) break;
    if (in_range == Truth::kUnknown)
      return context.NewSize(Min(size, condition->num_elements()));
    ++count;
  }
  return count;
}

absl::Status InferCompress(InferContext& context) {
  const AttrValue& attr = context.attr("axis");
  Shape output = context.shape(0);
  if (!attr.has_value()) output = {output.NumElements()};
  if (!output.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(attr.AsInt(), output.rank()));
  output[axis] = CountKept(context, output[axis]);
  context.SetShape(0, std::move(output));
  return absl::OkStatus();
}

}  // namespace

REG_SHAPE_RULE(Identity, InferIdentity);
REG_SHAPE_RULE(Squeeze, InferSqueeze);
REG_SHAPE_RULE(Unsqueeze, InferUnsqueeze);
REG_SHAPE_RULE(Transpose, InferTranspose);
REG_SHAPE_RULE(Tile, InferTile);
REG_SHAPE_RULE(Split, InferSplit);
REG_SHAPE_RULE(Slice, InferSlice);
REG_SHAPE_RULE(Pad, InferPad);
REG_SHAPE_RULE(Compress, InferCompress);

}  // namespace opforge::onnx
