#ifndef OPFORGE_ONNXRUNTIME_OP_KINDS_H_
#define OPFORGE_ONNXRUNTIME_OP_KINDS_H_

// The kinds of node that decide what the provider claims. Each question is for
// a node that opforge can run, in a graph whose types are inferred.

#include "absl/functional/function_ref.h"
#include "graph/ir.h"

namespace opforge::ort {

// Whether `test` holds for the node, or for any in its subgraphs.
bool AnyWithin(const Node& node, absl::FunctionRef<bool(const Node&)> test);

// A gather of many entries, rather than a pick of a size or of a few columns.
bool IsLookup(const Node& node);
bool IsScatter(const Node& node);
// One that has a reduction.
bool IsCombiningScatter(const Node& node);
bool IsReduction(const Node& node);
// A Shape or a Size, which reads no element.
bool IsMeasure(const Node& node);
bool IsProduct(const Node& node);

// Whether it can join a region.
bool WorksByRows(const Node& node);

// Whether opforge is much faster at the node alone: a scatter that combines,
// a node whose indices repeat along each row, or a Loop that indexes.
bool IsFasterAlone(const Node& node);

// Whether it is, or holds, a product that no region takes. Such are those of
// attention, and those with large weights.
bool IsDense(const Node& node);

// Whether it is a normalization or a Gelu, or is a sign of one that an exporter
// has spelt out. ONNX Runtime fuses those with their neighbours.
bool IsFusedByHost(const Node& node);

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_OP_KINDS_H_
