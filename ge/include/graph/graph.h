#ifndef OPFORGE_GE_INCLUDE_GRAPH_GRAPH_H_
#define OPFORGE_GE_INCLUDE_GRAPH_GRAPH_H_

// GraphEngine's Graph, which collects operators and builds the IR of
// graph/ir.h from them; see docs/graphengine.md.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/base/source_location.h"
#include "graph/gnode.h"
#include "graph/operator.h"
#include "graph/types.h"

// It is declared before the pragma, so that it is not exported.
namespace ge {
struct GraphState;
}  // namespace ge

#pragma GCC visibility push(default)

namespace opforge {
class Graph;
}  // namespace opforge

namespace ge {

// This class is a handle, so all copies refer to the same graph.
//
// A graph holds its inputs, and every operator that its outputs and targets
// depend on. If neither outputs nor targets are set, it holds every operator
// that is connected to its inputs or was added. The operators that nothing uses
// are then its outputs.
class Graph {
 public:
  using Where = opforge::SourceLocation;

  Graph();
  explicit Graph(const NameArg& name);
  // Moving copies the handle, so that no handle is ever left empty.
  Graph(const Graph&);
  Graph& operator=(const Graph&);
  ~Graph();

  std::string GetName() const;
  graphStatus GetName(AscendString& name) const;

  // A run feeds the Data operators in the order of their `index` attribute.
  // Those that have none keep the order given here.
  Graph& SetInputs(const std::vector<Operator>& inputs,
                   Where where = Where::Current());
  // The first overload takes every output of each operator, except optional
  // ones. The others choose outputs by index or by name.
  Graph& SetOutputs(const std::vector<Operator>& outputs,
                    Where where = Where::Current());
  Graph& SetOutputs(
      const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs,
      Where where = Where::Current());
  Graph& SetOutputs(
      const std::vector<std::pair<Operator, std::string>>& outputs,
      Where where = Where::Current());
  // This one is a template so that a braced list picks the overload above.
  template <typename Name>
  Graph& SetOutputs(const std::vector<std::pair<Operator, Name>>& outputs,
                    Where where = Where::Current()) {
    SetOutputs(std::vector<Operator>());
    for (const auto& [op, name] : outputs) AddOutput("", op, {name, where});
    return *this;
  }
  // Operators that stay in the graph though no output needs them.
  Graph& SetTargets(const std::vector<Operator>& targets,
                    Where where = Where::Current());

  // Adds `op`, for FindOpByName() to find. Fails if another operator has that
  // name.
  graphStatus AddOp(const Operator& op, Where where = Where::Current());
  graphStatus FindOpByName(const NameArg& name, Operator& op) const;
  graphStatus GetAllOpName(std::vector<AscendString>& names) const;
  // The operators that the graph holds or was given, each after its sources.
  // GetAllNodes() then adds those of the subgraphs.
  std::vector<GNode> GetDirectNode() const;
  std::vector<GNode> GetAllNodes() const;
  GNode AddNodeByOp(const Operator& op, Where where = Where::Current());
  graphStatus AddDataEdge(const Operator& source, int32_t output,
                          Operator& target, int32_t input,
                          Where where = Where::Current());
  graphStatus AddControlEdge(const Operator& source, Operator& target,
                             Where where = Where::Current());

  // Whether Build() succeeds. GEGetErrorMsg() says why not.
  bool IsValid() const;

  // Writes opforge's stored format, unless the path's extension names another.
  graphStatus SaveToFile(const NameArg& path) const;
  // Replaces this graph's contents with a model that opforge::LoadModel reads.
  // After a failure, the graph is unchanged.
  graphStatus LoadFromFile(const NameArg& path);

  // --- opforge's additions.

  // Adds one output. If `name` is empty, it is named after its operator.
  Graph& AddOutput(const NameArg& name, const Operator& op,
                   const PortArg& output = PortArg::Only());
  // Chooses the version of a domain. The default is the newest.
  Graph& SetOpset(const NameArg& domain, int version);
  // Makes a new IR graph and verifies its structure. Call InferShapes() on it
  // to check its shapes. An error names the source line that caused it.
  absl::StatusOr<std::shared_ptr<opforge::Graph>> Build() const;

 private:
  friend struct GraphState;
  explicit Graph(std::shared_ptr<GraphState> state);

  std::shared_ptr<GraphState> state_;
};

}  // namespace ge

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_GRAPH_GRAPH_H_
