#include "graph/base/thread_pool.h"

namespace opforge {
namespace {

class InlinePool : public ThreadPool {
 public:
  int num_threads() const override { return 1; }
  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override {
    for (int i = 0; i < num_tasks; ++i) task(i);
  }
};

}  // namespace

ThreadPool& ThreadPool::Inline() {
  static auto* const pool = new InlinePool;
  return *pool;
}

}  // namespace opforge
