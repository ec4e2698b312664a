#include "op_impl/plumbing/broadcast.h"

#include <algorithm>
#include <cstddef>

#include "op_impl/plumbing/strided_copy.h"

namespace opforge::onnx::plumbing {
namespace {

// All the buffers, and the output that goes with them, fit the nearest cache.
constexpr int64_t kBufferBytes = 4096;

// Gives a tile of one input as contiguous elements.
class TileReader {
 public:
  void Open(const Tensor& tensor, int operand) {
    data_ = tensor.data();
    width_ = ElementBytes(tensor.dtype());
    operand_ = operand;
  }

  const void* Read(const Block& tile) {
    const std::byte* first = data_ + tile.origin[operand_];
    const int64_t down = tile.rows.strides[operand_];
    const int64_t across = tile.columns.strides[operand_];
    const int64_t row_bytes = tile.columns.size * width_;
    if ((tile.columns.size == 1 || across == width_) &&
        (tile.rows.size == 1 || down == row_bytes)) {
      return first;
    }
    // Tiles differ only in how they are cut off at the end, so a smaller one
    // from the same place is in the buffer already.
    const int64_t bytes = tile.rows.size * row_bytes;
    if (first != buffered_ || bytes > buffered_bytes_) {
      CopyBlock(width_, first, buffer_.data(),
                {tile.rows.size, {row_bytes, down}},
                {tile.columns.size, {width_, across}});
      buffered_ = first;
      buffered_bytes_ = bytes;
    }
    return buffer_.data();
  }

 private:
  alignas(64) std::array<std::byte, kBufferBytes> buffer_;
  const std::byte* buffered_ = nullptr;
  int64_t buffered_bytes_ = 0;
  const std::byte* data_ = nullptr;
  int64_t width_ = 0;
  int operand_ = 0;
};

LoopNest BroadcastNest(absl::Span<const Tensor* const> inputs,
                       const Tensor& output) {
  const int rank = output.rank();
  std::array<Sizes, 1 + kMaxInputs> strides;
  for (size_t i = 0; i <= inputs.size(); ++i) {
    const Tensor& operand = i == 0 ? output : *inputs[i - 1];
    strides[i] =
        BroadcastStrides(operand.dims(), rank, ElementBytes(operand.dtype()));
  }
  LoopNest nest;
  for (int axis = 0; axis < rank; ++axis) {
    Loop loop = {output.dim(axis)};
    for (size_t i = 0; i <= inputs.size(); ++i)
      loop.strides[i] = strides[i][axis];
    AddLoop(nest, loop);
  }
  return nest;
}

// Cuts `block` into tiles of at most `capacity` contiguous outputs.
void RunTiles(const Block& block, int64_t capacity,
              absl::Span<const Tensor* const> inputs, std::byte* output,
              RowFunctionRef row) {
  const int num_inputs = static_cast<int>(inputs.size());
  std::array<TileReader, kMaxInputs> readers;
  for (int i = 0; i < num_inputs; ++i) readers[i].Open(*inputs[i], i + 1);
  const Loop& rows = block.rows;
  const Loop& columns = block.columns;
  const bool rows_adjoin = rows.strides[0] == columns.size * columns.strides[0];
  const int64_t height =
      rows_adjoin ? std::max<int64_t>(capacity / columns.size, 1) : 1;
  for (int64_t y = 0; y < rows.size; y += height) {
    for (int64_t x = 0; x < columns.size; x += capacity) {
      const Block tile = {
          columns.Advance(rows.Advance(block.origin, y), x),
          {std::min(height, rows.size - y), rows.strides},
          {std::min(capacity, columns.size - x), columns.strides}};
      RowInputs elements = {};
      for (int i = 0; i < num_inputs; ++i) elements[i] = readers[i].Read(tile);
      row(elements, output + tile.origin[0],
          tile.rows.size * tile.columns.size);
    }
  }
}

}  // namespace

absl::StatusOr<Tensor*> ReuseOrAllocate(KernelContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (!context.has_input(i)) continue;
    if (Tensor* output = context.ReuseInput(i, 0)) return output;
  }
  return context.Allocate(0);
}

void BroadcastRows(absl::Span<const Tensor* const> inputs, Tensor& output,
                   ThreadPool& threads, RowFunctionRef row) {
  const int64_t count = output.num_elements();
  Loop flat = {count, {ElementBytes(output.dtype())}};
  int64_t widest = 1;
  int64_t turn_bytes = flat.strides[0];
  bool broadcasts = false;
  bool has_strings = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int64_t width = flat.strides[i + 1] =
        ElementBytes(inputs[i]->dtype());
    widest = std::max(widest, width);
    turn_bytes += width;
    broadcasts |= inputs[i]->num_elements() != count;
    has_strings |= inputs[i]->dtype() == DT_STRING;
  }
  ThreadPool& pool = has_strings ? ThreadPool::Inline() : threads;
  if (!broadcasts) {
    return ForEachRange(
        count, pool, turn_bytes, [&](int64_t begin, int64_t end) {
          const Offsets at = flat.Advance({}, begin);
          RowInputs elements = {};
          for (size_t i = 0; i < inputs.size(); ++i)
            elements[i] = inputs[i]->data() + at[i + 1];
          row(elements, output.mutable_data() + at[0], end - begin);
        });
  }
  // Strings cannot be buffered as bytes, and a tile of one needs no buffer.
  const int64_t capacity = has_strings ? 1 : kBufferBytes / widest;
  ForEachBlock(BroadcastNest(inputs, output), pool, turn_bytes,
               [&](const Block& block) {
                 RunTiles(block, capacity, inputs, output.mutable_data(), row);
               });
}

}  // namespace opforge::onnx::plumbing
