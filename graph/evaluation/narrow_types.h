#ifndef OPFORGE_GRAPH_EVALUATION_NARROW_TYPES_H_
#define OPFORGE_GRAPH_EVALUATION_NARROW_TYPES_H_

// A model may compute sizes in int32, which wraps, or in float32, which rounds.
// Inference follows such arithmetic as if it were exact, and records the
// condition under which it is.

#include <cstdint>

#include "graph/dims/condition.h"
#include "graph/dims/dim.h"
#include "graph/evaluation/reasoner.h"

namespace opforge {

// The whole numbers that a type holds without a gap.
struct ExactRange {
  int64_t least;
  int64_t greatest;
  // The reason that its conditions give.
  const char* rule;
};

inline constexpr ExactRange kInt32Range = {
    -(int64_t{1} << 31), (int64_t{1} << 31) - 1,
    "a size that is computed in int32 must not wrap"};
// Doubles are held to the range of float32 too.
inline constexpr ExactRange kFloatRange = {
    -(int64_t{1} << 24), int64_t{1} << 24,
    "a size that is computed in floats must not be rounded"};

// Whether `rule` is that of one of the ranges above.
bool IsRangeRule(const char* rule);

// Whether inference may go on as if `number` were in `range`. If that is not
// proved, it becomes a condition. A model may well run outside the range, so
// this never fails a node: the caller leaves its result unknown instead.
bool PresumeWithin(const ExactRange& range, Dim number, Reasoner& reasoner);

// The largest whole number that a float had to hold on the way to `element`,
// or 0. The element is exact if that is within kFloatRange. It carries this
// along so that only a float which becomes a size again gives a condition.
Dim FloatPeakOf(Dim element);

// The whole number that a float element stands for, or unknown.
Dim WholeNumberOf(Dim element, Reasoner& reasoner);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_EVALUATION_NARROW_TYPES_H_
