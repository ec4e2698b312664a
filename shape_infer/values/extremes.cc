#include "shape_infer/values/extremes.h"

#include <algorithm>
#include <optional>

#include "graph/dims/dim_expr.h"
#include "graph/evaluation/element_math.h"
#include "graph/evaluation/narrow_types.h"
#include "ops_proto/domains.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/rules/list_argument.h"

namespace opforge::onnx {
namespace {

// Longer last axes hold no index tuples, and are not worth the time.
constexpr int64_t kMaxColumns = 8;

bool HoldsIndices(const ValueType& type) {
  return type.is_tensor() && (type.dtype == DT_INT64 || type.dtype == DT_INT32);
}

Dim LastDimOf(const ValueType& type) {
  return type.shape.rank() > 0 ? type.shape.dims().back() : Dim::Unknown();
}

struct OperandExtremes {
  Dim a_least;
  Dim a_greatest;
  Dim b_least;
  Dim b_greatest;
};

// The extremes of the two inputs, if every element of one meets every element
// of the other. Otherwise the two greatest elements need not meet.
std::optional<OperandExtremes> ExtremesThatMeet(const InferContext& context) {
  if (context.num_inputs() != 2 || !HoldsIndices(context.input(0))) return {};
  const Shape& a = context.shape(0);
  const Shape& b = context.shape(1);
  if (!a.has_rank() || !b.has_rank()) return {};
  for (int back = 1; back <= std::min(a.rank(), b.rank()); ++back) {
    if (a[a.rank() - back] != 1 && b[b.rank() - back] != 1) return {};
  }
  const auto [a_least, a_greatest] = ExtremesOf(context.reasoner()->Input(0));
  const auto [b_least, b_greatest] = ExtremesOf(context.reasoner()->Input(1));
  return OperandExtremes{a_least, a_greatest, b_least, b_greatest};
}

// For a function that never falls as either argument rises.
void RisingExtremes(InferContext& context, Dim (*function)(Dim, Dim)) {
  if (const auto x = ExtremesThatMeet(context)) {
    context.reasoner()->SetExtremes(0, function(x->a_least, x->b_least),
                                    function(x->a_greatest, x->b_greatest));
  }
}

// For ops whose output has every element of the input and no other.
absl::Status KeepExtremes(InferContext& context) {
  if (!HoldsIndices(context.output(0))) return absl::OkStatus();
  const auto [least, greatest] = ExtremesOf(context.reasoner()->Input(0));
  context.reasoner()->SetExtremes(0, least, greatest);
  return absl::OkStatus();
}

// For those of them that move no element to another column, as long as the
// last dim stays the same.
absl::Status KeepColumnExtremes(InferContext& context) {
  if (!HoldsIndices(context.output(0))) return absl::OkStatus();
  const Knowledge& input = context.reasoner()->Input(0);
  if (LastDimOf(input.type) == LastDimOf(context.output(0))) {
    if (auto columns = ColumnExtremesOf(input); !columns.empty()) {
      context.reasoner()->SetOutput(0, {.type = context.output(0),
                                        .column_extremes = std::move(columns)});
    }
  }
  return KeepExtremes(context);
}

absl::Status ConcatExtremes(InferContext& context) {
  const ValueType& type = context.output(0);
  if (!HoldsIndices(type) || !type.shape.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis(context.attr("axis").AsInt(), type.shape.rank()));
  const bool joins_columns = axis == type.shape.rank() - 1 &&
                             Holds(LessEqual(LastDimOf(type), kMaxColumns));
  Knowledge output = {.type = type};
  for (int i = 0; i < context.num_inputs(); ++i) {
    const Knowledge& input = context.reasoner()->Input(i);
    auto [least, greatest] = ExtremesOf(input);
    // An empty part adds nothing, whatever its extremes say.
    if (ChanceOfElements(context, input.type.shape) != 1) {
      least = greatest = Dim::Unknown();
    }
    output.least = i == 0 ? least : Min(output.least, least);
    output.greatest = i == 0 ? greatest : Max(output.greatest, greatest);
    if (!joins_columns) continue;
    for (const auto& column : ColumnExtremesOf(input)) {
      output.column_extremes.push_back(column);
    }
  }
  if (LastDimOf(type) != std::ssize(output.column_extremes)) {
    output.column_extremes.clear();
  }
  context.reasoner()->SetOutput(0, output);
  return absl::OkStatus();
}

absl::Status FillExtremes(InferContext& context) {
  const AttrValue& value = context.attr("value");
  if (HoldsIndices(context.output(0)) && value.has_value() &&
      value.AsTensor().num_elements() == 1) {
    const Dim element = value.AsTensor().IntAt(0);
    context.reasoner()->SetExtremes(0, element, element);
  }
  return absl::OkStatus();
}

REG_VALUE_RULE(Identity, KeepColumnExtremes);
REG_VALUE_RULE(Reshape, KeepColumnExtremes);
REG_VALUE_RULE(Flatten, KeepColumnExtremes);
REG_VALUE_RULE(Squeeze, KeepColumnExtremes);
REG_VALUE_RULE(Unsqueeze, KeepColumnExtremes);
REG_VALUE_RULE(Expand, KeepColumnExtremes);
REG_VALUE_RULE(Tile, KeepColumnExtremes);
REG_VALUE_RULE(Transpose, KeepExtremes);
REG_VALUE_RULE(Concat, ConcatExtremes);
REG_VALUE_RULE(ConstantOfShape, FillExtremes);

}  // namespace

void AddExtremes(InferContext& context) { RisingExtremes(context, Plus); }
void MinExtremes(InferContext& context) { RisingExtremes(context, Min); }
void MaxExtremes(InferContext& context) { RisingExtremes(context, Max); }

void SubtractExtremes(InferContext& context) {
  if (const auto x = ExtremesThatMeet(context)) {
    context.reasoner()->SetExtremes(0, x->a_least - x->b_greatest,
                                    x->a_greatest - x->b_least);
  }
}

void MultiplyExtremes(InferContext& context) {
  const auto x = ExtremesThatMeet(context);
  if (!x) return;
  Reasoner& reasoner = *context.reasoner();
  if (BoundsOf(x->a_least).lower >= 0 && BoundsOf(x->b_least).lower >= 0) {
    reasoner.SetExtremes(0, x->a_least * x->b_least,
                         x->a_greatest * x->b_greatest);
    return;
  }
  // With other signs, any two extremes may give an extreme product.
  const Dims corners = {x->a_least * x->b_least, x->a_least * x->b_greatest,
                        x->a_greatest * x->b_least,
                        x->a_greatest * x->b_greatest};
  reasoner.SetExtremes(
      0, Min(Min(corners[0], corners[1]), Min(corners[2], corners[3])),
      Max(Max(corners[0], corners[1]), Max(corners[2], corners[3])));
}

void DivideExtremes(InferContext& context) {
  const auto x = ExtremesThatMeet(context);
  if (!x || x->b_least != x->b_greatest || BoundsOf(x->b_least).lower < 1) {
    return;
  }
  // No element is below the least, even if the bounds of the greatest say so.
  const auto divide = BoundsOf(x->a_least).lower >= 0 ? FloorDiv : TruncatedDiv;
  context.reasoner()->SetExtremes(0, divide(x->a_least, x->b_least),
                                  divide(x->a_greatest, x->b_least));
}

void ClipExtremes(InferContext& context) {
  if (!HoldsIndices(context.input(0))) return;
  const auto clip = [&](Dim element) {
    if (context.has_input("min")) element = Max(element, context.scalar("min"));
    if (context.has_input("max")) element = Min(element, context.scalar("max"));
    return element;
  };
  const auto [least, greatest] = ExtremesOf(context.reasoner()->Input(0));
  if (least.is_unknown() && greatest.is_unknown()) return;
  context.reasoner()->SetExtremes(0, clip(least), clip(greatest));
}

void NegateExtremes(InferContext& context) {
  if (!HoldsIndices(context.input(0))) return;
  const auto [least, greatest] = ExtremesOf(context.reasoner()->Input(0));
  context.reasoner()->SetExtremes(0, -greatest, -least);
}

void CastExtremes(InferContext& context) {
  if (context.output(0).dtype == DT_INT32) {
    const auto [least, greatest] = ExtremesOf(context.reasoner()->Input(0));
    const bool wraps = Holds(Less(least, kInt32Range.least)) ||
                       Holds(Less(kInt32Range.greatest, greatest));
    if (wraps) return;
  }
  KeepColumnExtremes(context).IgnoreError();
}

std::vector<std::pair<Dim, Dim>> ColumnExtremesOf(const Knowledge& knowledge) {
  const Dim count = LastDimOf(knowledge.type);
  if (count == 1) return {ExtremesOf(knowledge)};
  const Tensor& tensor = knowledge.elements;
  if (!tensor.has_value()) return knowledge.column_extremes;
  std::vector<std::pair<Dim, Dim>> columns;
  if (!HoldsIndices(knowledge.type) || !count.is_constant() ||
      count.value() > kMaxColumns) {
    return columns;
  }
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const Dim element =
        knowledge.symbolic ? tensor.data<Dim>()[i] : Dim(tensor.IntAt(i));
    if (i < count.value()) columns.emplace_back(element, element);
    auto& [least, greatest] = columns[i % count.value()];
    least = Min(least, element);
    greatest = Max(greatest, element);
  }
  return columns;
}

Dim ChanceOfElements(const InferContext& context, const Shape& shape) {
  if (!shape.has_rank()) return Dim::Unknown();
  Dim chance = 1;
  for (const Dim dim : shape.dims()) {
    if (dim == 0 || IsInvented(dim)) return Dim::Unknown();
    if (MayRuleOutZero(context) || Holds(LessEqual(1, dim))) continue;
    chance = chance == 1 ? dim : Min(chance, dim);
  }
  return chance;
}

}  // namespace opforge::onnx
