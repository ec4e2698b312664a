#include <algorithm>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_join.h"
#include "graph/evaluation/reasoner.h"
#include "graph/status.h"
#include "shape_infer/equations/equation.h"
#include "shape_infer/equations/match_log.h"
#include "shape_infer/equations/node_values.h"

namespace opforge {
namespace {

// Matches one node against an equation.
class EquationMatcher {
 public:
  EquationMatcher(const Equation& equation, InferContext& context)
      : equation_(equation),
        context_(context),
        values_(equation, context),
        log_(equation, context.node()) {}

  absl::Status Apply() {
    BindNames();
    for (const Equation::Output& output : equation_.outputs) SetShapes(output);
    return values_.status();
  }

  Dim Flops() {
    BindNames();
    const Dim flops = values_.Evaluate(*equation_.flops).number;
    return ok() ? flops : Dim::Unknown();
  }

 private:
  void BindNames() {
    for (const Clause& clause : equation_.early_clauses) ApplyClause(clause);
    MatchInputs();
    SettleCounts();
    if (!waiting_.empty()) CheckWaitingItems(/*is_last_chance=*/false);
    for (const Clause& clause : equation_.clauses) {
      ApplyClause(clause);
      if (!waiting_.empty()) CheckWaitingItems(/*is_last_chance=*/false);
    }
    if (!waiting_.empty()) CheckWaitingItems(/*is_last_chance=*/true);
  }

  using Alternative = Equation::Alternative;
  using Clause = Equation::Clause;
  using Item = Equation::Item;
  using Matched = MatchLog::Matched;
  using Operand = MatchLog::Operand;
  using Pattern = Equation::Pattern;

  // These stand in for the length of an item.
  static constexpr int kOpen = -1;     // The rank has to tell it.
  static constexpr int kLeftOut = -2;  // Its `if` is false.
  static constexpr int kInDoubt = -3;  // Its `if` is undecided.

  // How the items of one alternative share out a rank.
  struct Layout {
    bool Fits(int rank) const {
      return num_open == 0 ? taken == rank : taken <= rank;
    }

    absl::InlinedVector<int, 8> lengths;
    int taken = 0;
    int num_open = 0;
    bool is_in_doubt = false;
  };

  bool ok() const { return values_.status().ok(); }
  Quantity& ValueOf(int slot) { return values_.binding(slot).value; }

  // --- Placing the items.

  void MatchInputs() {
    absl::InlinedVector<Operand, 4> waiting;
    const auto try_now = [&](Operand operand) {
      if (ok() && !Match(operand, /*give_up=*/false)) {
        waiting.push_back(operand);
      }
    };
    for (const Pattern& pattern : equation_.inputs) {
      const Equation::Name& source = equation_.names[pattern.source];
      bool is_given = false;
      if (source.kind == Equation::Name::Kind::kAttr) {
        is_given = !ValueOf(pattern.source).is_absent();
        if (is_given) try_now({&pattern, -1});
      } else {
        const PortRange range = source.port.InputsOf(context_.node());
        for (int i = range.begin; i < range.end(); ++i) {
          if (!context_.has_input(i)) continue;
          is_given = true;
          try_now({&pattern, i});
        }
      }
      if (!is_given) UseDefault(pattern);
    }
    // What one pattern binds may settle another. Once a round settles none,
    // the next takes what it can.
    bool is_stuck = false;
    while (!waiting.empty() && ok()) {
      const auto round = std::exchange(waiting, {});
      for (const Operand operand : round) {
        if (!Match(operand, is_stuck)) waiting.push_back(operand);
      }
      is_stuck = waiting.size() == round.size();
    }
  }

