#ifndef OPFORGE_OP_IMPL_COMMON_LOOP_NEST_H_
#define OPFORGE_OP_IMPL_COMMON_LOOP_NEST_H_

// The index space that the strided copy, the broadcast loop and the reductions
// all walk.

#include <array>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "graph/base/thread_pool.h"
#include "graph/tensors/shape.h"
#include "op_impl/common/parallel.h"

namespace opforge {
inline namespace kernels {

inline constexpr int kMaxInputs = 3;
// One for the output, and then one for each input.
using Offsets = std::array<int64_t, 1 + kMaxInputs>;

struct Loop {
  // `from`, after `count` turns of this loop.
  Offsets Advance(Offsets from, int64_t count) const {
    for (size_t i = 0; i < from.size(); ++i) from[i] += count * strides[i];
    return from;
  }

  int64_t size = 1;
  Offsets strides = {};
};

// Outermost first.
using LoopNest = absl::InlinedVector<Loop, 6>;

// Adds an innermost loop, unless it turns once or continues the last.
void AddLoop(LoopNest& nest, const Loop& loop);

inline int64_t CountTurns(absl::Span<const Loop> nest) {
  int64_t turns = 1;
  for (const Loop& loop : nest) turns *= loop.size;
  return turns;
}

// The two innermost loops, at one turn of the others.
struct Block {
  Offsets origin;
  Loop rows;
  Loop columns;
};

// The part of ForEachBlock that handles deep nests and threads.
void ForEachOfManyBlocks(absl::Span<const Loop> nest, ThreadPool& threads,
                         int64_t work,
                         absl::FunctionRef<void(const Block&)> visit);

// Covers `nest` with blocks. Enough work, at `turn_bytes` of memory a turn, is
// shared among `threads`.
template <typename Visit>
void ForEachBlock(absl::Span<const Loop> nest, ThreadPool& threads,
                  int64_t turn_bytes, const Visit& visit) {
  const int64_t turns = CountTurns(nest);
  if (turns == 0) return;
  if (nest.size() > 2 || CountStreamingTasks(threads, turns * turn_bytes) > 1)
    return ForEachOfManyBlocks(nest, threads, turns * turn_bytes, visit);
  visit(Block{{},
              nest.size() == 2 ? nest.front() : Loop(),
              nest.empty() ? Loop() : nest.back()});
}

// Of a row-major array whose elements are `unit` apart.
Sizes DenseStrides(absl::Span<const int64_t> dims, int64_t unit);
// The same, as seen from a shape of `rank` that it broadcasts to.
Sizes BroadcastStrides(absl::Span<const int64_t> dims, int rank, int64_t unit);

inline int64_t ProductOf(absl::Span<const int64_t> dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product *= dim;
  return product;
}

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_LOOP_NEST_H_
