#ifndef OPFORGE_SHAPE_INFER_COSTS_FLOP_COUNTER_H_
#define OPFORGE_SHAPE_INFER_COSTS_FLOP_COUNTER_H_

#include <map>

#include "absl/status/statusor.h"
#include "shape_infer/equations/equation.h"
#include "shape_infer/shape_inference.h"

namespace opforge {

// Works out the FLOPS clauses of a graph's nodes.
class FlopCounter {
 public:
  // `inference` has run, and outlives this.
  explicit FlopCounter(const ShapeInference& inference)
      : inference_(inference) {}

  // The error says why the node cannot be counted. Its code is Unimplemented,
  // unless the clause has a mistake.
  absl::StatusOr<Dim> Count(const Node& node);

 private:
  absl::StatusOr<Dim> Evaluate(InferContext& context);

  const ShapeInference& inference_;
  std::map<const Op*, Equation> equations_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_COSTS_FLOP_COUNTER_H_
