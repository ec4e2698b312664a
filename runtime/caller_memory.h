#ifndef OPFORGE_RUNTIME_CALLER_MEMORY_H_
#define OPFORGE_RUNTIME_CALLER_MEMORY_H_

#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"
#include "runtime/execution/frame.h"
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
        supplied_(options.outputs),
        profile_(options.profile) {}

  // Checks it, and runs `frame`, whose kernels may write to what is safe. They
  // get the donated inputs only with `lends_inputs`. Of the frame's `results`,
  // only the graph's outputs are kept.
  absl::Status Run(Frame& frame, Workspace& workspace, bool lends_inputs,
                   std::vector<Tensor>& results);

  // Puts results in their supplied outputs, and copies any other that shares
  // memory. Nothing is written unless all fit.
  absl::Status Deliver(std::vector<Tensor>& results,
                       Allocator& allocator) const;

  // `error`, saying what the failed run has left unspecified.
  static absl::Status Explain(const absl::Status& error,
                              const Workspace& workspace);

 private:
  absl::Status LendTo(Frame& frame, Workspace& workspace, bool lends_inputs);
  absl::Status CheckDonated(int index) const;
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
  Profile* profile_;
  absl::InlinedVector<const Tensor*, 4> buffers_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CALLER_MEMORY_H_
