#ifndef OPFORGE_TESTING_OPCHECK_LISTED_VALUE_H_
#define OPFORGE_TESTING_OPCHECK_LISTED_VALUE_H_

#include "graph/dims/dim.h"
#include "graph/ir.h"
#include "graph/tensors/value_type.h"

namespace opforge::opcheck {

// Adds a value that inference knows to hold `elements`, which may be symbolic,
// as it would if Shape and Concat had computed it.
Value* AddListedValue(Graph& graph, const ValueType& type,
                      const Dims& elements);

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_LISTED_VALUE_H_
