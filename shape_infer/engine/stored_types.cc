#include "shape_infer/engine/stored_types.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "graph/base/hash_table.h"
#include "graph/dims/condition.h"
#include "graph/status.h"

namespace opforge {
namespace {

// Where inference found less than the model stores, the stored type stays in
// the model, though nothing is concluded from it.
void FillFromStored(const ValueType& stored, ValueType& type) {
  if (!type.has_dtype()) {
    type.form = stored.form;
    type.dtype = stored.dtype;
  }
  if (!type.shape.has_rank() && type.form == stored.form) {
    type.shape = stored.shape;
    for (Dim& dim : type.shape.dims()) {
      if (!dim.is_constant()) dim = Dim::Unknown();
    }
  }
}

void CollectTrustedDims(const Graph& graph, Dims& dims) {
  const auto collect = [&](absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (value == nullptr || value->declared_type() == nullptr) continue;
      for (const Dim dim : value->declared_type()->shape.dims()) {
        if (dim.is_symbolic()) dims.push_back(dim);
      }
    }
  };
  for (const auto& node : graph.nodes()) {
    if (node->op().shape_rules.empty()) collect(node->outputs());
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      if (!IsInBody(*subgraph.graph)) CollectTrustedDims(*subgraph.graph, dims);
    }
  }
}

}  // namespace

bool Contradicts(const ValueType& a, const ValueType& b) {
  if (a.has_dtype() && b.has_dtype() &&
      (a.dtype != b.dtype || a.form != b.form))
    return true;
  const Dims& x = a.shape.dims();
  const Dims& y = b.shape.dims();
  return a.shape.has_rank() && b.shape.has_rank() &&
         !std::equal(x.begin(), x.end(), y.begin(), y.end(), [](Dim p, Dim q) {
           return p == q || Prove(Equal(p, q)) != Truth::kNo;
         });
}

bool IsStale(const ValueType& stored, const ValueType& inferred) {
  if (Contradicts(stored, inferred)) return true;
  for (int i = 0; i < std::min(stored.shape.rank(), inferred.shape.rank());
       ++i) {
    const Dim dim = inferred.shape[i];
    if (stored.shape[i].is_constant() && dim.is_symbolic() &&
        !dim.expr()->invented)
      return true;
  }
  return false;
}

std::string DescribeStaleType(const Value& value, const ValueType& inferred) {
  return absl::StrCat("the stored type of '", value.name(), "', ",
                      value.declared_type()->ToString(), ", is replaced with ",
                      inferred.ToString());
}

absl::Status CheckElementType(const Value& value, const ValueType& inferred) {
  const ValueType* stored = value.declared_type();
  if (stored == nullptr || !stored->has_dtype() || !inferred.has_dtype() ||
      stored->dtype == inferred.dtype) {
    return absl::OkStatus();
  }
  return Invalid(value.is_output() ? "output '" : "value '", value.name(),
                 "' is declared as ", TypeName(stored->form, stored->dtype),
                 ", but is ", TypeName(inferred.form, inferred.dtype));
}

void PublishTypes(const Graph& graph, ValueStates& states, DimTable& table) {
  for (const auto& value : graph.values()) {
    if (value->is_input() && graph.parent() == nullptr) continue;
    const ValueType& known = states[*value].knowledge.type;
    if (value->declared_type() == nullptr && known.is_tensor() &&
        std::ranges::all_of(known.shape.dims(), [&](Dim dim) {
          return table.Resolve(dim) == dim;
        })) {
      value->set_type(known);
      continue;
    }
    ValueType type = Resolved(known, table);
    if (value->declared_type() != nullptr) {
      FillFromStored(*value->declared_type(), type);
    }
    value->set_type(std::move(type));
  }
}

void AdoptOutputNames(const Graph& graph, ValueStates& states, DimTable& table,
                      absl::Span<const Dim> trusted) {
  HashSet<const DimExpr*> in_use = SymbolsOf(trusted);
  for (const Value* output : graph.outputs()) {
    const Shape& inferred = states[*output].knowledge.type.shape;
    const ValueType* stored = output->declared_type();
    if (stored == nullptr || stored->shape.rank() != inferred.rank()) continue;
    for (int axis = 0; axis < inferred.rank(); ++axis) {
      const Dim ours = table.Resolve(inferred[axis]);
      const Dim theirs = stored->shape[axis];
      if (!IsKind(ours, DimExpr::Kind::kSymbol) || !ours.expr()->invented ||
          !ours.expr()->generated || !IsKind(theirs, DimExpr::Kind::kSymbol) ||
          theirs.expr()->generated || !IsDimIdentifier(theirs.expr()->name) ||
          table.FindSymbol(theirs.expr()->name) != theirs ||
          !in_use.insert(theirs.expr()).second) {
        continue;
      }
      table.Assume(Equal(ours, theirs));
    }
  }
}

Dims TrustedDims(const Graph& graph) {
  Dims dims;
  CollectTrustedDims(graph, dims);
  for (const Value* input : graph.inputs()) {
    if (input->declared_type() == nullptr) continue;
    ForEachDim(KnowledgeOfInput(*input->declared_type(), input->contents()),
               [&](Dim dim) { dims.push_back(dim); });
  }
  for (const Condition& constraint : graph.dim_table().constraints()) {
    dims.insert(dims.end(), {constraint.left, constraint.right});
  }
  return dims;
}

void ForEachValue(const Graph& graph, absl::FunctionRef<void(Value&)> visit) {
  for (const auto& value : graph.values()) visit(*value);
  for (const auto& node : graph.nodes()) {
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      ForEachValue(*subgraph.graph, visit);
    }
  }
}

bool IsInBody(const Graph& graph) {
  return graph.parent() != nullptr &&
         (!graph.inputs().empty() || IsInBody(graph.parent()->graph()));
}

}  // namespace opforge
