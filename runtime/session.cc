#include "runtime/session.h"

#include <algorithm>
#include <utility>

#include "graph/base/hash_table.h"
#include "graph/base/out_of_memory.h"
#include "graph/status.h"
#include "runtime/caller_memory.h"
#include "runtime/frame.h"
#include "runtime/input_checker.h"
#include "runtime/program.h"
#include "runtime/worker_pool.h"
#include "shape_infer/shape_inference.h"

namespace opforge {
namespace {

// Finds a graph's inputs, or its outputs, by name.
class NameIndex {
 public:
  NameIndex(const char* kind, absl::Span<Value* const> values)
      : kind_(kind), values_(values) {
    for (size_t i = 0; i < values.size(); ++i) {
      positions_.try_emplace(values[i]->name(), i);
    }
  }

  absl::StatusOr<int> Find(absl::string_view name) const {
    const auto found = positions_.find(name);
    if (found != positions_.end()) return found->second;
    constexpr size_t kMaxShown = 20;
    std::string names;
    for (const Value* value :
         values_.first(std::min(values_.size(), kMaxShown))) {
      absl::StrAppend(&names, names.empty() ? "'" : ", '", value->name(), "'");
    }
    return Invalid("the graph has no ", kind_, " '", name, "'; it has ",
                   names.empty() ? "none" : names,
                   values_.size() > kMaxShown ? ", ..." : "");
  }

 private:
  const char* kind_;
  absl::Span<Value* const> values_;
  HashMap<absl::string_view, int> positions_;
};

// For each input, its default or an empty Tensor.
absl::StatusOr<std::vector<Tensor>> LoadDefaults(const Graph& graph) {
  std::vector<Tensor> defaults;
  for (const Value* input : graph.inputs()) {
    Tensor& tensor = defaults.emplace_back();
    if (input->is_constant()) {
      OPFORGE_ASSIGN_OR_RETURN(tensor, input->LoadConstant());
    }
  }
  return defaults;
}

}  // namespace

struct Session::Plan {
  Plan(std::shared_ptr<Graph> source, const SessionOptions& options)
      : graph(std::move(source)),
        input_names("input", graph->inputs()),
        output_names("output", graph->outputs()),
        threads(options.thread_pool ? options.thread_pool
                                    : MakeWorkerPool(options.threads)),
        cache(options.cache_bytes),
        host_allocator(options.allocator) {
    resources.threads = threads.get();
    resources.allocator = host_allocator ? host_allocator.get() : &cache;
  }

  absl::Status Prepare(const KernelFilter& filter) {
    OPFORGE_RETURN_IF_ERROR(
        InferShapes(*graph, {.trust_input_defaults = false}).status());
    OPFORGE_ASSIGN_OR_RETURN(checker, InputChecker::Create(*graph));
    OPFORGE_ASSIGN_OR_RETURN(program, PlanProgram(*graph, filter, resources));
    OPFORGE_ASSIGN_OR_RETURN(defaults, LoadDefaults(*graph));
    // What evaluating the constants left there is of no use to a run.
    cache.Release();
    return absl::OkStatus();
  }

  absl::Status Feed(absl::Span<const Tensor> inputs, Frame& frame) const {
    if (inputs.size() != defaults.size()) {
      return Invalid("the graph has ", defaults.size(), " inputs, but ",
                     inputs.size(), " were given");
    }
    const absl::Span<Tensor> slots = frame.slots();
    for (size_t i = 0; i < inputs.size(); ++i) {
      slots[i] = inputs[i].has_value() ? inputs[i] : defaults[i];
    }
    return checker.Check(slots.first(inputs.size()));
  }

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> inputs,
                                          const RunOptions& options) const {
    Frame frame(program, resources);
    OPFORGE_RETURN_IF_ERROR(Feed(inputs, frame));
    CallerMemory memory(*graph, inputs, options);
    OPFORGE_RETURN_IF_ERROR(memory.LendTo(frame));

    absl::Status status = frame.Run(options.profile);
    if (status.ok()) {
      std::vector<Tensor> results = frame.TakeResults();
      status = memory.Deliver(results, *resources.allocator);
      if (status.ok()) return results;
    }
    return memory.Explain(status, frame);
  }

  std::shared_ptr<Graph> graph;
  NameIndex input_names;
  NameIndex output_names;
  std::shared_ptr<ThreadPool> threads;
  BufferCache cache;
  std::shared_ptr<Allocator> host_allocator;
  KernelResources resources;
  InputChecker checker;
  Program program;
  std::vector<Tensor> defaults;
};

absl::StatusOr<std::unique_ptr<Session>> Session::Create(
    std::shared_ptr<Graph> graph, const SessionOptions& options) {
  if (graph == nullptr) return Invalid("a Session needs a graph");
  OPFORGE_RETURN_IF_ERROR(CheckThreadCount(options.threads));
  return CatchOutOfMemory([&]() -> absl::StatusOr<std::unique_ptr<Session>> {
    auto plan = std::make_unique<Plan>(std::move(graph), options);
    OPFORGE_RETURN_IF_ERROR(plan->Prepare(options.kernel_filter));
    return std::unique_ptr<Session>(new Session(std::move(plan)));
  });
}

Session::Session(std::unique_ptr<Plan> plan) : plan_(std::move(plan)) {}
Session::~Session() = default;

const Graph& Session::graph() const { return *plan_->graph; }

absl::StatusOr<int> Session::FindInput(absl::string_view name) const {
  return plan_->input_names.Find(name);
}

absl::StatusOr<int> Session::FindOutput(absl::string_view name) const {
  return plan_->output_names.Find(name);
}

absl::StatusOr<std::vector<Tensor>> Session::Run(
    absl::Span<const Tensor> inputs, const RunOptions& options) const {
  return CatchOutOfMemory([&] { return plan_->Run(inputs, options); });
}

absl::StatusOr<std::map<std::string, Tensor>> Session::RunNamed(
    const std::map<std::string, Tensor>& inputs,
    const RunOptions& options) const {
  std::vector<Tensor> ordered(graph().inputs().size());
  for (const auto& [name, tensor] : inputs) {
    OPFORGE_ASSIGN_OR_RETURN(const int index, FindInput(name));
    ordered[index] = tensor;
  }
  OPFORGE_ASSIGN_OR_RETURN(std::vector<Tensor> results, Run(ordered, options));
  std::map<std::string, Tensor> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.try_emplace(graph().outputs()[i]->name(), std::move(results[i]));
  }
  return outputs;
}

void Session::ReleaseCache() const { plan_->cache.Release(); }

}  // namespace opforge
