// The tuned scatter. Threads divide it in one of four ways, all of which give
// each element the result of applying its updates in order.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <numeric>

#include "graph/status.h"
#include "op_impl/common/elements.h"
#include "op_impl/common/parallel.h"
#include "op_impl/indexing/dense.h"
#include "op_impl/indexing/direct.h"
#include "op_impl/indexing/simd.h"
#include "op_impl/indexing/slice_stream.h"

namespace opforge::indexing {
namespace {

constexpr std::array<int64_t, kLinesAhead + kBlockSize> kInOrder = [] {
  std::array<int64_t, kLinesAhead + kBlockSize> positions{};
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}();

// How much of the output to initialize at once, so that it is still in the L1
// cache when its updates come.
constexpr int64_t kBatchGroupBytes = int64_t{16} << 10;
// A thread's share of a row is at least this, or prefetchers waste the rest.
constexpr int64_t kMinColumnBytes = 4096;

// Some of the updates, limited to some of the table.
struct ScatterPart {
  Range lookups;
  Range slices;
  // Bytes of each row.
  Range columns;
  std::byte* table;
  bool prefetch;
};

class ScatterJob {
 public:
  ScatterJob(const Lookups& lookups, const ScatterOperands& operands,
             ThreadPool& threads, Allocator& allocator)
      : lookups_(lookups),
        threads_(threads),
        allocator_(allocator),
        dtype_(operands.output.dtype()),
        reduction_(operands.reduction),
        width_(lookups.slice_size * ElementBytes(dtype_)),
        table_bytes_(lookups.num_slices * width_),
        initial_(operands.data == nullptr ? nullptr : operands.data->data()),
        updates_(operands.updates.data()),
        output_(operands.output.mutable_data()) {}

  // False on a bad index that counts.
  bool Run() const {
    const int64_t work = WorkOf(lookups_, width_);
    const int tasks =
        CountTasks(threads_, work + (initial_ == output_ ? 0 : table_bytes_));
    if (HasBatches(tasks)) return ByBatches(tasks);
    if (tasks == 1 || work < 2 * kMinTaskBytes) return InOrder();

    if (width_ >= tasks * kMinColumnBytes) return ByColumns(tasks);
    if (Regroups() && table_bytes_ <= work / (4 * int64_t{tasks})) {
      const std::shared_ptr<void> copies =
          allocator_.Allocate((tasks - 1) * PaddedTableBytes());
      if (copies) return ByCopies(tasks, static_cast<std::byte*>(copies.get()));
    }
    // Every owner reads every index, which is all the work there is when both
    // the rows and the table are small.
    if (width_ < kNarrowBytes && table_bytes_ <= kNearBytes) return InOrder();
    return ByOwners(tasks);
  }

 private:
  ScatterPart Whole() const {
    return {{0, lookups_.count},
            {0, lookups_.num_slices},
            {0, width_},
            output_,
            table_bytes_ > kNearBytes};
  }

  RowFunction RowsOfWidth(int64_t width) const {
    return reduction_ == Reduction::kNone
               ? OverwriteRows(width)
               : ReduceRows(dtype_, reduction_, width);
  }

  void Initialize(Range slices) const {
    const int64_t offset = slices.begin * width_;
    CopyOrZero(initial_ == nullptr ? nullptr : initial_ + offset,
               output_ + offset, slices.size() * width_);
  }

  bool Apply(ScatterPart part) const {
    if (!part.prefetch && part.slices.size() == lookups_.num_slices &&
        part.columns.size() == width_) {
      part.lookups.begin += ScatterDirectly(lookups_, part.lookups, dtype_,
                                            reduction_, updates_, part.table);
      if (part.lookups.size() == 0) return true;
    }
    const RowFunction apply = RowsOfWidth(part.columns.size());
    const std::byte* const updates = updates_ + part.columns.begin;
    RowBlock block = {.from = updates,
                      .to = part.table + part.columns.begin,
                      .sources = kInOrder.data(),
                      .stride = width_,
                      .width = part.columns.size()};
    const bool drops =
        lookups_.policy.ignores_bad || part.slices.size() < lookups_.num_slices;
    SliceStream stream(lookups_, part.lookups,
                       part.prefetch ? RowsAhead(block.width) : 0,
                       drops ? &part.slices : nullptr);
    while (stream.Next(block)) {
      if (!drops) {
        block.from = updates + stream.first() * width_;
        if (width_ < kNarrowBytes)
          PrefetchAhead(block.from, block.count * width_);
      }
      apply(block);
    }
    return !stream.failed();
  }

  bool InOrder() const {
    CopyOrZero(initial_, output_, table_bytes_, threads_);
    return Apply(Whole());
  }

  // Whether each step of the outermost loop keeps to its own stretch of the
  // table, and there are enough steps to go round.
  bool HasBatches(int tasks) const {
    const Lookups::Loop& outer = lookups_.loops.back();
    return outer.slice_step > 0 && outer.size >= tasks &&
           outer.slice_step >= lookups_.bound(0) * lookups_.strides[0];
  }

