#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "runtime/fusion/chain_code.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/fusion/chain_code_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

// Arrays of vectors stay in registers only if all that touches them is inlined.
#undef OPFORGE_INLINED
#define OPFORGE_INLINED HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace opforge::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Kind = ChainInstruction::Kind;

using Floats = hn::CappedTag<float, kChainLanes>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));

// The accumulator takes this many registers, and an operand as many again.
constexpr int kRegisters = 8;
constexpr int kLineFloats = 16;

template <int... kIndices, typename Visit>
HWY_INLINE void Unroll(std::integer_sequence<int, kIndices...> /*indices*/,
                       const Visit& visit) {
  (visit(std::integral_constant<int, kIndices>()), ...);
}
template <int kCount, typename Visit>
HWY_INLINE void Unroll(const Visit& visit) {
  Unroll(std::make_integer_sequence<int, kCount>(), visit);
}

// As a scatter kernel does it: a NaN that is there stays, and so does the
// element that is there on a tie.
template <ChainSink kSink>
HWY_INLINE Vector Accumulate(Vector old, Vector update) {
  if constexpr (kSink == ChainSink::kAdd) {
    return hn::IfThenElse(hn::IsNaN(old), old, hn::Add(old, update));
  } else {
    const auto stays =
        kSink == ChainSink::kMin ? hn::Le(old, update) : hn::Ge(old, update);
    return hn::IfThenElse(hn::Or(stays, hn::IsNaN(old)), old, update);
  }
}

// Computes `kVectors` vectors of each row, and as many rows at once as fill the
// accumulator. The last vector may overlap the one before it, so that no row
// needs a partial one.
template <int kVectors>
class ChainTile {
 public:
  // `first` and `last` are the columns where those two vectors start.
  ChainTile(int64_t first, int64_t last) : first_(first), last_(last) {}

  void Run(absl::Span<const ChainInstruction> code, ChainSink sink,
           const ChainRows& destination, int64_t count) const {
    std::array<Registers, kMaxSavedRows> saved;
    for (int64_t row = 0; row < count; row += kRows) {
      Registers result;
      // Which of two NaNs comes out takes extra work, so that is done only for
      // rows that have one. Any NaN on the way shows in the result.
      for (bool minds_nans = false;; minds_nans = true) {
        Read(code.front(), row, saved, result);
        for (const ChainInstruction& instruction : code.subspan(1)) {
          Execute(instruction, row, minds_nans, saved, result);
        }
        if (HWY_LIKELY(!MayHaveNan(result)) || minds_nans) break;
      }
      const int64_t left = count - row;
      if (sink == ChainSink::kStore) {
        Write<ChainSink::kStore>(result, destination, row, left);
      } else if (sink == ChainSink::kAdd) {
        Write<ChainSink::kAdd>(result, destination, row, left);
      } else if (sink == ChainSink::kMax) {
        Write<ChainSink::kMax>(result, destination, row, left);
      } else {
        Write<ChainSink::kMin>(result, destination, row, left);
      }
    }
  }

 private:
  static constexpr int kRows = kRegisters / kVectors;
  static constexpr int kUsed = kRows * kVectors;
  static constexpr int kRowsAhead = kVectors * kLanes > 64 ? 12 : 20;
  static_assert(kRowsAhead + kRows <= kChainSlack);

  struct Registers {
    Vector at[kUsed];  // NOLINT(*-avoid-c-arrays)
  };

  static HWY_INLINE bool MayHaveNan(const Registers& rows) {
    Registers sums = rows;
    Unroll<kUsed - 1>([&](auto i) OPFORGE_INLINED {
      // This adds them up as a tree, whose root is the first.
      constexpr int kChild = kUsed - 1 - i;
      sums.at[(kChild - 1) / 2] =
          hn::Add(sums.at[(kChild - 1) / 2], sums.at[kChild]);
    });
    return !hn::AllFalse(Floats(), hn::IsNaN(sums.at[0]));
  }

  HWY_INLINE int64_t Column(int vector) const {
    return vector == kVectors - 1 ? last_ : first_ + int64_t{vector} * kLanes;
  }

  static HWY_INLINE const float* Start(const ChainRows& rows, int64_t row) {
    return rows.elements + rows.rows[row] * rows.stride;
  }

  HWY_INLINE void Prefetch(const ChainRows& rows, int64_t row) const {
    if (!rows.prefetch) return;
    Unroll<kRows>([&](auto r) OPFORGE_INLINED {
      const float* const start = Start(rows, row + r + kRowsAhead);
      Unroll<(kVectors * kLanes + kLineFloats - 1) / kLineFloats>(
          [&](auto line) OPFORGE_INLINED {
            __builtin_prefetch(start + first_ + line * kLineFloats);
          });
      __builtin_prefetch(start + last_ + kLanes - 1);
    });
  }

