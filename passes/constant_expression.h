#ifndef OPFORGE_PASSES_CONSTANT_EXPRESSION_H_
#define OPFORGE_PASSES_CONSTANT_EXPRESSION_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "graph/kernel.h"

namespace opforge {

// A node, with the few nodes before it that lead back to constants. Pure
// kernels can compute it ahead of time.
class ConstantExpression {
 public:
  struct Step {
    const Node* node;
    const Kernel* kernel;
  };

  // Gives nothing unless each input of `last` is a constant, or comes from such
  // an expression whose nodes `may_include` accepts.
  static std::optional<ConstantExpression> Of(
      const Node& last, absl::FunctionRef<bool(const Node&)> may_include);

  // Producers come first.
  absl::Span<const Step> steps() const { return steps_; }
  // The constants that it reads, each once.
  std::vector<const Value*> Constants() const;

  // Gives the outputs of the last node, or nothing if a kernel fails or `admit`
  // refuses the inputs of a step. An input that is left out is null there. It
  // is an error if a constant cannot be loaded.
  using Admit = absl::FunctionRef<bool(const Node& node,
                                       absl::Span<const Tensor* const> inputs)>;
  absl::StatusOr<std::optional<std::vector<Tensor>>> Evaluate(
      Admit admit) const;

  // A function that computes one output whenever it is called. It has its own
  // copy of the nodes, so they may be erased.
  TensorLoader Loader(int output) const;

 private:
  ConstantExpression() = default;
  bool Add(const Node& node, int depth,
           absl::FunctionRef<bool(const Node&)> may_include);

  std::vector<Step> steps_;
};

}  // namespace opforge

#endif  // OPFORGE_PASSES_CONSTANT_EXPRESSION_H_
