#ifndef OPFORGE_PASSES_PATTERNS_PATTERN_TERM_H_
#define OPFORGE_PASSES_PATTERNS_PATTERN_TERM_H_

// A pattern, once it is parsed.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace opforge {

struct PatternTerm {
  enum class Kind : uint8_t {
    kAny,
    kConstant,
    kNumbers,
    kText,
    kOp,
    kEither,
  };

  Kind kind = Kind::kAny;
  // The position of its name among the pattern's, or -1.
  int capture = -1;
  // The input or attribute that it is for, if it is not given by position.
  std::string keyword;
  // The op's name, or the text.
  std::string text;
  std::vector<double> numbers;
  // An op's arguments, with those by position first. Or the alternatives.
  std::vector<PatternTerm> terms;
  // Whether the op may have inputs that the pattern does not mention.
  bool allows_more = false;
};

// Adds the names that it captures to `names`. An error gives the column.
absl::StatusOr<PatternTerm> ParsePattern(absl::string_view text,
                                         std::vector<std::string>& names);

}  // namespace opforge

#endif  // OPFORGE_PASSES_PATTERNS_PATTERN_TERM_H_