  HWY_INLINE void Read(const ChainInstruction& instruction, int64_t row,
                       const std::array<Registers, kMaxSavedRows>& saved,
                       Registers& to) const {
    const Floats d;
    const ChainRows& rows = instruction.operand;
    if (instruction.kind == Kind::kRow) {
      Prefetch(rows, row);
      Unroll<kRows>([&](auto r) OPFORGE_INLINED {
        const float* const start = Start(rows, row + r);
        Unroll<kVectors>([&](auto v) OPFORGE_INLINED {
          to.at[r * kVectors + v] = hn::LoadU(d, start + Column(v));
        });
      });
    } else if (instruction.kind == Kind::kScalar) {
      Unroll<kRows>([&](auto r) OPFORGE_INLINED {
        const Vector scalar = hn::Set(d, *Start(rows, row + r));
        Unroll<kVectors>(
            [&](auto v) OPFORGE_INLINED { to.at[r * kVectors + v] = scalar; });
      });
    } else if (instruction.kind == Kind::kGroups) {
      Unroll<kVectors>([&](auto v) OPFORGE_INLINED {
        const int64_t group = instruction.groups[Column(v) / kChainLanes];
        Unroll<kRows>([&](auto r) OPFORGE_INLINED {
          to.at[r * kVectors + v] = hn::Set(d, Start(rows, row + r)[group]);
        });
      });
    } else {
      Unroll<kUsed>([&](auto i) OPFORGE_INLINED {
        to.at[i] = saved[instruction.saved].at[i];
      });
    }
  }

  HWY_INLINE void Execute(const ChainInstruction& instruction, int64_t row,
                          bool minds_nans,
                          std::array<Registers, kMaxSavedRows>& saved,
                          Registers& result) const {
    const auto each = [&](const auto& compute) OPFORGE_INLINED {
      Unroll<kUsed>([&](auto i) OPFORGE_INLINED {
        result.at[i] = compute(result.at[i], i);
      });
    };
    const ChainOp op = instruction.op;
    if (instruction.kind == Kind::kNone) {
      if (op == ChainOp::kRelu) {
        each([](Vector x, int) OPFORGE_INLINED {
          return hn::IfThenZeroElse(hn::Lt(x, hn::Zero(Floats())), x);
        });
      } else if (op == ChainOp::kSquare) {
        each([](Vector x, int) OPFORGE_INLINED { return hn::Mul(x, x); });
      } else {
        each([&](Vector x, int i) OPFORGE_INLINED {
          return saved[instruction.saved].at[i] = x;
        });
      }
      return;
    }
    Registers y;
    Read(instruction, row, saved, y);
    if (HWY_UNLIKELY(minds_nans) && op != ChainOp::kLoad) {
      // As in the kernels, the left operand's NaN wins.
      each([&](Vector x, int i) OPFORGE_INLINED {
        const Vector left = instruction.is_reversed ? y.at[i] : x;
        y.at[i] = hn::IfThenElse(hn::IsNaN(left), left, y.at[i]);
        return hn::IfThenElse(hn::IsNaN(left), left, x);
      });
    }
    const auto with_operand = [&](const auto& compute) OPFORGE_INLINED {
      each([&](Vector x, int i)
               OPFORGE_INLINED { return compute(x, y.at[i]); });
    };
    if (op == ChainOp::kMultiply) {
      with_operand([](Vector a, Vector b)
                       OPFORGE_INLINED { return hn::Mul(a, b); });
    } else if (op == ChainOp::kAdd) {
      with_operand([](Vector a, Vector b)
                       OPFORGE_INLINED { return hn::Add(a, b); });
    } else if (op == ChainOp::kLoad) {
      with_operand([](Vector, Vector b) OPFORGE_INLINED { return b; });
    } else if (op == ChainOp::kSubtract && instruction.is_reversed) {
      with_operand([](Vector a, Vector b)
                       OPFORGE_INLINED { return hn::Sub(b, a); });
    } else if (op == ChainOp::kSubtract) {
      with_operand([](Vector a, Vector b)
                       OPFORGE_INLINED { return hn::Sub(a, b); });
    } else if (instruction.is_reversed) {
      with_operand([](Vector a, Vector b)
                       OPFORGE_INLINED { return hn::Div(b, a); });
    } else {
      with_operand([](Vector a, Vector b)
                       OPFORGE_INLINED { return hn::Div(a, b); });
    }
  }

