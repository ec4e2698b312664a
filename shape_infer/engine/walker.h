#ifndef OPFORGE_SHAPE_INFER_ENGINE_WALKER_H_
#define OPFORGE_SHAPE_INFER_ENGINE_WALKER_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/reasoner.h"
#include "graph/ir.h"
#include "shape_infer/engine/fault_log.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/engine/twin_finder.h"
#include "shape_infer/shape_inference.h"

namespace opforge {

// What one inference learns besides types, in graph order.
struct Findings {
  size_t size() const { return facts.size() + symbols.size(); }

  // A fact whose `rule` is null always holds, as when a NonZero finds at most
  // as many elements as there are. It is not shown to users.
  std::vector<Requirement> facts;
  std::vector<Dim> symbols;
};

// Holds the state of one inference, and walks into subgraphs and function
// calls. The engine gives it the top-level nodes. It makes a NodeReasoner for
// each node, which comes back to it for symbols, facts and subgraphs.
class Walker {
 public:
  // A loop's body is inferred more than once and a function once for each call,
  // and nesting multiplies those counts. Inference gives up after this many
  // visits of such nodes, plus the second figure for each node of the model.
  static constexpr int64_t kNestedVisits = 500'000;
  static constexpr int64_t kNestedVisitsPerNode = 16;

  Walker(const Graph& graph, ValueStates& states, Findings& findings, int run,
         const InferenceOptions& options)
      : graph_(graph),
        table_(graph.dim_table()),
        states_(states),
        findings_(findings),
        twins_(states, table_),
        run_(run),
        options_(options),
        max_nested_visits_(kNestedVisits +
                           kNestedVisitsPerNode * graph.node_id_limit()) {}

  DimTable& table() const { return table_; }
  ValueStates& states() const { return states_; }
  FaultLog& log() { return log_; }
  const InferenceOptions& options() const { return options_; }

  // --- For the engine.

  // Infers a node whose inputs have their states, and says whether it had
  // nothing to report. The sizes that it makes up are first taken from
  // `earlier_symbols`, so that they keep the names of its last inference.
  // `ahead` are the nodes after it. If it looked at those, the result is false.
  bool InferTopLevel(Node& node, absl::Span<Node* const> ahead,
                     absl::Span<const Dim> earlier_symbols);
  // Has it record that sizes fit their narrow types without learning from that.
  void DoubtRanges() { doubts_ranges_ = true; }
  // Gives a constant, or a value that nothing defines, its state.
  void SeedValue(const Value& value);
  // Sets what is known of `value`, by copying or moving `knowledge`.
  template <typename Known = Knowledge>
  void Store(const Value& value, Known&& knowledge) {
    ValueState& state = states_[value];
    if (state.changed_in_run == 0 ||
        !SameKnowledge(state.knowledge, knowledge)) {
      state.changed_in_run = run_;
      state.knowledge = std::forward<Known>(knowledge);
      state.resolved_in_epoch = -1;
    }
    state.loop_depth = loop_depth_;
  }

  // --- Where the node at hand lies.

  bool is_top_level() const { return nesting_ == 0; }
  bool is_in_call() const { return !log_.calls().empty(); }
  // The nodes of its graph that come after it, in order.
  absl::Span<Node* const> LookAhead() {
    looked_ahead_ = true;
    return ahead_;
  }
  int loop_depth() const { return loop_depth_; }
  // See InferenceOptions::exact. A function inside a branch or a loop is always
  // inferred exactly, because what it presumed would never be shown.
  bool is_exact() const {
    return options_.exact || (uncertain_depth_ > 0 && is_in_call());
  }

  // --- Symbols and facts.

  Dim NewSymbol(const Node& node, int loop_depth);
  void NameUnknownDims(const Node& node, ValueType& type);
  // What to believe of a type that the model stores for an output of `node`.
  ValueType AdoptStored(const Node& node, const ValueType& stored);

  void AddFact(const Condition& condition, const Node& node, const char* rule);
  struct Checkpoint {
    size_t table;
    size_t facts;
  };
  Checkpoint checkpoint() const {
    return {table_.Checkpoint(), findings_.facts.size()};
  }
  // Forgets the facts that were added since.
  void Rollback(Checkpoint start);

  // --- Subgraphs and calls. See Reasoner for the first two.

  std::optional<std::vector<Knowledge>> InferSubgraph(
      const Node& node, Graph& graph, absl::Span<Knowledge> inputs,
      Reasoner::Visit visit, absl::Span<const Condition> given);
  std::vector<Reasoner::Need> TakeSubgraphNeeds() {
    return std::exchange(subgraph_needs_, {});
  }
  // Infers a copy of the function's body. `arguments` are the inputs that
  // `call` does not leave out. If the body has a fault, that goes to the log
  // and `results` stay as they are.
  absl::Status InferCall(const Node& call, const Function& function,
                         absl::Span<Knowledge> arguments,
                         absl::Span<Knowledge> results);

 private:
  using Visit = Reasoner::Visit;

  bool CopyFromTwin(const Node& node, TwinFinder::Key key);
  std::optional<std::vector<Knowledge>> InferGraph(
      Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
      absl::Span<const Condition> given);
  void RollbackButKeepBounds(Checkpoint start, size_t first_symbol,
                             const Node& node);
  absl::Status WalkGraph(Graph& graph, absl::Span<Knowledge> inputs);
  Dim AdoptStored(const Node& node, const DimExpr& symbol);
  bool IsInputSize(const DimExpr& symbol);

  const Graph& graph_;
  DimTable& table_;
  ValueStates& states_;
  Findings& findings_;
  TwinFinder twins_;
  FaultLog log_;
  int run_;
  const InferenceOptions& options_;
  int64_t max_nested_visits_;
  absl::Span<const Dim> earlier_symbols_;
  absl::Span<Node* const> ahead_;
  bool looked_ahead_ = false;
  bool doubts_ranges_ = false;
  int loop_depth_ = 0;
  int nesting_ = 0;
  // How many of the enclosing graphs are branches or loop bodies.
  int uncertain_depth_ = 0;
  int64_t nested_visits_ = 0;
  std::vector<Reasoner::Need> subgraph_needs_;
  // The symbols of the graph's inputs. They are collected on first use.
  std::optional<HashSet<const DimExpr*>> input_sizes_;
  // What other stored symbols stand for in this visit of the innermost graph.
  HashMap<const DimExpr*, Dim> local_sizes_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_WALKER_H_
