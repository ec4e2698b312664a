#include <algorithm>
#include <array>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "shape_infer/equations/equation.h"

namespace opforge {
namespace {

class EquationParser {
 public:
  explicit EquationParser(const Op& op) : op_(op), text_(op.equation) {}

  absl::StatusOr<Equation> Parse() && {
    if (!ConsumeToken(text_, "->")) {
      OPFORGE_RETURN_IF_ERROR(ParsePatterns(equation_.inputs));
      OPFORGE_RETURN_IF_ERROR(Expect("->"));
    }
    in_outputs_ = true;
    if (!AtEnd() && !absl::StartsWith(text_, "where ")) {
      OPFORGE_RETURN_IF_ERROR(ParsePatterns(equation_.outputs));
    }
    for (bool more = ConsumeKeyword("where"); more;
         more = ConsumeToken(text_, ",")) {
      OPFORGE_RETURN_IF_ERROR(ParseConstraint());
    }
    if (!AtEnd()) return Invalid("unexpected '", text_, "'");
    OPFORGE_RETURN_IF_ERROR(CheckAllBound());
    Link();
    return std::move(equation_);
  }

 private:
  using Item = Equation::Item;
  using Name = Equation::Name;
  using Pattern = Equation::Pattern;

  bool AtEnd() {
    text_ = absl::StripLeadingAsciiWhitespace(text_);
    return text_.empty();
  }

  bool ConsumeKeyword(absl::string_view keyword) {
    absl::string_view rest = text_;
    if (ConsumeName(rest) != keyword) return false;
    text_ = rest;
    return true;
  }

  absl::Status Expect(absl::string_view token) {
    if (ConsumeToken(text_, token)) return absl::OkStatus();
    return Invalid("expected '", token, "' at '", text_, "'");
  }

  std::string TextSince(absl::string_view start) const {
    start.remove_suffix(text_.size());
    return std::string(absl::StripAsciiWhitespace(start));
  }

  // In any version, so that one equation can serve them all.
  const AttrSpec* FindAttr(absl::string_view name) const {
    for (const AttrSpec& attr : op_.spec->attrs) {
      if (attr.name == name) return &attr;
    }
    return nullptr;
  }

  int RunSlot(absl::string_view name) {
    std::vector<Equation::Run>& runs = equation_.runs;
    for (size_t i = 0; i < runs.size() && name != "_"; ++i) {
      if (runs[i].text == name) return static_cast<int>(i);
    }
    const AttrSpec* attr = FindAttr(name);
    runs.push_back(
        {.text = std::string(name),
         .is_attr = attr != nullptr && attr->kind == AttrKind::kListInt});
    return static_cast<int>(runs.size()) - 1;
  }

  absl::StatusOr<int> NameSlot(absl::string_view function,
                               absl::string_view text) {
    Name name = {.text = std::string(text)};
    if (function == "len" || function == "prod") {
      name.kind =
          function == "len" ? Name::Kind::kLength : Name::Kind::kProduct;
      name.run = RunSlot(text);
    } else if (!function.empty()) {
      return Invalid("unknown function '", function, "'");
    } else if (const AttrSpec* attr = FindAttr(text);
               attr != nullptr && (attr->kind == AttrKind::kInt ||
                                   attr->kind == AttrKind::kBool)) {
      name.kind = Name::Kind::kAttr;
    }
    std::vector<Name>& names = equation_.names;
    for (size_t i = 0; i < names.size(); ++i) {
      if (names[i].text == text && names[i].kind == name.kind) {
        return static_cast<int>(i);
      }
    }
    names.push_back(std::move(name));
    return static_cast<int>(names.size()) - 1;
  }

  absl::StatusOr<DimFormula> ParseFormula() {
    return DimFormula::Consume(
        text_, [this](absl::string_view function, absl::string_view name) {
          return NameSlot(function, name);
        });
  }

  absl::Status ParseParenthesized(std::optional<DimFormula>& formula) {
    if (!ConsumeToken(text_, "(")) return absl::OkStatus();
    OPFORGE_ASSIGN_OR_RETURN(formula, ParseFormula());
    return Expect(")");
  }

  absl::Status ParseRun(Item::Kind kind, Item& item) {
    const absl::string_view name = ConsumeName(text_);
    if (name.empty()) return Invalid("expected a name at '", text_, "'");
    item.kind = in_outputs_ ? Item::Kind::kRun : kind;
    item.slot = RunSlot(name);
    std::optional<DimFormula> count;
    OPFORGE_RETURN_IF_ERROR(ParseParenthesized(count));
    Equation::Run& run = equation_.runs[item.slot];
    run.is_exact |= kind == Item::Kind::kRun && !in_outputs_;
    item.has_count = count.has_value();
    if (count) run.count = std::move(count);
    return absl::OkStatus();
  }

