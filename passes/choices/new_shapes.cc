// Gives the inputs of a graph other shapes.

#include <fnmatch.h>

#include <algorithm>
#include <memory>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "graph/dims/constraints.h"
#include "graph/ir/input_contents.h"
#include "graph/ir/input_sizes.h"
#include "graph/status.h"
#include "passes/choices/input_edits.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {
namespace {

Shape DeclaredShapeOf(const Value& value) {
  return value.declared_type() != nullptr ? value.declared_type()->shape
                                          : Shape();
}

// A pattern leaves out the inputs that have defaults, which are mostly weights.
std::vector<const Value*> InputsNamed(const Graph& graph,
                                      const std::string& pattern) {
  std::vector<const Value*> matches;
  for (const Value* input : graph.inputs()) {
    if (input->name() == pattern) return {input};
    if (absl::StrContains(pattern, '*') && !input->is_constant() &&
        fnmatch(pattern.c_str(), input->name().c_str(), FNM_NOESCAPE) == 0) {
      matches.push_back(input);
    }
  }
  return matches;
}

absl::StatusOr<Dim> ReadNewDim(const std::string& text, const Value& input,
                               int axis,
                               std::vector<std::string>& constraints) {
  DimTable& table = input.graph().dim_table();
  if (text == "?" || text == "-1") return Dim::Unknown();
  if (text.empty() || text.find_first_not_of("-0123456789") == text.npos) {
    int64_t size = 0;
    if (absl::SimpleAtoi(text, &size) && size >= 0) return Dim(size);
    return Invalid("'", text, "' is no size");
  }
  const Dim label = table.FindSymbol(text);
  if (IsDimIdentifier(text) ||
      (label.is_symbolic() &&
       DeclaredInputSymbols(input.graph()).contains(label.expr()))) {
    return table.Symbol(text);
  }
  const Dim name = table.NameInputDim(input.name(), axis);
  constraints.push_back(absl::StrCat(name.ToOperand(), " == ", text));
  return name;
}

absl::StatusOr<Shape> ReadNewShape(std::vector<std::string> texts,
                                   const Value& input, const Shape& old,
                                   std::vector<std::string>& constraints) {
  if (input.declared_type() == nullptr || !input.declared_type()->has_dtype()) {
    return Invalid("it has no element type");
  }
  if (const auto rest = absl::c_find(texts, "..."); rest != texts.end()) {
    const auto spare = old.rank() + 1 - std::ssize(texts);
    if (!old.has_rank() || spare < 0 || absl::c_count(texts, "...") > 1) {
      return Invalid("'...' cannot stand for a part of ", old.ToString());
    }
    texts.insert(texts.erase(rest), spare, "_");
  }
  if (std::ssize(texts) > kMaxRank) {
    return Invalid("its rank is above the limit of ", kMaxRank);
  }
  Shape shape = Shape::OfRank(static_cast<int>(texts.size()));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (texts[axis] != "_") {
      OPFORGE_ASSIGN_OR_RETURN(
          shape[axis], ReadNewDim(texts[axis], input, axis, constraints));
    } else if (axis < old.rank()) {
      shape[axis] = old[axis];
    } else {
      return Invalid("'_' keeps dim ", axis, ", which ", old.ToString(),
                     " lacks");
    }
  }
  if (input.is_constant() &&
      Contradicts({DT_UNDEFINED, shape}, input.constant_type())) {
    return Invalid("its default is ", input.constant_type().ToString());
  }
  return shape;
}

// For each symbol of the inputs, what takes its place on all of its axes, or an
// unknown dim if no one thing does.
SizeReplacements FindRenamings(const Graph& graph, const NewShapes& shapes) {
  SizeReplacements renamed;
  for (const Value* input : graph.inputs()) {
    const Shape old = DeclaredShapeOf(*input);
    const auto found = shapes.find(input);
    const Shape& now = found != shapes.end() ? found->second : old;
    for (int axis = 0; axis < old.rank(); ++axis) {
      if (!IsKind(old[axis], DimExpr::Kind::kSymbol)) continue;
      const Dim next = now.rank() == old.rank() ? now[axis] : Dim::Unknown();
      Dim& known = renamed.try_emplace(old[axis].expr(), next).first->second;
      if (known != next) known = Dim::Unknown();
    }
  }
  return renamed;
}

