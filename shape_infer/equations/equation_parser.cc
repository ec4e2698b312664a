#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "graph/dims/dim_formula.h"
#include "graph/status.h"
#include "shape_infer/equations/equation.h"
#include "shape_infer/equations/name_table.h"

namespace opforge {
namespace {

// Reads the whole text first, declaring the names that it gives values to, and
// then resolves the formulas, since a name may be used before it is given one.
class EquationParser {
 public:
  explicit EquationParser(const Op& op)
      : op_(op),
        equation_{.text = std::make_unique<std::string>(op.equation)},
        text_(*equation_.text),
        names_(op, equation_.names) {}

  absl::StatusOr<Equation> Parse(bool with_flops) && {
    if (!AtEnd() && !ConsumeToken(text_, "->")) {
      OPFORGE_RETURN_IF_ERROR(ParseEach(&EquationParser::ParsePattern));
      if (!ConsumeToken(text_, "->")) {
        return Invalid("expected '->' at '", text_, "'");
      }
    }
    if (!AtEnd() && !absl::StartsWith(text_, "where ")) {
      OPFORGE_RETURN_IF_ERROR(ParseEach(&EquationParser::ParseOutput));
    }
    if (ConsumeKeyword(text_, "where")) {
      OPFORGE_RETURN_IF_ERROR(ParseEach(&EquationParser::ParseClause));
    }
    if (!AtEnd()) return Invalid("unexpected '", text_, "'");
    OPFORGE_RETURN_IF_ERROR(names_.Resolve(equation_.formulas, products_));
    if (with_flops) OPFORGE_RETURN_IF_ERROR(ParseFlopsClause());
    OPFORGE_RETURN_IF_ERROR(ArrangeClauses());
    ArrangePatterns();
    for (int slot = 0; slot < std::ssize(equation_.names); ++slot) {
      const Name& name = equation_.names[slot];
      equation_.start.push_back({.is_read = name.kind == Name::Kind::kLocal});
      if (name.count != nullptr) equation_.counted.push_back(slot);
    }
    WordRules(equation_);
    return std::move(equation_);
  }

 private:
  using Clause = Equation::Clause;
  using Item = Equation::Item;
  using Kind = Formula::Kind;
  using Name = Equation::Name;
  using Pattern = Equation::Pattern;

  bool AtEnd() {
    text_ = absl::StripLeadingAsciiWhitespace(text_);
    return text_.empty();
  }

  absl::Status ParseEach(absl::Status (EquationParser::*parse)()) {
    do {
      OPFORGE_RETURN_IF_ERROR((this->*parse)());
    } while (ConsumeToken(text_, ","));
    return absl::OkStatus();
  }

  absl::StatusOr<Formula*> ParseFormula(Grammar grammar) {
    OPFORGE_ASSIGN_OR_RETURN(Formula formula, ConsumeFormula(text_, grammar));
    return &equation_.formulas.emplace_back(std::move(formula));
  }

  absl::StatusOr<absl::string_view> ParseReason() {
    return ConsumeToken(text_, ":") ? ConsumeQuoted(text_)
                                    : absl::string_view();
  }

  // Takes the test out of `x if test`, and leaves `formula` pointing at x.
  static const Formula* SplitGuard(Formula*& formula) {
    if (formula->kind != Kind::kIf || formula->operands.size() == 3) {
      return nullptr;
    }
    const Formula* guard = &formula->operands[1];
    formula = formula->operands.data();
    return guard;
  }

  absl::StatusOr<Item> ItemOf(Formula* formula) {
    Item item = {.guard = SplitGuard(formula)};
    const Kind kind = formula->kind;
    const bool is_group = kind == Kind::kGroup || kind == Kind::kBroadcast;
    Formula& inner =
        is_group || kind == Kind::kEach ? formula->operands[0] : *formula;
    item.formula = &inner;
    if (!is_group && inner.text == "_" && kind != Kind::kEach) return item;
    if (inner.kind != Kind::kName ||
        (!is_group && names_.IsNumberAttr(inner.name))) {
      if (kind == Kind::kGroup || kind == Kind::kEach) {
        return Invalid("in an input, '", formula->text.substr(0, 1),
                       "' takes a name");
      }
      item.kind = is_group ? Item::Kind::kBroadcastTo : Item::Kind::kFormula;
      if (!is_group && IsProduct(inner)) products_.push_back(&inner);
      return item;
    }
    item.kind = Item::Kind::kName;
    if (kind == Kind::kEach) item.kind = Item::Kind::kSummed;
    if (kind == Kind::kGroup) item.kind = Item::Kind::kGroup;
    if (kind == Kind::kBroadcast) item.kind = Item::Kind::kBroadcast;
    item.slot = inner.slot = names_.Declare(inner.name, is_group);
    item.has_count = is_group && formula->operands.size() == 2;
    Name& name = equation_.names[item.slot];
    name.is_matched = true;
    name.is_exact |= kind == Kind::kGroup;
    if (item.has_count) name.count = &formula->operands[1];
    return item;
  }

