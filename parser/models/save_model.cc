#include <array>
#include <string>

#include "absl/strings/match.h"
#include "graph/base/out_of_memory.h"
#include "graph/status.h"
#include "parser/files/output_file.h"
#include "parser/model_file.h"
#include "parser/models/loadable.h"
#include "parser/native/write_model.h"
#include "parser/onnx/export.h"
#include "parser/onnx/training_info.h"

namespace opforge {
namespace {

struct FormatFacts {
  ModelFormat format;
  const char* name;
  const char* extension;
};

constexpr std::array<FormatFacts, 3> kFormats = {{
    {ModelFormat::kOnnx, "onnx", ".onnx"},
    {ModelFormat::kNative, "opforge", ".opforge"},
    {ModelFormat::kNativeText, "text", ".txt"},
}};

absl::Status CheckSavable(const Graph& graph, const SaveOptions& options) {
  return CatchOutOfMemory([&] {
    absl::Status status = CheckLoadable(graph);
    if (status.ok() && options.verify) status = VerifyModel(graph);
    if (status.ok()) return onnx_format::CheckTrainingDataIsInside(graph);
    return WithContext("cannot save a graph that would not load again", status);
  });
}

absl::Status SaveOnnx(const Graph& graph, const std::string& path,
                      const SaveOptions& options) {
  OPFORGE_ASSIGN_OR_RETURN(
      const auto file,
      OutputFile::Create(path, kOnnxModelContents, graph.source_files()));
  onnx_format::ExternalWriter data(*file, graph.source_files());
  OPFORGE_ASSIGN_OR_RETURN(const std::string bytes,
                           onnx_format::ExportModel(graph, options, &data));
  OPFORGE_RETURN_IF_ERROR(file->Write(bytes));
  return file->Commit(data.file());
}

absl::Status WriteNative(const Graph& graph, ModelFormat format,
                         const SaveOptions& options,
                         const native_format::Sink& sink) {
  return CatchOutOfMemory([&] {
    return native_format::WriteModel(
        graph, options, {format == ModelFormat::kNativeText, sink});
  });
}

}  // namespace

std::optional<ModelFormat> FormatOfPath(absl::string_view path) {
  for (const FormatFacts& facts : kFormats) {
    if (absl::EndsWithIgnoreCase(path, facts.extension)) return facts.format;
  }
  return std::nullopt;
}

absl::StatusOr<ModelFormat> FormatNamed(absl::string_view name) {
  std::string names;
  for (const FormatFacts& facts : kFormats) {
    if (name == facts.name) return facts.format;
    absl::StrAppend(&names, names.empty() ? "" : ", ", facts.name);
  }
  return Invalid("there is no format '", name, "'; the formats are: ", names);
}

absl::Status SaveModel(const Graph& graph, const std::string& path,
                       const SaveOptions& options) {
  const ModelFormat format =
      options.format.value_or(FormatOfPath(path).value_or(ModelFormat::kOnnx));
  OPFORGE_RETURN_IF_ERROR(CheckSavable(graph, options));
  if (format == ModelFormat::kOnnx) return SaveOnnx(graph, path, options);
  OPFORGE_ASSIGN_OR_RETURN(
      const auto file,
      OutputFile::Create(path, kNativeModelContents, graph.source_files()));
  OPFORGE_RETURN_IF_ERROR(
      WriteNative(graph, format, options,
                  [&](absl::string_view bytes) { return file->Write(bytes); }));
  return file->Commit();
}

absl::StatusOr<std::string> SerializeModel(const Graph& graph,
                                           const SaveOptions& options) {
  const ModelFormat format = options.format.value_or(ModelFormat::kOnnx);
  OPFORGE_RETURN_IF_ERROR(CheckSavable(graph, options));
  if (format == ModelFormat::kOnnx) {
    return onnx_format::ExportModel(graph, options, nullptr);
  }
  std::string all;
  OPFORGE_RETURN_IF_ERROR(
      WriteNative(graph, format, options, [&](absl::string_view bytes) {
        absl::StrAppend(&all, bytes);
        return absl::OkStatus();
      }));
  return all;
}

}  // namespace opforge
