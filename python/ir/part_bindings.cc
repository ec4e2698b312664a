#include <memory>
#include <utility>
#include <vector>

#include "graph/status.h"
#include "passes/parts.h"
#include "python/ir/classes.h"

namespace opforge::python {
namespace {

nb::object DescribePart(const Access& access, const Part& part,
                        nb::handle label) {
  return FromIrModule("Part")(access.WrapAll(part.nodes),
                              access.WrapAll(part.inputs),
                              access.WrapAll(part.outputs), label);
}

nb::list PartitionGraph(const GraphRef& self, nb::handle label_of,
                        bool connected) {
  const Access access(self.model, Access::To::kOwn);
  access.RequireTypes();
  const Graph& graph = access.Get(self);
  // A label may be any key of a dict. The library gets its number.
  nb::list labels;
  const nb::dict numbers;
  const auto number_of = [&](const Node& node) {
    const nb::object label = label_of(access.Wrap(&node));
    const auto number =
        nb::cast<size_t>(numbers.attr("setdefault")(label, labels.size()));
    if (number == labels.size()) labels.append(label);
    return static_cast<int>(number);
  };
  return ListOf(Unwrap(Partition(graph, number_of, {.connected = connected})),
                [&](const Part& part) {
                  return DescribePart(access, part, labels[part.label]);
                });
}

nb::object PartWith(const GraphRef& self, nb::handle nodes) {
  const nb::list given = OneOrMore(nodes, "nodes");
  const Access access(self.model, Access::To::kOwn);
  return DescribePart(access, Unwrap(PartOf(access.ToNodes(given))),
                      nb::none());
}

std::vector<Value*> ReadBoundary(const Access& access, const Graph& graph,
                                 const nb::list& given) {
  std::vector<Value*> values;
  for (const nb::handle each : given) {
    if (!nb::isinstance<nb::str>(each)) {
      values.push_back(&access.ToValue(each));
    } else if (Value* named = graph.FindValue(ReadText(each))) {
      values.push_back(named);
    } else {
      Raise(Invalid("the graph has no value '", ReadText(each), "'"));
    }
  }
  return values;
}

GraphRef ExtractBetween(const GraphRef& self, nb::handle inputs,
                        nb::handle outputs) {
  const nb::list given_inputs = OneOrMore(inputs, "inputs");
  const nb::list given_outputs = OneOrMore(outputs, "outputs");
  const Access access(self.model, Access::To::kOwn);
  const Graph& graph = access.Get(self);
  const std::vector<Value*> from = ReadBoundary(access, graph, given_inputs);
  const std::vector<Value*> to = ReadBoundary(access, graph, given_outputs);
  return Adopt(Unwrap(WithoutGil([&] { return Extract(from, to); })));
}

nb::list ExtractParts(const GraphRef& self, nb::handle objects) {
  const nb::list given = ItemsOf(objects, "parts");
  const Access access(self.model, Access::To::kOwn);
  std::vector<Part> parts;
  for (const nb::handle part : given) {
    if (!nb::isinstance(part, FromIrModule("Part"))) {
      RaiseUsage(absl::StrCat("expected a Part, not ", TypeNameOf(part)));
    }
    const auto field = [&](const char* name) {
      return ItemsOf(part.attr(name), name);
    };
    parts.push_back({access.ToNodes(field("nodes")),
                     access.ToValues(field("inputs")),
                     access.ToValues(field("outputs"))});
  }
  nb::list graphs;
  for (auto& graph : Unwrap(WithoutGil([&] { return Extract(parts); }))) {
    graphs.append(Adopt(std::move(graph)));
  }
  return graphs;
}

}  // namespace

void BindParts(nb::class_<GraphRef>& graph) {
  using nb::arg;
  graph
      .def(
          "partition", &PartitionGraph, arg("label_of"), nb::kw_only(),
          arg("connected") = PartitionOptions().connected,
          R"(Divides the nodes into parts, by the label that `label_of` gives each.

The parts come in an order in which they can run. With `connected` off, parts
that can run side by side are joined.)")
      .def("part_of", &PartWith, arg("nodes"),
           "The part with these nodes. No path may leave them and enter again.")
      .def("extract", &ExtractBetween, arg("inputs"), arg("outputs"),
           "A graph of its own that computes `outputs` from `inputs`, which "
           "are values or their names.")
      .def("extract_parts", &ExtractParts, arg("parts"),
           "A graph of its own for each part.");
}

}  // namespace opforge::python
