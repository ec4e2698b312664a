#ifndef OPFORGE_GE_SHAPE_FUNCTION_H_
#define OPFORGE_GE_SHAPE_FUNCTION_H_

// Both of GraphEngine's styles of shape function, as one kind of shape rule.

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "graph/infer_context.h"
#include "graph/specs/op_domain.h"
#include "graph/types.h"

namespace ge {

// One call. Dims are as GraphEngine writes them, and go by flat position.
struct ShapeCall {
  struct Output {
    DataType dtype = DT_UNDEFINED;
    std::vector<int64_t> dims = {UNKNOWN_DIM_NUM};
  };

  // For all but the shapes.
  const opforge::InferContext* context = nullptr;
  std::vector<std::vector<int64_t>> input_dims;
  std::vector<Output> outputs;
  // The function asked for elements that are not known.
  bool lacked_elements = false;
};

using ShapeFunction = std::function<graphStatus(ShapeCall&)>;

// What is registered for one op. Any may be empty.
struct ShapeFunctions {
  ShapeFunction verify;
  ShapeFunction types;
  ShapeFunction shapes;
  // As in GraphEngine, it takes the place of the two above.
  ShapeFunction classic;
};

// Adds to those that the op has, and makes them its shape rule.
void RegisterShapeFunctions(const opforge::OpDomain& domain, const char* op,
                            const ShapeFunctions& functions);

}  // namespace ge

#endif  // OPFORGE_GE_SHAPE_FUNCTION_H_
