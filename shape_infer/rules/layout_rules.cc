// Shape rules of the ops that select elements or dims.

#include <algorithm>
#include <numeric>
#include <optional>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"
#include "shape_infer/rules/list_argument.h"

namespace opforge::onnx {
namespace {

// Where only a run can tell the axes, the dims that remain are still known if
// just that many dims can be 1.
absl::Status RefineSqueeze(InferContext& context) {
  const Shape& input = context.shape("data");
  Shape& output = context.output("squeezed").shape;
  if (!output.has_rank() || !context.has_input("axes") ||
      context.constant("axes") != nullptr) {
    return absl::OkStatus();
  }
  Dims kept;
  for (const Dim dim : input.dims()) {
    if (Holds(NotEqual(dim, 1))) kept.push_back(dim);
  }
  if (std::ssize(kept) > output.rank()) {
    return Invalid("there are ", input.rank() - output.rank(),
                   " axes, but only ", input.rank() - std::ssize(kept),
                   " dims can be 1");
  }
  if (std::ssize(kept) == output.rank()) output = std::move(kept);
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

// How many of the first axes a Slice can cut, whose lists have no known length.
int64_t MostAxesCut(const InferContext& context) {
  if (context.has_input("axes")) return kMaxRank;
  return std::min(BoundsOf(context.shape("starts").NumElements()).upper,
                  BoundsOf(context.shape("ends").NumElements()).upper);
}

absl::Status InferSliceBy(InferContext& context, ListArgument steps) {
  OPFORGE_ASSIGN_OR_RETURN(ListArgument starts, ReadList(context, "starts"));
  OPFORGE_ASSIGN_OR_RETURN(ListArgument ends, ReadList(context, "ends"));
  OPFORGE_ASSIGN_OR_RETURN(ListArgument listed, ReadList(context, "axes"));
  OPFORGE_ASSIGN_OR_RETURN(const bool has_length,
                           ShareLength({&starts, &ends, &listed, &steps}));
  for (const Dim step : steps.items) {
    context.Require(NotEqual(step, 0), "a step must not be 0");
  }
  Shape output = context.shape("data");
  if (!output.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const std::optional<AxisList> axes,
                           AxesOrLeading(listed, starts.size(), output.rank()));
  if (!has_length || !axes) {
    const int64_t cut = std::min<int64_t>(MostAxesCut(context), output.rank());
    for (int axis = 0; axis < cut; ++axis) {
      output[axis] = context.NewSize(output[axis]);
    }
  } else {
    for (int i = 0; i < starts.size(); ++i) {
      Dim& dim = output[(*axes)[i]];
      const Dim length = SliceLength(dim, starts.items[i], ends.items[i],
                                     steps.given ? steps.items[i] : 1);
      dim = length.is_unknown() ? context.NewSize(dim) : length;
    }
  }
  context.SetShape("output", std::move(output));
  return absl::OkStatus();
}

absl::Status InferSlice(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(ListArgument steps, ReadList(context, "steps"));
  return InferSliceBy(context, std::move(steps));
}

absl::Status InferDynamicSlice(InferContext& context) {
  return InferSliceBy(context, {});
}

// How many of the first `size` entries of Compress's condition are true.
Dim CountKept(InferContext& context, Dim size) {
  // A kernel finds the count as it goes.
  if (context.reasoner() == nullptr) return Dim::Unknown();
  const Tensor* condition = context.constant("condition");
  if (condition == nullptr) {
    return context.NewSize(Min(size, context.shape("condition").NumElements()));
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
  Shape output = context.shape("input");
  if (!attr.has_value()) output = {output.NumElements()};
  if (!output.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(attr.AsInt(), output.rank()));
  output[axis] = CountKept(context, output[axis]);
  context.SetShape("output", std::move(output));
  return absl::OkStatus();
}

// The first versions of Split and Tile take their counts as floats. An equation
// reads a fraction as unknown, which would leave the output without a size.
absl::Status CheckWholeCounts(InferContext& context) {
  for (int i = 1; i < context.num_inputs(); ++i) {
    if (!context.has_input(i) || !IsFloating(context.input(i).dtype)) continue;
    if (context.constant(i) != nullptr && !context.constant_values(i)) {
      return Invalid(context.node().InputName(i), " must hold whole numbers");
    }
  }
  return absl::OkStatus();
}

}  // namespace

REG_SHAPE_RULE(Split, CheckWholeCounts);
REG_SHAPE_RULE(Tile, CheckWholeCounts);
REG_SHAPE_RULE(Squeeze, RefineSqueeze);
REG_SHAPE_RULE(Slice, InferSlice);
REG_SHAPE_RULE(DynamicSlice, InferDynamicSlice);
REG_SHAPE_RULE(Compress, InferCompress);

}  // namespace opforge::onnx
