#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "graph/status.h"
#include "passes/match.h"
#include "python/arrays.h"
#include "python/ir/classes.h"

namespace opforge::python {
namespace {

// A graph keeps uses in no particular order.
std::vector<Use> SortedUses(const Value& value) {
  std::vector<Use> uses(value.uses().begin(), value.uses().end());
  std::sort(uses.begin(), uses.end(), [](const Use& a, const Use& b) {
    return std::pair(a.node->id(), a.index) < std::pair(b.node->id(), b.index);
  });
  return uses;
}

nb::tuple ListUses(const Access& access, const Value& value) {
  return nb::tuple(ListOf(SortedUses(value), [&](const Use& use) {
    return nb::make_tuple(access.Wrap(use.node), use.index);
  }));
}

nb::tuple ListUsers(const Access& access, const Value& value) {
  std::vector<Node*> users;
  for (const Use& use : SortedUses(value)) {
    if (users.empty() || users.back() != use.node) users.push_back(use.node);
  }
  return access.WrapAll(users);
}

const ValueType& InferredType(const Access& access, const Value& value) {
  access.RequireTypes();
  return value.type();
}

nb::object ReadTensorOf(const Value& value) {
  if (const Tensor* tensor = value.loaded_constant()) {
    return ToReadOnlyArray(*tensor);
  }
  return ToReadOnlyArray(
      Unwrap(WithoutGil([&] { return value.LoadConstant(); })));
}

nb::object ConstantOf(const Access& /*access*/, const Value& value) {
  if (value.is_constant() && !value.is_input()) return ReadTensorOf(value);
  const Node* node = MatchProducer(&value, "Constant");
  if (node == nullptr || node->attrs().size() != 1) return nb::none();
  const AttrValue& attr = node->attrs()[0].value;
  if (attr.kind() == AttrKind::kReference) return nb::none();
  if (attr.kind() == AttrKind::kTensor) return AttrToObject(attr);
  const bool is_float =
      attr.kind() == AttrKind::kFloat || attr.kind() == AttrKind::kListFloat;
  const bool is_int =
      attr.kind() == AttrKind::kInt || attr.kind() == AttrKind::kListInt;
  const DataType other = is_int ? DT_INT64 : DT_STRING;
  return ToReadOnlyArray(
      ReadConstant(AttrToObject(attr), is_float ? DT_FLOAT : other));
}

void SetConstantOf(const ValueRef& self, nb::handle array) {
  const Access access(self.model, Access::To::kOwn);
  Value& value = access.Get(self);
  if (!value.is_constant() || value.is_input()) {
    Raise(Invalid("'", value.name(), "' is an input or the output of a node; ",
                  "add a constant, and replace its uses with that"));
  }
  value.SetConstant(ReadConstant(array, value.constant_type().dtype));
  if (value.declared_type() != nullptr)
    value.DeclareType(value.constant_type());
}

// Callers know the outputs of a model by their names.
void HandOverOutputName(Value& from, Value& to) {
  const Graph& graph = from.graph();
  if (graph.parent() != nullptr ||
      !absl::c_linear_search(graph.outputs(), &from)) {
    return;
  }
  if (from.is_input() || to.is_input() ||
      absl::c_linear_search(graph.outputs(), &to)) {
    Raise(Invalid("the output '", from.name(), "' cannot pass its name to '",
                  to.name(), "', since callers know both names; add an ",
                  "Identity, or set the graph's outputs"));
  }
  std::string name = to.name();
  to.set_name(from.name());
  from.set_name(std::move(name));
}

void ReplaceUses(const ValueRef& self, nb::handle other, nb::handle keep) {
  const nb::list kept_nodes = OneOrMore(keep, "keep");
  const Access access(self.model, Access::To::kOwn);
  Value& from = access.Get(self);
  Value& to = access.ToValue(other, from.graph());
  if (&from == &to) return;
  HashSet<const Node*> keepers;
  keepers.insert(to.producer());
  for (const Node* node : access.ToNodes(kept_nodes)) keepers.insert(node);
  std::vector<Use> kept;
  for (const Use& use : from.uses()) {
    if (keepers.contains(use.node)) kept.push_back(use);
  }
  HandOverOutputName(from, to);
  Graph::ReplaceAllUses(&from, &to);
  for (const Use& use : kept) use.node->SetInput(use.index, &from);
}

}  // namespace

void BindValue(nb::module_& module) {
  using nb::arg;
  const auto get = [](auto read) { return Getter<ValueRef>(read); };
  auto type = BindIrClass<ValueRef>(
      module, "Value", "A graph's input, a constant or a node's output.");
  type.attr("__repr__") = type.attr("__str__");
  type.def_prop_ro("graph", get([](const Access& access, Value& value) {
                     return access.Wrap(&value.graph());
                   }))
      .def_prop_ro("producer", get([](const Access& access, Value& value) {
                     return access.Wrap(value.producer());
                   }),
                   "The node that gives it. An input or a constant has None.")
      .def_prop_ro("uses", get(&ListUses),
                   "Each node that reads it, with the position of that input.")
      .def_prop_ro("users", get(&ListUsers), "Those nodes, each once.")
      .def_prop_ro("is_input", get([](const Access&, Value& value) {
                     return value.is_input();
                   }))
      .def_prop_ro("is_output", get([](const Access&, Value& value) {
                     return value.is_output();
                   }))
      .def_prop_ro("is_constant", get([](const Access&, Value& value) {
                     return value.is_constant();
                   }),
                   "Whether it is a constant, or an input with a default.")
      .def_prop_ro("dtype", get([](const Access& access, Value& value) {
                     return DtypeToPython(InferredType(access, value));
                   }))
      .def_prop_ro("shape", get([](const Access& access, Value& value) {
                     return ShapeToPython(InferredType(access, value));
                   }),
                   "A dim is a size, an expression, or None if it is unknown.")
      .def_prop_ro(
          "declared", get([](const Access&, Value& value) -> nb::object {
            const ValueType* declared = value.declared_type();
            if (declared == nullptr) return nb::none();
            return DescribeValue(value, *declared, {}, RecordType("ValueInfo"));
          }),
          "The type that the model's author wrote, or None.")
      .def_prop_rw("constant", get(&ConstantOf), &SetConstantOf,
                   "The read-only array of a constant or of a Constant node, "
                   "or None.")
      .def_prop_ro("default",
                   get([](const Access&, Value& value) -> nb::object {
                     if (!value.is_input() || !value.is_constant())
                       return nb::none();
                     return ReadTensorOf(value);
                   }),
                   "What an input holds if it is not fed, or None.")
      .def(
          "declare",
          [](const ValueRef& self, nb::handle dtype, nb::handle shape) {
            const Access access(self.model, Access::To::kOwn);
            access.Get(self).DeclareType(
                ReadType(dtype, shape, access.graph().dim_table()));
          },
          arg("dtype").none(), arg("shape") = nb::none(),
          "Sets the declared type, such as that of an input.")
      .def(
          "has_shape_of",
          [](const ValueRef& self, nb::handle other) {
            const Access access(self.model, Access::To::kRead);
            access.RequireTypes();
            return SameShape(access.Get(self).type().shape,
                             access.ToValue(other).type().shape);
          },
          arg("other"), "Whether the two shapes are equal in every run.")
      .def(
          "replace_uses", &ReplaceUses, arg("other"), nb::kw_only(),
          arg("keep") = nb::tuple(),
          R"(Makes the nodes and the graph outputs that use this value use `other`.

The producer of `other`, and the nodes in `keep`, go on using this one. The two
values swap names if this is an output of the model.)");
}

}  // namespace opforge::python
