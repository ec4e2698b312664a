#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "runtime/fusion/pick_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/fusion/pick_rows_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace opforge::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Index>
int64_t PickRowsOfType(const RowKeys& keys, int64_t row, int64_t end,
                       int64_t least, int64_t limit, int64_t* picked) {
  const auto* const index = keys.index.data<Index>();
  const int64_t stride = keys.stride;
  const int64_t wrap = keys.target_rows;
  // The last range is open, and so takes even the greatest key.
  const int64_t most =
      limit == std::numeric_limits<int64_t>::max() ? limit : limit - 1;
  int64_t count = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // Only here is compressing one instruction, and Highway uses that only for
  // 32-bit lanes.
  if constexpr (sizeof(Index) == sizeof(int64_t)) {
    const hn::ScalableTag<int64_t> d;
    const hn::Repartition<uint32_t, decltype(d)> halves;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    auto rows = hn::Iota(d, row);
    for (; stride == 1 && row + lanes <= end; row += lanes) {
      auto key = hn::LoadU(d, index + row);
      key = hn::Add(key, hn::And(hn::BroadcastSignBit(key), hn::Set(d, wrap)));
      const auto inside = hn::Not(hn::Or(hn::Lt(key, hn::Set(d, least)),
                                         hn::Gt(key, hn::Set(d, most))));
      const auto mask =
          hn::MaskFromVec(hn::BitCast(halves, hn::VecFromMask(d, inside)));
      hn::StoreU(hn::BitCast(d, hn::Compress(hn::BitCast(halves, rows), mask)),
                 d, picked + count);
      count += static_cast<int64_t>(hn::CountTrue(d, inside));
      rows = hn::Add(rows, hn::Set(d, lanes));
    }
  }
#endif
  for (; row < end; ++row) {
    int64_t key = index[row * stride];
    key += key < 0 ? wrap : 0;
    picked[count] = row;
    count +=
        static_cast<int64_t>(key >= least) & static_cast<int64_t>(key <= most);
  }
  return count;
}

int64_t PickRowsHere(const RowKeys& keys, int64_t begin, int64_t end,
                     int64_t least, int64_t limit, int64_t* picked) {
  return (keys.index.dtype() == DT_INT64
              ? PickRowsOfType<int64_t>
              : PickRowsOfType<int32_t>)(keys, begin, end, least, limit,
                                         picked);
}

}  // namespace
}  // namespace opforge::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge {
namespace {

// `kWidth` is 0 where the compiler is not told the width.
template <int64_t kWidth>
void PackRowsOfWidth(const std::byte* from, absl::Span<const int64_t> rows,
                     int64_t width, std::byte* to) {
  if (kWidth > 0) width = kWidth;
  for (const int64_t row : rows) {
    std::memcpy(to, from + row * width, width);
    to += width;
  }
}

}  // namespace

HWY_EXPORT(PickRowsHere);

int64_t PickRows(const RowKeys& keys, int64_t begin, int64_t end, int64_t least,
                 int64_t limit, int64_t* picked) {
  return HWY_DYNAMIC_DISPATCH(PickRowsHere)(keys, begin, end, least, limit,
                                            picked);
}

void BalanceRanges(const RowKeys& keys, int parts, std::vector<int64_t>& cuts) {
  constexpr int64_t kSamples = 509;
  std::array<int64_t, kSamples> sample;
  for (int64_t i = 0; i < kSamples; ++i) {
    sample[i] = keys.At(keys.index.dim(0) * i / kSamples);
  }
  cuts.assign(1, std::numeric_limits<int64_t>::min());
  auto* sorted_to = sample.begin();
  for (int part = 1; part < parts; ++part) {
    auto* const cut = sample.begin() + kSamples * part / parts;
    std::nth_element(sorted_to, cut, sample.end());
    cuts.push_back(std::clamp<int64_t>(*cut, 0, keys.target_rows));
    sorted_to = cut;
  }
  cuts.push_back(std::numeric_limits<int64_t>::max());
}

void PackRows(const std::byte* from, absl::Span<const int64_t> rows,
              int64_t width, std::byte* to) {
  switch (width) {
    case 0:
      return;
    case 4:
      return PackRowsOfWidth<4>(from, rows, width, to);
    case 8:
      return PackRowsOfWidth<8>(from, rows, width, to);
    case 16:
      return PackRowsOfWidth<16>(from, rows, width, to);
    case 32:
      return PackRowsOfWidth<32>(from, rows, width, to);
    default:
      return PackRowsOfWidth<0>(from, rows, width, to);
  }
}

}  // namespace opforge
#endif  // HWY_ONCE
