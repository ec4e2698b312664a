#ifndef OPFORGE_GRAPH_EVALUATION_MISTAKES_H_
#define OPFORGE_GRAPH_EVALUATION_MISTAKES_H_

// How the mistakes of rules and kernels become errors.

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/mistake.h"
#include "graph/base/thread_pool.h"
#include "graph/ir/node.h"

#pragma GCC visibility push(default)

namespace opforge {

// An Internal error such as "kernel 'simd' has a mistake at input 'X': ...",
// where "kernel 'simd'" is the `culprit`. The tensors are those of the node.
absl::Status MistakeError(absl::string_view culprit, const Mistake& mistake,
                          const Node& node,
                          absl::Span<const Tensor* const> inputs = {},
                          absl::Span<const Tensor> outputs = {});

// Whether a message tells of a MistakeError, with or without context around it.
bool TellsOfMistake(absl::string_view message);

// Runs a kernel's tasks on another pool. A mistake in a task ends that task,
// and is reported on the calling thread once all have ended, so nothing unwinds
// through the other pool, which may be a host's.
class MistakeCarryingPool : public ThreadPool {
 public:
  explicit MistakeCarryingPool(ThreadPool& pool) : pool_(pool) {}

  int num_threads() const override { return pool_.num_threads(); }
  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override;

 private:
  ThreadPool& pool_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_EVALUATION_MISTAKES_H_
