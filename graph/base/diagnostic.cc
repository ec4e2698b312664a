#include "graph/base/diagnostic.h"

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
  bool only_limits = true;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (!diagnostic.is_error()) continue;
    only_limits &= diagnostic.is_limit;
    absl::StrAppend(&text, text.empty() ? "" : "\n", diagnostic.ToString());
  }
  if (text.empty()) return absl::OkStatus();
  return only_limits ? absl::ResourceExhaustedError(text)
                     : absl::InvalidArgumentError(text);
}

}  // namespace opforge
