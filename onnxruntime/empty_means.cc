#include "onnxruntime/empty_means.h"

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "graph/dims/condition.h"
#include "onnxruntime/op_kinds.h"
#include "passes/match.h"
#include "passes/pass.h"

namespace opforge::ort {
namespace {

bool HasMean(const Graph& graph) {
  return absl::c_any_of(graph.nodes(), [](const auto& node) {
    return AnyWithin(
        *node, [](const Node& each) { return IsOp(&each, "ReduceMean"); });
  });
}

bool MayAverageNothing(const Node& mean) {
  const Shape& shape = mean.input(0)->type().shape;
  const Tensor* axes = mean.constant("axes");
  if (!shape.has_rank() || axes == nullptr || axes->num_elements() == 0) {
    return !Holds(Less(0, shape.NumElements()));
  }
  return absl::c_any_of(axes->elements<int64_t>(), [&](int64_t axis) {
    const int rank = shape.rank();
    return !Holds(Less(0, shape[(axis + rank) % rank]));
  });
}

// If the data has no elements, each mean of it is of none.
void GuardMean(Node& mean, Rewriter& rewriter) {
  Value* data = mean.input(0);
  const DataType dtype = data->type().dtype;
  if (!IsFloating(dtype) || !MayAverageNothing(mean)) return;
  const auto zero = [&](DataType type) {
    constexpr int64_t kZeros = 0;
    return rewriter.AddConstant(
        Tensor::Copy(type, {}, &kZeros, ElementBytes(type)).value_or(Tensor()));
  };
  Value* count = rewriter.Add("ReduceProd", {rewriter.Add("Shape", {data})},
                              {{"keepdims", AttrValue::OfInt(0)}});
  Node& copy = rewriter.AddNode("ReduceMean", mean.inputs(),
                                {mean.attrs().begin(), mean.attrs().end()});
  copy.set_name(mean.name());
  rewriter.Replace(
      mean,
      rewriter.Add("Where", {rewriter.Add("Equal", {count, zero(DT_INT64)}),
                             zero(dtype), copy.output()}));
}

}  // namespace

absl::Status MakeEmptyMeansZero(Graph& graph) {
  if (!HasMean(graph)) return absl::OkStatus();
  return RunPasses(graph, {{"empty-means", {"ReduceMean"}, GuardMean}},
                   {.max_rounds = 1})
      .status();
}

}  // namespace opforge::ort
