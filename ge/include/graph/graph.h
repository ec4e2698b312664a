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
#include "graph/operator.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace opforge {
class Graph;
}  // namespace opforge

namespace ge {

struct GraphState;

using GNode = Operator;

// Copies are one graph. It holds its inputs and all that its outputs and
// targets depend on. With neither of those, it holds all that follows from its
// inputs and added operators, and the operators that nothing uses are the
// outputs.
class Graph {
 public:
  using Where = opforge::SourceLocation;

  Graph();
  explicit Graph(const NameArg& name);
  // No moves, which would leave a handle to nothing.
  Graph(const Graph&);
  Graph& operator=(const Graph&);
  ~Graph();

  std::string GetName() const;
  graphStatus GetName(AscendString& name) const;

  // The Data operators are fed in the order of their `index`, and then in this.
  Graph& SetInputs(const std::vector<Operator>& inputs,
                   Where where = Where::Current());
  // Each operator's outputs: all but the optional ones, or those chosen.
  Graph& SetOutputs(const std::vector<Operator>& outputs,
                    Where where = Where::Current());
  Graph& SetOutputs(
      const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs,
      Where where = Where::Current());
  Graph& SetOutputs(
      const std::vector<std::pair<Operator, std::string>>& outputs,
      Where where = Where::Current());
  // A template, so that a braced list means the overload above.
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

  // Files `op` under its name. Fails if another operator has that name.
  graphStatus AddOp(const Operator& op, Where where = Where::Current());
  graphStatus FindOpByName(const NameArg& name, Operator& op) const;
  graphStatus GetAllOpName(std::vector<AscendString>& names) const;
  GNode AddNodeByOp(const Operator& op, Where where = Where::Current());
  graphStatus AddDataEdge(const GNode& source, int32_t output, GNode& target,
                          int32_t input, Where where = Where::Current());
  graphStatus AddControlEdge(const GNode& source, GNode& target,
                             Where where = Where::Current());

  // Whether Build() succeeds. GEGetErrorMsg() says why not.
  bool IsValid() const;

  // --- opforge's additions.

  // One more output. With an empty name, it is named after its operator.
  Graph& AddOutput(const NameArg& name, const Operator& op,
                   const PortArg& output = PortArg::Only());
  // A domain that has no version is at its newest.
  Graph& SetOpset(const NameArg& domain, int version);
  // A new IR graph, with its structure verified and its shapes not yet
  // inferred; or the first error, with the source line at fault.
  absl::StatusOr<std::shared_ptr<opforge::Graph>> Build() const;

 private:
  friend struct GraphState;
  explicit Graph(std::shared_ptr<GraphState> state);

  std::shared_ptr<GraphState> state_;
};

}  // namespace ge

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_GRAPH_GRAPH_H_
