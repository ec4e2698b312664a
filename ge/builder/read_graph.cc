#include "ge/builder/read_graph.h"

#include <string>

#include "ge/builder/operator_state.h"
#include "ge/shape_functions/formats.h"
#include "ge/tensors/convert.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_expr.h"
#include "graph/ir/topological_order.h"
#include "graph/registry.h"
#include "graph/status.h"

namespace ge {
namespace {

// It keeps the names of dims. A value that is not a tensor stays undescribed.
std::unique_ptr<TensorDesc> DeclaredDesc(const opforge::Value& value,
                                         Format format = FORMAT_ND) {
  const opforge::ValueType* declared = value.declared_type();
  const bool is_declared = declared != nullptr && declared->is_tensor();
  if (!is_declared && format == FORMAT_ND) return nullptr;
  const opforge::ValueType type =
      is_declared ? *declared : opforge::ValueType();
  auto desc = std::make_unique<TensorDesc>(ToDesc(type));
  SetFormats(format, *desc);
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    const opforge::Dim dim = type.shape[axis];
    if (opforge::IsKind(dim, opforge::DimExpr::Kind::kSymbol)) {
      desc->SetDimName(axis, dim.ToString());
    }
  }
  return desc;
}

// Reads one graph or subgraph.
class GraphReader {
 public:
  using Sources = opforge::HashMap<const opforge::Value*, Source>;

  // A subgraph shares `sources` with the graphs around it.
  GraphReader(const opforge::Graph& ir, Sources& sources)
      : ir_(ir), sources_(sources), graph_(GraphState::New(ir.name())) {}

  absl::StatusOr<Graph> Read();

 private:
  absl::StatusOr<OperatorState*> Add(const std::string& name,
                                     absl::string_view domain,
                                     absl::string_view type);
  absl::Status AddLeaf(const opforge::Value& value);
  absl::Status AddNode(const opforge::Node& node);
  absl::Status AddSubgraphs(const opforge::Node& node, OperatorState& op);
  std::string FreeName(const opforge::Node& node);

