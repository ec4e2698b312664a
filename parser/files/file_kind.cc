#include "parser/files/file_kind.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace opforge {
namespace {

struct Signature {
  size_t offset;
  absl::string_view magic;
  absl::string_view explanation;
};

constexpr absl::string_view kPickle =
    "it is a Python pickle, such as a PyTorch checkpoint; export it to ONNX";

constexpr std::array<Signature, 12> kSignatures = {{
    {0, "PK\x03\x04",
     "it is a zip archive, such as a PyTorch or Keras checkpoint or an .npz "
     "file; export the model to ONNX, or unpack the archive"},
    // After the header's length, whose high bytes are zero.
    {4,
     {"\0\0\0\0{", 5},
     "it is a safetensors checkpoint, which has weights but no graph; export "
     "the model to ONNX"},
    {0, "\x80\x02", kPickle},
    {0, "\x80\x03", kPickle},
    {0, "\x80\x04", kPickle},
    {0, "\x80\x05", kPickle},
    {0, "\x89HDF", "it is an HDF5 file, such as a Keras checkpoint"},
    {0, "GGUF", "it is a GGUF checkpoint"},
    {0, "\x1f\x8b", "it is compressed with gzip; unpack it"},
    {0, "\x93NUMPY", "it is a NumPy array"},
    {4, "TFL3", "it is a TensorFlow Lite model"},
    {0, "\x08\x01\x12",
     "it looks like a TensorFlow SavedModel; freeze its function, and save "
     "that GraphDef"},
}};

bool StartsAsText(absl::string_view bytes) {
  const absl::string_view start = bytes.substr(0, 256);
  return std::all_of(start.begin(), start.end(), [](char c) {
    return absl::ascii_isprint(c) || absl::ascii_isspace(c);
  });
}

}  // namespace

bool IsGitLfsPointer(absl::string_view bytes) {
  return absl::StartsWith(bytes, "version https://git-lfs.");
}

absl::string_view ExplainWrongKind(absl::string_view bytes) {
  if (bytes.empty()) return "it is empty";
  if (IsGitLfsPointer(bytes)) {
    return "it is a Git LFS pointer; run `git lfs pull` to get the real file";
  }
  for (const Signature& signature : kSignatures) {
    if (absl::StartsWith(absl::ClippedSubstr(bytes, signature.offset),
                         signature.magic)) {
      return signature.explanation;
    }
  }
  if (!StartsAsText(bytes)) return "";
  return bytes[0] == '<' ? "it is a web page, perhaps from a failed download"
                         : "it is text";
}

}  // namespace opforge
