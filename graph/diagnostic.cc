#include "graph/diagnostic.h"

#include "absl/strings/str_cat.h"

namespace opforge {

std::string Diagnostic::ToString() const {
  std::string text;
  if (location.known()) absl::StrAppend(&text, location.ToString(), ": ");
  if (node_id >= 0) absl::StrAppend(&text, "node '", node, "' (", op, "): ");
  text += message;
  for (const std::string& note : notes) absl::StrAppend(&text, "\n  ", note);
  return text;
}

absl::Status ErrorsToStatus(absl::Span<const Diagnostic> diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (!diagnostic.is_error()) continue;
    absl::StrAppend(&text, text.empty() ? "" : "\n", diagnostic.ToString());
  }
  return text.empty() ? absl::OkStatus() : absl::InvalidArgumentError(text);
}

}  // namespace opforge
