#ifndef OPFORGE_GRAPH_IR_H_
#define OPFORGE_GRAPH_IR_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/source_location.h"
#include "graph/ir/metadata.h"
#include "graph/ir/node.h"
#include "graph/ir/source_file.h"
#include "graph/ir/value.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/value_type.h"

// It is declared before the pragma, so that it is not exported.
namespace opforge {
class GraphCopier;
}  // namespace opforge

#pragma GCC visibility push(default)

namespace opforge {

class DimTable;
class Registry;
struct Function;

// Subgraphs and function calls nest no deeper than this.
inline constexpr int kMaxNesting = 64;
// A file gives a node no more than this, since they are found by a scan.
inline constexpr size_t kMaxAttributes = 1024;

// Nodes, and the values that flow between them. A subgraph's nodes may use the
// values of the graphs around it.
//
// Edits keep use lists right and check nothing else: verification and inference
// report what is wrong. Many threads may read a graph that none is editing;
// inference counts as an edit.
class Graph {
 public:
  // Uses Registry::Global().
  explicit Graph(std::string name = "");
  Graph(std::string name, const Registry& registry);
  // Nodes and values point back at it.
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  // A copy of a top-level graph that can be edited and can outlive it. It has
  // its own symbols, subgraphs, functions and opsets. Values and nodes keep
  // their ids, and the elements of constants are shared rather than copied.
  std::unique_ptr<Graph> Clone() const;

  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }

  const Metadata& metadata() const { return metadata_; }
  Metadata& metadata() { return metadata_; }

  // --- Shared by a graph, its subgraphs and its functions.

  const Registry& registry() const;
  // Owns the symbols.
  DimTable& dim_table() const;
  // Every Value::id() and Node::id() is below these.
  int value_id_limit() const;
  int node_id_limit() const;
  // Grows with every edit; see Node::revision().
  int64_t revision() const;

  // Defines an op by a graph. The body starts empty, and has its own opsets.
  Function& AddFunction(std::string domain, std::string name);
  const Function* FindFunction(absl::string_view domain,
                               absl::string_view name) const;
  absl::Span<const std::unique_ptr<Function>> functions() const;

  // --- Ops.

  // The version of each domain, shared with subgraphs. Set it before adding
  // nodes; a domain that has none is at its newest.
  void SetOpset(absl::string_view domain, int version);
  const std::map<std::string, int>& opsets() const;

  // The op at this graph's version of `domain`, or a stand-in for one that the
  // registry lacks.
  const Op& FindOp(absl::string_view domain, absl::string_view name);

  // --- Values.

  // An empty name is replaced with a generated one.
  Value* AddInput(std::string name, ValueType type);
  Value* AddConstant(std::string name, Tensor tensor);
  // A constant whose elements are read only when something needs them.
  Value* AddConstant(std::string name, ValueType type, TensorLoader load);
  // A value that nothing defines yet. AddNode or MarkInput can define it.
  Value* AddValue(std::string name);
  // Makes `value` the next input. If it is a constant, that is its default.
  void MarkInput(Value* value);
  void AddOutput(Value* value);
  // These replace the whole list, and so can reorder it. Each input is listed
  // once, and is a value of this graph that no node gives. One that is dropped
  // becomes a plain constant if it has a default, and is otherwise undefined.
  void SetInputs(const std::vector<Value*>& inputs);
  void SetOutputs(std::vector<Value*> outputs);
  // The same, to drop one value wherever it is listed.
  void RemoveInput(const Value* input);
  void RemoveOutput(const Value* output);
  // Makes each input that has a default a plain constant.
  void FreezeInputDefaults();
  // Deletes, in one pass, the constants and undefined values that nothing uses.
  void RemoveUnusedValues();

  // Whether the format lists constants among the inputs though no caller may
  // feed them, as ONNX does before IR version 4.
  bool lists_constants_as_inputs() const { return lists_constants_as_inputs_; }
  void set_lists_constants_as_inputs(bool value) {
    lists_constants_as_inputs_ = value;
  }

