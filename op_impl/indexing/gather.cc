// The tuned gather: resolves a block of lookups, then copies its rows.

#include <algorithm>
#include <cstdint>

#include "op_impl/common/elements.h"
#include "op_impl/common/parallel.h"
#include "op_impl/indexing/dense.h"
#include "op_impl/indexing/direct.h"
#include "op_impl/indexing/simd.h"
#include "op_impl/indexing/slice_stream.h"

namespace opforge::indexing {
namespace {

// Whether to write the output past the cache, which saves reading each line of
// it first. That pays once the rows read and written are more than a typical
// last-level cache keeps.
bool Streams(const Lookups& lookups, int64_t width) {
  constexpr int64_t kCacheBytes = int64_t{24} << 20;
  const int64_t read = std::min(lookups.count * (width + kLineBytes),
                                lookups.num_slices * width);
  return lookups.count * width + read > kCacheBytes;
}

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
  range.begin += GatherDirectly(lookups, range, rows.width, rows.from, rows.to);
  if (range.size() == 0) return true;
  const RowFunction copy = GatherRows(rows.width, Streams(lookups, rows.width));
  SliceStream stream(lookups, range, rows.ahead);
  for (RowBlock block = rows; stream.Next(block);) {
    block.to = rows.to + stream.first() * rows.width;
    if (stream.met_bad()) {
      GatherAroundBad(copy, block);
    } else {
      copy(block);
    }
  }
  return !stream.failed();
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
      .ahead = lookups.num_slices * width > kNearBytes ? RowsAhead(width) : 0,
      .stride = width,
      .width = width};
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
    SliceStream stream(lookups, Share(lookups.count, tasks, task), 0);
    for (RowBlock unused = {}; stream.Next(unused);) {
    }
    return !stream.failed();
  });
  return good ? absl::OkStatus() : ExplainFailure(CheckIndices(lookups));
}

}  // namespace opforge::indexing
