#include "op_impl/common/fold.h"

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "op_impl/common/element_types.h"
#include "op_impl/common/loop_nest.h"
#include "op_impl/common/vectorized.h"

namespace opforge {
inline namespace kernels {
namespace {

// A longer run is folded in pieces of this many elements, and then their
// results are. That keeps rounding errors small, and gives threads their parts.
constexpr int64_t kPieceSize = 8192;

// The order does not matter for integers, so the compiler chooses it.
template <typename T, Reduction kReduction, FoldTerm kTerm>
void FoldIntegers(const void* input, void* output, const AxisView& view,
                  int64_t columns) {
  const auto [outer, length, inner] = view;
  const auto* x = static_cast<const T*>(input);
  auto* y = static_cast<T*>(output);
  for (int64_t row = 0; row < outer; ++row, x += length * inner, y += inner) {
    if (inner == 1) {
      T result = IdentityOf<T>(kReduction);
      for (int64_t i = 0; i < length; ++i)
        result = Combine(kReduction, result, TermOf<kTerm>(x[i]));
      *y = result;
      continue;
    }
    std::fill_n(y, columns, IdentityOf<T>(kReduction));
    for (const T* line = x; line != x + length * inner; line += inner) {
      OPFORGE_INDEPENDENT_TURNS
      for (int64_t i = 0; i < columns; ++i)
        y[i] = Combine(kReduction, y[i], TermOf<kTerm>(line[i]));
    }
  }
}

// Folds a long run in growing parts, and stops at one that settles the result.
template <Reduction kReduction>
void FoldBools(const void* input, void* output, const AxisView& view,
               int64_t columns) {
  constexpr int64_t kFirstPart = 128;
  constexpr auto kFold = FoldIntegers<uint8_t, kReduction, FoldTerm::kPlain>;
  if (view.inner > 1 || view.length <= 4 * kFirstPart)
    return kFold(input, output, view, columns);
  for (int64_t row = 0; row < view.outer; ++row) {
    const uint8_t* x = static_cast<const uint8_t*>(input) + row * view.length;
    uint8_t* y = static_cast<uint8_t*>(output) + row;
    for (int64_t done = 0, part = kFirstPart; done < view.length;
         done += part, part *= 8) {
      kFold(x + done, y, {1, std::min(part, view.length - done), 1}, 1);
      if ((*y != 0) == (kReduction == Reduction::kMax)) break;
    }
  }
}

template <Reduction kReduction, FoldTerm kTerm = FoldTerm::kPlain>
FoldLoop IntegerFoldLoop(DataType type) {
  constexpr bool kSignMatters =
      Compares(kReduction) || kTerm == FoldTerm::kMagnitude;
  return VisitNumber<kSignMatters>(type, []<typename T>(T) -> FoldLoop {
    // No op does arithmetic along an axis of narrower integers.
    if constexpr (std::is_integral_v<T> &&
                  (sizeof(T) >= 4 || Compares(kReduction))) {
      return Vectorize<FoldIntegers<T, kReduction, kTerm>>();
    }
    return nullptr;
  });
}

}  // namespace

AxisView AxisView::Of(absl::Span<const int64_t> dims, int begin, int end) {
  return {ProductOf(dims.first(begin)),
          ProductOf(dims.subspan(begin, end - begin)),
          ProductOf(dims.subspan(end))};
}

FoldLoop FindFoldLoop(Reduction reduction, FoldTerm term, DataType type) {
  using enum Reduction;
  if (IsFloating(type)) return FindFloatFoldLoop(reduction, term, type);
  if (type == DT_BOOL) {
    return reduction == kMax ? Vectorize<FoldBools<kMax>>()
                             : Vectorize<FoldBools<kMin>>();
  }
  if (term == FoldTerm::kMagnitude)
    return IntegerFoldLoop<kAdd, FoldTerm::kMagnitude>(type);
  if (term == FoldTerm::kSquare)
    return IntegerFoldLoop<kAdd, FoldTerm::kSquare>(type);
  if (reduction == kAdd) return IntegerFoldLoop<kAdd>(type);
  if (reduction == kMul) return IntegerFoldLoop<kMul>(type);
  return reduction == kMin ? IntegerFoldLoop<kMin>(type)
                           : IntegerFoldLoop<kMax>(type);
}

Folder::Folder(Reduction reduction, FoldTerm term, DataType type,
               absl::Span<const int64_t> dims, const onnx::AxisSet& axes)
    : type_(type), width_(ElementBytes(type)) {
  const auto add_pass = [&](const AxisView& view, int64_t pieces) {
    passes_.push_back({FindFoldLoop(reduction, term, type), view, pieces});
    term = FoldTerm::kPlain;
  };
  Sizes left(dims.begin(), dims.end());
  const bool is_empty = ProductOf(dims) == 0;
  for (int end = static_cast<int>(dims.size()); end > 0; --end) {
    // A dim of 1 does not part two groups.
    int begin = end;
    while (begin > 0 && (axes[begin - 1] || left[begin - 1] == 1)) --begin;
    AxisView view = AxisView::Of(left, begin, end);
    std::fill(left.begin() + begin, left.begin() + end, 1);
    if (view.length == 1 || is_empty) continue;
    while (view.inner == 1 && view.length > kPieceSize && type != DT_BOOL) {
      add_pass(view, (view.length + kPieceSize - 1) / kPieceSize);
      view.length = passes_.back().pieces;
    }
    add_pass(view, 1);
  }
  if (passes_.empty()) add_pass({1, is_empty ? 0 : 1, ProductOf(left)}, 1);
}

void Folder::RunPass(const Pass& pass, const void* input, void* output,
                     ThreadPool& threads) const {
  const auto* x = static_cast<const std::byte*>(input);
  auto* y = static_cast<std::byte*>(output);
  const AxisView& view = pass.view;
  if (pass.pieces > 1) {
    return ForEachRange(
        view.outer * pass.pieces, threads, kPieceSize * width_,
        [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            const int64_t first = i % pass.pieces * kPieceSize;
            pass.loop(x + (i / pass.pieces * view.length + first) * width_,
                      y + i * width_,
                      {1, std::min(kPieceSize, view.length - first), 1}, 1);
          }
        });
  }
  const int64_t line = view.inner * width_;
  ForEachBlock({{view.outer, {line, view.length * line}},
                {view.inner, {width_, width_}}},
               threads, view.length * width_, [&](const Block& block) {
                 pass.loop(x + block.origin[1], y + block.origin[0],
                           {block.rows.size, view.length, view.inner},
                           block.columns.size);
               });
}

absl::Status Folder::Run(const void* input, void* output,
                         const KernelContext& context) const {
  Tensor so_far;
  for (size_t i = 0; i + 1 < passes_.size(); ++i) {
    const Pass& pass = passes_[i];
    OPFORGE_ASSIGN_OR_RETURN(
        Tensor next,
        Tensor::Allocate(type_, {pass.view.outer, pass.pieces, pass.view.inner},
                         context.allocator()));
    RunPass(pass, input, next.mutable_data(), context.threads());
    so_far = std::move(next);
    input = so_far.data();
  }
  RunPass(passes_.back(), input, output, context.threads());
  return absl::OkStatus();
}

}  // namespace kernels
}  // namespace opforge
