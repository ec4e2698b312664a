#include "graph/graph.h"

#include "ge/builder/build_graph.h"
#include "ge/builder/operator_state.h"
#include "ge/builder/walk.h"
#include "ge/last_error.h"
#include "graph/ir.h"
#include "graph/status.h"

namespace ge {
namespace {

std::vector<OperatorState*> HoldAll(GraphState& graph,
                                    const std::vector<Operator>& ops,
                                    opforge::SourceLocation where) {
  std::vector<OperatorState*> states;
  states.reserve(ops.size());
  for (const Operator& op : ops) states.push_back(&graph.Hold(op, where));
  return states;
}

// An operator with no outputs is kept for its effect.
void AddMainOutputs(GraphState& graph, const Operator& op,
                    opforge::SourceLocation where) {
  OperatorState& state = graph.Hold(op, where);
  const std::vector<Position> main = state.outputs.Main();
  if (main.empty()) graph.targets.push_back(&state);
  for (const Position at : main)
    graph.outputs.push_back({state.Use(at, where)});
}

std::vector<GNode> NodesOf(const GraphState& graph, bool with_subgraphs) {
  std::vector<GNode> nodes;
  for (OperatorState* op : HeldOperators(graph, with_subgraphs)) {
    if (op->op != nullptr) nodes.emplace_back(op->Handle());
  }
  return nodes;
}

}  // namespace

Graph::Graph() : Graph("") {}
Graph::Graph(const NameArg& name) : state_(GraphState::New(name.text)) {}
Graph::Graph(std::shared_ptr<GraphState> state) : state_(std::move(state)) {}
Graph::Graph(const Graph&) = default;
Graph& Graph::operator=(const Graph&) = default;
Graph::~Graph() = default;

std::string Graph::GetName() const { return state_->name; }

graphStatus Graph::GetName(AscendString& name) const {
  name = state_->name.c_str();
  return GRAPH_SUCCESS;
}

Graph& Graph::SetInputs(const std::vector<Operator>& inputs, Where where) {
  state_->inputs = HoldAll(*state_, inputs, where);
  return *this;
}

Graph& Graph::SetTargets(const std::vector<Operator>& targets, Where where) {
  for (OperatorState* target : HoldAll(*state_, targets, where)) {
    state_->targets.push_back(target);
  }
  return *this;
}

Graph& Graph::SetOutputs(const std::vector<Operator>& outputs, Where where) {
  state_->outputs.clear();
  for (const Operator& op : outputs) AddMainOutputs(*state_, op, where);
  return *this;
}

Graph& Graph::SetOutputs(
    const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs,
    Where where) {
  state_->outputs.clear();
  for (const auto& [op, indices] : outputs) {
    if (indices.empty()) AddMainOutputs(*state_, op, where);
    for (const size_t index : indices) AddOutput("", op, {index, where});
  }
  return *this;
}

Graph& Graph::SetOutputs(
    const std::vector<std::pair<Operator, std::string>>& outputs, Where where) {
  return SetOutputs<std::string>(outputs, where);
}

Graph& Graph::AddOutput(const NameArg& name, const Operator& op,
                        const PortArg& output) {
  const absl::StatusOr<Source> source =
      state_->Hold(op, output.where).Use(output);
  if (source.ok()) state_->outputs.push_back({*source, std::string(name.text)});
  state_->Fail(output.where, source.status());
  return *this;
}

Graph& Graph::SetOpset(const NameArg& domain, int version) {
  state_->opsets[std::string(domain.text)] = version;
  return *this;
}

graphStatus Graph::AddOp(const Operator& op, Where where) {
  OperatorState& state = state_->Hold(op, where);
  if (state.op == nullptr) return ReportStatus(state_->error());
  if (!state.name.empty()) {
    const OperatorState* filed =
        state_->added_by_name.emplace(state.name, &state).first->second;
    if (filed != &state) {
      return ReportStatus(AtLine(
          where,
          opforge::Invalid("the graph has an operator '", state.name,
                           "' already, from ", filed->where.ToString())));
    }
  }
  state_->added.push_back(&state);
  return GRAPH_SUCCESS;
}

GNode Graph::AddNodeByOp(const Operator& op, Where where) {
  if (AddOp(op, where) != GRAPH_SUCCESS) state_->Fail(where, LastError());
  return op;
}

// NOLINTBEGIN(readability-convert-member-functions-to-static)
graphStatus Graph::AddDataEdge(const Operator& source, int32_t output,
                               Operator& target, int32_t input, Where where) {
  target.SetInput({input, where}, source, {output, where});
  return ReportStatus(OperatorState::Of(target).error());
}

graphStatus Graph::AddControlEdge(const Operator& source, Operator& target,
                                  Where where) {
  target.AddControlInput(source, where);
  return ReportStatus(OperatorState::Of(target).error());
}
// NOLINTEND(readability-convert-member-functions-to-static)

graphStatus Graph::FindOpByName(const NameArg& name, Operator& op) const {
  const auto filed = state_->added_by_name.find(std::string(name.text));
  if (filed != state_->added_by_name.end()) {
    op = filed->second->Handle();
    return GRAPH_SUCCESS;
  }
  for (OperatorState* state : ConnectedOperators(*state_)) {
    if (state->name != name.text) continue;
    op = state->Handle();
    return GRAPH_SUCCESS;
  }
  return ReportStatus(opforge::Invalid("graph '", state_->name,
                                       "' has no operator '", name.text, "'"));
}

graphStatus Graph::GetAllOpName(std::vector<AscendString>& names) const {
  names.clear();
  for (const OperatorState* state : ConnectedOperators(*state_)) {
    names.emplace_back(state->name.c_str());
  }
  return GRAPH_SUCCESS;
}

std::vector<GNode> Graph::GetDirectNode() const {
  return NodesOf(*state_, false);
}

std::vector<GNode> Graph::GetAllNodes() const { return NodesOf(*state_, true); }

bool Graph::IsValid() const {
  return ReportStatus(Build().status()) == GRAPH_SUCCESS;
}

absl::StatusOr<std::shared_ptr<opforge::Graph>> Graph::Build() const {
  auto graph = std::make_shared<opforge::Graph>(state_->name);
  FormatFlow formats;
  OPFORGE_RETURN_IF_ERROR(BuildGraph(*state_, *graph, formats));
  return graph;
}

}  // namespace ge
