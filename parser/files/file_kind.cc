#include "parser/files/file_kind.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "parser/protobuf/text_message.h"
#include "parser/protobuf/wire.h"

namespace opforge {
namespace {

struct Signature {
  size_t offset;
  absl::string_view magic;
  absl::string_view explanation;
};

constexpr absl::string_view kPickle =
    "it is a Python pickle, such as a PyTorch checkpoint; export it to ONNX";

constexpr auto kSignatures = std::to_array<Signature>({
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
    {4, "ORTM",
     "it is in ONNX Runtime's .ort format; use the .onnx file that it was "
     "made from"},
    {0, "IMOD",
     "it is a model that GraphEngine has compiled (.om); use the file that it "
     "was compiled from"},
    {0, "\x08\x01\x12",
     "it looks like a TensorFlow SavedModel; freeze its function, and save "
     "that GraphDef"},
});

// Bytes above ASCII may be UTF-8, as in a name or a comment.
bool StartsAsText(absl::string_view bytes) {
  const absl::string_view start = bytes.substr(0, 256);
  return std::all_of(start.begin(), start.end(), [](char c) {
    return !absl::ascii_iscntrl(c) || absl::ascii_isspace(c);
  });
}

// GraphEngine's ModelDef has its graphs in field 7, as ONNX does, but their ops
// are in field 6, which ONNX's graphs lack.
bool IsGraphEngineModel(absl::string_view bytes) {
  if (bytes.size() > wire::kMaxMessageBytes) return false;
  const absl::string_view op = wire::LastBytes(wire::LastBytes(bytes, 7), 6);
  return !wire::LastBytes(op, /*type*/ 2).empty();
}

absl::string_view ExplainText(absl::string_view bytes) {
  constexpr size_t kSearchedBytes = 1 << 16;
  const absl::string_view text =
      SkipComments(WithoutByteOrderMark(bytes.substr(0, kSearchedBytes)));
  // Without spaces, and in lower case.
  std::string packed = absl::AsciiStrToLower(text);
  std::erase_if(packed, absl::ascii_isspace);
  const auto starts = [&](absl::string_view part) {
    return absl::StartsWith(packed, part);
  };
  const auto has = [&](absl::string_view part) {
    return absl::StrContains(packed, part);
  };
  if (starts("<!doctypehtml") || (starts("<") && has("<html"))) {
    return "it is a web page, perhaps from a failed download";
  }
  if (starts("{") && (has("\"irversion\":") || has("\"ir_version\":"))) {
    return "it is in ONNX's JSON form; write the binary form with onnx.save";
  }
  if (has("op_type:\"ge:") || (has("graph{") && has("op{name:"))) {
    return "it is a GraphEngine dump, which opforge does not read; build the "
           "graph through GraphEngine's API, or export it to ONNX";
  }
  // ONNX has a syntax of its own, and also uses Protobuf's.
  if (has("ir_version:") || has("opset_import:[") || has(")=>(")) {
    return "it is in ONNX's text form; write the binary form with onnx.save";
  }
  return "it is text";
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
  if (IsGraphEngineModel(bytes)) {
    return "it is a GraphEngine model (.air), which opforge does not read; "
           "build the graph through GraphEngine's API, or export it to ONNX";
  }
  return StartsAsText(bytes) ? ExplainText(bytes) : "";
}

}  // namespace opforge
