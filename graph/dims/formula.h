#ifndef OPFORGE_GRAPH_DIMS_FORMULA_H_
#define OPFORGE_GRAPH_DIMS_FORMULA_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim.h"

namespace opforge {

// The syntax tree of an expression in the subset of Python that dims and shape
// equations are written in. It points into the text that it was read from.
struct Formula {
  enum class Kind : uint8_t {
    kNumber,
    kName,
    kString,      // 'name'
    kArithmetic,  // a + b - c, a*b//c % d, min(a, b), max or broadcast
    kCompare,     // a < b <= c
    kIn,          // a in (b, c)
    kAnd,
    kOr,
    kNot,
    kIf,       // a if b else c. The operands are in that order; c is optional.
    kCall,     // name(a, b)
    kIndex,    // a[b]
    kList,     // [a, b]
    kNewSize,  // ? or ?(limit)
    // The rest are items of a list.
    kGroup,      // *a, or *a(count) with the count as a second operand
    kBroadcast,  // ~a, or ~a(count)
    kEach,       // +a
  };
  enum class Function : uint8_t {
    // These four ask about a port or an attribute.
    kGiven,
    kCount,
    kRank,
    kSize,
    kLen,
    kProd,
    kSum,
    kCeilDiv,
    kRange,
    kRepeat,
    kFind,
    kDrop,
    kInsert,
    kPut,
    kPermute,
    kProvably,
    kConstant,
  };
  enum class Comparison : uint8_t {
    kEqual,
    kNotEqual,
    kLessEqual,
    kGreaterEqual,
    kLess,
    kGreater,
  };

  Kind kind = Kind::kNumber;
  Function function = Function::kGiven;
  // In an operand of kCompare or kArithmetic, these say how it joins the
  // operands before it.
  Comparison comparison = Comparison::kEqual;
  Dim (*combine)(Dim, Dim) = nullptr;
  // The parser leaves this for its caller to number the names in.
  int slot = -1;
  int64_t number = 0;
  absl::string_view name;
  absl::string_view text;
  std::vector<Formula> operands;
};

// How much of the grammar a formula may use outside brackets.
enum class Grammar : uint8_t {
  kList,        // One list in square brackets.
  kArithmetic,  // No comparison.
  kTest,        // No `if`.
  kAll,
};

// Reads as much of `text` as is a formula, and leaves the rest there.
absl::StatusOr<Formula> ConsumeFormula(absl::string_view& text,
                                       Grammar grammar);

Condition ConditionOf(Formula::Comparison comparison, Dim a, Dim b);

// Whether a comparison has the form `a % b == 0`.
bool IsDivisibility(const Formula& test);

// Whether `formula` is a*b*c, with no other operator.
bool IsProduct(const Formula& formula);

// Takes `keyword` from the start of `text`, if it is there as a whole word.
bool ConsumeKeyword(absl::string_view& text, absl::string_view keyword);
// Takes a string in single quotes from the start of `text`.
absl::StatusOr<absl::string_view> ConsumeQuoted(absl::string_view& text);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_DIMS_FORMULA_H_
