#ifndef OPFORGE_GRAPH_DIMS_DIM_H_
#define OPFORGE_GRAPH_DIMS_DIM_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

struct DimExpr;

// A size, or an element of a shape tensor: a constant, an expression over
// symbols, or unknown.
//
// A Dim is one word, and a constant's word is its value, so a kernel that only
// moves int64 elements can move Dims. The other kinds take a band of words
// near -6.5e18. An expression belongs to one graph's DimTable, and lives as
// long as that does. A type that is given to another graph is imported there.
class Dim {
 public:
  constexpr Dim() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): rules write `dim + 1`.
  constexpr Dim(int64_t value) : word_(InBand(value) ? kUnknown : value) {}

  // Arithmetic on it gives it back. In an output's shape, inference replaces
  // it with a new symbol.
  static constexpr Dim Unknown() { return {}; }
  // The result of constant arithmetic that leaves 64 bits. It spreads like
  // Unknown(), and is an error in an output's shape or a requirement.
  static constexpr Dim Overflow() { return FromWord(kOverflow); }
  // The result of arithmetic on dims of two different graphs. It spreads and is
  // refused in the same way as Overflow().
  static constexpr Dim Mixed() { return FromWord(kMixed); }

  static constexpr Dim FromWord(int64_t word) {
    Dim dim;
    dim.word_ = word;
    return dim;
  }
  static Dim FromExpr(const DimExpr* expr) {
    return FromWord(kUnknown | (reinterpret_cast<intptr_t>(expr) >> 3));
  }

  constexpr bool is_constant() const { return !InBand(word_); }
  // Overflow() and Mixed() count as unknown.
  constexpr bool is_unknown() const { return (word_ & ~3) == kUnknown; }
  constexpr bool is_symbolic() const { return InBand(word_) && !is_unknown(); }

  // Only for a constant.
  constexpr int64_t value() const { return word_; }
  constexpr int64_t word() const { return word_; }
  // Only for a symbolic dim.
  const DimExpr* expr() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const DimExpr*>((word_ & kPayload) << 3);
  }

  // A Python expression, such as "(height + 1)//2"; "?" if unknown. A lone
  // symbol keeps the name that it was given, even "batch size".
  std::string ToString() const;
  // The same, but a lone symbol too is an identifier: "batch_size".
  std::string ToOperand() const;

  // Whether both have the same canonical form, so `dim == 1` asks whether `dim`
  // is the constant 1. Two different forms may still be the same size, and two
  // unknown dims need not be. To compare sizes, use Prove() in
  // graph/dims/condition.h.
  friend constexpr bool operator==(Dim a, Dim b) = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Dim dim) {
    return Hash::combine(std::move(hash), dim.word_);
  }

 private:
  static constexpr int64_t kPayload = (int64_t{1} << 52) - 1;
  static constexpr auto kUnknown = static_cast<int64_t>(0xa5aULL << 52);
  static constexpr int64_t kOverflow = kUnknown | 1;
  static constexpr int64_t kMixed = kUnknown | 2;

  static constexpr bool InBand(int64_t word) {
    return (word & ~kPayload) == kUnknown;
  }

  int64_t word_ = kUnknown;
};

using Dims = absl::InlinedVector<Dim, 6>;

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
inline Dim operator-(Dim a) { return Dim(0) - a; }
// The same by name, to pass where Min or FloorDiv would do.
inline Dim Plus(Dim a, Dim b) { return a + b; }
inline Dim Minus(Dim a, Dim b) { return a - b; }
inline Dim Times(Dim a, Dim b) { return a * b; }

// Python's // and %. Division by the constant 0 is unknown. A symbolic divisor
// is taken not to be 0: a rule requires that first.
Dim FloorDiv(Dim a, Dim b);
Dim FloorMod(Dim a, Dim b);
Dim CeilDiv(Dim a, Dim b);

Dim Min(Dim a, Dim b);
Dim Max(Dim a, Dim b);

// The size that `a` and `b` broadcast to, if they do; 0 against 1 gives 0.
// Rules call InferContext::Broadcast, which also requires that they do.
Dim BroadcastOf(Dim a, Dim b);

Dim Product(absl::Span<const Dim> dims);

// `a / b` where `b` divides every term of `a`, as batch divides batch*seq.
std::optional<Dim> DivideExactly(Dim a, Dim b);

// Inclusive bounds. The ends of int64 stand for no bound.
struct Interval {
  static constexpr int64_t kNoLower = std::numeric_limits<int64_t>::min();
  static constexpr int64_t kNoUpper = std::numeric_limits<int64_t>::max();

  friend bool operator==(const Interval&, const Interval&) = default;

  int64_t lower = kNoLower;
  int64_t upper = kNoUpper;
};

// Bounds that hold under the facts learned so far.
Interval BoundsOf(Dim dim);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_DIMS_DIM_H_
