#include "shape_infer/costs/amounts.h"

#include <algorithm>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

constexpr int64_t kTypicalSize = 128;
// Each new sum is compared with all that are kept.
constexpr size_t kMaxPeakCandidates = 256;
// Every order of the factors is tried.
constexpr size_t kMaxBoundedFactors = 8;

// A multiple of a product, which is empty for the constant.
struct Summand {
  int64_t coefficient;
  Dims atoms;
};

// Whether each atom of `small` has one of its own in `large` that is no less,
// and the rest of those are at least 1.
bool IsProductAtMost(const Dims& small, Dims large) {
  Dims unmatched;
  for (const Dim atom : small) {
    auto* const same = absl::c_find(large, atom);
    if (same != large.end()) {
      large.erase(same);
    } else {
      unmatched.push_back(atom);
    }
  }
  for (const Dim atom : unmatched) {
    auto* const larger = absl::c_find_if(
        large, [&](Dim other) { return Holds(LessEqual(atom, other)); });
    if (larger == large.end()) return false;
    large.erase(larger);
  }
  return absl::c_all_of(large,
                        [](Dim atom) { return BoundsOf(atom).lower >= 1; });
}

// Proves `low <= high` by paying for each term in which `low` leads out of the
// terms in which `high` does.
bool IsSumAtMost(const Polynomial& low, Polynomial high) {
  high.Add(low, -1);
  if (high.overflowed) return false;
  if (high.terms.empty()) return high.constant >= 0;
  std::vector<Summand> terms = {{high.constant, {}}};
  for (const Polynomial::Term& term : high.terms) {
    terms.push_back({term.coefficient, FactorsOf(term.monomial)});
    for (const Dim atom : terms.back().atoms) {
      if (BoundsOf(atom).lower < 0) return false;
    }
  }
  absl::c_stable_sort(terms, [](const Summand& a, const Summand& b) {
    return a.atoms.size() < b.atoms.size();
  });
  // The longest products have the fewest payers, so they go first.
  for (auto debt = terms.rbegin(); debt != terms.rend(); ++debt) {
    for (Summand& payer : terms) {
      if (debt->coefficient >= 0) break;
      if (payer.coefficient <= 0 ||
          !IsProductAtMost(debt->atoms, payer.atoms)) {
        continue;
      }
      const int64_t paid = std::min(payer.coefficient, -debt->coefficient);
      payer.coefficient -= paid;
      debt->coefficient += paid;
    }
    if (debt->coefficient < 0) return false;
  }
  return true;
}

}  // namespace

Amount ToAmount(const Polynomial& sum) {
  if (sum.overflowed) return {};
  if (sum.terms.empty()) return {absl::StrCat(sum.constant), sum.constant};
  std::vector<Polynomial::Term> terms(sum.terms.begin(), sum.terms.end());
  absl::c_stable_sort(terms, [](const auto& a, const auto& b) {
    return FactorsOf(a.monomial).size() > FactorsOf(b.monomial).size();
  });
  std::string text;
  const auto append = [&](Dim term) {
    const std::string part = term.ToOperand();
    if (text.empty() || part[0] != '-') {
      absl::StrAppend(&text, text.empty() ? "" : " + ", part);
    } else {
      absl::StrAppend(&text, " - ", part.substr(1));
    }
  };
  for (const auto& [coefficient, monomial] : terms) {
    const Dim term = Dim::FromExpr(monomial) * coefficient;
    if (term.is_unknown()) return {};
    append(term);
  }
  if (sum.constant != 0) append(sum.constant);
  return {text};
}

double TypicalValue(const Polynomial& sum) {
  if (sum.overflowed) return 0x1p63;
  const auto typical = [](const DimExpr& symbol) {
    const auto [least, most] = BoundsOf(Dim::FromExpr(&symbol));
    return Dim(std::max(least, std::min(most, kTypicalSize)));
  };
  auto total = static_cast<double>(sum.constant);
  for (const auto& [coefficient, monomial] : sum.terms) {
    auto product = static_cast<double>(coefficient);
    for (const Dim atom : FactorsOf(monomial)) {
      const Dim size = Substitute(atom, typical);
      if (size.is_constant()) product *= static_cast<double>(size.value());
    }
    total += product;
  }
  return total;
}

void Peak::Add(const Polynomial& sum, const Node* node) {
  overflowed_ |= sum.overflowed || candidates_.size() > kMaxPeakCandidates;
  if (overflowed_ || absl::c_any_of(candidates_, [&](const Candidate& kept) {
        return IsSumAtMost(sum, kept.sum);
      })) {
    return;
  }
  std::erase_if(candidates_, [&](const Candidate& kept) {
    return IsSumAtMost(kept.sum, sum);
  });
  candidates_.push_back({sum, node});
}

Amount Peak::ToAmount() const {
  if (overflowed_) return {};
  if (candidates_.empty()) return opforge::ToAmount(Polynomial());
  if (candidates_.size() == 1) return opforge::ToAmount(candidates_[0].sum);
  std::vector<std::string> texts;
  for (const Candidate& candidate : candidates_) {
    texts.push_back(opforge::ToAmount(candidate.sum).text);
    if (texts.back().empty()) return {};
  }
  return {absl::StrCat("max(", absl::StrJoin(texts, ", "), ")")};
}

ProductBounds::ProductBounds(absl::Span<const Condition> facts) {
  for (const Condition& fact : facts) {
    for (Dim side : {fact.left, fact.right}) {
      if (side.is_symbolic()) side = side.expr()->table->Resolve(side);
      const auto [least, most] = BoundsOf(side);
      if (side.is_symbolic() && !IsKind(side, DimExpr::Kind::kSymbol) &&
          least >= 0 && most != Interval::kNoUpper &&
          factors_.size() < kMaxBoundedFactors &&
          !absl::c_linear_search(factors_, side)) {
        factors_.push_back(side);
      }
    }
  }
}

Dim ProductBounds::UpperBound(Dim dim) {
  if (!dim.is_symbolic()) return dim;
  if (const auto known = found_.find(dim); known != found_.end()) {
    return known->second;
  }
  int64_t most = BoundsOf(dim).upper;
  for (const Dim factor : factors_) {
    const std::optional<Dim> rest = DivideExactly(dim, factor);
    if (!rest || BoundsOf(*rest).lower < 0) continue;
    const Dim bound = UpperBound(*rest) * BoundsOf(factor).upper;
    if (bound.is_constant()) most = std::min(most, bound.value());
  }
  return found_[dim] = most != Interval::kNoUpper ? Dim(most) : dim;
}

}  // namespace opforge
