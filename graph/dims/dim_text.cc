// Dims as Python expressions. Printing never writes to the table.

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/dims/dim.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

using Kind = DimExpr::Kind;

// How tightly a piece of text holds together.
enum class Precedence : uint8_t { kSum, kQuotient, kProduct, kAtom };

struct Text {
  std::string AtLeast(Precedence needed) const {
    return binding >= needed ? text : absl::StrCat("(", text, ")");
  }

  std::string text;
  Precedence binding;
};

struct ScaledText {
  int64_t coefficient;
  Text text;
};

Text Print(Dim dim);

Text PrintDivision(const DimExpr& quotient, absl::string_view sign) {
  return {absl::StrCat(
              Print(quotient.operands[0]).AtLeast(Precedence::kProduct), sign,
              Print(quotient.operands[1]).AtLeast(Precedence::kAtom)),
          Precedence::kQuotient};
}

// Takes x - d*(x//d) out of `sum` as x % d, wherever that shortens it.
std::vector<ScaledText> ExtractRemainders(Polynomial& sum) {
  std::vector<ScaledText> remainders;
  for (const Polynomial::Term& term : Polynomial(sum).terms) {
    const DimExpr& atom = *term.monomial;
    if (atom.kind != Kind::kFloorDiv || !atom.operands[1].is_constant() ||
        term.coefficient % atom.operands[1].value() != 0) {
      continue;
    }
    const int64_t times = term.coefficient / atom.operands[1].value();
    Polynomial rest = sum;
    rest.AddTerm(-term.coefficient, &atom);
    rest.Add(Polynomial(atom.operands[0]), times);
    if (rest.overflowed || rest.terms.size() + 1 >= sum.terms.size()) continue;
    sum = rest;
    remainders.push_back({-times, PrintDivision(atom, " % ")});
  }
  return remainders;
}

Text PrintSum(Polynomial sum) {
  std::vector<ScaledText> parts = ExtractRemainders(sum);
  for (const Polynomial::Term& term : sum.terms) {
    parts.push_back({term.coefficient, Print(Dim::FromExpr(term.monomial))});
  }
  if (parts.size() == 1 && parts[0].coefficient == 1 && sum.constant == 0) {
    return parts[0].text;
  }
  std::stable_partition(parts.begin(), parts.end(), [](const ScaledText& part) {
    return part.coefficient > 0;
  });
  std::string text;
  if (parts[0].coefficient < 0 && sum.constant > 0) {
    text = absl::StrCat(std::exchange(sum.constant, 0));
  }
  const bool lone = text.empty() && parts.size() == 1 && sum.constant == 0;
  for (const auto& [coefficient, part] : parts) {
    // A leading minus binds tighter than //.
    const bool bare =
        std::abs(coefficient) == 1 && (coefficient > 0 || !text.empty());
    if (!text.empty()) {
      text += coefficient < 0 ? " - " : " + ";
    } else if (coefficient < 0) {
      text = "-";
    }
    if (std::abs(coefficient) != 1) {
      absl::StrAppend(&text, std::abs(coefficient), "*");
    }
    text += bare ? part.text : part.AtLeast(Precedence::kProduct);
  }
  if (sum.constant != 0) {
    const auto magnitude = static_cast<uint64_t>(sum.constant);
    absl::StrAppend(&text, sum.constant < 0 ? " - " : " + ",
                    sum.constant < 0 ? -magnitude : magnitude);
  }
  return {text, lone ? Precedence::kProduct : Precedence::kSum};
}

std::string Join(const Dims& operands, const char* separator,
                 Precedence binding) {
  return absl::StrJoin(operands, separator, [&](std::string* out, Dim operand) {
    out->append(Print(operand).AtLeast(binding));
  });
}

Text PrintCall(const char* function, const DimExpr& expr) {
  return {absl::StrCat(function, "(",
                       Join(expr.operands, ", ", Precedence::kSum), ")"),
          Precedence::kAtom};
}

Text Print(Dim dim) {
  if (dim.is_constant()) return {absl::StrCat(dim.value()), Precedence::kAtom};
  if (dim.is_unknown()) return {"?", Precedence::kAtom};
  const DimExpr& expr = *dim.expr();
  switch (expr.kind) {
    case Kind::kSymbol:
      return {expr.identifier, Precedence::kAtom};
    case Kind::kFloorDiv:
      return PrintDivision(expr, "//");
    case Kind::kFraction:
      return PrintDivision(expr, "/");
    case Kind::kMin:
      return PrintCall("min", expr);
    case Kind::kMax:
      return PrintCall("max", expr);
    case Kind::kBroadcast:
      return PrintCall("broadcast", expr);
    case Kind::kProduct:
      return {Join(expr.operands, "*", Precedence::kProduct),
              Precedence::kProduct};
    case Kind::kSum:
      break;
  }
  return PrintSum(Polynomial(dim));
}

}  // namespace

std::string Dim::ToString() const {
  if (IsKind(*this, Kind::kSymbol)) return expr()->name;
  std::string text = ToOperand();
  // An axis that is named "past + 1" is another size than that sum, and a
  // runtime takes dims that read the same to be equal.
  while (is_symbolic() && expr()->table->FindSymbol(text).is_symbolic()) {
    text = absl::StrCat("(", text, ")");
  }
  return text;
}

std::string Dim::ToOperand() const { return Print(*this).text; }

}  // namespace opforge
