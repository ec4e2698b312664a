#ifndef OPFORGE_SHAPE_INFER_ENGINE_FOLD_H_
#define OPFORGE_SHAPE_INFER_ENGINE_FOLD_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"

namespace opforge {

// A node whose shape rule has run, with an entry for each input and output.
struct FoldRequest {
  // It has a reasoner.
  InferContext& context;
  absl::Span<const ValueType* const> input_types;
  absl::Span<const Tensor* const> constants;
  absl::Span<const ValueType> output_types;
};

// Works out the elements of small outputs: by running a kernel on constants, or
// on symbolic elements if it only moves them, or else by the op's value rule.
// An error is the model's, such as an index out of range. An output that is
// left out is null.
//
// Exact inference leaves unknown any arithmetic on sizes that may wrap.
absl::Status InferElements(const FoldRequest& request,
                           absl::Span<Knowledge* const> outputs);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_FOLD_H_
