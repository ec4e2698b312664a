#include "runtime/fusion/chain.h"

#include <algorithm>
#include <array>
#include <functional>
#include <new>
#include <numeric>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/status.h"
#include "runtime/execution/frame.h"

namespace opforge {
namespace {

// The addresses of this many rows are listed at a time.
constexpr int64_t kChainBatch = 256;
// A table of up to this size stays in a core's own cache.
constexpr size_t kNearTableBytes = size_t{512} << 10;

using RowList = std::array<int64_t, kChainBatch + 2 * kChainSlack>;

int64_t CountOf(absl::Span<const int64_t> dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

// One frame's state for one chain.
class ChainRunner {
 public:
  ChainRunner(const Chain& chain, const Workspace& workspace)
      : chain_(chain),
        workspace_(workspace),
        code_(chain.code),
        width_(CountOf(chain.row_dims)),
        lists_(2 * code_.size() + 1) {
    for (size_t i = 0; i < code_.size(); ++i) {
      code_[i].operand.addresses = lists_[i].data();
      if (chain.sources[i].saved >= 0)
        ListSavedRows(chain.sources[i].saved, lists_[i]);
    }
  }

  absl::Status Run(KernelContext& context) {
    const absl::Span<const int64_t> leading =
        context.input(chain_.leading_input)
            .dims()
            .first(chain_.num_leading_dims);
    const int64_t rows = CountOf(leading);
    const auto fits = [&](const Chain::Source& source) {
      return Fits(context, source, rows);
    };
    if (!fits(chain_.target) || !absl::c_all_of(chain_.sources, fits) ||
        !absl::c_all_of(chain_.scales, fits)) {
      return Invalid("the shapes in a fused chain do not agree");
    }
    Tensor target;
    const Tensor* output = &target;
    if (chain_.target.input >= 0) {
      target = context.TakeInput(chain_.target.input);
    } else {
      Sizes dims(leading.begin(), leading.end());
      dims.insert(dims.end(), chain_.row_dims.begin(), chain_.row_dims.end());
      if (chain_.sink == ChainSink::kLaneSums) dims.back() = kChainLanes;
      OPFORGE_ASSIGN_OR_RETURN(output, context.Allocate(0, dims));
    }
    for (int64_t first = 0; first < rows; first += kChainBatch) {
      if (!RunBatch(context, *output, first, rows - first)) {
        return Invalid("an index in a fused chain is out of range");
      }
    }
    if (target.has_value()) context.SetOutput(0, std::move(target));
    return absl::OkStatus();
  }

 private:
  // Rows that are computed at once have different places, and later rows use
  // those again.
  void ListSavedRows(int saved, RowList& list) {
    const int64_t stride =
        (width_ + kChainLanes - 1) / kChainLanes * kChainLanes;
    if (saved_ == nullptr) {
      saved_ = Allocator::Default().Allocate(kMaxSavedRows * kChainRegisters *
                                             stride * sizeof(float));
      if (saved_ == nullptr) throw std::bad_alloc();
    }
    const float* first =
        static_cast<float*>(saved_.get()) + saved * kChainRegisters * stride;
    for (size_t row = 0; row < list.size(); ++row) {
      list[row] =
          reinterpret_cast<intptr_t>(first + row % kChainRegisters * stride);
    }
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

  // Runs the first rows of the `left` that there are from `first` on.
  bool RunBatch(const KernelContext& context, const Tensor& output,
                int64_t first, int64_t left) {
    const int64_t count = std::min(left, kChainBatch);
    const auto list = [&](const Chain::Source& source, const Tensor& tensor,
                          RowList& addresses, ChainRows& rows) {
      // A few more are listed, so that prefetching does not pause.
      const int64_t after =
          source.sees_past_block ? workspace_.rows_after_block : 0;
      const int64_t listed = std::min(left + after, count + kChainSlack);
      const int64_t bytes =
          source.is_shared ? 0 : source.row_size * int64_t{sizeof(float)};
      rows = {addresses.data(),
              source.index >= 0 && tensor.num_bytes() > kNearTableBytes};
      if (source.index < 0) {
        ListRows({tensor.data() + first * bytes, bytes}, listed,
                 addresses.data());
      } else if (!LookUpRows({tensor.data(), bytes},
                             context.input(source.index),
                             tensor.dims().first(source.depth), first, listed,
                             addresses.data())) {
        return false;
      }
      // Rows past the end repeat the last, so that reading them is harmless.
      if (listed < count + kChainSlack) {
        std::fill_n(addresses.begin() + listed, kChainSlack,
                    addresses[listed - 1]);
      }
      return true;
    };
    ChainRows destination;
    if (!list(chain_.target, output, lists_.back(), destination)) return false;
    for (size_t i = 0; i < code_.size(); ++i) {
      const Chain::Source& source = chain_.sources[i];
      if (source.input >= 0 && !list(source, context.input(source.input),
                                     lists_[i], code_[i].operand)) {
        return false;
      }
      const Chain::Source& scale = chain_.scales[i];
      if (scale.input >= 0) {
        list(scale, context.input(scale.input), lists_[code_.size() + i],
             code_[i].scale);
      }
    }
    RunChainCode(code_, chain_.sink, destination, count, width_);
    return true;
  }

  const Chain& chain_;
  const Workspace& workspace_;
  std::vector<ChainInstruction> code_;
  int64_t width_;
  // The addresses for each operand, for each scale, and then for the result.
  std::vector<RowList> lists_;
  std::shared_ptr<void> saved_;
};

class ChainRoutine final : public Routine {
 public:
  explicit ChainRoutine(Chain chain) : chain_(std::move(chain)) {}

  Kernel::Function Start(
      Workspace& workspace,
      absl::Span<const Tensor* const> /*inputs*/) const override {
    return [runner = std::make_shared<ChainRunner>(chain_, workspace)](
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