// Whether every tensor of the new shape is one of the old, with the same ties
// to the other inputs.
bool IsSpecialCase(const Shape& now, const Shape& old,
                   SizeReplacements& renamed) {
  if (!old.has_rank()) return true;
  return absl::c_equal(now.dims(), old.dims(), [&](Dim next, Dim dim) {
    return next == dim || dim.is_unknown() ||
           (IsKind(dim, DimExpr::Kind::kSymbol) &&
            !renamed[dim.expr()].is_unknown());
  });
}

}  // namespace

absl::StatusOr<NewShapes> ReadNewShapes(
    Graph& graph, absl::Span<const InputChoices::NewShape> shapes,
    std::vector<std::string>& constraints) {
  NewShapes read;
  for (const auto& [pattern, texts] : shapes) {
    const std::vector<const Value*> inputs = InputsNamed(graph, pattern);
    if (inputs.empty()) return NoSuchInput(graph, pattern);
    for (const Value* input : inputs) {
      Shape& shape =
          read.try_emplace(input, DeclaredShapeOf(*input)).first->second;
      absl::StatusOr<Shape> next =
          ReadNewShape(texts, *input, shape, constraints);
      if (!next.ok()) {
        return WithContext(
            absl::StrCat("the new shape of input '", input->name(), "'"),
            next.status());
      }
      shape = *std::move(next);
    }
  }
  return read;
}

absl::Status DeclareInputShapes(Graph& graph, const NewShapes& shapes) {
  const HashSet<const DimExpr*> old_symbols = DeclaredInputSymbols(graph);
  SizeReplacements renamed = FindRenamings(graph, shapes);
  std::vector<const Value*> changed;
  bool same_ranks = true;
  Dims new_dims;
  for (Value* input : graph.inputs()) {
    const Shape old = DeclaredShapeOf(*input);
    const auto found = shapes.find(input);
    const Shape& now = found != shapes.end() ? found->second : old;
    new_dims.insert(new_dims.end(), now.dims().begin(), now.dims().end());
    if (IsSpecialCase(now, old, renamed)) continue;
    changed.push_back(input);
    same_ranks &= now.rank() == old.rank();
    input->DeclareContents(nullptr);
  }

  const HashSet<const DimExpr*> new_symbols = SymbolsOf(new_dims);
  SizeReplacements replacements;
  HashSet<const DimExpr*> surviving;
  for (const DimExpr* symbol : old_symbols) {
    const Dim next = renamed[symbol];
    if (!next.is_unknown() || !new_symbols.contains(symbol)) {
      replacements[symbol] = next;
    }
    if (!next.is_unknown() || new_symbols.contains(symbol)) {
      surviving.insert(symbol);
    }
  }
  // Where a stored shape has one of the new names, it means something else.
  for (const DimExpr* symbol : new_symbols) {
    if (!old_symbols.contains(symbol)) replacements[symbol] = Dim::Unknown();
  }
  DimTable& table = graph.dim_table();
  table.constraints() = ConstraintsOn(surviving, table.constraints(), table);
  OPFORGE_RETURN_IF_ERROR(ReplaceSymbols(graph, replacements));

  for (Value* input : graph.inputs()) {
    const auto found = shapes.find(input);
    if (found == shapes.end()) continue;
    const ValueType& old = *input->declared_type();
    input->DeclareType({old.dtype, found->second, old.form});
  }
  ForgetShapesAfter(std::move(changed), same_ranks);
  return absl::OkStatus();
}

void ForgetShapesAfter(std::vector<const Value*> changed, bool same_ranks) {
  const auto forget = [&](Value& value) {
    if (value.is_constant() || value.declared_type() == nullptr) return;
    const ValueType& old = *value.declared_type();
    // Nothing else could tell the rank. A loop's counter has no producer.
    const bool keeps_rank =
        old.shape.has_rank() &&
        (value.producer() != nullptr
             ? same_ranks && value.producer()->op().shape_rules.empty()
             : old.shape.NumElements() == 1 && !IsFloating(old.dtype));
    Shape shape;
    if (keeps_rank) shape = Shape::OfRank(old.shape.rank());
    value.DeclareType({old.dtype, shape, old.form});
  };
  HashSet<const Node*> reached;
  while (!changed.empty()) {
    const Value& value = *changed.back();
    changed.pop_back();
    for (const Use& use : value.uses()) {
      const Node* node = use.node;
      while (&node->graph() != &value.graph()) node = node->graph().parent();
      if (!reached.insert(node).second) continue;
      for (const Node::Subgraph& subgraph : node->subgraphs()) {
        ForEachValue(*subgraph.graph, forget);
      }
      for (Value* output : node->outputs()) {
        if (output == nullptr) continue;
        forget(*output);
        changed.push_back(output);
      }
    }
  }
}

}  // namespace opforge