  // Returns false if the operand has to wait for other patterns.
  bool Match(Operand operand, bool give_up) {
    const Pattern& pattern = *operand.pattern;
    for (const Alternative& alternative : pattern.alternatives) {
      const Truth applies = values_.Test(alternative.guard);
      if (applies == Truth::kNo) continue;
      if (applies == Truth::kUnknown) return give_up && LoseAll(pattern);
      const Quantity dims = Read(operand);
      if (!dims.is_list()) return LoseAll(pattern);
      if (dims.list.empty() && pattern.default_value != nullptr) break;
      const Layout layout = LayOut(alternative, dims.length());
      if (layout.is_in_doubt) return give_up && LoseAll(pattern);
      if (layout.Fits(dims.length())) {
        return Place(operand, alternative, layout, dims.list, give_up);
      }
      if (!alternative.gives_way) {
        values_.Fail(RankFault(operand, alternative, dims.length()));
        return true;
      }
    }
    UseDefault(pattern);
    return true;
  }

  // Gives the dims or the elements that the pattern is about.
  Quantity Read(Operand operand) {
    const Pattern& pattern = *operand.pattern;
    if (operand.input < 0) {
      const Quantity& attr = ValueOf(pattern.source);
      return attr.number.is_constant() ? values_.Copy({attr.number}) : attr;
    }
    const Shape& shape = context_.shape(operand.input);
    if (!pattern.of_elements) {
      return shape.has_rank() ? Quantity::Of(shape.dims()) : Quantity();
    }
    const std::vector<Item>& items = pattern.alternatives[0].items;
    if (pattern.alternatives.size() == 1 && items.size() == 1 &&
        !items[0].is_group()) {
      // One number may come in any rank.
      const Dim count = shape.NumElements();
      if (!values_.Require(Equal(count, 1), "it must have one element")) {
        values_.Fail(Invalid(log_.NameOf(operand),
                             " must have one element, but has ",
                             count.ToString()));
      }
      if (items[0].kind == Item::Kind::kAny || !ok()) return {};
    } else if (shape.has_rank() && shape.rank() != 1) {
      values_.Fail(Invalid(log_.NameOf(operand),
                           " must have rank 1, but has rank ", shape.rank()));
      return {};
    }
    return values_.ElementsOf(operand.input);
  }

  Dim CountOf(const Item& item) {
    const Formula* count =
        item.slot >= 0 ? equation_.names[item.slot].count : nullptr;
    return count != nullptr ? values_.Evaluate(*count).number : Dim::Unknown();
  }

  // Gives more than `rank` for a group whose count is out of range.
  int LengthOf(const Item& item, int rank) {
    if (item.guard != nullptr) {
      const Truth is_present = values_.Test(item.guard);
      if (is_present == Truth::kNo) return kLeftOut;
      if (is_present == Truth::kUnknown) return kInDoubt;
    }
    if (!item.is_group()) return 1;
    if (item.kind != Item::Kind::kGroup) return kOpen;
    const Quantity& bound = ValueOf(item.slot);
    if (bound.is_list() && !item.has_count) return bound.length();
    const Dim count = CountOf(item);
    if (!count.is_constant()) return bound.is_list() ? bound.length() : kOpen;
    if (count.value() >= 0) {
      return static_cast<int>(
          std::min<int64_t>(count.value(), std::max(rank, kMaxRank) + 1));
    }
    // A negative count is an axis of the operand on which it is written.
    if (!item.has_count) return kOpen;
    return count.value() < -rank ? rank + 1
                                 : rank + static_cast<int>(count.value());
  }

  Layout LayOut(const Alternative& alternative, int rank) {
    Layout layout;
    for (const Item& item : alternative.items) {
      const bool is_one_dim = !item.is_group() && item.guard == nullptr;
      const int length = is_one_dim ? 1 : LengthOf(item, rank);
      layout.lengths.push_back(length);
      if (length > 0) layout.taken += length;
      if (length == kOpen) ++layout.num_open;
      // Without the count, nothing tells whether the next alternative is meant.
      const bool lacks_count =
          length == kOpen && item.has_count && alternative.gives_way;
      if (length == kInDoubt || lacks_count) layout.is_in_doubt = true;
    }
    return layout;
  }

