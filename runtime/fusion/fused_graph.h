#ifndef OPFORGE_RUNTIME_FUSION_FUSED_GRAPH_H_
#define OPFORGE_RUNTIME_FUSION_FUSED_GRAPH_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/dims/condition.h"
#include "graph/ir.h"
#include "runtime/execution/planner.h"
#include "shape_infer/shape_inference.h"

namespace opforge {

// A rewritten copy of a graph, planned with fused regions. Wherever the graph
// runs, this gives the same results.
class FusedGraph {
 public:
  // Null where the graph is to be run as it is. `requirements` are those of the
  // exact inference that typed `graph`, which outlives the result.
  static std::unique_ptr<FusedGraph> Create(
      const Graph& graph, absl::Span<const Requirement> requirements,
      PlannerOptions options);

  // Its first results are the graph's outputs.
  const Program& program() const { return executable_->program; }

  // Whether the inputs' sizes meet what the graph's nodes require. The rewrites
  // rely on that, and may have removed the node that would notice. It is also
  // false where an input axis of size 1 is broadcast against another input's.
  bool Accepts(absl::Span<const Tensor> inputs) const;
  // The dims that `shape`, one of the graph's, has for accepted inputs. Nothing
  // where they depend on the data.
  std::optional<Sizes> Measure(const Shape& shape,
                               absl::Span<const Tensor> inputs) const;

  // Whether running a node twice is harmless, so that after a failure the
  // graph itself can be run for its own error.
  bool is_pure() const { return is_pure_; }
  // Whether it may refuse data that the graph itself takes, such as offsets of
  // bags that overlap.
  bool is_stricter() const { return is_stricter_; }

 private:
  struct InputAxis {
    int input;
    int axis;
  };

  void ExpectEqualAxes(const Graph& graph);
  bool IsInputAxis(Dim dim) const;
  Dim NameInCopy(Dim size);
  bool FollowsFromInputs(Dim dim) const;
  Dim ValueOf(Dim dim, absl::Span<const Tensor> inputs) const;
  void KeepCheckable(const Graph& graph,
                     absl::Span<const Requirement> requirements);

  std::unique_ptr<Graph> graph_;
  std::unique_ptr<Executable> executable_;
  std::vector<Condition> conditions_;
  HashMap<const DimExpr*, InputAxis> symbols_;
  bool is_pure_ = true;
  bool is_stricter_ = false;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_FUSED_GRAPH_H_
