#include "graph/registry.h"
#include "passes/pattern.h"
#include "python/ir/classes.h"

namespace opforge::python {
namespace {

void MakePattern(Pattern* self, nb::handle text) {
  const Pattern pattern(ReadText(text));
  const ForkDelay fork_delay;
  Check(pattern.Check(Registry::Global()));
  new (self) Pattern(pattern);
}

nb::object DescribeMatch(const Access& access, const PatternMatch& match) {
  nb::dict values;
  nb::dict numbers;
  for (const auto& [name, value] : match.values) {
    values[ToStr(name)] = access.Wrap(value);
    if (const auto number = match.Number(name)) numbers[ToStr(name)] = *number;
  }
  return FromIrModule("Match")(access.WrapAll(match.nodes), values, numbers,
                               match.IsFusable());
}

nb::list FindMatches(const Pattern& pattern, const NodeRef& root, bool all) {
  const Access access(root.model, Access::To::kRead);
  access.RequireTypes();
  nb::list matches;
  pattern.Match(access.Get(root), [&](const PatternMatch& match) {
    matches.append(DescribeMatch(access, match));
    return !all;
  });
  return matches;
}

}  // namespace

void BindPattern(nb::module_& module) {
  using nb::arg;
  nb::class_<Pattern>(module, "Pattern",
                      "Several nodes, written as the formula that they "
                      "compute: 'Add(MatMul(x, w: const), bias)'.")
      .def("__init__", &MakePattern, arg("text"))
      .def_prop_ro(
          "ops",
          [](const Pattern& self) { return ListOf(self.RootOps(), ToStr); },
          "The ops that its outermost node may be.")
      .def(
          "match",
          [](const Pattern& self, const NodeRef& node) -> nb::object {
            const nb::list found = FindMatches(self, node, /*all=*/false);
            return found.size() > 0 ? nb::object(found[0]) : nb::none();
          },
          arg("node"), "The first way in which it fits at `node`, or None.")
      .def(
          "matches",
          [](const Pattern& self, const NodeRef& node) {
            return FindMatches(self, node, /*all=*/true);
          },
          arg("node"),
          "Every way, by alternatives and by orders of commutative operands.");
}

}  // namespace opforge::python