  bool ByBatches(int tasks) const {
    const Lookups::Loop& outer = lookups_.loops.back();
    const int64_t per_batch = lookups_.count / outer.size;
    const int64_t batch_bytes = outer.slice_step * width_;
    const int64_t group = std::max<int64_t>(1, kBatchGroupBytes / batch_bytes);
    const int64_t covered = outer.size * outer.slice_step;
    return RunTasks(threads_, tasks, [&](int task) {
      const Range rest = Share(lookups_.num_slices - covered, tasks, task);
      Initialize({covered + rest.begin, covered + rest.end});
      const Range batches = Share(outer.size, tasks, task);
      ScatterPart part = Whole();
      part.prefetch = batch_bytes > kNearBytes;
      for (int64_t begin = batches.begin; begin < batches.end; begin += group) {
        const int64_t end = std::min(begin + group, batches.end);
        Initialize({begin * outer.slice_step, end * outer.slice_step});
        part.lookups = {begin * per_batch, end * per_batch};
        if (!Apply(part)) return false;
      }
      return true;
    });
  }

  // Each task takes a part of every row, so skewed indices cost nothing.
  bool ByColumns(int tasks) const {
    CopyOrZero(initial_, output_, table_bytes_, threads_);
    return RunTasks(threads_, tasks, [&](int task) {
      ScatterPart part = Whole();
      part.columns = Share(width_, tasks, task, kMinColumnBytes / 4);
      return Apply(part);
    });
  }

  // Each task owns a range of the table, and picks out the updates for it.
  bool ByOwners(int tasks) const {
    return RunTasks(threads_, tasks, [&](int task) {
      ScatterPart part = Whole();
      part.slices = Share(lookups_.num_slices, tasks, task);
      part.prefetch = true;
      Initialize(part.slices);
      return Apply(part);
    });
  }

  // Whether applying a value twice is the same as applying it once.
  bool IsIdempotent() const {
    return reduction_ == Reduction::kMin || reduction_ == Reduction::kMax ||
           (dtype_ == DT_BOOL && reduction_ != Reduction::kNone);
  }

  // Whether stretches of the updates can be reduced apart and then merged, to
  // the same bits. Merging would make a half type's signaling NaN quiet.
  bool Regroups() const {
    return IsIdempotent() ? dtype_ != DT_FLOAT16 && dtype_ != DT_BF16
                          : reduction_ == Reduction::kAdd && IsInteger(dtype_);
  }

  int64_t PaddedTableBytes() const { return (table_bytes_ + 127) / 128 * 128; }

  // Each task reduces a stretch of the updates into a table of its own.
  bool ByCopies(int tasks, std::byte* copies) const {
    const auto table = [&](int task) {
      return task == 0 ? output_ : copies + (task - 1) * PaddedTableBytes();
    };
    RunTasks(threads_, tasks, [&](int task) {
      CopyOrZero(task == 0 || IsIdempotent() ? initial_ : nullptr, table(task),
                 table_bytes_);
      return true;
    });
    const bool good = RunTasks(threads_, tasks, [&](int task) {
      ScatterPart part = Whole();
      part.lookups = Share(lookups_.count, tasks, task);
      part.table = table(task);
      return Apply(part);
    });
    return good && RunTasks(threads_, tasks, [&](int task) {
             const Range bytes = Share(table_bytes_, tasks, task, 64);
             for (int other = 1; other < tasks && bytes.size() > 0; ++other) {
               RowsOfWidth(bytes.size())({.from = table(other) + bytes.begin,
                                          .to = output_ + bytes.begin,
                                          .slices = kInOrder.data(),
                                          .sources = kInOrder.data(),
                                          .count = 1,
                                          .stride = bytes.size(),
                                          .width = bytes.size()});
             }
             return true;
           });
  }

  const Lookups& lookups_;
  ThreadPool& threads_;
  Allocator& allocator_;
  DataType dtype_;
  Reduction reduction_;
  int64_t width_;
  int64_t table_bytes_;
  // Null for zeros.
  const std::byte* initial_;
  const std::byte* updates_;
  std::byte* output_;
};

}  // namespace

absl::Status Scatter(const Lookups& lookups, const ScatterOperands& operands,
                     ThreadPool& threads, Allocator& allocator) {
  if (!IsPlainBytes(operands.output.dtype()) ||
      operands.output.num_elements() == 0 || lookups.count == 0) {
    return ReferenceScatter(lookups, operands);
  }
  if (operands.in_place()) {
    OPFORGE_RETURN_IF_ERROR(CheckIndicesQuickly(lookups, threads));
  }
  return ScatterJob(lookups, operands, threads, allocator).Run()
             ? absl::OkStatus()
             : ExplainFailure(CheckIndices(lookups));
}

}  // namespace opforge::indexing
