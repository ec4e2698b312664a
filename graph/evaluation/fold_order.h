#ifndef OPFORGE_GRAPH_EVALUATION_FOLD_ORDER_H_
#define OPFORGE_GRAPH_EVALUATION_FOLD_ORDER_H_

// The order in which neighbouring floats are added up or otherwise folded.
// Kernels and fused code both follow it, and so get the same bits.
//
// The elements are dealt out to lanes, element i to lane i % lanes. Each lane
// is folded in order, and then neighbouring lanes are, in pairs, until one is
// left. That is combined with the identity, which makes a sum of zeros +0.

#include <algorithm>
#include <bit>
#include <cstdint>

namespace opforge {

inline constexpr int64_t kShortFoldLanes = 16;
inline constexpr int64_t kLongFoldLanes = 64;

// The number of lanes for `length` elements.
constexpr int64_t FoldLanes(int64_t length) {
  constexpr int64_t kLongFold = 256;
  if (length >= kLongFold) return kLongFoldLanes;
  return std::min<int64_t>(std::bit_ceil<uint64_t>(length), kShortFoldLanes);
}

}  // namespace opforge

#endif  // OPFORGE_GRAPH_EVALUATION_FOLD_ORDER_H_
