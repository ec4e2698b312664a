#ifndef OPFORGE_PASSES_PATTERNS_PATTERN_MATCHER_H_
#define OPFORGE_PASSES_PATTERNS_PATTERN_MATCHER_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "passes/pattern.h"
#include "passes/patterns/pattern_term.h"

namespace opforge {

// Fills in `match` for each way in which `term` fits `value`, until `accept`
// returns true. `match` comes with the pattern's names.
bool FindMatch(const PatternTerm& term, Value* value, PatternMatch& match,
               absl::FunctionRef<bool()> accept);

// The element of a constant or of a Constant node, if it has just one.
std::optional<double> OnlyNumberOf(const Value* value);

}  // namespace opforge

#endif  // OPFORGE_PASSES_PATTERNS_PATTERN_MATCHER_H_
