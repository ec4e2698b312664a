#ifndef OPFORGE_OP_IMPL_INDEXING_RUN_CURSOR_H_
#define OPFORGE_OP_IMPL_INDEXING_RUN_CURSOR_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "graph/tensors/shape.h"
#include "op_impl/indexing/lookups.h"

namespace opforge::indexing {

// Steps through the runs of a Lookups, that is, the passes of its innermost
// loop.
class RunCursor {
 public:
  // At the run that holds the lookup at `position`.
  RunCursor(const Lookups& lookups, int64_t position)
      : loops_(lookups.loops.data()), num_loops_(lookups.loops.size()) {
    for (size_t i = 1; i < num_loops_; ++i) {
      position /= loops_[i - 1].size;
      counters_[i] = position % loops_[i].size;
      slice_ += counters_[i] * loops_[i].slice_step;
      tuple_ += counters_[i] * loops_[i].tuple_step;
    }
  }

  // Where the run starts, in the data and in the tuples.
  int64_t slice() const { return slice_; }
  int64_t tuple() const { return tuple_; }
  // Counting this one, before the second loop starts again.
  int64_t runs_left() const {
    return num_loops_ == 1 ? 1 : loops_[1].size - counters_[1];
  }

  // `runs` is at most runs_left().
  void Advance(int64_t runs) {
    for (size_t i = 1; i < num_loops_; ++i, runs = 1) {
      const Lookups::Loop& loop = loops_[i];
      slice_ += runs * loop.slice_step;
      tuple_ += runs * loop.tuple_step;
      counters_[i] += runs;
      if (counters_[i] < loop.size) return;
      counters_[i] = 0;
      slice_ -= loop.size * loop.slice_step;
      tuple_ -= loop.size * loop.tuple_step;
    }
  }

 private:
  const Lookups::Loop* loops_;
  size_t num_loops_;
  int64_t slice_ = 0;
  int64_t tuple_ = 0;
  std::array<int64_t, kMaxRank + 1> counters_;
};

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_RUN_CURSOR_H_
