#ifndef OPFORGE_RUNTIME_CHAINS_CHAIN_CODE_H_
#define OPFORGE_RUNTIME_CHAINS_CHAIN_CODE_H_

// What a chain does for one row, as straight code for no particular processor.
//
// Each instruction gives one value, which is named by its position. That is a
// 64-bit integer, or a vector of 1, 2, 4, 8 or 16 floats. An instruction may
// read just the first lanes of a wider vector. Addresses, dims and constants
// come from a table of arguments, which is filled for each call.

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"

namespace opforge {

// The comments call the operands a, b, c and d.
enum class ChainOp : uint8_t {
  // These give an integer.
  kRow,  // The row at hand, plus `number`.
  kArgument,
  kPointer,    // The argument, plus a times `number`.
  kLoadInt64,  // Loads are from `number` bytes after the pointer a.
  kLoadInt32,
  kAddIntegers,
  kSubtractIntegers,
  kMultiplyIntegers,
  kMinOfIntegers,
  kMaxOfIntegers,
  // Wraps a negative a once. The call fails unless that is below the argument.
  kCheckIndex,
  kTruncate,  // Saturates, and gives 0 for a NaN.

  // These give floats. Where two NaNs meet, arithmetic keeps the left one.
  kLoad,
  kLoadToAllLanes,
  kArgumentToAllLanes,
  kFirstToAllLanes,
  kSwapLanes,  // Lane i gets lane i ^ `number`.
  kToFloat,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kSqrt,
  kFloor,
  kCeil,
  kAndBits,
  kXorBits,
  kGreaterOf,  // a > b ? a : b
  kLesserOf,   // a < b ? a : b
  kIfLess,     // a < b ? c : d
  kIfAtMost,   // a <= b ? c : d
  kIfNan,      // a or b is a NaN ? c : d

  // These give nothing.
  kStore,  // Writes b.
  kPrefetch,
};

inline bool GivesInteger(ChainOp op) { return op < ChainOp::kLoad; }
inline bool GivesValue(ChainOp op) { return op < ChainOp::kStore; }

inline constexpr int kNoValue = -1;
using ChainOperands = std::array<int, 4>;

struct ChainInstruction {
  friend bool operator==(const ChainInstruction&,
                         const ChainInstruction&) = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const ChainInstruction& x) {
    return Hash::combine(std::move(hash), x.op, x.lanes, x.operands, x.number,
                         x.argument);
  }

  ChainOp op;
  int lanes = 1;
  ChainOperands operands = {kNoValue, kNoValue, kNoValue, kNoValue};
  int number = 0;
  // A position in the table of arguments.
  int argument = 0;
};

// Collects instructions, and gives one that comes again its earlier value.
class ChainCode {
 public:
  int Add(const ChainInstruction& instruction);
  int Add(ChainOp op, int lanes, int a, int b = kNoValue, int c = kNoValue,
          int d = kNoValue) {
    return Add({op, lanes, {a, b, c, d}});
  }
  // For an instruction with one operand and a `number`.
  int AddWithNumber(ChainOp op, int lanes, int a, int number,
                    int argument = 0) {
    return Add(
        {op, lanes, {a, kNoValue, kNoValue, kNoValue}, number, argument});
  }

  const ChainInstruction& operator[](int value) const { return code_[value]; }
  int size() const { return static_cast<int>(code_.size()); }

  // The instructions that have an effect, and those that they need.
  std::vector<ChainInstruction> Needed() const;

 private:
  std::vector<ChainInstruction> code_;
  HashMap<ChainInstruction, int> positions_;
};

// A part of the code for a row. Parts share no values.
struct ChainSection {
  std::vector<ChainInstruction> code;
  // If not -1, the part is run only for the rows below this argument.
  int limit = -1;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_CHAIN_CODE_H_
