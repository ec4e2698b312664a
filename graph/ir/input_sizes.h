#ifndef OPFORGE_GRAPH_IR_INPUT_SIZES_H_
#define OPFORGE_GRAPH_IR_INPUT_SIZES_H_

// What a graph declares of the sizes of its inputs.

#include <map>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_expr.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// AddConstraints gives a graph no more comparisons than this.
inline constexpr size_t kMaxConstraints = 1024;

// The symbols in the declared shapes of the inputs.
HashSet<const DimExpr*> DeclaredInputSymbols(const Graph& graph);

// The symbols that are by themselves a declared dim of an input tensor, by
// their identifiers. A run can read their sizes off its inputs.
std::map<absl::string_view, Dim> NamedInputDims(const Graph& graph);

// States ranges and relations of the input sizes, as in "1 <= seq <= 2048" or
// "total == past + seq". Inference and passes rely on them, a Session enforces
// them, and a saved model keeps them. The names are those that the inputs
// declare. After an error, the constraints are as they were.
absl::Status AddConstraints(Graph& graph, absl::string_view text);

// After an inference that was given sizes, makes those axes of the inputs
// static, in their declared types and in the constraints.
void DeclareInferredInputSizes(Graph& graph);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_INPUT_SIZES_H_
