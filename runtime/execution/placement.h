#ifndef OPFORGE_RUNTIME_EXECUTION_PLACEMENT_H_
#define OPFORGE_RUNTIME_EXECUTION_PLACEMENT_H_

// Turns steps that name values of the graph into a program, whose steps name
// places.

#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "runtime/execution/program.h"

namespace opforge {

// Names a tensor of a program. A fused region may read one value in several
// ways, such as whole and by rows, and gives each way a variant of its own.
struct TensorKey {
  // NOLINTNEXTLINE(google-explicit-constructor): most tensors are just values.
  TensorKey(const Value* value, int variant = 0)
      : value(value), variant(variant) {}

  friend bool operator==(const TensorKey&, const TensorKey&) = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const TensorKey& key) {
    return Hash::combine(std::move(hash), key.value, key.variant);
  }

  const Value* value;
  int variant;
};

// A step that has no operands yet.
struct UnplacedStep {
  // With the node's inputs and outputs.
  static UnplacedStep OfNode(const PlannedNode& planned);

  Step step;
  // Null where one is left out.
  absl::InlinedVector<TensorKey, 4> inputs;
  absl::InlinedVector<const Value*, 2> outputs;
};

// As inferred. An input that is left out has none, and such an output has the
// element type that the op's spec gives it.
absl::InlinedVector<const ValueType*, 4> InputTypesOf(const Node& node);
absl::InlinedVector<ValueType, 2> OutputTypesOf(const Node& node);

// The values that are the same in every run, for all the programs of a graph.
class Constants {
 public:
  explicit Constants(const Graph& graph) : computed_(graph.value_id_limit()) {}

  // Notes that `value` is computed before the first run.
  void AddComputed(const Value& value) { computed_[value.id()] = true; }
  bool Contains(const Value& value) const {
    return computed_[value.id()] || (value.is_constant() && !value.is_input());
  }

  // Where the tensor of `value` will be. The planner fills in all that have
  // been asked for, once every program is placed.
  Tensor& PlaceOf(const Value& value);
  absl::Span<const Value* const> wanted() const { return wanted_; }

 private:
  std::vector<bool> computed_;
  std::unordered_map<const Value*, Tensor> tensors_;
  std::vector<const Value*> wanted_;
};

// A value that is no input, no step's output and no constant is a capture.
Program PlaceSteps(std::vector<UnplacedStep> steps,
                   absl::Span<const TensorKey> inputs,
                   absl::Span<const Value* const> results,
                   Constants& constants);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_EXECUTION_PLACEMENT_H_
