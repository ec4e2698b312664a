#ifndef OPFORGE_PARSER_NATIVE_CONTAINER_H_
#define OPFORGE_PARSER_NATIVE_CONTAINER_H_

#include <cstdint>
#include <functional>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "parser/native/schema.pb.h"

// What lies around the Contents in a binary or a text file.

namespace opforge::native_format {

// The version that is written. All up to it are read.
inline constexpr uint32_t kVersion = 2;

// By the first bytes alone.
bool IsBinary(absl::string_view bytes);
bool IsText(absl::string_view bytes);

// Of a file that Unpack has accepted.
uint64_t VersionOf(absl::string_view bytes);

// Either kind of file. DataLoss for any other, or one that is newer or broken.
// Gives the bytes that Tensor::offset points into.
absl::StatusOr<absl::string_view> Unpack(absl::string_view bytes,
                                         stored::Contents& contents);

using Sink = std::function<absl::Status(absl::string_view bytes)>;

// Writes one file from front to back, so that weights pass through one by one.
class Packer {
 public:
  Packer(bool is_text, Sink sink) : is_text_(is_text), sink_(std::move(sink)) {}

  bool is_text() const { return is_text_; }
  // Only for a binary file. Gives their offset.
  absl::StatusOr<uint64_t> AddElements(absl::string_view raw);
  absl::Status Finish(const stored::Contents& contents);

 private:
  absl::Status Write(absl::string_view bytes);
  // Writes the header if that is still to do, and then zeros.
  absl::Status PadTo(uint64_t alignment);

  bool is_text_;
  Sink sink_;
  uint64_t size_ = 0;
};

}  // namespace opforge::native_format

#endif  // OPFORGE_PARSER_NATIVE_CONTAINER_H_
