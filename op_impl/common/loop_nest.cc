#include "op_impl/common/loop_nest.h"

#include <algorithm>

namespace opforge {
inline namespace kernels {
namespace {

void WalkBlocks(const Loop* loops, size_t depth, const Offsets& origin,
                absl::FunctionRef<void(const Block&)> visit) {
  if (depth <= 2) {
    visit({origin, depth == 2 ? loops[0] : Loop(),
           depth > 0 ? loops[depth - 1] : Loop()});
    return;
  }
  for (int64_t turn = 0; turn < loops->size; ++turn) {
    WalkBlocks(loops + 1, depth - 1, loops->Advance(origin, turn), visit);
  }
}

// The outermost loop that is long enough to share evenly, or else the longest.
int LoopToShare(absl::Span<const Loop> nest, int64_t num_threads) {
  int longest = 0;
  for (int i = 0; i < static_cast<int>(nest.size()); ++i) {
    if (nest[i].size % num_threads == 0 || nest[i].size >= 4 * num_threads)
      return i;
    if (nest[i].size > nest[longest].size) longest = i;
  }
  return longest;
}

}  // namespace

void AddLoop(LoopNest& nest, const Loop& loop) {
  if (loop.size == 1) return;
  if (!nest.empty() && nest.back().strides == loop.Advance({}, loop.size)) {
    nest.back() = {nest.back().size * loop.size, loop.strides};
  } else {
    nest.push_back(loop);
  }
}

void ForEachOfManyBlocks(absl::Span<const Loop> nest, ThreadPool& threads,
                         int64_t work,
                         absl::FunctionRef<void(const Block&)> visit) {
  if (nest.empty() || CountStreamingTasks(threads, work) == 1)
    return WalkBlocks(nest.data(), nest.size(), {}, visit);
  const int shared = LoopToShare(nest, threads.num_threads());
  const Loop& loop = nest[shared];
  ForEachRange(
      loop.size, threads, work / loop.size, [&](int64_t begin, int64_t end) {
        LoopNest part(nest.begin(), nest.end());
        part[shared].size = end - begin;
        WalkBlocks(part.data(), part.size(), loop.Advance({}, begin), visit);
      });
}

Sizes DenseStrides(absl::Span<const int64_t> dims, int64_t unit) {
  Sizes strides(dims.size());
  for (size_t axis = dims.size(); axis-- > 0; unit *= dims[axis]) {
    strides[axis] = unit;
  }
  return strides;
}

Sizes BroadcastStrides(absl::Span<const int64_t> dims, int rank, int64_t unit) {
  Sizes strides(rank, 0);
  for (size_t back = 1; back <= dims.size(); ++back) {
    const int64_t dim = dims[dims.size() - back];
    if (dim != 1) strides[rank - back] = unit;
    unit *= dim;
  }
  return strides;
}

}  // namespace kernels
}  // namespace opforge
