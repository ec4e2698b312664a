#include "graph/operator.h"

#include <algorithm>

#include "ge/builder/operator_state.h"
#include "ge/last_error.h"
#include "graph/graph.h"
#include "graph/operator_factory.h"
#include "graph/registry.h"
#include "graph/status.h"

namespace ge {
namespace {

using FoundPosition = absl::StatusOr<Position>;

TensorDesc InputDescAt(const OperatorState& state, const FoundPosition& input) {
  if (!input.ok()) return {};
  // Shape functions tell by this that an optional input is left out.
  if (!state.HasInput(*input)) {
    return TensorDesc(Shape(), FORMAT_RESERVED, DT_UNDEFINED);
  }
  return state.InputDesc(*input).value_or(TensorDesc());
}

TensorDesc OutputDescAt(const OperatorState& state,
                        const FoundPosition& output) {
  if (!output.ok()) return {};
  return state.OutputDesc(*output).value_or(TensorDesc());
}

graphStatus DescribeAt(const OperatorState& state, Ports& ports,
                       const FoundPosition& at, const TensorDesc& desc) {
  if (at.ok()) ports.at(*at).desc = std::make_unique<TensorDesc>(desc);
  return ReportStatus(state.InContext(at.status()));
}

int CountInstances(const Ports& ports, const NameArg& name) {
  const absl::StatusOr<size_t> port = ports.FindPort(name.text);
  return port.ok() ? static_cast<int>(ports.slots(*port).size()) : 0;
}

absl::StatusOr<GraphState**> FindSubgraph(OperatorState& state,
                                          const NameArg& name,
                                          uint32_t instance) {
  const auto found = state.subgraphs.find(std::string(name.text));
  if (found == state.subgraphs.end()) {
    return opforge::Invalid("it has no subgraph '", name.text, "'");
  }
  if (instance < found->second.size()) return &found->second[instance];
  return opforge::Invalid("subgraph '", name.text, "' has no instance ",
                          instance, "; ", found->second.size(),
                          " were created");
}

template <typename Name>
graphStatus ListGeOps(std::vector<Name>& types) {
  types.clear();
  for (const auto& [domain, name] : opforge::Registry::Global().ListOps()) {
    if (domain == opforge::kGeDomain) types.emplace_back(name.c_str());
  }
  return GRAPH_SUCCESS;
}

}  // namespace

NameArg::NameArg(const char* name, Where where)
    : text(name == nullptr ? "" : name), where(where) {}
NameArg::NameArg(const std::string& name, Where where)
    : text(name), where(where) {}
NameArg::NameArg(const AscendString& name, Where where)
    : NameArg(name.GetString(), where) {}
NameArg NameArg::None(Where where) { return {"", where}; }
PortArg PortArg::Only(Where where) { return {"", where}; }

Operator::Operator() : state_(OperatorState::New("", {})) {}

Operator::Operator(const NameArg& name, const NameArg& type)
    : Operator(name, opforge::kGeDomain, type) {}

Operator::Operator(const NameArg& name, const opforge::OpDomain& domain,
                   const char* type)
    : Operator(name, NameArg(domain.name), type) {}

Operator::Operator(const NameArg& name, const NameArg& domain,
                   const NameArg& type)
    : state_(OperatorState::New(name.text, name.where)) {
  const absl::StatusOr<const opforge::Op*> op =
      opforge::Registry::Global().Find(domain.text, type.text);
  if (op.ok()) state_->SetOp(**op);
  state_->Fail(name.where, op.status());
}

Operator::Operator(std::shared_ptr<OperatorState> state)
    : state_(std::move(state)) {}
Operator::Operator(const Operator&) = default;
Operator& Operator::operator=(const Operator&) = default;
Operator::~Operator() = default;

bool Operator::IsEmpty() const { return state_->op == nullptr; }
std::string Operator::NameOf(const char* name) { return name; }
std::string Operator::GetName() const { return state_->name; }
std::string Operator::GetOpType() const {
  return IsEmpty() ? "" : state_->op->name;
}

graphStatus Operator::GetName(AscendString& name) const {
  name = state_->name.c_str();
  return GRAPH_SUCCESS;
}

graphStatus Operator::GetOpType(AscendString& type) const {
  type = GetOpType().c_str();
  return GRAPH_SUCCESS;
}

Operator& Operator::SetInput(const PortArg& input, const Operator& source,
                             const PortArg& output) {
  state_->Refuse(input.where, state_->Connect(state_->inputs.Find(input),
                                              *source.state_, output));
  return *this;
}

void Operator::Connect(const char* port, uint32_t instance,
                       const Operator& source, const PortArg& output) {
  state_->Refuse(output.where,
                 state_->Connect(state_->inputs.Find(port, instance),
                                 *source.state_, output));
}

Operator& Operator::AddControlInput(const Operator& source,
                                    opforge::SourceLocation where) {
  state_->ShareOwnerWith(*source.state_);
  source.state_->consumers.push_back(state_.get());
  if (source.IsEmpty()) {
    state_->Refuse(where, opforge::Invalid("its control input is empty"));
  } else {
    state_->control_inputs.push_back({source.state_.get(), {}, where});
  }
  return *this;
}

Operator& Operator::DynamicInputRegister(const NameArg& port, uint32_t count) {
  state_->Refuse(port.where, state_->inputs.Resize(port.text, count));
  return *this;
}

Operator& Operator::DynamicOutputRegister(const NameArg& port, uint32_t count) {
  state_->Refuse(port.where, state_->outputs.Resize(port.text, count));
  return *this;
}

size_t Operator::GetInputsSize() const {
  const std::vector<Position> all = state_->inputs.All();
  return std::count_if(all.begin(), all.end(),
                       [this](Position at) { return state_->HasInput(at); });
}

size_t Operator::GetOutputsSize() const { return state_->outputs.All().size(); }

int Operator::GetDynamicInputNum(const NameArg& port) const {
  return CountInstances(state_->inputs, port);
}

int Operator::GetDynamicOutputNum(const NameArg& port) const {
  return CountInstances(state_->outputs, port);
}

TensorDesc Operator::GetInputDesc(const PortArg& input) const {
  return InputDescAt(*state_, state_->inputs.Find(input));
}

TensorDesc Operator::GetOutputDesc(const PortArg& output) const {
  return OutputDescAt(*state_, state_->outputs.Find(output));
}

TensorDesc Operator::GetInputDescByName(const NameArg& input) const {
  return GetInputDesc(std::string(input.text));
}

TensorDesc Operator::GetOutputDescByName(const NameArg& output) const {
  return GetOutputDesc(std::string(output.text));
}

TensorDesc Operator::GetDynamicInputDesc(const NameArg& port,
                                         uint32_t instance) const {
  return InputDescAt(*state_, state_->inputs.Find(port.text, instance));
}

TensorDesc Operator::GetDynamicOutputDesc(const NameArg& port,
                                          uint32_t instance) const {
  return OutputDescAt(*state_, state_->outputs.Find(port.text, instance));
}

TensorDesc Operator::InputDescOf(const char* port) const {
  return GetDynamicInputDesc(port, 0);
}

TensorDesc Operator::OutputDescOf(const char* port) const {
  return GetDynamicOutputDesc(port, 0);
}

graphStatus Operator::TryGetInputDesc(const PortArg& input,
                                      TensorDesc& desc) const {
  const FoundPosition at = state_->inputs.Find(input);
  if (!at.ok()) return ReportStatus(state_->InContext(at.status()));
  if (!state_->HasInput(*at)) {
    return ReportStatus(opforge::Invalid("input '", state_->inputs.NameAt(*at),
                                         "' is left out"));
  }
  desc = InputDescAt(*state_, at);
  return GRAPH_SUCCESS;
}

graphStatus Operator::UpdateInputDesc(const PortArg& input,
                                      const TensorDesc& desc) {
  return DescribeAt(*state_, state_->inputs, state_->inputs.Find(input), desc);
}

graphStatus Operator::UpdateOutputDesc(const PortArg& output,
                                       const TensorDesc& desc) {
  return DescribeAt(*state_, state_->outputs, state_->outputs.Find(output),
                    desc);
}

graphStatus Operator::UpdateDynamicInputDesc(const NameArg& port,
                                             uint32_t instance,
                                             const TensorDesc& desc) {
  return DescribeAt(*state_, state_->inputs,
                    state_->inputs.Find(port.text, instance), desc);
}

graphStatus Operator::UpdateDynamicOutputDesc(const NameArg& port,
                                              uint32_t instance,
                                              const TensorDesc& desc) {
  return DescribeAt(*state_, state_->outputs,
                    state_->outputs.Find(port.text, instance), desc);
}

graphStatus Operator::DescribeInput(const char* port, const TensorDesc& desc) {
  return UpdateDynamicInputDesc(port, 0, desc);
}

graphStatus Operator::DescribeOutput(const char* port, const TensorDesc& desc) {
  return UpdateDynamicOutputDesc(port, 0, desc);
}

graphStatus Operator::GetInputConstData(const PortArg& input,
                                        Tensor& data) const {
  const FoundPosition at = state_->inputs.Find(input);
  if (!at.ok()) return ReportStatus(state_->InContext(at.status()));
  const opforge::Tensor* elements = state_->InputElements(*at);
  if (elements == nullptr) {
    if (state_->HasInput(*at)) state_->lacked_elements = true;
    return ReportStatus(opforge::Invalid("input '", state_->inputs.NameAt(*at),
                                         "' is not a constant"));
  }
  data = Tensor(*elements);
  return GRAPH_SUCCESS;
}

Operator& Operator::SetSubgraphBuilder(const NameArg& name, uint32_t instance,
                                       const SubgraphBuilder& builder) {
  if (!builder) {
    state_->Refuse(name.where, opforge::Invalid("the builder of subgraph '",
                                                name.text, "' is empty"));
    return *this;
  }
  // The builder is called now, and not stored. It may have captured handles to
  // this operator's own pool, and storing those would keep the pool alive for
  // ever.
  const Graph graph = builder();
  const absl::StatusOr<GraphState**> slot =
      FindSubgraph(*state_, name, instance);
  state_->Refuse(name.where, slot.status());
  if (!slot.ok()) return *this;
  GraphState& subgraph = GraphState::Of(graph);
  state_->ShareOwnerWith(subgraph);
  for (const GraphState::Output& output : subgraph.outputs) {
    output.source.op->ends_a_subgraph = true;
  }
  **slot = &subgraph;
  return *this;
}

Operator& Operator::SubgraphCountRegister(const NameArg& name, uint32_t count) {
  const auto is_it = [&](const opforge::SubgraphSpec& spec) {
    return spec.dynamic && spec.name == name.text;
  };
  if (IsEmpty() || std::none_of(state_->op->spec->subgraphs.begin(),
                                state_->op->spec->subgraphs.end(), is_it)) {
    state_->Refuse(name.where, opforge::Invalid("it has no dynamic subgraph '",
                                                name.text, "'"));
  } else if (count > kMaxInstances) {
    state_->Refuse(name.where,
                   opforge::Invalid("subgraph '", name.text, "' takes at most ",
                                    kMaxInstances, " instances, not ", count));
  } else {
    state_->subgraphs[std::string(name.text)].resize(count);
  }
  return *this;
}

Graph Operator::GetSubgraph(const NameArg& name) const {
  return GetDynamicSubgraph(name, 0);
}

Graph Operator::GetDynamicSubgraph(const NameArg& name,
                                   uint32_t instance) const {
  const SubgraphBuilder builder = GetDynamicSubgraphBuilder(name, instance);
  return builder ? builder() : Graph();
}

SubgraphBuilder Operator::GetDynamicSubgraphBuilder(const NameArg& name,
                                                    uint32_t instance) const {
  const absl::StatusOr<GraphState**> slot =
      FindSubgraph(*state_, name, instance);
  if (!slot.ok() || **slot == nullptr) return nullptr;
  return [graph = (**slot)->Handle()] { return graph; };
}

Operator OperatorFactory::CreateOperator(const NameArg& name,
                                         const NameArg& type) {
  return {name, type};
}

bool OperatorFactory::IsExistOp(const NameArg& type) {
  return opforge::Registry::Global().Find(opforge::kGeDomain, type.text).ok();
}

graphStatus OperatorFactory::GetOpsTypeList(std::vector<std::string>& types) {
  return ListGeOps(types);
}

graphStatus OperatorFactory::GetOpsTypeList(std::vector<AscendString>& types) {
  return ListGeOps(types);
}

}  // namespace ge
