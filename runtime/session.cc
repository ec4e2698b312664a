#include "runtime/session.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <tuple>
#include <utility>

#include "graph/base/hash_table.h"
#include "graph/base/out_of_memory.h"
#include "graph/ir/instantiate.h"
#include "graph/status.h"
#include "runtime/caller_memory.h"
#include "runtime/contents_check.h"
#include "runtime/execution/frame.h"
#include "runtime/execution/planner.h"
#include "runtime/fusion/fused_graph.h"
#include "runtime/input_checker.h"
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

// Frames keep one pool for good, so this stands for that of the run at hand.
class PoolOfRun final : public ThreadPool {
 public:
  // Returns whether it has as many threads as the last one had.
  bool Use(ThreadPool& pool) {
    pool_ = &pool;
    const int count = pool.num_threads();
    return std::exchange(num_threads_, count) == count;
  }

  int num_threads() const override { return num_threads_; }
  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override {
    pool_->Run(num_tasks, task);
  }

 private:
  ThreadPool* pool_ = nullptr;
  int num_threads_ = 0;
};

}  // namespace

// What one thread needs for a run. It is kept for the next, with the plans that
// its frames have made.
struct Session::Runner {
  explicit Runner(Allocator& allocator)
      : workspace(allocator, threads, BufferCache::kSmallestCached - 1) {}

  PoolOfRun threads;
  Workspace workspace;
  // Each is made when it is first needed.
  std::optional<Frame> fused;
  std::optional<Frame> plain;
  // The dims of the last inputs that the fused graph accepted.
  std::vector<int64_t> accepted_dims;
  std::vector<int64_t> dims;
};

struct Session::Plan {
  Plan(const Graph& source, const SessionOptions& options)
      : graph(source.Clone()),
        input_names("input", graph->inputs()),
        output_names("output", graph->outputs()),
        threads(options.thread_pool ? options.thread_pool
                                    : MakeWorkerPool(options.threads)),
        cache(options.cache_bytes),
        host_allocator(options.allocator),
        keeps_buffers(host_allocator == nullptr && options.cache_bytes > 0),
        planner{options.kernel_filter,
                host_allocator ? host_allocator.get() : &cache, threads.get()} {
  }

  ~Plan() { DropIdleRunners(); }

  absl::Status Prepare(bool fuses) {
    const InferenceOptions exactly = {.trust_input_defaults = false,
                                      .exact = true};
    InferenceReport report = InferShapes(*graph, exactly);
    if (report.status().ok() && !graph->functions().empty()) {
      InlineFunctions(*graph);
      report = InferShapes(*graph, exactly);
    }
    OPFORGE_RETURN_IF_ERROR(report.status());
    OPFORGE_ASSIGN_OR_RETURN(checker, InputChecker::Create(*graph));
    OPFORGE_RETURN_IF_ERROR(RequireKernels(*graph, planner.kernel_filter));
    if (fuses) fused = FusedGraph::Create(*graph, report.requirements, planner);
    if (fused == nullptr) OPFORGE_RETURN_IF_ERROR(PlainProgram().status());
    OPFORGE_ASSIGN_OR_RETURN(defaults, LoadDefaults(*graph));
    // What evaluating the constants left there is of no use to a run.
    cache.Release();
    return absl::OkStatus();
  }

  // The graph as it is. Beside a fused one, it is planned only if a run needs
  // it, since it has constants of its own.
  absl::StatusOr<const Program*> PlainProgram() {
    if (plain.load() == nullptr) {
      OPFORGE_ASSIGN_OR_RETURN(std::unique_ptr<Executable> planned,
                               PlanGraph(*graph, planner));
      // If two threads get here, the first to finish wins. A lock could be left
      // held in a forked child.
      const Executable* none = nullptr;
      if (plain.compare_exchange_strong(none, planned.get())) {
        plain_owner = std::move(planned);
      }
    }
    return &plain.load()->program;
  }

  std::unique_ptr<Runner> TakeRunner() {
    for (std::atomic<Runner*>& place : idle_runners) {
      if (place.load(std::memory_order_relaxed) == nullptr) continue;
      if (Runner* idle = place.exchange(nullptr))
        return std::unique_ptr<Runner>(idle);
    }
    auto runner = std::make_unique<Runner>(*planner.allocator);
    runner->workspace.keeps_buffers = keeps_buffers;
    return runner;
  }

  void KeepRunner(std::unique_ptr<Runner> runner) {
    if (!keeps_buffers) runner->workspace.pool.Clear();
    for (std::atomic<Runner*>& place : idle_runners) {
      Runner* none = nullptr;
      if (place.compare_exchange_strong(none, runner.get())) {
        std::ignore = runner.release();
        return;
      }
    }
  }