  absl::Status ParsePattern() {
    Pattern& pattern = equation_.inputs.emplace_back();
    const absl::string_view source = ConsumeName(text_);
    pattern.of_elements = ConsumeToken(text_, "=");
    OPFORGE_ASSIGN_OR_RETURN(pattern.source,
                             names_.FindInput(source, pattern.of_elements));
    for (bool more = true; more;) {
      Equation::Alternative& alternative = pattern.alternatives.emplace_back();
      OPFORGE_ASSIGN_OR_RETURN(Formula * list, ParseFormula(Grammar::kList));
      for (Formula& entry : list->operands) {
        OPFORGE_ASSIGN_OR_RETURN(alternative.items.emplace_back(),
                                 ItemOf(&entry));
      }
      if (ConsumeKeyword(text_, "if")) {
        OPFORGE_ASSIGN_OR_RETURN(alternative.guard,
                                 ParseFormula(Grammar::kTest));
      }
      alternative.gives_way = ConsumeToken(text_, "|");
      more = alternative.gives_way ||
             (alternative.guard != nullptr && ConsumeKeyword(text_, "else"));
    }
    if (ConsumeKeyword(text_, "default")) {
      OPFORGE_ASSIGN_OR_RETURN(pattern.default_value,
                               ParseFormula(Grammar::kArithmetic));
    }
    OPFORGE_ASSIGN_OR_RETURN(pattern.reason, ParseReason());
    return absl::OkStatus();
  }

  absl::Status ParseOutput() {
    Equation::Output& output = equation_.outputs.emplace_back();
    OPFORGE_ASSIGN_OR_RETURN(output.port,
                             names_.FindOutputPort(ConsumeName(text_)));
    if (AtEnd() || text_[0] != '[') {
      return Invalid("expected '[' at '", text_, "'");
    }
    OPFORGE_ASSIGN_OR_RETURN(output.shape, ParseFormula(Grammar::kAll));
    return absl::OkStatus();
  }

  absl::Status ParseClause() {
    Clause& clause = equation_.clauses.emplace_back();
    absl::string_view rest = text_;
    const absl::string_view word = ConsumeName(rest);
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (word == "assume" && !rest.empty() && absl::ascii_isalnum(rest[0])) {
      clause.is_assumption = true;
      text_ = rest;
    } else if (!word.empty() && !absl::StartsWith(rest, "==") &&
               ConsumeToken(rest, "=")) {
      OPFORGE_ASSIGN_OR_RETURN(clause.target, names_.Define(word));
      text_ = rest;
    }
    OPFORGE_ASSIGN_OR_RETURN(Formula * formula, ParseFormula(Grammar::kAll));
    clause.guard = SplitGuard(formula);
    clause.formula = formula;
    if (clause.target < 0 && formula->kind == Kind::kArithmetic) {
      return Invalid("expected a comparison at '", text_, "'");
    }
    OPFORGE_ASSIGN_OR_RETURN(clause.reason, ParseReason());
    return absl::OkStatus();
  }

  absl::Status ParseFlopsClause() {
    text_ = op_.flops;
    OPFORGE_ASSIGN_OR_RETURN(Formula * formula, ParseFormula(Grammar::kAll));
    equation_.flops = formula;
    if (!AtEnd()) return Invalid("unexpected '", text_, "'");
    return names_.ResolveFlops(*formula);
  }

  // Appends the local names that `formula` reads.
  void CollectLocals(const Formula* formula, std::vector<int>& slots) const {
    if (formula == nullptr) return;
    if (formula->kind == Kind::kName && formula->slot >= 0) {
      const Name& name = equation_.names[formula->slot];
      if (name.kind == Name::Kind::kLocal && name.text != "_") {
        slots.push_back(formula->slot);
      }
    }
    for (const Formula& operand : formula->operands) {
      CollectLocals(&operand, slots);
    }
  }

