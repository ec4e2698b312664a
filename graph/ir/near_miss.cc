#include "graph/ir/near_miss.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"

namespace opforge {
namespace {

// In a shorter name, one other letter makes another word: "Silu" and "Selu".
constexpr size_t kShortestWithOneSlip = 5;
constexpr size_t kShortestWithTwoSlips = 14;

// In lower case, without underscores and spaces, and with no letter doubled.
std::string Skeleton(absl::string_view name) {
  std::string skeleton;
  for (const char c : name) {
    const char lower = absl::ascii_tolower(c);
    if (c != '_' && c != ' ' && !skeleton.ends_with(lower)) skeleton += lower;
  }
  return skeleton;
}

// Whether `slips` edits turn `a` into `b`. An edit adds, drops or changes one
// letter, or swaps two that are next to each other.
bool IsWithin(int slips, absl::string_view a, absl::string_view b) {
  const auto [rest_a, rest_b] =
      std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  a.remove_prefix(rest_a - a.begin());
  b.remove_prefix(rest_b - b.begin());
  if (a.empty() || b.empty()) {
    return a.size() + b.size() <= static_cast<size_t>(slips);
  }
  if (slips == 0) return false;
  const bool is_swap =
      a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return IsWithin(slips - 1, a.substr(1), b) ||
         IsWithin(slips - 1, a, b.substr(1)) ||
         IsWithin(slips - 1, a.substr(1), b.substr(1)) ||
         (is_swap && IsWithin(slips - 1, a.substr(2), b.substr(2)));
}

}  // namespace

bool IsNearMiss(absl::string_view given, absl::string_view standard) {
  // Another first letter or a digit marks a variant: "QGemm", "ResizeV2".
  if (given.empty() || given.size() > 2 * standard.size() ||
      absl::ascii_tolower(given[0]) != absl::ascii_tolower(standard[0]) ||
      std::any_of(given.begin(), given.end(), absl::ascii_isdigit)) {
    return false;
  }
  const std::string a = Skeleton(given);
  const std::string b = Skeleton(standard);
  if (standard.size() >= kShortestWithTwoSlips) return IsWithin(2, a, b);
  if (standard.size() >= kShortestWithOneSlip) return IsWithin(1, a, b);
  return std::is_permutation(a.begin(), a.end(), b.begin(), b.end());
}

}  // namespace opforge
