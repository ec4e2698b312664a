#include "shape_infer/engine/fault_log.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace opforge {
namespace {

constexpr size_t kMaxFaultsOfFunctionNode = 8;

}  // namespace

void FaultLog::Warn(const Node* node, std::string message) {
  Add(node, {.severity = Diagnostic::Severity::kWarning,
             .message = std::move(message)});
}

void FaultLog::Report(const Node* node, const absl::Status& fault,
                      std::vector<std::string> notes) {
  Add(node, {.message = std::string(fault.message()),
             .notes = std::move(notes),
             .is_limit = absl::IsResourceExhausted(fault)});
}

void FaultLog::ReportMalformed(const Node* node, const absl::Status& fault) {
  ++num_malformed_;
  Report(node, fault);
}

void FaultLog::Add(const Node* node, Diagnostic diagnostic) {
  if (!calls_.empty()) {
    // Until the outermost call ends, these tell its repeats from other faults.
    diagnostic.op = calls_.back()->op().QualifiedName();
    if (node != nullptr) diagnostic.node = node->name();
  }
  if (node != nullptr) Locate(*node, diagnostic);
  diagnostics_.push_back(std::move(diagnostic));
}

void FaultLog::Locate(const Node& node, Diagnostic& diagnostic) const {
  // A function's nodes exist only during the call, so it is the call's fault.
  if (!calls_.empty()) {
    diagnostic.notes.push_back(absl::StrCat("at ", node.Describe(),
                                            " in function '",
                                            calls_.back()->op().name, "'"));
    return;
  }
  diagnostic.node = node.name();
  diagnostic.op = node.op().QualifiedName();
  diagnostic.node_id = node.id();
  diagnostic.location = node.location();
  for (const Graph* graph = &node.graph(); graph->parent() != nullptr;
       graph = &graph->parent()->graph()) {
    diagnostic.notes.push_back(absl::StrCat(
        "in subgraph '", graph->name(), "' of ", graph->parent()->Describe()));
  }
}

void FaultLog::EndCall(Position start) {
  const Node& call = *calls_.back();
  calls_.pop_back();
  // Nested calls reach one node by a number of paths that is exponential.
  using Origin = std::tuple<std::string, std::string, bool>;
  HashMap<Origin, std::vector<std::string>> said;
  size_t kept = start.diagnostics;
  for (size_t i = start.diagnostics; i < diagnostics_.size(); ++i) {
    Diagnostic& each = diagnostics_[i];
    auto& messages = said[{each.op, each.node, each.is_error()}];
    if (messages.size() == kMaxFaultsOfFunctionNode ||
        std::count(messages.begin(), messages.end(), each.message) > 0) {
      ++num_repeats_;
      continue;
    }
    messages.push_back(each.message);
    Locate(call, each);
    std::swap(diagnostics_[kept++], each);
  }
  diagnostics_.resize(kept);
}

bool FaultLog::NoteEcho(const Node& node, absl::string_view message) {
  for (const Value* input : node.inputs()) {
    const auto found = faults_by_input_.find(input);
    if (found == faults_by_input_.end()) continue;
    Diagnostic& first = diagnostics_[found->second];
    if (first.message != message || first.op != node.op().QualifiedName())
      continue;
    first.notes.push_back(absl::StrCat("the same at ", node.Describe(),
                                       ", which also uses '", input->name(),
                                       "'"));
    return true;
  }
  for (const Value* input : node.inputs()) {
    if (input != nullptr && input->producer() != nullptr &&
        input->producer()->num_inputs() > 0) {
      faults_by_input_[input] = diagnostics_.size();
    }
  }
  return false;
}

bool FaultLog::ShouldWarnOf(const Op& op) {
  return num_trials_ == 0 && warned_ops_.insert(&op).second;
}

bool FaultLog::HasFaultSince(Position start) const {
  const auto recent = absl::MakeSpan(diagnostics_).subspan(start.diagnostics);
  return std::any_of(recent.begin(), recent.end(),
                     std::mem_fn(&Diagnostic::is_error));
}

void FaultLog::ExcuseSince(Position start, const Node& node) {
  // No runtime would load the model, whatever the sizes.
  if (num_malformed_ != start.malformed) return;
  for (Diagnostic& diagnostic :
       absl::MakeSpan(diagnostics_).subspan(start.diagnostics)) {
    if (!diagnostic.is_error()) continue;
    diagnostic.severity = Diagnostic::Severity::kWarning;
    diagnostic.notes.push_back(absl::StrCat("this matters only at sizes where ",
                                            node.Describe(),
                                            " runs this subgraph"));
  }
}

void FaultLog::EndTrial(Position start) {
  --num_trials_;
  diagnostics_.resize(start.diagnostics);
}

}  // namespace opforge
