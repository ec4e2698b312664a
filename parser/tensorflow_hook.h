#ifndef OPFORGE_PARSER_TENSORFLOW_HOOK_H_
#define OPFORGE_PARSER_TENSORFLOW_HOOK_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "graph/status.h"

#pragma GCC visibility push(default)

namespace opforge {

// The domain of the ops that have no hook.
inline constexpr char kTensorFlowDomain[] = "tensorflow";

// The tensor of `value`, if it is a constant of int32 or int64 that no caller
// can replace. Otherwise null.
const Tensor* FixedInts(const Value& value);

// The value that `value` is a copy of. A constant that waits for a control edge
// is imported as such a copy.
const Value& WithoutIdentities(const Value& value);

// One node of a TensorFlow graph, as its hook sees it. The hook adds nodes that
// compute the same, and gives their results to SetOutputs. Names and control
// edges are the parser's job.
//
// A call that fails records why, and returns a harmless stand-in. So a hook
// need not check each call.
class TensorFlowNode {
 public:
  virtual ~TensorFlowNode() = default;

  virtual absl::string_view op() const = 0;
  virtual const std::string& name() const = 0;
  virtual Graph& graph() const = 0;
  // The version of TensorFlow's graph format that wrote it.
  virtual int producer_version() const = 0;

  // The node's inputs, without its control inputs.
  virtual absl::Span<Value* const> inputs() const = 0;
  Value* input(int index) const { return inputs()[index]; }
  // The elements of an input that must be an integer constant.
  std::vector<int64_t> ConstantInts(int index);
  int64_t ConstantInt(int index);

  // Gives an empty value if the node lacks the attribute. A shape is given as a
  // ValueType with no element type, and a function as its name.
  virtual AttrValue attr(absl::string_view name) = 0;
  AttrValue RequiredAttr(absl::string_view name, AttrKind kind);

  // Adds an ONNX op with one output.
  Value* Onnx(absl::string_view op_name, absl::Span<Value* const> operands,
              std::vector<Attribute> attrs = {});
  // Adds a node of an op in another domain, with this node's inputs. It also
  // gets those of this node's attributes that its op declares.
  virtual Node* AddCounterpart(absl::string_view domain,
                               absl::string_view op_name, int num_outputs) = 0;
  // These add a constant: an int64 vector, or a scalar of any type that Cast
  // can give.
  Value* Ints(absl::Span<const int64_t> values);
  Value* Scalar(int64_t value, DataType type = DT_INT64);
  // Gives `value` converted to `type`.
  Value* Cast(Value* value, DataType type = DT_INT64);
  // The constant that a tensor attribute holds.
  virtual Value* ConstantOfAttr(absl::string_view name) = 0;
  // Adds the nodes of one of the graph's functions to `target`, which is this
  // graph or a subgraph, and gives its results. `scope` goes into their names.
  virtual std::vector<Value*> Call(absl::string_view function,
                                   absl::Span<Value* const> arguments,
                                   Graph& target, absl::string_view scope) = 0;

  void SetOutputs(absl::Span<Value* const> values) {
    outputs_.assign(values.begin(), values.end());
  }
  const std::vector<Value*>& outputs() const { return outputs_; }

  // Unimplemented makes the node an unknown op, with a warning. Any other error
  // fails the import.
  void Fail(const absl::Status& status) { status_.Update(status); }
  const absl::Status& status() const { return status_; }

 protected:
  // The constant, or else an undefined value.
  Value* AddConstant(absl::StatusOr<Tensor> tensor);

 private:
  std::vector<Value*> outputs_;
  absl::Status status_;
};

struct TensorFlowImportHook {
  static constexpr int kAnyInputs = -1;

  // The number of inputs that a node must have. It is checked before `import`
  // is called.
  int num_inputs = kAnyInputs;
  std::function<void(TensorFlowNode&)> import;
};

// Replaces any earlier hook of the op. Thread-safe.
bool AddTensorFlowImportHook(std::string op, TensorFlowImportHook hook);

// Its `import` is empty if the op has none.
TensorFlowImportHook FindTensorFlowImportHook(const std::string& op);

}  // namespace opforge

#pragma GCC visibility pop

//   REG_TENSORFLOW_IMPORT_HOOK(Inv, 1, [](opforge::TensorFlowNode& node) {
//     node.SetOutputs({node.Onnx("Reciprocal", node.inputs())});
//   });
#define REG_TENSORFLOW_IMPORT_HOOK(op, num_inputs, ...)            \
  [[maybe_unused]] static const bool OPFORGE_CONCAT(kOpforgeHook,  \
                                                    __COUNTER__) = \
      ::opforge::AddTensorFlowImportHook(#op, {num_inputs, __VA_ARGS__})

#endif  // OPFORGE_PARSER_TENSORFLOW_HOOK_H_
