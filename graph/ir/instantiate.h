#ifndef OPFORGE_GRAPH_IR_INSTANTIATE_H_
#define OPFORGE_GRAPH_IR_INSTANTIATE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "graph/ir.h"

namespace opforge {

// A detached copy of the function's body for one call: attribute references
// have the call's values, and inputs that it leaves out are left out inside.
absl::StatusOr<std::unique_ptr<Graph>> Instantiate(const Function& function,
                                                   const Node& call);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_IR_INSTANTIATE_H_
