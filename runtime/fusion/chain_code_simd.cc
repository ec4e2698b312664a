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

using Floats = hn::CappedTag<float, kChainLanes>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));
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

HWY_INLINE float* RowStart(const int64_t* addresses, int64_t row) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<float*>(addresses[row]);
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

// The accumulator: `kVectors` vectors of each of `kRows` rows. The last vector
// may overlap the one before it, so that no row needs a partial one.
//
// Where two NaNs meet, the kernels keep the left one. That takes extra work, so
// it is done only with `kMindsNans`.
template <int kRows, int kVectors, bool kMindsNans = false>
class ChainTile {
 public:
  // `first` and `last` are the columns where those two vectors start.
  HWY_INLINE ChainTile(int64_t row, int64_t first, int64_t last)
      : row_(row), first_(first), last_(last) {}

  HWY_INLINE void Compute(absl::Span<const ChainInstruction> code) {
    // The first instruction is always a load.
    Apply<true>(code.front(),
                [](Vector, Vector y) OPFORGE_INLINED { return y; });
    for (const ChainInstruction& instruction : code.subspan(1))
      Execute(instruction);
  }

  // Any NaN on the way shows in the result. So may infinities of both signs.
  HWY_INLINE bool MayHaveNan() const {
    return !hn::AllFalse(Floats(), hn::IsNaN(Sum<0, kRows * kVectors>()));
  }

  // Gives each vector what `compute` makes of it, its row and its place.
  template <typename Compute>
  HWY_INLINE void Set(const Compute& compute) {
    Unroll<kRows>([&](auto r) OPFORGE_INLINED {
      Unroll<kVectors>([&](auto v) OPFORGE_INLINED {
        vectors_[r * kVectors + v] = compute(vectors_[r * kVectors + v], r, v);
      });
    });
  }

  // Only the first `count` of the tile's rows exist.
  template <ChainSink kSink>
  HWY_INLINE void Write(const ChainRows& rows, int64_t count) {
    const Floats d;
    Prefetch(rows);
    Unroll<kRows>([&](auto r) OPFORGE_INLINED {
      if (r > 0 && r >= count) return;
      float* const start = RowStart(rows.addresses, row_ + r);
      // The whole row is read first, since its last two vectors may overlap.
      if constexpr (kSink != ChainSink::kStore) {
        Unroll<kVectors>([&](auto v) OPFORGE_INLINED {
          vectors_[r * kVectors + v] = Accumulate<kSink>(
              hn::LoadU(d, start + Column(v)), vectors_[r * kVectors + v]);
        });
      }
      Unroll<kVectors>([&](auto v) OPFORGE_INLINED {
        hn::StoreU(vectors_[r * kVectors + v], d, start + Column(v));
      });
    });
  }

  HWY_INLINE void WriteLaneSums(const ChainRows& rows, int64_t count) {
    constexpr int kSums = kChainLanes / kLanes;
    const Floats d;
    Unroll<kRows>([&](auto r) OPFORGE_INLINED {
      if (r > 0 && r >= count) return;
      Unroll<std::min(kSums, kVectors)>([&](auto first) OPFORGE_INLINED {
        float* const to = RowStart(rows.addresses, row_ + r) +
                          static_cast<uint64_t>(Column(first)) % kChainLanes;
        Vector sum = vectors_[r * kVectors + first];
        if (Column(first) >= kChainLanes)
          sum = Accumulate<ChainSink::kAdd>(hn::LoadU(d, to), sum);
        Unroll<kVectors>([&](auto v) OPFORGE_INLINED {
          if (v > first && v % kSums == first)
            sum = Accumulate<ChainSink::kAdd>(sum, vectors_[r * kVectors + v]);
        });
        hn::StoreU(sum, d, to);
      });
    });
  }

  HWY_INLINE int64_t Column(int vector) const {
    return vector == kVectors - 1 ? last_ : first_ + int64_t{vector} * kLanes;
  }
  HWY_INLINE Vector first_vector() const { return vectors_[0]; }

