#ifndef OPFORGE_PASSES_MATCH_H_
#define OPFORGE_PASSES_MATCH_H_

// Questions about a graph, for patterns. Each takes null and then gives no
// match, so that they chain. An op is named as Op::QualifiedName() does:
// "MatMul", "ge::GatherNd".

#include <optional>

#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"

#pragma GCC visibility push(default)

namespace opforge {

bool IsOp(const Node* node, absl::string_view op);

// The producer of `value`, if that is an `op`.
Node* MatchProducer(const Value* value, absl::string_view op);
// The same, if `value` has one use, which is in its own graph, and is no
// output: a node that may be fused into its user.
Node* MatchFusable(const Value* value, absl::string_view op);
bool HasOneUse(const Value* value);
bool IsUsed(const Value* value);

// Whether it is a constant that no caller can replace.
bool IsFixed(const Value* value);
// The tensor of such a constant, if it is in memory.
const Tensor* MatchConstant(const Value* value);
// The same, of an integer type, as a flat list.
std::optional<Sizes> MatchIntegers(const Value* value);

// Whether they are equal in every run. Unlike ==, never true of unknown dims.
bool SameDim(Dim a, Dim b);
bool SameShape(const Shape& a, const Shape& b);

// Whether the nodes of `graph` may use `value`: it is defined, there or in a
// graph around it.
bool IsVisible(const Value& value, const Graph& graph);

// Whether the same inputs always give the same outputs. False for a random op,
// an unknown one, a function, and one outside ONNX that has no pure kernel.
bool IsDeterministic(const Node& node);
// Whether it may go once nothing uses its outputs. As above, but a random op
// may.
bool IsRemovable(const Node& node);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_MATCH_H_
