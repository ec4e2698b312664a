#include "parser/protobuf/text_message.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "parser/protobuf/wire.h"

namespace opforge {
namespace {

// Without a collector, Protobuf prints.
class FirstTextError : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view message) override {
    Note(line, column, message);
  }
  void RecordWarning(int line, int column, absl::string_view message) override {
    Warn(line, column, message);
  }
#else
  void AddError(int line, int column, const std::string& message) override {
    Note(line, column, message);
  }
  void AddWarning(int line, int column, const std::string& message) override {
    Warn(line, column, message);
  }
#endif

  explicit FirstTextError(const google::protobuf::Descriptor* skipped)
      : skipped_(skipped) {}

  const std::string& text() const { return text_; }

 private:
  void Note(int line, int column, absl::string_view message) {
    if (!text_.empty()) return;
    text_ =
        absl::StrCat("line ", line + 1, ", column ", column + 1, ": ", message);
  }

  // Protobuf allows unknown fields everywhere or nowhere, and warns of each.
  void Warn(int line, int column, absl::string_view message) {
    if (skipped_ != nullptr &&
        !absl::StrContains(message, skipped_->full_name()))
      Note(line, column, message);
  }

  const google::protobuf::Descriptor* skipped_;
  std::string text_;
};

}  // namespace

absl::string_view WithoutByteOrderMark(absl::string_view text) {
  return absl::StripPrefix(text, "\xef\xbb\xbf");
}

absl::string_view SkipComments(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  while (absl::StartsWith(text, "#")) {
    text = absl::StripLeadingAsciiWhitespace(
        absl::ClippedSubstr(text, text.find('\n')));
  }
  return text;
}

absl::Status ParseTextMessage(absl::string_view text,
                              google::protobuf::Message& message, int max_depth,
                              const google::protobuf::Descriptor* skipped) {
  if (text.size() > wire::kMaxMessageBytes) {
    return absl::DataLossError("it is above Protobuf's limit of 2 GiB");
  }
  google::protobuf::io::ArrayInputStream stream(text.data(),
                                                static_cast<int>(text.size()));
  FirstTextError error(skipped);
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(max_depth);
  parser.AllowUnknownField(skipped != nullptr);
  if (parser.Parse(&stream, &message) && error.text().empty())
    return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("it is cut off or wrongly written, at ", error.text()));
}

}  // namespace opforge
