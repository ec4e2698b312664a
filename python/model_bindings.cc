#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "graph/base/out_of_memory.h"
#include "graph/ir/input_sizes.h"
#include "graph/status.h"
#include "parser/model_file.h"
#include "parser/models/model_reader.h"
#include "passes/input_dims.h"
#include "passes/simplify.h"
#include "python/bindings.h"
#include "python/fork_delay.h"
#include "python/ir/access.h"
#include "python/ir/inference_bindings.h"
#include "python/model_source.h"
#include "shape_infer/shape_inference.h"

namespace opforge::python {
namespace {

std::optional<std::string> ReadOptionalPath(nb::handle path) {
  if (path.is_none()) return std::nullopt;
  const auto bytes = nb::cast<nb::bytes>(path);
  return std::string(bytes.c_str(), bytes.size());
}

GraphRef Load(nb::handle given, bool verify) {
  const ModelSource source(given);
  const ForkDelay fork_delay;
  return Unwrap(WithoutGil([&]() -> absl::StatusOr<GraphRef> {
    OPFORGE_ASSIGN_OR_RETURN(auto model, source.Load(verify));
    OPFORGE_RETURN_IF_ERROR(source.Choose(*model->graph));
    OPFORGE_RETURN_IF_ERROR(DeclareInputSizes(*model->graph, source.dims));
    model->MarkSettled();
    return GraphRef{std::move(model)};
  }));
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
nb::object SaveGraph(nb::handle graph, nb::handle path, nb::handle format) {
  const Access access(TopLevel(graph).model, Access::To::kOwn);
  access.UpdateTypes();
  SaveOptions options = OptionsToSave(format);
  options.conditions = access.model().conditions;
  const std::optional<std::string> file = ReadOptionalPath(path);
  const std::string bytes =
      Unwrap(WithoutGil([&]() -> absl::StatusOr<std::string> {
        if (!file) return SerializeModel(access.graph(), options);
        OPFORGE_RETURN_IF_ERROR(SaveModel(access.graph(), *file, options));
        return "";
      }));
  return nb::bytes(bytes.data(), bytes.size());
}

// One call of opforge.infer_shapes.
class Annotation {
 public:
  Annotation(nb::handle source, bool strict)
      : source_(source), strict_(strict) {}

  // Gives bytes for bytes, and otherwise a Graph. It gives None if it has
  // written the model to `output` itself.
  nb::object Run(const std::optional<std::string>& output) {
    const ForkDelay fork_delay;
    const bool is_in_place =
        source_.copy == nullptr &&
        (output ? FormatOfPath(*output).value_or(ModelFormat::kOnnx) ==
                      ModelFormat::kOnnx
                : !source_.is_path);
    if (is_in_place) {
      Check(AnnotateInPlace(output));
    } else {
      result_ = nb::cast(Unwrap(WithoutGil([&] { return InferGraph(); })));
    }
    WarnOfUnchecked(unchecked_, /*stack_level=*/2);
    return result_;
  }

 private:
  absl::StatusOr<InferenceReport> Infer(Graph& graph) {
    InferenceReport report =
        InferWithChoices(graph, source_.choices, {.dims = source_.dims});
    unchecked_ = report.DescribeUnchecked();
    absl::Status status = report.status();
    if (status == OutOfMemory() || report.has_bad_dim_name ||
        (strict_ && !status.ok())) {
      return status;
    }
    return report;
  }

  absl::StatusOr<GraphRef> InferGraph() {
    OPFORGE_ASSIGN_OR_RETURN(auto model, source_.Load(/*verify=*/false));
    OPFORGE_ASSIGN_OR_RETURN(const InferenceReport report,
                             Infer(*model->graph));
    if (!source_.dims.empty()) DeclareInferredInputSizes(*model->graph);
    model->conditions = ToStoredConditions(report.requirements);
    model->was_inferred = true;
    model->MarkSettled();
    return GraphRef{std::move(model)};
  }

  // No weight is copied but into the file, or the bytes that are returned.
  absl::Status AnnotateInPlace(const std::optional<std::string>& output) {
    ReleasedGil gil;
    OPFORGE_ASSIGN_OR_RETURN(const StoredModel model, source_.ReadInPlace());
    OPFORGE_RETURN_IF_ERROR(Infer(model.graph()).status());
    if (output) return model.SaveAnnotated(*output, source_.dims);
    const auto allocate = [&](size_t size) {
      char* buffer = nullptr;
      gil.Holding([&] {
        result_ = nb::steal(
            PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
        if (result_.is_valid()) buffer = PyBytes_AsString(result_.ptr());
        PyErr_Clear();
      });
      return buffer;
    };
    return model.AnnotateInto(allocate, source_.dims);
  }

  const ModelSource source_;
  bool strict_;
  nb::object result_ = nb::none();
  std::string unchecked_;
};

nb::object AnnotateModel(nb::handle source, bool strict, nb::handle output) {
  return Annotation(source, strict).Run(ReadOptionalPath(output));
}

// Gives a Graph, or with `as_bytes` the model in the format that it came in.
nb::object SimplifyModel(nb::handle given,
                         std::optional<int64_t> max_folded_bytes,
                         const std::vector<std::string>& skip,
                         bool trust_axis_names, bool store_shapes,
                         bool as_bytes) {
  const ModelSource source(given);
  const ForkDelay fork_delay;
  const SimplifyOptions options{.dims = source.dims,
                                .max_folded_bytes = max_folded_bytes,
                                .skip = skip,
                                .trust_axis_names = trust_axis_names,
                                .store_shapes = store_shapes};
  if (const auto passes = SimplifyPasses(options); !passes.ok()) {
    RaiseUsage(passes.status().message());
  }
  std::shared_ptr<Model> model;
  const std::string bytes =
      Unwrap(WithoutGil([&]() -> absl::StatusOr<std::string> {
        OPFORGE_ASSIGN_OR_RETURN(model, source.Load(/*verify=*/true));
        model->conditions.clear();
        OPFORGE_RETURN_IF_ERROR(source.Choose(*model->graph));
        OPFORGE_RETURN_IF_ERROR(Simplify(*model->graph, options).status());
        model->MarkSettled();
        if (!as_bytes) return "";
        const ModelReader* reader = FindModelReader(source.bytes);
        return SerializeModel(
            *model->graph, {.format = reader != nullptr ? reader->saved_as
                                                        : ModelFormat::kOnnx});
      }));
  if (!as_bytes) return nb::cast(GraphRef{std::move(model)});
  return nb::bytes(bytes.data(), bytes.size());
}

}  // namespace

void BindModels(nb::module_& module) {
  module.def("load", &Load);
  module.def("save", &SaveGraph, nb::arg("graph"), nb::arg("path").none(),
             nb::arg("format").none());
  module.def("simplify", &SimplifyModel, nb::arg("source"),
             nb::arg("max_folded_bytes").none(), nb::arg("skip"),
             nb::arg("trust_axis_names"), nb::arg("store_shapes"),
             nb::arg("as_bytes"));
  module.def("infer_shapes", &AnnotateModel, nb::arg("source"),
             nb::arg("strict"), nb::arg("output").none());
}

}  // namespace opforge::python
