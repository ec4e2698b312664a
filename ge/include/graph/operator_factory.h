#ifndef OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_FACTORY_H_
#define OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_FACTORY_H_

// GraphEngine's view of the registry's domain "ge".

#include <string>
#include <vector>

#include "graph/operator.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace ge {

class OperatorFactory {
 public:
  // If the type is unknown, this gives an empty operator, and building a graph
  // that uses it fails.
  static Operator CreateOperator(const NameArg& name, const NameArg& type);
  static bool IsExistOp(const NameArg& type);
  // These list the ops' names in sorted order.
  static graphStatus GetOpsTypeList(std::vector<std::string>& types);
  static graphStatus GetOpsTypeList(std::vector<AscendString>& types);
};

}  // namespace ge

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_FACTORY_H_
