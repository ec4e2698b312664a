#include "graph/dims/dim_formula.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "graph/dims/dim_table.h"
#include "graph/status.h"

namespace opforge {
namespace {

constexpr int kMaxParenthesisDepth = 100;

}  // namespace

absl::string_view ConsumeName(absl::string_view& text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  size_t length = 0;
  while (length < text.size() &&
         (absl::ascii_isalpha(text[length]) || text[length] == '_' ||
          (length > 0 && absl::ascii_isdigit(text[length])))) {
    ++length;
  }
  const absl::string_view name = text.substr(0, length);
  text.remove_prefix(length);
  return name;
}

bool ConsumeToken(absl::string_view& text, absl::string_view token) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return absl::ConsumePrefix(&text, token);
}

class DimFormula::Parser {
 public:
  Parser(absl::string_view& text, SlotOf slot_of, std::vector<Step>& steps)
      : text_(text), slot_of_(slot_of), steps_(steps) {}

  absl::Status Sum(int depth) {
    OPFORGE_RETURN_IF_ERROR(Term(depth));
    while (true) {
      const bool plus = ConsumeToken(text_, "+");
      if (!plus &&
          (absl::StartsWith(text_, "->") || !ConsumeToken(text_, "-"))) {
        return absl::OkStatus();
      }
      OPFORGE_RETURN_IF_ERROR(Term(depth));
      steps_.push_back({.combine = plus ? Plus : Minus});
    }
  }

 private:
  absl::Status Term(int depth) {
    OPFORGE_RETURN_IF_ERROR(Factor(depth));
    while (true) {
      Step step;
      if (ConsumeToken(text_, "*")) {
        step.combine = Times;
      } else if (ConsumeToken(text_, "//")) {
        step.combine = FloorDiv;
      } else if (ConsumeToken(text_, "%")) {
        step.combine = FloorMod;
      } else {
        return absl::OkStatus();
      }
      OPFORGE_RETURN_IF_ERROR(Factor(depth));
      steps_.push_back(step);
    }
  }

  absl::Status Factor(int depth) {
    if (depth > kMaxParenthesisDepth) {
      return Invalid("the expression nests more than ", kMaxParenthesisDepth,
                     " deep");
    }
    if (ConsumeToken(text_, "-")) {
      steps_.push_back({.number = 0});
      OPFORGE_RETURN_IF_ERROR(Factor(depth + 1));
      steps_.push_back({.combine = Minus});
      return absl::OkStatus();
    }
    if (ConsumeToken(text_, "(")) {
      OPFORGE_RETURN_IF_ERROR(Sum(depth + 1));
      return Close();
    }
    const absl::string_view name = ConsumeName(text_);
    if (name.empty()) return Number();
    return ConsumeToken(text_, "(") ? Call(name, depth) : Name("", name);
  }

  absl::Status Number() {
    Step step;
    const auto [end, error] =
        std::from_chars(text_.data(), text_.data() + text_.size(), step.number);
    if (error != std::errc()) return Expected("a name or a 64-bit integer");
    text_.remove_prefix(end - text_.data());
    steps_.push_back(step);
    return absl::OkStatus();
  }

  absl::Status Name(absl::string_view function, absl::string_view name) {
    OPFORGE_ASSIGN_OR_RETURN(const int slot, slot_of_(function, name));
    steps_.push_back({.slot = slot});
    return absl::OkStatus();
  }

  absl::Status Call(absl::string_view function, int depth) {
    Step step;
    if (function == "min") step.combine = Min;
    if (function == "max") step.combine = Max;
    if (function == "broadcast") step.combine = BroadcastOf;
    if (step.combine == nullptr) {
      OPFORGE_RETURN_IF_ERROR(Name(function, ConsumeName(text_)));
      return Close();
    }
    OPFORGE_RETURN_IF_ERROR(Sum(depth + 1));
    while (ConsumeToken(text_, ",")) {
      OPFORGE_RETURN_IF_ERROR(Sum(depth + 1));
      steps_.push_back(step);
    }
    return Close();
  }

  absl::Status Close() {
    return ConsumeToken(text_, ")") ? absl::OkStatus() : Expected("')'");
  }

  absl::Status Expected(absl::string_view what) const {
    return Invalid("expected ", what, " at '", text_, "'");
  }

  absl::string_view& text_;
  SlotOf slot_of_;
  std::vector<Step>& steps_;
};

absl::StatusOr<DimFormula> DimFormula::Consume(absl::string_view& text,
                                               SlotOf slot_of) {
  DimFormula formula;
  OPFORGE_RETURN_IF_ERROR(Parser(text, slot_of, formula.steps_).Sum(0));
  return formula;
}

Dim DimFormula::Evaluate(absl::FunctionRef<Dim(int slot)> value_of) const {
  Dims stack;
  for (const Step& step : steps_) {
    if (step.combine == nullptr) {
      stack.push_back(step.slot >= 0 ? value_of(step.slot) : step.number);
      continue;
    }
    const Dim right = stack.back();
    stack.pop_back();
    stack.back() = step.combine(stack.back(), right);
  }
  return stack.back();
}

std::optional<int> DimFormula::lone_slot() const {
  if (steps_.size() != 1 || steps_[0].slot < 0) return std::nullopt;
  return steps_[0].slot;
}

absl::StatusOr<Dim> ParseDim(absl::string_view text, const DimTable& table) {
  Dims symbols;
  const auto slot_of = [&](absl::string_view function,
                           absl::string_view name) -> absl::StatusOr<int> {
    if (!function.empty()) return Invalid("unknown function '", function, "'");
    symbols.push_back(table.FindSymbol(name));
    if (symbols.back().is_unknown()) return Invalid("unknown dim '", name, "'");
    return static_cast<int>(symbols.size()) - 1;
  };
  OPFORGE_ASSIGN_OR_RETURN(const DimFormula formula,
                           DimFormula::Consume(text, slot_of));
  if (!absl::StripLeadingAsciiWhitespace(text).empty()) {
    return Invalid("unexpected '", text, "' in a dim");
  }
  return formula.Evaluate([&](int slot) { return symbols[slot]; });
}

}  // namespace opforge
