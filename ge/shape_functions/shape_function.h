#ifndef OPFORGE_GE_SHAPE_FUNCTIONS_SHAPE_FUNCTION_H_
#define OPFORGE_GE_SHAPE_FUNCTIONS_SHAPE_FUNCTION_H_

// GraphEngine has two styles of shape function. Both are wrapped as a
// ShapeFunction, and an op's functions together become one ordinary shape rule.

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "ge/shape_functions/formats.h"
#include "graph/infer_context.h"
#include "graph/specs/op_domain.h"
#include "graph/types.h"

namespace ge {

// What one call of a function reads and writes. Inputs and outputs go by flat
// position. Dims are written as in GraphEngine: -1 for an unknown dim, and {-2}
// for an unknown rank.
struct ShapeCall {
  struct Output {
    DataType dtype = DT_UNDEFINED;
    std::vector<int64_t> dims = {UNKNOWN_DIM_NUM};
  };

  // The source of types and attributes. Shapes come from `input_dims`, which
  // may hold sample sizes.
  const opforge::InferContext* context = nullptr;
  std::vector<std::vector<int64_t>> input_dims;
  // Null for an input whose elements are not known.
  std::vector<const opforge::Tensor*> constants;
  std::vector<Output> outputs;
  // A classic function may change these.
  NodeFormats formats;
  // Whether the function asked for elements that are not known.
  bool lacked_elements = false;
};

// A call on the inputs of `context`, with no output shapes yet.
ShapeCall PrepareCall(opforge::InferContext& context,
                      const NodeFormats& formats);

using ShapeFunction = std::function<graphStatus(ShapeCall&)>;

// The error holds what the function logged. An empty function succeeds.
absl::Status CallLogged(const ShapeFunction& function, ShapeCall& call,
                        const char* what);

// The functions that are registered for one op. Any of them may be empty.
struct ShapeFunctions {
  ShapeFunction format;
  ShapeFunction verify;
  ShapeFunction types;
  ShapeFunction shapes;
  // As in GraphEngine, a classic function runs in place of the two above.
  ShapeFunction classic;
};

// Adds to the functions that the op has in this layer, and makes them its shape
// rule.
void RegisterShapeFunctions(const opforge::OpDomain& domain, const char* op,
                            const ShapeFunctions& functions);

// Those of the highest layer that has any, or null.
std::shared_ptr<const ShapeFunctions> FindShapeFunctions(const opforge::Op& op);

}  // namespace ge

#endif  // OPFORGE_GE_SHAPE_FUNCTIONS_SHAPE_FUNCTION_H_
