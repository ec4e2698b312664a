#ifndef OPFORGE_PARSER_ONNX_EXTERNAL_DATA_H_
#define OPFORGE_PARSER_ONNX_EXTERNAL_DATA_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/base/hash_table.h"
#include "graph/ir/source_file.h"
#include "parser/files/files.h"

namespace opforge::onnx_format {

// Where a tensor's elements lie, outside the model's file.
struct ExternalRange {
  absl::Status Read(uint64_t skip, size_t count, void* out) const;

  // An error where the file is not there, which matters only to those who read.
  absl::StatusOr<std::shared_ptr<const InputFile>> file;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// Finds the data files of one model.
class ExternalFiles {
 public:
  // With no path, there are no files.
  explicit ExternalFiles(std::optional<std::string> model_path)
      : model_path_(std::move(model_path)) {}

  // Fails if `location` leads out of the model's folder, or the file is short.
  absl::StatusOr<ExternalRange> Find(absl::string_view location,
                                     uint64_t offset, uint64_t size);

  // Why files could not be read, once for each.
  const std::vector<absl::Status>& absences() const { return absences_; }

  // Whether a model at `path` would find the same files under the same names.
  bool AreReachableFrom(const std::string& path) const;
  // The files that tensors have named so far, the missing ones too.
  const std::vector<SourceFile>& sources() const { return sources_; }

 private:
  using File = absl::StatusOr<std::shared_ptr<const InputFile>>;

  File Open(const std::string& path);

  std::optional<std::string> model_path_;
  HashMap<std::string, File> by_location_;
  std::vector<absl::Status> absences_;
  std::vector<SourceFile> sources_;
};

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_EXTERNAL_DATA_H_
