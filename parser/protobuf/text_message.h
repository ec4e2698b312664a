#ifndef OPFORGE_PARSER_PROTOBUF_TEXT_MESSAGE_H_
#define OPFORGE_PARSER_PROTOBUF_TEXT_MESSAGE_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace opforge {

absl::string_view WithoutByteOrderMark(absl::string_view text);

// From the next token of Protobuf's text format on.
absl::string_view SkipComments(absl::string_view text);

// Reads Protobuf's text format. DataLoss names the line of the first fault.
// Messages of the type `skipped` may hold any fields, which are dropped.
absl::Status ParseTextMessage(
    absl::string_view text, google::protobuf::Message& message, int max_depth,
    const google::protobuf::Descriptor* skipped = nullptr);

}  // namespace opforge

#endif  // OPFORGE_PARSER_PROTOBUF_TEXT_MESSAGE_H_
