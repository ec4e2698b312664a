#ifndef OPFORGE_GRAPH_DIMS_POLYNOMIAL_MATH_H_
#define OPFORGE_GRAPH_DIMS_POLYNOMIAL_MATH_H_

// The arithmetic that needs no proofs. Outside this folder, use the operators
// of graph/dims/dim.h, which cache these results and check the operands.

#include <cstdint>

#include "graph/dims/dim.h"

namespace opforge {

// `a + scale*b`.
Dim AddScaled(Dim a, Dim b, int64_t scale);
// `a*b`, expanded into a sum of products.
Dim Multiply(Dim a, Dim b);
// `a//divisor`.
Dim DivideByPositive(Dim a, int64_t divisor);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_DIMS_POLYNOMIAL_MATH_H_
