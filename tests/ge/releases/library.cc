// An op library, which is compiled once as release 1 and once as release 2.

#include "graph/operator_reg.h"
#include "infershape_elewise_util.h"
#include "register/op_impl_registry.h"

namespace ge {

#if OPFORGE_RELEASE == 1

REG_OP(Dropped)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Dropped);
REG_OP(Widened)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Widened);
REG_OP(Redone)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Redone);

IMPL_OP(Dropped).InferShape(Ops::Base::InferShape4Elewise);
IMPL_OP(Widened)
    .InferShape(Ops::Base::InferShape4Elewise)
    .InferOutDataTypeSameWithFirstInput();
IMPL_OP(Redone).InferShape(Ops::Base::InferShape4Elewise);

#else

REG_OP(Widened)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT8}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT8}))
    .ATTR(fast, Int, 0)
    .OP_END_FACTORY_REG(Widened);
REG_OP(Redone)
    .INPUT(x, TensorType({DT_FLOAT}))
    .INPUT(z, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Redone);

IMPL_OP(Redone).InferShape(Ops::Base::InferShape4Broadcast);

#endif

}  // namespace ge
