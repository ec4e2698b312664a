#include "graph/ir/instantiate.h"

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
      if (call.input(i) == nullptr) LeaveOut(*inputs[i]);
    }
  }

 private:
  Node& AddNode(const Node& node, absl::Span<Value* const> inputs,
                absl::Span<Value* const> outputs, Graph& to) override {
    // A generated name holds the id, which differs from call to call.
    return *to.AddNode(node.op(), inputs, outputs, node.name(),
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

TemporaryBody::TemporaryBody(const Function& function, const Node& call)
    : caller_(call.graph()),
      first_value_id_(caller_.value_id_limit()),
      first_node_id_(caller_.node_id_limit()),
      body_(Instantiate(function, call)) {}

TemporaryBody::~TemporaryBody() {
  GraphCopier::SetNextIds(caller_, first_value_id_, first_node_id_);
}

}  // namespace opforge
