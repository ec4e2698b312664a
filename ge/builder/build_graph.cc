#include "ge/builder/build_graph.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "ge/builder/walk.h"
#include "ge/tensors/convert.h"
#include "graph/base/hash_table.h"
#include "graph/status.h"
#include "graph/verify.h"

namespace ge {
namespace {

using opforge::Arity;
using opforge::Invalid;
using opforge::Value;

absl::Status Blame(const OperatorState& op, opforge::SourceLocation where,
                   const absl::Status& status) {
  return AtLine(where, op.InContext(status));
}

// The name that attribute `name` has at the op's version.
const std::string& AttrNameIn(const opforge::Op& op, const std::string& name) {
  size_t index = 0;
  for (const opforge::AttrSpec& clause : op.spec->attrs) {
    if (!clause.versions.Contains(op.version)) continue;
    if (clause.name == name) return op.attrs[index].name;
    ++index;
  }
  return name;
}

absl::Status CopyAttrs(const OperatorState& op, opforge::Node& node) {
  for (const auto& [name, attr] : op.attrs) {
    const opforge::Attribute given = {AttrNameIn(node.op(), name), attr.value};
    // These are hints for GraphEngine's compiler, which mean nothing here.
    if (absl::StartsWith(name, "_") && node.op().FindAttr(name) == nullptr) {
      continue;
    }
    OPFORGE_RETURN_IF_ERROR(
        Blame(op, attr.where, opforge::VerifyAttribute(node.op(), given)));
    node.SetAttr(given.name, given.value);
  }
  return absl::OkStatus();
}

// The slots of the ports that exist at one version, in the IR's flat order.
struct FlatPorts {
  std::vector<Position> positions;
  std::vector<int> dynamic_counts;
};

absl::StatusOr<FlatPorts> Flatten(const Ports& ports, const opforge::Op& op) {
  FlatPorts flat;
  for (size_t port = 0; port < ports.size(); ++port) {
    const bool exists = ports.spec(port).versions.Contains(op.version);
    const std::vector<Slot>& slots = ports.slots(port);
    if (exists && ports.spec(port).arity == Arity::kDynamic) {
      flat.dynamic_counts.push_back(static_cast<int>(slots.size()));
    }
    for (size_t i = 0; i < slots.size(); ++i) {
      if (exists) {
        flat.positions.push_back({port, i});
      } else if (slots[i].is_used || slots[i].source.op != nullptr) {
        return Invalid("it has no port '", ports.spec(port).name,
                       "' in version ", op.version, " of ", op.domain);
      }
    }
  }
  return flat;
}

void DropTrailingNulls(std::vector<Value*>& values) {
  while (!values.empty() && values.back() == nullptr) values.pop_back();
}

// Builds one graph or subgraph. If an enclosing graph has already built an
// operator, the subgraph uses its values and does not build it again.
class GraphBuilder {
 public:
  GraphBuilder(opforge::Graph& ir, FormatFlow& formats,
               const GraphBuilder* outer)
      : ir_(ir), formats_(formats), outer_(outer) {}

  absl::Status Build(const GraphState& graph);
  absl::StatusOr<std::vector<Value*>> BuildAlone(const OperatorState& op);

 private:
  struct Built {
    Value*& at(Position at) { return outputs[at.port][at.instance]; }

    const OperatorState* op = nullptr;
    opforge::Node* node = nullptr;
    // Indexed by port and then by instance.
    std::vector<std::vector<Value*>> outputs;
  };
  using InputFinder = absl::FunctionRef<Value*(Position)>;

  const Built* Find(const OperatorState* op) const;
  Value* ValueOf(const Source& source) const;
  absl::Status ClaimName(const std::string& name,
                         opforge::SourceLocation where);
  absl::Status DeclareType(const std::optional<TensorDesc>& desc, Value& value);

  absl::Status AddWithSources(const OperatorState& root);
  absl::Status AddOperator(const OperatorState& op);
  Built& Begin(const OperatorState& op);
  absl::Status AddLeaf(Built& built);
  absl::Status AddNode(Built& built, InputFinder find_input);
  absl::Status AddControlInputs(const Built& built);
  absl::Status AddOutput(const GraphState::Output& output);
  absl::Status AddEnd(OperatorState& op);
  void MarkInputs();
  absl::Status Finish(const Built& built);

