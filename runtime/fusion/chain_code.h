#ifndef OPFORGE_RUNTIME_FUSION_CHAIN_CODE_H_
#define OPFORGE_RUNTIME_FUSION_CHAIN_CODE_H_

// A chain computes a tree of float32 arithmetic on rows, in registers. It reads
// lookups straight from their tables, and may scatter its result.
//
// Its code is for a machine with one accumulator, which holds a row. Thus
// `x[i] * w + y` is: load x[i], multiply by w, add y.

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {

enum class ChainOp : uint8_t {
  kLoad,
  kAdd,
  kMultiply,
  kSubtract,
  kDivide,
  // The rest read no operand.
  kSquare,
  kRelu,
  // Keeps the accumulator for a later operand of the kind kSaved.
  kSave,
};

// How many rows a chain can keep saved at once.
inline constexpr int kMaxSavedRows = 4;
// No vector has more floats, so none straddles two groups of this many.
inline constexpr int64_t kChainLanes = 16;

// Where a chain finds row `i` of something: at `elements + rows[i] * stride`.
struct ChainRows {
  const float* elements = nullptr;
  const int64_t* rows = nullptr;
  int64_t stride = 0;
  // Whether the rows lie scattered over more than a core's cache holds.
  bool prefetch = false;
};

struct ChainInstruction {
  enum class Kind : uint8_t {
    kNone,
    kRow,
    // One number for the whole row.
    kScalar,
    // One number for each group of columns, as for each head of attention.
    kGroups,
    kSaved,
  };

  ChainOp op;
  Kind kind = Kind::kNone;
  // Which saved row it reads or writes.
  int saved = 0;
  // For each kChainLanes columns, the group that they are in.
  std::vector<int64_t> groups;
  ChainRows operand;
  // Whether the operand is on the left, and the accumulator on the right.
  bool is_reversed = false;
};

// What becomes of the accumulator at the end.
enum class ChainSink : uint8_t { kStore, kAdd, kMin, kMax };

// A chain reads this many entries past the last of each list of rows.
inline constexpr int64_t kChainSlack = 32;

// Computes `count` rows of `width` floats, at least kChainLanes, in order.
void RunChainCode(absl::Span<const ChainInstruction> code, ChainSink sink,
                  const ChainRows& destination, int64_t count, int64_t width);

// Turns `count` index tuples, from the tuple `first` on, into row numbers of a
// table whose leading dims are `bounds`. False if one is out of range.
bool ResolveChainRows(const Tensor& index, absl::Span<const int64_t> bounds,
                      int64_t first, int64_t count, int64_t* rows);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_CHAIN_CODE_H_
