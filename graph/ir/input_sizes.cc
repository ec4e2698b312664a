#include "graph/ir/input_sizes.h"

#include <map>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "graph/dims/constraints.h"
#include "graph/dims/dim_table.h"
#include "graph/status.h"

namespace opforge {

HashSet<const DimExpr*> DeclaredInputSymbols(const Graph& graph) {
  Dims declared;
  for (const Value* input : graph.inputs()) {
    if (input->declared_type() == nullptr) continue;
    const Dims& dims = input->declared_type()->shape.dims();
    declared.insert(declared.end(), dims.begin(), dims.end());
  }
  return SymbolsOf(declared);
}

std::map<absl::string_view, Dim> NamedInputDims(const Graph& graph) {
  std::map<absl::string_view, Dim> symbols;
  for (const Value* input : graph.inputs()) {
    const ValueType* type = input->declared_type();
    if (type == nullptr || !type->is_tensor()) continue;
    for (const Dim dim : type->shape.dims()) {
      if (IsKind(dim, DimExpr::Kind::kSymbol)) {
        symbols[dim.expr()->identifier] = dim;
      }
    }
  }
  return symbols;
}

absl::Status AddConstraints(Graph& graph, absl::string_view text) {
  const std::map<absl::string_view, Dim> symbols = NamedInputDims(graph);
  const auto find = [&](absl::string_view name) -> absl::StatusOr<Dim> {
    if (symbols.contains(name)) return symbols.at(name);
    std::vector<absl::string_view> names;
    names.reserve(symbols.size());
    for (const auto& entry : symbols) names.push_back(entry.first);
    return Invalid("no input has a dim named '", name, "'; the names are: ",
                   names.empty() ? "none" : absl::StrJoin(names, ", "));
  };
  DimTable& table = graph.dim_table();
  const auto added = ParseConstraints(text, table, find);
  if (!added.ok()) {
    return WithContext(absl::StrCat("constraint '", text, "'"), added.status());
  }
  std::vector<Condition>& constraints = table.constraints();
  if (constraints.size() + added->size() > kMaxConstraints) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "there are more constraints than the limit of ", kMaxConstraints));
  }
  const size_t before = constraints.size();
  for (const Condition& constraint : *added) {
    if (!absl::c_linear_search(constraints, constraint)) {
      constraints.push_back(constraint);
    }
  }
  absl::Status status = AssumeConstraints(table);
  table.Rollback(0);
  if (!status.ok()) constraints.resize(before);
  return status;
}

void DeclareInferredInputSizes(Graph& graph) {
  HashMap<Dim, Dim> sizes;
  for (Value* input : graph.inputs()) {
    if (input->declared_type() == nullptr) continue;
    ValueType declared = *input->declared_type();
    ValueType inferred = input->type();
    if (inferred.shape.rank() != declared.shape.rank()) continue;
    for (int axis = 0; axis < declared.shape.rank(); ++axis) {
      Dim& dim = declared.shape[axis];
      const Dim size = inferred.shape[axis];
      if (size.is_constant()) sizes[dim] = size;
      // An unnamed axis that was given no size stays unnamed.
      if (size.is_constant() || dim.is_symbolic()) dim = size;
    }
    if (declared == *input->declared_type()) continue;
    input->DeclareType(std::move(declared));
    input->set_type(std::move(inferred));
  }
  // Inference has reported any constraint that these sizes break.
  SubstituteInConstraints(graph.dim_table(), [&](const DimExpr& symbol) {
    const auto found = sizes.find(Dim::FromExpr(&symbol));
    return found != sizes.end() ? found->second : Dim::FromExpr(&symbol);
  }).IgnoreError();
}

}  // namespace opforge
