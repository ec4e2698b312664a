#include "parser/model_file.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "graph/base/out_of_memory.h"
#include "graph/ir/input_sizes.h"
#include "graph/status.h"
#include "parser/files/file_kind.h"
#include "parser/files/files.h"
#include "parser/files/output_file.h"
#include "parser/models/loadable.h"
#include "parser/models/model_reader.h"
#include "parser/onnx/annotate.h"
#include "parser/onnx/import.h"
#include "parser/onnx/pinned_values.h"
#include "parser/protobuf/splice.h"
#include "parser/protobuf/wire.h"

namespace opforge {
namespace {

// The bytes of a model, from a file or from the caller.
struct ModelInput {
  static ModelInput OfBytes(absl::string_view bytes) {
    return {std::nullopt, nullptr, bytes,
            onnx_format::ExternalFiles(std::nullopt)};
  }

  static absl::StatusOr<ModelInput> OfFile(const std::string& path) {
    OPFORGE_ASSIGN_OR_RETURN(std::unique_ptr<FileBytes> file,
                             FileBytes::Open(path));
    const absl::string_view bytes = file->bytes();
    return ModelInput{path, std::move(file), bytes,
                      onnx_format::ExternalFiles(path)};
  }

  std::string Name() const {
    return path ? absl::StrCat("'", *path, "'") : "the bytes";
  }

  std::optional<std::string> path;
  std::unique_ptr<FileBytes> file;
  absl::string_view bytes;
  onnx_format::ExternalFiles external_files;
};

absl::StatusOr<std::unique_ptr<Graph>> Import(
    ModelInput& input, const LoadOptions& options,
    onnx_format::ModelLayout* layout = nullptr) {
  const ModelReader* reader = FindModelReader(input.bytes);
  absl::StatusOr<std::unique_ptr<Graph>> graph;
  if (reader != nullptr) {
    const bool in_place = layout != nullptr && reader->view != nullptr;
    graph = (in_place ? reader->view : reader->read)(input.bytes, options);
  } else {
    graph = onnx_format::ImportModel(
        {input.bytes, input.file.get(), &input.external_files}, options,
        layout);
  }
  const char* noun = reader != nullptr ? reader->noun : kOnnxModelContents;
  if (absl::IsDataLoss(graph.status())) {
    const absl::string_view kind =
        reader != nullptr ? "" : ExplainWrongKind(input.bytes);
    return absl::DataLossError(
        absl::StrCat("cannot load ", input.Name(), " as ", noun, ": ",
                     kind.empty() ? graph.status().message() : kind));
  }
  if (!graph.ok()) return graph;
  // A model that is read in place is never edited.
  if (layout == nullptr) onnx_format::PinNamedValues(**graph);
  if (options.verify) OPFORGE_RETURN_IF_ERROR(VerifyModel(**graph));
  if (input.path) {
    std::vector<SourceFile> sources = input.external_files.sources();
    sources.push_back(DescribeSource(*input.path, noun));
    (*graph)->set_source_files(std::move(sources));
  }
  return graph;
}

absl::StatusOr<size_t> TotalSize(const std::vector<absl::string_view>& pieces) {
  size_t size = 0;
  for (const absl::string_view piece : pieces) size += piece.size();
  if (size <= wire::kMaxMessageBytes) return size;
  return wire::TooLarge();
}

// Joins small pieces, and splits large ones so that their pages are given back.
absl::Status WritePieces(const std::vector<absl::string_view>& pieces,
                         FileBytes* source, OutputFile& file) {
  constexpr size_t kBlockBytes = size_t{1} << 20;
  std::string block;
  for (absl::string_view piece : pieces) {
    while (!piece.empty()) {
      const absl::string_view part =
          piece.substr(0, kBlockBytes - block.size());
      piece.remove_prefix(part.size());
      absl::StrAppend(&block, part);
      if (block.size() < kBlockBytes) continue;
      OPFORGE_RETURN_IF_ERROR(file.Write(block));
      if (source != nullptr) source->Pass(block.size());
      block.clear();
    }
  }
  return file.Write(block);
}

}  // namespace

absl::Status SaveAnnotatedGraph(Graph& graph, const std::string& path,
                                const StoredModel::BoundDims& dims,
                                const SaveOptions& options) {
  if (!dims.empty()) DeclareInferredInputSizes(graph);
  return SaveModel(graph, path, options);
}

absl::StatusOr<std::unique_ptr<Graph>> LoadModel(const std::string& path,
                                                 const LoadOptions& options) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<std::unique_ptr<Graph>> {
    OPFORGE_ASSIGN_OR_RETURN(ModelInput input, ModelInput::OfFile(path));
    return Import(input, options);
  });
}

absl::StatusOr<std::unique_ptr<Graph>> ParseModel(absl::string_view bytes,
                                                  const LoadOptions& options) {
  return CatchOutOfMemory([&] {
    ModelInput input = ModelInput::OfBytes(bytes);
    return Import(input, options);
  });
}

