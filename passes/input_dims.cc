#include "passes/input_dims.h"

#include <vector>

#include "graph/base/hash_table.h"
#include "graph/dims/constraints.h"
#include "graph/dims/dim_formula.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/input_contents.h"
#include "graph/ir/input_sizes.h"
#include "graph/status.h"
#include "passes/choices/input_edits.h"
#include "shape_infer/engine/dim_names.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {
namespace {

Dim Replaced(Dim dim, const SizeReplacements& replacements) {
  return Substitute(dim, [&](const DimExpr& symbol) {
    const auto found = replacements.find(&symbol);
    return found != replacements.end() ? found->second : Dim::FromExpr(&symbol);
  });
}

std::vector<ValueType> NameInputs(Graph& graph, NamedSymbols& symbols) {
  std::vector<ValueType> types = NamedInputTypes(graph);
  for (const ValueType& type : types) symbols.Add(type);
  return types;
}

// Given `past` and `seq`, the constraint `total == past + seq` gives `total`.
absl::Status DeclareImpliedSizes(Graph& graph) {
  DimTable& table = graph.dim_table();
  if (table.constraints().empty()) return absl::OkStatus();
  const absl::Status status = AssumeConstraints(table);
  SizeReplacements sizes;
  for (const DimExpr* symbol : DeclaredInputSymbols(graph)) {
    const Dim size = table.Resolve(Dim::FromExpr(symbol));
    if (size.is_constant()) sizes[symbol] = size;
  }
  table.Rollback(0);
  return status.ok() ? ReplaceSymbols(graph, sizes) : status;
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

  SizeReplacements formulas;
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
  // A label that a constraint rules out as a formula stays a name.
  if (formulas.empty() || !ReplaceSymbols(graph, formulas).ok()) return;
  // The labels are no longer names, which frees their text for the formulas.
  table.ReclaimNames(TrustedDims(graph));
}

}  // namespace

absl::Status ReplaceSymbols(Graph& graph,
                            const SizeReplacements& replacements) {
  const auto replace = [&](Dim dim) { return Replaced(dim, replacements); };
  OPFORGE_RETURN_IF_ERROR(SubstituteInConstraints(
      graph.dim_table(),
      [&](const DimExpr& symbol) { return replace(Dim::FromExpr(&symbol)); }));
  ForEachValue(graph, [&](Value& value) {
    value.set_type(MapDims(value.type(), replace));
    if (value.contents() != nullptr) {
      auto contents = std::make_unique<InputContents>(*value.contents());
      contents->ForEachDim([&](Dim& dim) { dim = replace(dim); });
      value.DeclareContents(std::move(contents));
    }
    if (value.declared_type() == nullptr) return;
    ValueType type = MapDims(*value.declared_type(), replace);
    if (type != *value.declared_type()) value.DeclareType(std::move(type));
  });
  return absl::OkStatus();
}

std::vector<ValueType> NamedInputTypes(Graph& graph) {
  DimTable& table = graph.dim_table();
  table.Rollback(0);
  table.ReclaimNames(TrustedDims(graph));
  InputNamer namer(table, /*trust_axis_names=*/true);
  std::vector<ValueType> types;
  for (const Value* input : graph.inputs()) {
    types.push_back(namer.TypeOf(*input));
  }
  return types;
}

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
  SizeReplacements replacements;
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

  OPFORGE_RETURN_IF_ERROR(ReplaceSymbols(graph, replacements));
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
  return DeclareImpliedSizes(graph);
}

void InputClaims::ApplyTo(Graph& graph) const {
  if (freeze_defaults) graph.FreezeInputDefaults();
  if (trust_axis_formulas) ReadAxisLabelsAsFormulas(graph);
}

}  // namespace opforge
