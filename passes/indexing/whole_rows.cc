// Exporters index whole rows by repeating each index along its row. Such a
// node becomes one that reads each index once.

#include <optional>
#include <utility>
#include <vector>

#include "passes/indexing/patterns.h"
#include "passes/indexing_passes.h"

namespace opforge {
namespace {

// The indices of a GatherElements or ScatterElements, before they were
// repeated.
struct RepeatedIndices {
  // Nothing unless the indices have the data's size off the axis, and are
  // repeated along every dim after it.
  static std::optional<RepeatedIndices> Of(const Node& node);

  Value* source;
  int axis;
  // Whether they are repeated along every dim before the axis, or along none.
  bool same_for_all = true;
  bool differ_by_batch = true;
};

std::optional<RepeatedIndices> RepeatedIndices::Of(const Node& node) {
  const Shape& data = node.input("data")->type().shape;
  const Shape& indices = node.input("indices")->type().shape;
  const Node* repeat = node.input("indices")->producer();
  if ((!IsOp(repeat, "Expand") && !IsOp(repeat, "Tile")) || data.rank() < 2 ||
      data.rank() != indices.rank()) {
    return std::nullopt;
  }
  const int64_t axis = node.attr("axis").AsInt();
  RepeatedIndices found = {
      repeat->input(0), static_cast<int>(axis < 0 ? axis + data.rank() : axis)};
  const Shape& source = found.source->type().shape;
  if (!source.has_rank()) return std::nullopt;
  for (int i = 0; i < data.rank(); ++i) {
    const int own = i - (data.rank() - source.rank());
    const Dim size = own >= 0 ? source[own] : 1;
    if (!SameDim(indices[i], i == found.axis ? size : data[i]) ||
        (i > found.axis && size != 1)) {
      return std::nullopt;
    }
    if (i >= found.axis) continue;
    found.same_for_all &= size == 1;
    found.differ_by_batch &= own >= 0 && SameDim(size, indices[i]);
  }
  return found;
}

Value* AsInt64(Value* indices, Rewriter& rewriter) {
  if (indices->type().dtype == DT_INT64) return indices;
  return rewriter.Add("Cast", {indices}, {{"to", AttrValue::OfType(DT_INT64)}});
}

void GatherWholeRows(Node& node, const RepeatedIndices& indices,
                     Rewriter& rewriter) {
  Value* data = node.input("data");
  const AttrValue axis = AttrValue::OfInt(indices.axis);
  if (indices.same_for_all) {
    Value* list = AddReshape(indices.source, {-1}, rewriter);
    ReplaceUnderItsName(
        node, rewriter.Add("Gather", {data, list}, {{"axis", axis}}), rewriter);
  } else if (indices.differ_by_batch && node.op().version >= 12) {
    // A 0 keeps the dim that is there.
    Sizes target(indices.axis + 1, 0);
    target.push_back(1);
    Value* tuples =
        AddReshape(AsInt64(indices.source, rewriter), target, rewriter);
    ReplaceUnderItsName(
        node, rewriter.Add("GatherND", {data, tuples}, {{"batch_dims", axis}}),
        rewriter);
  }
}

void ScatterWholeRows(Node& node, const RepeatedIndices& indices,
                      Rewriter& rewriter) {
  Value* updates = node.input("updates");
  if (indices.axis != 0 ||
      !SameShape(updates->type().shape, node.input("indices")->type().shape)) {
    return;
  }
  std::vector<Attribute> attrs;
  for (const Attribute& attr : node.attrs()) {
    if (attr.name == "reduction") attrs.push_back(attr);
  }
  Value* tuples =
      AddReshape(AsInt64(indices.source, rewriter), {-1, 1}, rewriter);
  ReplaceUnderItsName(
      node,
      rewriter.Add("ScatterND", {node.input("data"), tuples, updates},
                   std::move(attrs)),
      rewriter);
}

void IndexWholeRows(Node& node, Rewriter& rewriter) {
  const std::optional<RepeatedIndices> indices = RepeatedIndices::Of(node);
  if (!indices) return;
  if (IsOp(&node, "GatherElements")) {
    GatherWholeRows(node, *indices, rewriter);
  } else {
    ScatterWholeRows(node, *indices, rewriter);
  }
}

}  // namespace

Pass WholeRowsPass() {
  return {"whole-rows", {"GatherElements", "ScatterElements"}, IndexWholeRows};
}

}  // namespace opforge
