#ifndef OPFORGE_SHAPE_INFER_ENGINE_NODE_REASONER_H_
#define OPFORGE_SHAPE_INFER_ENGINE_NODE_REASONER_H_

#include <forward_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "graph/evaluation/reasoner.h"
#include "graph/ir/node.h"
#include "shape_infer/engine/walker.h"

namespace opforge {

// Infers one node: verifies it, runs its rules, and follows its elements.
class NodeReasoner final : public Reasoner {
 public:
  NodeReasoner(Walker& walker, Node& node);

  // Stores the outputs' states, and reports a fault. False if there is one.
  bool Infer();

  Walker& walker() const { return walker_; }
  const Node& node() const { return node_; }

  DimTable& dim_table() override { return walker_.table(); }
  void Require(const Condition& condition, const char* rule) override;
  Dim NewSize(Dim at_most) override;
  bool is_exact() const override { return walker_.is_exact(); }
  const Knowledge& Input(int index) override { return *inputs_[index]; }
  std::optional<Dims> Elements(int index, bool invent) override;
  void SetElements(int output, absl::Span<const Dim> elements) override;
  void SetExtremes(int output, Dim least, Dim greatest) override;
  std::optional<std::vector<Knowledge>> InferSubgraph(
      Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
      absl::Span<const Condition> given) override;
  std::vector<Need> TakeSubgraphNeeds() override {
    return walker_.TakeSubgraphNeeds();
  }
  void ExcuseFaults() override { log_.ExcuseSince(log_start_, node_); }
  Dim NewLoopSize() override;
  bool VariesInLoop(Dim dim) override;
  void SetOutput(int output, const Knowledge& knowledge) override;

 private:
  void ReadInput(int index);
  void InventElements(int index);
  absl::Status InferDeclared();
  absl::Status InferCall(const Function& function);
  void UseStoredTypes();
  void SettleOutputs();
  void CompareWithStored(const Value& output, const ValueType& inferred);
  void VerifySkippedSubgraphs();
  void ReportFault(const absl::Status& status);

  Walker& walker_;
  Node& node_;
  FaultLog& log_;
  FaultLog::Position log_start_;
  absl::InlinedVector<const Graph*, 2> visited_;
  // Whether a fault came from the shapes or elements of the inputs.
  bool types_are_bound_ = false;
  absl::InlinedVector<const Knowledge*, 8> inputs_;
  absl::InlinedVector<const ValueType*, 8> input_types_;
  absl::InlinedVector<const Tensor*, 8> constants_;
  // Inputs that newer facts have refined.
  std::forward_list<Knowledge> refined_;
  absl::InlinedVector<ValueType, 2> output_types_;
  absl::InlinedVector<Knowledge, 2> outputs_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_NODE_REASONER_H_
