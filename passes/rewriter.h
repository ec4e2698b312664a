#ifndef OPFORGE_PASSES_REWRITER_H_
#define OPFORGE_PASSES_REWRITER_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/evaluation/reasoner.h"
#include "graph/ir.h"
#include "passes/match.h"

// It is declared before the pragma, so that it is not exported.
namespace opforge {
class PassRunner;
}  // namespace opforge

#pragma GCC visibility push(default)

namespace opforge {

class ShapeInference;

// Edits a graph for a pass, and keeps its use lists, types and outputs valid.
// Match first, and edit only once the match is certain:
//
//   void FuseMatMulAdd(Node& add, Rewriter& rewriter) {
//     Node* product = MatchFusable(add.input(0), "MatMul");
//     if (product == nullptr) return;
//     rewriter.Replace(add, rewriter.Add("my::Linear",
//         {product->input(0), product->input(1), add.input(1)}));
//   }
//
// A node that an edit leaves unused is erased with it, if IsRemovable(). An
// erased node loses its inputs and outputs at once, and is freed when the round
// ends. A constant that is left unused loses its tensor when the pass returns.
// An edit's cost follows the uses that it changes, not the graph's size.
//
// New nodes inherit the metadata of the node that they replace, or else of the
// node that is being visited. A new value inherits that of the one it replaces.
class Rewriter {
 public:
  // What inference proved of `value`: its type, which holds at every size at
  // which the graph runs, and the elements of a small tensor. Nothing is known
  // yet of a value that was made in this round.
  Knowledge KnowledgeOf(const Value& value) const;

  // --- New nodes and values, in the graph of the node that is being visited.

  Value* AddConstant(Tensor tensor);
  // Adds a constant int64 vector.
  Value* AddIntegers(absl::Span<const int64_t> integers);
  // `op` is named as in passes/match.h. Its outputs get their types at once.
  Node& AddNode(absl::string_view op, absl::Span<Value* const> inputs,
                std::vector<Attribute> attrs = {}, int num_outputs = 1,
                SourceLocation location = SourceLocation::Current());
  // The same for an op with one output, and gives that output.
  Value* Add(absl::string_view op, absl::Span<Value* const> inputs,
             std::vector<Attribute> attrs = {},
             SourceLocation location = SourceLocation::Current()) {
    return AddNode(op, inputs, std::move(attrs), 1, location).output();
  }

  // --- Edits. Each must leave the values that stay as they were.

  // Erases `node`, and gives its users `values`: one for each output, or null
  // for an unused one. Each must have the type and the shape of the output that
  // it replaces, and none may depend on `node`. A graph output keeps its
  // name, through an Identity if there is no other way, so one of `values` may
  // be undefined afterwards: read it again from its users.
  void Replace(Node& node, absl::Span<Value* const> values);
  void Replace(Node& node, Value* value) { Replace(node, {&value, 1}); }
  // Replaces `node` with the nodes and outputs of one of its subgraphs, which
  // has no inputs.
  void Inline(Node& node, Graph& subgraph);
  // Removes a node whose outputs nothing uses.
  void Erase(Node& node);
  void SetInput(Node& node, int index, Value* value);
  // An empty value removes the attribute.
  void SetAttr(Node& node, absl::string_view name, AttrValue value);

  bool IsErased(const Node& node) const { return erased_.contains(&node); }

  // Makes RunPasses fail with this error, once the pass returns.
  void Fail(const absl::Status& status) { status_.Update(status); }

 private:
  friend class PassRunner;

  // A Rewriter serves one round, for which `inference` has just been run.
  Rewriter(Graph& graph, const ShapeInference& inference);

  // Whether the node has a control edge or touches a pinned value, and so must
  // be left as it is.
  bool IsPinned(const Node& node) const;
  bool IsUnwanted(const Node& node) const;
  void ReleaseUnusedConstants();
  void Finish(Graph& graph);

  void Sweep(Graph& graph);
  void Prepare(Graph& graph);
  void InferOutputs(Node& node);
  absl::Status CheckReplacement(const Node& node,
                                absl::Span<Value* const> values) const;
  void Redirect(const Node& node, Value& from, Value& to);
  void DefineOutput(Value& output, Value& source);
  void PassOnMetadata(const Node& node);
  void Unlink(Node& node);
  void EraseUnwanted();
  void KeepNodeNamesUnique(const Graph& graph, const Graph& subgraph);

  const ShapeInference& inference_;
  // The graph of the node that is being visited.
  Graph* graph_;
  // Values from this id on were made during the visit.
  int first_new_value_ = 0;
  // Nodes from this id on have not been given metadata yet.
  int first_bare_node_ = 0;
  HashSet<const Node*> erased_;
  HashSet<const Node*> pinned_;
  // The values that lost a use in the current edit.
  std::vector<Value*> released_;
  std::vector<Value*> unused_constants_;
  // Types that the model only claims. They are hidden during the round.
  std::vector<std::pair<Value*, ValueType>> stored_types_;
  // Values that the edit at hand emptied, and the outputs that stand for them.
  HashMap<const Value*, Value*> moved_;
  // The names of the nodes in each graph that something was inlined into.
  HashMap<const Graph*, HashSet<std::string>> node_names_;
  absl::Status status_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_REWRITER_H_
