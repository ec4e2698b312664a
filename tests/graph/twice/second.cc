// One of two source files whose classes have the same names; see
// tests/graph/registry_test.cc.

#include "graph/operator_reg.h"

namespace twice {
OPFORGE_DOMAIN("test.twice");

REG_OP(Differs).ATTR(n, Int, 2).OP_END_FACTORY_REG(Differs);
REG_OP(Agrees).ATTR(n, Int, 0).OP_END_FACTORY_REG(Agrees);

}  // namespace twice
