#ifndef OPFORGE_PARSER_TENSORFLOW_WIRING_H_
#define OPFORGE_PARSER_TENSORFLOW_WIRING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/base/hash_table.h"
#include "parser/tensorflow/values.h"

namespace opforge::tensorflow_format {

using NodeDefs = google::protobuf::RepeatedPtrField<pb::NodeDef>;

// No node has more, so that a short file cannot ask for much memory.
inline constexpr int kMaxOutputs = 1 << 16;

// What one entry of a node's `input` names: "a", "a:1", "^a" or, in a
// function, "a:port:1" and an argument.
struct Edge {
  bool is_argument() const { return node < 0; }

  // A position in the list of nodes.
  int node = -1;
  absl::string_view port;
  // Among the outputs of the node, or those of its port, or the arguments.
  int index = 0;
  bool is_control = false;
};

// How the nodes of a graph or of a function connect.
class Wiring {
 public:
  // `function` is null for a graph. Both outlive the result.
  static absl::StatusOr<Wiring> Of(const NodeDefs& nodes,
                                   const pb::FunctionDef* function);

  // Each node after its inputs, and otherwise as listed. Of a function, only
  // what its results need.
  const std::vector<int>& order() const { return order_; }
  const std::vector<Edge>& inputs(int node) const { return inputs_[node]; }
  // Every edge that leaves the node.
  const std::vector<Edge>& uses(int node) const { return uses_[node]; }
  // Of a function: its outputs, and then control edges from what must run.
  const std::vector<Edge>& results() const { return results_; }

 private:
  absl::StatusOr<Edge> Connect(absl::string_view text);
  absl::Status ConnectResults(const pb::FunctionDef& function);
  absl::Status Sort(const NodeDefs& nodes);
  void DropUnneeded();

  HashMap<absl::string_view, int> nodes_;
  HashMap<absl::string_view, int> arguments_;
  std::vector<std::vector<Edge>> inputs_;
  std::vector<std::vector<Edge>> uses_;
  std::vector<Edge> results_;
  std::vector<int> order_;
};

}  // namespace opforge::tensorflow_format

#endif  // OPFORGE_PARSER_TENSORFLOW_WIRING_H_
