#include "runtime/opcheck.h"

#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <limits>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/output.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

using Outcome = OpCheckResult::Outcome;

// Rewrites the last line of a terminal. Elsewhere it shows nothing.
void ShowProgress(absl::string_view text) {
  if (isatty(fileno(stderr)) == 0) return;
  std::fflush(stdout);
  std::fputs(absl::StrCat("\r\033[K", Printable(text)).c_str(), stderr);
}

void PrintCheckResult(const OpCheckResult& result) {
  const std::string head = Printable(result.Summary());
  const Style style =
      result.outcome == Outcome::kFailed ? Style::kError : Style::kWarning;
  PrintLine(stdout, result.passed() ? head : Styled(stdout, style, head));
  if (result.failing_case.empty()) return;
  PrintLine(stdout, "  case: " + Printable(result.failing_case));
}

Json CheckResultToJson(const OpCheckResult& result) {
  return {{"op", result.op},
          {"outcome", result.OutcomeName()},
          {"message", result.message},
          {"failing_case", result.failing_case},
          {"valid_cases", result.valid_cases},
          {"invalid_cases", result.invalid_cases},
          {"kernels", result.kernels}};
}

class OpCheckCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    constexpr int kMost = std::numeric_limits<int>::max() - 1;
    arguments.Positional("NAME", name_, /*required=*/false,
                         "Ops, as NAME, DOMAIN::NAME or DOMAIN::*");
    arguments.Number("--seed", 0, kMost, seed_, "Picks the cases (default 0)");
    arguments.Number("--cases", 1, kMost, options_.cases,
                     "Valid cases for each op (default 200)");
    arguments.Number("--opset", 1, kMost, opset_,
                     "Check only this version of the domain");
    arguments.Option("--tolerance", "X", tolerance_,
                     "How far floats may differ (default 1e-4)");
    arguments.Flag("--trace", trace_,
                   "Print each case before it runs, to find one that crashes");
    arguments.Flag("--json", json_, "Print the results as JSON");
  }

  ExitStatus Run() override {
    if (const absl::Status status = ReadOptions(); !status.ok())
      return Fail(status);
    if (const absl::Status status = Registry::Global().CheckForStrays();
        !status.ok())
      return Fail(status);
    auto ops = MatchOps(name_);
    if (!ops.ok()) return Fail(ops.status());
    // At a given version, some ops do not exist yet.
    if (opset_ > 0 && ops->size() > 1) {
      const Registry::OpName first = ops->front();
      std::erase_if(*ops, [&](const Registry::OpName& op) {
        return Registry::Global().Find(op.domain, op.name).ok() &&
               !Registry::Global().Find(op.domain, op.name, opset_).ok();
      });
      if (ops->empty()) ops->push_back(first);
    }
    return CheckAll(*ops);
  }

 private:
  absl::Status ReadOptions() {
    if (!tolerance_.empty() &&
        (!absl::SimpleAtod(tolerance_, &options_.tolerance) ||
         !std::isfinite(options_.tolerance) || options_.tolerance < 0)) {
      return UsageError("--tolerance takes a number that is 0 or more");
    }
    options_.seed = seed_;
    if (opset_ > 0) options_.version = opset_;
    if (trace_) {
      options_.trace = [](absl::string_view text) {
        PrintLine(stderr, Printable(text));
      };
    }
    return absl::OkStatus();
  }

  ExitStatus CheckAll(const std::vector<Registry::OpName>& ops) const {
    std::array<int, 4> counts = {};
    const auto count = [&](Outcome outcome) -> int& {
      return counts[static_cast<int>(outcome)];
    };
    Json entries = Json::array();
    for (size_t i = 0; i < ops.size(); ++i) {
      if (!trace_) {
        ShowProgress(
            absl::StrCat("[", i + 1, "/", ops.size(), "] ", ops[i].name));
      }
      const OpCheckResult result =
          CheckOp(ops[i].domain, ops[i].name, options_);
      ShowProgress("");
      ++count(result.outcome);
      if (json_) {
        entries.push_back(CheckResultToJson(result));
      } else if (!result.passed() || !name_.empty()) {
        PrintCheckResult(result);
        std::fflush(stdout);
      }
    }
    if (json_) {
      PrintJson(entries);
    } else {
      PrintLine(stdout, absl::StrCat(count(Outcome::kPassed), " passed, ",
                                     count(Outcome::kFailed), " failed, ",
                                     count(Outcome::kUnchecked), " unchecked, ",
                                     count(Outcome::kSkipped),
                                     " skipped; seed ", seed_));
    }
    const bool fine = count(Outcome::kPassed) > 0 &&
                      count(Outcome::kFailed) + count(Outcome::kUnchecked) == 0;
    return fine ? ExitStatus::kFine : ExitStatus::kFault;
  }

  std::string name_;
  std::string tolerance_;
  int seed_ = 0;
  int opset_ = 0;
  bool trace_ = false;
  bool json_ = false;
  OpCheckOptions options_;
};

}  // namespace

OPFORGE_COMMAND("opcheck", OpCheckCommand,
                "Test ops' rules and kernels on generated inputs");

}  // namespace opforge::cli
