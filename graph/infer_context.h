#ifndef OPFORGE_GRAPH_INFER_CONTEXT_H_
#define OPFORGE_GRAPH_INFER_CONTEXT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim.h"
#include "graph/evaluation/input_set.h"
#include "graph/evaluation/named_ports.h"
#include "graph/ir/node.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op.h"
#include "graph/specs/op_domain.h"
#include "graph/status.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/shape.h"
#include "graph/tensors/value_type.h"

#pragma GCC visibility push(default)

namespace opforge {

class Reasoner;

// All that a shape rule sees. One rule serves inference, where dims are
// symbolic and ranks may be unknown, and a Session, where all is concrete.
//
// Arity, types and attribute kinds are verified before a rule runs, and outputs
// start with the element types that the spec gives them and no shape. A rule
// must be sound: it leaves unknown what it cannot prove.
//
// A port is found by its name, as in `shape("indices")`. An attribute that
// became an input in a later version reads as that input, holding a constant.
// Flat positions serve for the instances of a dynamic port.
class InferContext {
 public:
  // `inputs` and `constants` have an entry for each input of the node, null
  // where it is left out or its elements are not known. `reasoner` is null
  // where every dim is concrete.
  InferContext(const Node& node, absl::Span<const ValueType* const> inputs,
               absl::Span<const Tensor* const> constants,
               absl::Span<ValueType> outputs, Reasoner* reasoner = nullptr)
      : node_(node),
        inputs_(inputs),
        constants_(constants),
        outputs_(outputs),
        reasoner_(reasoner) {}

  const Node& node() const { return node_; }
  int version() const { return node_.op().version; }
  const AttrValue& attr(absl::string_view name) const {
    return node_.attr(name);
  }

  // --- Inputs.

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int index) const {
    return index < num_inputs() && inputs_[index] != nullptr;
  }
  // Call these only if has_input().
  const ValueType& input(int index) const { return *inputs_[index]; }
  const Shape& shape(int index) const { return inputs_[index]->shape; }

  // The input's elements if all are known, or null.
  const Tensor* constant(int index) const {
    read_.Add(index);
    return index < num_inputs() ? constants_[index] : nullptr;
  }
  absl::Span<const Tensor* const> constants() const { return constants_; }
  // The elements of a small input, flattened: constants, expressions, or
  // symbols that stand for what only a run can tell. A bool is 0 or 1, and a
  // float that is not a whole number is unknown. Nothing if the input is left
  // out, or its size is unknown or too large to track.
  std::optional<Dims> values(int index) const;
  // The same, if all are constants.
  std::optional<Sizes> constant_values(int index) const;
  // The element of an input that has just one. Fails the node if the input has
  // another size.
  Dim scalar(int index);

  // The same, by name.
  bool has_input(PortName name) const {
    return has_input(node_.InputIndex(name)) ||
           node_.attr_input(name) != nullptr;
  }
  const ValueType& input(PortName name) const {
    const int index = node_.InputIndex(name);
    return has_input(index) ? input(index) : RequireAttrInput(node_, name).type;
  }
  const Shape& shape(PortName name) const { return input(name).shape; }
  const Tensor* constant(PortName name) const;
  std::optional<Dims> values(PortName name) const;
  std::optional<Sizes> constant_values(PortName name) const;
  Dim scalar(PortName name);

  // --- Outputs.

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  bool has_output(int index) const { return node_.output(index) != nullptr; }
  // `index` must be below num_outputs().
  ValueType& output(int index) { return outputs_[index]; }
  // Does nothing past num_outputs(), where optional outputs are left out.
  void SetShape(int index, Shape shape) {
    if (index < num_outputs()) outputs_[index].shape = std::move(shape);
  }
  // The same, by name.
  bool has_output(PortName name) const { return node_.output(name) != nullptr; }
  ValueType& output(PortName name) {
    return output(RequireOutput(node_, name));
  }
  void SetShape(PortName name, Shape shape) {
    SetShape(node_.OutputIndex(name), std::move(shape));
  }