 private:
  static constexpr int kRowsAhead = kVectors * kLanes > 64 ? 5 : 10;
  static_assert(kRowsAhead + kRows <= kChainSlack);

  template <int kFirst, int kCount>
  HWY_INLINE Vector Sum() const {
    if constexpr (kCount == 1) {
      return vectors_[kFirst];
    } else {
      return hn::Add(Sum<kFirst, kCount / 2>(),
                     Sum<kFirst + kCount / 2, kCount - kCount / 2>());
    }
  }

  HWY_INLINE void Prefetch(const ChainRows& rows) const {
    if (kMindsNans || !rows.prefetch) return;
    Unroll<kRows>([&](auto r) OPFORGE_INLINED {
      const float* const start =
          RowStart(rows.addresses, row_ + r + kRowsAhead);
      Unroll<(kVectors * kLanes + kLineFloats - 1) / kLineFloats>(
          [&](auto line) OPFORGE_INLINED {
            __builtin_prefetch(start + first_ + line * kLineFloats);
          });
      __builtin_prefetch(start + last_ + kLanes - 1);
    });
  }

  static HWY_INLINE Vector KeepLeftNan(Vector left, Vector result) {
    return kMindsNans ? hn::IfThenElse(hn::IsNaN(left), left, result) : result;
  }

  // Sets each vector to `compute(accumulator, operand)`.
  template <bool kMayBeScaled, typename Compute>
  HWY_INLINE void Apply(const ChainInstruction& instruction,
                        const Compute& compute) {
    using enum ChainInstruction::Kind;
    const Floats d;
    const int64_t* const addresses = instruction.operand.addresses + row_;
    const auto apply = [&](const auto& operand) OPFORGE_INLINED {
      Set([&](Vector x, auto r, auto v) OPFORGE_INLINED {
        const Vector y = operand(r, v);
        if (kMindsNans && instruction.op == ChainOp::kLoad) return y;
        return KeepLeftNan(instruction.is_reversed ? y : x, compute(x, y));
      });
    };
    const auto row = [&](int r, int v) OPFORGE_INLINED {
      return hn::LoadU(d, RowStart(addresses, r) + Column(v));
    };
    if (instruction.kind == kRow) {
      Prefetch(instruction.operand);
      apply(row);
    } else if (kMayBeScaled && instruction.kind == kScaledRow) {
      Prefetch(instruction.operand);
      apply([&](int r, int v) OPFORGE_INLINED {
        const Vector scale =
            hn::Set(d, *RowStart(instruction.scale.addresses, row_ + r));
        return KeepLeftNan(instruction.scales_from_left ? scale : row(r, v),
                           hn::Mul(row(r, v), scale));
      });
    } else if (instruction.kind == kNumber) {
      apply([&](int r, int) OPFORGE_INLINED {
        return hn::Set(d, *RowStart(addresses, r));
      });
    } else {
      const int64_t* const groups = instruction.groups.data();
      apply([&](int r, int v) OPFORGE_INLINED {
        const int64_t group =
            groups[static_cast<uint64_t>(Column(v)) / kChainLanes];
        return hn::Set(d, RowStart(addresses, r)[group]);
      });
    }
  }

