#ifndef OPFORGE_SHAPE_INFER_ENGINE_PASSIVE_REASONER_H_
#define OPFORGE_SHAPE_INFER_ENGINE_PASSIVE_REASONER_H_

#include <optional>
#include <vector>

#include "graph/evaluation/reasoner.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge {

// Lets a node's rules run again outside an inference. It tells them what is
// known of the inputs, learns nothing, and enters no subgraph.
class PassiveReasoner : public Reasoner {
 public:
  explicit PassiveReasoner(DimTable& table) : table_(table) {}

  DimTable& dim_table() override { return table_; }
  std::optional<Dims> Elements(int index, bool) override {
    return ElementsAsDims(Input(index), table_);
  }

  void Require(const Condition&, const char*) override {}
  Dim NewSize(Dim) override { return {}; }
  void SetElements(int, absl::Span<const Dim>) override {}
  void SetExtremes(int, Dim, Dim) override {}
  std::optional<std::vector<Knowledge>> InferSubgraph(
      Graph&, absl::Span<Knowledge>, Visit,
      absl::Span<const Condition>) override {
    return std::nullopt;
  }
  std::vector<Need> TakeSubgraphNeeds() override { return {}; }
  void ExcuseFaults() override {}
  Dim NewLoopSize() override { return {}; }
  bool VariesInLoop(Dim) override { return true; }
  void SetOutput(int, const Knowledge&) override {}

 protected:
  DimTable& table_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_PASSIVE_REASONER_H_
