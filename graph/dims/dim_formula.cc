#include "graph/dims/dim_formula.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "graph/dims/dim_table.h"
#include "graph/dims/formula.h"
#include "graph/status.h"

namespace opforge {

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

absl::Status DimFormula::AddSteps(const Formula& formula, SlotOf slot_of) {
  switch (formula.kind) {
    case Formula::Kind::kNumber:
      steps_.push_back({.number = formula.number});
      return absl::OkStatus();
    case Formula::Kind::kName: {
      OPFORGE_ASSIGN_OR_RETURN(const int slot, slot_of("", formula.name));
      steps_.push_back({.slot = slot});
      return absl::OkStatus();
    }
    case Formula::Kind::kArithmetic:
      for (size_t i = 0; i < formula.operands.size(); ++i) {
        OPFORGE_RETURN_IF_ERROR(AddSteps(formula.operands[i], slot_of));
        if (i > 0) steps_.push_back({.combine = formula.operands[i].combine});
      }
      return absl::OkStatus();
    case Formula::Kind::kCall:
      return Invalid("unknown function '", formula.name, "'");
    default:
      return Invalid("unexpected '", formula.text, "' in a dim");
  }
}

absl::StatusOr<DimFormula> DimFormula::Consume(absl::string_view& text,
                                               SlotOf slot_of) {
  OPFORGE_ASSIGN_OR_RETURN(const Formula formula,
                           ConsumeFormula(text, Grammar::kArithmetic));
  DimFormula result;
  OPFORGE_RETURN_IF_ERROR(result.AddSteps(formula, slot_of));
  return result;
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
