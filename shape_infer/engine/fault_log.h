#ifndef OPFORGE_SHAPE_INFER_ENGINE_FAULT_LOG_H_
#define OPFORGE_SHAPE_INFER_ENGINE_FAULT_LOG_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/diagnostic.h"
#include "graph/base/hash_table.h"
#include "graph/ir.h"

namespace opforge {

// Collects the diagnostics of one inference, says where each one is, and drops
// those that repeat another. A null `node` stands for the graph as a whole.
class FaultLog {
 public:
  // A point in the log, to come back to.
  struct Position {
    size_t diagnostics;
    int64_t malformed;
  };

  void Warn(const Node* node, std::string message);
  void Report(const Node* node, const absl::Status& fault,
              std::vector<std::string> notes = {});
  // For a fault of structure or type, which is there at any size.
  void ReportMalformed(const Node* node, const absl::Status& fault);

  // True once for each op, and never during a trial.
  bool ShouldWarnOf(const Op& op);
  // Whether another user of one of the node's inputs has reported this very
  // fault. If so, that value is to blame, and the report gains a note.
  bool NoteEcho(const Node& node, absl::string_view message);

  Position position() const { return {diagnostics_.size(), num_malformed_}; }
  // How many diagnostics were made, the dropped repeats included.
  size_t num_reported() const { return diagnostics_.size() + num_repeats_; }
  bool HasFaultSince(Position start) const;
  // Turns the faults in the subgraphs of `node` into warnings, unless one of
  // them is of structure or type.
  void ExcuseSince(Position start, const Node& node);

  // What is reported during a trial is taken back at its end.
  void BeginTrial() { ++num_trials_; }
  void EndTrial(Position start);

  // What is reported during a function call is placed at the call.
  void BeginCall(const Node& call) { calls_.push_back(&call); }
  void EndCall(Position start);
  // The calls that have begun and not ended, outermost first.
  absl::Span<const Node* const> calls() const { return calls_; }

  std::vector<Diagnostic> Take() { return std::move(diagnostics_); }

 private:
  void Add(const Node* node, Diagnostic diagnostic);
  // Says in the diagnostic that it is at, or inside, this node.
  void Locate(const Node& node, Diagnostic& diagnostic) const;

  std::vector<Diagnostic> diagnostics_;
  int64_t num_malformed_ = 0;
  size_t num_repeats_ = 0;
  int num_trials_ = 0;
  std::vector<const Node*> calls_;
  HashSet<const Op*> warned_ops_;
  // For each computed value, the latest diagnostic at a node that uses it.
  HashMap<const Value*, size_t> faults_by_input_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_FAULT_LOG_H_
