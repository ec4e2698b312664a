#ifndef OPFORGE_OP_IMPL_COMMON_FOLD_H_
#define OPFORGE_OP_IMPL_COMMON_FOLD_H_

// Folds a tensor along some of its dims. The order in which elements combine
// follows from the length that is folded, and from whether its elements are
// neighbours. Threads, instruction sets and the number of rows change no bit.

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/kernel.h"
#include "op_impl/common/combine.h"
#include "ops_proto/onnx/axes.h"

namespace opforge {
inline namespace kernels {

// What each element contributes. Only sums take another term than kPlain.
enum class FoldTerm : uint8_t { kPlain, kMagnitude, kSquare };

template <FoldTerm kTerm, typename T>
[[gnu::always_inline]] inline T TermOf(T x) {
  if constexpr (kTerm == FoldTerm::kMagnitude) return MagnitudeOf(x);
  return kTerm == FoldTerm::kSquare ? Combine(Reduction::kMul, x, x) : x;
}

// A tensor seen as [outer, length, inner], where `length` is some of its dims.
struct AxisView {
  // The dims from `begin` up to `end` make the length.
  static AxisView Of(absl::Span<const int64_t> dims, int begin, int end);

  int64_t size() const { return outer * length * inner; }

  int64_t outer;
  int64_t length;
  int64_t inner;
};

// Folds `x` into `y`, which is [outer, inner]. Only the first `columns` of each
// `inner` take part. Where `inner` is above 1, each column is folded in order,
// starting from the identity.
using FoldLoop = void (*)(const void* x, void* y, const AxisView& view,
                          int64_t columns);

// `type` is not a half float. A bool result is any byte but 0 for true.
FoldLoop FindFoldLoop(Reduction reduction, FoldTerm term, DataType type);
// The part of it that serves float and double.
FoldLoop FindFloatFoldLoop(Reduction reduction, FoldTerm term, DataType type);

// Folds any set of axes, a group of neighbouring axes at a time.
class Folder {
 public:
  Folder(Reduction reduction, FoldTerm term, DataType type,
         absl::Span<const int64_t> dims, const onnx::AxisSet& axes);

  absl::Status Run(const void* input, void* output,
                   const KernelContext& context) const;

 private:
  struct Pass {
    FoldLoop loop;
    AxisView view;
    // How many results each length is folded to.
    int64_t pieces;
  };

  void RunPass(const Pass& pass, const void* input, void* output,
               ThreadPool& threads) const;

  DataType type_;
  int64_t width_;
  absl::InlinedVector<Pass, 2> passes_;
};

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_FOLD_H_
