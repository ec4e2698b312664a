#ifndef OPFORGE_RUNTIME_SESSION_H_
#define OPFORGE_RUNTIME_SESSION_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/base/thread_pool.h"
#include "graph/evaluate.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"
#include "runtime/buffer_cache.h"
#include "runtime/profile.h"

#pragma GCC visibility push(default)

namespace opforge {

struct SessionOptions {
  // 0 means one for each core that the process may use.
  int threads = 0;
  // How many bytes of freed buffers may be kept for later runs to reuse.
  size_t cache_bytes = BufferCache::kDefaultLimit;
  // A host's own pool and allocator. Where they are set, they take the place of
  // `threads` and `cache_bytes`.
  std::shared_ptr<ThreadPool> thread_pool;
  std::shared_ptr<Allocator> allocator;
  KernelFilter kernel_filter;
  // Whether to rewrite the graph and fuse its nodes; see docs/fusion.md.
  bool fuse = true;
};

struct RunOptions {
  // The positions of the inputs that the run may overwrite, and may hand back
  // as outputs. A scatter into such an input need not copy it first.
  absl::Span<const int> donate;
  // Memory to write the outputs to. If it is not empty, it has one entry for
  // each output: a tensor of the exact type and shape, or an empty Tensor to
  // have that output allocated.
  absl::Span<const Tensor> outputs;
  // If set, it gains an entry for each node that runs.
  Profile* profile = nullptr;
  // If set, it is asked between nodes, on the calling thread. When it returns
  // true, the run ends with the status Cancelled.
  std::function<bool()> should_stop;
  // If set, it gives the memory for each output that is a tensor and is not
  // supplied. It is called once for each, on the calling thread, as soon as the
  // output's dims are known. It returns a tensor that could have been supplied,
  // or an empty Tensor to leave that output to the Session.
  std::function<absl::StatusOr<Tensor>(int index, DataType dtype,
                                       absl::Span<const int64_t> dims)>
      allocate_output;
  // If set, this run uses it in place of the Session's pool.
  ThreadPool* thread_pool = nullptr;
};

// A graph, checked and planned once, to be run many times and from many
// threads.
class Session {
 public:
  // Works on a copy of the graph, and only reads the caller's. Fails with every
  // fault in the graph, or with every op that has no kernel.
  static absl::StatusOr<std::unique_ptr<Session>> Create(
      const std::shared_ptr<const Graph>& graph,
      const SessionOptions& options = {});
  ~Session();

  // The Session's copy of the graph, with its shapes inferred and its functions
  // inlined.
  const Graph& graph() const;
  // These give the position of a graph input or output. If none has that name,
  // the error lists the names that exist.
  absl::StatusOr<int> FindInput(absl::string_view name) const;
  absl::StatusOr<int> FindOutput(absl::string_view name) const;

  // `inputs` are in the order of graph().inputs(), with an empty Tensor for one
  // that is to keep its default. The outputs are in the order of
  // graph().outputs(), and belong to the caller. Unless `options` lends memory
  // to the run, the inputs are only read and the outputs share memory with
  // nothing. An error leaves the inputs as they were, unless it says otherwise.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> inputs,
                                          const RunOptions& options = {}) const;
  // The same, by name.
  absl::StatusOr<std::map<std::string, Tensor>> RunNamed(
      const std::map<std::string, Tensor>& inputs,
      const RunOptions& options = {}) const;

  // Gives the error with which Run would refuse these inputs before any node
  // runs. A host can thus tell such a refusal from the failure of a node.
  absl::Status CheckInputs(absl::Span<const Tensor> inputs) const;

  // Frees the buffers and plans that are kept for reuse.
  void ReleaseCache() const;

 private:
  struct Plan;
  struct Runner;
  explicit Session(std::unique_ptr<Plan> plan);

  std::unique_ptr<Plan> plan_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_RUNTIME_SESSION_H_
