#include "op_impl/plumbing/broadcast.h"

#include <algorithm>
#include <cstddef>

#include "op_impl/plumbing/strided_copy.h"

namespace opforge::onnx::plumbing {
namespace {

// All the buffers, and the output that goes with them, fit the nearest cache.
constexpr int64_t kBufferBytes = 8192;

// Gives a tile of one input as contiguous elements. A tile is some turns of one
// loop, with all of the loops inside it.
class TileReader {
 public:
  void Open(const Tensor& tensor, int operand, const Loop& outer,
            absl::Span<const Loop> inner) {
    tensor_ = &tensor;
    const int64_t width = ElementBytes(tensor.dtype());
    const int64_t turn_bytes = CountTurns(inner) * width;
    int64_t stride = turn_bytes;
    for (const Loop& loop : inner) {
      stride /= loop.size;
      AddLoop(nest_, {loop.size, {stride, loop.strides[operand]}});
    }
    turn_is_dense_ = std::all_of(
        nest_.begin(), nest_.end(),
        [](const Loop& loop) { return loop.strides[0] == loop.strides[1]; });
    tile_is_dense_ = turn_is_dense_ && outer.strides[operand] == turn_bytes;
    nest_.insert(nest_.begin(), {0, {turn_bytes, outer.strides[operand]}});
  }

  const void* Read(int64_t offset, int64_t turns) {
    const std::byte* first = tensor_->data() + offset;
    if (tile_is_dense_ || (turn_is_dense_ && turns == 1)) return first;
    if (first != buffered_ || turns > nest_.front().size) {
      buffered_ = first;
      nest_.front().size = turns;
      CopyInCache(ElementBytes(tensor_->dtype()), first, buffer_.data(), nest_);
    }
    return buffer_.data();
  }

 private:
  alignas(64) std::array<std::byte, kBufferBytes> buffer_;
  // Fills the buffer; the first loop has the size that it last had.
  LoopNest nest_;
  const Tensor* tensor_ = nullptr;
  const std::byte* buffered_ = nullptr;
  bool turn_is_dense_ = false;
  bool tile_is_dense_ = false;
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

// Cuts the columns of `block` into tiles of `turns`, each with all of `inner`.
void RunTiles(const Block& block, int64_t turns, absl::Span<const Loop> inner,
              absl::Span<const Tensor* const> inputs, std::byte* output,
              RowFunctionRef row) {
  const int num_inputs = static_cast<int>(inputs.size());
  const Loop& columns = block.columns;
  std::array<TileReader, kMaxInputs> readers;
  for (int i = 0; i < num_inputs; ++i)
    readers[i].Open(*inputs[i], i + 1, columns, inner);
  const int64_t turn_size = CountTurns(inner);
  for (int64_t y = 0; y < block.rows.size; ++y) {
    for (int64_t x = 0; x < columns.size; x += turns) {
      const Offsets at =
          columns.Advance(block.rows.Advance(block.origin, y), x);
      const int64_t count = std::min(turns, columns.size - x);
      RowInputs elements = {};
      for (int i = 0; i < num_inputs; ++i)
        elements[i] = readers[i].Read(at[i + 1], count);
      row(elements, output + at[0], count * turn_size);
    }
  }
}

}  // namespace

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
  if (count == 0) return;
  // Strings cannot be buffered as bytes, and a tile of one needs no buffer.
  int64_t turns = has_strings ? 1 : kBufferBytes / widest;
  const LoopNest nest = BroadcastNest(inputs, output);
  size_t depth = nest.size();
  for (; depth > 1 && nest[depth - 1].size <= turns; --depth)
    turns /= nest[depth - 1].size;
  const absl::Span<const Loop> loops = nest;
  const absl::Span<const Loop> inner = loops.subspan(depth);
  ForEachBlock(loops.first(depth), pool, turn_bytes * CountTurns(inner),
               [&](const Block& block) {
                 RunTiles(block, turns, inner, inputs, output.mutable_data(),
                          row);
               });
}

}  // namespace opforge::onnx::plumbing
