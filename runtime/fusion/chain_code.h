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
  // These three have no operand.
  kSquare,
  kAbs,
  kRelu,
  // Writes the accumulator to the operand, for a later instruction to read.
  kSave,
};

// No vector has more floats than this.
inline constexpr int64_t kChainLanes = 16;
// No more rows than this are computed at once.
inline constexpr int64_t kChainRegisters = 8;
// A chain reads this many entries past the last of each list of addresses.
inline constexpr int64_t kChainSlack = 32;

struct ChainRows {
  // Where each row starts.
  const int64_t* addresses = nullptr;
  // Whether the rows lie scattered over more than a core's cache holds.
  bool prefetch = false;
};

struct ChainInstruction {
  // What the operand has for each row.
  enum class Kind : uint8_t {
    kRow,
    kNumber,
    // A number for each group of columns, such as a head of attention.
    kGroups,
    // A row and a number, which are multiplied. It is only loaded or added.
    kScaledRow,
  };

  ChainOp op;
  Kind kind = Kind::kRow;
  // Whether the operand is on the left, and the accumulator on the right.
  bool is_reversed = false;
  // Whether the number of a scaled row is on the left of their product.
  bool scales_from_left = false;
  // Which group each kChainLanes columns are in.
  std::vector<int64_t> groups;
  ChainRows operand;
  ChainRows scale;
};

// What becomes of the accumulator at the end.
enum class ChainSink : uint8_t {
  kStore,
  kAdd,
  kMin,
  kMax,
  // Stores kChainLanes sums, each of every kChainLanes-th column, in order. The
  // width is a multiple of that.
  kLaneSums,
};

// Computes `count` rows of `width` floats, at least kChainLanes, in order.
void RunChainCode(absl::Span<const ChainInstruction> code, ChainSink sink,
                  const ChainRows& destination, int64_t count, int64_t width);

// Rows that are `bytes` apart, from `first` on.
struct RowArray {
  const void* first;
  int64_t bytes;
};

// Lists the addresses of the first `count` rows. It may write kChainSlack more.
void ListRows(RowArray rows, int64_t count, int64_t* addresses);

// Lists those of the rows that `count` index tuples name, from the tuple
// `first` on. `bounds` are the dims that they index. False if one is out of
// range.
bool LookUpRows(RowArray rows, const Tensor& index,
                absl::Span<const int64_t> bounds, int64_t first, int64_t count,
                int64_t* addresses);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_CHAIN_CODE_H_
