#include "graph/ir/instantiate.h"

#include <string>
#include <vector>

#include "graph/ir/graph_copier.h"
#include "graph/status.h"

namespace opforge {
namespace {

const Attribute* FindAttribute(absl::Span<const Attribute> attrs,
                               absl::string_view name) {
  for (const Attribute& attr : attrs) {
    if (attr.name == name) return &attr;
  }
  return nullptr;
}

class BodyCopier final : public GraphCopier {
 public:
  BodyCopier(const Function& function, const Node& call)
      : function_(function), call_(call) {
    const absl::Span<Value* const> inputs = function.body->inputs();
    for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
      if (call.input(i) == nullptr) Bind(*inputs[i], nullptr);
    }
  }

  // Adds the body to the call's own graph, where it defines `outputs`, which
  // were the call's.
  void Inline(absl::Span<Value* const> outputs) {
    const Graph& body = *function_.body;
    Graph& graph = call_.graph();
    prefix_ = call_.name() + "/";
    for (size_t i = 0; i < body.inputs().size(); ++i) {
      Bind(*body.inputs()[i], call_.input(static_cast<int>(i)));
    }
    std::vector<size_t> passed_on;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Value& result = *body.outputs()[i];
      if (outputs[i] == nullptr) continue;
      if (result.producer() != nullptr && !IsBound(result)) {
        Bind(result, outputs[i]);
        outputs[i]->metadata().Inherit(result.metadata());
      } else {
        passed_on.push_back(i);
      }
    }
    // Otherwise one that a subgraph reads first would be copied into that.
    for (const auto& value : body.values()) CopyOf(value.get(), graph);
    const size_t first_copy = graph.nodes().size();
    for (const auto& node : body.nodes()) CopyNode(*node, graph);
    for (const size_t i : passed_on) {
      graph.AddNode(graph.FindOp(kOnnxDomain, "Identity"),
                    {CopyOf(body.outputs()[i], graph)}, {outputs[i]},
                    prefix_ + outputs[i]->name());
    }
    for (const auto& copy : graph.nodes().subspan(first_copy)) {
      copy->metadata().Inherit(call_.metadata());
    }
  }

 private:
  Node& AddNode(const Node& node, absl::Span<Value* const> inputs,
                absl::Span<Value* const> outputs, Graph& to) override {
    // A generated name holds the id, which differs from call to call.
    return *to.AddNode(node.op(), inputs, outputs, prefix_ + node.name(),
                       node.location());
  }

  // The call's value, or else the function's default, or else none.
  AttrValue CopyAttr(const AttrValue& value) override {
    if (value.kind() != AttrKind::kReference) return value;
    const Attribute* attr = FindAttribute(call_.attrs(), value.AsString());
    if (attr == nullptr) {
      attr = FindAttribute(function_.attrs, value.AsString());
    }
    return attr == nullptr ? AttrValue() : attr->value;
  }

  const Function& function_;
  const Node& call_;
  // Goes before the name of each node.
  std::string prefix_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Graph>> Instantiate(const Function& function,
                                                   const Node& call) {
  const Graph& body = *function.body;
  if (call.inputs().size() > body.inputs().size() ||
      call.outputs().size() > body.outputs().size()) {
    return Invalid("it has ", call.num_inputs(), " input(s) and ",
                   call.num_outputs(), " output(s), but the function has ",
                   body.inputs().size(), " and ", body.outputs().size());
  }
  std::unique_ptr<Graph> copy =
      GraphCopier::NewGraphBeside(body, function.name);
  BodyCopier(function, call).Copy(body, *copy);
  return copy;
}

void InlineFunctions(Graph& graph) {
  std::vector<Node*> calls;
  // The nodes of a body are appended, and so are visited in their turn.
  for (size_t i = 0; i < graph.nodes().size(); ++i) {
    Node& node = *graph.nodes()[i];
    for (const Node::Subgraph& subgraph : node.subgraphs()) {
      InlineFunctions(*subgraph.graph);
    }
    const Function* function =
        graph.FindFunction(node.op().domain, node.op().name);
    if (node.op().is_declared() || function == nullptr) continue;
    const std::vector<Value*> outputs(node.outputs().begin(),
                                      node.outputs().end());
    for (int output = 0; output < node.num_outputs(); ++output) {
      node.SetOutput(output, nullptr);
    }
    BodyCopier(*function, node).Inline(outputs);
    calls.push_back(&node);
  }
  graph.RemoveNodes(calls);
}

TemporaryBody::TemporaryBody(const Function& function, const Node& call)
    : caller_(call.graph()),
      first_value_id_(caller_.value_id_limit()),
      first_node_id_(caller_.node_id_limit()),
      body_(Instantiate(function, call)) {}

TemporaryBody::~TemporaryBody() {
  GraphCopier::SetNextIds(caller_, first_value_id_, first_node_id_);
}

}  // namespace opforge
