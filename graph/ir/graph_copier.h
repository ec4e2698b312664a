#ifndef OPFORGE_GRAPH_IR_GRAPH_COPIER_H_
#define OPFORGE_GRAPH_IR_GRAPH_COPIER_H_

#include <memory>
#include <string>

#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/ir.h"

namespace opforge {

// Copies the values, nodes and subgraphs of one graph into another. Cloning a
// graph and instantiating a function differ only in the virtual methods.
class GraphCopier {
 public:
  virtual ~GraphCopier() = default;

  void Copy(const Graph& from, Graph& to);

  // An empty graph that belongs to no node, and shares the symbols, ids and
  // functions of `relative`. It must not outlive `relative`.
  static std::unique_ptr<Graph> NewGraphBeside(const Graph& relative,
                                               std::string name);
  // Sets the ids that the next new value and the next new node will get.
  static void SetNextIds(Graph& graph, int value, int node) {
    graph.SetNextIds(value, node);
  }

 protected:
  // Makes `copy` stand for `value`. With null, its users go without that input.
  void Bind(const Value& value, Value* copy) { values_[&value] = copy; }
  bool IsBound(const Value& value) const { return values_.contains(&value); }
  void CopyNode(const Node& node, Graph& to);
  // Null for a value that was left out.
  Value* CopyOf(const Value* value, Graph& to);
  static const Op& KeepOp(Graph& graph, const Op& stand_in) {
    return graph.KeepOp(stand_in);
  }

  virtual Value& AddValue(const Value& value, Graph& to) {
    return *to.AddValue(value.name());
  }
  virtual Node& AddNode(const Node& node, absl::Span<Value* const> inputs,
                        absl::Span<Value* const> outputs, Graph& to) = 0;
  virtual ValueType CopyType(const ValueType& type) { return type; }
  // An empty value drops the attribute.
  virtual AttrValue CopyAttr(const AttrValue& value) = 0;
  // Called once all of `from` is in `to`.
  virtual void Finish(const Graph& /*from*/, Graph& /*to*/) {}

 private:
  HashMap<const Value*, Value*> values_;
};

}  // namespace opforge

#endif  // OPFORGE_GRAPH_IR_GRAPH_COPIER_H_
