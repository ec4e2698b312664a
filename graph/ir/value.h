#ifndef OPFORGE_GRAPH_IR_VALUE_H_
#define OPFORGE_GRAPH_IR_VALUE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/ir/metadata.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/value_type.h"

#pragma GCC visibility push(default)

namespace opforge {

class Graph;
class Node;
struct InputContents;

// `node->input(index)` is the value.
struct Use {
  Node* node;
  int index;
};

using TensorLoader = std::function<absl::StatusOr<Tensor>()>;

// A graph input, a constant or a node's output. Its Graph makes and owns it.
class Value {
 public:
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  ~Value();
  // Its memory goes back to its graph.
  // NOLINTNEXTLINE(misc-new-delete-overloads): only a Graph makes one.
  static void operator delete(void* block);

  // Small, and unique among a graph, its subgraphs and its functions.
  int id() const { return id_; }
  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }
  Graph& graph() const { return *graph_; }

  // Null for an input or a constant.
  Node* producer() const { return producer_; }
  int output_index() const { return output_index_; }
  // In no particular order, and those in subgraphs too.
  absl::Span<const Use> uses() const { return uses_; }
  bool is_input() const { return is_input_; }
  // Of its own graph or of a subgraph.
  bool is_output() const { return output_count_ > 0; }
  bool is_defined() const {
    return producer_ != nullptr || is_input_ || is_constant();
  }
  // Whether something outside the graph refers to it by name, as a quantization
  // annotation does. Passes then leave it, and the nodes around it, alone.
  bool is_pinned() const { return is_pinned_; }
  void Pin() { is_pinned_ = true; }

  // What inference found. Before that, an input or a constant has its own type
  // and other values have none.
  const ValueType& type() const { return type_; }
  // Like every setter of a type, this imports the dims of another graph.
  void set_type(ValueType type);

  // What the model's author wrote, or null. Inference trusts it for graph
  // inputs and the outputs of unknown ops, and checks it elsewhere.
  const ValueType* declared_type() const { return declared_type_.get(); }
  void DeclareType(ValueType type);

  // What an input of a top-level graph is declared to hold, or null. See
  // graph/ir/input_contents.h.
  const InputContents* contents() const { return contents_.get(); }
  // Its dims must be this graph's. Null takes the declaration back.
  void DeclareContents(std::unique_ptr<InputContents> contents);

  // If it is also an input, a caller may feed another tensor in its place.
  bool is_constant() const { return constant_ != nullptr; }
  // Null if it is no constant, or one that has to be loaded.
  const Tensor* loaded_constant() const;
  // Only for a constant. One that has to be loaded is read on every call.
  absl::StatusOr<Tensor> LoadConstant() const;
  // The constant's own type; `type()` is the declared one if it is an input.
  const ValueType& constant_type() const;
  void SetConstant(Tensor tensor);
  void SetConstant(ValueType type, TensorLoader load);
  // Takes the constant of `other`, without loading it.
  void ShareConstant(const Value& other);

  const Metadata& metadata() const { return metadata_; }
  Metadata& metadata() { return metadata_; }

  // Graph::revision() when its declarations, constant or producer last
  // changed.
  int64_t revision() const { return revision_; }

  // See Node::foreign_fields().
  const std::string& foreign_fields() const { return foreign_fields_; }
  void set_foreign_fields(std::string bytes) {
    foreign_fields_ = std::move(bytes);
  }

 private:
  friend class Graph;
  friend class Node;
  struct Constant;

  Value(Graph* graph, int id, std::string name);
  void Touch();

  Graph* graph_;
  Node* producer_ = nullptr;
  int id_;
  int output_index_ = 0;
  int output_count_ = 0;
  bool is_input_ = false;
  bool is_pinned_ = false;
  int64_t revision_ = 0;
  std::string name_;
  ValueType type_;
  absl::InlinedVector<Use, 2> uses_;
  std::unique_ptr<ValueType> declared_type_;
  std::unique_ptr<Constant> constant_;
  std::unique_ptr<InputContents> contents_;
  Metadata metadata_;
  std::string foreign_fields_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_VALUE_H_
