#include "cli/command.h"

#include <cstdio>

#include "absl/strings/str_cat.h"
#include "cli/output.h"

namespace opforge::cli {

absl::Status UsageError(absl::string_view message) {
  return absl::NotFoundError(message);
}

ExitStatus ExitStatusOf(const absl::Status& status) {
  if (status.ok()) return ExitStatus::kFine;
  return absl::IsNotFound(status) || absl::IsDataLoss(status)
             ? ExitStatus::kBadUsage
             : ExitStatus::kFault;
}

ExitStatus Fail(const absl::Status& status) {
  PrintLine(stderr,
            absl::StrCat("opforge: ", Styled(stderr, Style::kError, "error:"),
                         " ", Printable(status.message())));
  return ExitStatusOf(status);
}

std::vector<CommandEntry>& Commands() {
  static auto* const commands = new std::vector<CommandEntry>;
  return *commands;
}

}  // namespace opforge::cli
