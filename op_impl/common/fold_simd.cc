// Folds floats along an axis, in an order that is the same on every target.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "graph/evaluation/fold_order.h"
#include "op_impl/common/fold.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/common/fold_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "op_impl/common/combine-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opforge {
inline namespace kernels {
namespace HWY_NAMESPACE {
namespace {

template <typename T, Reduction kReduction, FoldTerm kTerm>
class FloatFold {
 public:
  static void Run(const void* input, void* output, const AxisView& view,
                  int64_t columns) {
    const auto* x = static_cast<const T*>(input);
    auto* y = static_cast<T*>(output);
    if (view.inner == 1 && view.length > 1)
      return FoldRuns(x, y, view.outer, view.length);
    FoldColumns(x, y, view, columns);
  }

 private:
  using Tag = hn::CappedTag<T, kShortFoldLanes>;
  using Vector = hn::Vec<Tag>;
  static constexpr T kIdentity = IdentityOf<T>(kReduction);

  static HWY_INLINE Vector Terms(Vector x) {
    if constexpr (kTerm == FoldTerm::kMagnitude) return hn::Abs(x);
    return kTerm == FoldTerm::kSquare ? hn::Mul(x, x) : x;
  }

  // The terms of `count` elements, and identities after them. Memory may be
  // read up to `end`.
  static HWY_INLINE Vector FirstTerms(const T* x, int64_t count, const T* end) {
    const Tag d;
    const bool reads_whole = HWY_MEM_OPS_MIGHT_FAULT &&
                             end - x >= static_cast<int64_t>(hn::Lanes(d));
    return hn::IfThenElse(
        hn::FirstN(d, count),
        Terms(reads_whole ? hn::LoadU(d, x) : LoadFirst(d, x, count)),
        hn::Set(d, kIdentity));
  }

  // This is quicker than CombineLanes, but may keep the other of two NaNs.
  static HWY_INLINE Vector CombineQuickly(Vector a, Vector b) {
    if constexpr (kReduction == Reduction::kAdd) return hn::Add(a, b);
    if constexpr (kReduction == Reduction::kMul) return hn::Mul(a, b);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    // These instructions give their second operand on a tie or a NaN.
    return hn::IfThenElse(
        hn::IsNaN(b), b,
        kReduction == Reduction::kMin ? hn::Min(b, a) : hn::Max(b, a));
#else
    return CombineLanes<kReduction>(a, b);
#endif
  }

  // Some columns of some lines.
  struct Strip {
    const T* x;
    T* y;
    int64_t lines;
    int64_t stride;
    int64_t columns;
    // Whether `y` holds the fold of earlier lines.
    bool continues;
    const T* end;
  };

  static HWY_NOINLINE void FoldInMemory(Strip strip) {
    if (!strip.continues) std::fill_n(strip.y, strip.columns, kIdentity);
    for (int64_t line = 0; line < strip.lines; ++line) {
      const T* x = strip.x + line * strip.stride;
      for (int64_t i = 0; i < strip.columns; ++i)
        strip.y[i] = Combine(kReduction, strip.y[i], TermOf<kTerm>(x[i]));
    }
  }

  // The strip takes `kWhole` vectors, and all or part of one more.
  template <int kWhole>
  static HWY_INLINE void FoldInRegisters(const Strip& strip) {
    const Tag d;
    const int64_t n = hn::Lanes(d);
    const int64_t rest = strip.columns - kWhole * n;
    T* const y = strip.y;
    Vector a = hn::Set(d, kIdentity);
    Vector b = a;
    Vector c = a;
    Vector last = a;
    if (strip.continues) {
      if (kWhole > 0) a = hn::LoadU(d, y);
      if (kWhole > 1) b = hn::LoadU(d, y + n);
      if (kWhole > 2) c = hn::LoadU(d, y + 2 * n);
      last = rest == n ? hn::LoadU(d, y + kWhole * n)
                       : LoadFirst(d, y + kWhole * n, rest);
    }
    for (int64_t line = 0; line < strip.lines; ++line) {
      const T* x = strip.x + line * strip.stride;
      if (kWhole > 0) a = CombineQuickly(a, Terms(hn::LoadU(d, x)));
      if (kWhole > 1) b = CombineQuickly(b, Terms(hn::LoadU(d, x + n)));
      if (kWhole > 2) c = CombineQuickly(c, Terms(hn::LoadU(d, x + 2 * n)));
      last = CombineQuickly(last, FirstTerms(x + kWhole * n, rest, strip.end));
    }
    // A strip that may have met a NaN is folded again, with care.
    if (!hn::AllFalse(d, hn::IsNaN(hn::Add(hn::Add(a, b), hn::Add(c, last))))) {
      return FoldInMemory(strip);
    }
    if (kWhole > 0) hn::StoreU(a, d, y);
    if (kWhole > 1) hn::StoreU(b, d, y + n);
    if (kWhole > 2) hn::StoreU(c, d, y + 2 * n);
    if (rest == n) return hn::StoreU(last, d, y + kWhole * n);
    StoreFirst(last, d, y + kWhole * n, rest);
  }

  static HWY_NOINLINE void FoldColumns(const T* x, T* y, AxisView view,
                                       int64_t columns) {
    const int64_t n = hn::Lanes(Tag());
    const T* const end = x + view.size() - (view.inner - columns);
    // Long lines go a few at a time, so that memory is read nearly in order.
    const int64_t band = columns <= 4 * n ? view.length + 1 : 8;
    for (int64_t row = 0; row < view.outer; ++row) {
      for (int64_t line = 0; line == 0 || line < view.length; line += band) {
        for (int64_t column = 0; column < columns; column += 4 * n) {
          const Strip strip = {
              x + (row * view.length + line) * view.inner + column,
              y + row * view.inner + column,
              std::min(band, view.length - line),
              view.inner,
              std::min(4 * n, columns - column),
              line > 0,
              end};
          if (strip.columns > 3 * n) {
            FoldInRegisters<3>(strip);
          } else if (strip.columns > 2 * n) {
            FoldInRegisters<2>(strip);
          } else if (strip.columns > n) {
            FoldInRegisters<1>(strip);
          } else {
            FoldInRegisters<0>(strip);
          }
        }
      }
    }
  }

  // Writes `lanes` for each run, and up to a vector more.
  static HWY_INLINE void DealShortRuns(const T* x, int64_t runs, int64_t length,
                                       int64_t lanes, T* to) {
    const Tag d;
    const int64_t n = hn::Lanes(d);
    const T* const end = x + runs * length;
    for (int64_t lane = 0; lane < lanes; lane += n) {
      // These lanes take whole vectors up to `tail`, and then `rest` elements.
      const int64_t tail = lane + (length - lane - n + kShortFoldLanes) /
                                      kShortFoldLanes * kShortFoldLanes;
      const int64_t rest = std::max<int64_t>(length - tail, 0);
      if (tail == lane) {
        for (int64_t run = 0; run < runs; ++run) {
          hn::StoreU(FirstTerms(x + run * length + lane, rest, end), d,
                     to + run * lanes + lane);
        }
        continue;
      }
      for (int64_t run = 0; run < runs; ++run) {
        const T* from = x + run * length;
        Vector fold = Terms(hn::LoadU(d, from + lane));
        for (int64_t i = lane + kShortFoldLanes; i < tail; i += kShortFoldLanes)
          fold = CombineLanes<kReduction>(fold, Terms(hn::LoadU(d, from + i)));
        if (rest > 0)
          fold = CombineLanes<kReduction>(fold,
                                          FirstTerms(from + tail, rest, end));
        hn::StoreU(fold, d, to + run * lanes + lane);
      }
    }
  }

  static HWY_INLINE void DealLongRun(const T* x, int64_t length, T* to) {
    const int64_t rest = length % kLongFoldLanes;
    const int64_t columns = 4 * hn::Lanes(Tag());
    for (int64_t i = 0; i < kLongFoldLanes; i += columns) {
      FoldInRegisters<3>({x + i, to + i, length / kLongFoldLanes,
                          kLongFoldLanes, columns, false, x + length});
    }
    if (rest > 0) FoldInMemory({x + length - rest, to, 1, 0, rest, true});
  }

  static void FoldRuns(const T* x, T* y, int64_t runs, int64_t length) {
    constexpr int64_t kRoom = 2048;
    HWY_ALIGN T dealt[kRoom + kShortFoldLanes];
    HWY_ALIGN T halved[kRoom / 2];
    const int64_t lanes = FoldLanes(length);
    const int64_t batch = kRoom >> std::countr_zero<uint64_t>(lanes);
    for (; runs > 0; runs -= batch, x += batch * length, y += batch) {
      const int64_t count = std::min(batch, runs);
      const T* from = dealt;
      if (lanes == kLongFoldLanes) {
        for (int64_t run = 0; run < count; ++run)
          DealLongRun(x + run * length, length, dealt + run * lanes);
      } else if (length != lanes || kTerm != FoldTerm::kPlain) {
        DealShortRuns(x, count, length, lanes, dealt);
      } else {
        from = x;
      }
      for (int64_t left = lanes / 2; left > 1; left /= 2) {
        T* to = from == halved ? dealt : halved;
        FoldPairs<false>(from, to, count * left);
        from = to;
      }
      FoldPairs<true>(from, y, count);
    }
  }

  // Ending with the identity makes a sum of zeros +0, however it was padded.
  template <bool kLast>
  static HWY_INLINE void FoldPairs(const T* HWY_RESTRICT x, T* HWY_RESTRICT y,
                                   int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      const T fold = Combine(kReduction, x[2 * i], x[2 * i + 1]);
      y[i] = kLast ? Combine(kReduction, kIdentity, fold) : fold;
    }
  }
};

template <typename T>
FoldLoop FoldLoopOfType(Reduction reduction, FoldTerm term) {
  using enum Reduction;
  using enum FoldTerm;
  if (term == kMagnitude) return FloatFold<T, kAdd, kMagnitude>::Run;
  if (term == kSquare) return FloatFold<T, kAdd, kSquare>::Run;
  if (reduction == kAdd) return FloatFold<T, kAdd, kPlain>::Run;
  if (reduction == kMul) return FloatFold<T, kMul, kPlain>::Run;
  return reduction == kMin ? FloatFold<T, kMin, kPlain>::Run
                           : FloatFold<T, kMax, kPlain>::Run;
}

FoldLoop FindFoldLoopHere(Reduction reduction, FoldTerm term, DataType type) {
  return type == DT_DOUBLE ? FoldLoopOfType<double>(reduction, term)
                           : FoldLoopOfType<float>(reduction, term);
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace kernels
}  // namespace opforge
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge {
inline namespace kernels {

HWY_EXPORT(FindFoldLoopHere);

FoldLoop FindFloatFoldLoop(Reduction reduction, FoldTerm term, DataType type) {
  return HWY_DYNAMIC_DISPATCH(FindFoldLoopHere)(reduction, term, type);
}

}  // namespace kernels
}  // namespace opforge
#endif  // HWY_ONCE
