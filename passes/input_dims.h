#ifndef OPFORGE_PASSES_INPUT_DIMS_H_
#define OPFORGE_PASSES_INPUT_DIMS_H_

// Edits of what a graph declares about its inputs.

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

using DimSizes = std::map<std::string, int64_t>;

// Fails on a name that no input has. The names are those that inference
// prints, so "x_2" is axis 2 of input `x` if the model leaves it unnamed.
absl::Status CheckInputDimNames(Graph& graph, const DimSizes& sizes);

// Makes these dims of the inputs static, in every type and constraint that has
// them, and then those that the constraints leave one size. After an error in a
// name or a size, the declared types are as they were.
absl::Status DeclareInputSizes(Graph& graph, const DimSizes& sizes);

// What a model only claims of its inputs, and a user may take for facts.
struct InputClaims {
  // Edits `graph`, so that inference and a Session rely on the chosen claims.
  void ApplyTo(Graph& graph) const;

  // Makes each input that has a default a constant.
  bool freeze_defaults = false;
  // An ONNX input axis labelled "past + 1" has a name like any other. This
  // makes such a label a formula, provided that all its names are input axes.
  bool trust_axis_formulas = false;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_INPUT_DIMS_H_
