#ifndef OPFORGE_GRAPH_BASE_MISTAKE_H_
#define OPFORGE_GRAPH_BASE_MISTAKE_H_

// A mistake is a bug in a rule, a kernel or a pass that an accessor can notice,
// such as asking for an input that the op does not have. The accessor has no
// status to return and no answer that is safe to use, so it unwinds to the code
// that called the rule, which returns an error.

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

struct Mistake {
  std::string message;
  // The Tensor or AttrValue that was misread, or null. It does not know its own
  // name, but whoever catches the mistake may.
  const void* subject = nullptr;
};

// Runs `work`. If that reports a mistake, it stops there, and the result is
// what `to_error` gives.
absl::Status CatchMistakes(
    absl::FunctionRef<absl::Status()> work,
    absl::FunctionRef<absl::Status(const Mistake&)> to_error);
// The same, where the result is an Internal error with the mistake's message.
absl::Status CatchMistakes(absl::FunctionRef<absl::Status()> work);

// Whether this thread is inside CatchMistakes.
[[gnu::pure]] bool IsCatchingMistakes() noexcept;

// Stops the work that CatchMistakes is running on this thread. If there is
// none, it returns, and the accessor gives null, zero or an empty value.
[[gnu::cold]] void ReportMistake(std::string message,
                                 const void* subject = nullptr);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_MISTAKE_H_
