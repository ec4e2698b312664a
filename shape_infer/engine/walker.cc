#include "shape_infer/engine/walker.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/ascii.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "shape_infer/engine/node_reasoner.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {
namespace {

constexpr size_t kMaxFaultsOfFunctionNode = 8;

}  // namespace

bool Walker::InferTopLevel(Node& node, absl::Span<const Dim> earlier_symbols) {
  earlier_symbols_ = earlier_symbols;
  const bool had_budget = nested_visits_ <= max_nested_visits_;
  const size_t num_diagnostics = findings_.diagnostics.size();
  const bool sound = NodeReasoner(*this, node).Infer();
  if (had_budget && nested_visits_ > max_nested_visits_) {
    ReportError(
        &node, absl::ResourceExhaustedError(absl::StrCat(
                   "loops and function calls expand to more than the limit of ",
                   max_nested_visits_, " nodes")));
  }
  return sound && findings_.diagnostics.size() == num_diagnostics;
}

void Walker::SeedValue(const Value& value) {
  Knowledge knowledge;
  if (value.is_constant()) knowledge.type = value.constant_type();
  // Training may change a pinned constant, so no rewrite may rest on it.
  const Tensor* tensor =
      options_.exact && value.is_pinned() ? nullptr : value.loaded_constant();
  if (tensor != nullptr && tensor->num_elements() <= kMaxTrackedElements) {
    knowledge.elements = *tensor;
  }
  Store(value, std::move(knowledge));
}

void Walker::Store(const Value& value, Knowledge knowledge) {
  ValueState& state = states_[value];
  if (state.changed_in_run == 0 || !SameKnowledge(state.knowledge, knowledge)) {
    state.changed_in_run = run_;
    state.knowledge = std::move(knowledge);
  }

  state.loop_depth = loop_depth_;
}

void Walker::Report(Diagnostic::Severity severity, const Node* node,
                    std::string message, std::vector<std::string> notes) {
  Diagnostic& diagnostic = findings_.diagnostics.emplace_back();
  diagnostic.severity = severity;
  diagnostic.message = std::move(message);
  diagnostic.notes = std::move(notes);
  if (!calls_.empty()) {
    // Until the outermost call ends, these tell its repeats from other faults.
    diagnostic.op = calls_.back()->op().QualifiedName();
    if (node != nullptr) diagnostic.node = node->name();
  }
  if (node != nullptr) Locate(*node, diagnostic);
}

void Walker::Locate(const Node& node, Diagnostic& diagnostic) const {
  // A function's nodes exist only during the call, so it is the call's fault.
  if (!calls_.empty()) {
    diagnostic.notes.push_back(absl::StrCat("at ", node.Describe(),
                                            " in function '",
                                            calls_.back()->op().name, "'"));
    return;
  }
  diagnostic.node = node.name();
  diagnostic.op = node.op().QualifiedName();
  diagnostic.node_id = node.id();
  diagnostic.location = node.location();
  for (const Graph* graph = &node.graph(); graph->parent() != nullptr;
       graph = &graph->parent()->graph()) {
    diagnostic.notes.push_back(absl::StrCat(
        "in subgraph '", graph->name(), "' of ", graph->parent()->Describe()));
  }
}

void Walker::EndCall(size_t first_diagnostic) {
  const Node& call = *calls_.back();
  calls_.pop_back();
  std::vector<Diagnostic>& diagnostics = findings_.diagnostics;
  // Nested calls reach one node by a number of paths that is exponential.
  using Origin = std::tuple<std::string, std::string, bool>;
  HashMap<Origin, std::vector<std::string>> said;
  size_t kept = first_diagnostic;
  for (size_t i = first_diagnostic; i < diagnostics.size(); ++i) {
    Diagnostic& each = diagnostics[i];
    auto& messages = said[{each.op, each.node, each.is_error()}];
    if (messages.size() == kMaxFaultsOfFunctionNode ||
        std::count(messages.begin(), messages.end(), each.message) > 0) {
      ++num_repeats_;
      continue;
    }
    messages.push_back(each.message);
    Locate(call, each);
    std::swap(diagnostics[kept++], each);
  }
  diagnostics.resize(kept);
}

void Walker::ReportError(const Node* node, const absl::Status& status,
                         std::vector<std::string> notes) {
  Report(Diagnostic::Severity::kError, node, std::string(status.message()),
         std::move(notes));
  findings_.diagnostics.back().is_limit = absl::IsResourceExhausted(status);
}

bool Walker::ShouldWarnOf(const Op& op) {
  return !on_trial_ && warned_ops_.insert(&op).second;
}

bool Walker::NoteEcho(const Node& node, absl::string_view message) {
  if (nesting_ > 0) return false;
  std::vector<Diagnostic>& diagnostics = findings_.diagnostics;
  for (const Value* input : node.inputs()) {
    const auto found = faults_by_input_.find(input);
    if (found == faults_by_input_.end()) continue;
    Diagnostic& first = diagnostics[found->second];
    if (first.message != message || first.op != node.op().QualifiedName())
      continue;
    first.notes.push_back(absl::StrCat("the same at ", node.Describe(),
                                       ", which also uses '", input->name(),
                                       "'"));
    return true;
  }
  for (const Value* input : node.inputs()) {
    if (input != nullptr && input->producer() != nullptr &&
        input->producer()->num_inputs() > 0) {
      faults_by_input_[input] = diagnostics.size();
    }
  }
  return false;
}

