#ifndef OPFORGE_RUNTIME_SESSION_H_
#define OPFORGE_RUNTIME_SESSION_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/allocator.h"
#include "graph/dense_tensor.h"
#include "graph/evaluate.h"
#include "graph/ir.h"
#include "graph/thread_pool.h"

namespace opforge {

struct SessionOptions {
  // 0 means one for each core that the process may use.
  int threads = 0;
  // The most that is kept in freed buffers, for later runs to reuse.
  size_t cache_bytes = size_t{1} << 30;
  // A host's own, in place of the two above.
  std::shared_ptr<ThreadPool> thread_pool;
  std::shared_ptr<Allocator> allocator;
  KernelFilter kernel_filter;
};

// A graph, checked and planned once, to be run many times and from many
// threads.
class Session {
 public:
  // Infers the graph's shapes, so nothing else may use the graph meanwhile, and
  // it must not be edited afterwards. Fails with every fault in the graph, or
  // with every op that has no kernel.
  static absl::StatusOr<std::unique_ptr<Session>> Create(
      std::shared_ptr<Graph> graph, SessionOptions options = {});
  ~Session();

  const Graph& graph() const;

  // `inputs` are in the order of graph().inputs(), with an empty Tensor for one
  // that is to keep its default. They are only read. The outputs, in the order
  // of graph().outputs(), are the caller's and share memory with nothing.
  absl::StatusOr<std::vector<Tensor>> Run(
      absl::Span<const Tensor> inputs) const;
  // The same, by name.
  absl::StatusOr<std::map<std::string, Tensor>> RunNamed(
      const std::map<std::string, Tensor>& inputs) const;

  // Frees the buffers that are kept for reuse.
  void ReleaseCache() const;

 private:
  struct Plan;
  explicit Session(std::unique_ptr<Plan> plan);

  std::unique_ptr<Plan> plan_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_SESSION_H_