  absl::Span<Value* const> inputs() const { return inputs_; }
  absl::Span<Value* const> outputs() const { return outputs_; }
  // In order of creation.
  absl::Span<const std::unique_ptr<Value>> values() const { return values_; }
  // By a scan. Null if there is none.
  Value* FindValue(absl::string_view name) const;

  // Points every node input and graph output that is `from` at `to`.
  static void ReplaceAllUses(Value* from, Value* to);

  // --- Nodes.

  // Inputs and outputs are in declared order, with dynamic ports expanded in
  // place and null for an optional one that is left out. `outputs` are values
  // of this graph that nothing defines yet.
  Node* AddNode(const Op& op, absl::Span<Value* const> inputs,
                absl::Span<Value* const> outputs, std::string name = "",
                SourceLocation location = SourceLocation::Current());
  // Looks up the op and makes `num_outputs` values for it.
  Node* AddNode(absl::string_view domain, absl::string_view op_name,
                absl::Span<Value* const> inputs,
                std::vector<Attribute> attrs = {}, int num_outputs = 1,
                SourceLocation location = SourceLocation::Current());
  // Deletes them in one pass. Their outputs stay, undefined.
  void RemoveNodes(absl::Span<Node* const> nodes);
  // Takes every node and value of `subgraph`, which has no inputs and belongs
  // to a node of this graph. It is left empty, with no outputs.
  void Absorb(Graph& subgraph);

  // In order of creation.
  absl::Span<const std::unique_ptr<Node>> nodes() const { return nodes_; }
  // By a scan. Null if there is none.
  Node* FindNode(absl::string_view name) const;

  // The node that holds this subgraph, or null.
  Node* parent() const { return parent_; }
  // How many graphs enclose it.
  int depth() const { return depth_; }

  // The files that a model's main graph was loaded from, if any.
  absl::Span<const SourceFile> source_files() const { return source_files_; }
  void set_source_files(std::vector<SourceFile> files) {
    source_files_ = std::move(files);
  }

  // See Node::foreign_fields().
  const std::string& foreign_fields() const { return foreign_fields_; }
  void set_foreign_fields(std::string bytes) {
    foreign_fields_ = std::move(bytes);
  }

 private:
  friend class Node;
  friend class Value;
  friend class GraphCopier;
  struct Shared;
  struct Opsets;

  // Shares the symbols, ids and functions of `relative`. A subgraph shares its
  // opsets too, while a graph with no `parent` starts with a copy of them.
  Graph(std::string name, const Graph& relative, Node* parent);
  // Sets the ids that the next new value and the next new node will get.
  void SetNextIds(int value, int node);
  // Keeps a stand-in for as long as the graph lives.
  const Op& KeepOp(Op stand_in);
  // Counts an edit, here and in the nodes around, and gives its revision.
  int64_t Touch();
  void ReplaceOutput(Value* from, Value* to);
  void SetDepthBelow(const Node& node);

  std::unique_ptr<Shared> owned_shared_;
  Shared* shared_;
  std::shared_ptr<Opsets> opsets_;
  std::string name_;
  Node* parent_ = nullptr;
  int depth_ = 0;
  bool lists_constants_as_inputs_ = false;
  std::vector<Value*> inputs_;
  std::vector<Value*> outputs_;
  std::vector<std::unique_ptr<Value>> values_;
  std::vector<std::unique_ptr<Node>> nodes_;
  Metadata metadata_;
  std::string foreign_fields_;
  std::vector<SourceFile> source_files_;
};

// An op that a model defines by a graph.
struct Function {
  std::string domain;
  std::string name;
  // With their defaults; an empty value where there is none.
  std::vector<Attribute> attrs;
  std::unique_ptr<Graph> body;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_H_
