#ifndef OPFORGE_SHAPE_INFER_WALKER_H_
#define OPFORGE_SHAPE_INFER_WALKER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/diagnostic.h"
#include "graph/dim_table.h"
#include "graph/ir.h"
#include "graph/reasoner.h"
#include "shape_infer/knowledge.h"
#include "shape_infer/shape_inference.h"

namespace opforge {

// All that one inference run finds besides types, in graph order.
struct Findings {
  std::vector<Diagnostic> diagnostics;
  // One with no rule is true by construction, and not shown to users.
  std::vector<Requirement> facts;
  std::vector<Dim> symbols;
};

// Infers nodes, and through them subgraphs and function calls, for one run.
class Walker {
 public:
  // Loop bodies are inferred more than once and functions once a call, which
  // nesting multiplies. Past this many such nodes, inference refuses.
  static constexpr int64_t kMaxNestedVisits = 2'000'000;

  Walker(DimTable& table, ValueStates& states, Findings& findings, int run)
      : table_(table), states_(states), findings_(findings), run_(run) {}

  // Its inputs have their states. It names the sizes that it makes up as
  // `earlier_symbols`, from its last inference, as far as they go.
  void InferTopLevel(Node& node, absl::Span<const Dim> earlier_symbols);

  // Gives a constant, or a value that nothing defines, its state.
  void SeedValue(const Value& value);
  void Store(const Value& value, Knowledge knowledge);

  void Report(Diagnostic::Severity severity, const Node* node,
              std::string message, std::vector<std::string> notes = {});

 private:
  friend class NodeReasoner;
  using Visit = Reasoner::Visit;

  void InferNode(Node& node);
  std::optional<std::vector<Knowledge>> InferGraph(
      Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
      absl::Span<const Condition> given);
  absl::Status WalkGraph(Graph& graph, absl::Span<Knowledge> inputs);

  Dim NewSymbol(const Node& node, int loop_depth);
  void NameUnknownDims(const Node& node, ValueType& type);
  void AddFact(const Condition& condition, const Node& node, const char* rule);

  DimTable& table_;
  ValueStates& states_;
  Findings& findings_;
  int run_;
  absl::Span<const Dim> earlier_symbols_;
  int loop_depth_ = 0;
  int nesting_ = 0;
  int64_t nested_visits_ = 0;
  // The calls being expanded, outermost first.
  std::vector<const Node*> calls_;
  absl::flat_hash_set<const Op*> warned_ops_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_WALKER_H_
