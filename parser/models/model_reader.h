#ifndef OPFORGE_PARSER_MODELS_MODEL_READER_H_
#define OPFORGE_PARSER_MODELS_MODEL_READER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "parser/model_file.h"

#pragma GCC visibility push(default)

namespace opforge {

// Reads a format other than ONNX. LoadModel, ParseModel and StoredModel choose
// the reader by the contents of the file, and read it as ONNX if none
// recognizes it.
struct ModelReader {
  // What a message calls the format, as in "cannot load 'a.pb' as a TensorFlow
  // graph". It is also the SourceFile::contents of such a file.
  const char* noun;
  // It is called for every model that is loaded, so it must refuse quickly.
  bool (*recognizes)(absl::string_view bytes);
  // The graph keeps no reference to `bytes`, and is not verified. DataLoss is
  // for bytes that cannot be read.
  absl::StatusOr<std::unique_ptr<Graph>> (*read)(absl::string_view bytes,
                                                 const LoadOptions& options);
  // The same, but the graph may point into `bytes`. Null to use `read`.
  decltype(read) view = nullptr;
  // The format in which StoredModel::Annotate writes such a model.
  ModelFormat saved_as = ModelFormat::kOnnx;
};

// Call it from the initializer of a static variable. No two readers may
// recognize the same bytes.
bool RegisterModelReader(const ModelReader& reader);

// Gives null if no reader recognizes the bytes, which are then read as ONNX.
const ModelReader* FindModelReader(absl::string_view bytes);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PARSER_MODELS_MODEL_READER_H_
