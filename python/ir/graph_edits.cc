#include <string>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/status.h"
#include "passes/match.h"
#include "python/ir/builder.h"
#include "python/ir/classes.h"

namespace opforge::python {
namespace {

nb::object AddInputTo(const GraphRef& self, nb::handle name, nb::handle dtype,
                      nb::handle shape, nb::handle default_array) {
  const Access access(self.model, Access::To::kOwn);
  Graph& graph = access.Get(self);
  std::string text = ReadName(name);
  for (const Value* input : graph.inputs()) {
    if (input->name() == text) {
      Raise(Invalid("the graph has an input '", text, "' already"));
    }
  }
  ValueType type = ReadType(dtype, shape, graph.dim_table());
  Tensor tensor;
  if (!default_array.is_none())
    tensor = ReadConstant(default_array, type.dtype);
  Value* input = graph.AddInput(std::move(text), std::move(type));
  if (tensor.has_value()) input->SetConstant(std::move(tensor));
  return access.Wrap(input);
}

void AddOutputTo(const GraphRef& self, nb::handle value, nb::handle name) {
  const Access access(self.model, Access::To::kOwn);
  Graph& graph = access.Get(self);
  Value& output = access.ToValue(value, graph);
  if (!name.is_none()) {
    std::string text = ReadName(name);
    if (text != output.name() && (output.is_input() || output.is_output())) {
      Raise(Invalid("callers know '", output.name(),
                    "' by that name; add an Identity to give it a second"));
    }
    output.set_name(std::move(text));
  }
  graph.AddOutput(&output);
}

void SetInputsOf(const GraphRef& self, nb::handle values) {
  const nb::list given = ItemsOf(values, "inputs");
  const Access access(self.model, Access::To::kOwn);
  Graph& graph = access.Get(self);
  const std::vector<Value*> inputs = access.ToValues(given);
  HashSet<const Value*> listed;
  for (const Value* input : inputs) {
    if (&input->graph() != &graph || input->producer() != nullptr) {
      Raise(Invalid("'", input->name(),
                    "' is not an input or a constant of this graph"));
    }
    if (!listed.insert(input).second) {
      Raise(Invalid("'", input->name(), "' is listed twice"));
    }
  }
  for (const Value* input : graph.inputs()) {
    if (!listed.contains(input) && !input->is_constant() && IsUsed(input)) {
      Raise(Invalid("the input '", input->name(), "' is still in use"));
    }
  }
  graph.SetInputs(inputs);
  RemoveFromGraph(access, graph, {});
}

void SetOutputsOf(const GraphRef& self, nb::handle values) {
  const nb::list given = ItemsOf(values, "outputs");
  const Access access(self.model, Access::To::kOwn);
  Graph& graph = access.Get(self);
  std::vector<Value*> outputs;
  for (const nb::handle value : given) {
    outputs.push_back(&access.ToValue(value, graph));
  }
  graph.SetOutputs(std::move(outputs));
}

// Whether it is one of `nodes`, or lies in a subgraph of one.
bool IsAmong(const Node* node, const HashSet<const Node*>& nodes) {
  while (node != nullptr && !nodes.contains(node))
    node = node->graph().parent();
  return node != nullptr;
}

void RemoveNodesOf(const GraphRef& self, nb::handle objects) {
  const nb::list given = OneOrMore(objects, "nodes");
  const Access access(self.model, Access::To::kOwn);
  Graph& graph = access.Get(self);
  const std::vector<Node*> nodes = access.ToNodes(given);
  HashSet<const Node*> doomed;
  for (const Node* node : nodes) doomed.insert(node);
  for (const Node* node : nodes) {
    if (&node->graph() != &graph) {
      Raise(Invalid(node->Describe(), " is not in graph '", graph.name(), "'"));
    }
    for (const Value* output : node->outputs()) {
      if (output == nullptr) continue;
      bool is_needed = output->is_output() || output->is_pinned();
      for (const Use& use : output->uses()) {
        is_needed |= !IsAmong(use.node, doomed);
      }
      if (is_needed) {
        Raise(Invalid("cannot remove ", node->Describe(), ": '", output->name(),
                      "' is still in use"));
      }
    }
  }
  RemoveFromGraph(access, graph, nodes);
}

}  // namespace

void BindGraphEdits(nb::class_<GraphRef>& graph) {
  using nb::arg;
  graph
      .def_prop_rw("inputs",
                   Getter<GraphRef>([](const Access& access, Graph& self) {
                     return access.WrapAll(self.inputs());
                   }),
                   &SetInputsOf,
                   "Assign to it to reorder or drop inputs. One that has a "
                   "default stays as a constant.")
      .def_prop_rw("outputs",
                   Getter<GraphRef>([](const Access& access, Graph& self) {
                     return access.WrapAll(self.outputs());
                   }),
                   &SetOutputsOf)
      .def("add_input", &AddInputTo, arg("name"), arg("dtype").none(),
           arg("shape") = nb::none(), nb::kw_only(),
           arg("default") = nb::none(),
           "Adds an input. A dim is a size, a name, an expression or None.")
      .def("add_output", &AddOutputTo, arg("value"), arg("name") = nb::none(),
           "Makes `value` the next output, and renames it if `name` is given.")
      .def("remove", &RemoveNodesOf, arg("nodes"),
           R"(Removes a node, or several, whose outputs nothing else uses.

Each call takes time in proportion to the graph, so remove many nodes at once.)");
}

}  // namespace opforge::python
