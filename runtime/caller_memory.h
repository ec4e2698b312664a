#ifndef OPFORGE_RUNTIME_CALLER_MEMORY_H_
#define OPFORGE_RUNTIME_CALLER_MEMORY_H_

#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"
#include "runtime/frame.h"
#include "runtime/session.h"

namespace opforge {

// The memory that a caller lends to one run: donated inputs and supplied
// outputs. Any of it may overlap an input.
class CallerMemory {
 public:
  // All of these outlive it.
  CallerMemory(const Graph& graph, absl::Span<const Tensor> inputs,
               const RunOptions& options)
      : graph_(graph),
        inputs_(inputs),
        donated_(options.donate),
        supplied_(options.outputs) {}

  // Checks it, and lets the kernels of `frame` write to what is safe.
  absl::Status LendTo(Frame& frame);

  // Puts results in their supplied outputs, and copies any other that shares
  // memory. Nothing is written unless all fit.
  absl::Status Deliver(std::vector<Tensor>& results,
                       Allocator& allocator) const;

  // `error`, saying what the failed run has left unspecified.
  absl::Status Explain(const absl::Status& error, const Frame& frame) const;

 private:
  absl::Status Donate(int index, Frame& frame) const;
  absl::Status CheckSupplied(size_t index) const;
  bool IsSupplied(size_t index) const {
    return !supplied_.empty() && supplied_[index].has_value();
  }
  absl::Status Separate(size_t index, Tensor& result,
                        Allocator& allocator) const;
  absl::Status ReturnToDonor(Tensor& result) const;

  const Graph& graph_;
  absl::Span<const Tensor> inputs_;
  absl::Span<const int> donated_;
  absl::Span<const Tensor> supplied_;
  absl::InlinedVector<const Tensor*, 4> buffers_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CALLER_MEMORY_H_
