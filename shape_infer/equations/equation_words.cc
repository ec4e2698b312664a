// Puts the demands of an equation into plain words.

#include <string>

#include "absl/strings/str_cat.h"
#include "shape_infer/equations/equation.h"

namespace opforge {
namespace {

class RuleWriter {
 public:
  explicit RuleWriter(const Equation& equation) : equation_(equation) {}

  std::string RuleOf(const Equation::Pattern& pattern,
                     const Equation::Item& item) const {
    if (!pattern.reason.empty()) return std::string(pattern.reason);
    const absl::string_view port = equation_.names[pattern.source].text;
    switch (item.kind) {
      case Item::Kind::kAny:
        return "";
      case Item::Kind::kFormula:
        return absl::StrCat(PlaceOf({&pattern, &item}), " must be ",
                            item.formula->text);
      case Item::Kind::kBroadcast:
        return "the shapes must broadcast";
      default:
        break;
    }
    const Place first = FindFirst(item.formula->slot);
    const bool is_elsewhere =
        first.pattern != nullptr && first.pattern->source != pattern.source;
    const absl::string_view other =
        is_elsewhere ? equation_.names[first.pattern->source].text : "";
    if (item.kind == Item::Kind::kBroadcastTo) {
      return absl::StrCat(port, " must broadcast to ",
                          is_elsewhere ? other : item.formula->text);
    }
    return is_elsewhere ? absl::StrCat(other, " and ", port, " must agree")
                        : absl::StrCat("the sizes of ", port, " must agree");
  }

  std::string RuleOf(const Equation::Clause& clause) const {
    if (!clause.reason.empty()) return std::string(clause.reason);
    const Formula& test = *clause.formula;
    if (clause.target >= 0) {
      return absl::StrCat(NameWords(clause.target), " must be ", Words(test));
    }
    if (test.kind != Formula::Kind::kCompare || test.operands.size() != 2) {
      return absl::StrCat(test.text, " must hold");
    }
    const Formula& left = test.operands[0];
    const Formula& right = test.operands[1];
    if (IsDivisibility(test)) {
      return absl::StrCat(Words(left.operands[0]), " must be a multiple of ",
                          Words(left.operands[1]));
    }
    // In the order of Formula::Comparison.
    constexpr const char* kDemands[] = {
        " must be ",          " must not be ",   " must be at most ",
        " must be at least ", " must be below ", " must be above "};
    return absl::StrCat(Words(left),
                        kDemands[static_cast<int>(right.comparison)],
                        Words(right));
  }

 private:
  using Item = Equation::Item;
  struct Place {
    const Equation::Pattern* pattern = nullptr;
    const Item* item = nullptr;
  };

  // Finds the first item that gives a value to the name.
  Place FindFirst(int slot) const {
    for (const Equation::Pattern& pattern : equation_.inputs) {
      for (const Equation::Alternative& alternative : pattern.alternatives) {
        for (const Item& item : alternative.items) {
          if (item.slot == slot && slot >= 0) return {&pattern, &item};
        }
      }
    }
    return {};
  }

  // Gives words such as "dim 1 of X" or "the last dim of X".
  std::string PlaceOf(Place place) const {
    const auto& [pattern, item] = place;
    const absl::string_view port = equation_.names[pattern->source].text;
    const std::vector<Item>& items = pattern->alternatives[0].items;
    if (pattern->of_elements) {
      const bool is_whole = items.size() == 1 && !item->is_group();
      return absl::StrCat(is_whole ? "" : "an entry of ", port);
    }
    if (pattern->alternatives.size() == 1 && !item->is_group()) {
      if (item == &items.back() && items[0].is_group()) {
        return absl::StrCat("the last dim of ", port);
      }
      for (size_t i = 0; !items[i].is_group() && !items[i].guard; ++i) {
        if (item == &items[i]) return absl::StrCat("dim ", i, " of ", port);
      }
    }
    return absl::StrCat("the dim '", item->formula->text, "' of ", port);
  }

  std::string NameWords(int slot) const {
    const Place place = FindFirst(slot);
    return place.item != nullptr ? PlaceOf(place)
                                 : std::string(equation_.names[slot].text);
  }

  std::string Words(const Formula& formula) const {
    if (formula.kind == Formula::Kind::kName && formula.slot >= 0) {
      return NameWords(formula.slot);
    }
    if (formula.kind == Formula::Kind::kCall) {
      const absl::string_view subject = formula.operands[0].text;
      if (formula.name == "rank") return absl::StrCat("the rank of ", subject);
      if (formula.name == "size") {
        return absl::StrCat("the number of entries in ", subject);
      }
    }
    return std::string(formula.text);
  }

  const Equation& equation_;
};

}  // namespace

void WordRules(Equation& equation) {
  const RuleWriter writer(equation);
  for (Equation::Pattern& pattern : equation.inputs) {
    for (Equation::Alternative& alternative : pattern.alternatives) {
      for (Equation::Item& item : alternative.items) {
        item.rule = writer.RuleOf(pattern, item);
      }
    }
  }
  for (auto* clauses : {&equation.early_clauses, &equation.clauses}) {
    for (Equation::Clause& clause : *clauses) {
      clause.rule = writer.RuleOf(clause);
    }
  }
}

}  // namespace opforge
