#include <algorithm>
#include <string>
#include <utility>

#include "graph/status.h"
#include "python/ir/classes.h"
#include "runtime/has_kernel.h"

namespace opforge::python {
namespace {

// `port` is a flat position, or the name of a port.
// The position may be that of an optional input that the node leaves out.
int FindInputPosition(const Node& node, nb::handle port) {
  int position = -1;
  if (nb::isinstance<nb::str>(port)) {
    const std::string name = ReadText(port);
    const int index = node.op().FindInput(name);
    if (index >= 0) position = std::max(node.InputRange(index).begin, index);
  } else if (nb::try_cast(port, position) && position < 0) {
    position += node.num_inputs();
  }
  const auto limit =
      std::max<int64_t>(node.num_inputs() + 1, std::ssize(node.op().inputs));
  if (position < 0 || position >= limit) {
    Raise(Invalid(node.Describe(), " has no input ", nb::repr(port).c_str()));
  }
  return position;
}

void SetInputOf(const NodeRef& self, nb::handle port, nb::handle value) {
  const Access access(self.model, Access::To::kRewrite);
  Node& node = access.Get(self);
  const int position = FindInputPosition(node, port);
  Value* input =
      value.is_none() ? nullptr : &access.ToValue(value, node.graph());
  Rewriter* rewriter = access.model().rewriter;
  rewriter != nullptr ? rewriter->SetInput(node, position, input)
                      : node.SetInput(position, input);
}

void WriteAttr(const NodeRef& self, nb::handle name, nb::handle value) {
  const Access access(self.model, Access::To::kRewrite);
  Node& node = access.Get(self);
  if (value.is_none()) return node.RemoveAttr(ReadText(name));
  Attribute attr = ReadAttribute(node.op(), name, value);
  // Or a pass that sets what is set already would never come to rest.
  if (std::find(node.attrs().begin(), node.attrs().end(), attr) ==
      node.attrs().end()) {
    node.SetAttr(attr.name, std::move(attr.value));
  }
}

nb::object AttrOrDefault(const NodeRef& self, nb::handle name) {
  const Access access(self.model, Access::To::kRead);
  const Node& node = access.Get(self);
  const std::string text = ReadText(name);
  const AttrValue& value = node.attr_or_empty(text);
  if (!value.has_value() && node.op().is_declared() &&
      !node.op().HasAttrInAnyVersion(text)) {
    Raise(Invalid(node.Describe(), " has no attribute '", text, "'"));
  }
  return AttrToObject(value);
}

nb::object AddSubgraphTo(const NodeRef& self, nb::handle name) {
  const Access access(self.model, Access::To::kOwn);
  Node& node = access.Get(self);
  if (node.graph().depth() >= kMaxNesting) {
    Raise(absl::ResourceExhaustedError(
        absl::StrCat("subgraphs nest at most ", kMaxNesting, " deep")));
  }
  const std::string text = ReadName(name);
  const auto& specs = node.op().subgraphs;
  const bool is_open = std::any_of(specs.begin(), specs.end(), [&](auto& spec) {
    return spec.name == text &&
           (spec.dynamic || node.subgraph(text) == nullptr);
  });
  if (node.op().is_declared() && !is_open) {
    Raise(Invalid(node.Describe(), " takes no subgraph '", text,
                  "', or has it already"));
  }
  return access.Wrap(&node.AddSubgraph(text));
}

}  // namespace

void BindNode(nb::module_& module) {
  using nb::arg;
  const auto get = [](auto read) { return Getter<NodeRef>(read); };
  auto type = BindIrClass<NodeRef>(module, "Node", "One use of an op.");
  type.attr("__repr__") = type.attr("__str__");
  type.def_prop_ro("op", get([](const Access&, Node& node) {
                     return ToStr(node.op().name);
                   }))
      .def_prop_ro("domain", get([](const Access&, Node& node) {
                     return ToStr(node.op().domain);
                   }))
      .def_prop_ro("graph", get([](const Access& access, Node& node) {
                     return access.Wrap(&node.graph());
                   }))
      .def_prop_ro("inputs", get([](const Access& access, Node& node) {
                     return access.WrapAll(node.inputs());
                   }),
                   "In the op's order. One that is left out is None.")
      .def_prop_ro("outputs", get([](const Access& access, Node& node) {
                     return access.WrapAll(node.outputs());
                   }))
      .def_prop_ro("output", get([](const Access& access, Node& node) {
                     return access.Wrap(node.output());
                   }),
                   "The first output.")
      .def(
          "input",
          [](const NodeRef& self, nb::handle port) {
            const Access access(self.model, Access::To::kRead);
            const Node& node = access.Get(self);
            return access.Wrap(node.input(FindInputPosition(node, port)));
          },
          arg("port"), "The input of that name or position, or None.")
      .def("set_input", &SetInputOf, arg("port"), arg("value").none())
      .def_prop_ro(
          "attrs", [](nb::handle self) { return ViewOfEntries(self, "attrs"); },
          "The attributes that are set on the node. You may change them.")
      .def("_read_attrs", get([](const Access&, Node& node) {
             return AttrsToDict(node.attrs());
           }))
      .def("_write_attrs", &WriteAttr, arg("name").none(), arg("value").none())
      .def(
          "attr", &AttrOrDefault, arg("name"),
          "The attribute as it is set, or else the op's default, or else None.")
      .def_prop_ro("subgraphs", get([](const Access& access, Node& node) {
                     return nb::tuple(ListOf(
                         node.subgraphs(), [&](const Node::Subgraph& each) {
                           return access.Wrap(each.graph.get());
                         }));
                   }))
      .def(
          "subgraph",
          [](const NodeRef& self, nb::handle name) {
            const Access access(self.model, Access::To::kRead);
            return access.Wrap(access.Get(self).subgraph(ReadText(name)));
          },
          arg("name"), "The subgraph that the op calls so, or None.")
      .def("add_subgraph", &AddSubgraphTo, arg("name"),
           "Adds an empty subgraph, whose nodes may use the values around it.")
      .def_prop_ro("has_kernel", get([](const Access& access, Node& node) {
                     access.RequireTypes();
                     return HasKernel(node);
                   }),
                   "Whether a Session can run it at every size.")
      .def_prop_ro("control_inputs", get([](const Access& access, Node& node) {
                     return access.WrapAll(node.control_inputs());
                   }),
                   "The nodes that run first, though no value links them.");
}

}  // namespace opforge::python
