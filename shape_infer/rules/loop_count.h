#ifndef OPFORGE_SHAPE_INFER_RULES_LOOP_COUNT_H_
#define OPFORGE_SHAPE_INFER_RULES_LOOP_COUNT_H_

#include "graph/dims/dim.h"

namespace opforge {

// `dim` with `number` in place of the symbol `iteration`.
Dim AtIteration(Dim dim, Dim iteration, Dim number);

// A loop's body gives `flag`, an expression over the symbol `iteration`, and
// goes on while that is positive. This is the number n for which it goes on
// after just those iterations that are below n - 1. So a loop that starts runs
// n times, or once if n is less. Unknown if the flag is of no such form.
Dim IterationsAllowedBy(Dim flag, Dim iteration);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_RULES_LOOP_COUNT_H_
