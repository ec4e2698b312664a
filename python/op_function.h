#ifndef OPFORGE_PYTHON_OP_FUNCTION_H_
#define OPFORGE_PYTHON_OP_FUNCTION_H_

#include <memory>
#include <vector>

#include "absl/types/span.h"
#include "graph/specs/op.h"
#include "python/bindings.h"
#include "python/op_graph.h"
#include "python/runner.h"

namespace opforge::python {

// An op as a Python function: inputs by position or name, attributes by name.
// It keeps a Session for each recent combination of types and attributes.
class OpFunction {
 public:
  explicit OpFunction(const Op& op) : op_(op) {}

  const Op& op() const { return op_; }

  // `named` is a dict, or null if no argument has a name.
  nb::object Call(const nb::tuple& positional, nb::handle named);

  // All direct calls share one pool and one buffer cache.
  static void SetThreads(int threads);
  static void ReleaseCache();

 private:
  struct Prepared;

  std::shared_ptr<Prepared> Prepare(OpCall& call,
                                    absl::Span<const Tensor> tensors);

  const Op& op_;
  // Latest used first. Guarded by the GIL.
  std::vector<std::shared_ptr<Prepared>> prepared_;
};

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_OP_FUNCTION_H_
