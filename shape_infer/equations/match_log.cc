#include "shape_infer/equations/match_log.h"

#include "absl/strings/str_cat.h"
#include "graph/status.h"

namespace opforge {

std::string MatchLog::NameOf(Operand operand) const {
  if (operand.input >= 0) return node_.InputName(operand.input);
  return std::string(equation_.names[operand.pattern->source].text);
}

std::string MatchLog::Where(const Matched& match, int index) const {
  return absl::StrCat(match.operand.pattern->of_elements ? "entry " : "dim ",
                      match.position + index, " of ", NameOf(match.operand));
}

std::string MatchLog::Matched::ReasonBefore() const {
  const absl::string_view reason = operand.pattern->reason;
  return reason.empty() ? "" : absl::StrCat(reason, ", but ");
}

std::string MatchLog::SourceOf(const Formula& count) const {
  std::string source(count.text);
  for (const Matched& match : matches_) {
    if (match.item->slot != count.slot) continue;
    source = match.operand.pattern->of_elements ? NameOf(match.operand)
                                                : Where(match, 0);
  }
  return source;
}

absl::Status MatchLog::Mismatch(absl::string_view rule, int slot, int index,
                                Dim known, const Matched* match,
                                Dim found) const {
  const std::string is_known = known.ToString();
  const std::string is_found = found.ToString();
  const std::string clash =
      absl::StrCat(rule, ", but ", is_known, " != ", is_found);
  const std::string now =
      match != nullptr ? absl::StrCat(Where(*match, index), " is ", is_found)
                       : "";
  for (const Matched& earlier : matches_) {
    // Groups that broadcast are lined up at their ends.
    const auto there =
        static_cast<int>(index + (match != nullptr ? std::ssize(earlier.dims) -
                                                         std::ssize(match->dims)
                                                   : 0));
    if (earlier.item->slot != slot || there < 0 ||
        there >= std::ssize(earlier.dims) || earlier.dims[there] != known) {
      continue;
    }
    if (match == nullptr) {
      return Invalid(rule, ", but ", Where(earlier, there), " is ", is_known,
                     " where it must be ", is_found);
    }
    if (earlier.position + there == match->position + index &&
        earlier.operand.pattern->of_elements ==
            match->operand.pattern->of_elements) {
      return Invalid(clash, ": ", now, " where ", NameOf(earlier.operand),
                     " has ", is_known);
    }
    return Invalid(clash, ": ", now, " where ", Where(earlier, there), " is ",
                   is_known);
  }
  if (match == nullptr) {
    return Invalid(clash);
  }
  std::string reason = match->ReasonBefore();
  for (const Equation::Clause& clause : equation_.early_clauses) {
    if (clause.target == slot && !clause.reason.empty()) {
      reason = absl::StrCat(clause.reason, ", but ");
    }
  }
  return Invalid(reason, now, " where it must be ", is_known);
}

}  // namespace opforge
