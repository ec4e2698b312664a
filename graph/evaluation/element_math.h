#ifndef OPFORGE_GRAPH_EVALUATION_ELEMENT_MATH_H_
#define OPFORGE_GRAPH_EVALUATION_ELEMENT_MATH_H_

// Exact arithmetic on symbolic elements. What would not be exact is unknown.

#include <cstdint>
#include <limits>

#include "graph/dims/dim.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/reasoner.h"
#include "graph/tensors/data_type.h"

namespace opforge {

// Whether elements of this type are followed through arithmetic. Narrower types
// wrap or round at sizes that real tensors have.
constexpr bool IsExactType(DataType type) {
  return type == DT_INT64 || type == DT_INT32 || type == DT_BOOL ||
         type == DT_FLOAT || type == DT_DOUBLE;
}

// A Dim cannot hold a band of hugely negative numbers, so they become the
// lowest. As a slice's bound they all mean the same, and elsewhere they are
// refused.
inline Dim DimOrLowest(int64_t value) {
  return Dim(value).is_constant() ? value : std::numeric_limits<int64_t>::min();
}

// Bools are 0 or 1, and an undecided one is an expression that is one of those.
Dim IsLess(Dim a, Dim b);
Dim IsEqual(Dim a, Dim b);
Dim Select(Dim condition, Dim if_true, Dim if_false);

// C++'s /, which rounds toward 0.
Dim TruncatedDiv(Dim a, Dim b);

// `numerator / denominator` as an element of a float tensor.
Dim MakeFraction(Dim numerator, Dim denominator, DimTable& table);

// Any element as `top / bottom`, where `bottom` is positive.
struct Ratio {
  explicit Ratio(Dim element);

  Dim top;
  Dim bottom = 1;
};

// Brings two elements to one denominator, if a float holds both exactly: its
// denominator is then a power of two. Otherwise all three are unknown.
struct CommonRatios {
  CommonRatios(Dim a, Dim b);

  Dim a;
  Dim b;
  Dim bottom;
};

// `top / bottom` as a float element; unknown where float32 would round the
// numerator at ordinary sizes. Raises `peak` to what the float must hold for
// the element to be exact; see FloatPeakOf.
Dim FloatElement(Dim top, Dim bottom, DimTable& table, Dim& peak);

// Arithmetic works on float elements without their peak. These take it off an
// element, and put it back on a result.
Dim WithoutPeak(Dim element);
Dim WithPeak(Dim element, Dim peak, DimTable& table);

// `element`, or unknown if it is of type int32 and may wrap. That it does not
// wrap may become a condition.
Dim UnlessWrapped(Dim element, DataType type, Reasoner& reasoner);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_EVALUATION_ELEMENT_MATH_H_
