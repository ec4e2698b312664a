#ifndef OPFORGE_PARSER_ONNX_CONSTRAINTS_H_
#define OPFORGE_PARSER_ONNX_CONSTRAINTS_H_

#include <string>

#include "graph/ir.h"

namespace opforge::onnx_format {

// The key in a model's metadata under which its constraints are stored.
inline constexpr char kConstraintsKey[] = "opforge.constraints";

// The text for that key, as AddConstraints reads it. It has the constraints
// that compare sizes which the inputs name, and is empty if none does.
std::string StoredConstraints(const Graph& graph);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_CONSTRAINTS_H_
