#ifndef OPFORGE_RUNTIME_INPUT_CHECKER_H_
#define OPFORGE_RUNTIME_INPUT_CHECKER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {

// Checks tensors against the declared types of a graph's inputs, and against
// its constraints. It does no symbolic arithmetic, so many threads may use it
// at once.
class InputChecker {
 public:
  // Fails on an input that no Tensor can be. `graph` outlives the result.
  static absl::StatusOr<InputChecker> Create(const Graph& graph);

  // One tensor for each input, in order.
  absl::Status Check(absl::Span<const Tensor> tensors) const;

 private:
  struct Input {
    const Value* value;
    ValueType type;
  };
  struct Place {
    int input;
    int axis;
  };
  // A dim whose symbol occurs earlier too.
  struct Repeat {
    Place place;
    Place first;
  };

  void NoteDim(Place place);
  absl::Status CheckType(int index, const Tensor& tensor) const;
  absl::Status CheckFormula(Place place,
                            absl::Span<const Tensor> tensors) const;
  absl::Status CheckConstraint(const Condition& constraint,
                               absl::Span<const Tensor> tensors) const;
  Dim SizeOf(Dim dim, absl::Span<const Tensor> tensors) const;
  Dim Declared(Place place) const {
    return inputs_[place.input].type.shape[place.axis];
  }
  std::string Describe(int index, const Tensor& tensor) const;

  std::vector<Input> inputs_;
  // Where each symbol first stands alone.
  HashMap<const DimExpr*, Place> symbols_;
  std::vector<Repeat> repeats_;
  // Dims such as `past + 1`.
  std::vector<Place> formulas_;
  std::vector<Condition> constraints_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_INPUT_CHECKER_H_
