#ifndef OPFORGE_OP_IMPL_COMMON_ELEMENT_LOOP_H_
#define OPFORGE_OP_IMPL_COMMON_ELEMENT_LOOP_H_

// The one loop behind every elementwise op.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "graph/base/thread_pool.h"
#include "graph/kernel.h"
#include "op_impl/common/loop_nest.h"

namespace opforge {
inline namespace kernels {

using RowInputs = std::array<const void*, kMaxInputs>;

// Computes `count` neighbouring outputs from as many of each input. The output
// may be the very same memory as an input.
using RowLoop = void (*)(const RowInputs& inputs, void* output, int64_t count);
using ElementRow = std::function<void(const RowInputs&, void*, int64_t)>;

struct Operand {
  DataType dtype;
  Sizes dims;
};
// A legacy op lines its second input up at `axis`. That input's dims are padded
// here, so that they broadcast as in NumPy.
Operand InputOperand(const PrepareContext& context, int index);
Operand OutputOperand(const PrepareContext& context);

// The loops over `output`, with the strides of each operand in bytes.
LoopNest BroadcastNest(absl::Span<const Operand> inputs, const Operand& output);

// Computes a block of such a nest, reading each operand where it lies.
using BlockLoop = void (*)(const RowInputs& inputs, void* output,
                           const Block& block);

// Fills an output of one shape from inputs that broadcast to it.
class ElementLoop {
 public:
  // With no `direct` loop, an input that is broadcast is first laid out in a
  // small buffer, so that an operation needs just its contiguous `row`. `cost`
  // is how many times as long as a copy it takes.
  ElementLoop(absl::Span<const Operand> inputs, const Operand& output,
              ElementRow row, BlockLoop direct = nullptr, int cost = 1);

  void Run(const RowInputs& inputs, void* output, ThreadPool& threads) const;

 private:
  // How to read a tile of one input. A tile is some turns of one loop, with all
  // of the loops inside it.
  struct Source {
    int64_t width;
    // Copies a tile to the buffer.
    LoopNest nest;
    bool turn_is_dense;
    bool tile_is_dense;
  };

  void PlanTiles(int64_t turns);
  void RunTiles(const RowInputs& inputs, std::byte* output,
                const Block& block) const;

  ElementRow row_;
  BlockLoop direct_;
  absl::InlinedVector<Source, kMaxInputs> sources_;
  // The loops outside the tiles, and the one that tiles cut. Empty if no input
  // is broadcast.
  LoopNest nest_;
  int64_t count_;
  int64_t output_width_;
  // The work for each element, in bytes.
  int64_t work_;
  int64_t tile_turns_ = 1;
  // How many elements one turn of the innermost loop in `nest_` has.
  int64_t turn_size_ = 1;
  bool has_strings_ = false;
};

// Runs `loop` from these inputs of the node to its output, which takes over the
// buffer of an input where it can.
Kernel::Function BindElementLoop(const PrepareContext& context,
                                 absl::Span<const int> inputs,
                                 ElementLoop loop);

// The same for a loop over `row`, which sees the elements as they are stored.
Kernel::Function PrepareStoredRows(const PrepareContext& context,
                                   absl::Span<const int> inputs,
                                   ElementRow row);

// The same, where `row` sees half floats as floats.
Kernel::Function PrepareRows(const PrepareContext& context,
                             absl::Span<const int> inputs, ElementRow row);

// The same for the node's first inputs, where `row` sees `type` alone.
Kernel::Function PrepareRowsIn(DataType type, const PrepareContext& context,
                               absl::Span<const Operand> inputs, ElementRow row,
                               int cost = 1);

inline Kernel Elementwise(Kernel::Prepare prepare) {
  return Kernel::Prepared("elementwise", std::move(prepare));
}

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_ELEMENT_LOOP_H_
