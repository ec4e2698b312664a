#ifndef OPFORGE_GRAPH_IR_NODE_H_
#define OPFORGE_GRAPH_IR_NODE_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/source_location.h"
#include "graph/ir/metadata.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op.h"
#include "graph/specs/port_name.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/value_type.h"

#pragma GCC visibility push(default)

namespace opforge {

class Graph;
class Value;

// The flat positions that one port takes among a node's inputs or outputs.
struct PortRange {
  int end() const { return begin + count; }

  int begin = 0;
  int count = 0;
};

// One use of an op. Its Graph makes and owns it.
class Node {
 public:
  struct Subgraph {
    // The instances of a dynamic subgraph share one name.
    std::string name;
    std::unique_ptr<Graph> graph;
  };

  // An attribute, in the form of the input that later versions have for it.
  struct AttrInput {
    uint64_t name_hash;
    Tensor tensor;
    ValueType type;
  };

  // The position of a port that the node's version of the op lacks. It is past
  // the end of any node's inputs and outputs.
  static constexpr int kAbsent = std::numeric_limits<int>::max();

  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();
  // Its memory goes back to its graph.
  // NOLINTNEXTLINE(misc-new-delete-overloads): only a Graph makes one.
  static void operator delete(void* block);

  // The id is small, and unique among a graph, its subgraphs and its functions.
  int id() const { return id_; }
  const Op& op() const { return *op_; }
  Graph& graph() const { return *graph_; }
  SourceLocation location() const { return location_; }

  // The given name, or one generated from the op and the id.
  std::string name() const;
  const std::string& given_name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }
  // Names it in a message, as in: node 'lookup' (GatherND).
  std::string Describe() const;

  // These list the values of all ports in order, with those of a dynamic port
  // side by side. An index into such a list is a flat position. An entry is
  // null where an optional port is left out.
  absl::Span<Value* const> inputs() const { return inputs_; }
  absl::Span<Value* const> outputs() const { return outputs_; }
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  // These also give null for a position past the end.
  Value* input(int index) const {
    return index < num_inputs() ? inputs_[index] : nullptr;
  }
  Value* output(int index = 0) const {
    return index < num_outputs() ? outputs_[index] : nullptr;
  }

  // These find a port by a name that it has in any version of the op. Another
  // name is a mistake; see graph/base/mistake.h. For a dynamic port they find
  // the first instance.
  int InputIndex(PortName name) const {
    const int fixed = FixedIndex(op_->input_keys, name);
    return fixed >= 0 ? fixed : FirstIndex(InputRange(name));
  }
  int OutputIndex(PortName name) const {
    const int fixed = FixedIndex(op_->output_keys, name);
    return fixed >= 0 ? fixed : FirstIndex(OutputRange(name));
  }
  Value* input(PortName name) const { return input(InputIndex(name)); }
  Value* output(PortName name) const { return output(OutputIndex(name)); }

  // These also see an attribute that became the input in a later version.
  bool has_input(PortName name) const {
    return input(name) != nullptr || attr_input(name) != nullptr;
  }
  // Null if the input is left out, may differ between runs, or is a constant
  // that has to be loaded.
  const Tensor* constant(PortName name) const;
  // Null unless the input is an attribute in this version, and has a value.
  const AttrInput* attr_input(PortName name) const;

  void SetInput(int index, Value* value);
  // Leaves the present output undefined. `value` is null, or a value of this
  // graph that nothing defines yet.
  void SetOutput(int index, Value* value);

  // The flat positions that a port of the op takes. If the op has one dynamic
  // port, it takes all the values that the other ports leave. If it has
  // several, SetDynamicCounts must say how many each takes.
  PortRange InputRange(int port) const;
  PortRange OutputRange(int port) const;
  PortRange InputRange(PortName name) const;
  PortRange OutputRange(PortName name) const;
  // Gives a name such as "data", or "inputs[2]" in a dynamic port.
  std::string InputName(int index) const;
  // The count of each dynamic port, in declared order.
  void SetDynamicCounts(std::vector<int> inputs, std::vector<int> outputs);
  absl::Span<const int> dynamic_input_counts() const;
  absl::Span<const int> dynamic_output_counts() const;

  // The attributes that were set on the node, without the op's defaults.
  absl::Span<const Attribute> attrs() const { return attrs_; }
  // Gives the value that was set, or else the op's default, or else an empty
  // value. A name that no version of the op declares is a mistake; see
  // graph/base/mistake.h.
  const AttrValue& attr(absl::string_view name) const;
  // The same, for code that serves several ops of which only some declare it.
  const AttrValue& attr_or_empty(absl::string_view name) const;
  void SetAttr(absl::string_view name, AttrValue value);
  void RemoveAttr(absl::string_view name);

  absl::Span<const Subgraph> subgraphs() const;
  // Gives the first subgraph of that name, or null.
  Graph* subgraph(absl::string_view name) const;
  Graph& AddSubgraph(std::string name);

  // Nodes of the same graph that run first, though no value links them.
  absl::Span<Node* const> control_inputs() const;
  void AddControlInput(Node* node);

  const Metadata& metadata() const { return metadata_; }
  Metadata& metadata() { return metadata_; }

  // Graph::revision() when it, or anything in its subgraphs, was last edited.
  int64_t revision() const { return revision_; }

  // What a file said of it that the IR has no place for, in the parser's own
  // encoding, so that a round trip loses nothing.
  absl::string_view foreign_fields() const;
  void set_foreign_fields(std::string bytes);

 private:
  friend class Graph;
  // Holds what most nodes lack, to keep them small.
  struct Extras;

  Node(Graph* graph, int id, const Op* op, std::string name,
       SourceLocation location);
  // Returns -1 unless the port has one position on every node.
  static int FixedIndex(const std::vector<Op::PortKey>& keys, PortName name) {
    const Op::PortKey* key = Op::FindKey(keys, name);
    return key != nullptr && key->is_fixed ? key->port : -1;
  }
  static int FirstIndex(PortRange range) {
    return range.count > 0 ? range.begin : kAbsent;
  }

  const AttrValue* FindAttr(absl::string_view name) const;
  Extras& extras();
  void UpdateAttrInputs();
  void Touch();
  void Link(int index, Value* value);
  void Unlink(int index);
  void UnlinkAll();
  void DropControlInputs(absl::FunctionRef<bool(const Node*)> drop);

  Graph* graph_;
  const Op* op_;
  int id_;
  int64_t revision_ = 0;
  std::string name_;
  SourceLocation location_;
  absl::InlinedVector<Value*, 4> inputs_;
  // Where each input's Use sits in its value, so that unlinking is O(1).
  absl::InlinedVector<int, 4> use_slots_;
  absl::InlinedVector<Value*, 2> outputs_;
  std::vector<Attribute> attrs_;
  Metadata metadata_;
  std::unique_ptr<Extras> extras_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_NODE_H_
