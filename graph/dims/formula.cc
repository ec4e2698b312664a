#include "graph/dims/formula.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "graph/dims/dim_formula.h"
#include "graph/status.h"

namespace opforge {
namespace {

constexpr int kMaxFormulaDepth = 100;
// This picks the overload for dims.
constexpr Dim (*kTimes)(Dim, Dim) = opforge::Times;

struct FunctionSpec {
  absl::string_view name;
  size_t num_arguments;
};

// In the order of Formula::Function.
constexpr FunctionSpec kFormulaFunctions[] = {
    {"given", 1},   {"count", 1},  {"rank", 1},    {"size", 1},
    {"len", 1},     {"prod", 1},   {"sum", 1},     {"ceildiv", 2},
    {"range", 1},   {"repeat", 2}, {"find", 1},    {"drop", 2},
    {"insert", 3},  {"put", 3},    {"permute", 2}, {"provably", 1},
    {"constant", 1}};

// A recursive descent, with one method for each level of precedence. Operands
// of one level share a node, so a long sum is not a deep tree. After an error
// no text is left, and so every method returns at once.
class FormulaParser {
 public:
  explicit FormulaParser(absl::string_view text) : text_(text) {}

  absl::string_view rest() const { return text_; }
  const absl::Status& status() const { return status_; }

  Formula Read(Grammar grammar) {
    if (grammar == Grammar::kList) return List();
    if (grammar == Grammar::kArithmetic) return Sum();
    return grammar == Grammar::kTest ? Or() : Nested(&FormulaParser::If);
  }

 private:
  using Kind = Formula::Kind;
  using Level = Formula (FormulaParser::*)();
  using Combine = Dim (*)(Dim, Dim);

  void Fail(absl::Status status) {
    status_.Update(std::move(status));
    text_.remove_prefix(text_.size());
  }

  // Looks at the next character, which saves trying each operator in turn.
  char Peek() {
    while (!text_.empty() && absl::ascii_isspace(text_[0])) {
      text_.remove_prefix(1);
    }
    return text_.empty() ? '\0' : text_[0];
  }
  bool Take(absl::string_view token) {
    return Peek() == token[0] && ConsumeToken(text_, token);
  }
  bool TakeWord(absl::string_view word) {
    return Peek() == word[0] && ConsumeKeyword(text_, word);
  }
  void Expect(absl::string_view token) {
    if (!Take(token)) Fail(Invalid("expected '", token, "' at '", text_, "'"));
  }

  // Starts a node, whose text End() will cut off at the right place.
  Formula Begin(Kind kind) {
    Peek();
    return {.kind = kind, .text = text_};
  }
  void End(Formula& formula) const {
    const char* start = formula.text.data();
    formula.text = absl::StripTrailingAsciiWhitespace(
        absl::string_view(start, text_.data() - start));
  }
  // Puts `formula` below a new node, as its first operand.
  static void Wrap(Kind kind, Formula& formula) {
    Formula parent = {.kind = kind, .text = formula.text};
    parent.operands.reserve(3);
    parent.operands.push_back(std::move(formula));
    formula = std::move(parent);
  }
  Formula& Add(Formula& parent, Formula operand) const {
    End(parent);
    return parent.operands.emplace_back(std::move(operand));
  }

  void Deepen() {
    if (++depth_ <= kMaxFormulaDepth) return;
    Fail(Invalid("the expression nests more than ", kMaxFormulaDepth, " deep"));
  }
  Formula Nested(Level level) {
    Deepen();
    Formula formula = (this->*level)();
    --depth_;
    return formula;
  }

  Formula If() {
    Formula formula = Or();
    if (!TakeWord("if")) return formula;
    Wrap(Kind::kIf, formula);
    Add(formula, Or());
    if (TakeWord("else")) Add(formula, Nested(&FormulaParser::If));
    return formula;
  }

  Formula Junction(Kind kind, absl::string_view word, Level level) {
    Formula formula = (this->*level)();
    while (TakeWord(word)) {
      if (formula.kind != kind) Wrap(kind, formula);
      Add(formula, (this->*level)());
    }
    return formula;
  }
  Formula Or() { return Junction(Kind::kOr, "or", &FormulaParser::And); }
  Formula And() { return Junction(Kind::kAnd, "and", &FormulaParser::Not); }

