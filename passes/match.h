#ifndef OPFORGE_PASSES_MATCH_H_
#define OPFORGE_PASSES_MATCH_H_

// Questions about a graph, for matching patterns. Each accepts null and then
// gives no match, so that calls can be nested without a check in between. An op
// is named as Op::QualifiedName() names it: "MatMul", "ge::GatherNd".

#include <optional>
#include <utility>

#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"

#pragma GCC visibility push(default)

namespace opforge {

// The domain and the bare name of an op that is named in that way.
std::pair<absl::string_view, absl::string_view> SplitOpName(
    absl::string_view op);

// Never true of a version that has the trait `legacy`.
bool IsOp(const Node* node, absl::string_view op);

// The producer of `value`, if that is an `op`.
Node* MatchProducer(const Value* value, absl::string_view op);
// The same, but only if `value` has one use, that use is in its own graph, and
// it is not a graph output. Such a node may be fused into its user.
Node* MatchFusable(const Value* value, absl::string_view op);
bool HasOneUse(const Value* value);
// Whether a node reads it, or it is a graph output or is pinned.
bool IsUsed(const Value* value);

// Whether it is a constant that no caller can replace. A pinned one is not,
// since training may change it.
bool IsFixed(const Value* value);
// The tensor of such a constant, if it is in memory.
const Tensor* MatchConstant(const Value* value);
// The elements of such a constant as a flat list, if they are integers.
std::optional<Sizes> MatchIntegers(const Value* value);

// Whether they are equal in every run. Unlike ==, this is never true of unknown
// dims.
bool SameDim(Dim a, Dim b);
bool SameShape(const Shape& a, const Shape& b);

// Whether the nodes of `graph` may use `value`: it is defined, there or in a
// graph around it.
bool IsVisible(const Value& value, const Graph& graph);

// Whether the same inputs always give the same outputs: the op has the trait
// `pure` or a pure kernel, and so has every op in the node's subgraphs.
bool IsDeterministic(const Node& node);
// Whether the node may be removed once nothing uses its outputs. That is so for
// a deterministic node, and for a random one.
bool IsRemovable(const Node& node);
// Whether it gives the elements of its first input, in order, under other dims.
bool OnlyChangesDims(const Node* node);
// Whether it is a QuantizeLinear or a DequantizeLinear. Runtimes run a node on
// integers where these surround it, so they are never merged or folded.
bool MarksQuantization(const Node& node);
// Whether an Identity of its graph's opset can give `value`. Rewriter::Replace
// adds one to keep the name of a graph output.
bool FitsIdentity(const Value& value);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_MATCH_H_
