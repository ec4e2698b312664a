#include "python/fork_delay.h"

#include <chrono>
#include <thread>

#include "python/bindings.h"

namespace opforge::python {
namespace {

// The GIL guards these. A mutex of their own could itself be held at a fork.
int forks_waiting = 0;
int fork_delays = 0;
thread_local int own_fork_delays = 0;

void LetOthersRun() {
  const ReleasedGil released;
  std::this_thread::sleep_for(std::chrono::microseconds(200));
}

}  // namespace

void ForkDelay::Install() {
  const auto wait_for_calls = [] {
    ++forks_waiting;
    while (fork_delays > own_fork_delays) LetOthersRun();
  };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(wait_for_calls),
      nb::arg("after_in_parent") = nb::cpp_function([] { --forks_waiting; }),
      nb::arg("after_in_child") = nb::cpp_function([] { forks_waiting = 0; }));
}

ForkDelay::ForkDelay() {
  // A fork that waits goes first, or busy threads could hold it off for ever.
  while (forks_waiting > 0 && own_fork_delays == 0) LetOthersRun();
  ++fork_delays;
  ++own_fork_delays;
}

ForkDelay::~ForkDelay() {
  --fork_delays;
  --own_fork_delays;
}

}  // namespace opforge::python
