#include "runtime/chains/chain.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/status.h"
#include "runtime/chains/row_layout.h"
#include "runtime/execution/frame.h"

namespace opforge {
namespace {

// Prefetching from a table of up to this size costs more than it gains.
constexpr size_t kNearTableBytes = size_t{3} << 20;

// The code rests on inferred shapes, and memory must not.
bool HasExtent(const Tensor& tensor, const Chain::Extent& extent,
               int64_t rows) {
  using enum Chain::Extent::Kind;
  if (extent.kind == kEachTableRow) {
    return tensor.rank() >= extent.depth &&
           CountOf(tensor.dims().subspan(extent.depth)) == extent.elements;
  }
  return tensor.num_elements() ==
         (extent.kind == kEachRow ? rows : 1) * extent.elements;
}

// One frame's state for one chain.
class ChainRunner {
 public:
  ChainRunner(const Chain& chain, const Workspace& workspace)
      : chain_(chain),
        workspace_(workspace),
        arguments_(chain.arguments.size()) {}

  absl::Status Run(KernelContext& context) {
    const absl::Span<const int64_t> leading =
        context.input(chain_.leading_input)
            .dims()
            .first(chain_.num_leading_dims);
    const int64_t rows = CountOf(leading);
    if (!absl::c_all_of(chain_.extents, [&](const Chain::Extent& extent) {
          return HasExtent(context.input(extent.input), extent, rows);
        })) {
      return Invalid("the shapes in a fused chain do not agree");
    }
    Tensor* output = nullptr;
    if (chain_.target < 0) {
      Sizes dims(leading.begin(), leading.end());
      dims.insert(dims.end(), chain_.row_dims.begin(), chain_.row_dims.end());
      OPFORGE_ASSIGN_OR_RETURN(output, context.Allocate(0, dims));
    }
    for (size_t i = 0; i < arguments_.size(); ++i) {
      arguments_[i] = ValueOf(chain_.arguments[i], context, output, rows);
    }
    if (!chain_.function(arguments_.data(), rows)) {
      return Invalid("an index in a fused chain is out of range");
    }
    if (chain_.target >= 0) {
      context.SetOutput(0, context.TakeInput(chain_.target));
    }
    return absl::OkStatus();
  }

 private:
  int64_t ValueOf(const Chain::Argument& argument, const KernelContext& context,
                  const Tensor* output, int64_t rows) const {
    using enum Chain::Argument::Kind;
    const Tensor& input = context.input(argument.input);
    switch (argument.kind) {
      case kNumber:
        return argument.number;
      case kInput:
        return reinterpret_cast<intptr_t>(input.data());
      case kOutput:
        return reinterpret_cast<intptr_t>(output->data());
      case kDim:
        return input.dim(static_cast<int>(argument.number));
      case kPrefetchingRowsPastBlock:
        rows += workspace_.rows_after_block;
        [[fallthrough]];
      case kPrefetchingRows:
        break;
    }
    return input.num_bytes() > kNearTableBytes ? rows - argument.number : 0;
  }

  const Chain& chain_;
  const Workspace& workspace_;
  std::vector<int64_t> arguments_;
};

class ChainRoutine final : public Routine {
 public:
  explicit ChainRoutine(Chain chain) : chain_(std::move(chain)) {}

  Kernel::Function Start(
      Workspace& workspace,
      absl::Span<const Tensor* const> /*inputs*/) const override {
    return [runner = ChainRunner(chain_, workspace)](
               KernelContext& context) mutable { return runner.Run(context); };
  }

 private:
  Chain chain_;
};

}  // namespace

std::shared_ptr<const Routine> MakeChainRoutine(Chain chain) {
  return std::make_shared<ChainRoutine>(std::move(chain));
}

}  // namespace opforge
