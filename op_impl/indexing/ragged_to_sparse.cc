// RaggedTensorToSparse.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/elements.h"
#include "op_impl/indexing/partitions.h"
#include "op_impl/indexing/registration.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace indexing {
namespace {

// Writes the coordinates of every element.
class CoordinateLister {
 public:
  CoordinateLister(const Partitions& levels, absl::Span<const int64_t> inner,
                   Tensor& output)
      : levels_(levels),
        inner_(inner),
        value_size_(ProductOf(inner)),
        count_(output.dim(0)),
        rank_(output.dim(1)),
        output_(output.mutable_data<int64_t>()) {}

  void ListPlainly() const {
    for (int64_t i = 0; i < count_; ++i) Locate(i, output_ + i * rank_);
  }

  // Searches only for the first element of each innermost row.
  void List(ThreadPool& threads) {
    dense_coordinates_.resize(value_size_ * rank_);
    for (int64_t i = 0; i < value_size_; ++i)
      LocateInValue(i, &dense_coordinates_[i * rank_]);
    const int tasks = CountTasks(threads, count_ * rank_ * 8);
    RunTasks(threads, tasks, [&](int task) {
      const Range values = Share(count_ / value_size_, tasks, task);
      if (values.size() > 0) ListValues(values);
      return true;
    });
  }

 private:
  // The row of `level` that holds `entry`.
  int64_t RowHolding(size_t level, int64_t entry) const {
    const Partition& partition = levels_[level];
    return std::upper_bound(partition.splits + partition.rows.begin,
                            partition.splits + partition.rows.end, entry) -
           partition.splits - 1;
  }

  // Sets the dense coordinates, and gives the number of the value.
  int64_t LocateInValue(int64_t element, int64_t* coordinates) const {
    for (size_t i = inner_.size(); i-- > 0; element /= inner_[i]) {
      coordinates[levels_.size() + 1 + i] = element % inner_[i];
    }
    return element;
  }

  void Locate(int64_t element, int64_t* coordinates) const {
    int64_t entry =
        levels_.back().entries.begin + LocateInValue(element, coordinates);
    for (size_t level = levels_.size(); level-- > 0;) {
      const int64_t row = RowHolding(level, entry);
      coordinates[level + 1] = entry - levels_[level].splits[row];
      entry = row;
    }
    coordinates[0] = entry;
  }

  // `values` counts from the first flat value in use.
  void ListValues(Range values) const {
    const Partition* levels = levels_.data();
    const size_t depth = levels_.size();
    const int64_t first = levels_.back().entries.begin;
    const int64_t end = first + values.end;
    int64_t* to = output_ + values.begin * value_size_ * rank_;
    const int64_t* const limit = output_ + values.end * value_size_ * rank_;
    // The entry of each level that the next value lies in.
    Sizes path_storage(depth + 1);
    int64_t* path = path_storage.data();
    path[depth] = first + values.begin;
    for (size_t level = depth; level-- > 0;) {
      path[level] = RowHolding(level, path[level + 1]);
    }
    Sizes coordinates_storage(rank_);
    int64_t* coordinates = coordinates_storage.data();
    while (path[depth] < end) {
      for (size_t level = depth; level-- > 0;) {
        const int64_t* splits = levels[level].splits;
        int64_t row = path[level];
        while (splits[row + 1] <= path[level + 1]) ++row;
        path[level] = row;
        coordinates[level + 1] = path[level + 1] - splits[row];
      }
      coordinates[0] = path[0];
      const int64_t row_end =
          std::min(end, levels[depth - 1].splits[path[depth - 1] + 1]);
      to = ListRow(coordinates, row_end - path[depth], to, limit);
      path[depth] = row_end;
    }
  }

  // Lists `size` values from `coordinates` on, all in one innermost row.
  int64_t* ListRow(const int64_t* coordinates, int64_t size, int64_t* to,
                   const int64_t* limit) const {
    switch (rank_) {
      case 2:
        return ListRowOfRank<2>(coordinates, size, to, limit);
      case 3:
        return ListRowOfRank<3>(coordinates, size, to, limit);
      case 4:
        return ListRowOfRank<4>(coordinates, size, to, limit);
      default:
        return ListRowOfRank<0>(coordinates, size, to, limit);
    }
  }