  // Binds the items if at most one group is open. With `give_up` it binds
  // those before the first open group and after the last.
  bool Place(Operand operand, const Alternative& alternative,
             const Layout& layout, absl::Span<const Dim> dims, bool give_up) {
    int spare = static_cast<int>(dims.size()) - layout.taken;
    const bool is_solved = layout.num_open <= 1 || spare == 0;
    if (!is_solved && !give_up) return false;
    int position = 0;
    int open_so_far = 0;
    for (size_t i = 0; i < alternative.items.size(); ++i) {
      int length = layout.lengths[i];
      if (length == kLeftOut) continue;
      bool is_placed = open_so_far == 0 || open_so_far == layout.num_open;
      if (length == kOpen) {
        // The first open group takes all the spare dims.
        length = std::exchange(spare, 0);
        ++open_so_far;
        is_placed = false;
      }
      const Item& item = alternative.items[i];
      if (is_placed || is_solved) {
        Bind({&item, operand, position, dims.subspan(position, length)});
      } else {
        Lose(item);
      }
      position += length;
    }
    return true;
  }

  // The input has this item, but nothing tells which dims it stands for.
  void Lose(const Item& item) {
    if (item.slot < 0) return;
    NodeValues::Binding& binding = values_.binding(item.slot);
    if (item.kind == Item::Kind::kBroadcast) binding.is_partial = true;
    if (binding.value.is_absent() || item.kind == Item::Kind::kSummed) {
      binding.value = Quantity::Unknown();
    }
  }

  // Returns true, as Match does for an operand that it is done with.
  bool LoseAll(const Pattern& pattern) {
    for (const Alternative& alternative : pattern.alternatives) {
      for (const Item& item : alternative.items) Lose(item);
    }
    return true;
  }

  void UseDefault(const Pattern& pattern) {
    if (pattern.default_value == nullptr) return;
    const Quantity value = values_.Evaluate(*pattern.default_value);
    for (const Item& item : pattern.alternatives[0].items) {
      if (item.slot >= 0 && ValueOf(item.slot).is_unknown()) {
        ValueOf(item.slot) = value;
      }
    }
  }

  // --- Giving names their values.

  void Bind(const Matched& match) {
    const Item& item = *match.item;
    if (item.kind == Item::Kind::kAny) return;
    if (item.slot < 0) return waiting_.push_back(match);
    const Quantity found = item.is_group() ? Quantity::Of(match.dims)
                                           : Quantity::Of(match.dims[0]);
    Quantity& value = ValueOf(item.slot);
    if (item.kind == Item::Kind::kSummed && !value.is_absent()) {
      value.number = value.number + found.number;
    } else if (value.is_unknown()) {
      value = found;
    } else if (item.kind == Item::Kind::kBroadcast) {
      value = Broadcast(value.list, match);
    } else {
      value = Unify(item.slot, found, item.rule, &match);
    }
    if (item.has_count) {
      const Formula& count = *equation_.names[item.slot].count;
      if (count.kind == Formula::Kind::kName && count.slot >= 0 &&
          equation_.names[count.slot].only_counts &&
          ValueOf(count.slot).is_unknown()) {
        ValueOf(count.slot) = Quantity::Of(found.length());
      }
    }
    log_.Add(match);
  }

  // Requires that a name is `found`, which comes from `match` or else from a
  // definition, and gives the better known of each pair of dims.
  Quantity Unify(int slot, const Quantity& found, const std::string& rule,
                 const Matched* match) {
    const Quantity known = ValueOf(slot);
    if (known.is_list() && found.is_list()) {
      if (known.list == found.list) return known;
      if (known.length() != found.length()) {
        values_.Fail(Invalid(rule, ", but ", ListText(known.list), " and ",
                             ListText(found.list), " differ in rank"));
        return known;
      }
    }
    const auto unify = [&](int index) {
      const Dim a = known[index];
      const Dim b = found[index];
      if (a == b || !ok()) return a;
      if (Prove(Equal(a, b)) != Truth::kNo) {
        return context_.Unify(a, b, rule.c_str());
      }
      values_.Fail(log_.Mismatch(rule, slot, index, a, match, b));
      return a;
    };
    if (!known.is_list() && !found.is_list()) return Quantity::Of(unify(0));
    const absl::Span<Dim> dims =
        values_.NewList(std::max(known.length(), found.length()));
    for (int i = 0; i < std::ssize(dims); ++i) dims[i] = unify(i);
    return Quantity::Of(dims);
  }