struct StoredModel::State {
  static absl::StatusOr<StoredModel> Load(ModelInput input,
                                          const LoadOptions& options) {
    std::unique_ptr<State> state(new State{std::move(input)});
    OPFORGE_ASSIGN_OR_RETURN(state->graph,
                             Import(state->input, options, &state->layout));
    return StoredModel(std::move(state));
  }

  absl::Status AnnotateInto(absl::FunctionRef<char*(size_t size)> allocate,
                            const BoundDims& dims) const;
  absl::Status SaveAnnotated(const std::string& path,
                             const BoundDims& dims) const;

  ModelInput input;
  const ModelReader* reader = FindModelReader(input.bytes);
  onnx_format::ModelLayout layout;
  std::unique_ptr<Graph> graph;
};

StoredModel::StoredModel(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
StoredModel::StoredModel(StoredModel&&) noexcept = default;
StoredModel& StoredModel::operator=(StoredModel&&) noexcept = default;
StoredModel::~StoredModel() = default;

absl::StatusOr<StoredModel> StoredModel::Open(const std::string& path,
                                              const LoadOptions& options) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<StoredModel> {
    OPFORGE_ASSIGN_OR_RETURN(ModelInput input, ModelInput::OfFile(path));
    return State::Load(std::move(input), options);
  });
}

absl::StatusOr<StoredModel> StoredModel::View(absl::string_view bytes,
                                              const LoadOptions& options) {
  return CatchOutOfMemory(
      [&] { return State::Load(ModelInput::OfBytes(bytes), options); });
}

bool StoredModel::is_onnx() const { return state_->reader == nullptr; }

Graph& StoredModel::graph() const { return *state_->graph; }

absl::StatusOr<std::string> StoredModel::Annotate(const BoundDims& dims) const {
  std::string bytes;
  const auto allocate = [&](size_t size) {
    bytes.resize(size);
    return bytes.data();
  };
  OPFORGE_RETURN_IF_ERROR(AnnotateInto(allocate, dims));
  return bytes;
}

absl::Status StoredModel::AnnotateInto(
    absl::FunctionRef<char*(size_t size)> allocate,
    const BoundDims& dims) const {
  return CatchOutOfMemory([&] { return state_->AnnotateInto(allocate, dims); });
}

absl::Status StoredModel::SaveAnnotated(const std::string& path,
                                        const BoundDims& dims) const {
  return CatchOutOfMemory([&] { return state_->SaveAnnotated(path, dims); });
}

absl::Status StoredModel::State::AnnotateInto(
    absl::FunctionRef<char*(size_t size)> allocate,
    const BoundDims& dims) const {
  const auto join = [&](size_t size,
                        absl::Span<const absl::string_view> pieces) {
    char* out = allocate(size);
    if (out == nullptr) return OutOfMemory();
    for (const absl::string_view piece : pieces) {
      out = std::copy(piece.begin(), piece.end(), out);
    }
    return absl::OkStatus();
  };
  if (!dims.empty()) DeclareInferredInputSizes(*graph);
  if (reader != nullptr) {
    OPFORGE_ASSIGN_OR_RETURN(
        const std::string bytes,
        SerializeModel(*graph, {.format = reader->saved_as, .verify = false}));
    return join(bytes.size(), {bytes});
  }
  wire::Splice splice(input.file.get());
  OPFORGE_RETURN_IF_ERROR(SpliceTypes(layout, splice));
  const auto& pieces = splice.Apply(input.bytes);
  OPFORGE_ASSIGN_OR_RETURN(const size_t size, TotalSize(pieces));
  return join(size, pieces);
}

absl::Status StoredModel::State::SaveAnnotated(const std::string& path,
                                               const BoundDims& dims) const {
  if (reader != nullptr) {
    return SaveAnnotatedGraph(
        *graph, path, dims,
        {.format = FormatOfPath(path).value_or(reader->saved_as),
         .verify = false});
  }
  if (!dims.empty()) DeclareInferredInputSizes(*graph);
  wire::Splice splice(input.file.get());
  OPFORGE_RETURN_IF_ERROR(SpliceTypes(layout, splice));
  OPFORGE_ASSIGN_OR_RETURN(
      const auto file,
      OutputFile::Create(path, kOnnxModelContents, graph->source_files()));
  onnx_format::ExternalWriter data(*file, graph->source_files());
  if (!input.external_files.AreReachableFrom(path)) {
    OPFORGE_RETURN_IF_ERROR(MoveExternalData(layout, data, splice));
  }
  const auto& pieces = splice.Apply(input.bytes);
  OPFORGE_RETURN_IF_ERROR(TotalSize(pieces).status());
  OPFORGE_RETURN_IF_ERROR(WritePieces(pieces, input.file.get(), *file));
  return file->Commit(data.file());
}

}  // namespace opforge
