// The tuned gather: resolves a block of lookups, then copies its rows.

#include <algorithm>
#include <array>
#include <cstdint>

#include "op_impl/indexing/dense.h"
#include "op_impl/indexing/elements.h"
#include "op_impl/indexing/parallel.h"
#include "op_impl/indexing/simd.h"

namespace opforge::indexing {
namespace {

// Copies the stretches between the bad lookups, and writes zeros for those.
void GatherAroundBad(RowFunction copy, const RowBlock& block) {
  const int64_t* const end = block.slices + block.count;
  for (RowBlock good = block; good.slices < end;) {
    good.count = std::find(good.slices, end, kNoSlice) - good.slices;
    copy(good);
    good.slices += good.count;
    good.to += good.count * block.width;
    if (good.slices == end) break;
    CopyOrZero(nullptr, good.to, block.width);
    ++good.slices;
    good.to += block.width;
  }
}

// `rows` describes the whole gather. False on a bad index that counts.
bool GatherRange(const Lookups& lookups, const RowBlock& rows, Range range) {
  const RowFunction copy = GatherRows(rows.width);
  alignas(64) std::array<int64_t, kBlockSize> slices;
  RowBlock block = rows;
  block.slices = slices.data();
  for (int64_t begin = range.begin; begin < range.end; begin += kBlockSize) {
    block.count = std::min(kBlockSize, range.end - begin);
    block.to = rows.to + begin * rows.width;
    if (ResolveSlices(lookups, begin, block.count, slices.data())) {
      copy(block);
    } else if (lookups.policy.ignores_bad) {
      GatherAroundBad(copy, block);
    } else {
      return false;
    }
  }
  return true;
}

// For a few rows so long that each is worth all the threads.
bool GatherLongRows(const Lookups& lookups, const RowBlock& rows,
                    ThreadPool& threads) {
  for (int64_t i = 0; i < lookups.count; ++i) {
    const int64_t slice = SliceOf(lookups, i);
    if (slice == kNoSlice && !lookups.policy.ignores_bad) return false;
    CopyOrZero(slice == kNoSlice ? nullptr : rows.from + slice * rows.width,
               rows.to + i * rows.width, rows.width, threads);
  }
  return true;
}

}  // namespace

absl::Status Gather(const Lookups& lookups, const Tensor& data, Tensor& output,
                    ThreadPool& threads) {
  if (!IsPlainBytes(data.dtype()) || output.num_elements() == 0) {
    return ReferenceGather(lookups, data, output);
  }
  const int64_t width = lookups.slice_size * ElementBytes(data.dtype());
  const RowBlock rows = {
      .from = data.data(),
      .to = output.mutable_data(),
      .stride = width,
      .width = width,
      .prefetch = width > 16 && lookups.num_slices * width > kNearBytes};
  const int tasks = CountTasks(threads, WorkOf(lookups, width), 4);
  const bool good =
      lookups.count < tasks
          ? GatherLongRows(lookups, rows, threads)
          : RunTasks(threads, tasks, [&](int task) {
              return GatherRange(lookups, rows,
                                 Share(lookups.count, tasks, task));
            });
  return good ? absl::OkStatus() : ExplainFailure(CheckIndices(lookups));
}

absl::Status CheckIndicesQuickly(const Lookups& lookups, ThreadPool& threads) {
  if (lookups.policy.ignores_bad) return absl::OkStatus();
  const int tasks = CountTasks(
      threads, static_cast<int64_t>(lookups.indices->num_bytes()) / 2);
  const bool good = RunTasks(threads, tasks, [&](int task) {
    const Range range = Share(lookups.count, tasks, task);
    alignas(64) std::array<int64_t, kBlockSize> slices;
    for (int64_t begin = range.begin; begin < range.end; begin += kBlockSize) {
      if (!ResolveSlices(lookups, begin,
                         std::min(kBlockSize, range.end - begin),
                         slices.data())) {
        return false;
      }
    }
    return true;
  });
  return good ? absl::OkStatus() : ExplainFailure(CheckIndices(lookups));
}

}  // namespace opforge::indexing
