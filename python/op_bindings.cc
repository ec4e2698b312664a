#include <nanobind/stl/optional.h>

#include <optional>
#include <vector>

#include "graph/kernel.h"
#include "graph/registry.h"
#include "python/attrs.h"
#include "python/bindings.h"
#include "python/op_function.h"

namespace opforge::python {
namespace {

const char* ArityName(Arity arity) {
  if (arity == Arity::kSingle) return "single";
  return arity == Arity::kOptional ? "optional" : "dynamic";
}

nb::tuple DescribePorts(const Op& op, const std::vector<Op::Port>& ports) {
  const nb::object record = RecordType("PortInfo");
  return nb::tuple(ListOf(ports, [&](const Op::Port& port) {
    return record(
        ToStr(port.name), ArityName(port.arity), ToStr(port.types.ToString()),
        port.variable < 0
            ? nb::none()
            : nb::object(ToStr(op.type_variables[port.variable].name)),
        port.min_count);
  }));
}

nb::tuple DescribeAttrs(const std::vector<Op::Attr>& attrs) {
  const nb::object record = RecordType("AttrInfo");
  return nb::tuple(ListOf(attrs, [&](const Op::Attr& attr) {
    return record(ToStr(attr.name), ToStr(AttrKindName(attr.kind)),
                  attr.required, AttrToPython(attr.default_value),
                  nb::tuple(ListOf(attr.allowed, AttrToPython)));
  }));
}

nb::object DescribeOp(const OpFunction& function) {
  const Op& op = function.op();
  const OpSpec& spec = *op.spec;
  const auto kernel_name = [](const Kernel* kernel) {
    return ToStr(kernel->name);
  };
  return RecordType("OpInfo")(
      ToStr(op.domain), ToStr(op.name), ToStr(spec.doc),
      DescribePorts(op, op.inputs), DescribePorts(op, op.outputs),
      DescribeAttrs(op.attrs),
      nb::tuple(
          ListOf(op.subgraphs,
                 [](const SubgraphSpec& graph) { return ToStr(graph.name); })),
      ToStr(op.equation), nb::tuple(ListOf(spec.examples, ToStr)),
      nb::tuple(ListOf(op.kernels, kernel_name)),
      op.is_deprecated() ? nb::object(ToStr(spec.deprecation->replacement))
                         : nb::none(),
      nb::tuple(ListOf(op.traits.Names(), ToStr)), ToStr(op.flops));
}

void FindOpFunction(OpFunction* self, nb::handle domain, nb::handle name,
                    std::optional<int> version) {
  nb::object domain_spill;
  nb::object name_spill;
  Check(Registry::Global().CheckForStrays());
  new (self) OpFunction(*Unwrap(Registry::Global().Find(
      ViewText(domain, domain_spill), ViewText(name, name_spill), version)));
}

// A bound __call__ would copy the arguments twice, which takes a fifth of the
// time of a tiny call.
PyObject* CallOpFunction(PyObject* self, PyObject* positional,
                         PyObject* named) {
  try {
    return nb::cast<OpFunction&>(nb::handle(self))
        .Call(nb::borrow<nb::tuple>(positional), named)
        .release()
        .ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    SetOutOfMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

}  // namespace

void BindOps(nb::module_& module) {
  static const PyType_Slot kSlots[] = {
      {Py_tp_call, reinterpret_cast<void*>(&CallOpFunction)}, {0, nullptr}};
  // Each instance is given its op's docstring and signature.
  nb::class_<OpFunction>(module, "OpFunction", nb::dynamic_attr(),
                         nb::type_slots(kSlots))
      .def("__init__", &FindOpFunction, nb::arg("domain"), nb::arg("name"),
           nb::arg("version").none())
      .def("__repr__",
           [](const OpFunction& self) {
             return ToStr(absl::StrCat("<op ", self.op().QualifiedName(), ">"));
           })
      .def_prop_ro("info", &DescribeOp, "What the registry says of the op.");
  module.def("op_names", [] {
    return ListOf(Registry::Global().ListOps(), [](const Registry::OpName& op) {
      return nb::make_tuple(ToStr(op.domain), ToStr(op.name));
    });
  });
  module.def(
      "set_threads", &OpFunction::SetThreads, nb::arg("threads"),
      "Sets how many threads direct calls use. 0 means one for each core.");
  module.def("release_cache", &OpFunction::ReleaseCache,
             "Frees the buffers that direct calls keep for reuse.");
}

}  // namespace opforge::python
