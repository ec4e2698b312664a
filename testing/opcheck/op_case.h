#ifndef OPFORGE_TESTING_OPCHECK_OP_CASE_H_
#define OPFORGE_TESTING_OPCHECK_OP_CASE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graph/ir.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge::opcheck {

// An input or an expected output, in a form that is easy to change.
struct Operand {
  friend bool operator==(const Operand&, const Operand&) = default;

  int rank() const { return static_cast<int>(dims.size()); }
  ValueType type() const { return {dtype, Shape::OfSizes(dims), form}; }
  // Keeps the elements whose coordinates remain, and repeats them to fill up.
  // Dims are matched from the last.
  void Resize(const Sizes& new_dims);
  // Elements saturate where the type cannot hold them.
  Tensor ToTensor() const;
  // "float32[2] = [1, 0.5]".
  std::string ToString() const;

  Form form = Form::kTensor;
  DataType dtype = DT_UNDEFINED;
  Sizes dims;
  // One for each element.
  std::vector<double> values;
  // A string element is the text that its value points at, or else the value.
  std::vector<std::string> texts;
};

// One node with its inputs.
struct OpCase {
  friend bool operator==(const OpCase&, const OpCase&) = default;

  // With no inputs, and one of each output that cannot be left out.
  explicit OpCase(const Op& op);

  // All inputs that are given, in order.
  std::vector<Operand*> Operands();
  // As set, or else the default.
  const AttrValue& attr(absl::string_view name) const;
  // An empty value unsets it.
  void SetAttr(const std::string& name, AttrValue value);
  // Adds the node, with what `add_input` gives for each operand.
  const Node& AddTo(Graph& graph,
                    absl::FunctionRef<Value*(const Operand&)> add_input) const;
  std::string ToString() const;

  const Op* op;
  // By port.
  std::vector<std::vector<Operand>> inputs;
  std::vector<int> output_counts;
  std::vector<Attribute> attrs;
};

int64_t ElementCount(const Sizes& dims);

// What the checker can make of `types`: tensors if there are any.
std::vector<ValueType> UsableTypes(const TypeSet& types);

// For messages.
std::string ElementText(const Tensor& tensor, int64_t position);

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_OP_CASE_H_
