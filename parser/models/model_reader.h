#ifndef OPFORGE_PARSER_MODELS_MODEL_READER_H_
#define OPFORGE_PARSER_MODELS_MODEL_READER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "parser/model_file.h"

#pragma GCC visibility push(default)

namespace opforge {

// A format other than ONNX, which LoadModel, ParseModel and StoredModel tell by
// content. What no reader recognizes is read as ONNX.
struct ModelReader {
  // As in "cannot load 'a.pb' as a TensorFlow graph". It is also the
  // SourceFile::contents of such a file.
  const char* noun;
  // It sees every model that is loaded, so it is quick to refuse.
  bool (*recognizes)(absl::string_view bytes);
  // The graph keeps no reference to `bytes`, and is not verified. DataLoss is
  // for bytes that cannot be read.
  absl::StatusOr<std::unique_ptr<Graph>> (*read)(absl::string_view bytes,
                                                 const LoadOptions& options);
  // The same, but the graph may point into `bytes`. Null to use `read`.
  decltype(read) view = nullptr;
  // What StoredModel::Annotate writes.
  ModelFormat saved_as = ModelFormat::kOnnx;
};

// For the initializer of a static. No bytes are recognized by two readers.
bool RegisterModelReader(const ModelReader& reader);

// Null for ONNX.
const ModelReader* FindModelReader(absl::string_view bytes);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PARSER_MODELS_MODEL_READER_H_
