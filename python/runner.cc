#include "python/runner.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <functional>

namespace opforge::python {
namespace {

constexpr size_t kTinyBytes = size_t{16} << 10;
constexpr std::chrono::microseconds kTinyTime{20};
constexpr std::chrono::milliseconds kTimeBetweenSignalChecks{40};

// It ticks every few milliseconds, and is quick enough to read for each node.
std::chrono::nanoseconds CoarseTime() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) +
         std::chrono::nanoseconds(now.tv_nsec);
}

// Runs Python's signal handlers now and then, as the interpreter would.
class SignalChecker {
 public:
  // True if a handler has raised an exception, which is then set.
  bool operator()() {
    const std::chrono::nanoseconds now = CoarseTime();
    if (now < next_check_) return false;
    const bool is_first = next_check_.count() == 0;
    next_check_ = now + kTimeBetweenSignalChecks;
    // Handlers run only on the main thread.
    if (is_first || syscall(SYS_gettid) != getpid()) return false;
    const nb::gil_scoped_acquire gil;
    has_raised_ = PyErr_CheckSignals() != 0;
    return has_raised_;
  }

  bool has_raised() const { return has_raised_; }

 private:
  std::chrono::nanoseconds next_check_{0};
  bool has_raised_ = false;
};

}  // namespace

std::vector<Tensor> Runner::Run(const RunArguments& arguments) {
  using Clock = std::chrono::steady_clock;
  SignalChecker signals;
  const RunOptions options = {arguments.donate, arguments.outputs,
                              arguments.profile, std::ref(signals)};
  const bool is_small = arguments.arrays.num_bytes() <= kTinyBytes;
  // Small inputs can still make much work. A run that keeps the GIL reads the
  // coarse clock only, whose ticks a slow run soon meets.
  absl::StatusOr<std::vector<Tensor>> results;
  bool is_quick = false;
  if (is_small && was_quick_) {
    const std::chrono::nanoseconds start = CoarseTime();
    results = session_->Run(arguments.inputs, options);
    is_quick = CoarseTime() == start;
  } else {
    const ReleasedGil released;
    const Clock::time_point start = Clock::now();
    results = session_->Run(arguments.inputs, options);
    is_quick = Clock::now() - start < kTinyTime;
  }
  if (is_small) was_quick_ = results.ok() && is_quick;
  if (signals.has_raised()) throw nb::python_error();
  return Unwrap(std::move(results));
}

}  // namespace opforge::python
