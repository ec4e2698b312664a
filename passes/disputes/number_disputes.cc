// Where runtimes disagree on ONNX's arithmetic.

#include <algorithm>
#include <cmath>

#include "absl/functional/function_ref.h"
#include "ops_proto/domains.h"
#include "passes/disputes/dispute.h"

namespace opforge::onnx {
namespace {

// False for an input that is left out, is not known, or holds no numbers.
bool AnyNumber(const Tensor* tensor, absl::FunctionRef<bool(double)> test) {
  if (tensor == nullptr ||
      !(IsInteger(tensor->dtype()) || IsFloating(tensor->dtype()))) {
    return false;
  }
  for (int64_t i = 0; i < tensor->num_elements(); ++i) {
    if (test(tensor->DoubleAt(i))) return true;
  }
  return false;
}

bool AnyInputNumber(const InferContext& context,
                    absl::FunctionRef<bool(double)> test) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (AnyNumber(context.constant(i), test)) return true;
  }
  return false;
}

Dispute ElementsIf(bool disputed) {
  return disputed ? Dispute::kElements : Dispute::kNone;
}

// The first whole number above those that an integer type holds.
double IntegerLimit(DataType type) {
  return std::ldexp(1, ElementBits(type) - (IsSignedInteger(type) ? 1 : 0));
}

// Whole numbers below this magnitude are exact in the type, and also in the
// doubles that ONNX Runtime uses for much of its integer arithmetic.
double ExactLimit(DataType type) {
  if (IsInteger(type)) return std::min(IntegerLimit(type), 0x1p53);
  if (type == DT_DOUBLE) return 0x1p53;
  return type == DT_FLOAT ? 0x1p24 : 0x1p8;
}

Dispute DisputeCast(InferContext& context) {
  const Tensor* input = context.constant("input");
  if (input == nullptr) return Dispute::kNone;
  const DataType to = context.output("output").dtype;
  if (IsFloating(input->dtype()) && IsInteger(to)) {
    const double limit = IntegerLimit(to);
    const double lowest = IsSignedInteger(to) ? -limit : 0;
    return ElementsIf(AnyNumber(input, [&](double number) {
      return number < lowest || number >= limit;
    }));
  }
  // Some runtimes go to a half type by way of float32, and so round twice.
  return ElementsIf((to == DT_FLOAT16 || to == DT_BF16) &&
                    AnyNumber(input, [](double number) {
                      return std::abs(number) > 0x1p127 ||
                             static_cast<float>(number) != number;
                    }));
}

// -0 and +0 compare equal, so an op that picks the larger may give either. A
// sum of -0 depends on whether it starts from +0 or from its first term.
Dispute DisputeNegativeZero(InferContext& context) {
  return ElementsIf(AnyInputNumber(context, [](double number) {
    return number == 0 && std::signbit(number);
  }));
}

// ONNX gave the least of no numbers a value only in its later versions.
Dispute DisputeExtremum(InferContext& context) {
  const Tensor* data = context.constant(0);
  if (data != nullptr && data->num_elements() == 0) return Dispute::kElements;
  return DisputeNegativeZero(context);
}

// Unless they are sorted, the elements may come in any order.
Dispute DisputeTopK(InferContext& context) {
  const AttrValue& sorted = context.attr("sorted");
  if (sorted.has_value() && !sorted.AsBool()) return Dispute::kElements;
  return DisputeNegativeZero(context);
}

// Integer totals that overflow wrap in some runtimes and saturate in others.
// `take` gives the total with the magnitude of one more element in it.
Dispute DisputeTotal(InferContext& context, double total,
                     double (*take)(double total, double magnitude)) {
  const Tensor* data = context.constant(0);
  if (data == nullptr || !IsInteger(data->dtype())) {
    return DisputeNegativeZero(context);
  }
  return ElementsIf(AnyNumber(data, [&](double number) {
    total = take(total, std::abs(number));
    return total >= ExactLimit(data->dtype());
  }));
}

Dispute DisputeSum(InferContext& context) {
  return DisputeTotal(context, 0,
                      [](double total, double term) { return total + term; });
}

Dispute DisputeProduct(InferContext& context) {
  return DisputeTotal(context, 1, [](double total, double factor) {
    return total * std::max(factor, 1.0);
  });
}

// ONNX does not say how a real result, such as a mean, becomes an integer.
Dispute DisputeRealResult(InferContext& context) {
  if (IsInteger(context.input(0).dtype)) return Dispute::kElements;
  return DisputeExtremum(context);
}

Dispute DisputeMod(InferContext& context) {
  // Runtimes differ in the sign of a remainder of 0.
  const DataType type = context.input(0).dtype;
  if (!context.attr("fmod").AsBool()) return ElementsIf(IsFloating(type));
  return ElementsIf(IsInteger(type) && AnyInputNumber(context, [](double n) {
                      return std::abs(n) >= 0x1p53;
                    }));
}

