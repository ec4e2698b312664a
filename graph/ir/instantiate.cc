#include "graph/ir/instantiate.h"

#include <algorithm>

#include "graph/base/hash_table.h"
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

class BodyCopier {
 public:
  BodyCopier(const Function& function, const Node& call)
      : function_(function), call_(call) {
    const absl::Span<Value* const> inputs = function.body->inputs();
    for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
      if (call.input(i) == nullptr) copies_[inputs[i]] = nullptr;
    }
  }

  void Copy(const Graph& from, Graph& to) {
    for (const auto& value : from.values()) {
      if (!copies_.contains(value.get())) CopyValue(*value, to);
    }
    for (const Value* input : from.inputs()) {
      if (copies_[input] != nullptr) to.MarkInput(copies_[input]);
    }
    for (const auto& node : from.nodes()) CopyNode(*node, to);
    for (const Value* output : from.outputs()) {
      Value* copy = copies_[output];
      to.AddOutput(copy != nullptr ? copy : to.AddValue(output->name()));
    }
  }

 private:
  void CopyValue(const Value& value, Graph& to) {
    Value* copy = copies_[&value] = to.AddValue(value.name());
    if (value.declared_type() != nullptr) {
      copy->DeclareType(*value.declared_type());
    }
    if (value.is_constant()) copy->ShareConstant(value);
  }

  std::vector<Value*> CopiesOf(absl::Span<Value* const> values) {
    std::vector<Value*> copies;
    for (const Value* value : values) copies.push_back(copies_[value]);
    return copies;
  }

  // The call's value, or else the function's default, or else none.
  AttrValue Dereference(const AttrValue& value) const {
    if (value.kind() != AttrKind::kReference) return value;
    const Attribute* attr = FindAttribute(call_.attrs(), value.AsString());
    if (attr == nullptr)
      attr = FindAttribute(function_.attrs, value.AsString());
    return attr == nullptr ? AttrValue() : attr->value;
  }

  void CopyNode(const Node& node, Graph& to) {
    Node& copy =
        *to.AddNode(node.op(), CopiesOf(node.inputs()),
                    CopiesOf(node.outputs()), node.name(), node.location());
    for (const Attribute& attr : node.attrs()) {
      const AttrValue value = Dereference(attr.value);
      if (value.has_value()) copy.SetAttr(attr.name, value);
    }
    const absl::Span<const int> inputs = node.dynamic_input_counts();
    const absl::Span<const int> outputs = node.dynamic_output_counts();
    if (!inputs.empty() || !outputs.empty()) {
      copy.SetDynamicCounts({inputs.begin(), inputs.end()},
                            {outputs.begin(), outputs.end()});
    }
    for (const Node::Subgraph& subgraph : node.subgraphs()) {
      Copy(*subgraph.graph, copy.AddSubgraph(subgraph.name));
    }
  }

  const Function& function_;
  const Node& call_;
  HashMap<const Value*, Value*> copies_;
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
  std::unique_ptr<Graph> copy = body.NewDetachedGraph(function.name);
  BodyCopier(function, call).Copy(body, *copy);
  return copy;
}

}  // namespace opforge
