// The functions that formulas may call, and indexing.

#include <algorithm>
#include <bitset>
#include <numeric>

#include "graph/dims/formula_evaluator.h"
#include "graph/status.h"

namespace opforge {
namespace {

bool IsConstant(const Quantity& value) {
  if (!value.is_list()) return value.number.is_constant();
  return std::all_of(value.list.begin(), value.list.end(),
                     [](Dim dim) { return dim.is_constant(); });
}

// Counts a negative position from the end. Gives -1 if it is out of range.
int FromStart(int64_t position, int length) {
  if (position < -length || position >= length) return -1;
  return static_cast<int>(position < 0 ? position + length : position);
}

absl::Status NoSuchAxis(int64_t axis, int rank) {
  return Invalid("axis ", axis, " is out of range for rank ", rank);
}

absl::Status CheckCounts(const Formula& call, int rank, const Quantity& axes,
                         const Quantity& values) {
  if (rank > kMaxRank) {
    return absl::ResourceExhaustedError(
        absl::StrCat("rank ", rank, " is above the limit of ", kMaxRank));
  }
  if (axes.is_unknown()) return absl::OkStatus();
  const int count = axes.is_list() ? axes.length() : 1;
  if (count > rank) {
    return Invalid("there are ", count,
                   " axes, which is out of range for rank ", rank);
  }
  if (values.is_list() && values.length() != count) {
    return Invalid(call.text, " must have one value for each axis");
  }
  return absl::OkStatus();
}

}  // namespace

Quantity FormulaEvaluator::Call(const Formula& call) {
  using enum Formula::Function;
  const Formula::Function function = call.function;
  switch (function) {
    case kGiven:
    case kCount:
    case kRank:
    case kSize:
      return AskAbout(function, call.operands[0].slot);
    case kDrop:
    case kInsert:
    case kPut:
    case kPermute:
      return Rearrange(call);
    case kCeilDiv:
      return DivideUp(call);
    default:
      break;
  }
  const Quantity first = Evaluate(call.operands[0]);
  if (function == kConstant) return Quantity::Of(IsConstant(first));
  if (function == kRange || function == kRepeat) {
    const Dim count =
        function == kRange ? first.number : Evaluate(call.operands[1]).number;
    if (!count.is_constant() || count.value() > max_length_) {
      return Quantity::Unknown();
    }
    const absl::Span<Dim> list = NewList(std::max<int64_t>(count.value(), 0));
    for (int i = 0; i < std::ssize(list); ++i) {
      list[i] = function == kRange ? i : first.number;
    }
    return Quantity::Of(list);
  }
  if (function == kProvably) {
    if (!first.is_list()) return Quantity::Of(first.number == 1);
    const absl::Span<Dim> list = NewList(first.length());
    for (int i = 0; i < first.length(); ++i) list[i] = first[i] == 1;
    return Quantity::Of(list);
  }
  if (!first.is_list()) return Quantity::Unknown();
  if (function == kLen) return Quantity::Of(first.length());
  if (function == kProd) return Quantity::Of(Product(first.list));
  if (function == kSum) {
    return Quantity::Of(
        std::accumulate(first.list.begin(), first.list.end(), Dim(0)));
  }
  if (!IsConstant(first)) return Quantity::Unknown();
  Dims found;
  for (int i = 0; i < first.length(); ++i) {
    if (first[i] != 0) found.push_back(i);
  }
  return Copy(found);
}

Quantity FormulaEvaluator::Index(const Formula& formula) {
  const Quantity whole = Evaluate(formula.operands[0]);
  const Quantity positions = Evaluate(formula.operands[1]);
  const auto pick = [&](Dim position) {
    if (!whole.is_list() || !position.is_constant()) return Dim::Unknown();
    const int index = FromStart(position.value(), whole.length());
    if (index >= 0) return whole[index];
    Fail(formula.operands[1].kind == Formula::Kind::kNumber
             ? Invalid(formula.operands[0].text, " has no entry ",
                       position.value(), ", since it has only ", whole.length())
             : NoSuchAxis(position.value(), whole.length()));
    return Dim::Unknown();
  };
  if (!positions.is_list()) return Quantity::Of(pick(positions.number));
  const absl::Span<Dim> picked = NewList(positions.length());
  std::transform(positions.list.begin(), positions.list.end(), picked.begin(),
                 pick);
  return Quantity::Of(picked);
}

// These functions take a list, one axis or a list of them, and maybe values.
Quantity FormulaEvaluator::Rearrange(const Formula& call) {
  using enum Formula::Function;
  const Formula::Function function = call.function;
  const Quantity whole = Evaluate(call.operands[0]);
  const Quantity at = Evaluate(call.operands[1]);
  const Quantity values =
      call.operands.size() == 3 ? Evaluate(call.operands[2]) : Quantity();
  if (!whole.is_list() || (at.is_unknown() && function != kPut)) {
    return Quantity::Unknown();
  }
  const int count = at.is_list() ? at.length() : 1;
  const int rank = whole.length() + (function == kInsert ? count : 0);
  if (absl::Status fault = CheckCounts(call, rank, at, values); !fault.ok()) {
    Fail(std::move(fault));
    return Quantity::Unknown();
  }
  int length = function == kPermute ? count : rank;
  if (function == kDrop) length -= count;
  const absl::Span<Dim> result = NewList(length);

  if (!IsConstant(at)) {
    // A dim is known only if it is the same wherever the axes turn out to lie.
    const auto is_value = [&](Dim dim) { return dim == values.number; };
    const bool all_are_value =
        function == kPut
            ? at.is_list() && count == rank
            : std::all_of(whole.list.begin(), whole.list.end(), is_value);
    for (int i = 0; i < length; ++i) {
      if (all_are_value || (function == kPut && is_value(whole[i]))) {
        result[i] = values.number;
      }
    }
    return Quantity::Of(result);
  }

  std::bitset<kMaxRank> is_listed;
  for (int i = 0; i < count; ++i) {
    const int axis = FromStart(at[i].value(), rank);
    if (axis < 0 || is_listed[axis]) {
      Fail(axis < 0
               ? NoSuchAxis(at[i].value(), rank)
               : Invalid(
                     "axis ", axis, " is repeated in ",
                     Shape(Dims(at.list.begin(), at.list.end())).ToString()));
      return Quantity::Unknown();
    }
    is_listed[axis] = true;
    if (function == kPermute) result[i] = whole[axis];
    if (function == kInsert || function == kPut) result[axis] = values[i];
  }
  for (int axis = 0, next = 0; axis < rank && function != kPermute; ++axis) {
    if (is_listed[axis]) continue;
    if (function == kDrop) result[next++] = whole[axis];
    if (function == kInsert) result[axis] = whole[next++];
    if (function == kPut) result[axis] = whole[axis];
  }
  return Quantity::Of(result);
}

}  // namespace opforge
