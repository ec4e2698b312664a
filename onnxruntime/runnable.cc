#include "onnxruntime/runnable.h"

#include <cstdint>
#include <limits>
#include <optional>

#include "absl/algorithm/container.h"
#include "passes/match.h"
#include "runtime/has_kernel.h"

namespace opforge::ort {
namespace {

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

// Whether some input that ONNX Runtime accepts gives another result in opforge.
// docs/plumbing-ops.md lists the cases.
bool MayDiffer(const Node& node) {
  if (node.op().domain != kOnnxDomain) return true;
  const std::string& op = node.op().name;
  if (op == "Slice") return SliceMayDiffer(node);
  if (op == "Cast" || op == "CastLike") return CastMayDiffer(node);
  if (op == "NonZero") return node.input(0)->type().shape.rank() == 0;
  if (op == "Pad") return node.attr("mode").AsString() != "constant";
  if (op == "Mod") {
    return node.attr("fmod").AsBool() && IsInteger(node.input(0)->type().dtype);
  }
  // ONNX Runtime lets a list name an axis twice. For a constant list that is a
  // fault, which inference has looked for.
  return (op == "Squeeze" || op.starts_with("Reduce")) &&
         node.has_input("axes") && node.constant("axes") == nullptr;
}

bool MayDifferWithin(const Node& node) {
  if (MayDiffer(node)) return true;
  return absl::c_any_of(node.subgraphs(), [](const Node::Subgraph& subgraph) {
    return absl::c_any_of(subgraph.graph->nodes(), [](const auto& inner) {
      return MayDifferWithin(*inner);
    });
  });
}

}  // namespace

bool CanRun(const Node& node) {
  return HasKernel(node, IsBuiltin) && IsDeterministic(node) &&
         !MayDifferWithin(node);
}

}  // namespace opforge::ort
