#include "op_impl/common/element_loop.h"

#include <algorithm>
#include <utility>

#include "op_impl/common/arguments.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/strided_copy.h"

namespace opforge {
inline namespace kernels {
namespace {

// All the buffers, and the output that goes with them, fit the nearest cache.
constexpr int64_t kTileBytes = 4096;

using Operands = absl::InlinedVector<Operand, kMaxInputs>;

Operands InputOperands(const PrepareContext& context,
                       absl::Span<const int> inputs) {
  Operands operands;
  for (const int input : inputs)
    operands.push_back(InputOperand(context, input));
  return operands;
}

}  // namespace

Operand InputOperand(const PrepareContext& context, int index) {
  const absl::Span<const int64_t> dims = context.dims(index);
  Operand operand = {context.dtype(index), {dims.begin(), dims.end()}};
  if (index == 1 && context.node().op().traits.legacy && ProductOf(dims) != 1 &&
      dims.size() < context.dims(0).size() &&
      context.node().attr_or_empty("axis").has_value()) {
    operand.dims.resize(context.dims(0).size() - AxisAttr(context), 1);
  }
  return operand;
}

Operand OutputOperand(const PrepareContext& context) {
  return {context.output_type(0).dtype, OutputDims(context)};
}

LoopNest BroadcastNest(absl::Span<const Operand> inputs,
                       const Operand& output) {
  const int rank = static_cast<int>(output.dims.size());
  std::array<Sizes, 1 + kMaxInputs> strides;
  for (size_t i = 0; i <= inputs.size(); ++i) {
    const Operand& operand = i == 0 ? output : inputs[i - 1];
    strides[i] =
        BroadcastStrides(operand.dims, rank, ElementBytes(operand.dtype));
  }
  LoopNest nest;
  for (int axis = 0; axis < rank; ++axis) {
    Loop loop = {output.dims[axis]};
    for (size_t i = 0; i <= inputs.size(); ++i)
      loop.strides[i] = strides[i][axis];
    AddLoop(nest, loop);
  }
  return nest;
}

ElementLoop::ElementLoop(absl::Span<const Operand> inputs,
                         const Operand& output, ElementRow row,
                         BlockLoop direct, int cost)
    : row_(std::move(row)),
      direct_(direct),
      count_(ProductOf(output.dims)),
      output_width_(ElementBytes(output.dtype)),
      work_(output_width_) {
  int64_t widest = 1;
  bool broadcasts = false;
  for (const Operand& input : inputs) {
    const int64_t width = ElementBytes(input.dtype);
    sources_.push_back({width});
    widest = std::max(widest, width);
    work_ += width;
    broadcasts |= ProductOf(input.dims) != count_;
    has_strings_ |= input.dtype == DT_STRING;
  }
  work_ *= cost;
  if (!broadcasts || count_ == 0) return;
  nest_ = BroadcastNest(inputs, output);
  // Strings cannot be buffered as bytes, and a tile of one needs no buffer.
  if (direct_ == nullptr) PlanTiles(has_strings_ ? 1 : kTileBytes / widest);
}

void ElementLoop::PlanTiles(int64_t turns) {
  size_t depth = nest_.size();
  for (; depth > 1 && nest_[depth - 1].size <= turns; --depth)
    turns /= nest_[depth - 1].size;
  const absl::Span<const Loop> inner = absl::MakeSpan(nest_).subspan(depth);
  tile_turns_ = turns;
  turn_size_ = CountTurns(inner);
  for (size_t i = 0; i < sources_.size(); ++i) {
    Source& source = sources_[i];
    const int64_t turn_bytes = turn_size_ * source.width;
    const int64_t turn_stride = nest_[depth - 1].strides[i + 1];
    int64_t stride = turn_bytes;
    for (const Loop& loop : inner) {
      stride /= loop.size;
      AddLoop(source.nest, {loop.size, {stride, loop.strides[i + 1]}});
    }
    source.turn_is_dense = std::all_of(
        source.nest.begin(), source.nest.end(),
        [](const Loop& loop) { return loop.strides[0] == loop.strides[1]; });
    source.tile_is_dense = source.turn_is_dense && turn_stride == turn_bytes;
    source.nest.insert(source.nest.begin(), {turns, {turn_bytes, turn_stride}});
  }
  nest_.resize(depth);
}

void ElementLoop::RunTiles(const RowInputs& inputs, std::byte* output,
                           const Block& block) const {
  struct Buffer {
    alignas(64) std::array<std::byte, kTileBytes> bytes;
    // Which tile it holds.
    const std::byte* first = nullptr;
    int64_t turns = 0;
  };
  std::array<Buffer, kMaxInputs> buffers;
  const auto read = [&](size_t i, int64_t offset,
                        int64_t turns) -> const void* {
    const Source& source = sources_[i];
    const std::byte* first = static_cast<const std::byte*>(inputs[i]) + offset;
    if (source.tile_is_dense || (source.turn_is_dense && turns == 1))
      return first;
    Buffer& buffer = buffers[i];
    if (first != buffer.first || turns > buffer.turns) {
      buffer.first = first;
      buffer.turns = turns;
      CopyInCache(source.width, first, buffer.bytes.data(), source.nest, turns);
    }
    return buffer.bytes.data();
  };
  const Loop& columns = block.columns;
  for (int64_t y = 0; y < block.rows.size; ++y) {
    for (int64_t x = 0; x < columns.size; x += tile_turns_) {
      const Offsets at =
          columns.Advance(block.rows.Advance(block.origin, y), x);
      const int64_t turns = std::min(tile_turns_, columns.size - x);
      RowInputs tiles = {};
      for (size_t i = 0; i < sources_.size(); ++i)
        tiles[i] = read(i, at[i + 1], turns);
      row_(tiles, output + at[0], turns * turn_size_);
    }
  }
}

void ElementLoop::Run(const RowInputs& inputs, void* output,
                      ThreadPool& threads) const {
  auto* const bytes = static_cast<std::byte*>(output);
  // Copying a string can run out of memory, which only this thread can report.
  ThreadPool& pool = has_strings_ ? ThreadPool::Inline() : threads;
  if (nest_.empty()) {
    return ForEachRange(count_, pool, work_, [&](int64_t begin, int64_t end) {
      if (begin == 0) return row_(inputs, output, end);
      RowInputs rest = {};
      for (size_t i = 0; i < sources_.size(); ++i) {
        rest[i] = static_cast<const std::byte*>(inputs[i]) +
                  begin * sources_[i].width;
      }
      row_(rest, bytes + begin * output_width_, end - begin);
    });
  }
  ForEachBlock(nest_, pool, work_ * turn_size_, [&](const Block& block) {
    if (direct_ != nullptr) return direct_(inputs, output, block);
    RunTiles(inputs, bytes, block);
  });
}

Kernel::Function BindElementLoop(const PrepareContext& context,
                                 absl::Span<const int> inputs,
                                 ElementLoop loop) {
  using Positions = absl::InlinedVector<int, kMaxInputs>;
  const Operand output = OutputOperand(context);
  Positions reusable;
  for (const int input : inputs) {
    if (context.dtype(input) == output.dtype &&
        ProductOf(context.dims(input)) == ProductOf(output.dims)) {
      reusable.push_back(input);
    }
  }
  return [loop = std::move(loop), reusable,
          inputs = Positions(inputs.begin(), inputs.end())](
             KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * result, ReuseOrAllocate(run, reusable));
    RowInputs elements = {};
    for (size_t i = 0; i < inputs.size(); ++i)
      elements[i] = run.input(inputs[i]).data();
    loop.Run(elements, result->mutable_data(), run.threads());
    return absl::OkStatus();
  };
}

Kernel::Function PrepareStoredRows(const PrepareContext& context,
                                   absl::Span<const int> inputs,
                                   ElementRow row) {
  return BindElementLoop(
      context, inputs,
      {InputOperands(context, inputs), OutputOperand(context), std::move(row)});
}

Kernel::Function PrepareRows(const PrepareContext& context,
                             absl::Span<const int> inputs, ElementRow row) {
  return PrepareStoredRows(
      context, inputs,
      InType(ComputedType(context.dtype(0)), InputOperands(context, inputs),
             context.output_type(0).dtype, std::move(row)));
}

Kernel::Function PrepareRowsIn(DataType type, const PrepareContext& context,
                               absl::Span<const Operand> inputs, ElementRow row,
                               int cost) {
  constexpr std::array kFirstInputs = {0, 1, 2};
  const Operand output = OutputOperand(context);
  return BindElementLoop(
      context, absl::MakeSpan(kFirstInputs).first(inputs.size()),
      {inputs, output, InType(type, inputs, output.dtype, std::move(row)),
       nullptr, cost});
}

}  // namespace kernels
}  // namespace opforge
