#include "passes/input_choices.h"

#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graph/base/out_of_memory.h"
#include "graph/dims/constraints.h"
#include "graph/ir/input_sizes.h"
#include "graph/status.h"
#include "passes/choices/input_edits.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {
namespace {

// Each explanation takes an inference.
constexpr size_t kMaxExplainedStops = 4;

struct OpenedAxis {
  const Value* input;
  int axis;
};

// The axes that had one size, and that the user wants to have any.
std::vector<OpenedAxis> OpenedAxes(const Graph& graph,
                                   const NewShapes& shapes) {
  std::vector<OpenedAxis> opened;
  for (const Value* input : graph.inputs()) {
    const auto found = shapes.find(input);
    if (found == shapes.end()) continue;
    const Shape& old = input->declared_type()->shape;
    const Shape& now = found->second;
    for (int axis = 0; axis < now.rank(); ++axis) {
      if (!now[axis].is_constant() &&
          (old.rank() != now.rank() || old[axis].is_constant())) {
        opened.push_back({input, axis});
      }
    }
  }
  return opened;
}

// Declares the names that inference would give to unnamed axes, where `text`
// has them. A saved model can then speak of those axes.
void NameMentionedAxes(Graph& graph, absl::string_view text) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\n<>=!+-*/%(),"));
  const std::vector<ValueType> named = NamedInputTypes(graph);
  DimTable& table = graph.dim_table();
  table.ReclaimNames(TrustedDims(graph));
  for (size_t i = 0; i < named.size(); ++i) {
    Value& input = *graph.inputs()[i];
    for (int axis = 0; axis < named[i].shape.rank(); ++axis) {
      const std::string name = named[i].shape[axis].ToString();
      ValueType type = *input.declared_type();
      if (type.shape[axis].is_unknown() && named[i].is_tensor() &&
          absl::c_linear_search(words, name)) {
        type.shape[axis] = table.Symbol(name);
        input.DeclareType(std::move(type));
      }
    }
  }
}

// The one size that `fact` leaves to `symbol`, or the one beside 1. The table
// has taken the fact.
std::optional<int64_t> SizeLeftTo(Dim symbol, const Condition& fact,
                                  DimTable& table) {
  const Dim size = table.Resolve(symbol);
  if (size.is_constant()) return size.value();
  const Dim left = table.Resolve(fact.left);
  const Dim right = table.Resolve(fact.right);
  const Dim other = left == size ? right : left;
  const bool broadcasts =
      fact.relation == Condition::Relation::kBroadcastable ||
      fact.relation == Condition::Relation::kBroadcastsTo;
  return broadcasts && (left == size || right == size) && other.is_constant()
             ? std::optional(other.value())
             : std::nullopt;
}

// A node that keeps a dim from being dynamic.
struct Stop {
  Diagnostic fault;
  std::string name;
  int64_t size;
};

// Takes the requirements in order, to find the first that pins each axis.
std::vector<Stop> FindStops(const Graph& graph, std::vector<OpenedAxis> opened,
                            absl::Span<const Requirement> requirements) {
  DimTable& table = graph.dim_table();
  table.Rollback(0);
  AssumeConstraints(table).IgnoreError();
  const auto dim_of = [](OpenedAxis at) {
    return at.input->type().shape[at.axis];
  };
  std::erase_if(opened,
                [&](OpenedAxis at) { return !dim_of(at).is_symbolic(); });
  std::vector<Stop> stops;
  HashSet<Dim> pinned;
  for (const auto& [condition, node, rule] : requirements) {
    if (Prove(condition) == Truth::kUnknown) table.Assume(condition);
    for (const OpenedAxis at : opened) {
      const Dim symbol = dim_of(at);
      const std::optional<int64_t> size = SizeLeftTo(symbol, condition, table);
      if (!size || !pinned.insert(symbol).second) continue;
      const Diagnostic fault = {
          .node = node->name(),
          .op = node->op().QualifiedName(),
          .node_id = node->id(),
          .location = node->location(),
          .message =
              absl::StrCat("dim ", at.axis, " of input '", at.input->name(),
                           "', ", symbol.ToString(), ", can only be ",
                           table.Resolve(symbol).is_constant() ? "" : "1 or ",
                           *size, ", because ", rule)};
      stops.push_back({fault, symbol.ToString(), *size});
    }
  }
  return stops;
}

// The fault at another size says where the old size is built in.
void Explain(Graph& graph, Stop& stop) {
  const int64_t other = std::max<int64_t>(stop.size, 1) + 1;
  const InferenceReport report =
      InferShapes(graph, {.dims = {{stop.name, other}}});
  for (const Diagnostic& fault : report.diagnostics) {
    if (!fault.is_error() || fault.node_id != stop.fault.node_id) continue;
    stop.fault.notes = fault.notes;
    stop.fault.notes.insert(
        stop.fault.notes.begin(),
        absl::StrCat("if ", stop.name, " is ", other, ": ", fault.message));
    return;
  }
}

