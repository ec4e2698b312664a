#ifndef OPFORGE_GE_OP_DEF_CPU_TYPES_H_
#define OPFORGE_GE_OP_DEF_CPU_TYPES_H_

// An AICPU kernel does not say which types it takes. The OpDef that calls
// AICPU() does, and the two may be registered in either order.

#include "absl/types/span.h"
#include "graph/ir/node.h"
#include "graph/op_spec.h"
#include "graph/tensors/value_type.h"

namespace ops {

void RecordCpuTypes(const opforge::OpSpec& spec);

// True also if the node's op has no such OpDef.
bool HasCpuTypes(const opforge::Node& node,
                 absl::Span<const opforge::ValueType* const> inputs);

}  // namespace ops

#endif  // OPFORGE_GE_OP_DEF_CPU_TYPES_H_
