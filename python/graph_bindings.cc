#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "graph/base/out_of_memory.h"
#include "graph/status.h"
#include "parser/model_file.h"
#include "parser/models/model_reader.h"
#include "passes/input_dims.h"
#include "passes/simplify.h"
#include "python/bindings.h"
#include "python/fork_delay.h"
#include "shape_infer/run_conditions.h"
#include "shape_infer/shape_inference.h"

namespace opforge::python {
namespace {

absl::string_view ViewBytes(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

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

InputClaims ReadClaims(const nb::tuple& flags) {
  return {.freeze_defaults = nb::cast<bool>(flags[0]),
          .trust_axis_formulas = nb::cast<bool>(flags[1])};
}

// `stack_level` is that of Python's warnings.warn.
void WarnOfUnchecked(const std::string& description, int stack_level) {
  if (description.empty()) return;
  nb::module_::import_("warnings")
      .attr("warn")(
          ToStr(description +
                "; the model may fail, and its shapes are incomplete"),
          nb::module_::import_("opforge._errors").attr("UncheckedWarning"),
          stack_level);
}

nb::object DimToPython(Dim dim) {
  if (dim.is_constant()) return nb::int_(dim.value());
  return dim.is_symbolic() ? nb::object(ToStr(dim.ToString())) : nb::none();
}

nb::object DescribeValue(const Value& value, const ValueType& type,
                         nb::handle record) {
  return record(
      ToStr(value.name()),
      type.has_dtype() ? nb::object(ToStr(TypeName(type.form, type.dtype)))
                       : nb::none(),
      type.shape.has_rank()
          ? nb::object(nb::tuple(ListOf(type.shape.dims(), DimToPython)))
          : nb::none(),
      value.is_constant());
}

nb::list DescribeDeclared(absl::Span<Value* const> values) {
  const nb::object record = RecordType("ValueInfo");
  return ListOf(values, [&](const Value* value) {
    const ValueType* type = value->declared_type();
    return DescribeValue(*value, type != nullptr ? *type : ValueType(), record);
  });
}

nb::list DescribeNodes(const LoadedGraph& loaded) {
  const nb::object record = RecordType("NodeInfo");
  const auto names = [](absl::Span<Value* const> values) {
    return nb::tuple(ListOf(values, [](const Value* value) {
      return value != nullptr ? nb::object(ToStr(value->name())) : nb::none();
    }));
  };
  return ListOf(loaded.graph->nodes(), [&](const std::unique_ptr<Node>& node) {
    return record(ToStr(node->name()), ToStr(node->op().domain),
                  ToStr(node->op().name), names(node->inputs()),
                  names(node->outputs()));
  });
}

nb::list DescribeDiagnostics(absl::Span<const Diagnostic> diagnostics) {
  const nb::object record = RecordType("Diagnostic");
  return ListOf(diagnostics, [&](const Diagnostic& found) {
    return record(found.is_error() ? "error" : "warning", ToStr(found.node),
                  ToStr(found.op), ToStr(found.message),
                  nb::tuple(ListOf(found.notes, ToStr)),
                  ToStr(found.ToString()));
  });
}

nb::dict DescribeInferred(const Graph& graph) {
  const nb::object record = RecordType("ValueInfo");
  nb::dict values;
  for (const std::unique_ptr<Value>& value : graph.values()) {
    values[ToStr(value->name())] = DescribeValue(*value, value->type(), record);
  }
  return values;
}

nb::object Infer(LoadedGraph& loaded, nb::handle dims) {
  const ForkDelay fork_delay;
  const InferenceOptions options{.dims = ReadBoundDims(dims)};
  std::unique_lock lock(loaded.inference, std::defer_lock);
  std::vector<RunCondition> conditions;
  const InferenceReport report = WithoutGil([&] {
    lock.lock();
    InferenceReport found =
        InferShapes(*loaded.graph,
                    {.dims = options.dims, .check_stored_element_types = true});
    loaded.conditions = ToStoredConditions(found.requirements);
    conditions = SummarizeRequirements(*loaded.graph, found.requirements);
    return found;
  });
  nb::list diagnostics = DescribeDiagnostics(loaded.warnings);
  diagnostics.extend(DescribeDiagnostics(report.diagnostics));
  const nb::object record = RecordType("Condition");
  nb::object found = RecordType("Inference")(
      DescribeInferred(*loaded.graph), diagnostics,
      ListOf(
          conditions,
          [&](const RunCondition& condition) {
            return record(
                ToStr(condition.text),
                ToStr(condition.node != nullptr ? condition.node->name() : ""),
                ToStr(condition.rule));
          }),
      ListOf(report.unchecked_nodes,
             [](const Node* node) { return ToStr(node->name()); }));
  // A warning may run Python code that uses this graph.
  lock.unlock();
  WarnOfUnchecked(report.DescribeUnchecked(), /*stack_level=*/1);
  return found;
}

std::unique_ptr<LoadedGraph> Load(const nb::bytes& source, bool is_path,
                                  bool verify, const nb::tuple& claims) {
  const ForkDelay fork_delay;
  auto loaded = std::make_unique<LoadedGraph>();
  const absl::string_view text = ViewBytes(source);
  const LoadOptions options{.verify = verify,
                            .warnings = &loaded->warnings,
                            .conditions = &loaded->conditions};
  loaded->graph = Unwrap(WithoutGil([&] {
    return is_path ? LoadModel(std::string(text), options)
                   : ParseModel(text, options);
  }));
  ReadClaims(claims).ApplyTo(*loaded->graph);
  return loaded;
}

SaveOptions OptionsToSave(nb::handle format) {
  if (format.is_none()) return {};
  nb::object spill;
  const absl::StatusOr<ModelFormat> named =
      FormatNamed(ViewText(format, spill));
  if (!named.ok()) RaiseUsage(named.status().message());
  return {.format = *named};
}

// With no `path`, it gives the bytes.
nb::object SaveGraph(LoadedGraph& loaded, nb::handle path, nb::handle format) {
  const ForkDelay fork_delay;
  SaveOptions options = OptionsToSave(format);
  std::optional<std::string> file;
  if (!path.is_none()) file.emplace(ViewBytes(nb::cast<nb::bytes>(path)));
  const std::string bytes =
      Unwrap(WithoutGil([&]() -> absl::StatusOr<std::string> {
        const std::scoped_lock lock(loaded.inference);
        options.conditions = loaded.conditions;
        if (!file) return SerializeModel(*loaded.graph, options);
        OPFORGE_RETURN_IF_ERROR(SaveModel(*loaded.graph, *file, options));
        return "";
      }));
  return nb::bytes(bytes.data(), bytes.size());
}

// The model is read where it lies, and the result is written straight into the
// bytes that are returned.
nb::object AnnotateModel(const nb::bytes& source, nb::handle dims, bool strict,
                         const nb::tuple& claims) {
  const ForkDelay fork_delay;
  const absl::string_view bytes = ViewBytes(source);
  const InferenceOptions options{.dims = ReadBoundDims(dims)};
  nb::object annotated;
  std::string unchecked;
  const InputClaims accepted = ReadClaims(claims);
  const auto annotate = [&]() -> absl::Status {
    ReleasedGil gil;
    OPFORGE_ASSIGN_OR_RETURN(const StoredModel model,
                             StoredModel::View(bytes, {.verify = false}));
    accepted.ApplyTo(model.graph());
    const InferenceReport report = InferShapes(model.graph(), options);
    unchecked = report.DescribeUnchecked();
    absl::Status status = report.status();
    if (status == OutOfMemory() || report.has_bad_dim_name ||
        (strict && !status.ok())) {
      return status;
    }
    const auto allocate = [&](size_t size) {
      gil.Holding([&] {
        annotated = nb::steal(
            PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
        PyErr_Clear();
      });
      return annotated.is_valid() ? PyBytes_AS_STRING(annotated.ptr())
                                  : nullptr;
    };
    return model.AnnotateInto(allocate, options.dims);
  };
  Check(annotate());
  WarnOfUnchecked(unchecked, /*stack_level=*/2);
  return annotated;
}

nb::bytes SimplifyModel(const nb::bytes& source, nb::handle dims,
                        std::optional<int64_t> max_folded_bytes,
                        const std::vector<std::string>& skip,
                        bool trust_axis_names, bool store_shapes,
                        const nb::tuple& claims) {
  const ForkDelay fork_delay;
  const absl::string_view bytes = ViewBytes(source);
  const InputClaims accepted = ReadClaims(claims);
  const SimplifyOptions options{.dims = ReadBoundDims(dims),
                                .max_folded_bytes = max_folded_bytes,
                                .skip = skip,
                                .trust_axis_names = trust_axis_names,
                                .store_shapes = store_shapes};
  if (const auto passes = SimplifyPasses(options); !passes.ok()) {
    RaiseUsage(passes.status().message());
  }
  const std::string simplified =
      Unwrap(WithoutGil([&]() -> absl::StatusOr<std::string> {
        OPFORGE_ASSIGN_OR_RETURN(const std::unique_ptr<Graph> graph,
                                 ParseModel(bytes));
        accepted.ApplyTo(*graph);
        OPFORGE_RETURN_IF_ERROR(Simplify(*graph, options).status());
        const ModelReader* reader = FindModelReader(bytes);
        return SerializeModel(
            *graph, {.format = reader != nullptr ? reader->saved_as
                                                 : ModelFormat::kOnnx});
      }));
  return nb::bytes(simplified.data(), simplified.size());
}

}  // namespace

void BindGraph(nb::module_& module) {
  nb::class_<LoadedGraph>(module, "Graph", "A model's graph, from `load`.")
      .def_prop_ro(
          "name",
          [](const LoadedGraph& self) { return ToStr(self.graph->name()); })
      .def_prop_ro(
          "inputs",
          [](const LoadedGraph& self) {
            return DescribeDeclared(self.graph->inputs());
          },
          "The inputs, with the types that the model declares.")
      .def_prop_ro(
          "outputs",
          [](const LoadedGraph& self) {
            return DescribeDeclared(self.graph->outputs());
          },
          "The outputs, with the types that the model declares.")
      .def_prop_ro("nodes", &DescribeNodes,
                   "The nodes, without those of subgraphs.")
      .def(
          "infer", &Infer, nb::arg("dims") = nb::none(),
          R"(Checks the graph and infers every shape. Faults are reported, not raised.

`dims` gives sizes to named dims. Nodes that could not be checked give an
`UncheckedWarning`.)");
  module.def("load", &Load);
  module.def("save", &SaveGraph, nb::arg("graph"), nb::arg("path").none(),
             nb::arg("format").none());
  module.def("simplify", &SimplifyModel, nb::arg("model"),
             nb::arg("dims").none(), nb::arg("max_folded_bytes").none(),
             nb::arg("skip"), nb::arg("trust_axis_names"),
             nb::arg("store_shapes"), nb::arg("claims"));
  module.def("infer_shapes", &AnnotateModel, nb::arg("model"),
             nb::arg("dims").none(), nb::arg("strict"), nb::arg("claims"));
}

}  // namespace opforge::python
