#include "graph/dims/implication.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "graph/dims/alternatives.h"
#include "graph/dims/dim_expr.h"

namespace opforge {
namespace {

constexpr int kMaxChainLinks = 4;
constexpr int kMaxChainSteps = 128;

// Whether `slack` is at least 0, given that each of `known` is. Each link of a
// chain subtracts one of those, so that a term cancels.
bool FollowsByChain(Dim slack, absl::Span<const Dim> known, int links,
                    int& steps) {
  if (Holds(LessEqual(0, slack))) return true;
  if (links == 0) return false;
  for (const Polynomial::Term& term : Polynomial(slack).terms) {
    for (const Dim other : known) {
      for (const Polynomial::Term& theirs : Polynomial(other).terms) {
        if (theirs.monomial != term.monomial ||
            (theirs.coefficient < 0) != (term.coefficient < 0)) {
          continue;
        }
        if (--steps < 0) return false;
        // A whole number is at least 0 if it is above -1.
        const Dim rest = (slack + 1) * std::abs(theirs.coefficient) - 1 -
                         other * std::abs(term.coefficient);
        if (FollowsByChain(rest, known, links - 1, steps)) return true;
      }
    }
  }
  return false;
}

// Adds that each quotient in `dim` leaves a remainder below its divisor.
void AddRemainderBounds(Dim dim, std::vector<Dim>& known) {
  for (const Polynomial::Term& term : Polynomial(dim).terms) {
    const Dims& operands = term.monomial->operands;
    if (term.monomial->kind != DimExpr::Kind::kFloorDiv ||
        !operands[1].is_constant())
      continue;
    const Dim rest = operands[0] - operands[1] * Dim::FromExpr(term.monomial);
    if (std::count(known.begin(), known.end(), rest) > 0) continue;
    known.insert(known.end(), {rest, operands[1] - 1 - rest});
  }
}

bool FollowsFromSupposed(DimTable& table, absl::Span<const Condition> premises,
                         const Condition& conclusion) {
  if (Holds(conclusion)) return true;
  const auto slack_of = [&](const Condition& condition) {
    return table.Resolve(condition.right - condition.left);
  };
  std::vector<Dim> known;
  for (const Condition& premise : premises) {
    if (premise.relation == Condition::Relation::kLessEqual) {
      known.push_back(slack_of(premise));
    }
  }
  const auto is_at_least_zero = [&](Dim slack) {
    int steps = kMaxChainSteps;
    return FollowsByChain(slack, known, kMaxChainLinks, steps);
  };
  const Dim slack = slack_of(conclusion);
  for (const Dim each : std::vector(known)) AddRemainderBounds(each, known);
  AddRemainderBounds(slack, known);
  switch (conclusion.relation) {
    case Condition::Relation::kLessEqual:
      return is_at_least_zero(slack);
    case Condition::Relation::kNotEqual:
      return is_at_least_zero(slack - 1) || is_at_least_zero(-slack - 1);
    default:
      return is_at_least_zero(slack) && is_at_least_zero(-slack);
  }
}

// The prover sees no multiple of 4 in a product of sizes that are even. It does
// once each such size n is written as 2*n throughout.
bool FollowsForMultiples(DimTable& table, absl::Span<const Condition> premises,
                         const Condition& conclusion) {
  HashMap<const DimExpr*, int64_t> moduli;
  {
    const Supposition supposed(table, premises);
    for (const DimExpr* symbol :
         SymbolsOf({conclusion.left, conclusion.right})) {
      if (symbol->facts.modulus > 1) moduli[symbol] = symbol->facts.modulus;
    }
  }
  if (moduli.empty()) return false;
  const auto multiple = [&](const DimExpr& symbol) {
    const auto found = moduli.find(&symbol);
    return Dim::FromExpr(&symbol) * (found != moduli.end() ? found->second : 1);
  };
  const auto rewrite = [&](const Condition& condition) {
    return Condition{condition.relation, Substitute(condition.left, multiple),
                     Substitute(condition.right, multiple)};
  };
  std::vector<Condition> rewritten;
  for (const Condition& premise : premises)
    rewritten.push_back(rewrite(premise));
  const Condition goal = rewrite(conclusion);
  const Supposition supposed(table, rewritten);
  return FollowsFromSupposed(table, rewritten, goal);
}

}  // namespace

Supposition::Supposition(DimTable& table,
                         absl::Span<const Condition> conditions)
    : table_(table), checkpoint_(table.Checkpoint()) {
  for (const Condition& condition : conditions) {
    const Truth truth = Prove(condition);
    if (truth == Truth::kUnknown) table.Assume(condition);
    is_refuted_ |= truth == Truth::kNo;
  }
}

bool Implies(DimTable& table, absl::Span<const Condition> premises,
             const Condition& conclusion) {
  if (const Supposition supposed(table, premises);
      FollowsFromSupposed(table, premises, conclusion)) {
    return true;
  }
  if (HasAlternatives(conclusion)) {
    // No one alternative need follow. So suppose that all fail, and see whether
    // that refutes a premise.
    const Supposition all_fail(table, {LessEqual(1, conclusion.left)});
    if (Supposition(table, premises).is_refuted()) return true;
  }
  // Facts about a symbol would not carry over to its new meaning.
  return table.Checkpoint() == 0 &&
         FollowsForMultiples(table, premises, conclusion);
}

}  // namespace opforge
