#ifndef OPFORGE_TESTING_INCLUDE_RUNTIME_OPCHECK_H_
#define OPFORGE_TESTING_INCLUDE_RUNTIME_OPCHECK_H_

// Tests an op's rules and kernels against each other, on inputs that are made
// from its declaration; see docs/op-checks.md.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/registry.h"

#pragma GCC visibility push(default)

namespace opforge {

struct OpCheckOptions {
  // The same seed gives the same cases.
  uint64_t seed = 0;
  // How many valid cases to aim for. Earlier versions get a quarter as many.
  int cases = 200;
  // Only this version of the op's domain, and not each that changed the op.
  std::optional<int> version;
  // How far two kernels' floats may differ, relative to the largest in the
  // output. Never less than a few roundings of the type, unless it is 0.
  double tolerance = 1e-4;
  // Null for Registry::Global().
  const Registry* registry = nullptr;
  // Told of each case before it runs, so that a crash can be pinned on one.
  std::function<void(absl::string_view)> trace;
};

struct OpCheckResult {
  enum class Outcome : uint8_t {
    kPassed,
    kFailed,
    // No valid inputs were found, for the op or for one of its kernels.
    kUnchecked,
    // It takes subgraphs, or has neither a rule nor a kernel.
    kSkipped,
  };

  bool passed() const { return outcome == Outcome::kPassed; }
  // "passed", "failed", "unchecked" or "skipped".
  const char* OutcomeName() const;
  // One line.
  std::string Summary() const;
  // The same, and after a failure a second line with the case.
  std::string ToString() const;

  // As Op::QualifiedName().
  std::string op;
  Outcome outcome = Outcome::kPassed;
  // Why it did not pass.
  std::string message;
  // The smallest case that was found to fail.
  std::string failing_case;
  int64_t valid_cases = 0;
  // Those that the spec, the rule or the kernels refused.
  int64_t invalid_cases = 0;
  // The names of the kernels that computed a case.
  std::vector<std::string> kernels;
};

OpCheckResult CheckOp(absl::string_view domain, absl::string_view name,
                      const OpCheckOptions& options = {});

// The ops that `pattern` names: "Name" in every domain, "domain::Name",
// "domain::*", or "" for all. NotFound, with similar names, if there is none.
absl::StatusOr<std::vector<Registry::OpName>> MatchOps(
    absl::string_view pattern, const Registry& registry = Registry::Global());

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_TESTING_INCLUDE_RUNTIME_OPCHECK_H_