  // Only the first `left` rows exist.
  template <ChainSink kSink>
  HWY_INLINE void Write(Registers& result, const ChainRows& rows, int64_t row,
                        int64_t left) const {
    const Floats d;
    Prefetch(rows, row);
    Unroll<kRows>([&](auto r) OPFORGE_INLINED {
      if (r > 0 && r >= left) return;
      auto* const start = const_cast<float*>(Start(rows, row + r));
      // The whole row is read first, since its last two vectors may overlap.
      if constexpr (kSink != ChainSink::kStore) {
        Unroll<kVectors>([&](auto v) OPFORGE_INLINED {
          Vector& update = result.at[r * kVectors + v];
          update = Accumulate<kSink>(hn::LoadU(d, start + Column(v)), update);
        });
      }
      Unroll<kVectors>([&](auto v) OPFORGE_INLINED {
        hn::StoreU(result.at[r * kVectors + v], d, start + Column(v));
      });
    });
  }

  int64_t first_;
  int64_t last_;
};

// A row that is wider than the accumulator is done in parts of nearly one size.
// So a part has several vectors, and only vectors of one part overlap.
void RunChainCodeHere(absl::Span<const ChainInstruction> code, ChainSink sink,
                      const ChainRows& destination, int64_t count,
                      int64_t width) {
  const int64_t vectors = (width + kLanes - 1) / kLanes;
  const int64_t parts = (vectors + kRegisters - 1) / kRegisters;
  for (int64_t part = 0; part < parts; ++part) {
    const int64_t begin = vectors * part / parts;
    const int64_t end = vectors * (part + 1) / parts;
    Unroll<kRegisters>([&](auto size) OPFORGE_INLINED {
      if (end - begin != size + 1) return;
      ChainTile<size + 1>(begin * kLanes,
                          std::min(end * kLanes, width) - kLanes)
          .Run(code, sink, destination, count);
    });
  }
}

template <typename Index>
bool ResolveTuples(const Index* tuples, absl::Span<const int64_t> bounds,
                   int64_t count, int64_t* rows) {
  const auto depth = static_cast<int64_t>(bounds.size());
  int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(Index) == sizeof(int64_t)) {
    const hn::ScalableTag<int64_t> d;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    auto faults = hn::Zero(d);
    const auto wrap = [&](auto entry, int64_t bound) OPFORGE_INLINED {
      entry = hn::Add(entry,
                      hn::And(hn::BroadcastSignBit(entry), hn::Set(d, bound)));
      faults =
          hn::Or(faults, hn::Or(entry, hn::Sub(hn::Set(d, bound - 1), entry)));
      return entry;
    };
    for (; depth == 1 && i + lanes <= count; i += lanes) {
      hn::StoreU(wrap(hn::LoadU(d, tuples + i), bounds[0]), d, rows + i);
    }
    for (; depth == 2 && i + lanes <= count; i += lanes) {
      hn::Vec<decltype(d)> outer;
      hn::Vec<decltype(d)> inner;
      hn::LoadInterleaved2(d, tuples + 2 * i, outer, inner);
      hn::StoreU(hn::Add(hn::Mul(wrap(outer, bounds[0]), hn::Set(d, bounds[1])),
                         wrap(inner, bounds[1])),
                 d, rows + i);
    }
    if (!hn::AllFalse(d, hn::Lt(faults, hn::Zero(d)))) return false;
  }
#endif
  for (; i < count; ++i) {
    int64_t row = 0;
    for (int64_t j = 0; j < depth; ++j) {
      int64_t entry = tuples[i * depth + j];
      entry += entry < 0 ? bounds[j] : 0;
      if (entry < 0 || entry >= bounds[j]) return false;
      row = row * bounds[j] + entry;
    }
    rows[i] = row;
  }
  return true;
}

bool ResolveChainRowsHere(const Tensor& index, absl::Span<const int64_t> bounds,
                          int64_t first, int64_t count, int64_t* rows) {
  const size_t skipped = first * bounds.size();
  return index.dtype() == DT_INT64
             ? ResolveTuples(index.data<int64_t>() + skipped, bounds, count,
                             rows)
             : ResolveTuples(index.data<int32_t>() + skipped, bounds, count,
                             rows);
}

}  // namespace
}  // namespace opforge::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge {

HWY_EXPORT(RunChainCodeHere);
HWY_EXPORT(ResolveChainRowsHere);

void RunChainCode(absl::Span<const ChainInstruction> code, ChainSink sink,
                  const ChainRows& destination, int64_t count, int64_t width) {
  HWY_DYNAMIC_DISPATCH(RunChainCodeHere)(code, sink, destination, count, width);
}

bool ResolveChainRows(const Tensor& index, absl::Span<const int64_t> bounds,
                      int64_t first, int64_t count, int64_t* rows) {
  return HWY_DYNAMIC_DISPATCH(ResolveChainRowsHere)(index, bounds, first, count,
                                                    rows);
}

}  // namespace opforge
#endif  // HWY_ONCE
