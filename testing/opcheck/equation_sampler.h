#ifndef OPFORGE_TESTING_OPCHECK_EQUATION_SAMPLER_H_
#define OPFORGE_TESTING_OPCHECK_EQUATION_SAMPLER_H_

#include "absl/functional/function_ref.h"
#include "shape_infer/equations/equation.h"
#include "testing/opcheck/op_case.h"
#include "testing/opcheck/random.h"

namespace opforge::opcheck {

// Reads an equation backwards: draws a size for each name and group, and gives
// the inputs of `target` the dims that their patterns then have. Conditions are
// left for the rule to check. `fill` gives new elements to a resized operand.
void SampleEquation(const Equation& equation, Random& random,
                    absl::FunctionRef<int64_t()> draw_size,
                    absl::FunctionRef<void(Operand&)> fill, OpCase& target);

// Whether an operand of these dims is small enough to try.
bool IsSmall(const Sizes& dims);

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_EQUATION_SAMPLER_H_
