#ifndef OPFORGE_PYTHON_RUNNER_H_
#define OPFORGE_PYTHON_RUNNER_H_

#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "runtime/session.h"

namespace opforge::python {

// What one run takes.
struct RunArguments {
  ArrayScope arrays;
  absl::InlinedVector<Tensor, 4> inputs;
  absl::InlinedVector<int, 2> donate;
  std::vector<Tensor> outputs;
  Profile* profile = nullptr;
};

// Runs a Session without the GIL, unless the run looks tiny: to get the GIL
// back from a busy thread would then take a thousand times as long as the run.
class Runner {
 public:
  explicit Runner(std::unique_ptr<Session> session)
      : session_(std::move(session)) {}

  const Session& session() const { return *session_; }

  std::vector<Tensor> Run(const RunArguments& arguments) {
    using Clock = std::chrono::steady_clock;
    const bool small = arguments.arrays.num_bytes() <= kTinyBytes;
    Clock::duration elapsed;
    const auto run = [&] {
      const Clock::time_point start = Clock::now();
      auto results = session_->Run(
          arguments.inputs,
          {arguments.donate, arguments.outputs, arguments.profile});
      elapsed = Clock::now() - start;
      return results;
    };
    auto results = small && was_quick_ ? run() : WithoutGil(run);
    // Small inputs can still make much work.
    if (small) was_quick_ = results.ok() && elapsed < kTinyTime;
    return Unwrap(std::move(results));
  }

 private:
  static constexpr size_t kTinyBytes = size_t{16} << 10;
  static constexpr std::chrono::microseconds kTinyTime{20};

  std::unique_ptr<Session> session_;
  // Of the last run on small inputs. Guarded by the GIL.
  bool was_quick_ = false;
};

// The items of a `donate` argument: None, a name, or an iterable of names.
nb::list NamesIn(nb::handle donate);

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_RUNNER_H_
