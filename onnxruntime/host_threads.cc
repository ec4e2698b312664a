#include "onnxruntime/host_threads.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <set>
#include <thread>

namespace opforge::ort {
namespace {

struct Job {
  static void RunTask(void* data, size_t index) noexcept {
    Job& job = *static_cast<Job*>(data);
    try {
      job.task(static_cast<int>(index));
    } catch (...) {
      if (!job.has_failed.exchange(true))
        job.failure = std::current_exception();
    }
  }

  absl::FunctionRef<void(int)> task;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
};

// Each thread that comes holds on to its task for a while, so that the other
// tasks are left for other threads.
int CountArrivals(ThreadPool& pool) {
  constexpr std::chrono::microseconds kPatience(500);
  const size_t expected = pool.num_threads();
  std::mutex mutex;
  std::condition_variable arrival;
  std::set<std::thread::id> arrived;
  pool.Run(pool.num_threads(), [&](int /*task*/) {
    std::unique_lock lock(mutex);
    if (!arrived.insert(std::this_thread::get_id()).second) return;
    arrival.notify_all();
    for (size_t seen = 0; seen < arrived.size() && arrived.size() < expected;) {
      seen = arrived.size();
      arrival.wait_for(lock, kPatience, [&] { return arrived.size() > seen; });
    }
  });
  return static_cast<int>(arrived.size());
}

}  // namespace

void HostThreads::Run(int num_tasks, absl::FunctionRef<void(int)> task) {
  // ONNX Runtime's jobs do not nest.
  if (num_tasks <= 1 || count_ == 1 || is_busy_.exchange(true)) {
    return Inline().Run(num_tasks, task);
  }
  Job job{task};
  const absl::Status status = host_.Check(host_.api.KernelContext_ParallelFor(
      context_, Job::RunTask, num_tasks, /*num_batch=*/0, &job));
  is_busy_ = false;
  if (job.has_failed) std::rethrow_exception(job.failure);
  // Handing out tasks can fail only for lack of memory.
  if (!status.ok()) throw std::bad_alloc();
}

int ThreadCounter::Count(const Host& host, const OrtKernelContext* context) {
  constexpr int kMaxTries = 8;
  constexpr std::chrono::milliseconds kFirstInterval(25);
  constexpr Clock::time_point kNever = Clock::time_point::max();
  Clock::time_point due = next_try_;
  if (due == kNever || Clock::now() < due ||
      !next_try_.compare_exchange_strong(due, kNever)) {
    return count_;
  }
  const int cores =
      std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  HostThreads pool(host, context, cores);
  count_ = std::max(count_.load(), CountArrivals(pool));
  const int tries = ++tries_;
  if (count_ < cores && tries < kMaxTries) {
    next_try_ = Clock::now() + kFirstInterval * (1 << 2 * (tries - 1));
  }
  return count_;
}

}  // namespace opforge::ort
