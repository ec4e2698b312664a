#ifndef OPFORGE_OPS_PROTO_TENSORFLOW_CONTROL_OPS_H_
#define OPFORGE_OPS_PROTO_TENSORFLOW_CONTROL_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/ge/indexing_clauses.h"
#include "ops_proto/tensorflow/domain.h"

namespace opforge::tensorflow_ops {

REG_OP(NoOp)
    .DOC("Does nothing. Control edges meet at it.")
    .FLOPS("0")
    .OP_END_FACTORY_REG(NoOp);

REG_OP(Assert)
    .DOC(
        "Fails the run unless `condition` holds. The error shows `data`, with "
        "at most `summarize` elements of each tensor.")
    .INPUT(condition, TensorType({DT_BOOL}))
    .DYNAMIC_INPUT(data, "T")
    .MIXED_TYPES()
    .DATATYPE(T, ge_ops::kValueTypes)
    .ATTR(summarize, Int, 3)
    .SHAPE("condition=[_] ->")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Assert);

REG_OP(If)
    .DOC(
        "Runs `then_branch` on `input` if `cond` is true and `else_branch` if "
        "not, and gives that branch's outputs. Unlike those of ONNX's If, the "
        "branches use no value from around them.")
    .TRAITS(pure)
    .INPUT(cond, TensorType({DT_BOOL}))
    .DYNAMIC_INPUT(input, "V")
    .MIXED_TYPES()
    .DYNAMIC_OUTPUT(output, "V")
    .MIXED_TYPES()
    .DATATYPE(V, ge_ops::kValueTypes)
    .GRAPH(then_branch)
    .GRAPH(else_branch)
    .OP_END_FACTORY_REG(If);

}  // namespace opforge::tensorflow_ops

#endif  // OPFORGE_OPS_PROTO_TENSORFLOW_CONTROL_OPS_H_