  HWY_INLINE void Execute(const ChainInstruction& instruction) {
#undef OPFORGE_OF_XY
#define OPFORGE_OF_XY(result) \
  []([[maybe_unused]] Vector x, Vector y) OPFORGE_INLINED { return result; }
    switch (instruction.op) {
      case ChainOp::kLoad:
        return Apply<true>(instruction, OPFORGE_OF_XY(y));
      case ChainOp::kAdd:
        return Apply<true>(instruction, OPFORGE_OF_XY(hn::Add(x, y)));
      case ChainOp::kMultiply:
        return Apply<false>(instruction, OPFORGE_OF_XY(hn::Mul(x, y)));
      case ChainOp::kSubtract:
        return instruction.is_reversed
                   ? Apply<false>(instruction, OPFORGE_OF_XY(hn::Sub(y, x)))
                   : Apply<false>(instruction, OPFORGE_OF_XY(hn::Sub(x, y)));
      case ChainOp::kDivide:
        return instruction.is_reversed
                   ? Apply<false>(instruction, OPFORGE_OF_XY(hn::Div(y, x)))
                   : Apply<false>(instruction, OPFORGE_OF_XY(hn::Div(x, y)));
      case ChainOp::kSquare:
        return Set([](Vector x, auto, auto)
                       OPFORGE_INLINED { return hn::Mul(x, x); });
      case ChainOp::kAbs:
        return Set([](Vector x, auto, auto)
                       OPFORGE_INLINED { return hn::Abs(x); });
      case ChainOp::kRelu:
        return Set([](Vector x, auto, auto) OPFORGE_INLINED {
          return hn::IfThenZeroElse(hn::Lt(x, hn::Zero(Floats())), x);
        });
      case ChainOp::kSave:
        return Write<ChainSink::kStore>(instruction.operand, kRows);
    }
  }

  int64_t row_;
  int64_t first_;
  int64_t last_;
  Vector vectors_[kRows * kVectors] = {};  // NOLINT(*-avoid-c-arrays)
};

// Computes one vector of one row.
HWY_NOINLINE void ComputeMindingNans(absl::Span<const ChainInstruction> code,
                                     int64_t row, int64_t column,
                                     float* result) {
  ChainTile<1, 1, true> tile(row, column, column);
  tile.Compute(code);
  hn::StoreU(tile.first_vector(), Floats(), result);
}

// Computes `kVectors` vectors of every row.
template <int kVectors>
HWY_NOINLINE void RunColumns(absl::Span<const ChainInstruction> code,
                             ChainSink sink, ChainRows destination,
                             int64_t count, int64_t first, int64_t last) {
  constexpr int kRows = kChainRegisters / kVectors;
  for (int64_t row = 0; row < count; row += kRows) {
    ChainTile<kRows, kVectors> tile(row, first, last);
    tile.Compute(code);
    if (HWY_UNLIKELY(tile.MayHaveNan())) {
      std::array<float, size_t{kRows} * kVectors * kLanes> exact;
      for (int i = 0; i < kRows * kVectors; ++i) {
        ComputeMindingNans(code, row + i / kVectors, tile.Column(i % kVectors),
                           &exact[i * kLanes]);
      }
      tile.Set([&](Vector, auto r, auto v) OPFORGE_INLINED {
        return hn::LoadU(Floats(), &exact[(r * kVectors + v) * kLanes]);
      });
    }
    if (sink == ChainSink::kStore) {
      tile.template Write<ChainSink::kStore>(destination, count - row);
    } else if (sink == ChainSink::kAdd) {
      tile.template Write<ChainSink::kAdd>(destination, count - row);
    } else if (sink == ChainSink::kLaneSums) {
      tile.WriteLaneSums(destination, count - row);
    } else if (sink == ChainSink::kMax) {
      tile.template Write<ChainSink::kMax>(destination, count - row);
    } else {
      tile.template Write<ChainSink::kMin>(destination, count - row);
    }
  }
}

// A row that is wider than the accumulator is done in parts of nearly one size.
// So a part has several vectors, and only vectors of one part overlap.
void RunChainCodeHere(absl::Span<const ChainInstruction> code, ChainSink sink,
                      const ChainRows& destination, int64_t count,
                      int64_t width) {
  const int64_t vectors = (width + kLanes - 1) / kLanes;
  const int64_t parts = (vectors + kChainRegisters - 1) / kChainRegisters;
  for (int64_t part = 0; part < parts; ++part) {
    const int64_t begin = vectors * part / parts;
    const int64_t end = vectors * (part + 1) / parts;
    Unroll<kChainRegisters>([&](auto size) OPFORGE_INLINED {
      if (end - begin != size + 1) return;
      RunColumns<size + 1>(code, sink, destination, count, begin * kLanes,
                           std::min(end * kLanes, width) - kLanes);
    });
  }
}

