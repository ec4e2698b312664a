#ifndef OPFORGE_GRAPH_BASE_THREAD_POOL_H_
#define OPFORGE_GRAPH_BASE_THREAD_POOL_H_

#include "absl/functional/function_ref.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// Gives kernels their threads. A host can supply its own pool.
class ThreadPool {
 public:
  // Runs every task on the calling thread.
  static ThreadPool& Inline();

  virtual ~ThreadPool() = default;

  // How many tasks can run at once, counting the calling thread.
  virtual int num_threads() const = 0;

  // Calls `task` once with each of 0 to `num_tasks - 1`, in any order, and
  // returns when all have ended. Tasks never wait for each other. It may be
  // called from many threads at once.
  virtual void Run(int num_tasks, absl::FunctionRef<void(int)> task) = 0;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_THREAD_POOL_H_
