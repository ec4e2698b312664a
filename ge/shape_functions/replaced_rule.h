#ifndef OPFORGE_GE_SHAPE_FUNCTIONS_REPLACED_RULE_H_
#define OPFORGE_GE_SHAPE_FUNCTIONS_REPLACED_RULE_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ge/shape_functions/shape_function.h"
#include "graph/infer_context.h"
#include "graph/specs/op_domain.h"

namespace ge {

// The rule that a node's op would inherit, if it had no shape functions in
// `layer`. A function sees only -1 for a symbol, but this rule can keep it.
class ReplacedRule {
 public:
  ReplacedRule(opforge::Layer layer, opforge::InferContext& context);

  // Whether it accepts the node, repeats what the functions said in `calls`,
  // and does not contradict the `shapes` that they give the node.
  bool AgreesWith(absl::Span<const ShapeCall> calls,
                  absl::Span<const opforge::Shape> shapes) const;
  // Does nothing if there is no such rule.
  absl::Status Apply() const { return ApplyTo(context_); }

 private:
  absl::Status ApplyTo(opforge::InferContext& context) const;
  absl::StatusOr<std::vector<opforge::ValueType>> Try(
      const ShapeCall* call) const;

  opforge::InferContext& context_;
  absl::Span<const opforge::Rule> rules_;
};

}  // namespace ge

#endif  // OPFORGE_GE_SHAPE_FUNCTIONS_REPLACED_RULE_H_