using Words = hn::CappedTag<int64_t, kChainSlack>;

void ListRowsHere(RowArray rows, int64_t count, int64_t* addresses) {
  const Words d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t i = 0; i < lanes; ++i) {
    addresses[i] = reinterpret_cast<intptr_t>(rows.first) + i * rows.bytes;
  }
  auto some = hn::LoadU(d, addresses);
  for (int64_t i = lanes; i < count; i += lanes) {
    some = hn::Add(some, hn::Set(d, lanes * rows.bytes));
    hn::StoreU(some, d, addresses + i);
  }
}

template <typename Index>
bool LookUpTuples(RowArray rows, const Index* tuples,
                  absl::Span<const int64_t> bounds, int64_t count,
                  int64_t* addresses) {
  const auto depth = static_cast<int64_t>(bounds.size());
  const auto first = reinterpret_cast<intptr_t>(rows.first);
  int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(Index) == sizeof(int64_t)) {
    // The processor's own prefetcher falls behind while a batch is computed.
    constexpr int64_t kIndicesAhead = 512;
    const Words d;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    // The sign bits are set where an index is out of range.
    auto faults = hn::Zero(d);
    const auto offset = [&](auto entry, int64_t bound,
                            int64_t bytes) OPFORGE_INLINED {
      entry = hn::Add(entry,
                      hn::And(hn::BroadcastSignBit(entry), hn::Set(d, bound)));
      faults =
          hn::Or(faults, hn::Or(entry, hn::Sub(hn::Set(d, bound - 1), entry)));
      return hn::Mul(entry, hn::Set(d, bytes));
    };
    for (; depth == 1 && i + lanes <= count; i += lanes) {
      __builtin_prefetch(tuples + i + kIndicesAhead);
      const auto bytes =
          offset(hn::LoadU(d, tuples + i), bounds[0], rows.bytes);
      hn::StoreU(hn::Add(hn::Set(d, first), bytes), d, addresses + i);
    }
    for (; depth == 2 && i + lanes <= count; i += lanes) {
      hn::Vec<Words> outer;
      hn::Vec<Words> inner;
      hn::LoadInterleaved2(d, tuples + 2 * i, outer, inner);
      const auto bytes =
          hn::Add(offset(outer, bounds[0], bounds[1] * rows.bytes),
                  offset(inner, bounds[1], rows.bytes));
      hn::StoreU(hn::Add(hn::Set(d, first), bytes), d, addresses + i);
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
    addresses[i] = first + row * rows.bytes;
  }
  return true;
}

bool LookUpRowsHere(RowArray rows, const Tensor& index,
                    absl::Span<const int64_t> bounds, int64_t first,
                    int64_t count, int64_t* addresses) {
  const size_t skipped = first * bounds.size();
  return index.dtype() == DT_INT64
             ? LookUpTuples(rows, index.data<int64_t>() + skipped, bounds,
                            count, addresses)
             : LookUpTuples(rows, index.data<int32_t>() + skipped, bounds,
                            count, addresses);
}

}  // namespace
}  // namespace opforge::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge {

HWY_EXPORT(RunChainCodeHere);
HWY_EXPORT(ListRowsHere);
HWY_EXPORT(LookUpRowsHere);

void RunChainCode(absl::Span<const ChainInstruction> code, ChainSink sink,
                  const ChainRows& destination, int64_t count, int64_t width) {
  HWY_DYNAMIC_DISPATCH(RunChainCodeHere)(code, sink, destination, count, width);
}

void ListRows(RowArray rows, int64_t count, int64_t* addresses) {
  HWY_DYNAMIC_DISPATCH(ListRowsHere)(rows, count, addresses);
}

bool LookUpRows(RowArray rows, const Tensor& index,
                absl::Span<const int64_t> bounds, int64_t first, int64_t count,
                int64_t* addresses) {
  return HWY_DYNAMIC_DISPATCH(LookUpRowsHere)(rows, index, bounds, first, count,
                                              addresses);
}

}  // namespace opforge
#endif  // HWY_ONCE