  Quantity Broadcast(absl::Span<const Dim> known, const Matched& match) {
    const absl::Span<const Dim> found = match.dims;
    if (found.empty() || known == found) return Quantity::Of(known);
    const absl::Span<Dim> result =
        values_.NewList(std::max(known.size(), found.size()));
    for (int back = 1; back <= std::ssize(result) && ok(); ++back) {
      const int index = static_cast<int>(found.size()) - back;
      const Dim a = back <= std::ssize(known) ? known[known.size() - back] : 1;
      const Dim b = index >= 0 ? found[index] : 1;
      if (a == b || a == 1 || b == 1 ||
          Prove(Broadcastable(a, b)) != Truth::kNo) {
        result[result.size() - back] = context_.Broadcast(a, b);
      } else {
        values_.Fail(log_.Mismatch("the shapes must broadcast",
                                   match.item->slot, index, a, &match, b));
      }
    }
    return Quantity::Of(result);
  }

  // A count tells the length of a group that no input gave, and a group's
  // length tells a count that was symbolic.
  void SettleCounts() {
    for (const int slot : equation_.counted) {
      if (!ok()) return;
      const Dim count = values_.Evaluate(*equation_.names[slot].count).number;
      Quantity& group = ValueOf(slot);
      if (group.is_list() && count.is_symbolic() &&
          BoundsOf(count).lower >= 0) {
        context_.Unify(count, group.length(),
                       "a count of dims must fit the rank");
      } else if (group.is_unknown() && IsRank(count)) {
        group = Quantity::Of(values_.NewList(count.value()));
      }
    }
  }

  void ApplyClause(const Clause& clause) {
    if (!ok()) return;
    const Reasoner* reasoner = context_.reasoner();
    if (clause.is_assumption && (reasoner == nullptr || reasoner->is_exact())) {
      return;
    }
    if (clause.target < 0) {
      return values_.Require({.test = clause.formula,
                              .guard = clause.guard,
                              .rule = clause.rule.c_str(),
                              .rule_quotes_test = clause.reason.empty(),
                              .is_assumption = clause.is_assumption});
    }
    const Truth applies = values_.Test(clause.guard);
    if (applies == Truth::kNo) return;
    const Quantity found = applies == Truth::kYes
                               ? values_.Evaluate(*clause.formula)
                               : Quantity::Unknown();
    if (found.is_absent()) return;
    Quantity& value = ValueOf(clause.target);
    value = value.is_unknown()
                ? found
                : Unify(clause.target, found, clause.rule, nullptr);
  }

  // --- Checking the items that are formulas, once their names have values.

  void CheckWaitingItems(bool is_last_chance) {
    for (size_t i = 0; i < waiting_.size() && ok();) {
      const Matched match = waiting_[i];
      int num_unknown = 0;
      int unknown = -1;
      for (const int slot : match.item->needs) {
        if (!ValueOf(slot).is_unknown()) continue;
        ++num_unknown;
        unknown = slot;
      }
      if (num_unknown == 1 && FindFactor(match, unknown)) {
        // The new value may be what an earlier item waits for.
        waiting_.erase(waiting_.begin() + i);
        i = 0;
      } else if (num_unknown == 0 || is_last_chance) {
        Check(match);
        waiting_.erase(waiting_.begin() + i);
      } else {
        ++i;
      }
    }
  }

  // Finds `size` in heads*size by dividing, if `heads` cannot be 0.
  bool FindFactor(const Matched& match, int slot) {
    const Item& item = *match.item;
    if (!absl::c_linear_search(item.factors, slot)) return false;
    Quantity& factor = ValueOf(slot);
    const Quantity before = std::exchange(factor, Quantity::Of(1));
    const Dim others = values_.Evaluate(*item.formula).number;
    if (!Holds(NotEqual(others, 0))) {
      factor = before;
      return false;
    }
    const Dim dim = match.dims[0];
    if (!values_.Require(Divisible(dim, others), item.rule.c_str())) {
      values_.Fail(Invalid(match.ReasonBefore(), log_.Where(match, 0), " is ",
                           dim.ToString(), ", which is no multiple of ",
                           others.ToString()));
    }
    factor = Quantity::Of(FloorDiv(dim, others));
    return true;
  }