// An integer power is agreed only while it is a whole number that fits.
Dispute DisputePow(InferContext& context) {
  const Tensor* base = context.constant(0);
  if (base == nullptr || !IsInteger(base->dtype())) {
    return DisputeNegativeZero(context);
  }
  double largest = 0;
  for (int64_t i = 0; i < base->num_elements(); ++i) {
    largest = std::max(largest, std::abs(base->DoubleAt(i)));
  }
  return ElementsIf(AnyNumber(context.constant(1), [&](double exponent) {
    return exponent < 0 || exponent != std::floor(exponent) ||
           std::pow(largest, exponent) >= ExactLimit(base->dtype());
  }));
}

// Some runtimes add `delta` over and over, and others multiply it. They also
// work out the length in different types. All agree on small whole numbers.
Dispute DisputeRange(InferContext& context) {
  const double limit = ExactLimit(context.input("start").dtype) / 2;
  const bool rounds = AnyInputNumber(context, [&](double number) {
    return number != std::floor(number) || std::abs(number) >= limit;
  });
  return rounds ? Dispute::kSizes : DisputeNegativeZero(context);
}

REG_DISPUTE_RULE(Cast, DisputeCast);
REG_DISPUTE_RULE(CastLike, DisputeCast);
REG_DISPUTE_RULE(Mod, DisputeMod);
REG_DISPUTE_RULE(Pow, DisputePow);
REG_DISPUTE_RULE(Shrink, DisputeRealResult);
REG_DISPUTE_RULE(Range, DisputeRange);

REG_DISPUTE_RULE(Min, DisputeNegativeZero);
REG_DISPUTE_RULE(Max, DisputeNegativeZero);
REG_DISPUTE_RULE(Clip, DisputeNegativeZero);
REG_DISPUTE_RULE(Relu, DisputeNegativeZero);
REG_DISPUTE_RULE(Elu, DisputeNegativeZero);
REG_DISPUTE_RULE(Selu, DisputeNegativeZero);
REG_DISPUTE_RULE(Celu, DisputeNegativeZero);
REG_DISPUTE_RULE(Sign, DisputeNegativeZero);
REG_DISPUTE_RULE(Where, DisputeNegativeZero);
REG_DISPUTE_RULE(TopK, DisputeTopK);

REG_DISPUTE_RULE(ReduceMin, DisputeExtremum);
REG_DISPUTE_RULE(ReduceMax, DisputeExtremum);
REG_DISPUTE_RULE(ArgMin, DisputeExtremum);
REG_DISPUTE_RULE(ArgMax, DisputeExtremum);
REG_DISPUTE_RULE(ReduceSum, DisputeSum);
REG_DISPUTE_RULE(ReduceL1, DisputeSum);
REG_DISPUTE_RULE(CumSum, DisputeSum);
REG_DISPUTE_RULE(ReduceProd, DisputeProduct);
REG_DISPUTE_RULE(CumProd, DisputeProduct);
REG_DISPUTE_RULE(ReduceMean, DisputeRealResult);
REG_DISPUTE_RULE(ReduceL2, DisputeRealResult);
REG_DISPUTE_RULE(ReduceSumSquare, DisputeRealResult);
REG_DISPUTE_RULE(ReduceLogSum, DisputeRealResult);
REG_DISPUTE_RULE(ReduceLogSumExp, DisputeRealResult);

REG_ROUNDING(Add, kExact);
REG_ROUNDING(Sub, kExact);
REG_ROUNDING(Mul, kExact);
REG_ROUNDING(Div, kExact);
REG_ROUNDING(Neg, kExact);
REG_ROUNDING(Abs, kExact);
REG_ROUNDING(Sqrt, kExact);
REG_ROUNDING(Min, kExact);
REG_ROUNDING(Max, kExact);
REG_ROUNDING(Clip, kExact);
REG_ROUNDING(Relu, kExact);
REG_ROUNDING(Cast, kExact);
REG_ROUNDING(Range, kExact);
REG_ROUNDING(ConstantOfShape, kExact);
REG_ROUNDING(ReduceMin, kExact);
REG_ROUNDING(ReduceMax, kExact);

REG_ROUNDING(Floor, kStepwise);
REG_ROUNDING(Ceil, kStepwise);
REG_ROUNDING(Round, kStepwise);
REG_ROUNDING(Sign, kStepwise);
REG_ROUNDING(Mod, kStepwise);
REG_ROUNDING(CastLike, kStepwise);
REG_ROUNDING(ArgMin, kStepwise);
REG_ROUNDING(ArgMax, kStepwise);
REG_ROUNDING(TopK, kStepwise);

}  // namespace
}  // namespace opforge::onnx
