#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "python/ir/builder.h"
#include "python/ir/classes.h"
#include "python/ir/inference_bindings.h"

namespace opforge::python {
namespace {

void MakeGraph(GraphRef* self, nb::handle name, nb::handle opsets) {
  auto graph = std::make_unique<Graph>(ReadText(name));
  if (!opsets.is_none()) {
    for (const nb::handle item : AsDict(opsets, "opsets").items()) {
      int version = 0;
      if (!nb::try_cast(item[1], version) || version < 1) {
        RaiseUsage("the version of a domain must be an integer from 1 on");
      }
      const std::string domain = ReadText(item[0]);
      graph->SetOpset(domain.empty() ? kOnnxDomain : domain, version);
    }
  }
  new (self) GraphRef(Adopt(std::move(graph)));
}

void ListNodes(const Access& access, const Graph& graph, bool with_subgraphs,
               std::vector<Node*>& listed) {
  std::vector<Node*> order =
      TopologicalOrder(graph).value_or(std::vector<Node*>());
  if (order.empty()) {
    for (const auto& node : graph.nodes()) order.push_back(node.get());
  }
  for (Node* node : order) {
    if (access.IsRemoved(*node)) continue;
    listed.push_back(node);
    if (!with_subgraphs) continue;
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      ListNodes(access, *subgraph.graph, true, listed);
    }
  }
}

auto NodeLister(bool with_subgraphs) {
  return Getter<GraphRef>([with_subgraphs](const Access& access, Graph& graph) {
    std::vector<Node*> nodes;
    ListNodes(access, graph, with_subgraphs, nodes);
    return access.WrapAll(nodes);
  });
}

auto ValueLister(bool only_constants) {
  return Getter<GraphRef>([only_constants](const Access& access, Graph& graph) {
    std::vector<Value*> values;
    for (const auto& value : graph.values()) {
      if (access.IsRemoved(*value)) continue;
      if (only_constants && (!value->is_constant() || value->is_input()))
        continue;
      values.push_back(value.get());
    }
    return access.WrapAll(values);
  });
}

// Of the nodes or the values, the first of that name that was not removed.
template <typename Items>
nb::object FindByName(const Access& access, const Items& items,
                      nb::handle name) {
  const std::string wanted = ReadText(name);
  for (const auto& item : items) {
    if (item->name() == wanted && !access.IsRemoved(*item)) {
      return access.Wrap(item.get());
    }
  }
  return nb::none();
}

nb::dict ListOpsets(const Access& /*access*/, const Graph& graph) {
  nb::dict opsets;
  for (const auto& [domain, version] : graph.opsets()) {
    opsets[ToStr(domain)] = version;
  }
  return opsets;
}

nb::dict ListFunctions(const Access& access, const Graph& graph) {
  nb::dict functions;
  int index = 0;
  for (const auto& function : graph.functions()) {
    functions[ToStr(absl::StrCat(function->domain, "::", function->name))] =
        GraphRef{access.shared_model(), -1, index++};
  }
  return functions;
}

nb::str Summarize(const GraphRef& self) {
  const Access access(self.model, Access::To::kRead);
  const Graph* graph = access.Find(self);
  if (graph == nullptr) return ToStr("<removed Graph>");
  return ToStr(absl::StrCat("<Graph '", Printable(graph->name()), "' of ",
                            graph->nodes().size(), " node(s)>"));
}

}  // namespace

void BindGraph(nb::module_& module) {
  using nb::arg;
  BindValue(module);
  BindNode(module);
  BindPattern(module);
  auto graph = BindIrClass<GraphRef>(
      module, "Graph",
      R"(Nodes, and the values that flow between them. `load` gives one too.

`opsets` has the version of each domain. One that it lacks is at its newest.)");
  graph
      .def("__init__", &MakeGraph, arg("name") = "graph",
           arg("opsets") = nb::none())
      .def("__repr__", &Summarize)
      .def_prop_ro("opsets", Getter<GraphRef>(&ListOpsets))
      .def_prop_ro("functions", Getter<GraphRef>(&ListFunctions),
                   "The bodies of the model's functions, by 'domain::name'.")
      .def_prop_ro("parent",
                   Getter<GraphRef>([](const Access& access, Graph& self) {
                     return access.Wrap(self.parent());
                   }),
                   "The node that holds this subgraph, or None.")
      .def_prop_ro("nodes", NodeLister(/*with_subgraphs=*/false),
                   "Its own nodes, each after those that it needs.")
      .def("walk", NodeLister(/*with_subgraphs=*/true),
           "The same, with the nodes of its subgraphs after each node.")
      .def_prop_ro("values", ValueLister(/*only_constants=*/false))
      .def_prop_ro("constants", ValueLister(/*only_constants=*/true))
      .def(
          "find_node",
          [](const GraphRef& self, nb::handle name) {
            const Access access(self.model, Access::To::kRead);
            return FindByName(access, access.Get(self).nodes(), name);
          },
          arg("name"),
          "Scans its own nodes. It gives None if none has the name.")
      .def(
          "find_value",
          [](const GraphRef& self, nb::handle name) {
            const Access access(self.model, Access::To::kRead);
            return FindByName(access, access.Get(self).values(), name);
          },
          arg("name"), "The same, for a value.");
  BindBuilder(graph);
  BindGraphEdits(graph);
  BindInference(graph);
  BindPickling(module, graph);
  BindPasses(module, graph);
  BindParts(graph);
}

}  // namespace opforge::python
