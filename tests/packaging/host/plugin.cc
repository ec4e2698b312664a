#include "graph/operator_reg.h"

REG_OP(FromPlugin).OUTPUT(y, TensorType::ALL()).OP_END_FACTORY_REG(FromPlugin);
