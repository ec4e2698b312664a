#include "shape_infer/engine/walker.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/ir/instantiate.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "shape_infer/engine/node_reasoner.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {

bool Walker::InferTopLevel(Node& node, absl::Span<Node* const> ahead,
                           absl::Span<const Dim> earlier_symbols) {
  // A dispute may depend on the node's users, which twins do not share.
  const std::optional<TwinFinder::Key> key =
      options_.find_dispute == nullptr ? twins_.KeyOf(node) : std::nullopt;
  if (key && CopyFromTwin(node, *key)) return true;

  earlier_symbols_ = earlier_symbols;
  ahead_ = ahead;
  looked_ahead_ = false;
  const int64_t epoch = table_.epoch();
  const size_t num_findings = findings_.size();
  const bool had_budget = nested_visits_ <= max_nested_visits_;
  const FaultLog::Position start = log_.position();
  const bool sound = NodeReasoner(*this, node).Infer();
  if (had_budget && nested_visits_ > max_nested_visits_) {
    log_.Report(
        &node, absl::ResourceExhaustedError(absl::StrCat(
                   "loops and function calls expand to more than the limit of ",
                   max_nested_visits_, " nodes")));
  }
  const bool quiet = sound && !looked_ahead_ &&
                     log_.position().diagnostics == start.diagnostics;
  if (key && quiet && table_.epoch() == epoch &&
      findings_.size() == num_findings) {
    twins_.Add(node, *key);
  }
  return quiet;
}

bool Walker::CopyFromTwin(const Node& node, TwinFinder::Key key) {
  const Knowledge* known = twins_.Find(node, key);
  if (known == nullptr) return false;
  // A stale stored type has to be reported, which a NodeReasoner does.
  const ValueType* stored = node.output()->declared_type();
  if (stored != nullptr && IsStale(*stored, known->type)) return false;
  Store(*node.output(), *known);
  return true;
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
  // No input gives this size, so it counts as invented, under the model's name.
  if (loop_depth_ == 0 && !is_in_call() && !IsInBody(node.graph())) {
    return table_.Namesake(symbol.name, symbol.id, /*invented=*/true);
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
      {condition, is_in_call() ? log_.calls().front() : &node, rule});
  if (doubts_ranges_ && rule != nullptr && IsRangeRule(rule)) return;
  table_.Assume(condition);
}

void Walker::Rollback(Checkpoint start) {
  table_.Rollback(start.table);
  findings_.facts.resize(start.facts);
}

std::optional<std::vector<Knowledge>> Walker::InferSubgraph(
    const Node& node, Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
    absl::Span<const Condition> given) {
  const int loops = visit == Visit::kLoop || visit == Visit::kTrial ? 1 : 0;
  loop_depth_ += loops;
  for (Knowledge& input : inputs) NameUnknownDims(node, input.type);
  auto outputs = InferGraph(graph, inputs, visit, given);
  loop_depth_ -= loops;
  return outputs;
}

absl::Status Walker::InferCall(const Node& call, const Function& function,
                               absl::Span<Knowledge> arguments,
                               absl::Span<Knowledge> results) {
  for (const Node* outer : log_.calls()) {
    if (outer->op().name == function.name &&
        outer->op().domain == function.domain) {
      return Invalid("function '", function.name, "' calls itself");
    }
  }
  const TemporaryBody body(function, call);
  OPFORGE_RETURN_IF_ERROR(body.status());
  const FaultLog::Position start = log_.position();
  log_.BeginCall(call);
  const std::optional<std::vector<Knowledge>> outputs =
      InferSubgraph(call, body.graph(), arguments, Visit::kCertain, {});
  log_.EndCall(start);
  if (outputs) std::copy_n(outputs->begin(), results.size(), results.begin());
  states_.Forget(body.first_value_id(), graph_.value_id_limit());
  return absl::OkStatus();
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
  ahead_ = order;
  for (Node* node : order) {
    ahead_.remove_prefix(1);
    if (++nested_visits_ > max_nested_visits_) return absl::OkStatus();
    NodeReasoner(*this, *node).Infer();
  }
  return VerifyOutputsDefined(graph);
}

std::optional<std::vector<Knowledge>> Walker::InferGraph(
    Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
    absl::Span<const Condition> given) {
  const Checkpoint start = checkpoint();
  const size_t first_symbol = findings_.symbols.size();
  const FaultLog::Position log_start = log_.position();
  if (visit == Visit::kTrial) log_.BeginTrial();
  for (const Condition& condition : given) {
    if (Prove(condition) == Truth::kUnknown) table_.Assume(condition);
  }

  const int uncertain = visit == Visit::kCertain ? 0 : 1;
  auto outer_sizes = std::exchange(local_sizes_, {});
  const absl::Span<Node* const> outer_ahead = ahead_;
  ++nesting_;
  uncertain_depth_ += uncertain;
  if (const absl::Status status = WalkGraph(graph, inputs); !status.ok()) {
    log_.ReportMalformed(graph.parent(), status);
  }
  --nesting_;
  ahead_ = outer_ahead;
  uncertain_depth_ -= uncertain;
  local_sizes_ = std::move(outer_sizes);

  std::optional<std::vector<Knowledge>> outputs;
  if (nested_visits_ <= max_nested_visits_ && !log_.HasFaultSince(log_start)) {
    outputs.emplace();
    for (const Value* value : graph.outputs()) {
      outputs->push_back(Resolved(states_[*value].knowledge, table_));
    }
  }
  for (Knowledge& input : inputs) input = Resolved(input, table_);
  if (visit == Visit::kTrial) {
    log_.EndTrial(log_start);
  } else if (!is_in_call()) {
    PublishTypes(graph, states_, table_);
  }
  subgraph_needs_.clear();
  if (visit != Visit::kCertain) {
    for (const Requirement& fact :
         absl::MakeConstSpan(findings_.facts).subspan(start.facts)) {
      if (fact.rule != nullptr) {
        subgraph_needs_.push_back({fact.condition, fact.rule});
      }
    }
    RollbackButKeepBounds(start, first_symbol, *graph.parent());
  }
  return outputs;
}

// A size that a subgraph made up means something only where that subgraph runs,
// so its upper bound outlasts the other facts.
void Walker::RollbackButKeepBounds(Checkpoint start, size_t first_symbol,
                                   const Node& node) {
  std::vector<Condition> bounds;
  for (const Dim symbol :
       absl::MakeConstSpan(findings_.symbols).subspan(first_symbol)) {
    const int64_t most = BoundsOf(symbol).upper;
    if (most > 0 && most != Interval::kNoUpper) {
      bounds.push_back(LessEqual(symbol, most));
    }
  }
  Rollback(start);
  for (const Condition& bound : bounds) AddFact(bound, node, nullptr);
}

}  // namespace opforge
