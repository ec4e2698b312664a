// RaggedGather. At every level, the part of a ragged tensor that one index
// picks is a single range, so the output is those ranges end to end.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "graph/base/out_of_memory.h"
#include "graph/kernel.h"
#include "op_impl/common/elements.h"
#include "op_impl/indexing/ragged.h"
#include "op_impl/indexing/registration.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace indexing {
namespace {

// The inputs and outputs, by level. Level `levels` is the values.
struct RaggedGatherPorts {
  explicit RaggedGatherPorts(KernelContext& context)
      : context(context),
        levels(context.num_inputs() - 2),
        values(context.input(levels)),
        indices(context.input(levels + 1)),
        value_size(ProductOf(values.dims().subspan(1))),
        num_rows(EntriesOf(0)),
        lookups(AxisLookups({&num_rows, 1}, indices, 0, 0, GePolicy(context))) {
  }

  int64_t EntriesOf(int level) const {
    return context.input(level).dim(0) - (level < levels ? 1 : 0);
  }
  DataType splits_type() const { return context.input(0).dtype(); }

  // `totals` has the number of entries that each level of splits covers.
  absl::Status AllocateOutputs(absl::Span<const int64_t> totals) {
    int64_t rows = 1;
    const int rank = indices.rank();
    // The index dims but the last become splits of even steps.
    for (int i = 0; i + 1 < rank; ++i) {
      rows *= indices.dim(i);
      int64_t last = 0;
      OPFORGE_RETURN_IF_ERROR(
          AddToSplit(splits_type(), rows * indices.dim(i + 1), last));
      OPFORGE_ASSIGN_OR_RETURN(Tensor * splits,
                               context.Allocate(i, {rows + 1}));
      for (int64_t j = 0; j <= rows; ++j) {
        SetInt(*splits, j, j * indices.dim(i + 1));
      }
    }
    outputs.resize(levels + 1);
    for (int level = rank == 0 ? 1 : 0; level < levels; ++level) {
      rows = level == 0 ? lookups.count : totals[level - 1];
      OPFORGE_ASSIGN_OR_RETURN(outputs[level],
                               context.Allocate(level + rank - 1, {rows + 1}));
      SetInt(*outputs[level], 0, 0);
    }
    Sizes dims(values.dims().begin(), values.dims().end());
    dims[0] = totals.back();
    OPFORGE_ASSIGN_OR_RETURN(outputs[levels],
                             context.Allocate(levels + rank - 1, dims));
    return absl::OkStatus();
  }

  KernelContext& context;
  const int levels;
  const Tensor& values;
  const Tensor& indices;
  // Elements in each of the flat values.
  const int64_t value_size;
  const int64_t num_rows;
  const Lookups lookups;
  // Null at level 0 for a scalar index, which removes that level.
  absl::InlinedVector<Tensor*, 4> outputs;
};

Range RowOf(int64_t slice) {
  return slice == kNoSlice ? Range{0, 0} : Range{slice, slice + 1};
}

// Checks all that will be read, in order, and gives the totals.
absl::StatusOr<Sizes> CheckRaggedGather(const RaggedGatherPorts& ports) {
  OPFORGE_RETURN_IF_ERROR(CheckIndices(ports.lookups));
  Sizes totals(ports.levels);
  for (int64_t i = 0; i < ports.lookups.count; ++i) {
    Range range = RowOf(SliceOf(ports.lookups, i));
    for (int level = 0; level < ports.levels; ++level) {
      OPFORGE_ASSIGN_OR_RETURN(range, CheckSplits(ports.context, level, range,
                                                  ports.EntriesOf(level + 1)));
      OPFORGE_RETURN_IF_ERROR(
          AddToSplit(ports.splits_type(), range.size(), totals[level]));
    }
  }
  return totals;
}

absl::Status ReferenceRaggedGather(KernelContext& context) {
  RaggedGatherPorts ports(context);
  OPFORGE_ASSIGN_OR_RETURN(const Sizes totals, CheckRaggedGather(ports));
  OPFORGE_RETURN_IF_ERROR(ports.AllocateOutputs(totals));
  // How many entries each level has so far.
  Sizes done(ports.levels + 1);
  for (int64_t i = 0; i < ports.lookups.count; ++i) {
    Range range = RowOf(SliceOf(ports.lookups, i));
    for (int level = 0; level < ports.levels; ++level) {
      const Tensor& splits = context.input(level);
      const int64_t rows = level == 0 ? 1 : range.size();
      const int64_t first = splits.IntAt(range.begin);
      for (int64_t j = 1; j <= rows && ports.outputs[level] != nullptr; ++j) {
        const int64_t end = splits.IntAt(std::min(range.begin + j, range.end));
        SetInt(*ports.outputs[level], done[level] + j,
               done[level + 1] + end - first);
      }
      done[level] += rows;
      range = range.size() == 0 ? Range{0, 0}
                                : Range{first, splits.IntAt(range.end)};
    }
    CopyElements(ports.values, range.begin * ports.value_size,
                 *ports.outputs.back(), done.back() * ports.value_size,
                 range.size() * ports.value_size);
    done.back() += range.size();
  }
  return absl::OkStatus();
}

// Works in two passes over chunks of the indices. The first finds each index's
// range at every level, which sizes the outputs; the second writes them.
template <typename Split>
class RaggedGatherJob {
 public:
  explicit RaggedGatherJob(KernelContext& context)
      : ports_(context),
        levels_(ports_.levels),
        count_(ports_.lookups.count),
        width_(ports_.value_size * ElementBytes(ports_.values.dtype())),
        // Rows may be long, so even a few indices are worth dividing, unless
        // the whole table is small.
        chunks_(static_cast<int>(std::clamp<int64_t>(
            count_, 1,
            CountTasks(context.threads(),
                       count_ * kIndexWork * levels_ +
                           static_cast<int64_t>(ports_.values.num_bytes()),
                       4)))),
        starts_((chunks_ + size_t{1}) * levels_) {}

