#ifndef OPFORGE_OP_IMPL_MATH_AXIS_TILES_H_
#define OPFORGE_OP_IMPL_MATH_AXIS_TILES_H_

// For ops that take a statistic along an axis, such as the maximum, and then go
// over the same elements again. They work a tile at a time, so that the second
// pass finds the elements in the cache.

#include <algorithm>
#include <array>
#include <cstdint>

#include "op_impl/common/fold.h"
#include "op_impl/common/loop_nest.h"
#include "op_impl/common/vectorized.h"

namespace opforge {
inline namespace kernels {

inline constexpr int64_t kTileStatistics = 1024;

// One for each row and column of a tile, at `row * view.inner + column`.
template <typename T>
using Statistics = std::array<T, kTileStatistics>;

struct AxisTile {
  int64_t num_statistics() const {
    return (view.outer - 1) * view.inner + columns;
  }

  // The flat positions of its first element, and of its first statistic.
  int64_t first;
  int64_t first_statistic;
  AxisView view;
  // How many of each `view.inner` it has: all, unless it has a single row.
  int64_t columns;
};

// `whole` is not empty. `work` is what an element costs, in bytes.
template <typename Visit>
void ForEachTile(const AxisView& whole, ThreadPool& threads, int64_t work,
                 const Visit& visit) {
  constexpr int64_t kTileElements = 4096;
  const int64_t row_size = whole.length * whole.inner;
  const int64_t most_rows = std::max<int64_t>(
      std::min(kTileStatistics / whole.inner, kTileElements / row_size), 1);
  ForEachBlock(
      {{whole.outer, {row_size, whole.inner}}, {whole.inner, {1, 1}}}, threads,
      whole.length * work, [&](const Block& block) {
        const int64_t rows = block.columns.size == whole.inner ? most_rows : 1;
        for (int64_t row = 0; row < block.rows.size; row += rows) {
          for (int64_t i = 0; i < block.columns.size; i += kTileStatistics) {
            const Offsets at = block.rows.Advance(block.origin, row);
            visit(AxisTile{at[0] + i,
                           at[1] + i,
                           {std::min(rows, block.rows.size - row), whole.length,
                            whole.inner},
                           std::min(kTileStatistics, block.columns.size - i)});
          }
        }
      });
}

// Sets each `y` of a tile to `Operation::Of(x, a, b)`, where `a` and `b` are
// its statistics. `x` and `y` point at the tile, and may be the same.
template <typename Operation, typename T>
void ApplyStatistics(const T* x, const T* a, const T* b, T* y,
                     const AxisTile& tile) {
  const auto [outer, length, inner] = tile.view;
  const int64_t columns = tile.columns;
  for (int64_t row = 0; row < outer; ++row, a += inner, b += inner) {
    if (inner == 1) {
      const T first = *a;
      const T second = *b;
      OPFORGE_INDEPENDENT_TURNS
      for (int64_t i = 0; i < length; ++i)
        y[i] = Operation::Of(x[i], first, second);
      x += length;
      y += length;
      continue;
    }
    for (int64_t line = 0; line < length; ++line, x += inner, y += inner) {
      OPFORGE_INDEPENDENT_TURNS
      for (int64_t i = 0; i < columns; ++i)
        y[i] = Operation::Of(x[i], a[i], b[i]);
    }
  }
}

template <typename T>
using StatisticsLoop = void (*)(const T*, const T*, const T*, T*,
                                const AxisTile&);

// Operations for ApplyStatistics. Most need only one statistic.
struct LessStatistic {
  template <typename T>
  static T Of(T x, T a, T /*b*/) {
    return x - a;
  }
};
struct TimesStatistic {
  template <typename T>
  static T Of(T x, T a, T /*b*/) {
    return x * a;
  }
};

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_MATH_AXIS_TILES_H_