  absl::Status ParseDimOrRun(Item& item) {
    if (ConsumeToken(text_, "*")) return ParseRun(Item::Kind::kRun, item);
    if (ConsumeToken(text_, "~")) return ParseRun(Item::Kind::kBroadcast, item);
    if (ConsumeKeyword("_")) return absl::OkStatus();
    if (in_outputs_ && ConsumeToken(text_, "?")) {
      item.kind = Item::Kind::kDataDependent;
      return ParseParenthesized(item.formula);
    }
    const bool summed = !in_outputs_ && ConsumeToken(text_, "+");
    OPFORGE_ASSIGN_OR_RETURN(item.formula, ParseFormula());
    const std::optional<int> slot = item.formula->lone_slot();
    if (slot && equation_.names[*slot].kind == Name::Kind::kDim) {
      item.kind = summed ? Item::Kind::kSummed : Item::Kind::kName;
      item.slot = *slot;
      return absl::OkStatus();
    }
    item.kind = Item::Kind::kFormula;
    return summed ? Invalid("'+' takes a name") : absl::OkStatus();
  }

  absl::Status ParseItem(Item& item) {
    const absl::string_view start = text_;
    OPFORGE_RETURN_IF_ERROR(ParseDimOrRun(item));
    item.text = TextSince(start);
    if (!ConsumeKeyword("if")) return absl::OkStatus();
    item.flag_value = !ConsumeKeyword("not");
    item.flag = std::string(ConsumeName(text_));
    if (FindAttr(item.flag) != nullptr) return absl::OkStatus();
    return Invalid("there is no attribute '", item.flag, "'");
  }

  // By its newest name or an earlier one; -1 if this version lacks it.
  absl::StatusOr<int> FindPort(absl::string_view name) const {
    const auto find = in_outputs_ ? &Op::FindOutput : &Op::FindInput;
    for (const PortSpec& port :
         in_outputs_ ? op_.spec->outputs : op_.spec->inputs) {
      int index = (op_.*find)(port.name);
      bool named = port.name == name;
      for (const Before<std::string>& earlier : port.earlier_names) {
        named |= earlier.value == name;
        if (index < 0) index = (op_.*find)(earlier.value);
      }
      if (named) return port.versions.Contains(op_.version) ? index : -1;
    }
    return Invalid("there is no ", in_outputs_ ? "output" : "input", " '", name,
                   "'");
  }

  absl::Status ParsePatterns(std::vector<Pattern>& patterns) {
    do {
      const absl::string_view start = text_;
      Pattern& pattern = patterns.emplace_back();
      OPFORGE_ASSIGN_OR_RETURN(pattern.port, FindPort(ConsumeName(text_)));
      pattern.of_elements = !in_outputs_ && ConsumeToken(text_, "=");
      OPFORGE_RETURN_IF_ERROR(Expect("["));
      while (!ConsumeToken(text_, "]")) {
        if (!pattern.items.empty()) OPFORGE_RETURN_IF_ERROR(Expect(","));
        OPFORGE_RETURN_IF_ERROR(ParseItem(pattern.items.emplace_back()));
      }
      pattern.text = TextSince(start);
    } while (ConsumeToken(text_, ","));
    return absl::OkStatus();
  }

  absl::Status ParseConstraint() {
    using Relate = Condition (*)(Dim, Dim);
    constexpr std::array<std::pair<const char*, Relate>, 6> kRelations = {{
        {"==", Equal},
        {"!=", NotEqual},
        {"<=", LessEqual},
        {">=", [](Dim a, Dim b) { return LessEqual(b, a); }},
        {"<", Less},
        {">", [](Dim a, Dim b) { return Less(b, a); }},
    }};
    const absl::string_view start = text_;
    Equation::Constraint& constraint = equation_.constraints.emplace_back();
    OPFORGE_ASSIGN_OR_RETURN(constraint.left, ParseFormula());
    for (const auto& [token, relate] : kRelations) {
      if (constraint.relate == nullptr && ConsumeToken(text_, token)) {
        constraint.relate = relate;
      }
    }
    if (constraint.relate == nullptr) {
      return Invalid("expected a comparison at '", text_, "'");
    }
    OPFORGE_ASSIGN_OR_RETURN(constraint.right, ParseFormula());
    constraint.rule =
        absl::StrCat(TextSince(start), " must hold in ", Inputs());
    return absl::OkStatus();
  }