  absl::Status Run() {
    std::array<Range, 64> few_ranges;
    std::shared_ptr<void> many_ranges;
    ranges_ = few_ranges.data();
    if (count_ * levels_ > std::ssize(few_ranges)) {
      many_ranges =
          ports_.context.allocator().Allocate(count_ * levels_ * sizeof(Range));
      if (!many_ranges) return OutOfMemory();
      ranges_ = static_cast<Range*>(many_ranges.get());
    }
    const int64_t index_work = count_ * kIndexWork * levels_;
    if (!ForEachChunk(index_work, &RaggedGatherJob::FindRanges)) return Fail();
    for (size_t i = levels_; i < starts_.size(); ++i) {
      if (!AddToSplit(ports_.splits_type(), starts_[i - levels_], starts_[i])
               .ok()) {
        return Fail();
      }
    }
    const absl::Span<const int64_t> totals(StartsOf(chunks_), levels_);
    OPFORGE_RETURN_IF_ERROR(ports_.AllocateOutputs(totals));
    return ForEachChunk(index_work + totals.back() * width_,
                        &RaggedGatherJob::WriteChunk)
               ? absl::OkStatus()
               : Fail();
  }

 private:
  // An index costs a cache miss at each level.
  static constexpr int64_t kIndexWork = 64;

  absl::Status Fail() const {
    return ExplainFailure(CheckRaggedGather(ports_).status());
  }

  bool ForEachChunk(int64_t work, bool (RaggedGatherJob::*pass)(int)) {
    ThreadPool& threads = work < 2 * kMinTaskBytes ? ThreadPool::Inline()
                                                   : ports_.context.threads();
    return RunTasks(threads, chunks_,
                    [&](int chunk) { return (this->*pass)(chunk); });
  }

  // For each level, how many entries the chunks before this one cover.
  int64_t* StartsOf(int64_t chunk) { return starts_.data() + chunk * levels_; }
  // For each index, the entries that its rows of `level` cover.
  Range* RangesOf(int level) const { return ranges_ + level * count_; }
  const Split* SplitsOf(int level) const {
    return ports_.context.input(level).template data<Split>();
  }

  // Maps `rows(i)` through the splits of `level` for each of `indices`.
  template <typename Rows>
  bool Descend(int level, Range indices, int64_t& total, Rows rows) const {
    const Split* splits = SplitsOf(level);
    Range* ranges = RangesOf(level);
    const auto limit = static_cast<uint64_t>(ports_.EntriesOf(level + 1));
    uint64_t sum = 0;
    if (ports_.EntriesOf(level) * int64_t{sizeof(Split)} > kNearBytes) {
      for (int64_t i = indices.begin; i < indices.end; ++i) {
        __builtin_prefetch(splits + rows(i).begin);
        __builtin_prefetch(splits + rows(i).end);
      }
    }
    for (int64_t i = indices.begin; i < indices.end; ++i) {
      const Range parent = rows(i);
      const int64_t keep = parent.size() == 0 ? 0 : -1;
      const Range range = {splits[parent.begin] & keep,
                           splits[parent.end] & keep};
      const auto end = static_cast<uint64_t>(range.end);
      if (static_cast<uint64_t>(range.begin) > end || end > limit) return false;
      ranges[i] = range;
      sum += range.size();
    }
    // A block's sum cannot overflow: no tensor has 2^54 entries.
    return !__builtin_add_overflow(total, sum, &total);
  }

