// Tells a GraphDef from other files, and parses its binary or its text form.

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "graph/status.h"
#include "parser/models/model_reader.h"
#include "parser/protobuf/arena_message.h"
#include "parser/protobuf/text_message.h"
#include "parser/protobuf/wire.h"
#include "parser/tensorflow/conditionals.h"
#include "parser/tensorflow/import.h"

namespace opforge::tensorflow_format {
namespace {

// It starts with a node, and that with a name and an op. ONNX's field 1 is a
// number, so its first byte settles it.
bool IsBinaryGraphDef(absl::string_view bytes) {
  if (!absl::StartsWith(bytes, "\n")) return false;
  bytes = bytes.substr(0, wire::kMaxMessageBytes);
  // The node's length goes unchecked, so that a file cut short is recognized.
  size_t at = 1;
  while (at < bytes.size() && (bytes[at++] & 0x80) != 0) {
  }
  wire::FieldReader node(bytes.substr(at));
  return node.Next() && node.tag() == wire::BytesTag(1) &&
         absl::StartsWith(bytes.substr(at + node.whole().size()), "\x12");
}

bool IsTextGraphDef(absl::string_view text) {
  text = WithoutByteOrderMark(text);
  text = SkipComments(text);
  for (const char* field : {"node", "library", "versions"}) {
    if (!absl::ConsumePrefix(&text, field)) continue;
    text = SkipComments(text);
    return !text.empty() && absl::StrContains("{<:", text.front());
  }
  return false;
}

absl::Status ParseGraphDefText(absl::string_view text, pb::GraphDef& proto) {
  constexpr int kMaxDepth = 100;
  text = WithoutByteOrderMark(text);
  return ParseTextMessage(text, proto, kMaxDepth, pb::Skipped::descriptor());
}

template <absl::Status (*Parse)(absl::string_view, pb::GraphDef&)>
absl::StatusOr<std::unique_ptr<Graph>> ReadGraphDef(
    absl::string_view bytes, const LoadOptions& options) {
  if (bytes.size() > wire::kMaxMessageBytes) return wire::TooLarge();
  ArenaMessage<pb::GraphDef> proto;
  OPFORGE_RETURN_IF_ERROR(Parse(bytes, *proto));
  RestoreConditionals(*proto);
  return ImportGraphDef(*proto, options);
}

// Saved in the stored format by default, since ONNX has no control edges.
[[maybe_unused]] const bool kReadsBinaryGraphDef =
    RegisterModelReader({.noun = "a TensorFlow graph",
                         .recognizes = IsBinaryGraphDef,
                         .read = ReadGraphDef<wire::Parse<pb::GraphDef>>,
                         .saved_as = ModelFormat::kNative});
[[maybe_unused]] const bool kReadsTextGraphDef =
    RegisterModelReader({.noun = "a TensorFlow graph",
                         .recognizes = IsTextGraphDef,
                         .read = ReadGraphDef<ParseGraphDefText>,
                         .saved_as = ModelFormat::kNative});

}  // namespace
}  // namespace opforge::tensorflow_format
