#include "op_impl/common/strided_copy.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "op_impl/common/element_types.h"
#include "op_impl/common/vectorized.h"

namespace opforge {
inline namespace kernels {
namespace {

// A contiguous run up to this long is copied as one wide element.
constexpr int64_t kShortRunBytes = 1024;
// Fewer columns than this do not pay for starting a loop.
constexpr int64_t kFewColumns = 8;

// The vector width that every processor has.
constexpr int kVectorBytes = 16;

using BlockCopier = StridedCopy::BlockCopier;

// Calls `move(from, to)` for each element of a block.
template <typename Move>
void MoveEach(const std::byte* from, std::byte* to, Loop rows, Loop columns,
              Move move) {
  for (int64_t row = 0; row < rows.size; ++row) {
    const std::byte* source = from + row * rows.strides[1];
    std::byte* target = to + row * rows.strides[0];
#pragma GCC unroll 8
    for (int64_t i = 0; i < columns.size; ++i) {
      move(source + i * columns.strides[1], target + i * columns.strides[0]);
    }
  }
}

template <int kBytes>
void CopyPiece(const std::byte* from, std::byte* to) {
  if constexpr (kBytes > kVectorBytes) {
    // Compilers would split a memcpy this wide into 16-byte moves.
    // NOLINTNEXTLINE(modernize-use-using): g++ drops attributes from an alias.
    typedef char Piece
        __attribute__((vector_size(kBytes), aligned(1), may_alias));
    *reinterpret_cast<Piece*>(to) = *reinterpret_cast<const Piece*>(from);
  } else {
    std::memcpy(to, from, kBytes);
  }
}

// For a width of `kPiece`, or with two pieces that overlap, up to twice that.
template <int kPiece, bool kTwice>
void CopyPieces(int64_t width, const std::byte* from, std::byte* to,
                const Loop& rows, const Loop& columns) {
  const int64_t second = width - kPiece;
  MoveEach(from, to, rows, columns,
           [second](const std::byte* source, std::byte* target) {
             CopyPiece<kPiece>(source, target);
             if (kTwice) CopyPiece<kPiece>(source + second, target + second);
           });
}

// For a width of a cache line or more.
void CopyLines(int64_t width, const std::byte* from, std::byte* to,
               const Loop& rows, const Loop& columns) {
  constexpr int kLine = 64;
  const int64_t last = width - kLine;
  MoveEach(from, to, rows, columns,
           [last](const std::byte* source, std::byte* target) {
             for (int64_t i = 0; i < last; i += kLine)
               CopyPiece<kLine>(source + i, target + i);
             CopyPiece<kLine>(source + last, target + last);
           });
}

// Where the columns are contiguous on both sides.
void CopyLongRuns(int64_t width, const std::byte* from, std::byte* to,
                  const Loop& rows, const Loop& columns) {
  for (int64_t row = 0; row < rows.size; ++row) {
    std::memcpy(to + row * rows.strides[0], from + row * rows.strides[1],
                width * columns.size);
  }
}

void CopyStrings(int64_t /*width*/, const std::byte* from, std::byte* to,
                 const Loop& rows, const Loop& columns) {
  MoveEach(from, to, rows, columns, [](const void* source, void* target) {
    *static_cast<std::string*>(target) =
        *static_cast<const std::string*>(source);
  });
}

// Into contiguous rows, from words that are `kStep` apart.
template <typename Word, int kStep>
void CopyStepping(int64_t /*width*/, const std::byte* from, std::byte* to,
                  const Loop& lines, const Loop& columns) {
  // These are copies, which the compiler knows that no store changes.
  const Loop rows = lines;
  const int64_t count = columns.size;
  for (int64_t row = 0; row < rows.size; ++row) {
    const std::byte* source = from + row * rows.strides[1];
    std::byte* target = to + row * rows.strides[0];
    const auto first = LoadWord<Word>(source);
    OPFORGE_INDEPENDENT_TURNS
    for (int64_t i = 0; i < count; ++i) {
      StoreWord(kStep == 0 ? first : LoadWord<Word>(source, i * kStep), target,
                i);
    }
  }
}

template <int kStep>
BlockCopier SteppingCopier(int64_t width) {
  return VisitWord(width, []<typename Word>(Word) {
    return Vectorize<CopyStepping<Word, kStep>>();
  });
}

BlockCopier CopierOfWidth(int64_t width) {
  if (IsWord(width)) {
    return VisitWord(width, [](auto word) -> BlockCopier {
      return CopyPieces<sizeof(word), false>;
    });
  }
  if (width < 4) return CopyPieces<2, true>;
  if (width < 8) return CopyPieces<4, true>;
  if (width < 16) return CopyPieces<8, true>;
  if (width < 32) return CopyPieces<16, true>;
  if (width < 64) return Vectorize<CopyPieces<32, true>>();
  return Vectorize<CopyLines>();
}

// For repeats, reversals and one of a few channels; null for anything else.
BlockCopier VectorCopier(int64_t width, const Loop& columns) {
  if (!IsWord(width) || columns.strides[0] != width ||
      columns.size < kFewColumns)
    return nullptr;
  const int64_t step = columns.strides[1];
  if (step == 0) return SteppingCopier<0>(width);
  if (step == -width) return SteppingCopier<-1>(width);
  if (step == 2 * width) return SteppingCopier<2>(width);
  return step == 3 * width ? SteppingCopier<3>(width) : nullptr;
}

// Interleaves the lanes of one half of `a` and `b`.
template <int kHalf, typename Vector, size_t... kLane>
Vector Zip(Vector a, Vector b, std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kCount = sizeof...(kLane);
  return __builtin_shufflevector(
      a, b, (kHalf * kCount / 2 + kLane / 2 + kLane % 2 * kCount)...);
}

// Transposes a square whose side is one vector.
template <typename Word>
void TransposeSquare(const std::byte* from, int64_t from_stride, std::byte* to,
                     int64_t to_stride) {
  constexpr int kSide = kVectorBytes / sizeof(Word);
  // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from an alias.
  typedef Word Vector __attribute__((vector_size(kVectorBytes)));
  Vector lines[2][kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i)
    std::memcpy(&lines[0][i], from + i * from_stride, kVectorBytes);
  constexpr int kRounds = std::countr_zero(unsigned{kSide});
#pragma GCC unroll 4
  for (int round = 0; round < kRounds; ++round) {
    const Vector* old = lines[round % 2];
    Vector* next = lines[1 - round % 2];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSide / 2; ++i) {
      next[2 * i] =
          Zip<0>(old[i], old[i + kSide / 2], std::make_index_sequence<kSide>());
      next[2 * i + 1] =
          Zip<1>(old[i], old[i + kSide / 2], std::make_index_sequence<kSide>());
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i)
    std::memcpy(to + i * to_stride, &lines[kRounds % 2][i], kVectorBytes);
}

// Where the source is contiguous down the rows, and the destination across.
void TransposeTile(int64_t width, const std::byte* from, std::byte* to,
                   const Loop& rows, const Loop& columns) {
  VisitWord(width, [&]<typename Word>(Word) {
    if constexpr (sizeof(Word) < kVectorBytes) {
      constexpr int64_t kSide = kVectorBytes / sizeof(Word);
      const int64_t from_stride = columns.strides[1];
      const int64_t to_stride = rows.strides[0];
      const int64_t last_row = rows.size - kSide;
      const int64_t last_column = columns.size - kSide;
      if (std::min(last_row, last_column) >= 0) {
        // The last squares overlap the ones before them.
        for (int64_t row = 0; row < last_row + kSide; row += kSide) {
          for (int64_t column = 0; column < last_column + kSide;
               column += kSide) {
            const int64_t y = std::min(row, last_row);
            const int64_t x = std::min(column, last_column);
            TransposeSquare<Word>(
                from + x * from_stride + y * sizeof(Word), from_stride,
                to + y * to_stride + x * sizeof(Word), to_stride);
          }
        }
        return;
      }
    }
    CopyPieces<sizeof(Word), false>(width, from, to, rows, columns);
  });
}

// A tile at a time, so that what one row brings into the cache serves the next.
void CopyTiles(int64_t width, const std::byte* from, std::byte* to,
               const Loop& rows, const Loop& columns) {
  constexpr int64_t kTileSide = 64;
  const bool along_rows = columns.size < kFewColumns;
  const bool transposes = !along_rows && IsWord(width) &&
                          rows.strides[1] == width &&
                          columns.strides[0] == width;
  const BlockCopier copy = transposes ? TransposeTile : CopierOfWidth(width);
  const int64_t height = along_rows ? 8 * kTileSide : kTileSide;
  const int64_t breadth = rows.size < kFewColumns ? 8 * kTileSide : kTileSide;
  for (int64_t row = 0; row < rows.size; row += height) {
    const Loop down = {std::min(height, rows.size - row), rows.strides};
    for (int64_t column = 0; column < columns.size; column += breadth) {
      const Loop across = {std::min(breadth, columns.size - column),
                           columns.strides};
      const Offsets at = columns.Advance(rows.Advance({}, row), column);
      copy(width, from + at[1], to + at[0], along_rows ? across : down,
           along_rows ? down : across);
    }
  }
}

bool IsRun(const Loop& loop, int64_t width) {
  return loop.strides[0] == width && loop.strides[1] == width;
}

// Makes the loop that reads neighbouring elements the rows of each block.
void PairTransposedLoops(LoopNest& nest, int64_t width) {
  if (nest.size() < 3 || std::abs(nest.back().strides[1]) <= width) return;
  const auto reader = std::find_if(
      nest.begin(), nest.end() - 1,
      [&](const Loop& loop) { return std::abs(loop.strides[1]) == width; });
  if (reader != nest.end() - 1) std::rotate(reader, reader + 1, nest.end() - 1);
}

// For the blocks of `nest`, whose short runs have been made elements.
BlockCopier ChooseCopier(int64_t width, absl::Span<const Loop> nest) {
  const Loop rows = nest.size() > 1 ? nest[nest.size() - 2] : Loop();
  const Loop columns = nest.empty() ? Loop() : nest.back();
  if (IsRun(columns, width)) return CopyLongRuns;
  if (const BlockCopier copy = VectorCopier(width, columns)) return copy;
  const bool transposes =
      rows.strides[1] != 0 &&
      std::abs(rows.strides[1]) < std::abs(columns.strides[1]);
  const bool tiled =
      columns.size < kFewColumns ? rows.size > columns.size : transposes;
  // A wide element fills its own cache lines, so tiles would gain nothing.
  return tiled && width <= 128 ? CopyTiles : CopierOfWidth(width);
}

// Takes a short contiguous run off the end of `nest`, and gives its width.
int64_t WidenElements(LoopNest& nest, int64_t width) {
  if (nest.empty() || !IsRun(nest.back(), width)) return width;
  const int64_t run = nest.back().size * width;
  if (run > kShortRunBytes) return width;
  nest.pop_back();
  return run;
}

}  // namespace

void CopyInCache(int64_t width, const std::byte* from, std::byte* to,
                 LoopNest nest, int64_t first_turns) {
  nest.front().size = first_turns;
  width = WidenElements(nest, width);
  if (nest.size() > 2) {
    // The order costs no cache misses here, so a long loop makes the rows.
    const auto longest = std::max_element(
        nest.begin(), nest.end() - 1,
        [](const Loop& a, const Loop& b) { return a.size < b.size; });
    std::iter_swap(longest, nest.end() - 2);
  }
  const BlockCopier copy = ChooseCopier(width, nest);
  ForEachBlock(nest, ThreadPool::Inline(), 0, [&](const Block& block) {
    copy(width, from + block.origin[1], to + block.origin[0], block.rows,
         block.columns);
  });
}

StridedCopy::StridedCopy(DataType dtype, LoopNest nest)
    : nest_(std::move(nest)),
      width_(ElementBytes(dtype)),
      has_strings_(dtype == DT_STRING),
      copy_(CopyStrings) {
  if (has_strings_ || CountTurns(nest_) == 0) return;
  width_ = WidenElements(nest_, width_);
  PairTransposedLoops(nest_, width_);
  copy_ = ChooseCopier(width_, nest_);
}

LoopNest CopyNest(absl::Span<const int64_t> dims,
                  absl::Span<const int64_t> to_strides,
                  absl::Span<const int64_t> from_strides) {
  LoopNest nest;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    AddLoop(nest, {dims[axis], {to_strides[axis], from_strides[axis]}});
  }
  return nest;
}

void FillWith(DataType dtype, const std::byte* value, std::byte* to,
              int64_t count, ThreadPool& threads) {
  StridedCopy(dtype, {{count, {ElementBytes(dtype), 0}}})
      .Run(value, to, threads);
}

}  // namespace kernels
}  // namespace opforge