  void DropIdleRunners() {
    for (std::atomic<Runner*>& place : idle_runners)
      delete place.exchange(nullptr);
  }

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> inputs,
                                          const RunOptions& options) {
    OPFORGE_RETURN_IF_ERROR(CheckCount(inputs));
    std::unique_ptr<Runner> runner = TakeRunner();
    // Kernels prepare for a number of threads.
    if (!runner->threads.Use(options.thread_pool ? *options.thread_pool
                                                 : *threads)) {
      runner->fused.reset();
      runner->plain.reset();
    }
    Workspace& workspace = runner->workspace;
    workspace.should_stop =
        options.should_stop ? &options.should_stop : nullptr;
    workspace.wrote_donated = false;
    CallerMemory memory(*graph, inputs, options);
    std::vector<Tensor> results;
    absl::Status status = Compute(inputs, options, memory, *runner, results);
    if (status.ok()) status = memory.Deliver(results, *planner.allocator);
    if (!status.ok()) status = memory.Explain(status, workspace);
    KeepRunner(std::move(runner));
    if (!status.ok()) return status;
    return results;
  }

  absl::Status Compute(absl::Span<const Tensor> inputs,
                       const RunOptions& options, CallerMemory& memory,
                       Runner& runner, std::vector<Tensor>& results) {
    const size_t profiled =
        options.profile != nullptr ? options.profile->size() : 0;
    if (fused != nullptr) {
      if (!runner.fused)
        runner.fused.emplace(fused->program(), runner.workspace);
      OPFORGE_RETURN_IF_ERROR(Feed(inputs, *runner.fused));
      if (IsAccepted(runner)) {
        results.resize(fused->program().results.size());
        absl::Status status =
            memory.Run(*runner.fused, fused.get(), runner.workspace, results);
        if (status.ok() || !NeedsPlainRun(status, runner.workspace))
          return status;
      }
      runner.fused->Clear();
    }
    if (options.profile != nullptr) options.profile->resize(profiled);
    if (!runner.plain) {
      OPFORGE_ASSIGN_OR_RETURN(const Program* program, PlainProgram());
      runner.plain.emplace(*program, runner.workspace);
    }
    OPFORGE_RETURN_IF_ERROR(Feed(inputs, *runner.plain));
    results.resize(graph->outputs().size());
    return memory.Run(*runner.plain, nullptr, runner.workspace, results);
  }

  // Fusion changes the order of nodes, so only the graph itself can tell which
  // of them fails first.
  bool NeedsPlainRun(const absl::Status& failure,
                     const Workspace& workspace) const {
    return fused->is_pure() && !workspace.wrote_donated &&
           !absl::IsCancelled(failure) && !absl::IsResourceExhausted(failure);
  }

  bool IsAccepted(Runner& runner) const {
    const absl::Span<const Tensor> inputs = runner.fused->inputs();
    // The first entry tells these from the dims before any run.
    runner.dims.assign(1, 0);
    for (const Tensor& input : inputs) {
      runner.dims.insert(runner.dims.end(), input.dims().begin(),
                         input.dims().end());
      runner.dims.push_back(-1);
    }
    if (runner.dims == runner.accepted_dims) return true;
    if (!fused->Accepts(inputs)) return false;
    runner.accepted_dims = runner.dims;
    return true;
  }

  absl::Status CheckCount(absl::Span<const Tensor> inputs) const {
    if (inputs.size() == defaults.size()) return absl::OkStatus();
    return Invalid("the graph has ", defaults.size(), " inputs, but ",
                   inputs.size(), " were given");
  }

  absl::Status FillAndCheck(absl::Span<const Tensor> inputs,
                            absl::Span<Tensor> slots) const {
    for (size_t i = 0; i < inputs.size(); ++i) {
      slots[i] = inputs[i].has_value() ? inputs[i] : defaults[i];
    }
    absl::Status status = checker.Check(slots);
    if (status.ok() && checks_contents) status = CheckContents(*graph, slots);
    return status;
  }

  absl::Status Feed(absl::Span<const Tensor> inputs, Frame& frame) const {
    absl::Status status = FillAndCheck(inputs, frame.inputs());
    if (!status.ok()) frame.Clear();
    return status;
  }

  std::unique_ptr<Graph> graph;
  NameIndex input_names;
  NameIndex output_names;
  std::shared_ptr<ThreadPool> threads;
  BufferCache cache;
  std::shared_ptr<Allocator> host_allocator;
  bool keeps_buffers;
  PlannerOptions planner;
  InputChecker checker;
  bool checks_contents = DeclaresContents(*graph);
  std::vector<Tensor> defaults;
  // Null if there is nothing to fuse.
  std::unique_ptr<FusedGraph> fused;
  std::atomic<const Executable*> plain = nullptr;
  std::unique_ptr<Executable> plain_owner;
  // They are owned. More runs than this may go on at once, but the others then
  // plan afresh each time.
  std::array<std::atomic<Runner*>, 64> idle_runners = {};
};

absl::StatusOr<std::unique_ptr<Session>> Session::Create(
    const std::shared_ptr<const Graph>& graph, const SessionOptions& options) {
  if (graph == nullptr) return Invalid("a Session needs a graph");
  OPFORGE_RETURN_IF_ERROR(CheckThreadCount(options.threads));
  return CatchOutOfMemory([&]() -> absl::StatusOr<std::unique_ptr<Session>> {
    auto plan = std::make_unique<Plan>(*graph, options);
    OPFORGE_RETURN_IF_ERROR(plan->Prepare(options.fuse));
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

absl::Status Session::CheckInputs(absl::Span<const Tensor> inputs) const {
  return CatchOutOfMemory([&] {
    OPFORGE_RETURN_IF_ERROR(plan_->CheckCount(inputs));
    std::vector<Tensor> slots(inputs.size());
    return plan_->FillAndCheck(inputs, absl::MakeSpan(slots));
  });
}

void Session::ReleaseCache() const {
  plan_->DropIdleRunners();
  plan_->cache.Release();
}

}  // namespace opforge
