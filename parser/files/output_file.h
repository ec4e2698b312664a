#ifndef OPFORGE_PARSER_FILES_OUTPUT_FILE_H_
#define OPFORGE_PARSER_FILES_OUTPUT_FILE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/ir/source_file.h"

#pragma GCC visibility push(default)

namespace opforge {

// The values of SourceFile::contents that both readers and writers use.
inline constexpr char kOnnxModelContents[] = "an ONNX model";
inline constexpr char kNativeModelContents[] = "an opforge model";
inline constexpr char kExternalDataContents[] = "external data";
inline constexpr char kTensorContents[] = "a tensor";

// Notes the place and the permissions that the file at `path` has now.
SourceFile DescribeSource(const std::string& path, absl::string_view contents);

// Whether both lead to one file, or would if that file existed.
bool IsSameFile(const std::string& a, const std::string& b);

// A file that appears whole on Commit, or not at all. Everything that opforge
// writes goes through it.
class OutputFile {
 public:
  // `sources` are the files that the output is made from. One of them may be
  // replaced only by the same kind of `contents`, so that a model can be
  // rewritten in place, but not turned into a drawing.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      const std::string& path, absl::string_view contents,
      absl::Span<const SourceFile> sources);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  // Whether it is a pipe, a device or an open descriptor such as /dev/stdout.
  // Those are written as they are, and not replaced.
  bool is_stream() const { return is_stream_; }

  absl::Status Write(absl::string_view bytes);
  uint64_t size() const { return size_; }
  // `companion` is a file that this one refers to, or null. It appears just
  // before this one, and no signal comes between the two.
  absl::Status Commit(OutputFile* companion = nullptr);

 private:
  class HeldSignals;

  explicit OutputFile(std::string path);
  absl::Status Open(absl::Span<const SourceFile> sources);
  absl::Status OpenDraft(uint32_t permissions);
  absl::Status Flush();
  absl::Status Publish();
  absl::Status Failure() const;

  std::string path_;
  bool is_stream_ = false;
  int descriptor_ = -1;
  uint64_t size_ = 0;
  // Empty while the draft has no name, which is nearly always.
  std::string draft_path_;
  std::unique_ptr<HeldSignals> held_signals_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PARSER_FILES_OUTPUT_FILE_H_