  // `kRank` is 0 where it is not known at compile time.
  template <int kRank>
  int64_t* ListRowOfRank(const int64_t* coordinates, int64_t size, int64_t* to,
                         const int64_t* limit) const {
    const int64_t rank = kRank > 0 ? kRank : rank_;
    if constexpr (kRank > 0) {
      if (inner_.empty())
        return ListScalars<kRank>(coordinates, size, to, limit);
    }

    const auto ragged = static_cast<int64_t>(levels_.size());
    const int64_t* const first = dense_coordinates_.data();
    const int64_t* const last = first + value_size_ * rank;
    for (int64_t value = 0; value < size; ++value) {
      for (const int64_t* dense = first; dense < last; dense += rank) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < rank; ++i) {
          *to++ = dense[i] + coordinates[i] + (i == ragged ? value : 0);
        }
      }
    }
    return to;
  }

  // Writes whole groups where there is room, so that short rows of mixed
  // lengths take one path. Later rows write over the excess.
  template <int kRank>
  static int64_t* ListScalars(const int64_t* coordinates, int64_t size,
                              int64_t* to, const int64_t* limit) {
    constexpr int kGroup = 8;
    std::array<int64_t, kRank> next;
#pragma GCC unroll 4
    for (int i = 0; i < kRank; ++i) next[i] = coordinates[i];
    int64_t* const end = to + size * kRank;
    const auto write = [&] {
#pragma GCC unroll 4
      for (const int64_t coordinate : next) *to++ = coordinate;
      ++next.back();
    };
    if (limit - end >= int64_t{kGroup} * kRank) {
      while (to < end) {
#pragma GCC unroll 8
        for (int i = 0; i < kGroup; ++i) write();
      }
    }
    while (to < end) write();
    return end;
  }

  const Partitions& levels_;
  absl::Span<const int64_t> inner_;
  int64_t value_size_;
  int64_t count_;
  int64_t rank_;
  int64_t* output_;
  // Of each element of one value, with zeros for the ragged dims.
  Sizes dense_coordinates_;
};

template <bool kTuned>
absl::Status RaggedToSparse(KernelContext& context) {
  const PortRange splits = context.node().InputRange(0);
  const Tensor& values = context.input(splits.end());
  const absl::Span<const int64_t> inner = values.dims().subspan(1);
  OPFORGE_ASSIGN_OR_RETURN(const Partitions levels,
                           ReadPartitions(context, splits, {}, values.dim(0)));
  const int64_t rank = splits.count + values.rank();
  OPFORGE_ASSIGN_OR_RETURN(Tensor * shape, context.Allocate(2, {rank}));
  auto* size = shape->mutable_data<int64_t>();
  *size++ = levels[0].rows.size();
  for (const Partition& level : levels) *size++ = level.longest_row;
  std::copy(inner.begin(), inner.end(), size);

  const Range used = levels.back().entries;
  const int64_t count = used.size() * ProductOf(inner);
  if (kTuned && count == values.num_elements()) {
    OPFORGE_ASSIGN_OR_RETURN(Tensor flat, values.Reshaped({count}));
    context.SetOutput(1, std::move(flat));
  } else {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * flat, context.Allocate(1, {count}));
    CopyElements(values, used.begin * ProductOf(inner), *flat, 0, count);
  }

  OPFORGE_ASSIGN_OR_RETURN(Tensor * indices,
                           context.Allocate(0, {count, rank}));
  CoordinateLister lister(levels, inner, *indices);
  if (kTuned && count > 0) {
    lister.List(context.threads());
  } else {
    lister.ListPlainly();
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace indexing

namespace ge_ops {
REG_KERNEL(RaggedTensorToSparse,
           indexing::Tuned(indexing::RaggedToSparse<true>));
REG_KERNEL(RaggedTensorToSparse,
           indexing::Reference(indexing::RaggedToSparse<false>));
}  // namespace ge_ops

}  // namespace opforge
