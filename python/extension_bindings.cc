// Plugins, ops that are declared from Python, and the op checker.

#include <nanobind/stl/optional.h>

#include <optional>
#include <string>

#include "graph/registry.h"
#include "graph/status.h"
#include "python/arrays.h"
#include "python/attrs.h"
#include "python/bindings.h"
#include "python/fork_delay.h"
#include "runtime/opcheck.h"
#include "runtime/plugin.h"
#include "shape_infer/costs.h"

namespace opforge::python {
namespace {

std::string CopyText(nb::handle text) {
  nb::object spill;
  return std::string(ViewText(text, spill));
}

AttrKind KindNamed(const std::string& name) {
  auto kind = AttrKind::kNone;
  while (kind < AttrKind::kReference && AttrKindName(kind) != name) {
    kind = static_cast<AttrKind>(static_cast<int>(kind) + 1);
  }
  return kind;
}

// Each is a tuple of name, type variable and Arity.
void AddPortClauses(nb::handle ports, decltype(&OpSpecBuilder::Input) add,
                    OpSpecBuilder& builder) {
  for (const nb::handle port : ports) {
    (builder.*add)(CopyText(port[0]).c_str(),
                   ('"' + CopyText(port[1]) + '"').c_str(),
                   static_cast<Arity>(nb::cast<int>(port[2])));
  }
}

// Each is a tuple of name, kind and default, which is None if it is required.
void AddAttrClauses(nb::handle attrs, OpSpecBuilder& builder) {
  for (const nb::handle attr : attrs) {
    const std::string name = CopyText(attr[0]);
    const AttrKind kind = KindNamed(CopyText(attr[1]));
    if (attr[2].is_none()) {
      builder.RequiredAttr(name.c_str(), kind);
    } else {
      builder.Attr(name.c_str(), Unwrap(ParseAttr(kind, attr[2])));
    }
  }
}

// A registry keeps whatever it is given, so a declaration is tried first.
absl::Status DeclareIfSound(OpSpec spec) {
  const SourceLocation where = {"opforge.declare_op"};
  Registry trial(&Registry::Global());
  trial.Declare(spec, where);
  OPFORGE_ASSIGN_OR_RETURN(const Op* tried, trial.Find(spec.domain, spec.name));
  OPFORGE_RETURN_IF_ERROR(CheckFlopsClause(*tried));
  const Op* known =
      Registry::Global().Find(spec.domain, spec.name).value_or(nullptr);
  const Op* builtin =
      Registry::Builtin().Find(spec.domain, spec.name).value_or(nullptr);
  if (known != nullptr &&
      (builtin == nullptr || known->spec != builtin->spec) &&
      *known->spec != spec) {
    return Invalid(known->QualifiedName(), " is already declared differently");
  }
  Registry::Global().Declare(std::move(spec), where);
  return absl::OkStatus();
}

void DeclareOp(nb::handle domain, nb::handle name, nb::handle inputs,
               nb::handle outputs, nb::handle variables, nb::handle attrs,
               nb::handle equation, nb::handle doc, nb::handle examples,
               nb::handle traits, nb::handle flops) {
  OpSpecBuilder builder(CopyText(domain), CopyText(name));
  builder.Doc(CopyText(doc).c_str());
  AddPortClauses(inputs, &OpSpecBuilder::Input, builder);
  AddPortClauses(outputs, &OpSpecBuilder::Output, builder);
  for (const nb::handle variable : variables) {
    TypeSet types;
    for (const nb::handle type : nb::object(variable[1])) {
      types.Add(Form::kTensor, Unwrap(ParseElementType(type)));
    }
    builder.TypeVariable(CopyText(variable[0]).c_str(), TensorType(types));
  }
  AddAttrClauses(attrs, builder);
  builder.Equation(CopyText(equation).c_str());
  if (!CopyText(flops).empty()) builder.Flops(CopyText(flops).c_str());
  for (const nb::handle example : examples) {
    builder.Example(CopyText(example).c_str());
  }
  for (const nb::handle trait : traits)
    builder.HasTraits(CopyText(trait).c_str());
  Check(DeclareIfSound(Unwrap(builder.Build())));
}

nb::list CheckOps(nb::handle pattern, uint64_t seed, int cases,
                  std::optional<int> version, double tolerance) {
  Check(Registry::Global().CheckForStrays());
  const auto ops = MatchOps(CopyText(pattern));
  if (!ops.ok()) RaiseUsage(ops.status().message());
  return ListOf(*ops, [&](const Registry::OpName& op) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const ForkDelay fork_delay;
    const OpCheckResult result = WithoutGil([&] {
      return CheckOp(op.domain, op.name, {seed, cases, version, tolerance});
    });
    return RecordType("OpCheck")(
        ToStr(result.op), result.OutcomeName(), ToStr(result.message),
        ToStr(result.failing_case), result.valid_cases, result.invalid_cases,
        nb::tuple(ListOf(result.kernels, ToStr)));
  });
}

}  // namespace

void BindExtensions(nb::module_& module) {
  module.def("load_plugin",
             [](nb::handle path) { Check(LoadPlugin(CopyText(path))); });
  module.def("declare_op", &DeclareOp);
  module.def("opcheck", &CheckOps, nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg());
}

}  // namespace opforge::python
