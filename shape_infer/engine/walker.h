#ifndef OPFORGE_SHAPE_INFER_ENGINE_WALKER_H_
#define OPFORGE_SHAPE_INFER_ENGINE_WALKER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/base/diagnostic.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/reasoner.h"
#include "graph/ir.h"
#include "shape_infer/engine/knowledge.h"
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
  // nesting multiplies. Inference refuses past this many such nodes, and
  // this many more for each node of the model.
  static constexpr int64_t kNestedVisits = 500'000;
  static constexpr int64_t kNestedVisitsPerNode = 16;

  Walker(const Graph& graph, ValueStates& states, Findings& findings, int run,
         const InferenceOptions& options)
      : graph_(graph),
        table_(graph.dim_table()),
        states_(states),
        findings_(findings),
        run_(run),
        options_(options),
        max_nested_visits_(kNestedVisits +
                           kNestedVisitsPerNode * graph.node_id_limit()) {}

  // Its inputs have their states. It names the sizes that it makes up as
  // `earlier_symbols`, from its last inference, as far as they go. Says whether
  // it had nothing to report.
  bool InferTopLevel(Node& node, absl::Span<const Dim> earlier_symbols);

  // Gives a constant, or a value that nothing defines, its state.
  void SeedValue(const Value& value);
  void Store(const Value& value, Knowledge knowledge);

  void Report(Diagnostic::Severity severity, const Node* node,
              std::string message, std::vector<std::string> notes = {});
  void ReportError(const Node* node, const absl::Status& status,
                   std::vector<std::string> notes = {});

 private:
  friend class NodeReasoner;
  using Visit = Reasoner::Visit;

  std::optional<std::vector<Knowledge>> InferGraph(
      Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
      absl::Span<const Condition> given);
  absl::Status WalkGraph(Graph& graph, absl::Span<Knowledge> inputs);

  // Says in the diagnostic that it is at, or inside, this node.
  void Locate(const Node& node, Diagnostic& diagnostic) const;
  // Leaves the innermost call, which takes on what was reported during it.
  void EndCall(size_t first_diagnostic);
  // True once for each op.
  bool ShouldWarnOf(const Op& op);
  // Whether another user of one of the node's inputs has reported this very
  // fault. If so, that value is to blame, and the report gains a note.
  bool NoteEcho(const Node& node, absl::string_view message);
  Dim NewSymbol(const Node& node, int loop_depth);
  void NameUnknownDims(const Node& node, ValueType& type);
  // What to believe of a type that the model stores for an output of `node`.
  ValueType AdoptStored(const Node& node, const ValueType& stored);
  Dim AdoptStored(const Node& node, const DimExpr& symbol);
  bool IsInputSize(const DimExpr& symbol);
  void AddFact(const Condition& condition, const Node& node, const char* rule);

  const Graph& graph_;
  DimTable& table_;
  ValueStates& states_;
  Findings& findings_;
  int run_;
  const InferenceOptions& options_;
  int64_t max_nested_visits_;
  absl::Span<const Dim> earlier_symbols_;
  int loop_depth_ = 0;
  int nesting_ = 0;
  // How many of the graphs around need not run exactly once.
  int uncertain_depth_ = 0;
  // Whether what is reported will be taken back.
  bool on_trial_ = false;
  int64_t nested_visits_ = 0;
  // How many faults so far are of structure or type, and so there at any size.
  int64_t num_malformed_ = 0;
  // How many diagnostics EndCall has dropped.
  size_t num_repeats_ = 0;
  // The calls being expanded, outermost first.
  std::vector<const Node*> calls_;
  // See Reasoner::TakeSubgraphNeeds.
  std::vector<Reasoner::Need> subgraph_needs_;
  HashSet<const Op*> warned_ops_;
  // The symbols of the graph's inputs, once asked for.
  std::optional<HashSet<const DimExpr*>> input_sizes_;
  // What other stored symbols stand for in this visit of the innermost graph.
  HashMap<const DimExpr*, Dim> local_sizes_;
  // For each computed value, the latest diagnostic at a node that uses it.
  HashMap<const Value*, size_t> faults_by_input_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_WALKER_H_
