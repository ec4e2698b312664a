#include "passes/input_dims.h"

#include <vector>

#include "graph/base/hash_table.h"
#include "graph/dims/dim_formula.h"
#include "graph/dims/dim_table.h"
#include "graph/status.h"
#include "shape_infer/engine/dim_names.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {
namespace {

using Replacements = HashMap<const DimExpr*, Dim>;

Dim Replaced(Dim dim, const Replacements& replacements) {
  return Substitute(dim, [&](const DimExpr& symbol) {
    const auto found = replacements.find(&symbol);
    return found != replacements.end() ? found->second : Dim::FromExpr(&symbol);
  });
}

void ReplaceInDeclaredTypes(Graph& graph, const Replacements& replacements) {
  ForEachValue(graph, [&](Value& value) {
    if (value.declared_type() == nullptr) return;
    value.DeclareType(MapDims(*value.declared_type(), [&](Dim dim) {
      return Replaced(dim, replacements);
    }));
  });
}

// The inputs' types, with the names that a new inference would give their dims.
std::vector<ValueType> NameInputs(Graph& graph, NamedSymbols& symbols) {
  DimTable& table = graph.dim_table();
  table.Rollback(0);
  table.ReclaimNames(TrustedDims(graph));
  InputNamer namer(table, /*trust_axis_names=*/true);
  std::vector<ValueType> types;
  for (const Value* input : graph.inputs()) {
    symbols.Add(types.emplace_back(namer.TypeOf(*input)));
  }
  return types;
}

void ReadAxisLabelsAsFormulas(Graph& graph) {
  DimTable& table = graph.dim_table();
  table.Rollback(0);
  Dims declared;
  for (const Value* input : graph.inputs()) {
    if (input->declared_type() == nullptr) continue;
    const Dims& dims = input->declared_type()->shape.dims();
    declared.insert(declared.end(), dims.begin(), dims.end());
  }
  const HashSet<const DimExpr*> of_inputs = SymbolsOf(declared);

  Replacements formulas;
  for (const Dim label : declared) {
    if (!IsKind(label, DimExpr::Kind::kSymbol) ||
        IsDimIdentifier(label.expr()->name)) {
      continue;
    }
    const Dim formula =
        ParseDim(label.expr()->name, table).value_or(Dim::Unknown());
    bool is_usable = formula.is_symbolic() && BoundsOf(formula).upper >= 0;
    ForEachSymbol(formula, [&](const DimExpr& symbol) {
      is_usable = is_usable && of_inputs.contains(&symbol);
    });
    if (is_usable) formulas[label.expr()] = formula;
  }
  if (formulas.empty()) return;
  ReplaceInDeclaredTypes(graph, formulas);
  // The labels are no longer names, which frees their text for the formulas.
  table.ReclaimNames(TrustedDims(graph));
}

}  // namespace

absl::Status CheckInputDimNames(Graph& graph, const DimSizes& sizes) {
  if (sizes.empty()) return absl::OkStatus();
  NamedSymbols symbols;
  NameInputs(graph, symbols);
  for (const auto& [name, size] : sizes) {
    if (symbols.Find(name).empty()) return symbols.NoSuchName(name);
  }
  return absl::OkStatus();
}

absl::Status DeclareInputSizes(Graph& graph, const DimSizes& sizes) {
  if (sizes.empty()) return absl::OkStatus();
  NamedSymbols symbols;
  const std::vector<ValueType> named = NameInputs(graph, symbols);
  Replacements replacements;
  for (const auto& [name, size] : sizes) {
    if (symbols.Find(name).empty()) return symbols.NoSuchName(name);
    for (const Dim symbol : symbols.Find(name)) {
      const Dim bound =
          replacements.try_emplace(symbol.expr(), size).first->second;
      if (size < 0 || !bound.is_constant() || bound != size) {
        return Invalid("dim '", name, "' cannot be ", size);
      }
    }
  }

  ReplaceInDeclaredTypes(graph, replacements);
  for (size_t i = 0; i < named.size(); ++i) {
    Value& input = *graph.inputs()[i];
    if (input.declared_type() == nullptr) continue;
    ValueType type = *input.declared_type();
    const auto declare = [&](Dim name, Dim& dim) {
      const Dim size = Replaced(name, replacements);
      if (size.is_constant()) dim = size;
    };
    for (int axis = 0; axis < type.shape.rank(); ++axis) {
      declare(named[i].shape[axis], type.shape[axis]);
    }
    declare(named[i].length, type.length);
    input.DeclareType(std::move(type));
  }
  return absl::OkStatus();
}

void InputClaims::ApplyTo(Graph& graph) const {
  if (freeze_defaults) graph.FreezeInputDefaults();
  if (trust_axis_formulas) ReadAxisLabelsAsFormulas(graph);
}

}  // namespace opforge
