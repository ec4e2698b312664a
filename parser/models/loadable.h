#ifndef OPFORGE_PARSER_MODELS_LOADABLE_H_
#define OPFORGE_PARSER_MODELS_LOADABLE_H_

#include "absl/status/status.h"
#include "graph/ir.h"

namespace opforge {

// VerifyStructure, for the graph and for each of its functions.
absl::Status VerifyModel(const Graph& graph);

// Finds the mistakes that code can make in a graph, but that no reader accepts
// even with verification off, such as the use of another graph's value.
absl::Status CheckLoadable(const Graph& graph);

}  // namespace opforge

#endif  // OPFORGE_PARSER_MODELS_LOADABLE_H_
