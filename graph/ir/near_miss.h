#ifndef OPFORGE_GRAPH_IR_NEAR_MISS_H_
#define OPFORGE_GRAPH_IR_NEAR_MISS_H_

#include "absl/strings/string_view.h"

namespace opforge {

// Whether `given` looks like a misspelling of the op name `standard`, as
// "Reluu" and "Matmul" do. The names that plugins give to other ops, such as
// "Relu6", "Rsqrt" and "Sort", are as close to a standard one but must not
// count.
bool IsNearMiss(absl::string_view given, absl::string_view standard);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_IR_NEAR_MISS_H_
