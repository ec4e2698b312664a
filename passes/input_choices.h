#ifndef OPFORGE_PASSES_INPUT_CHOICES_H_
#define OPFORGE_PASSES_INPUT_CHOICES_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/base/diagnostic.h"
#include "graph/ir.h"
#include "passes/input_dims.h"
#include "shape_infer/shape_inference.h"

#pragma GCC visibility push(default)

namespace opforge {

// What a user chooses of a graph's inputs; see docs/sizes.md.
struct InputChoices {
  // An input's name, in which `*` stands for any text, and its new dims. Each
  // is a size, a name, a formula over names, "?" for an unnamed dim or "_" for
  // the dim as it is. One may be "...", for all the other dims as they are.
  using NewShape = std::pair<std::string, std::vector<std::string>>;

  // Edits `graph`. It fails if a choice does not fit the inputs, and the graph
  // is then of no more use. Otherwise it gives the faults of the nodes that
  // stop a new shape, if any do.
  absl::StatusOr<std::vector<Diagnostic>> ApplyTo(Graph& graph) const;
  // Whether ApplyTo leaves the shapes and the constraints as they are.
  bool empty() const {
    return shapes.empty() && values.empty() && constraints.empty();
  }

  // They apply in order.
  std::vector<NewShape> shapes;
  // These inputs become constants. A tensor is converted to the input's element
  // type, unless that would change an integer or drop a fraction.
  std::map<std::string, Tensor> values;
  // As AddConstraints takes them, but they may also name an unnamed axis as
  // inference does, "pixels_2".
  std::vector<std::string> constraints;
  InputClaims claims;
};

// Applies `choices` and infers. A node that stops a new shape has a fault in
// the report. A choice that does not fit is reported as a bad dim name is.
InferenceReport InferWithChoices(Graph& graph, const InputChoices& choices,
                                 InferenceOptions options = {});

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_INPUT_CHOICES_H_
