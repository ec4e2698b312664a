#ifndef OPFORGE_PARSER_TEXT_MESSAGE_H_
#define OPFORGE_PARSER_TEXT_MESSAGE_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace opforge {

// Reads Protobuf's text format. DataLoss names the line of the first fault.
// Messages of the type `skipped` may hold any fields, which are dropped.
absl::Status ParseTextMessage(
    absl::string_view text, google::protobuf::Message& message, int max_depth,
    const google::protobuf::Descriptor* skipped = nullptr);

}  // namespace opforge

#endif  // OPFORGE_PARSER_TEXT_MESSAGE_H_
