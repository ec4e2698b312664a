#ifndef OPFORGE_ONNXRUNTIME_HOST_THREADS_H_
#define OPFORGE_ONNXRUNTIME_HOST_THREADS_H_

#include <atomic>
#include <chrono>

#include "graph/base/thread_pool.h"
#include "onnxruntime/host.h"

namespace opforge::ort {

// ONNX Runtime's intra-op pool, for the length of one call of a kernel.
class HostThreads : public ThreadPool {
 public:
  HostThreads(const Host& host, const OrtKernelContext* context, int count)
      : host_(host), context_(context), count_(count) {}

  int num_threads() const override { return count_; }
  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override;

 private:
  const Host& host_;
  const OrtKernelContext* context_;
  int count_;
  std::atomic<bool> is_busy_ = false;
};

// Finds the size of a session's pool, which ONNX Runtime does not tell, by
// counting the threads that come for a job. A busy machine can keep some away,
// so it counts again a few times, at growing intervals.
class ThreadCounter {
 public:
  // It may be called from many threads at once.
  int Count(const Host& host, const OrtKernelContext* context);

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<int> count_ = 1;
  std::atomic<int> tries_ = 0;
  // The greatest time stands for never, or for not until a try has ended.
  std::atomic<Clock::time_point> next_try_ = Clock::time_point::min();
};

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_HOST_THREADS_H_
