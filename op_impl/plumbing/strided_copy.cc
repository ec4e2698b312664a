#include "op_impl/plumbing/strided_copy.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "op_impl/common/element_types.h"
#include "op_impl/common/vectorized.h"

namespace opforge::onnx::plumbing {
namespace {

// A contiguous run up to this long is copied as one wide element.
constexpr int64_t kShortRunBytes = 128;
// Fewer columns than this do not pay for starting a loop.
constexpr int64_t kFewColumns = 8;

// The vector width that every processor has.
constexpr int kVectorBytes = 16;

using BlockCopier = void (*)(int64_t width, const std::byte* from,
                             std::byte* to, const Loop& rows,
                             const Loop& columns);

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

// For a width of `kPiece`, or with two pieces that overlap, up to twice that.
template <int kPiece, bool kTwice>
void CopyPieces(int64_t width, const std::byte* from, std::byte* to,
                const Loop& rows, const Loop& columns) {
  const int64_t second = width - kPiece;
  MoveEach(from, to, rows, columns,
           [second](const std::byte* source, std::byte* target) {
             std::memcpy(target, source, kPiece);
             if (kTwice) std::memcpy(target + second, source + second, kPiece);
           });
}

void CopyLongRuns(int64_t width, const std::byte* from, std::byte* to,
                  const Loop& rows, const Loop& columns) {
  MoveEach(from, to, rows, columns,
           [width](const std::byte* source, std::byte* target) {
             std::memcpy(target, source, width);
           });
}

// Into contiguous rows, from words that are `kStep` apart.
template <typename Word, int kStep>
void CopyStepping(const std::byte* from, std::byte* to, Loop rows,
                  int64_t count) {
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
void CopyInVectors(int64_t width, const std::byte* from, std::byte* to,
                   const Loop& rows, const Loop& columns) {
  VisitWord(width, [&](auto word) {
    Vectorized<CopyStepping<decltype(word), kStep>>(from, to, rows,
                                                    columns.size);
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
  if (width <= 32) return CopyPieces<16, true>;
  if (width <= 64) return CopyPieces<32, true>;
  return width <= kShortRunBytes ? CopyPieces<64, true> : CopyLongRuns;
}

// For repeats, reversals and one of a few channels; null for anything else.
BlockCopier VectorCopier(int64_t width, const Loop& columns) {
  if (!IsWord(width) || columns.strides[0] != width ||
      columns.size < kFewColumns)
    return nullptr;
  const int64_t step = columns.strides[1];
  if (step == 0) return CopyInVectors<0>;
  if (step == -width) return CopyInVectors<-1>;
  if (step == 2 * width) return CopyInVectors<2>;
  return step == 3 * width ? CopyInVectors<3> : nullptr;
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

void CopyBlock(int64_t width, const std::byte* from, std::byte* to,
               const Loop& rows, const Loop& columns) {
  if (IsRun(columns, width)) {
    const int64_t run = width * columns.size;
    return CopierOfWidth(run)(run, from, to, Loop(), rows);
  }
  BlockCopier copy = VectorCopier(width, columns);
  if (copy == nullptr) {
    const bool transposes =
        rows.strides[1] != 0 &&
        std::abs(rows.strides[1]) < std::abs(columns.strides[1]);
    const bool tiled =
        columns.size < kFewColumns ? rows.size > columns.size : transposes;
    copy = tiled ? CopyTiles : CopierOfWidth(width);
  }
  copy(width, from, to, rows, columns);
}

void CopyBlocks(int64_t width, const std::byte* from, std::byte* to,
                absl::Span<const Loop> nest, ThreadPool& threads) {
  ForEachBlock(nest, threads, 2 * width, [&](const Block& block) {
    CopyBlock(width, from + block.origin[1], to + block.origin[0], block.rows,
              block.columns);
  });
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
                 absl::Span<const Loop> nest) {
  if (nest.size() <= 2) {
    return CopyBlock(width, from, to, nest.size() == 2 ? nest.front() : Loop(),
                     nest.back());
  }
  LoopNest ordered(nest.begin(), nest.end());
  width = WidenElements(ordered, width);
  // The order costs no cache misses here, so a long loop makes the rows.
  const auto longest = std::max_element(
      ordered.begin(), ordered.end() - 1,
      [](const Loop& a, const Loop& b) { return a.size < b.size; });
  std::iter_swap(longest, ordered.end() - 2);
  CopyBlocks(width, from, to, ordered, ThreadPool::Inline());
}

void StridedCopy(DataType dtype, const std::byte* from, std::byte* to,
                 LoopNest nest, ThreadPool& threads) {
  int64_t width = ElementBytes(dtype);
  if (CountTurns(nest) == 0) return;
  if (dtype == DT_STRING) {
    // On this thread, where running out of memory can be reported.
    return ForEachBlock(
        nest, ThreadPool::Inline(), width, [&](const Block& block) {
          MoveEach(from + block.origin[1], to + block.origin[0], block.rows,
                   block.columns, [](const void* source, void* target) {
                     *static_cast<std::string*>(target) =
                         *static_cast<const std::string*>(source);
                   });
        });
  }
  width = WidenElements(nest, width);
  PairTransposedLoops(nest, width);
  CopyBlocks(width, from, to, nest, threads);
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
  StridedCopy(dtype, value, to, {{count, {ElementBytes(dtype), 0}}}, threads);
}

}  // namespace opforge::onnx::plumbing
