// Exporters write `x[i]`, `x[:, i]` and `x[mask]` with several nodes. Each
// becomes the one node that it means.

#include <optional>

#include "passes/arguments.h"
#include "passes/indexing/patterns.h"
#include "passes/indexing_passes.h"
#include "passes/pattern.h"

namespace opforge {
namespace {

int RankOf(const Value* value) { return value->type().shape.rank(); }

// From the start.
int GatherAxis(const Node& gather) {
  const int64_t axis = gather.attr("axis").AsInt();
  return static_cast<int>(axis < 0 ? axis + RankOf(gather.input("data"))
                                   : axis);
}

// Tuples of one coordinate are plain indices.
void GatherForGatherNd(Node& node, Rewriter& rewriter) {
  Value* tuples = node.input("indices");
  const int rank = RankOf(tuples);
  if (rank < 2 || tuples->type().shape[rank - 1] != 1 ||
      node.attr("batch_dims").AsInt() != 0) {
    return;
  }
  Value* indices = BeforeReshapes(tuples);
  const Shape wanted(Dims(tuples->type().shape.dims().begin(),
                          tuples->type().shape.dims().end() - 1));
  if (!SameShape(indices->type().shape, wanted)) {
    // A 0 keeps the dim that is there.
    indices = AddReshape(tuples, Sizes(rank - 1, 0), rewriter);
  }
  ReplaceUnderItsName(
      node, rewriter.Add("Gather", {node.input("data"), indices}), rewriter);
}

// A gather between two transposes that undo each other is along another axis.
void GatherThroughTransposes(Node& outer, Rewriter& rewriter) {
  static const auto& pattern = *new Pattern(
      "Transpose(picked: Gather(turned: Transpose(data), indices))");
  const std::optional<PatternMatch> match = pattern.Match(outer);
  if (!match || !HasOneUse((*match)["picked"]) ||
      RankOf((*match)["indices"]) != 1) {
    return;
  }
  const Node* gather = match->node("picked");
  const std::optional<Sizes> there = PermutationOf(*match->node("turned"));
  const std::optional<Sizes> back = PermutationOf(outer);
  if (!there || !back) return;
  for (size_t i = 0; i < back->size(); ++i) {
    if ((*there)[(*back)[i]] != static_cast<int64_t>(i)) return;
  }
  Value* gathered =
      rewriter.Add("Gather", {(*match)["data"], (*match)["indices"]},
                   {{"axis", AttrValue::OfInt((*there)[GatherAxis(*gather)])}});
  gathered->producer()->set_name(gather->name());
  rewriter.Replace(outer, gathered);
}

// Gathering at the places where a mask is true keeps those entries.
void CompressForGather(Node& gather, Rewriter& rewriter) {
  Value* data = gather.input("data");
  const Node* places =
      MatchProducer(BeforeReshapes(gather.input("indices")), "NonZero");
  if (places == nullptr || RankOf(gather.input("indices")) != 1 ||
      RankOf(data) == 0) {
    return;
  }
  Value* mask = places->input(0);
  const int axis = GatherAxis(gather);
  if (mask->type().dtype != DT_BOOL ||
      !SameShape(mask->type().shape, {data->type().shape[axis]}) ||
      !gather.graph()
           .FindOp(kOnnxDomain, "Compress")
           .inputs[0]
           .types.Contains(data->type().dtype)) {
    return;
  }
  ReplaceUnderItsName(gather,
                      rewriter.Add("Compress", {data, mask},
                                   {{"axis", AttrValue::OfInt(axis)}}),
                      rewriter);
}

void MakeLookupPlain(Node& node, Rewriter& rewriter) {
  if (IsOp(&node, "GatherND")) {
    GatherForGatherNd(node, rewriter);
  } else if (IsOp(&node, "Gather")) {
    CompressForGather(node, rewriter);
  } else {
    GatherThroughTransposes(node, rewriter);
  }
}

}  // namespace

Pass PlainLookupsPass() {
  return {
      "plain-lookups", {"GatherND", "Gather", "Transpose"}, MakeLookupPlain};
}

}  // namespace opforge