  absl::string_view Inputs() const {
    const absl::string_view text = op_.equation;
    return absl::StripAsciiWhitespace(text.substr(0, text.find("->")));
  }

  // The first input pattern but `except` that gives a value to the name or run.
  const Pattern* FindSource(bool is_run, int slot,
                            const Pattern* except = nullptr) const {
    for (const Pattern& pattern : equation_.inputs) {
      for (const Item& item : pattern.items) {
        if (&pattern != except && item.slot == slot &&
            item.is_run() == is_run) {
          return &pattern;
        }
      }
    }
    return nullptr;
  }

  absl::Status CheckAllBound() const {
    for (int i = 0; i < static_cast<int>(equation_.names.size()); ++i) {
      const Name& name = equation_.names[i];
      if (name.kind == Name::Kind::kDim && FindSource(false, i) == nullptr) {
        return Invalid("no input or attribute gives '", name.text, "'");
      }
    }
    for (int i = 0; i < static_cast<int>(equation_.runs.size()); ++i) {
      const Equation::Run& run = equation_.runs[i];
      if (!run.is_attr && !run.count && FindSource(true, i) == nullptr) {
        return Invalid("no input or attribute gives '*", run.text, "'");
      }
    }
    return absl::OkStatus();
  }

  std::string RuleOf(const Pattern& pattern, const Item& item) const {
    if (item.kind == Item::Kind::kFormula) {
      return absl::StrCat(pattern.text, " must have ", item.text, " there");
    }
    if (item.slot < 0) return "";
    const std::string name = item.is_run()
                                 ? "*" + equation_.runs[item.slot].text
                                 : equation_.names[item.slot].text;
    if (item.kind == Item::Kind::kBroadcast) {
      return absl::StrCat(pattern.text, " must broadcast to ", name);
    }
    const Pattern* other = FindSource(item.is_run(), item.slot, &pattern);
    return other == nullptr
               ? absl::StrCat(name, " must agree throughout ", pattern.text)
               : absl::StrCat(name, " must agree in ", other->text, " and ",
                              pattern.text);
  }

  bool NeedsOtherDims(const Pattern& pattern) const {
    bool needs = false;
    for (const Item& item : pattern.items) {
      if (!item.has_count) continue;
      equation_.runs[item.slot].count->Evaluate([&](int slot) {
        needs |= equation_.names[slot].kind != Name::Kind::kAttr;
        return Dim();
      });
    }
    return needs;
  }

  static bool SameItems(const Pattern& input, const Pattern& output) {
    return !input.of_elements &&
           std::equal(
               input.items.begin(), input.items.end(), output.items.begin(),
               output.items.end(), [](const Item& a, const Item& b) {
                 return a.slot >= 0 && a.slot == b.slot && a.kind == b.kind &&
                        a.flag.empty() && b.flag.empty();
               });
  }

  void Link() {
    for (Pattern& pattern : equation_.inputs) {
      for (Item& item : pattern.items) item.rule = RuleOf(pattern, item);
    }
    const auto absent = [](const Pattern& pattern) { return pattern.port < 0; };
    std::erase_if(equation_.inputs, absent);
    std::erase_if(equation_.outputs, absent);
    for (Pattern& output : equation_.outputs) {
      for (const Pattern& input : equation_.inputs) {
        if (op_.inputs[input.port].arity == Arity::kSingle &&
            SameItems(input, output)) {
          output.same_as = input.port;
        }
      }
    }
    std::stable_partition(
        equation_.inputs.begin(), equation_.inputs.end(),
        [this](const Pattern& pattern) { return !NeedsOtherDims(pattern); });
  }

  const Op& op_;
  absl::string_view text_;
  bool in_outputs_ = false;
  Equation equation_;
};

absl::StatusOr<Rule> CompileEquation(const Op& op) {
  OPFORGE_ASSIGN_OR_RETURN(Equation parsed, ParseEquation(op));
  // Shared, so that the reasons inside stay where they are.
  return Rule(
      [equation = std::make_shared<Equation>(std::move(parsed))](
          InferContext& context) { return ApplyEquation(*equation, context); });
}

[[maybe_unused]] const bool kCompilerIsSet = [] {
  Registry::Builtin().SetEquationCompiler(CompileEquation);
  return true;
}();

}  // namespace

absl::StatusOr<Equation> ParseEquation(const Op& op) {
  absl::StatusOr<Equation> equation = EquationParser(op).Parse();
  if (equation.ok()) return equation;
  return WithContext("in its SHAPE equation", equation.status());
}

}  // namespace opforge
