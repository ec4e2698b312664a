#ifndef OPFORGE_TESTING_MATCHERS_H_
#define OPFORGE_TESTING_MATCHERS_H_

// One-line GoogleTest checks of an op; see docs/op-checks.md.
//   EXPECT_THAT(Onnx("Gather", {"float32[n, 8]", "int64[k]"}),
//               Infers("float32[k, 8]"));
//   EXPECT_THAT(Onnx("Gather", {"float32[n]", "int64[k]"}, {{"axis", 1}}),
//               IsRefused("rank 1"));
//   EXPECT_THAT("ai.onnx::Gather", PassesOpCheck());

#include <algorithm>
#include <ostream>
#include <string>
#include <utility>

#include "gmock/gmock.h"
#include "runtime/opcheck.h"
#include "testing/node_case.h"

#pragma GCC visibility push(default)

namespace opforge {

// What the three shape matchers are made of.
struct InferredCaseMatcher {
  using is_gtest_matcher = void;  // NOLINT(readability-identifier-naming)

  bool MatchAndExplain(const NodeCase& node, std::ostream* out) const {
    const absl::StatusOr<InferredCase> found = InferCase(node);
    if (!found.ok()) {
      // Not a mere mismatch, which Not() would turn into a pass.
      ADD_FAILURE() << "the case is miswritten: " << found.status().message();
      return false;
    }
    if (out != nullptr && !found->error.empty()) {
      *out << "which is refused: " << found->error;
    } else if (out != nullptr) {
      *out << "which infers " << found->types;
      for (const std::string& each : found->conditions) *out << ", if " << each;
    }
    return accepts(*found, text);
  }
  void DescribeTo(std::ostream* out) const { *out << verb << " " << text; }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "not (" << verb << " " << text << ")";
  }

  const char* verb;
  std::string text;
  bool (*accepts)(const InferredCase&, const std::string& text);
};

// The outputs' types, joined by "; ". A size that depends on the data is named
// after the op: "int64[2, nonzero_0]".
inline ::testing::Matcher<const NodeCase&> Infers(std::string types) {
  return InferredCaseMatcher{
      "infers", std::move(types),
      [](const InferredCase& found, const std::string& text) {
        return found.error.empty() && found.types == text;
      }};
}

// It is accepted, and this is among the conditions: "k <= n".
inline ::testing::Matcher<const NodeCase&> Requires(std::string condition) {
  return InferredCaseMatcher{
      "requires", std::move(condition),
      [](const InferredCase& found, const std::string& text) {
        return found.error.empty() &&
               std::count(found.conditions.begin(), found.conditions.end(),
                          text) > 0;
      }};
}

// It is refused, with this in the message.
inline ::testing::Matcher<const NodeCase&> IsRefused(std::string words) {
  return InferredCaseMatcher{
      "is refused with", std::move(words),
      [](const InferredCase& found, const std::string& text) {
        return !found.error.empty() &&
               found.error.find(text) != std::string::npos;
      }};
}

struct OpCheckMatcher {
  using is_gtest_matcher = void;  // NOLINT(readability-identifier-naming)

  bool MatchAndExplain(const std::string& pattern, std::ostream* out) const {
    const auto ops =
        MatchOps(pattern, options.registry != nullptr ? *options.registry
                                                      : Registry::Global());
    if (!ops.ok()) {
      ADD_FAILURE() << ops.status().message();
      return false;
    }
    bool passed = true;
    for (const Registry::OpName& op : *ops) {
      const OpCheckResult result = CheckOp(op.domain, op.name, options);
      if (!result.passed() && out != nullptr) *out << "\n" << result.ToString();
      passed &= result.passed();
    }
    return passed;
  }
  void DescribeTo(std::ostream* out) const { *out << "passes the op check"; }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "does not pass the op check";
  }

  OpCheckOptions options;
};

// Every op that the text names passes: "Name", "domain::Name" or "domain::*".
// One that is skipped or unchecked does not.
inline OpCheckMatcher PassesOpCheck(OpCheckOptions options = {}) {
  return {std::move(options)};
}

// For a test that builds a graph of its own; see AddCaseInput.
inline Value* AddTestInput(Graph& graph, const std::string& text) {
  const absl::StatusOr<Value*> input = AddCaseInput(graph, text);
  if (!input.ok()) ADD_FAILURE() << text << ": " << input.status().message();
  return input.value_or(nullptr);
}

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_TESTING_MATCHERS_H_