  bool FindRanges(int chunk) {
    const Range indices = Share(count_, chunks_, chunk);
    int64_t* totals = StartsOf(chunk + 1);
    alignas(64) std::array<int64_t, kBlockSize> slices;
    for (int64_t begin = indices.begin; begin < indices.end;
         begin += kBlockSize) {
      const Range block = {begin, std::min(begin + kBlockSize, indices.end)};
      bool good =
          ResolveSlices(ports_.lookups, begin, block.size(), slices.data())
              ? Descend(0, block, totals[0],
                        [&](int64_t i) {
                          const int64_t row = slices[i - begin];
                          return Range{row, row + 1};
                        })
              : ports_.lookups.policy.ignores_bad &&
                    Descend(0, block, totals[0], [&](int64_t i) {
                      return RowOf(slices[i - begin]);
                    });
      for (int level = 1; good && level < levels_; ++level) {
        const Range* parents = RangesOf(level - 1);
        good = Descend(level, block, totals[level],
                       [parents](int64_t i) { return parents[i]; });
      }
      if (!good) return false;
    }
    return true;
  }

  void WriteOuterSplits(int chunk, Range indices) {
    if (ports_.outputs[0] == nullptr) return;
    auto* splits = ports_.outputs[0]->template mutable_data<Split>();
    const Range* ranges = RangesOf(0);
    int64_t end = StartsOf(chunk)[0];
    for (int64_t i = indices.begin; i < indices.end; ++i) {
      end += ranges[i].size();
      splits[i + 1] = static_cast<Split>(end);
    }
  }

  bool WriteChunk(int chunk) {
    const Range indices = Share(count_, chunks_, chunk);
    const int64_t* starts = StartsOf(chunk);
    const int64_t* ends = StartsOf(chunk + 1);
    WriteOuterSplits(chunk, indices);
    for (int level = 1; level < levels_; ++level) {
      auto* to = ports_.outputs[level]->template mutable_data<Split>();
      if (!JoinSplits(ports_.context.input(level).template elements<Split>(),
                      absl::MakeConstSpan(RangesOf(level - 1) + indices.begin,
                                          indices.size()),
                      static_cast<Split>(starts[level]),
                      absl::MakeSpan(to + starts[level - 1] + 1,
                                     to + ends[level - 1] + 1))) {
        return false;
      }
    }
    const Range* ranges = RangesOf(levels_ - 1);
    const std::byte* values = ports_.values.data();
    const int64_t width = width_;
    const auto bytes = static_cast<int64_t>(ports_.values.num_bytes());
    std::byte* to = ports_.outputs.back()->mutable_data();
    RunWriter writer(to + starts[levels_ - 1] * width,
                     {.from_end = values + bytes,
                      .to_end = to + ends[levels_ - 1] * width,
                      .prefetch = bytes > kNearBytes});
    for (int64_t i = indices.begin; i < indices.end; ++i) {
      writer.Append(values + ranges[i].begin * width, ranges[i].size() * width);
    }
    return true;
  }

  RaggedGatherPorts ports_;
  const int levels_;
  const int64_t count_;
  const int64_t width_;
  const int chunks_;
  absl::InlinedVector<int64_t, 16> starts_;
  Range* ranges_ = nullptr;
};

absl::Status TunedRaggedGather(KernelContext& context) {
  if (!IsPlainBytes(context.input(context.num_inputs() - 2).dtype())) {
    return ReferenceRaggedGather(context);
  }
  return context.input(0).dtype() == DT_INT32
             ? RaggedGatherJob<int32_t>(context).Run()
             : RaggedGatherJob<int64_t>(context).Run();
}

}  // namespace
}  // namespace indexing

namespace ge_ops {
REG_KERNEL(RaggedGather, indexing::Tuned(indexing::TunedRaggedGather));
REG_KERNEL(RaggedGather, indexing::Reference(indexing::ReferenceRaggedGather));
}  // namespace ge_ops

}  // namespace opforge
