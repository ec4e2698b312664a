// Symbolic elements through ONNX's elementwise ops.

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/container/inlined_vector.h"
#include "graph/dims/dim_expr.h"
#include "graph/evaluation/element_math.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/values/extremes.h"

namespace opforge::onnx {
namespace {

// The elements of all inputs at one position of the output.
struct Operands {
  Dim operator[](int index) const { return elements[index]; }
  bool is_float() const { return IsFloating(context.input(0).dtype); }
  // `top / bottom` as an element of the output.
  Dim Number(Dim top, Dim bottom = 1) const {
    return IsFloating(context.output(0).dtype)
               ? FloatElement(top, bottom, context.reasoner()->dim_table(),
                              peak)
               : top;
  }

  InferContext& context;
  Dims elements;
  // See FloatPeakOf. It covers the operands and every Number() made of them.
  mutable Dim peak = 0;
};

using ElementFunction = Dim (*)(const Operands&);

// Where flat position `position` of `result` reads an input of shape `shape`.
int64_t BroadcastSource(int64_t position, const Shape& shape,
                        const Shape& result) {
  int64_t source = 0;
  int64_t stride = 1;
  // Clip's bound may be a list of one, even beside a scalar.
  for (int back = 1; back <= std::min(shape.rank(), result.rank()); ++back) {
    const int64_t extent = result[result.rank() - back].value();
    const int64_t size = shape[shape.rank() - back].value();
    if (size != 1) source += position % extent * stride;
    position /= extent;
    stride *= size;
  }
  return source;
}

// Whether the element depends on a tensor's data, which may be large enough to
// wrap. A symbol for data differs from a size in that it has no lower bound.
bool MayWrap(Dim element) {
  bool is_data = false;
  ForEachSymbol(element, [&](const DimExpr& symbol) {
    is_data |= symbol.nature.lower == Interval::kNoLower;
  });
  return is_data;
}

// What the output holds for an exact `result`: unknown unless its type holds
// that result, and the floats that led to it were exact.
Dim AsStored(const Operands& x, Dim result) {
  Reasoner& reasoner = *x.context.reasoner();
  const DataType type = x.context.output(0).dtype;
  if (result.is_unknown()) return Dim::Unknown();
  if (IsFloating(type)) {
    if (reasoner.is_exact() && result.is_symbolic()) return Dim::Unknown();
    return WithPeak(result, x.peak, reasoner.dim_table());
  }
  if (!PresumeWithin(kFloatRange, x.peak, reasoner)) return Dim::Unknown();
  const bool is_unchanged = x.context.input(0).dtype == type && result == x[0];
  return is_unchanged ? result : UnlessWrapped(result, type, reasoner);
}

// Sets the output's elements to `function` of those of the first `arity`
// inputs, where an absent input is unknown. Says whether it could.
bool MapElements(InferContext& context, ElementFunction function, int arity) {
  const ValueType& result = context.output(0);
  const std::optional<int64_t> count = TrackedCount(result);
  if (!count || !IsExactType(result.dtype)) return false;
  absl::InlinedVector<Dims, 3> inputs(std::min(arity, context.num_inputs()));
  for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
    if (!context.has_input(i)) continue;
    std::optional<Dims> elements = context.reasoner()->Elements(i, true);
    if (!elements) return false;
    inputs[i] = *std::move(elements);
  }
  Operands operands = {context, Dims(inputs.size())};
  const bool exact = context.reasoner()->is_exact();
  Dims elements(*count);
  for (int64_t position = 0; position < *count; ++position) {
    operands.peak = 0;
    for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
      if (inputs[i].empty()) continue;
      const Dim element =
          inputs[i][BroadcastSource(position, context.shape(i), result.shape)];
      operands.elements[i] = WithoutPeak(element);
      if (const Dim peak = FloatPeakOf(element); peak != 0) {
        operands.peak = operands.peak == 0 ? peak : Max(operands.peak, peak);
      }
    }
    if (exact && std::any_of(operands.elements.begin(), operands.elements.end(),
                             MayWrap))
      continue;
    elements[position] = AsStored(operands, function(operands));
  }
  context.reasoner()->SetElements(0, elements);
  return true;
}

