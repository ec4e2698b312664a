// Tells a GraphDef from other files, and parses its binary or its text form.

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "graph/status.h"
#include "parser/model_reader.h"
#include "parser/tensorflow/import.h"
#include "parser/wire.h"

namespace opforge::tensorflow_format {
namespace {

constexpr absl::string_view kByteOrderMark = "\xef\xbb\xbf";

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

absl::string_view SkipBlanksAndComments(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  while (absl::StartsWith(text, "#")) {
    text = absl::StripLeadingAsciiWhitespace(
        absl::ClippedSubstr(text, text.find('\n')));
  }
  return text;
}

bool IsTextGraphDef(absl::string_view text) {
  absl::ConsumePrefix(&text, kByteOrderMark);
  text = SkipBlanksAndComments(text);
  for (const char* field : {"node", "library", "versions"}) {
    if (!absl::ConsumePrefix(&text, field)) continue;
    text = SkipBlanksAndComments(text);
    return !text.empty() && absl::StrContains("{<:", text.front());
  }
  return false;
}

// Keeps the first error. A field that the schema lacks is one, so that a typo
// is not lost, unless it lies in a message that has no bearing on the graph.
class GraphDefTextErrors : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view text) override {
    Note(line, column, text);
  }
  void RecordWarning(int line, int column, absl::string_view text) override {
    Note(line, column, text);
  }
#else
  void AddError(int line, int column, const std::string& text) override {
    Note(line, column, text);
  }
  void AddWarning(int line, int column, const std::string& text) override {
    Note(line, column, text);
  }
#endif

  const absl::Status& status() const { return status_; }

 private:
  void Note(int line, int column, absl::string_view text) {
    if (absl::StrContains(text, "tensorflow_schema.Skipped\" has no field")) {
      return;
    }
    status_.Update(absl::DataLossError(
        absl::StrCat("line ", line + 1, ", column ", column + 1, ": ", text)));
  }

  absl::Status status_;
};

absl::Status ParseGraphDefText(absl::string_view text, pb::GraphDef& proto) {
  absl::ConsumePrefix(&text, kByteOrderMark);
  GraphDefTextErrors errors;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(100);
  google::protobuf::io::ArrayInputStream stream(text.data(),
                                                static_cast<int>(text.size()));
  const bool parsed = parser.Parse(&stream, &proto);
  OPFORGE_RETURN_IF_ERROR(errors.status());
  return parsed ? absl::OkStatus() : wire::Damaged();
}

template <absl::Status (*Parse)(absl::string_view, pb::GraphDef&)>
absl::StatusOr<std::unique_ptr<Graph>> ReadGraphDef(
    absl::string_view bytes, const LoadOptions& options) {
  if (bytes.size() > wire::kMaxMessageBytes) return wire::TooLarge();
  pb::GraphDef proto;
  OPFORGE_RETURN_IF_ERROR(Parse(bytes, proto));
  return ImportGraphDef(proto, options);
}

[[maybe_unused]] const bool kReadsBinaryGraphDef =
    RegisterModelReader({.noun = "a TensorFlow graph",
                         .recognizes = IsBinaryGraphDef,
                         .read = ReadGraphDef<wire::Parse<pb::GraphDef>>});
[[maybe_unused]] const bool kReadsTextGraphDef =
    RegisterModelReader({.noun = "a TensorFlow graph",
                         .recognizes = IsTextGraphDef,
                         .read = ReadGraphDef<ParseGraphDefText>});

}  // namespace
}  // namespace opforge::tensorflow_format
