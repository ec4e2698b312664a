// A Shape of a computed tensor reads its sizes from the graph's inputs instead,
// so that the tensor need not be stored just to be measured.

#include <vector>

#include "passes/arguments.h"
#include "passes/indexing/patterns.h"
#include "passes/indexing_passes.h"

namespace opforge {
namespace {

struct InputAxis {
  // It is null for a size that is a constant.
  Value* input = nullptr;
  int axis = 0;
};

InputAxis FindInputAxis(const Graph& graph, Dim size) {
  for (Value* input : graph.inputs()) {
    const ValueType& type = input->type();
    for (int axis = 0; type.is_tensor() && axis < type.shape.rank(); ++axis) {
      if (type.shape[axis] == size) return {input, axis};
    }
  }
  return {};
}

void MeasureInputs(Node& shape, Rewriter& rewriter) {
  const Value* data = shape.input("data");
  const std::optional<Dims> sizes = SymbolicList(shape.output(), rewriter);
  if (data->producer() == nullptr || data->type().shape.rank() < 2 || !sizes ||
      sizes->empty()) {
    return;
  }
  std::vector<InputAxis> axes;
  for (const Dim size : *sizes) {
    axes.push_back(size.is_symbolic() ? FindInputAxis(shape.graph(), size)
                                      : InputAxis());
    if (axes.back().input == nullptr && !size.is_constant()) return;
  }
  std::vector<Value*> parts;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto [input, axis] = axes[i];
    parts.push_back(
        input == nullptr
            ? rewriter.AddIntegers({(*sizes)[i].value()})
            : rewriter.Add("Gather", {rewriter.Add("Shape", {input}),
                                      rewriter.AddIntegers({axis})}));
  }
  ReplaceUnderItsName(
      shape, rewriter.Add("Concat", parts, {{"axis", AttrValue::OfInt(0)}}),
      rewriter);
}

}  // namespace

Pass InputSizesPass() { return {"input-sizes", {"Shape"}, MeasureInputs}; }

}  // namespace opforge
