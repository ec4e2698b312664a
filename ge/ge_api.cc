#include "ge/ge_api.h"

#include <algorithm>
#include <mutex>

#include "absl/strings/numbers.h"
#include "ge/last_error.h"
#include "graph/ir.h"
#include "graph/status.h"
#include "runtime/session.h"

namespace ge {
namespace {

absl::Status ReadOptions(const Options& options, opforge::SessionOptions& out) {
  const auto threads = options.values().find("opforge.threads");
  if (threads == options.values().end() ||
      absl::SimpleAtoi(threads->second, &out.threads)) {
    return absl::OkStatus();
  }
  return opforge::Invalid("option opforge.threads must be a number, not '",
                          threads->second, "'");
}

absl::Status NoSuchGraph(uint32_t id) {
  return opforge::Invalid("the session has no graph ", id);
}

}  // namespace

// A graph of a Session.
class AddedGraph {
 public:
  AddedGraph(std::shared_ptr<opforge::Graph> graph,
             opforge::SessionOptions options)
      : graph_(std::move(graph)), options_(std::move(options)) {
    for (opforge::Value* input : graph_->inputs()) {
      const opforge::ValueType* declared = input->declared_type();
      untyped_.push_back(declared == nullptr || !declared->has_dtype());
    }
  }

  absl::Status PlanIfTyped() {
    const bool is_typed =
        std::find(untyped_.begin(), untyped_.end(), true) == untyped_.end();
    return is_typed ? Plan({}) : absl::OkStatus();
  }

  absl::StatusOr<std::vector<opforge::Tensor>> Run(
      const std::vector<Tensor>& inputs) {
    if (inputs.size() != untyped_.size()) {
      return opforge::Invalid("graph '", graph_->name(), "' takes ",
                              untyped_.size(), " input(s), not ",
                              inputs.size());
    }
    std::vector<opforge::Tensor> views;
    for (size_t i = 0; i < inputs.size(); ++i) {
      absl::StatusOr<opforge::Tensor> view = inputs[i].ToDense();
      if (!view.ok()) {
        return opforge::WithContext(
            absl::StrCat("input '", graph_->inputs()[i]->name(), "'"),
            view.status());
      }
      views.push_back(*std::move(view));
    }
    OPFORGE_RETURN_IF_ERROR(Plan(views));
    return session_->Run(views);
  }

 private:
  absl::Status Plan(const std::vector<opforge::Tensor>& inputs) {
    const std::scoped_lock lock(mutex_);
    if (session_ != nullptr) return absl::OkStatus();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (untyped_[i])
        graph_->inputs()[i]->DeclareType({inputs[i].dtype(), {}});
    }
    OPFORGE_ASSIGN_OR_RETURN(session_,
                             opforge::Session::Create(graph_, options_));
    return absl::OkStatus();
  }

  std::shared_ptr<opforge::Graph> graph_;
  opforge::SessionOptions options_;
  std::vector<bool> untyped_;
  std::mutex mutex_;
  std::unique_ptr<opforge::Session> session_;
};

Options::Options(std::map<std::string, std::string> values)
    : values_(std::move(values)) {}
Options::Options(
    std::initializer_list<std::pair<const std::string, std::string>> values)
    : values_(values) {}
Options::Options(const std::map<AscendString, AscendString>& values) {
  for (const auto& [key, value] : values) {
    values_[key.GetString()] = value.GetString();
  }
}

std::string GEGetErrorMsg() { return std::string(LastError().message()); }
AscendString GEGetErrorMsgV2() { return GEGetErrorMsg().c_str(); }

struct Session::State {
  absl::Status Add(uint32_t id, const Graph& graph, const Options& own) {
    opforge::SessionOptions read;
    OPFORGE_RETURN_IF_ERROR(ReadOptions(options, read));
    OPFORGE_RETURN_IF_ERROR(ReadOptions(own, read));
    OPFORGE_ASSIGN_OR_RETURN(std::shared_ptr<opforge::Graph> ir, graph.Build());
    const auto added = std::make_shared<AddedGraph>(std::move(ir), read);
    OPFORGE_RETURN_IF_ERROR(added->PlanIfTyped());
    const std::scoped_lock lock(mutex);
    if (graphs.emplace(id, added).second) return absl::OkStatus();
    return opforge::Invalid("the session has a graph ", id, " already");
  }

  std::shared_ptr<AddedGraph> Find(uint32_t id) {
    const std::scoped_lock lock(mutex);
    const auto found = graphs.find(id);
    return found == graphs.end() ? nullptr : found->second;
  }

  Options options;
  std::mutex mutex;
  std::map<uint32_t, std::shared_ptr<AddedGraph>> graphs;
};

Session::Session(Options options) : state_(std::make_unique<State>()) {
  state_->options = std::move(options);
}

Session::~Session() = default;

Status Session::AddGraph(uint32_t id, const Graph& graph,
                         const Options& options) {
  return ReportStatus(state_->Add(id, graph, options));
}

Status Session::RemoveGraph(uint32_t id) {
  const std::scoped_lock lock(state_->mutex);
  return state_->graphs.erase(id) > 0 ? SUCCESS : ReportStatus(NoSuchGraph(id));
}

Status Session::RunGraph(uint32_t id, const std::vector<Tensor>& inputs,
                         std::vector<Tensor>& outputs) {
  const std::shared_ptr<AddedGraph> graph = state_->Find(id);
  if (graph == nullptr) return ReportStatus(NoSuchGraph(id));
  absl::StatusOr<std::vector<opforge::Tensor>> results = graph->Run(inputs);
  if (!results.ok()) return ReportStatus(results.status());
  outputs.clear();
  for (opforge::Tensor& result : *results)
    outputs.emplace_back(std::move(result));
  return SUCCESS;
}

}  // namespace ge
