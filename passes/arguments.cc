#include "passes/arguments.h"

#include <algorithm>
#include <numeric>

#include "graph/dims/condition.h"

namespace opforge {
namespace {

// Makes negative axes count from the front. False if one is out of range.
bool WrapAxes(Sizes& axes, int rank) {
  for (int64_t& axis : axes) {
    if (axis < -rank || axis >= rank) return false;
    if (axis < 0) axis += rank;
  }
  return true;
}

// A -1 at `open_axis` can be worked out only if none of the other sizes is 0.
bool OthersArePositive(const Shape& shape, int open_axis) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis != open_axis && !Holds(LessEqual(1, shape[axis]))) return false;
  }
  return true;
}

}  // namespace

std::optional<Sizes> ConstantList(const Node& node, PortName input) {
  const Tensor* tensor = node.constant(input);
  if (tensor == nullptr || !IsInteger(tensor->dtype())) return std::nullopt;
  Sizes list(tensor->num_elements());
  for (int64_t i = 0; i < tensor->num_elements(); ++i) {
    list[i] = tensor->IntAt(i);
  }
  return list;
}

bool ReducesLastAxisAlone(const Node& reduction) {
  const std::optional<Sizes> axes = ConstantList(reduction, "axes");
  return axes == Sizes{-1} ||
         axes == Sizes{reduction.input(0)->type().shape.rank() - 1};
}

Value* AddWithAxes(absl::string_view op, Value* data, const Sizes& axes,
                   Graph& graph, Rewriter& rewriter) {
  if (graph.FindOp(kOnnxDomain, op).FindInput("axes") >= 0) {
    return rewriter.Add(op, {data, rewriter.AddIntegers(axes)});
  }
  return rewriter.Add(op, {data}, {{"axes", AttrValue::OfListInt(axes)}});
}

std::optional<Dims> SymbolicList(const Value* value, const Rewriter& rewriter) {
  if (value == nullptr || value->type().dtype != DT_INT64) return std::nullopt;
  const Knowledge known = rewriter.KnowledgeOf(*value);
  if (known.elements.rank() != 1) return std::nullopt;
  Dims elements;
  for (const int64_t word : known.elements.elements<int64_t>()) {
    elements.push_back(known.symbolic ? Dim::FromWord(word) : Dim(word));
  }
  return elements;
}

std::optional<SliceAxes> SliceAxes::Of(const Node& slice) {
  const Shape& data = slice.input("data")->type().shape;
  const Tensor* starts = slice.constant("starts");
  const Dim count = starts != nullptr
                        ? starts->num_elements()
                        : slice.input("starts")->type().shape.NumElements();
  if (!data.has_rank() || !count.is_constant() || count.value() > data.rank()) {
    return std::nullopt;
  }
  Sizes leading(count.value());
  std::iota(leading.begin(), leading.end(), 0);
  std::optional<Sizes> axes =
      slice.has_input("axes") ? ConstantList(slice, "axes") : leading;
  const std::optional<Sizes> steps = slice.has_input("steps")
                                         ? ConstantList(slice, "steps")
                                         : Sizes(leading.size(), 1);
  if (!axes || !steps || axes->size() != leading.size() ||
      steps->size() != leading.size() || !WrapAxes(*axes, data.rank())) {
    return std::nullopt;
  }
  return SliceAxes{*axes, *steps};
}

std::optional<Sizes> PermutationOf(const Node& transpose) {
  const Shape& result = transpose.output()->type().shape;
  if (!result.has_rank()) return std::nullopt;
  Sizes perm(result.rank());
  std::iota(perm.rbegin(), perm.rend(), 0);
  if (const AttrValue& given = transpose.attr("perm"); given.has_value()) {
    perm.assign(given.AsListInt().begin(), given.AsListInt().end());
  }
  if (static_cast<int>(perm.size()) != result.rank() ||
      !WrapAxes(perm, result.rank()))
    return std::nullopt;
  return perm;
}

std::optional<Sizes> ConstantTarget(const Shape& from, const Shape& to,
                                    int open_axis) {
  if (!to.has_rank()) return std::nullopt;
  Sizes target(to.rank());
  int unmatched = -1;
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (to[axis].is_constant() && to[axis].value() > 0) {
      target[axis] = to[axis].value();
    } else if (axis >= from.rank() || !SameDim(from[axis], to[axis])) {
      if (unmatched >= 0 || !OthersArePositive(to, axis)) return std::nullopt;
      unmatched = axis;
    }
  }
  if (unmatched >= 0) {
    target[unmatched] = -1;
  } else if (open_axis >= 0 && open_axis < to.rank() &&
             OthersArePositive(to, open_axis)) {
    target[open_axis] = -1;
  }
  return target;
}

}  // namespace opforge
