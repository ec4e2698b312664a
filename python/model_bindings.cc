#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <memory>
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
#include "python/ir/access.h"
#include "python/ir/inference_bindings.h"
#include "shape_infer/shape_inference.h"

namespace opforge::python {
namespace {

absl::string_view ViewBytes(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

InputClaims ReadClaims(const nb::tuple& flags) {
  return {.freeze_defaults = nb::cast<bool>(flags[0]),
          .trust_axis_formulas = nb::cast<bool>(flags[1])};
}

GraphRef Load(const nb::bytes& source, bool is_path, bool verify,
              const nb::tuple& claims) {
  const ForkDelay fork_delay;
  auto model = std::make_shared<Model>();
  const absl::string_view text = ViewBytes(source);
  const LoadOptions options{.verify = verify,
                            .warnings = &model->warnings,
                            .conditions = &model->conditions};
  model->graph = Unwrap(WithoutGil([&] {
    return is_path ? LoadModel(std::string(text), options)
                   : ParseModel(text, options);
  }));
  ReadClaims(claims).ApplyTo(*model->graph);
  model->MarkSettled();
  return {std::move(model)};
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
  std::optional<std::string> file;
  if (!path.is_none()) file.emplace(ViewBytes(nb::cast<nb::bytes>(path)));
  const std::string bytes =
      Unwrap(WithoutGil([&]() -> absl::StatusOr<std::string> {
        if (!file) return SerializeModel(access.graph(), options);
        OPFORGE_RETURN_IF_ERROR(SaveModel(access.graph(), *file, options));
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
      return annotated.is_valid() ? PyBytes_AsString(annotated.ptr()) : nullptr;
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

void BindModels(nb::module_& module) {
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
