#include "shape_infer/rules/list_argument.h"

#include <utility>

#include "graph/evaluation/element_math.h"
#include "graph/evaluation/reasoner.h"
#include "graph/ir.h"

namespace opforge::onnx {

std::optional<Sizes> ListArgument::Constants() const {
  if (!has_length) return std::nullopt;
  Sizes constants;
  for (const Dim item : items) {
    if (!item.is_constant()) return std::nullopt;
    constants.push_back(item.value());
  }
  return constants;
}

absl::StatusOr<ListArgument> ReadList(const InferContext& context,
                                      PortName name) {
  ListArgument list;
  if (!context.has_input(name)) return list;
  const Shape& shape = context.shape(name);
  if (shape.has_rank() && shape.rank() != 1) {
    return Invalid(name.text(), " must have rank 1, but has rank ",
                   shape.rank());
  }
  list.given = true;
  if (const Tensor* tensor = context.constant(name)) {
    for (int64_t i = 0; i < tensor->num_elements(); ++i) {
      list.items.push_back(DimOrLowest(tensor->IntAt(i)));
    }
  } else if (std::optional<Dims> items = context.values(name)) {
    list.items = *std::move(items);
  } else {
    const Dim length = shape.NumElements();
    list.has_length =
        length.is_constant() && length.value() <= kMaxTrackedElements;
    if (list.has_length) list.items.resize(length.value());
  }
  return list;
}

bool MayRuleOutZero(const InferContext& context) {
  return context.reasoner() != nullptr && !context.reasoner()->is_exact() &&
         context.node().graph().parent() == nullptr;
}

}  // namespace opforge::onnx
