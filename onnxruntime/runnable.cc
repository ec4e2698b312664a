#include "onnxruntime/runnable.h"

#include <cstdint>
#include <limits>
#include <optional>

#include "absl/algorithm/container.h"
#include "graph/ir/topological_order.h"
#include "onnxruntime/op_kinds.h"
#include "passes/match.h"
#include "runtime/has_kernel.h"

namespace opforge::ort {
namespace {

// From this release on, a fused node gets the values that its subgraphs read.
constexpr int kFirstReleaseWithCaptures = 27;

bool TakesIntegers(const Node& node) {
  return IsInteger(node.input(0)->type().dtype);
}

// ONNX Runtime takes the largest integer as the end of a backward slice to mean
// "all the way", where ONNX's text makes the slice empty.
bool SliceMayDiffer(const Node& node) {
  if (!node.has_input("steps")) return false;
  const std::optional<Sizes> steps = MatchIntegers(node.input("steps"));
  if (steps && absl::c_all_of(*steps, [](int64_t step) { return step > 0; })) {
    return false;
  }
  const std::optional<Sizes> ends = MatchIntegers(node.input("ends"));
  return !ends || absl::c_any_of(*ends, [](int64_t end) {
    return end >= std::numeric_limits<int32_t>::max();
  });
}

// Where opforge saturates, ONNX Runtime wraps. Models do that on purpose only
// with narrow or unsigned integers.
bool CastMayDiffer(const Node& node) {
  const DataType to = node.output()->type().dtype;
  return IsFloating(node.input(0)->type().dtype) && IsInteger(to) &&
         to != DT_INT32 && to != DT_INT64;
}

// ONNX Runtime passes over an empty input of a Concat, whatever its other dims.
bool MayJoinNothing(const Node& node) {
  const int64_t axis = node.attr("axis").AsInt();
  return absl::c_any_of(node.inputs(), [&](const Value* input) {
    const Shape& shape = input->type().shape;
    const int rank = shape.rank();
    return rank > 0 && !Holds(Less(0, shape[(axis + rank) % rank]));
  });
}

}  // namespace

RunnableNodes::RunnableNodes(const Host& host, const InferenceReport& report)
    : hands_over_captures_(host.release >= kFirstReleaseWithCaptures) {
  for (const Requirement& each : report.requirements) {
    conditional_.insert(each.node);
  }
}

bool RunnableNodes::Contains(const Node& node) const {
  return HasKernel(node, IsBuiltin) && IsDeterministic(node) &&
         (hands_over_captures_ || CapturedValues(node).empty()) &&
         !AnyWithin(node, [&](const Node& each) { return MayDiffer(each); });
}

// Whether opforge refuses some input that ONNX Runtime accepts, or gives it
// another result. docs/plumbing-ops.md and docs/differences.md list such cases.
bool RunnableNodes::MayDiffer(const Node& node) const {
  if (node.op().domain != kOnnxDomain) return true;
  const std::string& op = node.op().name;
  if (op == "Slice") return SliceMayDiffer(node);
  if (op == "Cast" || op == "CastLike") return CastMayDiffer(node);
  if (op == "NonZero") return node.input(0)->type().shape.rank() == 0;
  if (op == "Pad") return node.attr("mode").AsString() != "constant";
  if (op == "TopK") {
    return node.attr("sorted").has_value() && !node.attr("sorted").AsBool();
  }
  if (op == "Mod") return node.attr("fmod").AsBool() && TakesIntegers(node);
  if (op == "ReduceMean" && TakesIntegers(node)) return true;
  if (op == "Concat")
    return conditional_.contains(&node) && MayJoinNothing(node);
  // ONNX Runtime does not compare the batch dims.
  if (op == "GatherND") {
    return conditional_.contains(&node) && node.attr("batch_dims").AsInt() != 0;
  }
  // It also lets a list name an axis twice. In a constant list that is a fault,
  // which inference has looked for.
  return (op == "Squeeze" || op.starts_with("Reduce")) &&
         node.has_input("axes") && node.constant("axes") == nullptr;
}

}  // namespace opforge::ort
