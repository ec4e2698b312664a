// Reduces bags of float rows with the output row in registers, while the rows
// of later positions are prefetched.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "op_impl/indexing/simd.h"
#include "op_impl/segment/bags.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/segment/bags_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "op_impl/common/combine-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opforge::segment::HWY_NAMESPACE {
namespace {

// SVE's and RISC-V's vectors have no size, so they cannot be kept in an array.
#if HWY_TARGET != HWY_SCALAR && !HWY_ARCH_RVV && \
    !(HWY_ARCH_ARM && HWY_TARGET < HWY_NEON)

namespace hn = hwy::HWY_NAMESPACE;
using indexing::kLineBytes;
using kernels::HWY_NAMESPACE::CombineLanes;
using kernels::HWY_NAMESPACE::kVectorizes;
using kernels::HWY_NAMESPACE::LoadLanes;
using kernels::HWY_NAMESPACE::StoreLanes;

// The most vectors of a row that are reduced at once.
constexpr int kMaxVectors = 8;

// Reduces a tile of one bag at a time: kVectors vectors of kLanes columns each.
template <typename T, Reduction kReduction, bool kWeighted, int kLanes,
          int kVectors>
class TileLoop {
 public:
  static bool Run(const Bags& bags, Range which) {
    const TileLoop loop(bags);
    for (int64_t bag = which.begin; bag < which.end; ++bag) {
      T* const out = bags.output.mutable_data<T>() + bag * loop.width_;
      bool is_done = true;
      for (int64_t first = 0; first < loop.width_; first += kColumns) {
        // The last tile overlaps the one before, so as to end with the row.
        const int64_t column = std::min(first, loop.width_ - loop.columns_);
        is_done &= loop.Reduce(bags.positions[bag], column, out + column);
      }
      if (!is_done && !GeneralBagLoop(bags)(bags, {bag, bag + 1})) return false;
    }
    return true;
  }

 private:
  using Tag = hn::FixedTag<float, kLanes>;
  static constexpr int64_t kColumns = int64_t{kLanes} * kVectors;
  // Far enough to hide the latency of memory, while the tiles that are on their
  // way still fit in the L1 cache.
  static constexpr int64_t kPositionsAhead =
      kColumns * sizeof(T) > 256 ? 32 : 48;

  explicit TileLoop(const Bags& bags)
      : id_type_(bags.ids != nullptr ? bags.ids->dtype() : DT_UNDEFINED),
        ids_(bags.ids != nullptr ? bags.ids->data() : nullptr),
        how_(bags.how),
        table_(bags.table.data<T>()),
        weights_(kWeighted ? bags.weights->data<T>() : nullptr),
        num_rows_(bags.num_rows()),
        wrap_(bags.wraps ? num_rows_ : 0),
        width_(bags.width),
        columns_(std::min(width_, kColumns)),
        prefetch_end_(
            std::cmp_greater(bags.table.num_bytes(), indexing::kNearBytes)
                ? bags.num_positions() - kPositionsAhead
                : 0),
        straddles_((reinterpret_cast<uintptr_t>(table_) | width_ * sizeof(T)) %
                       std::min<int64_t>(kLineBytes, kColumns * sizeof(T)) !=
                   0) {}

  // Where vector `k` starts in a tile. A row that is narrower than the tile
  // still fills over half of it, and its later vectors overlap.
  HWY_INLINE int64_t Offset(int k) const {
    return 2 * k < kVectors ? k * kLanes
                            : std::min<int64_t>(k * kLanes, columns_ - kLanes);
  }

  // The id may be bad, so this computes on integers. A prefetch cannot fault.
  HWY_INLINE void Prefetch(const T* first_tile, uint64_t id) const {
    const uintptr_t start =
        reinterpret_cast<uintptr_t>(first_tile) + id * width_ * sizeof(T);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* tile = reinterpret_cast<const char*>(start);
#pragma GCC unroll 8
    for (int k = 0; k < kVectors; ++k) {
      if (k * sizeof(T) * kLanes % kLineBytes != 0) continue;
      __builtin_prefetch(tile + Offset(k) * sizeof(T));
    }
    if (straddles_) __builtin_prefetch(tile + columns_ * sizeof(T) - 1);
  }

  // `Id` is the type of the ids, or void if there are none. False at a bad id.
  template <typename Id>
  HWY_INLINE bool AddRows(Range bag, const T* first_tile,
                          hn::Vec<Tag>* totals) const {
    const Tag d;
    for (int64_t i = bag.begin; i < bag.end; ++i) {
      uint64_t id = i;
      if constexpr (!std::is_void_v<Id>) {
        if (i < prefetch_end_) {
          Prefetch(first_tile, LoadWord<Id>(ids_, i + kPositionsAhead));
        }
        id = LoadWord<Id>(ids_, i);
        // One unsigned comparison lets all the usual ids through.
        if (HWY_UNLIKELY(id >= num_rows_)) {
          id += wrap_;
          if (id >= num_rows_) return false;
        }
      }
      const T* const row = first_tile + id * width_;
#pragma GCC unroll 8
      for (int k = 0; k < kVectors; ++k) {
        auto elements = LoadLanes(d, row + Offset(k));
        if constexpr (kWeighted) {
          elements = hn::Mul(elements, hn::Set(d, weights_[i]));
        }
        totals[k] = kReduction == Reduction::kAdd
                        ? hn::Add(totals[k], elements)
                        : CombineLanes<kReduction>(totals[k], elements);
      }
    }
    return true;
  }

