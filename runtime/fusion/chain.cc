#include "runtime/fusion/chain.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <utility>

#include "graph/status.h"

namespace opforge {
namespace {

// Indices are resolved this many at a time.
constexpr int64_t kChainBatch = 1024;
// A table of up to this size stays in a core's own cache.
constexpr size_t kNearTableBytes = size_t{512} << 10;

using RowList = std::array<int64_t, kChainBatch + kChainSlack>;

int64_t CountOf(absl::Span<const int64_t> dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

// One frame's state for one chain.
class ChainRunner {
 public:
  explicit ChainRunner(const Chain& chain)
      : chain_(chain), code_(chain.code), width_(CountOf(chain.row_dims)) {
    for (const Chain::Source& source : chain.sources) AddList(source);
    AddList(chain.target);
    std::iota(in_order_.begin(), in_order_.end(), 0);
  }

  absl::Status Run(KernelContext& context) {
    const absl::Span<const int64_t> leading =
        context.input(chain_.leading_input)
            .dims()
            .first(chain_.num_leading_dims);
    const int64_t rows = CountOf(leading);
    if (!Fits(context, chain_.target, rows) ||
        !std::all_of(
            chain_.sources.begin(), chain_.sources.end(),
            [&](const auto& each) { return Fits(context, each, rows); })) {
      return Invalid("the shapes in a fused chain do not agree");
    }
    Tensor target;
    const Tensor* output = &target;
    if (chain_.target.input >= 0) {
      target = context.TakeInput(chain_.target.input);
    } else {
      Sizes dims(leading.begin(), leading.end());
      dims.insert(dims.end(), chain_.row_dims.begin(), chain_.row_dims.end());
      OPFORGE_ASSIGN_OR_RETURN(output, context.Allocate(0, dims));
    }
    for (int64_t first = 0; first < rows; first += kChainBatch) {
      if (!RunBatch(context, *output, first,
                    std::min(kChainBatch, rows - first))) {
        return Invalid("an index in a fused chain is out of range");
      }
    }
    if (target.has_value()) context.SetOutput(0, std::move(target));
    return absl::OkStatus();
  }

 private:
  void AddList(const Chain::Source& source) {
    lists_.push_back(source.index >= 0 ? std::make_unique<RowList>() : nullptr);
  }

  // The plan rests on inferred shapes, and memory must not.
  static bool Fits(const KernelContext& context, const Chain::Source& source,
                   int64_t rows) {
    if (source.input < 0) return true;
    const Tensor& tensor = context.input(source.input);
    if (source.index < 0) {
      return tensor.num_elements() ==
             (source.is_shared ? 1 : rows) * source.row_size;
    }
    return context.input(source.index).num_elements() == rows * source.depth &&
           CountOf(tensor.dims().subspan(source.depth)) == source.row_size;
  }

  bool RunBatch(const KernelContext& context, const Tensor& output,
                int64_t first, int64_t count) {
    // Rows past the end repeat the last, so that reading them is harmless.
    int64_t* const end = in_order_.data() + count;
    std::fill_n(end, kChainSlack, count - 1);
    ChainRows destination;
    bool good = Locate(context, chain_.target, output, first, count,
                       lists_.back().get(), destination);
    for (size_t i = 0; good && i < code_.size(); ++i) {
      const Chain::Source& source = chain_.sources[i];
      if (source.input < 0) continue;
      good = Locate(context, source, context.input(source.input), first, count,
                    lists_[i].get(), code_[i].operand);
    }
    if (good) RunChainCode(code_, chain_.sink, destination, count, width_);
    std::iota(end, end + kChainSlack, count);
    return good;
  }

  bool Locate(const KernelContext& context, const Chain::Source& source,
              const Tensor& tensor, int64_t first, int64_t count, RowList* list,
              ChainRows& rows) const {
    const int64_t stride = source.is_shared ? 0 : source.row_size;
    if (list == nullptr) {
      rows = {tensor.data<float>() + first * stride, in_order_.data(), stride};
      return true;
    }
    rows = {tensor.data<float>(), list->data(), stride,
            tensor.num_bytes() > kNearTableBytes};
    if (!ResolveChainRows(context.input(source.index),
                          tensor.dims().first(source.depth), first, count,
                          list->data())) {
      return false;
    }
    std::fill_n(list->data() + count, kChainSlack, (*list)[count - 1]);
    return true;
  }

  const Chain& chain_;
  std::vector<ChainInstruction> code_;
  int64_t width_;
  // For each source and then the target: its row numbers, if it is a lookup.
  std::vector<std::unique_ptr<RowList>> lists_;
  RowList in_order_;
};

class ChainRoutine final : public Routine {
 public:
  explicit ChainRoutine(Chain chain) : chain_(std::move(chain)) {}

  Kernel::Function Start(
      Workspace& /*workspace*/,
      absl::Span<const Tensor* const> /*inputs*/) const override {
    return [runner = std::make_shared<ChainRunner>(chain_)](
               KernelContext& context) { return runner->Run(context); };
  }

 private:
  Chain chain_;
};

}  // namespace

std::shared_ptr<const Routine> MakeChainRoutine(Chain chain) {
  return std::make_shared<ChainRoutine>(std::move(chain));
}

}  // namespace opforge