Rule Elementwise(ElementFunction function,
                 int arity = std::numeric_limits<int>::max()) {
  return [function, arity](InferContext& context) {
    MapElements(context, function, arity);
    return absl::OkStatus();
  };
}

// For functions that commute with a positive scale.
Dim Combined(const Operands& x, Dim a, Dim b, Dim (*function)(Dim, Dim)) {
  const CommonRatios common(a, b);
  return x.Number(function(common.a, common.b), common.bottom);
}

template <Dim (*Function)(Dim, Dim)>
Dim Folded(const Operands& x) {
  Dim result = x[0];
  for (size_t i = 1; i < x.elements.size(); ++i) {
    result = Combined(x, result, x.elements[i], Function);
  }
  return result;
}

Dim Multiplied(const Operands& x, Dim a, Dim b) {
  const CommonRatios common(a, b);
  return x.Number(common.a * common.b, common.bottom * common.bottom);
}

Dim Divided(const Operands& x) {
  if (x.is_float()) {
    const CommonRatios common(x[0], x[1]);
    return BoundsOf(common.b).upper < 0 ? x.Number(-common.a, -common.b)
                                        : x.Number(common.a, common.b);
  }
  x.context.Require(NotEqual(x[1], 0), "an integer divisor must not be 0");
  return TruncatedDiv(x[0], x[1]);
}

Dim Remainder(const Operands& x) {
  if (x.is_float()) return Dim::Unknown();
  x.context.Require(NotEqual(x[1], 0), "an integer divisor must not be 0");
  return x.context.attr("fmod").AsBool()
             ? x[0] - x[1] * TruncatedDiv(x[0], x[1])
             : FloorMod(x[0], x[1]);
}

Dim SquareRoot(const Operands& x) {
  if (!x[0].is_constant() || x[0].value() < 0) return Dim::Unknown();
  const Dim root = std::llround(std::sqrt(static_cast<double>(x[0].value())));
  return root * root == x[0] ? root : Dim::Unknown();
}

Dim Power(const Operands& x) {
  constexpr int64_t kMaxExponent = 8;
  const Dim exponent = x[1];
  if (Ratio(exponent).top == 1 && Ratio(exponent).bottom == 2)
    return SquareRoot(x);
  if (!exponent.is_constant() || exponent.value() < 0 ||
      exponent.value() > kMaxExponent) {
    return Dim::Unknown();
  }
  Dim power = 1;
  for (int i = 0; i < exponent.value(); ++i) power = Multiplied(x, power, x[0]);
  return power;
}

Dim Clipped(const Operands& x) {
  // Before version 11 the limits are attributes, and no size is clipped so.
  if (x.context.version() < 11) return Dim::Unknown();
  Dim result = x[0];
  if (x.context.has_input(1)) result = Combined(x, result, x[1], Max);
  if (x.context.has_input(2)) result = Combined(x, result, x[2], Min);
  return result;
}

Dim Compared(Dim a, Dim b, Dim (*compare)(Dim, Dim)) {
  const CommonRatios common(a, b);
  return compare(common.a, common.b);
}

Dim Converted(const Operands& x) {
  const DataType to = x.context.output(0).dtype;
  const Ratio ratio(x[0]);
  if (to == DT_BOOL) {
    return x.context.input(0).dtype == DT_BOOL ? x[0]
                                               : 1 - IsEqual(ratio.top, 0);
  }
  if (IsFloating(to)) {
    return to == x.context.input(0).dtype ? x[0] : Combined(x, x[0], 0, Plus);
  }
  return TruncatedDiv(ratio.top, ratio.bottom);
}

// Follows the elements where they are listed, and otherwise their extremes.
Rule WithExtremes(void (*follow_extremes)(InferContext&),
                  ElementFunction function,
                  int arity = std::numeric_limits<int>::max()) {
  return [=](InferContext& context) {
    if (!MapElements(context, function, arity)) follow_extremes(context);
    return absl::OkStatus();
  };
}

