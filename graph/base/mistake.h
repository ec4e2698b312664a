#ifndef OPFORGE_GRAPH_BASE_MISTAKE_H_
#define OPFORGE_GRAPH_BASE_MISTAKE_H_

// A mistake is a bug in a rule, a kernel or a pass that an accessor can notice,
// such as asking for an input that the op does not have. The accessor has no
// status to return and no answer that is safe to use, so it unwinds to the code
// that called the rule, which returns an error.

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace opforge {

// Runs `work`. If that reports a mistake, it stops there, and the result is an
// Internal error with the message.
absl::Status CatchMistakes(absl::FunctionRef<absl::Status()> work);

// Stops the work that CatchMistakes is running on this thread. If there is
// none, it returns, and the accessor gives null, zero or an empty value.
[[gnu::cold]] void ReportMistake(const std::string& message);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_BASE_MISTAKE_H_