  const opforge::Graph& ir_;
  Sources& sources_;
  std::shared_ptr<GraphState> graph_;
  opforge::HashMap<const opforge::Node*, OperatorState*> operators_;
  opforge::HashSet<std::string> names_;
};

absl::StatusOr<OperatorState*> GraphReader::Add(const std::string& name,
                                                absl::string_view domain,
                                                absl::string_view type) {
  OPFORGE_ASSIGN_OR_RETURN(const opforge::Op* declared,
                           opforge::Registry::Global().Find(domain, type));
  const auto op = OperatorState::New(name, {});
  op->SetOp(*declared);
  graph_->ShareOwnerWith(*op);
  return op.get();
}

absl::Status GraphReader::AddLeaf(const opforge::Value& value) {
  const opforge::ValueType* type = value.declared_type();
  if (value.is_input() &&
      (value.is_constant() || (type != nullptr && !type->is_tensor()))) {
    return opforge::Invalid(
        "a Data operator cannot stand for input '", value.name(), "', which ",
        value.is_constant() ? "has a default" : "is not a tensor");
  }
  OPFORGE_ASSIGN_OR_RETURN(OperatorState * op,
                           Add(value.name(), opforge::kGeDomain,
                               value.is_input() ? "Data" : "Const"));
  names_.insert(value.name());
  sources_[&value] = op->Use(Position(), {});
  op->outputs.at({}).metadata = value.metadata();
  if (value.is_input()) {
    op->outputs.at({}).desc = DeclaredDesc(value);
    graph_->inputs.push_back(op);
  } else {
    OPFORGE_ASSIGN_OR_RETURN(const opforge::Tensor elements,
                             value.LoadConstant());
    op->attrs["value"].value = opforge::AttrValue::OfTensor(elements);
  }
  return absl::OkStatus();
}

// The IR names nodes and values apart, but an operator's name serves for both.
// A graph's inputs and outputs have the first claim.
std::string GraphReader::FreeName(const opforge::Node& node) {
  const std::string& name = node.given_name();
  const opforge::Value* output = node.output();
  const bool is_its_own = node.num_outputs() == 1 && output != nullptr &&
                          output->is_output() && output->name() == name;
  return is_its_own || names_.insert(name).second ? name : "";
}

absl::Status GraphReader::AddNode(const opforge::Node& node) {
  OPFORGE_ASSIGN_OR_RETURN(
      OperatorState * op,
      Add(FreeName(node), node.op().domain, node.op().name));
  op->where = node.location();
  op->metadata = node.metadata();
  operators_[&node] = op;
  OPFORGE_ASSIGN_OR_RETURN(const NodeFormats formats, RecordedFormats(node));
  const auto [inputs, outputs] = op->MatchPorts(node);
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.input(i) == nullptr) continue;
    Slot& slot = op->inputs.at(*inputs[i]);
    slot.source = sources_[node.input(i)];
    slot.source.op->consumers.push_back(op);
    if (formats.inputs[i] == FORMAT_ND) continue;
    slot.desc = DeclaredDesc(*node.input(i), formats.inputs[i]);
  }
  bool is_needed = false;
  for (int i = 0; i < node.num_outputs(); ++i) {
    const opforge::Value* output = node.output(i);
    if (output == nullptr) continue;
    sources_[output] = op->Use(*outputs[i], {});
    Slot& slot = op->outputs.at(*outputs[i]);
    slot.desc = DeclaredDesc(*output, formats.outputs[i]);
    slot.metadata = output->metadata();
    is_needed |= output->is_output() || !output->uses().empty();
  }
  if (!is_needed) graph_->targets.push_back(op);
  for (const opforge::Attribute& attr : node.attrs()) {
    op->attrs[attr.name].value = attr.value;
  }
  for (const opforge::Node* before : node.control_inputs()) {
    op->Handle().AddControlInput(operators_[before]->Handle(), {});
  }
  // An operator that only a subgraph uses would be built inside that subgraph.
  for (const opforge::Value* value : opforge::CapturedValues(node)) {
    if (&value->graph() != &ir_) continue;
    graph_->targets.push_back(sources_[value].op);
  }
  return AddSubgraphs(node, *op);
}

absl::Status GraphReader::AddSubgraphs(const opforge::Node& node,
                                       OperatorState& op) {
  for (auto& [name, instances] : op.subgraphs) instances.clear();
  for (const opforge::Node::Subgraph& subgraph : node.subgraphs()) {
    OPFORGE_ASSIGN_OR_RETURN(const Graph read,
                             GraphReader(*subgraph.graph, sources_).Read());
    op.ShareOwnerWith(GraphState::Of(read));
    op.subgraphs[subgraph.name].push_back(&GraphState::Of(read));
  }
  return absl::OkStatus();
}

absl::StatusOr<Graph> GraphReader::Read() {
  graph_->opsets = ir_.opsets();
  graph_->metadata = ir_.metadata();
  for (const opforge::Value* input : ir_.inputs()) {
    OPFORGE_RETURN_IF_ERROR(AddLeaf(*input));
  }
  for (const auto& value : ir_.values()) {
    if (value->is_output()) names_.insert(value->name());
    if (value->is_constant()) OPFORGE_RETURN_IF_ERROR(AddLeaf(*value));
  }
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<opforge::Node*> order,
                           opforge::TopologicalOrder(ir_));
  for (const opforge::Node* node : order) {
    const absl::Status status = AddNode(*node);
    if (!status.ok()) return opforge::WithContext(node->Describe(), status);
  }
  for (const opforge::Value* output : ir_.outputs()) {
    graph_->outputs.push_back(
        {sources_[output], &output->graph() == &ir_ ? output->name() : ""});
  }
  return graph_->Handle();
}

}  // namespace

absl::StatusOr<Graph> ReadGraph(const opforge::Graph& ir) {
  GraphReader::Sources sources;
  return GraphReader(ir, sources).Read();
}

}  // namespace ge
