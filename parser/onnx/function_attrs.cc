#include "parser/onnx/function_attrs.h"

#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "graph/base/hash_table.h"
#include "parser/onnx/attributes.h"

namespace opforge::onnx_format {
namespace {

std::string TwinName(absl::string_view name, AttrKind kind) {
  return absl::StrCat(name, " as ", AttrKindName(kind));
}

class TwinAdder {
 public:
  // `owner` is the function that `graph` is in, or null.
  void Scan(const Graph& graph, Function* owner) {
    for (const auto& node : graph.nodes()) {
      const Op& op = node->op();
      if (const Function* callee = graph.FindFunction(op.domain, op.name)) {
        calls_[callee].push_back({node.get(), owner});
      }
      if (owner != nullptr) RedirectReferences(*node, *owner);
      for (const Node::Subgraph& subgraph : node->subgraphs()) {
        Scan(*subgraph.graph, owner);
      }
    }
  }

  // A caller that passes on its own attribute needs a twin in turn.
  void Spread() {
    while (!pending_.empty()) {
      const auto [function, name, kind] = std::move(pending_.back());
      pending_.pop_back();
      const std::string twin = TwinName(name, kind);
      AttrValue fallback;
      for (const Attribute& attr : function->attrs) {
        if (attr.name == name) fallback = ToSpecKind(attr.value, kind);
      }
      function->attrs.push_back({twin, fallback});
      for (const Call& call : calls_[function]) {
        const AttrValue& given = call.node->attr(name);
        if (!given.has_value()) continue;
        call.node->SetAttr(twin, Twin(given, kind, call.owner));
      }
    }
  }

 private:
  struct Call {
    Node* node;
    Function* owner;
  };
  using Wanted = std::tuple<Function*, std::string, AttrKind>;

  AttrValue Twin(const AttrValue& value, AttrKind kind, Function* owner) {
    if (value.kind() != AttrKind::kReference || owner == nullptr) {
      return ToSpecKind(value, kind);
    }
    const Wanted wanted(owner, value.AsString(), kind);
    if (seen_.insert(wanted).second) pending_.push_back(wanted);
    return AttrValue::OfReference(TwinName(value.AsString(), kind));
  }

  void RedirectReferences(Node& node, Function& owner) {
    for (const Op::Attr& declared : node.op().attrs) {
      const AttrValue& value = node.attr(declared.name);
      if (value.kind() == AttrKind::kReference &&
          IsStoredAsOtherKind(declared.kind)) {
        node.SetAttr(declared.name, Twin(value, declared.kind, &owner));
      }
    }
  }

  HashMap<const Function*, std::vector<Call>> calls_;
  HashSet<Wanted> seen_;
  std::vector<Wanted> pending_;
};

}  // namespace

void AddTwinAttributes(Graph& graph) {
  if (graph.functions().empty()) return;
  TwinAdder adder;
  adder.Scan(graph, nullptr);
  for (const auto& function : graph.functions()) {
    adder.Scan(*function->body, function.get());
  }
  adder.Spread();
}

absl::string_view WithoutTwinSuffix(absl::string_view name) {
  for (int i = 0; i < static_cast<int>(AttrKind::kReference); ++i) {
    const auto kind = static_cast<AttrKind>(i);
    if (IsStoredAsOtherKind(kind) &&
        absl::ConsumeSuffix(&name, TwinName("", kind))) {
      break;
    }
  }
  return name;
}

}  // namespace opforge::onnx_format
