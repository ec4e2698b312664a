#include "runtime/opcheck.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "testing/opcheck/search.h"

namespace opforge {
namespace {

using Outcome = OpCheckResult::Outcome;

constexpr size_t kMaxSimilarOps = 8;

std::string FullOpName(const Registry::OpName& op) {
  return absl::StrCat(op.domain, "::", op.name);
}

std::string ShortOpName(const Registry::OpName& op) {
  return op.domain == kOnnxDomain ? op.name : FullOpName(op);
}

// The newest version, and before it the first of each stretch in which the
// op's ports, attributes, equation and traits stay as they are.
std::vector<int> VersionsToCheck(const Op& newest) {
  const OpSpec& spec = *newest.spec;
  const int first = std::max(1, spec.versions.first);
  std::set<int> changes;
  if (newest.version < VersionRange::kOpen - 1) changes.insert(first);
  const auto add = [&](const auto& clauses) {
    for (const ClauseSpec& clause : clauses) {
      changes.insert({clause.versions.first, clause.versions.end,
                      clause.required.first, clause.required.end});
    }
  };
  add(spec.inputs);
  add(spec.outputs);
  add(spec.attrs);
  add(spec.equations);
  add(spec.traits);
  std::erase_if(changes, [&](int version) {
    return version < first || version >= newest.version;
  });
  if (!changes.empty()) changes.insert(first);
  std::vector<int> versions = {newest.version};
  versions.insert(versions.end(), changes.rbegin(), changes.rend());
  return versions;
}

const char* ReasonToSkip(const Op& op) {
  if (!op.subgraphs.empty()) return "the checker cannot make subgraphs";
  if (op.shape_rules.empty() && op.kernels.empty()) {
    return "it has neither a shape rule nor a kernel";
  }
  return nullptr;
}

void CheckVersions(const Registry& registry, const Op& newest,
                   const OpCheckOptions& options, OpCheckResult& result) {
  opcheck::Search search(options, result);
  for (const int version : options.version ? std::vector{newest.version}
                                           : VersionsToCheck(newest)) {
    const auto op = registry.Find(newest.domain, newest.name, version);
    if (!op.ok()) {
      result.outcome = Outcome::kFailed;
      result.message = std::string(op.status().message());
    } else {
      search.Run(**op,
                 version == newest.version ? options.cases : options.cases / 4);
    }
    if (result.outcome == Outcome::kFailed) return;
  }
  search.ReportKernels(newest);
}

}  // namespace

const char* OpCheckResult::OutcomeName() const {
  constexpr std::array kNames = {"passed", "failed", "unchecked", "skipped"};
  return kNames[static_cast<int>(outcome)];
}

std::string OpCheckResult::Summary() const {
  std::string text = absl::StrCat(op, ": ", OutcomeName(), ": ", message);
  if (passed()) {
    absl::StrAppend(&text, valid_cases, " valid and ", invalid_cases,
                    " invalid cases; ",
                    kernels.empty() ? "no kernel" : "kernels: ",
                    absl::StrJoin(kernels, ", "));
  }
  return text;
}

std::string OpCheckResult::ToString() const {
  return failing_case.empty() ? Summary()
                              : Summary() + "\n  case: " + failing_case;
}

OpCheckResult CheckOp(absl::string_view domain, absl::string_view name,
                      const OpCheckOptions& options) {
  const Registry& registry =
      options.registry != nullptr ? *options.registry : Registry::Global();
  OpCheckResult result = {
      .op = ShortOpName({std::string(domain), std::string(name)})};
  const absl::StatusOr<const Op*> op =
      registry.Find(domain, name, options.version);
  if (!op.ok()) {
    result.outcome = Outcome::kFailed;
    result.message = std::string(op.status().message());
  } else if (const char* reason = ReasonToSkip(**op)) {
    result.outcome = Outcome::kSkipped;
    result.message = reason;
  } else {
    CheckVersions(registry, **op, options, result);
  }
  // While there is a stray rule or kernel, inference cannot be checked.
  for (const Registry* stack :
       {&registry, &std::as_const(Registry::Global())}) {
    const absl::Status status = stack->CheckForStrays();
    if (status.ok() || result.outcome == Outcome::kFailed) continue;
    result.outcome = Outcome::kFailed;
    result.message = std::string(status.message());
  }
  return result;
}

absl::StatusOr<std::vector<Registry::OpName>> MatchOps(
    absl::string_view pattern, const Registry& registry) {
  std::vector<Registry::OpName> matches;
  std::vector<std::string> similar;
  for (const Registry::OpName& op : registry.ListOps()) {
    if (pattern.empty() || pattern == op.name || pattern == FullOpName(op) ||
        pattern == op.domain + "::*") {
      matches.push_back(op);
    } else if (similar.size() < kMaxSimilarOps &&
               absl::StrContains(absl::AsciiStrToLower(FullOpName(op)),
                                 absl::AsciiStrToLower(pattern))) {
      similar.push_back(ShortOpName(op));
    }
  }
  if (!matches.empty()) return matches;
  return absl::NotFoundError(absl::StrCat(
      "no op is named '", pattern, "'; ",
      similar.empty() ? "`opforge ops` lists them"
                      : "did you mean " + absl::StrJoin(similar, ", ") + "?"));
}

}  // namespace opforge
