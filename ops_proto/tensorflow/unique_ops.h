#ifndef OPFORGE_OPS_PROTO_TENSORFLOW_UNIQUE_OPS_H_
#define OPFORGE_OPS_PROTO_TENSORFLOW_UNIQUE_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/ge/indexing_clauses.h"
#include "ops_proto/tensorflow/domain.h"

namespace opforge::tensorflow_ops {

REG_OP(Unique)
    .DOC(
        "The distinct elements of a vector, in the order in which they first "
        "occur. `idx` tells where in `y` each element of `x` is.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .OUTPUT(idx, "out_idx")
    .DATATYPE(T, ge_ops::kIndexTypes)
    .DATATYPE(out_idx, ge_ops::kIndexTypes)
    .ATTR(out_idx, Type, DT_INT32)
    .SHAPE("x[n] -> y[?(n)], idx[n]")
    .EXAMPLE("x=[7, 3, 7, 5] -> y=[7, 3, 5], idx=[0, 1, 0, 2]")
    .OP_END_FACTORY_REG(Unique);

}  // namespace opforge::tensorflow_ops

#endif  // OPFORGE_OPS_PROTO_TENSORFLOW_UNIQUE_OPS_H_