  // A size that depends on the data, from 0 to `at_most`. It is one symbol
  // wherever the rule uses it. In a Session it is unknown, and the kernel
  // sizes the output.
  Dim NewSize(Dim at_most = Dim::Unknown());

  // Counts the node's arithmetic, for an op whose FLOPs no clause can state.
  void set_flops(Dim flops) { flops_ = flops; }
  Dim flops() const { return flops_; }

  // --- Conditions.
  //
  // A condition that is known to be false fails the node, with `rule` as the
  // reason. The call still returns, so the rule need not test for that. A
  // condition that cannot be decided is recorded, and checked once the sizes
  // are known. `rule` must outlive the graph, and is worded like "the inner
  // dims must agree".

  void Require(const Condition& condition, const char* rule);
  void RequireDivisible(Dim dim, Dim divisor, const char* rule);
  // Requires that they are equal, and gives the better known of the two.
  Dim Unify(Dim a, Dim b, const char* rule);
  Shape Unify(const Shape& a, const Shape& b, const char* rule);
  // Requires that they broadcast, as NumPy does, and gives the result.
  Dim Broadcast(Dim a, Dim b);
  Shape Broadcast(const Shape& a, const Shape& b);
  // Requires that `from` broadcasts to `to`, leaving it as it is.
  void RequireBroadcastsTo(const Shape& from, const Shape& to,
                           const char* rule);

  // The shape of an input that must have `rank`. If the input's rank is
  // unknown, it gives that many unknown dims.
  absl::StatusOr<Shape> ShapeOfRank(int index, int rank) const;
  absl::StatusOr<Shape> ShapeOfRank(PortName name, int rank) const;

  // The error of the first condition that was found to be false.
  const absl::Status& status() const { return status_; }
  // For value rules and control flow; see graph/evaluation/reasoner.h.
  Reasoner* reasoner() const { return reasoner_; }
  // The inputs whose elements were asked for. A Session applies the rule again
  // only when these elements or a shape change.
  InputSet read() const { return read_; }

 private:
  void Fail(absl::Status status) { status_.Update(std::move(status)); }

  const Node& node_;
  absl::Span<const ValueType* const> inputs_;
  absl::Span<const Tensor* const> constants_;
  absl::Span<ValueType> outputs_;
  Reasoner* reasoner_;
  absl::Status status_;
  Dim flops_;
  mutable InputSet read_;
};

// Runs one shape rule or value rule. It fails if the rule does, if one of its
// conditions is refuted, or if it makes a mistake.
absl::Status ApplyRule(const Rule& rule, InferContext& context);

// Runs shape rules, and checks that the sizes they give are valid.
absl::Status ApplyShapeRules(absl::Span<const Rule> rules,
                             InferContext& context);
// The same, with the rules of the node's op.
inline absl::Status ApplyShapeRules(InferContext& context) {
  return ApplyShapeRules(context.node().op().shape_rules, context);
}

// From [-rank, rank) to [0, rank), or an error that names `what`.
absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank,
                                  absl::string_view what = "axis");

// What the two macros below expand to.
struct RuleRegistrar {
  enum class Kind : uint8_t { kShape, kValue };
  RuleRegistrar(const OpDomain& domain, const char* op, Kind kind, Rule rule);
};

}  // namespace opforge

#pragma GCC visibility pop

// Registers `absl::Status rule(InferContext&)` for an op in the domain of the
// enclosing namespace. If the op has an equation too, that runs first.
#define REG_SHAPE_RULE(op, ...) OPFORGE_REG_RULE(op, kShape, __VA_ARGS__)
// The same, for a rule that gives symbolic elements; see
// graph/evaluation/reasoner.h.
#define REG_VALUE_RULE(op, ...) OPFORGE_REG_RULE(op, kValue, __VA_ARGS__)

#define OPFORGE_REG_RULE(op, kind, ...)                              \
  static const ::opforge::RuleRegistrar OPFORGE_CONCAT(kOpforgeRule, \
                                                       __COUNTER__)( \
      kOpforgeDomain, #op, ::opforge::RuleRegistrar::Kind::kind, __VA_ARGS__)

#endif  // OPFORGE_GRAPH_INFER_CONTEXT_H_