  // False where the general loop must take over: at a bad id, and at a NaN,
  // whose bits would depend on the order of a plain addition's operands.
  HWY_INLINE bool Reduce(Range bag, int64_t column, T* out) const {
    const Tag d;
    hn::Vec<Tag> totals[kVectors];
    const auto start = hn::Set(d, how_.Start<float>(bag.size()));
#pragma GCC unroll 8
    for (auto& total : totals) total = start;
    bool ids_are_good = false;
    if (id_type_ == DT_INT64) {
      ids_are_good = AddRows<int64_t>(bag, table_ + column, totals);
    } else if (id_type_ == DT_INT32) {
      ids_are_good = AddRows<int32_t>(bag, table_ + column, totals);
    } else {
      ids_are_good = AddRows<void>(bag, table_ + column, totals);
    }
    if (!ids_are_good) return false;
    auto has_nan = hn::FirstN(d, 0);
#pragma GCC unroll 8
    for (int k = 0; k < kVectors; ++k) {
      if (how_.Divides(bag.size())) {
        totals[k] =
            hn::Div(totals[k], hn::Set(d, how_.DivisorOf<float>(bag.size())));
      }
      has_nan = hn::Or(has_nan, hn::IsNaN(totals[k]));
      StoreLanes(totals[k], d, out + Offset(k));
    }
    return hn::AllFalse(d, has_nan);
  }

  DataType id_type_;
  const void* ids_;
  BagReduction how_;
  const T* table_;
  const T* weights_;
  uint64_t num_rows_;
  // What is added to a negative id.
  uint64_t wrap_;
  int64_t width_;
  // In a tile.
  int64_t columns_;
  // The positions before this one have another to prefetch. A small table is
  // in the cache already.
  int64_t prefetch_end_;
  // Whether a tile may end in one more cache line than its size needs.
  bool straddles_;
};

// The smallest tile that covers a row, or else the largest. Rows that are
// narrower than a whole vector take vectors of four lanes.
template <typename T, Reduction kReduction, bool kWeighted = false,
          int kLanes = 4, int kVectors = 1>
BagLoop LoopForWidth(int64_t width) {
  constexpr int kWholeLanes = HWY_LANES(float);
  constexpr int kColumns = kLanes * kVectors;
  if constexpr (kLanes < kWholeLanes && kColumns == kWholeLanes) {
    if (width >= kColumns) {
      return LoopForWidth<T, kReduction, kWeighted, kWholeLanes>(width);
    }
  } else if constexpr (kVectors < kMaxVectors) {
    if (width > kColumns) {
      return LoopForWidth<T, kReduction, kWeighted, kLanes, 2 * kVectors>(
          width);
    }
  }
  return TileLoop<T, kReduction, kWeighted, kLanes, kVectors>::Run;
}

template <typename T>
BagLoop SumLoop(int64_t width) {
  if constexpr (kVectorizes<T, Reduction::kAdd>) {
    return LoopForWidth<T, Reduction::kAdd>(width);
  } else {
    return nullptr;
  }
}

BagLoop VectorBagLoopHere(const Bags& bags) {
  const DataType dtype = bags.table.dtype();
  const Reduction reduction = bags.how.reduction;
  const int64_t width = bags.width;
  if (width < 4) return nullptr;
  if (bags.weights != nullptr) {
    return dtype == DT_FLOAT && reduction == Reduction::kAdd
               ? LoopForWidth<float, Reduction::kAdd, true>(width)
               : nullptr;
  }
  if (reduction == Reduction::kAdd) {
    if (dtype == DT_FLOAT) return SumLoop<float>(width);
    if (dtype == DT_FLOAT16) return SumLoop<Float16>(width);
    if (dtype == DT_BF16) return SumLoop<BFloat16>(width);
  } else if (dtype == DT_FLOAT && reduction == Reduction::kMin) {
    return LoopForWidth<float, Reduction::kMin>(width);
  } else if (dtype == DT_FLOAT && reduction == Reduction::kMax) {
    return LoopForWidth<float, Reduction::kMax>(width);
  }
  return nullptr;
}

#else

BagLoop VectorBagLoopHere(const Bags& /*bags*/) { return nullptr; }

#endif

}  // namespace
}  // namespace opforge::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge::segment {

HWY_EXPORT(VectorBagLoopHere);

BagLoop VectorBagLoop(const Bags& bags) {
  return HWY_DYNAMIC_DISPATCH(VectorBagLoopHere)(bags);
}

}  // namespace opforge::segment
#endif  // HWY_ONCE
