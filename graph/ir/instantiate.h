#ifndef OPFORGE_GRAPH_IR_INSTANTIATE_H_
#define OPFORGE_GRAPH_IR_INSTANTIATE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "graph/ir.h"

namespace opforge {

// Copies the function's body for one call, into a graph that belongs to no
// node. References to the function's attributes get the call's values. An input
// that the call leaves out is left out wherever the body uses it.
absl::StatusOr<std::unique_ptr<Graph>> Instantiate(const Function& function,
                                                   const Node& call);

// Replaces each call of a function with a copy of its body, whose nodes are
// named "call/node". Inference has accepted the graph, so that every call fits
// its function and none is recursive.
void InlineFunctions(Graph& graph);

// A copy like that of Instantiate, for a caller that only looks at it. The ids
// of its values and nodes are given out again when this is destroyed, or else
// each inference would leave the graph looking larger to the next. Nothing else
// may be added to the graph in the meantime.
class TemporaryBody {
 public:
  TemporaryBody(const Function& function, const Node& call);
  TemporaryBody(const TemporaryBody&) = delete;
  TemporaryBody& operator=(const TemporaryBody&) = delete;
  ~TemporaryBody();

  // Not OK if the call does not fit the function, and then there is no graph.
  const absl::Status& status() const { return body_.status(); }
  Graph& graph() const { return **body_; }
  // Its values have the ids from this one up to Graph::value_id_limit().
  int first_value_id() const { return first_value_id_; }

 private:
  Graph& caller_;
  int first_value_id_;
  int first_node_id_;
  absl::StatusOr<std::unique_ptr<Graph>> body_;
};

}  // namespace opforge

#endif  // OPFORGE_GRAPH_IR_INSTANTIATE_H_
