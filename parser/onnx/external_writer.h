#ifndef OPFORGE_PARSER_ONNX_EXTERNAL_WRITER_H_
#define OPFORGE_PARSER_ONNX_EXTERNAL_WRITER_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "parser/files/output_file.h"

namespace opforge::onnx_format {

// The one data file of a model that is being written. It is named after the
// model, and never replaces a file that another model needs.
class ExternalWriter {
 public:
  // Both outlive it.
  ExternalWriter(const OutputFile& model, absl::Span<const SourceFile> sources)
      : model_(model), sources_(sources) {}

  // Starts a tensor of `size` bytes, and gives the external_data fields of
  // its TensorProto. Write() then takes its elements.
  absl::StatusOr<std::string> Begin(uint64_t size);
  absl::Status Write(absl::string_view bytes) { return file_->Write(bytes); }

  // For the model's Commit. Null if there was no tensor.
  OutputFile* file() const { return file_.get(); }

 private:
  absl::Status CreateFile();
  bool MayWriteTo(const std::string& path) const;

  const OutputFile& model_;
  absl::Span<const SourceFile> sources_;
  std::unique_ptr<OutputFile> file_;
};

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_EXTERNAL_WRITER_H_
