#include "op_impl/indexing/direct.h"

#include <algorithm>
#include <cstring>

#include "op_impl/indexing/run_cursor.h"
#include "op_impl/indexing/simd.h"

namespace opforge::indexing {
namespace {

// `runs` passes of the innermost loop, or part of one.
struct DirectBlock {
  const std::byte* indices;
  // The dense side is the output of a gather, or the updates of a scatter.
  std::byte* dense;
  std::byte* table;
  int64_t size;
  int64_t runs;
};

// Returns how many lookups it did.
using DirectFunction = int64_t (*)(const Lookups&, const DirectBlock&);

template <int kBytes, bool kGathers>
struct MoveItem {
  static constexpr int64_t kWidth = kBytes;
  static void Apply(std::byte* dense, std::byte* entry) {
    std::memcpy(kGathers ? dense : entry, kGathers ? entry : dense, kBytes);
  }
};

template <typename T, Reduction kReduction>
struct ReduceItem {
  static constexpr int64_t kWidth = sizeof(T);
  static void Apply(std::byte* dense, std::byte* entry) {
    T& old = *reinterpret_cast<T*>(entry);
    old = CombineMostlyNumbers<kReduction>(old,
                                           *reinterpret_cast<const T*>(dense));
  }
};

// With `kLastAxis`, a lookup's slice is just its index.
template <typename Item, typename Index, bool kLastAxis>
int64_t DirectLoop(const Lookups& lookups, const DirectBlock& block) {
  constexpr int64_t kWidth = Item::kWidth;
  const Lookups::Loop outer = lookups.loops[block.runs > 1 ? 1 : 0];
  const auto bound = static_cast<uint64_t>(lookups.bound(0));
  const int64_t stride = kLastAxis ? kWidth : lookups.strides[0] * kWidth;
  const int64_t step = kLastAxis ? 0 : lookups.loops[0].slice_step * kWidth;
  const auto* indices = reinterpret_cast<const Index*>(block.indices);
  std::byte* dense = block.dense;
  std::byte* table = block.table;
  const int64_t size = block.size;
  const int64_t runs = block.runs;
  for (int64_t run = 0; run < runs; ++run) {
    const auto move = [&](int64_t i) {
      const int64_t index = indices[i];
      if (static_cast<uint64_t>(index) >= bound) [[unlikely]]
        return false;
      Item::Apply(dense + i * kWidth, table + i * step + index * stride);
      return true;
    };
    int64_t i = 0;
    for (; i + 4 <= size; i += 4) {
#pragma GCC unroll 4
      for (int j = 0; j < 4; ++j) {
        if (!move(i + j)) return run * size + i + j;
      }
    }
    for (; i < size; ++i) {
      if (!move(i)) return run * size + i;
    }
    indices += outer.tuple_step;
    table += outer.slice_step * kWidth;
    dense += size * kWidth;
  }
  return runs * size;
}

// For a gather of the same few indices in every run: one column at a time.
template <int kBytes>
int64_t GatherColumns(const Lookups& lookups, const DirectBlock& block) {
  const int64_t step = lookups.loops[1].slice_step * kBytes;
  const int64_t row_bytes = block.size * kBytes;
  const int64_t runs = block.runs;
  const bool is_int32 = lookups.indices->dtype() == DT_INT32;
  for (int64_t i = 0; i < block.size; ++i) {
    const int64_t index =
        is_int32 ? reinterpret_cast<const int32_t*>(block.indices)[i]
                 : reinterpret_cast<const int64_t*>(block.indices)[i];
    const int64_t entry =
        ResolveIndex(index, lookups.bound(0), lookups.policy.wraps);
    if (entry == kNoSlice) return 0;
    const std::byte* from = block.table + entry * kBytes;
    std::byte* to = block.dense + i * kBytes;
#pragma GCC unroll 4
    for (int64_t run = 0; run < runs; ++run) {
      std::memcpy(to + run * row_bytes, from + run * step, kBytes);
    }
  }
  return runs * block.size;
}

template <typename Item>
DirectFunction DirectLoopFor(const Lookups& lookups) {
  const bool last_axis =
      lookups.strides[0] == 1 && lookups.loops[0].slice_step == 0;
  if (lookups.indices->dtype() == DT_INT32) {
    return last_axis ? DirectLoop<Item, int32_t, true>
                     : DirectLoop<Item, int32_t, false>;
  }
  return last_axis ? DirectLoop<Item, int64_t, true>
                   : DirectLoop<Item, int64_t, false>;
}

template <bool kGathers, int kBytes = 1>
DirectFunction DirectMove(const Lookups& lookups, int64_t width) {
  if (width == kBytes) {
    const bool repeats_few = kGathers && lookups.loops.size() > 1 &&
                             lookups.loops[1].tuple_step == 0 &&
                             lookups.loops[0].size <= 8;
    return repeats_few ? GatherColumns<kBytes>
                       : DirectLoopFor<MoveItem<kBytes, kGathers>>(lookups);
  }
  if constexpr (kBytes < 16)
    return DirectMove<kGathers, 2 * kBytes>(lookups, width);
  return nullptr;
}

template <typename T>
DirectFunction DirectReduce(const Lookups& lookups, Reduction reduction) {
  switch (reduction) {
    case Reduction::kAdd:
      return DirectLoopFor<ReduceItem<T, Reduction::kAdd>>(lookups);
    case Reduction::kMin:
      return DirectLoopFor<ReduceItem<T, Reduction::kMin>>(lookups);
    case Reduction::kMax:
      return DirectLoopFor<ReduceItem<T, Reduction::kMax>>(lookups);
    default:
      return nullptr;
  }
}

// Only the usual types, since each costs build time.
DirectFunction DirectReduce(const Lookups& lookups, DataType dtype,
                            Reduction reduction) {
  switch (dtype) {
    case DT_FLOAT:
      return DirectReduce<float>(lookups, reduction);
    case DT_DOUBLE:
      return DirectReduce<double>(lookups, reduction);
    case DT_INT32:
      return DirectReduce<int32_t>(lookups, reduction);
    case DT_INT64:
      return DirectReduce<int64_t>(lookups, reduction);
    default:
      return nullptr;
  }
}

// The bytes of the table that one index chooses among, or 0 if the lookups are
// not of the kind that is done here.
int64_t ReachOf(const Lookups& lookups, int64_t width) {
  if (lookups.depth != 1 || lookups.indices->dtype() == DT_INT16) return 0;
  const int64_t reach = lookups.bound(0) * lookups.strides[0] * width;
  return reach <= kNearBytes ? reach : 0;
}

// Calls `before` with where each block will end, in lookups.
template <typename Before>
int64_t RunDirectly(DirectFunction loop, const Lookups& lookups, Range range,
                    int64_t width, std::byte* dense, std::byte* table,
                    Before before) {
  const Lookups::Loop inner = lookups.loops[0];
  const int index_bytes = ElementBytes(lookups.indices->dtype());
  const int64_t runs_per_block = std::max<int64_t>(kBlockSize / inner.size, 1);
  RunCursor cursor(lookups, range.begin);
  int64_t skipped = range.begin % inner.size;
  for (int64_t position = range.begin; position < range.end; skipped = 0) {
    const int64_t left = range.end - position;
    DirectBlock block = {
        .indices =
            lookups.indices->data() + (cursor.tuple() + skipped) * index_bytes,
        .dense = dense + position * width,
        .table = table + (cursor.slice() + skipped * inner.slice_step) * width,
        .size = std::min(left, inner.size - skipped),
        .runs = 1};
    if (block.size == inner.size && left >= runs_per_block * inner.size) {
      block.runs = std::min(runs_per_block, cursor.runs_left());
    }
    before(position + block.size * block.runs);
    const int64_t done = loop(lookups, block);
    position += done;
    if (done < block.size * block.runs) return position - range.begin;
    cursor.Advance(block.runs);
  }
  return range.size();
}

}  // namespace

int64_t GatherDirectly(const Lookups& lookups, Range range, int64_t width,
                       const std::byte* table, std::byte* output) {
  const int64_t reach = ReachOf(lookups, width);
  const int64_t table_bytes = lookups.num_slices * width;
  const bool is_near = table_bytes <= kNearBytes;
  // A large table is passed through one batch at a time. Each is prefetched
  // whole, which pays only if most of its lines are wanted.
  const bool is_dense = lookups.count * kLineBytes >= table_bytes &&
                        reach <= kNearBytes / 8 && lookups.loops.size() > 1 &&
                        lookups.loops[0].slice_step <= 1;
  if (reach == 0 || !(is_near || is_dense)) return 0;
  const DirectFunction loop = DirectMove<true>(lookups, width);
  if (loop == nullptr) return 0;
  const double pace =
      static_cast<double>(table_bytes) / static_cast<double>(lookups.count);
  const auto reached_at = [pace](int64_t position) {
    return static_cast<int64_t>(pace * static_cast<double>(position));
  };
  int64_t fetched = is_near ? table_bytes : reached_at(range.begin);
  return RunDirectly(
      loop, lookups, range, width, output, const_cast<std::byte*>(table),
      [&](int64_t end) {
        const int64_t wanted =
            std::min(table_bytes, reached_at(end) + reach + kStreamAheadBytes);
        for (; fetched < wanted; fetched += kLineBytes)
          __builtin_prefetch(table + fetched);
      });
}

int64_t ScatterDirectly(const Lookups& lookups, Range range, DataType dtype,
                        Reduction reduction, const std::byte* updates,
                        std::byte* table) {
  const int64_t width = lookups.slice_size * ElementBytes(dtype);
  if (ReachOf(lookups, width) == 0) return 0;
  DirectFunction loop = nullptr;
  if (reduction == Reduction::kNone) {
    loop = DirectMove<false>(lookups, width);
  } else if (lookups.slice_size == 1) {
    loop = DirectReduce(lookups, dtype, reduction);
  }
  if (loop == nullptr) return 0;
  return RunDirectly(loop, lookups, range, width,
                     const_cast<std::byte*>(updates), table, [](int64_t) {});
}

}  // namespace opforge::indexing