// ONNX wants a shape for each output, and callers want the new names there.
void DeclareInferredOutputs(const Graph& graph,
                            const std::vector<Shape>& before) {
  const HashSet<const DimExpr*> of_inputs = DeclaredInputSymbols(graph);
  for (size_t i = 0; i < before.size(); ++i) {
    Value& output = *graph.outputs()[i];
    const ValueType* declared = output.declared_type();
    if (output.producer() == nullptr || declared == nullptr ||
        !output.type().shape.has_rank() || declared->shape.is_static()) {
      continue;
    }
    Shape shape = output.type().shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      bool is_named = true;
      ForEachSymbol(shape[axis], [&](const DimExpr& symbol) {
        is_named &= of_inputs.contains(&symbol);
      });
      if (is_named) continue;
      const Dim label =
          before[i].rank() == shape.rank() ? before[i][axis] : Dim::Unknown();
      // The author's name for a size that depends on the data still serves.
      const bool serves = IsInvented(shape[axis]) &&
                          IsKind(label, DimExpr::Kind::kSymbol) &&
                          !of_inputs.contains(label.expr());
      shape[axis] = serves ? label : Dim::Unknown();
    }
    if (shape != declared->shape) {
      output.DeclareType({declared->dtype, std::move(shape), declared->form});
    }
  }
}

// Leaves the types as loading a model does.
void ForgetInferredTypes(Graph& graph) {
  graph.dim_table().Rollback(0);
  ForEachValue(graph, [](Value& value) {
    if (value.is_constant() && !value.is_input()) return;
    const ValueType* declared = value.declared_type();
    value.set_type(value.is_input() && declared != nullptr ? *declared
                                                           : ValueType());
  });
}

// The labels of the outputs, less those that are sizes of the inputs.
std::vector<Shape> OwnLabelsOfOutputs(const Graph& graph) {
  const HashSet<const DimExpr*> of_inputs = DeclaredInputSymbols(graph);
  std::vector<Shape> labels;
  for (const Value* output : graph.outputs()) {
    Shape& shape = labels.emplace_back();
    if (output->declared_type() != nullptr) {
      shape = output->declared_type()->shape;
    }
    for (Dim& dim : shape.dims()) {
      if (dim.is_symbolic() && of_inputs.contains(dim.expr())) dim = {};
    }
  }
  return labels;
}

absl::StatusOr<std::vector<Diagnostic>> ApplyChoices(
    const InputChoices& choices, Graph& graph) {
  graph.dim_table().Rollback(0);
  graph.dim_table().ReclaimNames(TrustedDims(graph));
  const std::vector<Shape> labels = OwnLabelsOfOutputs(graph);
  std::vector<std::string> constraints;
  OPFORGE_ASSIGN_OR_RETURN(const NewShapes shapes,
                           ReadNewShapes(graph, choices.shapes, constraints));
  const std::vector<OpenedAxis> opened = OpenedAxes(graph, shapes);
  if (!shapes.empty())
    OPFORGE_RETURN_IF_ERROR(DeclareInputShapes(graph, shapes));
  for (const auto& [name, tensor] : choices.values) {
    OPFORGE_RETURN_IF_ERROR(FixInputValue(graph, name, tensor));
  }
  choices.claims.ApplyTo(graph);
  constraints.insert(constraints.end(), choices.constraints.begin(),
                     choices.constraints.end());
  for (const std::string& text : constraints) {
    NameMentionedAxes(graph, text);
    OPFORGE_RETURN_IF_ERROR(AddConstraints(graph, text));
  }
  std::vector<Diagnostic> faults;
  if (shapes.empty() && choices.values.empty()) return faults;

  ForgetInferredTypes(graph);
  const InferenceReport report = InferShapes(graph);
  for (const Diagnostic& found : report.diagnostics) {
    if (found.is_error() && !shapes.empty()) faults.push_back(found);
  }
  DeclareInferredOutputs(graph, labels);
  if (faults.empty()) {
    for (Stop& stop : FindStops(graph, opened, report.requirements)) {
      if (faults.size() < kMaxExplainedStops) Explain(graph, stop);
      faults.push_back(std::move(stop.fault));
    }
  }
  ForgetInferredTypes(graph);
  return faults;
}

}  // namespace

absl::Status NoSuchInput(const Graph& graph, absl::string_view name) {
  std::vector<absl::string_view> names;
  for (const Value* input : graph.inputs()) {
    if (!input->is_constant()) names.emplace_back(input->name());
  }
  return Invalid("there is no input '", name, "'; the inputs are: ",
                 names.empty() ? "none" : absl::StrJoin(names, ", "));
}

absl::StatusOr<std::vector<Diagnostic>> InputChoices::ApplyTo(
    Graph& graph) const {
  return CatchOutOfMemory([&]() -> absl::StatusOr<std::vector<Diagnostic>> {
    if (!empty()) return ApplyChoices(*this, graph);
    claims.ApplyTo(graph);
    return std::vector<Diagnostic>();
  });
}

InferenceReport InferWithChoices(Graph& graph, const InputChoices& choices,
                                 InferenceOptions options) {
  const absl::StatusOr<std::vector<Diagnostic>> stops = choices.ApplyTo(graph);
  if (!stops.ok()) {
    const bool is_limit = absl::IsResourceExhausted(stops.status());
    return {.diagnostics = {{.message = std::string(stops.status().message()),
                             .is_limit = is_limit}},
            .has_bad_dim_name = !is_limit};
  }
  InferenceReport report = InferShapes(graph, std::move(options));
  // Otherwise the report has these faults already, or others come first.
  if (report.status().ok()) {
    report.diagnostics.insert(report.diagnostics.end(), stops->begin(),
                              stops->end());
  }
  return report;
}

}  // namespace opforge
