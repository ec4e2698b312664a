#ifndef OPFORGE_PARSER_ONNX_FUNCTION_ATTRS_H_
#define OPFORGE_PARSER_ONNX_FUNCTION_ATTRS_H_

#include "absl/strings/string_view.h"
#include "graph/ir.h"

// A function's attributes have no spec, so a caller's int may be a Type to one
// node of the body and a number to another. Each such use gets a twin of the
// attribute, named like "dtype as Type", on the function and on its callers.

namespace opforge::onnx_format {

void AddTwinAttributes(Graph& graph);

// "dtype" for "dtype as Type", and any other name as it is.
absl::string_view WithoutTwinSuffix(absl::string_view name);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_FUNCTION_ATTRS_H_
