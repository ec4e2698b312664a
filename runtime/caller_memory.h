#ifndef OPFORGE_RUNTIME_CALLER_MEMORY_H_
#define OPFORGE_RUNTIME_CALLER_MEMORY_H_

#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"
#include "runtime/execution/frame.h"
#include "runtime/fusion/fused_graph.h"
#include "runtime/session.h"

namespace opforge {

// The memory that a caller lends to one run: donated inputs, and outputs that
// it supplies or allocates. Any of it may overlap an input.
class CallerMemory final : private OutputPlaces {
 public:
  // All of these outlive it.
  CallerMemory(const Graph& graph, absl::Span<const Tensor> inputs,
               const RunOptions& options)
      : graph_(graph), inputs_(inputs), options_(options) {}

  // Checks it, and runs `frame`, whose kernels may write to what is safe. The
  // frame is of `fused`, or of the graph itself where that is null. Of its
  // `results`, only the graph's outputs are kept.
  absl::Status Run(Frame& frame, const FusedGraph* fused, Workspace& workspace,
                   std::vector<Tensor>& results);

  // Puts results in the caller's outputs, and copies any other that shares
  // memory. Nothing is written unless all fit.
  absl::Status Deliver(std::vector<Tensor>& results, Allocator& allocator);

  // `error`, saying what the failed run has left unspecified.
  absl::Status Explain(const absl::Status& error,
                       const Workspace& workspace) const;

 private:
  struct Output {
    // Whether the caller has supplied its buffer, or has been asked for it.
    bool is_settled = false;
    // Whether no kernel of the frame at hand may have the buffer any more.
    bool is_withheld = false;
    // Its own dims, if a kernel fills it under others.
    std::optional<Sizes> dims;
  };

  bool Has(int index) const override;
  absl::StatusOr<Tensor> Take(int index, DataType dtype,
                              absl::Span<const int64_t> dims) override;

  absl::Status LendInputs(Frame& frame, Workspace& workspace, bool lends);
  absl::Status LendOutputs(Frame& frame, const FusedGraph* fused);
  absl::Status CheckDonated(int index) const;
  absl::Status CheckBuffer(size_t index) const;
  absl::Status Settle(size_t index, DataType dtype,
                      absl::Span<const int64_t> dims);
  bool HasBuffer(size_t index) const {
    return !buffers_.empty() && buffers_[index].has_value();
  }
  absl::Status Separate(size_t index, Tensor& result,
                        Allocator& allocator) const;
  absl::Status ReturnToDonor(Tensor& result) const;

  const Graph& graph_;
  absl::Span<const Tensor> inputs_;
  const RunOptions& options_;
  // These two are empty if the caller has no say in the outputs.
  absl::InlinedVector<Output, 1> outputs_;
  absl::InlinedVector<Tensor, 1> buffers_;
  bool wrote_supplied_ = false;
  // The caller's error for an output, which a second attempt must not lose.
  absl::Status refusal_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CALLER_MEMORY_H_