  Formula Not() {
    if (Peek() != 'n') return Compare();
    Formula formula = Begin(Kind::kNot);
    if (!TakeWord("not")) return Compare();
    Add(formula, Nested(&FormulaParser::Not));
    return formula;
  }

  std::optional<Formula::Comparison> TakeComparison() {
    using enum Formula::Comparison;
    if (Take("==")) return kEqual;
    if (Take("!=")) return kNotEqual;
    if (Take("<")) return Take("=") ? kLessEqual : kLess;
    if (Take(">")) return Take("=") ? kGreaterEqual : kGreater;
    return std::nullopt;
  }

  Formula Compare() {
    Formula formula = Sum();
    if (TakeWord("in")) {
      Wrap(Kind::kIn, formula);
      Expect("(");
      Arguments(formula);
      return formula;
    }
    for (int count = 0; const auto comparison = TakeComparison(); ++count) {
      if (count == 0) Wrap(Kind::kCompare, formula);
      Add(formula, Sum()).comparison = *comparison;
    }
    return formula;
  }

  Combine TakeSign() {
    if (Take("+")) return Plus;
    // An arrow ends the inputs of an equation.
    return !absl::StartsWith(text_, "->") && Take("-") ? Minus : nullptr;
  }
  Formula Sum() {
    Formula formula = Term();
    for (int count = 0; const Combine combine = TakeSign(); ++count) {
      if (count == 0) Wrap(Kind::kArithmetic, formula);
      Add(formula, Term()).combine = combine;
    }
    return formula;
  }

  Combine TakeMultiplier() {
    if (Take("*")) return kTimes;
    if (Take("//")) return FloorDiv;
    return Take("%") ? FloorMod : nullptr;
  }
  Formula Term() {
    Formula formula = Factor();
    for (int count = 0; const Combine combine = TakeMultiplier(); ++count) {
      if (count == 0) Wrap(Kind::kArithmetic, formula);
      Add(formula, Factor()).combine = combine;
    }
    return formula;
  }

  Formula Factor() {
    if (Peek() != '-') return Indexed(Primary());
    Formula formula = Begin(Kind::kNumber);
    Expect("-");
    Formula negated = Nested(&FormulaParser::Factor);
    if (negated.kind == Kind::kNumber) {
      formula.number = -negated.number;
      End(formula);
    } else {
      Wrap(Kind::kArithmetic, formula);
      Add(formula, std::move(negated)).combine = Minus;
    }
    return formula;
  }

  Formula Indexed(Formula formula) {
    const int depth = depth_;
    while (Take("[")) {
      Deepen();
      Wrap(Kind::kIndex, formula);
      Add(formula, If());
      Expect("]");
      End(formula);
    }
    depth_ = depth;
    return formula;
  }

  Formula Primary() {
    if (Peek() == '[') return List();
    Formula formula = Begin(Kind::kNumber);
    if (Take("(")) {
      const absl::string_view with_parentheses = formula.text;
      formula = Nested(&FormulaParser::If);
      formula.text = with_parentheses;
      Expect(")");
    } else if (Take("?")) {
      formula.kind = Kind::kNewSize;
      if (Take("(")) Arguments(formula);
    } else if (Peek() == '\'') {
      formula.kind = Kind::kString;
      const absl::StatusOr<absl::string_view> quoted = ConsumeQuoted(text_);
      formula.name = quoted.value_or("");
      if (!quoted.ok()) Fail(quoted.status());
    } else if (absl::ascii_isalpha(Peek()) || Peek() == '_') {
      formula = NameOrCall();
      ResolveFunction(formula);
    } else {
      ReadNumber(formula.number);
    }
    End(formula);
    return formula;
  }

  void ReadNumber(int64_t& number) {
    const auto [end, error] =
        std::from_chars(text_.data(), text_.data() + text_.size(), number);
    if (error == std::errc()) return text_.remove_prefix(end - text_.data());
    Fail(Invalid("expected a name or a 64-bit integer at '", text_, "'"));
  }

  Formula NameOrCall() {
    Formula formula = Begin(Kind::kName);
    formula.name = ConsumeName(text_);
    End(formula);
    if (Take("(")) {
      formula.kind = Kind::kCall;
      Arguments(formula);
    }
    return formula;
  }

