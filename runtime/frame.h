#ifndef OPFORGE_RUNTIME_FRAME_H_
#define OPFORGE_RUNTIME_FRAME_H_

#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "runtime/profile.h"
#include "runtime/program.h"

namespace opforge {

// The tensors of one run of a program.
class Frame {
 public:
  Frame(const Program& program, const KernelResources& resources)
      : program_(program), resources_(resources), slots_(program.num_slots) {}

  // Fill those of the inputs before Run. Kernels may overwrite a tensor that
  // the frame alone holds.
  absl::Span<Tensor> slots() { return absl::MakeSpan(slots_); }
  // For each result, null or memory for its kernel to write to.
  void set_result_buffers(absl::Span<const Tensor* const> buffers) {
    result_buffers_ = buffers;
  }
  // Memory of the caller's to keep track of.
  void Watch(const void* elements) { watched_.push_back(elements); }

  // The error names the node.
  absl::Status Run(Profile* profile = nullptr);

  // They may share memory with inputs, constants and each other.
  std::vector<Tensor> TakeResults();

  // Whether a node has updated watched memory in place.
  bool wrote_watched() const { return wrote_watched_; }
  // Whether a kernel has been offered one of the result buffers.
  bool offered_buffer() const { return offered_buffer_; }

 private:
  absl::Status RunStep(const Step& step);
  const Tensor* Find(const Operand& operand) const;
  absl::InlinedVector<const Tensor*, 2> OfferBuffers(const Step& step);
  void NoteWrites(const Step& step, absl::Span<const bool> still_spare);

  const Program& program_;
  KernelResources resources_;
  absl::InlinedVector<Tensor, 8> slots_;
  absl::Span<const Tensor* const> result_buffers_;
  absl::InlinedVector<const void*, 2> watched_;
  bool wrote_watched_ = false;
  bool offered_buffer_ = false;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FRAME_H_
