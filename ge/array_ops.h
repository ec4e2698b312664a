#ifndef OPFORGE_GE_ARRAY_OPS_H_
#define OPFORGE_GE_ARRAY_OPS_H_

// The ops that stand for a graph's inputs and constants. They are in the
// built-in layer, so GraphEngine's own array_ops.h may declare them again.

#include "graph/operator_reg.h"
#include "graph/specs/op.h"

#pragma GCC visibility push(default)

namespace opforge::ge_leaves {

inline constexpr OpDomain kOpforgeDomain{kGeDomain, 0, Layer::kBuiltin};

REG_OP(Data)
    .DOC(
        "An input of a ge::Graph. `x` stays unconnected, and its description "
        "gives the type and shape. `index` orders the inputs.")
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, TypeSet::Any())
    .ATTR(index, Int, 0)
    .SHAPE("x[*dims] -> y[*dims]")
    .OP_END_FACTORY_REG(Data);

REG_OP(Const)
    .DOC("A constant of a ge::Graph.")
    .OUTPUT(y, "T")
    .DATATYPE(T, TypeSet::Any())
    .FROM_ATTR(value)
    .REQUIRED_ATTR(value, Tensor)
    .OP_END_FACTORY_REG(Const);

REG_OP(Constant)
    .DOC("The same as Const.")
    .OUTPUT(y, "T")
    .DATATYPE(T, TypeSet::Any())
    .FROM_ATTR(value)
    .REQUIRED_ATTR(value, Tensor)
    .OP_END_FACTORY_REG(Constant);

}  // namespace opforge::ge_leaves

namespace opforge::ge_ops::op {}

// `ge::op::X` is the built-in op that has been included, unless the program
// declares an X of its own. An alias for each op would clash with that one.
namespace ge::op {
// NOLINTBEGIN(google-build-using-namespace)
using namespace opforge::ge_leaves::op;
using namespace opforge::ge_ops::op;
// NOLINTEND(google-build-using-namespace)
}  // namespace ge::op

#pragma GCC visibility pop

#endif  // OPFORGE_GE_ARRAY_OPS_H_
