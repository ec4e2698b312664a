#ifndef OPFORGE_PARSER_ONNX_PINNED_VALUES_H_
#define OPFORGE_PARSER_ONNX_PINNED_VALUES_H_

#include "graph/ir.h"

namespace opforge::onnx_format {

// Pins each value that is named by a part of an ONNX model that the IR has no
// place for: a quantization annotation, training info or a sharding spec. These
// are read from the foreign fields, so the graph may come from a stored file.
void PinNamedValues(Graph& graph);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_PINNED_VALUES_H_