  void Check(const Matched& match) {
    const Item& item = *match.item;
    const Quantity wanted = values_.Evaluate(*item.formula);
    if (item.kind == Item::Kind::kFormula) {
      const Dim dim = match.dims[0];
      if (dim != wanted.number &&
          !values_.Require(Equal(dim, wanted.number), item.rule.c_str())) {
        values_.Fail(Invalid(match.ReasonBefore(), log_.Where(match, 0), " is ",
                             dim.ToString(), " where it must be ",
                             wanted.number.ToString()));
      }
      return;
    }
    if (!wanted.is_list() || match.dims.empty()) return;
    bool fits = match.dims.size() <= wanted.list.size();
    for (size_t back = 1; fits && back <= match.dims.size(); ++back) {
      fits = Prove(BroadcastsTo(match.dims[match.dims.size() - back],
                                wanted[wanted.length() - back])) != Truth::kNo;
    }
    if (fits) {
      context_.RequireBroadcastsTo(ShapeOf(match.dims), ShapeOf(wanted.list),
                                   item.rule.c_str());
    } else {
      values_.Fail(Invalid(item.rule, ", but ", ListText(match.dims),
                           " does not broadcast to ", ListText(wanted.list)));
    }
  }

  void SetShapes(const Equation::Output& output) {
    const Node& node = context_.node();
    const PortRange range = output.port.OutputsOf(node);
    for (int i = 0; i < range.count && ok(); ++i) {
      Shape& shape = context_.output(range.begin + i).shape;
      if (values_.EvaluateShape(*output.shape, i, shape)) continue;
      shape = output.same_as >= 0
                  ? context_.shape(node.InputRange(output.same_as).begin)
                  : Shape();
    }
  }

  // --- Wording the faults.

  static Shape ShapeOf(absl::Span<const Dim> dims) {
    return Dims(dims.begin(), dims.end());
  }
  static std::string ListText(absl::Span<const Dim> dims) {
    return ShapeOf(dims).ToString();
  }

  absl::Status RankFault(Operand operand, const Alternative& last, int rank) {
    const bool of_elements = operand.pattern->of_elements;
    const std::string name = log_.NameOf(operand);
    std::string causes;
    for (const Item& item : last.items) {
      const Dim count = item.has_count ? CountOf(item) : Dim::Unknown();
      if (!count.is_constant()) continue;
      const Formula& formula = *equation_.names[item.slot].count;
      if (formula.kind != Formula::Kind::kName ||
          equation_.names[formula.slot].only_counts) {
        continue;
      }
      const std::string source = log_.SourceOf(formula);
      if (count.value() < -rank || count.value() >= rank) {
        return Invalid(source, " is ", count.value(),
                       ", which is out of range, since ", name,
                       of_elements ? " has length " : " has rank ", rank);
      }
      absl::StrAppend(&causes, causes.empty() ? " when " : " and ", source,
                      " is ", count.value());
    }
    std::vector<std::string> wanted;
    for (const Alternative& each : operand.pattern->alternatives) {
      if (values_.Test(each.guard) == Truth::kNo) continue;
      const Layout layout = LayOut(each, rank);
      wanted.push_back(
          absl::StrCat(layout.taken, layout.num_open > 0 ? " or more" : ""));
      if (&each == &last) break;
    }
    const std::string options = absl::StrJoin(wanted, " or ");
    return of_elements ? Invalid(name, " must have ", options, " entries",
                                 causes, ", but has ", rank)
                       : Invalid(name, " must have rank ", options, causes,
                                 ", but has rank ", rank);
  }

  const Equation& equation_;
  InferContext& context_;
  NodeValues values_;
  MatchLog log_;
  // The items that are formulas, until they are checked.
  absl::InlinedVector<Matched, 4> waiting_;
};

}  // namespace

absl::Status ApplyEquation(const Equation& equation, InferContext& context) {
  return EquationMatcher(equation, context).Apply();
}

Dim CountFlops(const Equation& equation, InferContext& context) {
  return EquationMatcher(equation, context).Flops();
}

}  // namespace opforge
