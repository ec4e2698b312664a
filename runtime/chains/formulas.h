#ifndef OPFORGE_RUNTIME_CHAINS_FORMULAS_H_
#define OPFORGE_RUNTIME_CHAINS_FORMULAS_H_

// The arithmetic that a chain can do, each with the bits of its op's kernel.

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "runtime/chains/chain_code.h"

namespace opforge {

// Adds the instructions of a formula, all of which have one number of lanes.
class FormulaWriter {
 public:
  // `argument_for` puts a number in the table of arguments, and gives its
  // place.
  FormulaWriter(ChainCode& code, int lanes,
                std::function<int(int64_t)> argument_for)
      : code_(code), lanes_(lanes), argument_for_(std::move(argument_for)) {}

  int operator()(ChainOp op, int a, int b = kNoValue, int c = kNoValue,
                 int d = kNoValue) const {
    return code_.Add(op, lanes_, a, b, c, d);
  }
  int Float(float number) const;
  int Integer(int64_t number) const;

 private:
  ChainCode& code_;
  int lanes_;
  std::function<int(int64_t)> argument_for_;
};

// `x` has the values of the inputs, with kNoValue for one that is left out.
using ChainFormula =
    std::function<int(const FormulaWriter& add, absl::Span<const int> x)>;

// Empty unless a chain can compute this elementwise node.
ChainFormula ElementwiseFormula(const Node& node);

// What a scatter makes of the old element and its update. Empty for "none".
ChainFormula ScatterFormula(absl::string_view reduction);

// A reduction that adds up a term for each element, and then finishes the sum.
struct SumFormulas {
  ChainFormula term;
  ChainFormula finish;
};
std::optional<SumFormulas> SumFormulasOf(const Node& node, int length);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_FORMULAS_H_