  opforge::Graph& ir_;
  FormatFlow& formats_;
  const GraphBuilder* outer_;
  // Each operator comes after its sources.
  std::vector<std::unique_ptr<Built>> order_;
  opforge::HashMap<const OperatorState*, const Built*> built_;
  opforge::HashMap<std::string, opforge::SourceLocation> names_;
};

const GraphBuilder::Built* GraphBuilder::Find(const OperatorState* op) const {
  for (const auto* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->built_.find(op);
    if (found != scope->built_.end()) return found->second;
  }
  return nullptr;
}

Value* GraphBuilder::ValueOf(const Source& source) const {
  if (source.op == nullptr) return nullptr;
  return Find(source.op)->outputs[source.output.port][source.output.instance];
}

absl::Status GraphBuilder::ClaimName(const std::string& name,
                                     opforge::SourceLocation where) {
  if (name.empty()) return absl::OkStatus();
  const auto [claim, is_new] = names_.try_emplace(name, where);
  if (is_new) return absl::OkStatus();
  return AtLine(where, Invalid("the name '", name, "' is taken, at ",
                               claim->second.ToString()));
}

absl::Status GraphBuilder::DeclareType(const std::optional<TensorDesc>& desc,
                                       Value& value) {
  if (!desc) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(opforge::ValueType type,
                           ToValueType(*desc, ir_.dim_table()));
  value.DeclareType(std::move(type));
  formats_.Describe(value, FormatOf(*desc));
  return absl::OkStatus();
}

// Adds the operator after everything that it depends on. A chain may be too
// long for recursion, so this keeps a stack of its own.
absl::Status GraphBuilder::AddWithSources(const OperatorState& root) {
  struct Visit {
    const OperatorState* op;
    std::vector<Source> sources;
    size_t next = 0;
  };
  if (Find(&root) != nullptr) return absl::OkStatus();
  std::vector<Visit> stack = {{&root, SourcesOf(root)}};
  opforge::HashSet<const OperatorState*> started;
  started.insert(&root);
  while (!stack.empty()) {
    Visit& visit = stack.back();
    if (visit.next == visit.sources.size()) {
      OPFORGE_RETURN_IF_ERROR(AddOperator(*visit.op));
      stack.pop_back();
      continue;
    }
    const Source source = visit.sources[visit.next++];
    if (Find(source.op) != nullptr) continue;
    if (!started.insert(source.op).second) {
      return Blame(
          *visit.op, source.where,
          Invalid("its edge from ", source.op->Describe(), " closes a cycle"));
    }
    stack.push_back({source.op, SourcesOf(*source.op)});
  }
  return absl::OkStatus();
}

GraphBuilder::Built& GraphBuilder::Begin(const OperatorState& op) {
  Built& built = *order_.emplace_back(std::make_unique<Built>());
  built.op = &op;
  for (size_t port = 0; port < op.outputs.size(); ++port) {
    built.outputs.emplace_back(op.outputs.slots(port).size());
  }
  built_[&op] = &built;
  return built;
}

absl::Status GraphBuilder::AddOperator(const OperatorState& op) {
  OPFORGE_RETURN_IF_ERROR(op.error());
  if (op.op == nullptr) return Invalid("an operator of the graph is empty");
  OPFORGE_RETURN_IF_ERROR(ClaimName(op.name, op.where));
  Built& built = Begin(op);
  if (op.is_data() || op.is_const()) return Blame(op, op.where, AddLeaf(built));
  OPFORGE_RETURN_IF_ERROR(AddNode(
      built, [&](Position at) { return ValueOf(op.inputs.at(at).source); }));
  return AddControlInputs(built);
}

absl::Status GraphBuilder::AddLeaf(Built& built) {
  const OperatorState& op = *built.op;
  if (!SourcesOf(op).empty()) return Invalid("nothing may be connected to it");
  if (op.outputs.All().size() != 1) return Invalid("it must have one output");
  const Position output = op.outputs.All()[0];
  Value& value = *(built.at(output) = ir_.AddValue(op.name));
  value.metadata() = op.outputs.at(output).metadata;
  if (op.is_data()) return DeclareType(op.OutputDesc(output), value);
  const opforge::Tensor& elements = op.attr("value").AsTensor();
  if (!elements.has_value()) return Invalid("attribute 'value' is not set");
  value.SetConstant(elements);
  formats_.Describe(value,
                    FormatOf(op.OutputDesc(output).value_or(TensorDesc())));
  return absl::OkStatus();
}

absl::Status GraphBuilder::AddNode(Built& built, InputFinder find_input) {
  const OperatorState& op = *built.op;
  const auto blame = [&](const absl::Status& status) {
    return Blame(op, op.where, status);
  };
  const opforge::Op& ir_op = ir_.FindOp(op.op->domain, op.op->name);
  OPFORGE_RETURN_IF_ERROR(blame(ir_op.lookup_status));
  if (ir_op.spec != op.op->spec) {
    return blame(Invalid("the op was redeclared after this was created"));
  }
  absl::StatusOr<FlatPorts> in = Flatten(op.inputs, ir_op);
  absl::StatusOr<FlatPorts> out = Flatten(op.outputs, ir_op);
  OPFORGE_RETURN_IF_ERROR(blame(in.ok() ? out.status() : in.status()));

  std::vector<Value*> inputs;
  for (const Position at : in->positions) {
    inputs.push_back(find_input(at));
    if (inputs.back() == nullptr &&
        op.inputs.spec(at.port).arity != Arity::kOptional) {
      return blame(
          Invalid("input '", op.inputs.NameAt(at), "' is not connected"));
    }
  }
  std::vector<Value*> outputs;
  const bool has_one_output = op.outputs.Main().size() == 1;
  for (const Position at : out->positions) {
    const opforge::PortSpec& port = op.outputs.spec(at.port);
    const bool is_optional = port.arity == Arity::kOptional &&
                             !port.required.Contains(ir_op.version);
    if (!is_optional || op.outputs.at(at).is_used) {
      const bool is_plain =
          op.name.empty() || (has_one_output && outputs.empty());
      built.at(at) = ir_.AddValue(
          is_plain ? op.name
                   : absl::StrCat(op.name, ":", op.outputs.NameAt(at)));
      built.at(at)->metadata() = op.outputs.at(at).metadata;
      OPFORGE_RETURN_IF_ERROR(
          blame(DeclareType(op.OutputDesc(at), *built.at(at))));
    }
    outputs.push_back(built.at(at));
  }
  // A dynamic port takes whatever the other ports leave of the total, so beside
  // one, the nulls have to stay.
  if (in->dynamic_counts.empty()) DropTrailingNulls(inputs);
  if (out->dynamic_counts.empty()) DropTrailingNulls(outputs);

  built.node = ir_.AddNode(ir_op, inputs, outputs, op.name, op.where);
  built.node->metadata() = op.metadata;
  if (in->dynamic_counts.size() > 1 || out->dynamic_counts.size() > 1) {
    built.node->SetDynamicCounts(in->dynamic_counts, out->dynamic_counts);
  }
  for (int i = 0; i < built.node->num_inputs(); ++i) {
    const TensorDesc* desc = op.inputs.at(in->positions[i]).desc.get();
    if (desc != nullptr)
      formats_.DescribeInput(*built.node, i, FormatOf(*desc));
  }
  return CopyAttrs(op, *built.node);
}

absl::Status GraphBuilder::AddControlInputs(const Built& built) {
  for (const Source& source : built.op->control_inputs) {
    opforge::Node* before = Find(source.op)->node;
    // An input or a constant is there from the start.
    if (before == nullptr) continue;
    if (&before->graph() != &ir_) {
      return Blame(*built.op, source.where,
                   Invalid("its control input belongs to an outer graph"));
    }
    built.node->AddControlInput(before);
  }
  return absl::OkStatus();
}

absl::Status GraphBuilder::AddOutput(const GraphState::Output& output) {
  OPFORGE_RETURN_IF_ERROR(AddWithSources(*output.source.op));
  Value& value = *ValueOf(output.source);
  if (!output.name.empty() && output.name != value.name()) {
    if (value.producer() == nullptr || value.is_output() ||
        &value.graph() != &ir_) {
      return AtLine(output.source.where,
                    Invalid("output '", output.name, "' has the name '",
                            value.name(), "' already"));
    }
    OPFORGE_RETURN_IF_ERROR(ClaimName(output.name, output.source.where));
    value.set_name(output.name);
  }
  ir_.AddOutput(&value);
  return absl::OkStatus();
}

absl::Status GraphBuilder::AddEnd(OperatorState& op) {
  std::vector<Source> outputs;
  for (const Position at : op.outputs.Main()) {
    outputs.push_back(op.Use(at, op.where));
  }
  OPFORGE_RETURN_IF_ERROR(AddWithSources(op));
  for (const Source& output : outputs) ir_.AddOutput(ValueOf(output));
  return absl::OkStatus();
}

void GraphBuilder::MarkInputs() {
  std::vector<std::pair<int64_t, Value*>> inputs;
  for (const auto& built : order_) {
    const OperatorState& op = *built->op;
    if (!op.is_data()) continue;
    inputs.emplace_back(op.attrs.contains("index")
                            ? op.attr("index").AsInt()
                            : static_cast<int64_t>(inputs.size()),
                        built->at(op.outputs.All()[0]));
  }
  std::stable_sort(
      inputs.begin(), inputs.end(),
      [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const auto& input : inputs) ir_.MarkInput(input.second);
}

// Builds the node's subgraphs, and verifies it. This comes last, because a
// subgraph may use any value of the graph around it.
absl::Status GraphBuilder::Finish(const Built& built) {
  if (built.node == nullptr) return absl::OkStatus();
  const OperatorState& op = *built.op;
  for (const opforge::SubgraphSpec& spec : built.node->op().subgraphs) {
    for (const GraphState* subgraph : op.subgraphs.at(spec.name)) {
      if (subgraph == nullptr && !spec.dynamic &&
          !spec.IsRequiredIn(built.node->op().version))
        continue;
      if (subgraph == nullptr || ir_.depth() >= opforge::kMaxNesting) {
        return Blame(
            op, op.where,
            Invalid("subgraph '", spec.name, "' ",
                    subgraph == nullptr ? "is not set" : "is nested too deep"));
      }
      opforge::Graph& ir = built.node->AddSubgraph(spec.name);
      if (!subgraph->name.empty()) ir.set_name(subgraph->name);
      OPFORGE_RETURN_IF_ERROR(
          GraphBuilder(ir, formats_, this).Build(*subgraph));
    }
  }
  return Blame(op, op.where, opforge::VerifyStructure(*built.node));
}

absl::Status GraphBuilder::Build(const GraphState& graph) {
  OPFORGE_RETURN_IF_ERROR(graph.error());
  ir_.metadata() = graph.metadata;
  for (const OperatorState* op : graph.inputs) {
    if (op->is_data()) OPFORGE_RETURN_IF_ERROR(AddWithSources(*op));
  }
  for (const GraphState::Output& output : graph.outputs) {
    OPFORGE_RETURN_IF_ERROR(AddOutput(output));
  }
  for (const OperatorState* op : graph.targets) {
    OPFORGE_RETURN_IF_ERROR(AddWithSources(*op));
  }
  if (graph.outputs.empty() && graph.targets.empty()) {
    for (OperatorState* op : FindEnds(graph))
      OPFORGE_RETURN_IF_ERROR(AddEnd(*op));
    if (ir_.nodes().empty() && ir_.outputs().empty()) {
      return Invalid("graph '", graph.name, "' has no outputs");
    }
  }
  MarkInputs();
  for (const auto& built : order_) OPFORGE_RETURN_IF_ERROR(Finish(*built));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Value*>> GraphBuilder::BuildAlone(
    const OperatorState& op) {
  OPFORGE_RETURN_IF_ERROR(op.error());
  if (op.op == nullptr) return Invalid("the operator is empty");
  Built& built = Begin(op);
  if (op.is_data() || op.is_const()) {
    OPFORGE_RETURN_IF_ERROR(Blame(op, op.where, AddLeaf(built)));
    MarkInputs();
  } else {
    absl::Status status;
    OPFORGE_RETURN_IF_ERROR(AddNode(built, [&](Position at) -> Value* {
      if (!op.HasInput(at)) return nullptr;
      if (const opforge::Tensor* elements = op.InputElements(at)) {
        Value* constant = ir_.AddConstant(op.inputs.NameAt(at), *elements);
        formats_.Describe(*constant,
                          FormatOf(op.InputDesc(at).value_or(TensorDesc())));
        return constant;
      }
      Value* input = ir_.AddInput(op.inputs.NameAt(at), {});
      status.Update(DeclareType(op.InputDesc(at), *input));
      return input;
    }));
    OPFORGE_RETURN_IF_ERROR(Blame(op, op.where, status));
    OPFORGE_RETURN_IF_ERROR(Finish(built));
    // Inference is about to replace the outputs' descriptions.
    for (Value* output : built.node->outputs()) {
      if (output != nullptr) output->DeclareType({});
    }
  }
  std::vector<Value*> outputs;
  for (const Position at : op.outputs.All()) outputs.push_back(built.at(at));
  return outputs;
}

}  // namespace

absl::Status BuildGraph(const GraphState& graph, opforge::Graph& ir,
                        FormatFlow& formats) {
  for (const auto& [domain, version] : graph.opsets) {
    ir.SetOpset(domain, version);
  }
  OPFORGE_RETURN_IF_ERROR(GraphBuilder(ir, formats, nullptr).Build(graph));
  // Each node has been verified, but a cycle through a subgraph shows only now.
  OPFORGE_RETURN_IF_ERROR(opforge::VerifyStructure(ir));
  return formats.Carry(ir);
}

absl::StatusOr<std::vector<Value*>> BuildAlone(const OperatorState& op,
                                               opforge::Graph& ir,
                                               FormatFlow& formats) {
  OPFORGE_ASSIGN_OR_RETURN(std::vector<Value*> outputs,
                           GraphBuilder(ir, formats, nullptr).BuildAlone(op));
  OPFORGE_RETURN_IF_ERROR(opforge::VerifyStructure(ir));
  OPFORGE_RETURN_IF_ERROR(formats.Carry(ir));
  return outputs;
}

}  // namespace ge
