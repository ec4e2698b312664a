#ifndef OPFORGE_PYTHON_RUNNER_H_
#define OPFORGE_PYTHON_RUNNER_H_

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

  // Raises what a signal handler raises meanwhile, such as KeyboardInterrupt.
  std::vector<Tensor> Run(const RunArguments& arguments);

 private:
  std::unique_ptr<Session> session_;
  // Whether the last run on small inputs was quick. The GIL guards it.
  bool was_quick_ = false;
};

// The items of a `donate` argument: None, a name, or an iterable of names.
nb::list NamesIn(nb::handle donate);

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_RUNNER_H_
