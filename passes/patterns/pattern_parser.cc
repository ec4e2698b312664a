// term     = [name ":"] choice {"|" choice}
// choice   = op "(" [argument {"," argument}] ")" | name | "_" | "const"
//          | number | "[" [number {"," number}] "]" | quoted text
//          | "(" term ")"
// argument = [keyword "="] term | "..."

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "graph/status.h"
#include "passes/patterns/pattern_term.h"

namespace opforge {
namespace {

class PatternParser {
 public:
  PatternParser(absl::string_view text, std::vector<std::string>& names)
      : text_(text), rest_(text), names_(names) {}

  absl::StatusOr<PatternTerm> Parse() {
    OPFORGE_ASSIGN_OR_RETURN(PatternTerm root, Term());
    SkipSpace();
    if (!rest_.empty()) return Expected("the end");
    return root;
  }

 private:
  using Kind = PatternTerm::Kind;

  // Parsing and matching both recurse once for each term.
  static constexpr int kMaxTerms = 512;

  absl::Status Expected(absl::string_view what) const {
    return Invalid("expected ", what, " at column ",
                   text_.size() - rest_.size() + 1, " of the pattern");
  }

  void SkipSpace() { rest_ = absl::StripLeadingAsciiWhitespace(rest_); }
  bool Take(absl::string_view token) {
    SkipSpace();
    return absl::ConsumePrefix(&rest_, token);
  }

  // A name, or an op with its domain. It is empty if none comes next.
  absl::string_view Word() {
    SkipSpace();
    size_t end = 0;
    while (end < rest_.size()) {
      const char next = rest_[end];
      if (end > 0 && absl::StartsWith(rest_.substr(end), "::")) {
        end += 2;
      } else if (absl::ascii_isalpha(next) || next == '_' ||
                 (end > 0 && (absl::ascii_isdigit(next) || next == '.'))) {
        ++end;
      } else {
        break;
      }
    }
    return std::exchange(rest_, rest_.substr(end)).substr(0, end);
  }

  // The next word, but only if `mark` follows it.
  absl::string_view WordBefore(absl::string_view mark) {
    const absl::string_view before = rest_;
    const absl::string_view word = Word();
    if (!word.empty() && Take(mark)) return word;
    rest_ = before;
    return {};
  }

  int Capture(absl::string_view name) {
    if (!absl::c_linear_search(names_, name)) names_.emplace_back(name);
    return static_cast<int>(absl::c_find(names_, name) - names_.begin());
  }

  absl::StatusOr<PatternTerm> Term() {
    const absl::string_view name = WordBefore(":");
    PatternTerm either = {.kind = Kind::kEither,
                          .capture = name.empty() ? -1 : Capture(name)};
    do {
      OPFORGE_ASSIGN_OR_RETURN(either.terms.emplace_back(), Choice());
    } while (Take("|"));
    if (either.terms.size() > 1 || !name.empty()) return either;
    return std::move(either.terms.front());
  }

  absl::StatusOr<PatternTerm> Choice() {
    if (++num_terms_ > kMaxTerms) {
      return Invalid("a pattern may have at most ", kMaxTerms, " terms");
    }
    if (const absl::string_view op = WordBefore("("); !op.empty()) {
      return Arguments({.kind = Kind::kOp, .text = std::string(op)});
    }
    const absl::string_view word = Word();
    if (word == "const") return PatternTerm{Kind::kConstant};
    if (!word.empty()) {
      return PatternTerm{Kind::kAny, word == "_" ? -1 : Capture(word)};
    }
    if (Take("(")) {
      absl::StatusOr<PatternTerm> term = Term();
      return !term.ok() || Take(")") ? std::move(term) : Expected("')'");
    }
    return Take("'") ? Text() : Numbers();
  }

  absl::StatusOr<PatternTerm> Arguments(PatternTerm op) {
    if (Take(")")) return op;
    do {
      op.allows_more = Take("...");
      if (op.allows_more) break;
      const absl::string_view keyword = WordBefore("=");
      if (keyword.empty() && !op.terms.empty() &&
          !op.terms.back().keyword.empty()) {
        return Expected("the name of an input or an attribute, and '='");
      }
      OPFORGE_ASSIGN_OR_RETURN(op.terms.emplace_back(), Term());
      op.terms.back().keyword = std::string(keyword);
    } while (Take(","));
    if (!Take(")")) return Expected(op.allows_more ? "')'" : "',' or ')'");
    return op;
  }

  absl::StatusOr<PatternTerm> Text() {
    const size_t end = rest_.find('\'');
    if (end == absl::string_view::npos) return Expected("a closing quote");
    PatternTerm term = {.kind = Kind::kText,
                        .text = std::string(rest_.substr(0, end))};
    rest_.remove_prefix(end + 1);
    return term;
  }

  absl::StatusOr<PatternTerm> Numbers() {
    PatternTerm term = {Kind::kNumbers};
    const bool is_list = Take("[");
    if (is_list && Take("]")) return term;
    do {
      SkipSpace();
      const auto [end, error] =
          absl::from_chars(rest_.data(), rest_.data() + rest_.size(),
                           term.numbers.emplace_back());
      if (error != std::errc()) {
        return Expected(is_list ? "a number" : "an op, a name or a constant");
      }
      rest_.remove_prefix(end - rest_.data());
    } while (is_list && Take(","));
    if (is_list && !Take("]")) return Expected("',' or ']'");
    return term;
  }

  absl::string_view text_;
  absl::string_view rest_;
  std::vector<std::string>& names_;
  int num_terms_ = 0;
};

}  // namespace

absl::StatusOr<PatternTerm> ParsePattern(absl::string_view text,
                                         std::vector<std::string>& names) {
  return PatternParser(text, names).Parse();
}

}  // namespace opforge