  // Moves forward the clauses that need no pattern, so that a bad attribute is
  // reported before the mismatch that it causes.
  absl::Status ArrangeClauses() {
    enum class Ready : uint8_t { kNever, kEarly, kLate };
    std::vector<Ready> ready;
    for (const Name& name : equation_.names) {
      ready.push_back(name.is_matched ? Ready::kLate : Ready::kNever);
    }
    for (Clause& clause : std::exchange(equation_.clauses, {})) {
      std::vector<int> reads;
      CollectLocals(clause.formula, reads);
      CollectLocals(clause.guard, reads);
      Ready when = Ready::kEarly;
      for (const int slot : reads) {
        const Name& name = equation_.names[slot];
        if (ready[slot] == Ready::kNever && name.count == nullptr) {
          return Invalid("'", name.text, "' is used before it is defined");
        }
        if (ready[slot] != Ready::kEarly || name.is_matched)
          when = Ready::kLate;
      }
      if (clause.target >= 0) {
        ready[clause.target] = std::max(ready[clause.target], when);
      }
      (when == Ready::kEarly ? equation_.early_clauses : equation_.clauses)
          .push_back(std::move(clause));
    }
    return absl::OkStatus();
  }

  void FindNeeds(Item& item) const {
    if (item.kind == Item::Kind::kBroadcast &&
        equation_.names[item.slot].is_exact) {
      item.kind = Item::Kind::kBroadcastTo;
      item.slot = -1;
    }
    if (item.slot >= 0) return;
    CollectLocals(item.formula, item.needs);
    if (item.kind != Item::Kind::kFormula || !IsProduct(*item.formula)) return;
    for (const Formula& factor : item.formula->operands) {
      if (factor.kind == Kind::kName &&
          absl::c_count(item.needs, factor.slot) == 1) {
        item.factors.push_back(factor.slot);
      }
    }
  }

  bool NeedsOtherDims(const Pattern& pattern) const {
    for (const Item& item : pattern.alternatives[0].items) {
      if (item.slot < 0 || !item.has_count) continue;
      std::vector<int> reads;
      CollectLocals(equation_.names[item.slot].count, reads);
      for (const int slot : reads) {
        if (!equation_.names[slot].only_counts) return true;
      }
    }
    return false;
  }

  static bool HasSameItems(const Pattern& input, const Formula& output) {
    const auto is_same = [](const Item& item, const Formula& entry) {
      const bool is_group = entry.kind == Kind::kGroup;
      const Formula& name = is_group ? entry.operands[0] : entry;
      return item.kind == (is_group ? Item::Kind::kGroup : Item::Kind::kName) &&
             name.kind == Kind::kName && name.slot == item.slot &&
             item.guard == nullptr;
    };
    const Equation::Alternative& first = input.alternatives[0];
    return !input.of_elements && output.kind == Kind::kList &&
           first.guard == nullptr && !first.gives_way &&
           absl::c_equal(first.items, output.operands, is_same);
  }

  void ArrangePatterns() {
    std::erase_if(equation_.outputs,
                  [](const auto& output) { return output.port.index < 0; });
    for (Pattern& pattern : equation_.inputs) {
      for (Equation::Alternative& alternative : pattern.alternatives) {
        for (Item& item : alternative.items) FindNeeds(item);
      }
      const int port = equation_.names[pattern.source].port.index;
      if (port < 0 || op_.inputs[port].arity != Arity::kSingle) continue;
      for (Equation::Output& output : equation_.outputs) {
        if (HasSameItems(pattern, *output.shape)) output.same_as = port;
      }
    }
    absl::c_stable_partition(equation_.inputs, [this](const Pattern& pattern) {
      return !NeedsOtherDims(pattern);
    });
  }

  const Op& op_;
  Equation equation_;
  absl::string_view text_;
  NameTable names_;
  std::vector<const Formula*> products_;
};

}  // namespace

absl::StatusOr<Equation> ParseEquation(const Op& op) {
  absl::StatusOr<Equation> equation = EquationParser(op).Parse(false);
  if (equation.ok()) return equation;
  return WithContext("in its SHAPE equation", equation.status());
}

absl::StatusOr<Equation> ParseFlops(const Op& op) {
  absl::StatusOr<Equation> equation = EquationParser(op).Parse(true);
  if (equation.ok()) return equation;
  return WithContext("in its FLOPS clause", equation.status());
}

}  // namespace opforge
