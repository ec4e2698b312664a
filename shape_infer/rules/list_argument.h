#ifndef OPFORGE_SHAPE_INFER_RULES_LIST_ARGUMENT_H_
#define OPFORGE_SHAPE_INFER_RULES_LIST_ARGUMENT_H_

#include <optional>

#include "absl/status/statusor.h"
#include "graph/dims/dim.h"
#include "graph/infer_context.h"
#include "graph/tensors/shape.h"

namespace opforge::onnx {

// A list of integers that an op takes as a vector input, or that its older
// versions take as an attribute.
struct ListArgument {
  int size() const { return static_cast<int>(items.size()); }
  // The items, if all are constants.
  std::optional<Sizes> Constants() const;

  bool given = false;
  // If not, there are no `items`.
  bool has_length = true;
  Dims items;
};

// Fails if the input is not a vector.
absl::StatusOr<ListArgument> ReadList(const InferContext& context,
                                      PortName name);

// Whether a rule may require that a size is not 0 where the op does not, to
// keep dims short. Users see no condition from a subgraph, so there it may not.
bool MayRuleOutZero(const InferContext& context);

}  // namespace opforge::onnx

#endif  // OPFORGE_SHAPE_INFER_RULES_LIST_ARGUMENT_H_
