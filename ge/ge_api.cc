#include "ge/ge_api.h"

#include <algorithm>
#include <mutex>

#include "absl/strings/numbers.h"
#include "ge/builder/build_graph.h"
#include "ge/last_error.h"
#include "ge/tensors/convert.h"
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

// One graph of a Session.
class AddedGraph {
 public:
  explicit AddedGraph(opforge::SessionOptions options)
      : options_(std::move(options)) {}

  // Also plans the graph, unless that has to wait for the type of an input.
  absl::Status Build(const GraphState& graph) {
    graph_ = std::make_shared<opforge::Graph>(graph.name);
    OPFORGE_RETURN_IF_ERROR(BuildGraph(graph, *graph_, formats_));
    for (opforge::Value* input : graph_->inputs()) {
      const opforge::ValueType* declared = input->declared_type();
      untyped_.push_back(declared == nullptr || !declared->has_dtype());
    }
    const bool is_typed =
        std::find(untyped_.begin(), untyped_.end(), true) == untyped_.end();
    return is_typed ? Plan({}) : absl::OkStatus();
  }

  absl::StatusOr<std::vector<Tensor>> Run(const std::vector<Tensor>& inputs) {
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
    OPFORGE_RETURN_IF_ERROR(Plan(inputs));
    OPFORGE_ASSIGN_OR_RETURN(std::vector<opforge::Tensor> results,
                             session_->Run(views));
    std::vector<Tensor> outputs;
    for (size_t i = 0; i < results.size(); ++i) {
      Tensor& output = outputs.emplace_back(std::move(results[i]));
      TensorDesc desc = output.GetTensorDesc();
      SetFormats(output_formats_[i], desc);
      output.SetTensorDesc(desc);
    }
    return outputs;
  }

 private:
  // An input with no description takes its type and format from `inputs`.
  absl::Status Plan(const std::vector<Tensor>& inputs) {
    const std::scoped_lock lock(mutex_);
    if (session_ != nullptr) return absl::OkStatus();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!untyped_[i]) continue;
      opforge::Value& input = *graph_->inputs()[i];
      input.DeclareType({inputs[i].GetDataType(), {}});
      formats_.Describe(input, FormatOf(inputs[i].GetTensorDesc()));
    }
    if (!inputs.empty()) OPFORGE_RETURN_IF_ERROR(formats_.Carry(*graph_));
    output_formats_.clear();
    for (const opforge::Value* output : graph_->outputs()) {
      output_formats_.push_back(formats_.Of(*output));
    }
    OPFORGE_ASSIGN_OR_RETURN(session_,
                             opforge::Session::Create(graph_, options_));
    return absl::OkStatus();
  }

  std::shared_ptr<opforge::Graph> graph_;
  FormatFlow formats_;
  std::vector<Format> output_formats_;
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
std::string GEGetWarningMsg() { return LastWarning(); }
AscendString GEGetWarningMsgV2() { return LastWarning().c_str(); }

struct Session::State {
  absl::Status Add(uint32_t id, const Graph& graph, const Options& own) {
    opforge::SessionOptions read;
    OPFORGE_RETURN_IF_ERROR(ReadOptions(options, read));
    OPFORGE_RETURN_IF_ERROR(ReadOptions(own, read));
    const auto added = std::make_shared<AddedGraph>(read);
    OPFORGE_RETURN_IF_ERROR(added->Build(GraphState::Of(graph)));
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
  absl::StatusOr<std::vector<Tensor>> results = graph->Run(inputs);
  if (!results.ok()) return ReportStatus(results.status());
  outputs = *std::move(results);
  return SUCCESS;
}

}  // namespace ge