Dim Walker::NewSymbol(const Node& node, int loop_depth) {
  Dim symbol;
  if (!earlier_symbols_.empty()) {
    symbol = earlier_symbols_.front();
    earlier_symbols_.remove_prefix(1);
  }
  if (symbol.is_unknown() || symbol.expr()->loop_depth != loop_depth) {
    symbol = table_.InventSymbol(absl::AsciiStrToLower(node.op().name),
                                 {.lower = 0}, loop_depth);
  }
  findings_.symbols.push_back(symbol);
  return symbol;
}

void Walker::NameUnknownDims(const Node& node, ValueType& type) {
  // The tensors of a sequence may differ where its shape is unknown.
  if (type.form == Form::kSequence && type.length.is_unknown()) {
    type.length = NewSymbol(node, loop_depth_);
  }
  if (!type.is_tensor()) return;
  for (Dim& dim : type.shape.dims()) {
    if (dim.is_unknown()) dim = NewSymbol(node, loop_depth_);
  }
}

ValueType Walker::AdoptStored(const Node& node, const ValueType& stored) {
  if (!options_.trust_stored_shapes)
    return {stored.dtype, Shape(), stored.form};
  return MapDims(stored, [&](Dim dim) {
    return Substitute(
        dim, [&](const DimExpr& symbol) { return AdoptStored(node, symbol); });
  });
}

Dim Walker::AdoptStored(const Node& node, const DimExpr& symbol) {
  if (IsInputSize(symbol)) return Dim::FromExpr(&symbol);
  if (loop_depth_ == 0 && calls_.empty() && !IsInBody(node.graph())) {
    return Dim::FromExpr(&symbol);
  }
  // It may be another size in each iteration and in each call.
  Dim& local = local_sizes_[&symbol];
  if (local.is_unknown()) local = NewSymbol(node, loop_depth_);
  return local;
}

bool Walker::IsInputSize(const DimExpr& symbol) {
  if (!input_sizes_) {
    Dims dims;
    for (const Value* input : graph_.inputs()) {
      ForEachDim(states_[*input].knowledge,
                 [&](Dim dim) { dims.push_back(dim); });
    }
    input_sizes_ = SymbolsOf(dims);
  }
  return input_sizes_->contains(&symbol);
}

void Walker::AddFact(const Condition& condition, const Node& node,
                     const char* rule) {
  findings_.facts.push_back(
      {condition, calls_.empty() ? &node : calls_.front(), rule});
  table_.Assume(condition);
}

absl::Status Walker::WalkGraph(Graph& graph, absl::Span<Knowledge> inputs) {
  if (nesting_ > kMaxNesting) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "subgraphs and function calls nest more than ", kMaxNesting, " deep"));
  }
  const absl::Span<Value* const> parameters = graph.inputs();
  // Old models list a subgraph's constants among its inputs.
  if (parameters.size() < inputs.size() ||
      !std::all_of(parameters.begin() + inputs.size(), parameters.end(),
                   [](const Value* value) { return value->is_constant(); })) {
    return Invalid("subgraph '", graph.name(), "' has ", parameters.size(),
                   " input(s), but is given ", inputs.size());
  }
  for (const auto& value : graph.values()) {
    if (value->producer() == nullptr) SeedValue(*value);
  }
  for (size_t i = 0; i < inputs.size(); ++i) Store(*parameters[i], inputs[i]);
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> order,
                           TopologicalOrder(graph));
  for (Node* node : order) {
    if (++nested_visits_ > max_nested_visits_) return absl::OkStatus();
    NodeReasoner(*this, *node).Infer();
  }
  return VerifyOutputsDefined(graph);
}

std::optional<std::vector<Knowledge>> Walker::InferGraph(
    Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
    absl::Span<const Condition> given) {
  const size_t checkpoint = table_.Checkpoint();
  const size_t num_facts = findings_.facts.size();
  std::vector<Diagnostic>& diagnostics = findings_.diagnostics;
  const auto num_diagnostics = static_cast<ptrdiff_t>(diagnostics.size());
  const bool was_on_trial =
      std::exchange(on_trial_, on_trial_ || visit == Visit::kTrial);
  for (const Condition& condition : given) {
    if (Prove(condition) == Truth::kUnknown) table_.Assume(condition);
  }

  const int uncertain = visit == Visit::kCertain ? 0 : 1;
  auto outer_sizes = std::exchange(local_sizes_, {});
  ++nesting_;
  uncertain_depth_ += uncertain;
  if (const absl::Status status = WalkGraph(graph, inputs); !status.ok()) {
    ++num_malformed_;
    ReportError(graph.parent(), status);
  }
  --nesting_;
  uncertain_depth_ -= uncertain;
  local_sizes_ = std::move(outer_sizes);

  std::optional<std::vector<Knowledge>> outputs;
  if (nested_visits_ <= max_nested_visits_ &&
      std::none_of(diagnostics.begin() + num_diagnostics, diagnostics.end(),
                   std::mem_fn(&Diagnostic::is_error))) {
    outputs.emplace();
    for (const Value* value : graph.outputs()) {
      outputs->push_back(Resolved(states_[*value].knowledge, table_));
    }
  }
  for (Knowledge& input : inputs) input = Resolved(input, table_);
  if (visit == Visit::kTrial) {
    diagnostics.erase(diagnostics.begin() + num_diagnostics, diagnostics.end());
    on_trial_ = was_on_trial;
  } else if (calls_.empty()) {
    PublishTypes(graph, states_, table_);
  }
  subgraph_needs_.clear();
  if (visit != Visit::kCertain) {
    for (const Requirement& fact :
         absl::MakeConstSpan(findings_.facts).subspan(num_facts)) {
      if (fact.rule != nullptr) {
        subgraph_needs_.push_back({fact.condition, fact.rule});
      }
    }
    table_.Rollback(checkpoint);
    findings_.facts.resize(num_facts);
  }
  return outputs;
}

}  // namespace opforge
