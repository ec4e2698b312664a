#include "passes/match.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "graph/dims/condition.h"
#include "graph/kernel.h"

namespace opforge {
namespace {

// A pure kernel makes the same promise as the trait.
bool IsPure(const Op& op) {
  return op.traits.pure ||
         (!op.traits.random &&
          std::any_of(op.kernels.begin(), op.kernels.end(),
                      [](const Kernel* kernel) { return kernel->pure; }));
}

bool HoldsInSubgraphs(const Node& node, bool (*test)(const Node&)) {
  for (const Node::Subgraph& subgraph : node.subgraphs()) {
    for (const auto& inner : subgraph.graph->nodes()) {
      if (!test(*inner)) return false;
    }
  }
  return true;
}

}  // namespace

std::pair<absl::string_view, absl::string_view> SplitOpName(
    absl::string_view op) {
  const size_t colons = op.rfind("::");
  if (colons == absl::string_view::npos) return {kOnnxDomain, op};
  return {op.substr(0, colons), op.substr(colons + 2)};
}

bool IsOp(const Node* node, absl::string_view op) {
  if (node == nullptr) return false;
  const Op& actual = node->op();
  if (actual.traits.legacy || !absl::ConsumeSuffix(&op, actual.name))
    return false;
  // A stand-in may have a known name at a version whose meaning we lack.
  if (actual.domain == kOnnxDomain) return op.empty() && actual.is_declared();
  return absl::ConsumeSuffix(&op, "::") && op == actual.domain;
}

Node* MatchProducer(const Value* value, absl::string_view op) {
  return value != nullptr && IsOp(value->producer(), op) ? value->producer()
                                                         : nullptr;
}

Node* MatchFusable(const Value* value, absl::string_view op) {
  return HasOneUse(value) ? MatchProducer(value, op) : nullptr;
}

bool HasOneUse(const Value* value) {
  return value != nullptr && !value->is_output() && !value->is_pinned() &&
         value->uses().size() == 1 &&
         &value->uses()[0].node->graph() == &value->graph();
}

bool IsUsed(const Value* value) {
  return value != nullptr &&
         (value->is_output() || value->is_pinned() || !value->uses().empty());
}

bool IsFixed(const Value* value) {
  return value != nullptr && value->is_constant() && !value->is_input() &&
         !value->is_pinned();
}

const Tensor* MatchConstant(const Value* value) {
  return IsFixed(value) ? value->loaded_constant() : nullptr;
}

std::optional<Sizes> MatchIntegers(const Value* value) {
  const Tensor* tensor = MatchConstant(value);
  if (tensor == nullptr || !IsInteger(tensor->dtype())) return std::nullopt;
  Sizes integers(tensor->num_elements());
  for (int64_t i = 0; i < tensor->num_elements(); ++i) {
    integers[i] = tensor->IntAt(i);
  }
  return integers;
}

bool SameDim(Dim a, Dim b) {
  return !a.is_unknown() && !b.is_unknown() && (a == b || Holds(Equal(a, b)));
}

bool SameShape(const Shape& a, const Shape& b) {
  return a.has_rank() && b.has_rank() &&
         std::equal(a.dims().begin(), a.dims().end(), b.dims().begin(),
                    b.dims().end(), SameDim);
}

bool IsVisible(const Value& value, const Graph& graph) {
  const Graph* scope = &graph;
  while (scope != &value.graph()) {
    if (scope->parent() == nullptr) return false;
    scope = &scope->parent()->graph();
  }
  return value.is_defined();
}

bool IsDeterministic(const Node& node) {
  return IsPure(node.op()) && HoldsInSubgraphs(node, IsDeterministic);
}

bool IsRemovable(const Node& node) {
  return (IsPure(node.op()) || node.op().traits.random) &&
         HoldsInSubgraphs(node, IsRemovable);
}

// Transposing moves nothing where at most one dim is not 1.
bool OnlyChangesDims(const Node* node) {
  if (IsOp(node, "Transpose")) {
    const Shape& shape = node->input(0)->type().shape;
    return shape.has_rank() &&
           std::count(shape.dims().begin(), shape.dims().end(), Dim(1)) >=
               shape.rank() - 1;
  }
  return IsOp(node, "Reshape") || IsOp(node, "Unsqueeze") ||
         IsOp(node, "Squeeze") || IsOp(node, "Flatten") ||
         IsOp(node, "Identity");
}

bool MarksQuantization(const Node& node) {
  // ONNX Runtime has ops of these names in its own domain too.
  return node.op().name == "QuantizeLinear" ||
         node.op().name == "DequantizeLinear";
}

bool FitsIdentity(const Value& value) {
  Graph& graph = value.graph();
  const ValueType& type = value.type();
  // An Identity would make the model depend on an opset that it does not list.
  const bool lacks_opset =
      !graph.opsets().empty() && !graph.opsets().contains(kOnnxDomain);
  const Op& identity = graph.FindOp(kOnnxDomain, "Identity");
  return !lacks_opset && identity.is_declared() && type.has_dtype() &&
         identity.inputs.front().types.Contains(type.form, type.dtype);
}

}  // namespace opforge
