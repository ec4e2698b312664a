// RaggedRange.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "graph/kernel.h"
#include "op_impl/common/elements.h"
#include "op_impl/indexing/ragged.h"
#include "op_impl/indexing/registration.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace indexing {
namespace {

// A vector, or a scalar that serves every row.
template <typename T>
struct PerRow {
  explicit PerRow(const Tensor& tensor)
      : elements(tensor.data<T>()), mask(tensor.rank() == 0 ? 0 : -1) {}
  T operator[](int64_t row) const { return elements[row & mask]; }

  const T* elements;
  int64_t mask;
};

// -1 where the range has no end. One that is too long for int64 saturates.
template <typename T>
[[gnu::always_inline]] inline int64_t RangeLength(T start, T limit, T delta) {
  constexpr int64_t kLongest = std::numeric_limits<int64_t>::max();
  if (delta == 0) return -1;
  if constexpr (std::is_integral_v<T>) {
    const auto low = static_cast<uint64_t>(delta > 0 ? start : limit);
    const auto high = static_cast<uint64_t>(std::max(start, limit));
    const uint64_t step = delta > 0 ? delta : 0 - static_cast<uint64_t>(delta);
    const uint64_t span = high - low;
    return static_cast<int64_t>(std::min<uint64_t>(
        step == 1 ? span : span / step + (span % step != 0 ? 1 : 0), kLongest));
  } else {
    if ((delta > 0 && limit < start) || (delta < 0 && limit > start)) return 0;
    const T length = std::ceil(std::abs((limit - start) / delta));
    if (!std::isfinite(length)) return -1;
    return length < static_cast<T>(0x1p62) ? static_cast<int64_t>(length)
                                           : kLongest;
  }
}

// Integers wrap, since the step after a row's last value may overflow.
template <typename T>
using RangeMath =
    typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                std::type_identity<T>>::type;

constexpr int kGroup = 16;

// Writes whole groups of values, at least one, so it may pass `end`.
template <typename T>
[[gnu::always_inline]] inline void FillGroups(T value, T delta, T* to,
                                              const T* end) {
  if constexpr (std::is_integral_v<T>) {
    using Vector [[gnu::vector_size(16)]] = T;
    constexpr int kLanes = sizeof(Vector) / sizeof(T);
    Vector next;
#pragma GCC unroll 4
    for (int i = 0; i < kLanes; ++i) next[i] = value + i * delta;
    do {
#pragma GCC unroll 8
      for (int i = 0; i < kGroup; i += kLanes, to += kLanes) {
        std::memcpy(to, &next, sizeof(next));
        next += kLanes * delta;
      }
    } while (to < end);
  } else {
    do {
#pragma GCC unroll 16
      for (int i = 0; i < kGroup; ++i, value += delta) *to++ = value;
    } while (to < end);
  }
}

template <typename T, typename Split>
class RaggedRangeJob {
 public:
  explicit RaggedRangeJob(KernelContext& context)
      : context_(context),
        starts_(context.input(0)),
        limits_(context.input(1)),
        deltas_(context.input(2)) {}

  absl::Status Run(bool tuned) {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * splits, context_.Allocate(0));
    rows_ = splits->num_elements() - 1;
    splits_ = splits->mutable_data<Split>();
    OPFORGE_RETURN_IF_ERROR(WriteSplits(splits->dtype()));
    const int64_t total = splits_[rows_];
    OPFORGE_ASSIGN_OR_RETURN(Tensor * values, context_.Allocate(1, {total}));
    values_ = values->mutable_data<RangeMath<T>>();
    if (!tuned) {
      for (int64_t row = 0; row < rows_; ++row) FillRow(row);
      return absl::OkStatus();
    }
    const int tasks = CountTasks(context_.threads(), total * sizeof(T));
    const auto row_at = [&](int64_t position) {
      return std::lower_bound(splits_, splits_ + rows_, position) - splits_;
    };
    RunTasks(context_.threads(), tasks, [&](int task) {
      const Range share = Share(total, tasks, task);
      FillRows({row_at(share.begin), row_at(share.end)});
      return true;
    });
    return absl::OkStatus();
  }

 private:
  absl::Status WriteSplits(DataType dtype) const {
    const RaggedRangeJob job = *this;
    int64_t total = 0;
    job.splits_[0] = 0;
    for (int64_t row = 0; row < job.rows_; ++row) {
      const int64_t length =
          RangeLength(job.starts_[row], job.limits_[row], job.deltas_[row]);
      if (length < 0) {
        return Invalid("row ", row, " has no end: it goes from ", starts_[row],
                       " to ", limits_[row], " by ", deltas_[row]);
      }
      if (length > std::numeric_limits<Split>::max() - total) {
        return SplitsOverflow(dtype);
      }
      total += length;
      job.splits_[row + 1] = static_cast<Split>(total);
    }
    return absl::OkStatus();
  }

  void FillRow(int64_t row) const {
    auto value = static_cast<RangeMath<T>>(starts_[row]);
    for (int64_t i = splits_[row]; i < splits_[row + 1]; ++i) {
      values_[i] = value;
      value += static_cast<RangeMath<T>>(deltas_[row]);
    }
  }

  // Short rows of mixed lengths all take one path, so it is predicted. What
  // they write past their ends, later rows write over.
  void FillRows(Range rows) const {
    const RaggedRangeJob job = *this;
    const int64_t safe_end = int64_t{splits_[rows.end]} - kGroup;
    int64_t row = rows.begin;
    for (; row < rows.end && job.splits_[row + 1] <= safe_end; ++row) {
      FillGroups(static_cast<RangeMath<T>>(job.starts_[row]),
                 static_cast<RangeMath<T>>(job.deltas_[row]),
                 job.values_ + job.splits_[row],
                 job.values_ + job.splits_[row + 1]);
    }
    for (; row < rows.end; ++row) job.FillRow(row);
  }

  KernelContext& context_;
  PerRow<T> starts_;
  PerRow<T> limits_;
  PerRow<T> deltas_;
  int64_t rows_ = 0;
  Split* splits_ = nullptr;
  RangeMath<T>* values_ = nullptr;
};

template <typename T>
absl::Status RaggedRangeOf(KernelContext& context, bool tuned) {
  return context.output_type(0).dtype == DT_INT32
             ? RaggedRangeJob<T, int32_t>(context).Run(tuned)
             : RaggedRangeJob<T, int64_t>(context).Run(tuned);
}

template <bool kTuned>
absl::Status RaggedRange(KernelContext& context) {
  switch (context.input(0).dtype()) {
    case DT_INT32:
      return RaggedRangeOf<int32_t>(context, kTuned);
    case DT_INT64:
      return RaggedRangeOf<int64_t>(context, kTuned);
    case DT_FLOAT:
      return RaggedRangeOf<float>(context, kTuned);
    default:
      return RaggedRangeOf<double>(context, kTuned);
  }
}

}  // namespace
}  // namespace indexing

namespace ge_ops {
REG_KERNEL(RaggedRange, indexing::Tuned(indexing::RaggedRange<true>));
REG_KERNEL(RaggedRange, indexing::Reference(indexing::RaggedRange<false>));
}  // namespace ge_ops

}  // namespace opforge
