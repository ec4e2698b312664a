#include "parser/models/loadable.h"

#include <algorithm>
#include <utility>

#include "graph/base/hash_table.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "parser/native/codec.h"

namespace opforge {
namespace {

bool IsInScope(const Value& value, const Graph& graph) {
  const Graph* scope = &graph;
  while (scope != &value.graph() && scope->parent() != nullptr) {
    scope = &scope->parent()->graph();
  }
  return scope == &value.graph();
}

// The limits are those of the stored format, which ONNX's reader shares.
class LoadableCheck : public native_format::Codec {
 public:
  void CheckModel(const Graph& graph) {
    CheckGraph(graph);
    HashSet<std::pair<absl::string_view, absl::string_view>> names;
    for (const auto& function : graph.functions()) {
      Within("function", function->name, [&] {
        if (!names.insert({function->domain, function->name}).second) {
          Fail("it is defined twice");
        }
        CheckGraph(*function->body);
      });
    }
  }

 private:
  void CheckGraph(const Graph& graph) {
    if (!CheckDepth(graph)) return;
    HashSet<const Value*> inputs;
    for (const Value* input : graph.inputs()) {
      if (&input->graph() != &graph) {
        Fail("input '", input->name(), "' belongs to another graph");
      }
      if (!inputs.insert(input).second) FailAsDefinedTwice(*input);
    }
    for (const auto& value : graph.values()) {
      if (value->producer() != nullptr &&
          (value->is_input() || value->is_constant())) {
        FailAsDefinedTwice(*value);
      }
      Within("value", value->name(), [&] { CheckValue(*value); });
    }
    CheckScope(graph.outputs(), graph);
    for (const auto& node : graph.nodes()) {
      CheckNode(*node);
      if (!ok()) return;
    }
  }

  void CheckValue(const Value& value) {
    CheckShape(value.type().shape);
    if (value.declared_type() != nullptr) {
      CheckShape(value.declared_type()->shape);
    }
    const Tensor* tensor = value.loaded_constant();
    if (tensor != nullptr && !tensor->has_value()) {
      Fail("it is a constant with no tensor");
    }
  }

  void CheckScope(absl::Span<Value* const> values, const Graph& graph) {
    for (const Value* value : values) {
      if (value == nullptr || IsInScope(*value, graph)) continue;
      Fail("value '", value->name(),
           "' belongs to a graph that is not around it");
    }
  }

  void CheckNode(const Node& node) {
    if (!ok()) return;
    LoadableCheck own;
    own.CheckPorts(node);
    for (const Node::Subgraph& subgraph : node.subgraphs()) {
      own.CheckGraph(*subgraph.graph);
    }
    if (!own.ok()) Check(WithContext(node.Describe(), own.status()));
  }

  void CheckPorts(const Node& node) {
    if (node.op().name.empty()) Fail("its op has no name");
    CheckScope(node.inputs(), node.graph());
    for (const Value* output : node.outputs()) {
      if (output == nullptr) continue;
      if (&output->graph() != &node.graph()) {
        Fail("its output '", output->name(), "' belongs to another graph");
      } else if (output->producer() != &node ||
                 node.output(output->output_index()) != output) {
        FailAsDefinedTwice(*output);
      }
    }
    for (const Node* first : node.control_inputs()) {
      if (&first->graph() == &node.graph()) continue;
      Fail("it has a control input from another graph");
    }
    CheckDynamicCounts(node);
    CheckAttributes(node.attrs().size(), 0);
  }
};

}  // namespace

absl::Status VerifyModel(const Graph& graph) {
  OPFORGE_RETURN_IF_ERROR(VerifyStructure(graph));
  for (const auto& function : graph.functions()) {
    const absl::Status status = VerifyStructure(*function->body);
    if (status.ok()) continue;
    return WithContext(absl::StrCat("function '", function->name, "'"), status);
  }
  return absl::OkStatus();
}

absl::Status CheckLoadable(const Graph& graph) {
  LoadableCheck check;
  check.CheckModel(graph);
  return check.status();
}

}  // namespace opforge
