#include <algorithm>
#include <cstdint>

#include "op_impl/math/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/math/product_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "op_impl/common/combine-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opforge {
inline namespace kernels {
namespace HWY_NAMESPACE {
namespace {

constexpr int kRegisters =
    HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) ? 32 : 16;
constexpr int kPanelVectors = kRegisters / 8;
// A tile of the result takes this many registers, and the operands the rest.
constexpr int kTileVectors = kRegisters * 3 / 4;

// This many rows of `a` meet every panel before the next do, and this many rows
// of a panel meet them at once. Both then stay in the core's own cache.
constexpr int64_t kBandRows = 96;
constexpr int64_t kBandDepth = 512;

// Some rows of `a`, and the part of one panel that they meet.
template <typename T>
struct Band {
  const T* a;
  const T* b;
  const T* bias;
  T* c;
  int64_t a_stride;
  int64_t b_stride;
  int64_t c_stride;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  // Whether `c` holds the sums of earlier parts.
  bool continues;
};

// Computes the rows from `row` on, `kRows` at a time, and returns the first row
// that is left over. Each element sums its products in order.
template <int kRows, int kVectors, typename T>
HWY_NOINLINE int64_t MultiplyTiles(const Band<T>& given, int64_t row) {
  const Band<T> band = given;  // No store can change a copy.
  const hn::ScalableTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());
  const int64_t rest = band.columns - (kVectors - 1) * kLanes;
  const auto load = [&](const T* from, int v) HWY_ATTR {
    return v + 1 < kVectors || rest == kLanes
               ? hn::LoadU(d, from + v * kLanes)
               : LoadFirst(d, from + v * kLanes, rest);
  };
  for (; row + kRows <= band.rows; row += kRows) {
    const T* a = band.a + row * band.a_stride;
    T* const c = band.c + row * band.c_stride;
    hn::Vec<decltype(d)> sums[kRows][kVectors];
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(d);
    }
    if (HWY_UNLIKELY(band.continues)) {
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v)
          sums[r][v] = load(c + r * band.c_stride, v);
      }
    }
    const T* b = band.b;
    // The processor's own prefetcher does not follow the rows of a tile well.
    const T* later = a + 2 * kRows * band.a_stride;
    for (const T* end = a + band.depth; a != end; ++a, b += band.b_stride) {
      __builtin_prefetch(later);
      later += kRows;
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r) {
        const auto factor = hn::Set(d, a[r * band.a_stride]);
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v)
          sums[r][v] =
              hn::MulAdd(factor, hn::LoadU(d, b + v * kLanes), sums[r][v]);
      }
    }
    if (band.bias != nullptr) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        const auto bias = load(band.bias, v);
#pragma GCC unroll 8
        for (int r = 0; r < kRows; ++r) sums[r][v] = hn::Add(sums[r][v], bias);
      }
    }
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        T* const to = c + r * band.c_stride + v * kLanes;
        if (v + 1 < kVectors || rest == kLanes) {
          hn::StoreU(sums[r][v], d, to);
        } else {
          StoreFirst(sums[r][v], d, to, rest);
        }
      }
    }
  }
  return row;
}

template <typename T, int kVectors = kPanelVectors>
void MultiplyBand(const Band<T>& band) {
  constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());
  if constexpr (kVectors > 1) {
    if (band.columns <= (kVectors - 1) * kLanes)
      return MultiplyBand<T, kVectors - 1>(band);
  }
  int64_t row =
      MultiplyTiles<std::min(kTileVectors / kVectors, 8), kVectors>(band, 0);
  if (row + 1 < band.rows) row = MultiplyTiles<2, kVectors>(band, row);
  if (row < band.rows) MultiplyTiles<1, kVectors>(band, row);
}

template <typename T>
void MultiplyByPanels(const ProductBlock& block) {
  constexpr int64_t kPanel = kPanelVectors * hn::MaxLanes(hn::ScalableTag<T>());
  const auto* bias = static_cast<const T*>(block.bias);
  for (int64_t row = 0; row < block.m; row += kBandRows) {
    for (int64_t k = 0; k == 0 || k < block.k; k += kBandDepth) {
      const bool adds_bias = bias != nullptr && k + kBandDepth >= block.k;
      for (int64_t column = 0; column < block.n; column += kPanel) {
        MultiplyBand<T>(
            {.a = static_cast<const T*>(block.a) + row * block.k + k,
             .b = static_cast<const T*>(block.b) + k * block.b_row_stride +
                  column / kPanel * block.b_panel_stride,
             .bias = adds_bias ? bias + column : nullptr,
             .c = static_cast<T*>(block.c) + row * block.c_stride + column,
             .a_stride = block.k,
             .b_stride = block.b_row_stride,
             .c_stride = block.c_stride,
             .rows = std::min(kBandRows, block.m - row),
             .depth = std::min(kBandDepth, block.k - k),
             .columns = std::min(kPanel, block.n - column),
             .continues = k > 0});
      }
    }
  }
}

// A panel of one column would waste all lanes but one, so these run along `k`.
template <typename T>
void MultiplyByColumn(const ProductBlock& block) {
  const hn::ScalableTag<T> d;
  const int64_t n = hn::Lanes(d);
  const int64_t k = block.k;
  const auto* a = static_cast<const T*>(block.a);
  const auto* b = static_cast<const T*>(block.b);
  const T bias = block.bias == nullptr ? 0 : *static_cast<const T*>(block.bias);
  for (int64_t row = 0; row < block.m; ++row, a += k) {
    auto even = hn::Zero(d);
    auto odd = even;
    int64_t i = 0;
    for (; i + 2 * n <= k; i += 2 * n) {
      even = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), even);
      odd = hn::MulAdd(hn::LoadU(d, a + i + n), hn::LoadU(d, b + i + n), odd);
    }
    if (i + n <= k) {
      even = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), even);
      i += n;
    }
    if (i < k)
      odd = hn::MulAdd(LoadFirst(d, a + i, k - i), LoadFirst(d, b + i, k - i),
                       odd);
    static_cast<T*>(block.c)[row * block.c_stride] =
        hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd))) + bias;
  }
}

template <typename T>
ProductLoops ProductLoopsOf() {
  constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());
  return {MultiplyByPanels<T>, MultiplyByColumn<T>, kLanes,
          kPanelVectors * kLanes};
}

ProductLoops ProductLoopsHere(DataType type) {
  return type == DT_DOUBLE ? ProductLoopsOf<double>() : ProductLoopsOf<float>();
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace kernels
}  // namespace opforge
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge {
inline namespace kernels {

HWY_EXPORT(ProductLoopsHere);

ProductLoops FindFloatProductLoops(DataType type) {
  return HWY_DYNAMIC_DISPATCH(ProductLoopsHere)(type);
}

}  // namespace kernels
}  // namespace opforge
#endif  // HWY_ONCE
