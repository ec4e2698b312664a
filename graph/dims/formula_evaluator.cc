#include "graph/dims/formula_evaluator.h"

#include <algorithm>
#include <string>

#include "graph/status.h"

namespace opforge {
namespace {

// Most tests are of constants, which need no proof.
bool PlainlyHolds(Formula::Comparison comparison, Dim a, Dim b) {
  if (!a.is_constant() || !b.is_constant()) return false;
  using enum Formula::Comparison;
  if (a == b)
    return comparison == kEqual || comparison == kLessEqual ||
           comparison == kGreaterEqual;
  if (comparison == kNotEqual) return true;
  return a.value() < b.value()
             ? comparison == kLess || comparison == kLessEqual
             : comparison == kGreater || comparison == kGreaterEqual;
}

Dim TestResult(const Condition& condition) {
  const Truth truth = Prove(condition);
  if (truth == Truth::kUnknown) return Dim::Unknown();
  return truth == Truth::kYes ? 1 : 0;
}

// These two combine the results of tests. Each is decided by one operand alone
// where it can be.
Dim BothHold(Dim a, Dim b) { return a == 0 || b == 1 ? a : b; }
Dim EitherHolds(Dim a, Dim b) { return a == 1 || b == 0 ? a : b; }

bool AllAre(const Quantity& quantity, Dim value) {
  if (!quantity.is_list()) return quantity.number == value;
  return std::all_of(quantity.list.begin(), quantity.list.end(),
                     [&](Dim element) { return element == value; });
}

Dim IfSame(Dim a, Dim b) { return a == b ? a : Dim::Unknown(); }

}  // namespace

Quantity FormulaEvaluator::Copy(absl::Span<const Dim> list) {
  const absl::Span<Dim> copy = NewList(list.size());
  std::copy(list.begin(), list.end(), copy.begin());
  return Quantity::Of(copy);
}

void FormulaEvaluator::FailOnLengths(const Formula& formula, int a, int b) {
  Fail(Invalid("the lists in ", formula.text, " must be equally long, but ", a,
               " != ", b));
}

int FormulaEvaluator::CommonLength(std::initializer_list<const Quantity*> all,
                                   const Formula& formula) {
  int length = -1;
  for (const Quantity* each : all) {
    if (!each->is_list()) continue;
    if (length >= 0 && length != each->length()) {
      FailOnLengths(formula, length, each->length());
      return 0;
    }
    length = each->length();
  }
  return length;
}

template <typename Combine>
Quantity FormulaEvaluator::Zip(const Quantity& a, const Quantity& b,
                               const Formula& formula, Combine combine) {
  if (!a.is_list() && !b.is_list()) {
    return Quantity::Of(combine(a.number, b.number));
  }
  if (a.is_list() && b.is_list() && a.length() != b.length()) {
    FailOnLengths(formula, a.length(), b.length());
    return Quantity::Unknown();
  }
  const int length = std::max(a.length(), b.length());
  const absl::Span<Dim> result = NewList(length);
  for (int i = 0; i < length; ++i) result[i] = combine(a[i], b[i]);
  return Quantity::Of(result);
}

Quantity FormulaEvaluator::Compute(const Formula& formula) {
  switch (formula.kind) {
    case Formula::Kind::kArithmetic:
      return Arithmetic(formula);
    case Formula::Kind::kCompare:
      return Compare(formula);
    case Formula::Kind::kIn:
      return IsAmong(formula);
    case Formula::Kind::kAnd:
    case Formula::Kind::kOr:
      return Junction(formula);
    case Formula::Kind::kNot:
      return Zip(Quantity::Of(1), Truths(formula.operands[0]), formula, Minus);
    case Formula::Kind::kIf:
      return Choose(formula);
    case Formula::Kind::kCall:
      return Call(formula);
    case Formula::Kind::kIndex:
      return Index(formula);
    case Formula::Kind::kList:
      return List(formula);
    case Formula::Kind::kNewSize: {
      const Dim limit = formula.operands.empty()
                            ? Dim::Unknown()
                            : Evaluate(formula.operands[0]).number;
      if (doubts_ > 0 || !status_.ok()) return Quantity::Unknown();
      return Quantity::Of(NewSize(limit));
    }
    default:
      return Quantity::Unknown();
  }
}

Quantity FormulaEvaluator::Arithmetic(const Formula& formula) {
  const std::vector<Formula>& operands = formula.operands;
  Quantity result = Evaluate(operands[0]);
  if (operands.size() == 1 && result.is_list()) {
    // This is the min or the max of one list.
    Dim best = result.list.empty() ? Dim::Unknown() : result[0];
    for (const Dim element : result.list) {
      best = operands[0].combine(best, element);
    }
    return Quantity::Of(best);
  }
  for (size_t i = 1; i < operands.size(); ++i) {
    const Quantity right = Evaluate(operands[i]);
    const auto combine = operands[i].combine;
    if (combine == FloorDiv || combine == FloorMod) {
      RequireDivisor(right, operands[i]);
    }
    result = Zip(result, right, formula, combine);
  }
  return result;
}

Quantity FormulaEvaluator::DivideUp(const Formula& call) {
  const Quantity dividend = Evaluate(call.operands[0]);
  const Quantity divisor = Evaluate(call.operands[1]);
  RequireDivisor(divisor, call.operands[1]);
  return Zip(dividend, divisor, call, CeilDiv);
}

void FormulaEvaluator::RequireDivisor(const Quantity& divisor,
                                      const Formula& formula) {
  for (const Dim element :
       divisor.is_list() ? divisor.list : absl::MakeSpan(&divisor.number, 1)) {
    if (element.is_constant() && element != 0) continue;
    if (!Require(NotEqual(element, 0), "a divisor must not be 0")) {
      Fail(Invalid("the shape equation divides by zero, since ", formula.text,
                   " is 0"));
    }
  }
}

Quantity FormulaEvaluator::Truths(const Formula& formula) {
  const Quantity value = Evaluate(formula);
  if (value.is_absent()) return Quantity::Of(0);
  if (value.number.is_constant()) return Quantity::Of(value.number != 0);
  return Zip(value, Quantity::Of(0), formula,
             [](Dim a, Dim b) { return TestResult(NotEqual(a, b)); });
}

Truth FormulaEvaluator::AllHold(const Formula& test) {
  const Quantity truths = Truths(test);
  Dim all = truths.is_list() ? 1 : truths.number;
  for (const Dim element : truths.list) all = BothHold(all, element);
  if (all.is_unknown()) return Truth::kUnknown;
  return all == 1 ? Truth::kYes : Truth::kNo;
}

Quantity FormulaEvaluator::Compare(const Formula& formula) {
  Quantity result;
  Quantity left = Evaluate(formula.operands[0]);
  for (size_t i = 1; i < formula.operands.size(); ++i) {
    const Formula& operand = formula.operands[i];
    const Quantity right = Evaluate(operand);
    const Quantity holds = Zip(left, right, formula, [&](Dim a, Dim b) {
      if (a.is_constant() && b.is_constant()) {
        return Dim(PlainlyHolds(operand.comparison, a, b));
      }
      return TestResult(ConditionOf(operand.comparison, a, b));
    });
    result = i == 1 ? holds : Zip(result, holds, formula, BothHold);
    left = right;
  }
  return result;
}

Quantity FormulaEvaluator::IsAmong(const Formula& formula) {
  const auto choices = absl::MakeSpan(formula.operands).subspan(1);
  if (choices[0].kind == Formula::Kind::kString) {
    const absl::string_view value = StringOf(formula.operands[0].slot);
    return Quantity::Of(
        std::any_of(choices.begin(), choices.end(),
                    [&](const Formula& each) { return each.name == value; }));
  }
  const Quantity value = Evaluate(formula.operands[0]);
  Quantity result = Quantity::Of(0);
  for (const Formula& choice : choices) {
    const Quantity is_it =
        Zip(value, Evaluate(choice), formula,
            [](Dim a, Dim b) { return TestResult(Equal(a, b)); });
    result = Zip(result, is_it, formula, EitherHolds);
  }
  return result;
}

// As in Python, `and` and `or` stop at the operand that decides them.
Quantity FormulaEvaluator::Junction(const Formula& formula) {
  const bool is_and = formula.kind == Formula::Kind::kAnd;
  const Dim undecided = is_and ? 1 : 0;
  Quantity result = Quantity::Of(undecided);
  for (const Formula& operand : formula.operands) {
    const int doubt = AllAre(result, undecided) ? 0 : 1;
    doubts_ += doubt;
    const Quantity next = Truths(operand);
    doubts_ -= doubt;
    result = Zip(result, next, formula, is_and ? BothHold : EitherHolds);
    if (result.number == (is_and ? 0 : 1)) break;
  }
  return result;
}

// Where the test is undecided, the result is what both branches agree on.
Quantity FormulaEvaluator::Choose(const Formula& formula) {
  const Quantity test = Truths(formula.operands[1]);
  const auto otherwise = [&] {
    return formula.operands.size() == 3 ? Evaluate(formula.operands[2])
                                        : Quantity();
  };
  if (test.number == 1) return Evaluate(formula.operands[0]);
  if (test.number == 0) return otherwise();
  const bool always = test.is_list() && AllAre(test, 1);
  const bool never = test.is_list() && AllAre(test, 0);
  const int doubt = always || never ? 0 : 1;
  doubts_ += doubt;
  const Quantity a = never ? Quantity() : Evaluate(formula.operands[0]);
  const Quantity b = always ? Quantity() : otherwise();
  doubts_ -= doubt;
  if (!test.is_list()) {
    const bool alike = a.is_list() == b.is_list() && a.length() == b.length();
    return alike ? Zip(a, b, formula, IfSame) : Quantity::Unknown();
  }
  const absl::Span<Dim> result = NewList(test.length());
  for (int i = CommonLength({&test, &a, &b}, formula) - 1; i >= 0; --i) {
    if (test[i].is_unknown()) {
      result[i] = IfSame(a[i], b[i]);
    } else {
      result[i] = test[i] == 1 ? a[i] : b[i];
    }
  }
  return Quantity::Of(result);
}

// Returns false if the number of dims that `item` stands for is unknown.
bool FormulaEvaluator::Append(const Formula& item, Dims& dims) {
  switch (item.kind) {
    case Formula::Kind::kGroup:
    case Formula::Kind::kBroadcast: {
      const Quantity group = Evaluate(item.operands[0]);
      for (const Dim dim : group.list) dims.push_back(dim);
      if (group.is_list() || item.operands.size() == 1) return group.is_list();
      const Dim count = Evaluate(item.operands[1]).number;
      if (!IsRank(count)) return false;
      dims.resize(dims.size() + count.value());
      return true;
    }
    case Formula::Kind::kEach: {
      const Quantity all = Evaluate(item.operands[0]);
      dims.push_back(instance_ < all.length() ? all[instance_] : all.number);
      return true;
    }
    case Formula::Kind::kIf:
      if (item.operands.size() == 2) {
        const Truth is_present = Test(&item.operands[1]);
        if (is_present == Truth::kYes) return Append(item.operands[0], dims);
        return is_present == Truth::kNo;
      }
      [[fallthrough]];
    default: {
      const Quantity dim = Evaluate(item);
      if (dim.is_list()) {
        Fail(Invalid("in the shape equation, ", item.text,
                     " is a list where one dim belongs"));
      }
      dims.push_back(dim.number);
      return true;
    }
  }
}

Quantity FormulaEvaluator::List(const Formula& formula) {
  Dims dims;
  bool has_length = true;
  for (const Formula& item : formula.operands) has_length &= Append(item, dims);
  return has_length ? Copy(dims) : Quantity::Unknown();
}

bool FormulaEvaluator::EvaluateShape(const Formula& formula, int instance,
                                     Shape& shape) {
  instance_ = instance;
  shape = Shape::Scalar();
  bool has_length = true;
  if (formula.kind == Formula::Kind::kList) {
    for (const Formula& item : formula.operands) {
      has_length &= Append(item, shape.dims());
    }
  } else {
    const Quantity chosen = Evaluate(formula);
    has_length = chosen.is_list();
    for (const Dim dim : chosen.list) shape.dims().push_back(dim);
  }
  return has_length;
}

bool FormulaEvaluator::Require(const Condition& condition, const char* rule) {
  if (doubts_ > 0 || !status_.ok()) return true;
  const Truth truth = Prove(condition);
  if (truth == Truth::kUnknown) Record(condition, rule);
  return truth != Truth::kNo;
}

void FormulaEvaluator::Require(const Demand& demand) {
  const Quantity when =
      demand.guard != nullptr ? Truths(*demand.guard) : Quantity::Of(1);
  if (when.is_list() || when.number == 1) Require(*demand.test, when, demand);
}

// Requires each element of `test` for which `when` is true.
void FormulaEvaluator::Require(const Formula& test, const Quantity& when,
                               const Demand& demand) {
  if (test.kind == Formula::Kind::kCompare) {
    return RequireComparison(test, when, demand);
  }
  if (test.kind == Formula::Kind::kAnd) {
    for (const Formula& operand : test.operands) Require(operand, when, demand);
    return;
  }
  const Quantity holds = Truths(test);
  const Quantity excused = Zip(holds, when, test, [](Dim a, Dim needed) {
    return Dim(a != 0 || needed != 1);
  });
  if (!AllAre(excused, 1) && !demand.is_assumption) Fail(Invalid(demand.rule));
  if (test.kind != Formula::Kind::kOr || !holds.is_unknown()) return;
  // An `or` gives a condition once all its operands but one are refuted.
  absl::InlinedVector<const Formula*, 2> open;
  ++doubts_;
  for (const Formula& operand : test.operands) {
    if (Test(&operand) != Truth::kNo) open.push_back(&operand);
  }
  --doubts_;
  if (open.size() == 1) Require(*open[0], when, demand);
}

void FormulaEvaluator::RequireComparison(const Formula& test,
                                         const Quantity& when,
                                         const Demand& demand) {
  // What is so instead, in the order of Formula::Comparison.
  constexpr const char* kOpposites[] = {" != ", " == ", " > ",
                                        " < ",  " >= ", " <= "};
  Quantity left = Evaluate(test.operands[0]);
  for (const Formula& operand : absl::MakeSpan(test.operands).subspan(1)) {
    const Quantity right = Evaluate(operand);
    const bool has_list = left.is_list() || right.is_list() || when.is_list();
    const int length =
        has_list ? CommonLength({&left, &right, &when}, test) : 1;
    for (int i = 0; i < length; ++i) {
      if (when[i] != 1 || PlainlyHolds(operand.comparison, left[i], right[i]) ||
          Require(ConditionOf(operand.comparison, left[i], right[i]),
                  demand.rule) ||
          demand.is_assumption) {
        continue;
      }
      const Formula& subject = test.operands[0];
      std::string found =
          absl::StrCat(", but ", left[i].ToString(),
                       kOpposites[static_cast<int>(operand.comparison)],
                       right[i].ToString());
      if (subject.kind == Formula::Kind::kCompare || subject.name == "given") {
        found = "";
      } else if (IsDivisibility(test)) {
        found = absl::StrCat(
            ", but ", Evaluate(subject.operands[0])[i].ToString(),
            " is no multiple of ", Evaluate(subject.operands[1])[i].ToString());
      } else if (operand.kind == Formula::Kind::kNumber &&
                 demand.rule_quotes_test && test.operands.size() == 2) {
        found = absl::StrCat(", but is ", left[i].ToString());
      }
      return Fail(Invalid(demand.rule, found));
    }
    left = right;
  }
}

}  // namespace opforge