  void ResolveFunction(Formula& call) {
    if (call.kind != Kind::kCall) return;
    Combine combine = nullptr;
    if (call.name == "min") combine = Min;
    if (call.name == "max") combine = Max;
    if (call.name == "broadcast") combine = BroadcastOf;
    if (combine != nullptr) {
      call.kind = Kind::kArithmetic;
      for (Formula& operand : call.operands) operand.combine = combine;
      return;
    }
    const FunctionSpec* found =
        std::ranges::find(kFormulaFunctions, call.name, &FunctionSpec::name);
    if (found == std::end(kFormulaFunctions)) {
      return Fail(Invalid("unknown function '", call.name, "'"));
    }
    if (call.operands.size() != found->num_arguments) {
      Fail(Invalid(call.name, " takes ", found->num_arguments, " argument(s)"));
    }
    call.function = static_cast<Formula::Function>(found - kFormulaFunctions);
  }

  // Reads up to the closing parenthesis.
  void Arguments(Formula& formula) {
    do {
      Add(formula, Nested(&FormulaParser::If));
    } while (Take(","));
    Expect(")");
    End(formula);
  }

  Formula List() {
    Formula list = Begin(Kind::kList);
    Expect("[");
    while (status_.ok() && !Take("]")) {
      if (!list.operands.empty()) Expect(",");
      Add(list, Nested(&FormulaParser::Item));
    }
    End(list);
    return list;
  }

  Formula Item() {
    Formula item = Begin(Kind::kEach);
    if (Take("+")) {
      Add(item, Sum());
    } else if (Peek() == '*' || Peek() == '~') {
      item.kind = Peek() == '*' ? Kind::kGroup : Kind::kBroadcast;
      text_.remove_prefix(1);
      GroupOperands(item);
    } else {
      return If();
    }
    if (TakeWord("if")) {
      Wrap(Kind::kIf, item);
      Add(item, Or());
    }
    return item;
  }

  // In *outer(axis), what looks like a call is a name and a count.
  void GroupOperands(Formula& group) {
    if (!absl::ascii_isalpha(Peek()) && Peek() != '_') {
      Add(group, Factor());
      return;
    }
    Formula named = NameOrCall();
    if (named.operands.size() == 1) {
      Add(group, {.kind = Kind::kName, .name = named.name, .text = named.name});
      Add(group, std::move(named.operands[0]));
    } else {
      ResolveFunction(named);
      Add(group, Indexed(std::move(named)));
    }
  }

  absl::string_view text_;
  absl::Status status_;
  int depth_ = 0;
};

}  // namespace

absl::StatusOr<Formula> ConsumeFormula(absl::string_view& text,
                                       Grammar grammar) {
  FormulaParser parser(text);
  Formula formula = parser.Read(grammar);
  OPFORGE_RETURN_IF_ERROR(parser.status());
  text = parser.rest();
  return formula;
}

Condition ConditionOf(Formula::Comparison comparison, Dim a, Dim b) {
  switch (comparison) {
    case Formula::Comparison::kEqual:
      return Equal(a, b);
    case Formula::Comparison::kNotEqual:
      return NotEqual(a, b);
    case Formula::Comparison::kLessEqual:
      return LessEqual(a, b);
    case Formula::Comparison::kGreaterEqual:
      return LessEqual(b, a);
    case Formula::Comparison::kLess:
      return Less(a, b);
    case Formula::Comparison::kGreater:
      break;
  }
  return Less(b, a);
}

bool IsDivisibility(const Formula& test) {
  const Formula& left = test.operands[0];
  const Formula& right = test.operands[1];
  return left.kind == Formula::Kind::kArithmetic && left.operands.size() == 2 &&
         left.operands[1].combine == FloorMod && right.text == "0" &&
         right.comparison == Formula::Comparison::kEqual;
}

bool IsProduct(const Formula& formula) {
  return formula.kind == Formula::Kind::kArithmetic &&
         std::all_of(
             formula.operands.begin() + 1, formula.operands.end(),
             [](const Formula& each) { return each.combine == kTimes; });
}

bool ConsumeKeyword(absl::string_view& text, absl::string_view keyword) {
  absl::string_view rest = text;
  if (ConsumeName(rest) != keyword) return false;
  text = rest;
  return true;
}

absl::StatusOr<absl::string_view> ConsumeQuoted(absl::string_view& text) {
  if (!ConsumeToken(text, "'") || !absl::StrContains(text, '\'')) {
    return Invalid("expected words in single quotes at '", text, "'");
  }
  const absl::string_view quoted = text.substr(0, text.find('\''));
  text.remove_prefix(quoted.size() + 1);
  return quoted;
}

}  // namespace opforge