REG_VALUE_RULE(Add, WithExtremes(AddExtremes, Folded<Plus>));
REG_VALUE_RULE(Sub, WithExtremes(SubtractExtremes, Folded<Minus>));
REG_VALUE_RULE(Sum, Elementwise(Folded<Plus>));
REG_VALUE_RULE(Min, WithExtremes(MinExtremes, Folded<Min>));
REG_VALUE_RULE(Max, WithExtremes(MaxExtremes, Folded<Max>));
REG_VALUE_RULE(Mul, WithExtremes(MultiplyExtremes, [](const Operands& x) {
                 return Multiplied(x, x[0], x[1]);
               }));
REG_VALUE_RULE(Div, WithExtremes(DivideExtremes, Divided));
REG_VALUE_RULE(Mod, Elementwise(Remainder));
REG_VALUE_RULE(Pow, Elementwise(Power));
REG_VALUE_RULE(Sqrt, Elementwise(SquareRoot));
REG_VALUE_RULE(Clip, WithExtremes(ClipExtremes, Clipped));
REG_VALUE_RULE(Cast, WithExtremes(CastExtremes, Converted, 1));
REG_VALUE_RULE(CastLike, WithExtremes(CastExtremes, Converted, 1));

REG_VALUE_RULE(Neg, WithExtremes(NegateExtremes, [](const Operands& x) {
                 return Combined(x, 0, x[0], Minus);
               }));
REG_VALUE_RULE(Relu, Elementwise([](const Operands& x) {
                 return Combined(x, x[0], 0, Max);
               }));
REG_VALUE_RULE(Abs, Elementwise([](const Operands& x) {
                 return Combined(x, x[0], Combined(x, 0, x[0], Minus), Max);
               }));
REG_VALUE_RULE(Sign, Elementwise([](const Operands& x) {
                 return Max(Min(Ratio(x[0]).top, 1), -1);
               }));
REG_VALUE_RULE(Reciprocal, Elementwise([](const Operands& x) {
                 const CommonRatios common(1, x[0]);
                 return x.Number(common.a, common.b);
               }));
REG_VALUE_RULE(Floor, Elementwise([](const Operands& x) {
                 return FloorDiv(Ratio(x[0]).top, Ratio(x[0]).bottom);
               }));
REG_VALUE_RULE(Ceil, Elementwise([](const Operands& x) {
                 return CeilDiv(Ratio(x[0]).top, Ratio(x[0]).bottom);
               }));
REG_VALUE_RULE(Round, Elementwise([](const Operands& x) {
                 return Ratio(x[0]).bottom == 1 ? x[0] : Dim::Unknown();
               }));

REG_VALUE_RULE(Equal, Elementwise([](const Operands& x) {
                 return Compared(x[0], x[1], IsEqual);
               }));
REG_VALUE_RULE(Less, Elementwise([](const Operands& x) {
                 return Compared(x[0], x[1], IsLess);
               }));
REG_VALUE_RULE(Greater, Elementwise([](const Operands& x) {
                 return Compared(x[1], x[0], IsLess);
               }));
REG_VALUE_RULE(LessOrEqual, Elementwise([](const Operands& x) {
                 return 1 - Compared(x[1], x[0], IsLess);
               }));
REG_VALUE_RULE(GreaterOrEqual, Elementwise([](const Operands& x) {
                 return 1 - Compared(x[0], x[1], IsLess);
               }));
REG_VALUE_RULE(Not, Elementwise([](const Operands& x) { return 1 - x[0]; }));
REG_VALUE_RULE(And, Elementwise([](const Operands& x) {
                 return x[0] == 0 || x[1] == 0 ? 0 : Min(x[0], x[1]);
               }));
REG_VALUE_RULE(Or, Elementwise([](const Operands& x) {
                 return x[0] == 1 || x[1] == 1 ? 1 : Max(x[0], x[1]);
               }));
REG_VALUE_RULE(Xor, Elementwise([](const Operands& x) {
                 return 1 - IsEqual(x[0], x[1]);
               }));
REG_VALUE_RULE(Where, Elementwise([](const Operands& x) {
                 return Select(x[0], x[1], x[2]);
               }));

}  // namespace
}  // namespace opforge::onnx

namespace opforge::ge_ops {
REG_VALUE_RULE(Cast,
               onnx::WithExtremes(onnx::CastExtremes, onnx::Converted, 1));
}  // namespace opforge::ge_ops
