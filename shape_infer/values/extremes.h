#ifndef OPFORGE_SHAPE_INFER_VALUES_EXTREMES_H_
#define OPFORGE_SHAPE_INFER_VALUES_EXTREMES_H_

// The least and the greatest element of an integer tensor that is too large to
// list, such as a Range. Indices are checked by them, so they are never mere
// bounds: a tensor that is not empty really has these two elements.

#include <utility>
#include <vector>

#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"

namespace opforge::onnx {

// Each gives the extremes of an elementwise op's output, if it can.
void AddExtremes(InferContext& context);
void SubtractExtremes(InferContext& context);
void MultiplyExtremes(InferContext& context);
void DivideExtremes(InferContext& context);
void MinExtremes(InferContext& context);
void MaxExtremes(InferContext& context);
void ClipExtremes(InferContext& context);
void NegateExtremes(InferContext& context);
void CastExtremes(InferContext& context);

// The extremes at each position of the last axis; nothing if they are unknown.
std::vector<std::pair<Dim, Dim>> ColumnExtremesOf(const Knowledge& knowledge);

// A dim that is positive just where a tensor of this shape has elements, or
// unknown. It is 1 where the rule may presume that it has; see MayRuleOutZero.
Dim ChanceOfElements(const InferContext& context, const Shape& shape);

}  // namespace opforge::onnx

#endif  // OPFORGE_SHAPE_INFER_VALUES_EXTREMES_H_
