#include "python/ir/inference_bindings.h"

#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph/dims/dim_table.h"
#include "python/ir/conversions.h"
#include "shape_infer/run_conditions.h"
#include "shape_infer/shape_inference.h"

namespace opforge::python {
namespace {

nb::list DescribeDiagnostics(absl::Span<const Diagnostic> diagnostics) {
  const nb::object record = RecordType("Diagnostic");
  return ListOf(diagnostics, [&](const Diagnostic& found) {
    return record(found.is_error() ? "error" : "warning", ToStr(found.node),
                  ToStr(found.op), ToStr(found.message),
                  nb::tuple(ListOf(found.notes, ToStr)),
                  ToStr(found.ToString()));
  });
}

nb::dict DescribeInferred(const Graph& graph, const InferenceReport& report) {
  const nb::object record = RecordType("ValueInfo");
  nb::dict values;
  for (const std::unique_ptr<Value>& value : graph.values()) {
    values[ToStr(value->name())] =
        DescribeValue(*value, value->type(), report, record);
  }
  return values;
}

nb::list DescribeConstraints(const Graph& graph) {
  return ListOf(graph.dim_table().constraints(),
                [](const Condition& each) { return ToStr(each.ToString()); });
}

nb::object Infer(nb::handle self, nb::handle dims) {
  const InferenceOptions options{.dims = ReadBoundDims(dims)};
  std::optional<Access> access(std::in_place, TopLevel(self).model,
                               Access::To::kOwn);
  Model& model = access->model();
  std::vector<RunCondition> conditions;
  const InferenceReport report = WithoutGil([&] {
    InferenceReport found =
        InferShapes(*model.graph, {.dims = options.dims,
                                   .check_stored_element_types = true,
                                   .find_upper_bounds = true});
    model.conditions = ToStoredConditions(found.requirements);
    model.MarkSettled();
    model.was_inferred = true;
    conditions = SummarizeRequirements(*model.graph, found.requirements);
    return found;
  });
  nb::list diagnostics = DescribeDiagnostics(model.warnings);
  diagnostics.extend(DescribeDiagnostics(report.diagnostics));
  const nb::object record = RecordType("Condition");
  nb::object found = RecordType("Inference")(
      DescribeInferred(*model.graph, report), diagnostics,
      ListOf(
          conditions,
          [&](const RunCondition& condition) {
            return record(
                ToStr(condition.text),
                ToStr(condition.node != nullptr ? condition.node->name() : ""),
                ToStr(condition.rule),
                ToStr(condition.node != nullptr
                          ? condition.node->op().QualifiedName()
                          : ""));
          }),
      ListOf(report.unchecked_nodes,
             [](const Node* node) { return ToStr(node->name()); }),
      DescribeConstraints(*model.graph));
  // A warning may run Python code that uses this graph.
  access.reset();
  WarnOfUnchecked(report.DescribeUnchecked(), /*stack_level=*/1);
  return found;
}

}  // namespace

std::map<std::string, int64_t> ReadBoundDims(nb::handle dims) {
  std::map<std::string, int64_t> sizes;
  if (dims.is_none()) return sizes;
  for (const auto [key, value] : AsDict(dims, "dims")) {
    nb::object spill;
    const std::string name(ViewText(key, spill));
    if (!nb::try_cast(value, sizes[name])) {
      RaiseUsage(absl::StrCat("the size of '", name,
                              "' must be a 64-bit integer, not ",
                              nb::repr(value).c_str()));
    }
  }
  return sizes;
}

void WarnOfUnchecked(const std::string& description, int stack_level) {
  if (description.empty()) return;
  nb::module_::import_("warnings")
      .attr("warn")(
          ToStr(description +
                "; the model may fail, and its shapes are incomplete"),
          nb::module_::import_("opforge._errors").attr("UncheckedWarning"),
          stack_level);
}

void BindInference(nb::class_<GraphRef>& graph) {
  graph.def_prop_ro("constraints",
                    Getter<GraphRef>([](const Access&, const Graph& self) {
                      return DescribeConstraints(self);
                    }),
                    "The stated ranges and relations of the input sizes, as "
                    "Python expressions.");
  graph.def(
      "infer", &Infer, nb::arg("dims") = nb::none(),
      R"(Checks the graph and infers every shape. Faults are reported, not raised.

`dims` gives sizes to named dims. Nodes that could not be checked give an
`UncheckedWarning`.)");
}

}  // namespace opforge::python
