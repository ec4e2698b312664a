#include "runtime/worker_pool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <stdexcept>

#include "graph/status.h"

// Null unless the program runs under ThreadSanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak]] void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace opforge {
namespace {

// A forked child has none of oneTBB's threads, and whatever locks they held.
std::atomic<bool> workers_started = false;
std::atomic<bool> workers_lost = false;
[[maybe_unused]] const int kWorkerForkHandler = pthread_atfork(
    nullptr, nullptr, [] { workers_lost = workers_started.load(); });

// oneTBB prints a warning when asked for more.
int ThreadLimit() {
  const size_t allowed = tbb::global_control::active_value(
      tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(
      std::min<size_t>(allowed, tbb::info::default_concurrency()));
}

class WorkerPool : public ThreadPool {
 public:
  explicit WorkerPool(int threads) : threads_(threads) {}
  ~WorkerPool() override {
    if (!workers_lost) delete arena_;
  }

  int num_threads() const override { return workers_lost ? 1 : threads_; }

  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override {
    if (num_tasks <= 1 || num_threads() == 1) {
      Inline().Run(num_tasks, task);
      return;
    }
    std::call_once(start_, [this] { Start(); });
    if (!has_workers_) return Inline().Run(num_tasks, task);
    if (__tsan_acquire == nullptr) return Distribute(num_tasks, task);
    // ThreadSanitizer cannot see oneTBB's ordering, and would take every task
    // for a race with its caller, in a host's own kernels too.
    char begun = 0;
    char ended = 0;
    __tsan_release(&begun);
    Distribute(num_tasks, [&](int index) {
      __tsan_acquire(&begun);
      task(index);
      __tsan_release(&ended);
    });
    __tsan_acquire(&ended);
  }

 private:
  void Distribute(int num_tasks, absl::FunctionRef<void(int)> task) {
    // Or workers would keep the rounding and the flushing of denormals that the
    // first caller had.
    using Context = tbb::task_group_context;
    Context context(Context::isolated,
                    Context::default_traits | Context::fp_settings);
    arena_->execute([&] {
      if (num_tasks <= threads_) {
        // A task goes to the same thread each time, where its data may still be
        // in the cache.
        tbb::parallel_for(0, num_tasks, task, tbb::static_partitioner(),
                          context);
      } else {
        tbb::parallel_for(0, num_tasks, task, tbb::simple_partitioner(),
                          context);
      }
    });
  }

  // oneTBB throws where the system has no thread to give. An empty job finds
  // that out while nothing is half done.
  void Start() {
    workers_started = true;
    arena_ = new tbb::task_arena(std::min(threads_, ThreadLimit()));
    try {
      arena_->execute([this] {
        tbb::parallel_for(
            0, threads_, [](int) {}, tbb::simple_partitioner());
      });
      has_workers_ = true;
    } catch (const std::runtime_error&) {
      has_workers_ = false;
    }
  }

  const int threads_;
  std::once_flag start_;
  bool has_workers_ = false;
  // Owned, but abandoned in a forked child.
  tbb::task_arena* arena_ = nullptr;
};

}  // namespace

std::shared_ptr<ThreadPool> MakeWorkerPool(int threads) {
  if (threads <= 0) threads = workers_lost ? 1 : ThreadLimit();
  return std::make_shared<WorkerPool>(threads);
}

absl::Status CheckThreadCount(int threads) {
  constexpr int kMaxThreads = 1024;
  if (threads >= 0 && threads <= kMaxThreads) return absl::OkStatus();
  return Invalid("threads is ", threads, ", but must be from 1 to ",
                 kMaxThreads, ", or 0 for one for each core");
}

}  // namespace opforge
