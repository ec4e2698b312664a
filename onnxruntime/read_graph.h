#ifndef OPFORGE_ONNXRUNTIME_READ_GRAPH_H_
#define OPFORGE_ONNXRUNTIME_READ_GRAPH_H_

#include <memory>

#include "absl/status/statusor.h"
#include "graph/base/hash_table.h"
#include "graph/ir.h"
#include "onnxruntime/host.h"

namespace opforge::ort {

// A graph that ONNX Runtime offers. Its constants are views of ONNX Runtime's,
// so it is good only for as long as the OrtGraph is.
struct HostGraph {
  // Its nodes are in an order in which they can run. A node that cannot be
  // read, or that another provider has, is of an unknown op.
  std::unique_ptr<Graph> graph;
  HashMap<const Node*, const OrtNode*> host_nodes;
};

absl::StatusOr<HostGraph> ReadGraph(const Host& host, const OrtGraph* graph);

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_READ_GRAPH_H_
