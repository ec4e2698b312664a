// RaggedTensorToTensor.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/elements.h"
#include "op_impl/indexing/partitions.h"
#include "op_impl/indexing/ragged.h"
#include "op_impl/indexing/registration.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace indexing {
namespace {

// `copies` values end to end, each `fill` broadcast to `dims`.
absl::StatusOr<Tensor> RepeatDefault(const Tensor& fill,
                                     absl::Span<const int64_t> dims,
                                     int64_t copies, Allocator& allocator) {
  const int64_t size = ProductOf(dims);
  OPFORGE_ASSIGN_OR_RETURN(
      Tensor padding,
      Tensor::Allocate(fill.dtype(), {copies, size}, allocator));
  for (int64_t position = 0; position < size; ++position) {
    int64_t source = 0;
    int64_t stride = 1;
    int64_t rest = position;
    for (int i = 1; i <= fill.rank(); ++i) {
      const int64_t dim = dims[dims.size() - i];
      source += rest % dim % fill.dim(fill.rank() - i) * stride;
      stride *= fill.dim(fill.rank() - i);
      rest /= dim;
    }
    CopyElements(fill, source, padding, position, 1);
  }
  for (int64_t done = 1; done < copies; done *= 2) {
    CopyElements(padding, 0, padding, done * size,
                 std::min(done, copies - done) * size);
  }
  return padding;
}

class Densifier {
 public:
  Densifier(const Partitions& levels, const Tensor& values,
            const Tensor& padding, Tensor& output)
      : levels_(levels),
        values_(values),
        padding_(padding),
        output_(output),
        value_size_(padding.dim(1)),
        width_(value_size_ * ElementBytes(values.dtype())) {}

  void FillPlainly() const {
    for (int64_t i = 0; i < output_.num_elements() / value_size_; ++i) {
      const int64_t source = SourceOf(i);
      CopyElements(source == kNoSlice ? padding_ : values_,
                   source == kNoSlice ? 0 : source * value_size_, output_,
                   i * value_size_, value_size_);
    }
  }

  void Fill(ThreadPool& threads) const {
    const int tasks =
        CountTasks(threads, static_cast<int64_t>(output_.num_bytes()), 4);
    RunTasks(threads, tasks, [&](int task) {
      const Range rows = Share(output_.dim(0), tasks, task);
      std::byte* to = output_.mutable_data();
      RunWriter writer(to + rows.begin * RowBytes(0),
                       {.from_end = values_.data() + values_.num_bytes(),
                        .to_end = to + rows.end * RowBytes(0),
                        .prefetch = false});
      const int64_t present =
          std::clamp<int64_t>(levels_[0].rows.end - rows.begin, 0, rows.size());
      WriteRows(0, {rows.begin, rows.begin + present}, writer);
      Pad((rows.size() - present) * RowBytes(0), writer);
      return true;
    });
  }

 private:
  // The flat value that goes at a position of the output, or kNoSlice.
  int64_t SourceOf(int64_t position) const {
    int64_t block = output_.num_elements() / value_size_ / output_.dim(0);
    int64_t entry = position / block;
    if (entry >= levels_[0].rows.end) return kNoSlice;
    for (size_t level = 0; level < levels_.size(); ++level) {
      position %= block;
      block /= output_.dims()[level + 1];
      const Range entries = levels_[level].EntriesOf(entry);
      if (position / block >= entries.size()) return kNoSlice;
      entry = entries.begin + position / block;
    }
    return entry;
  }

  // In the output.
  int64_t RowBytes(size_t level) const {
    return ProductOf(
               output_.dims().subspan(level + 1, levels_.size() - level)) *
           width_;
  }

  // The second half of the padding is the spare room that CopyRuns needs.
  void Pad(int64_t size, RunWriter& writer) const {
    const int64_t most = padding_.dim(0) / 2 * width_;
    for (; size > most; size -= most) writer.Append(padding_.data(), most);
    writer.Append(padding_.data(), size);
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the output's rank.
  void WriteRows(size_t level, Range rows, RunWriter& writer) const {
    const Partition& partition = levels_[level];
    const int64_t room = output_.dims()[level + 1];
    const int64_t entry_bytes = RowBytes(level + 1);
    const bool is_last = level + 1 == levels_.size();
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const Range entries = partition.EntriesOf(row);
      const int64_t kept = std::min(entries.size(), room);
      if (is_last) {
        writer.Append(values_.data() + entries.begin * entry_bytes,
                      kept * entry_bytes);
      } else {
        WriteRows(level + 1, {entries.begin, entries.begin + kept}, writer);
      }
      Pad((room - kept) * entry_bytes, writer);
    }
  }

  const Partitions& levels_;
  const Tensor& values_;
  const Tensor& padding_;
  Tensor& output_;
  int64_t value_size_;
  int64_t width_;
};

Sizes DenseDims(const Tensor& shape, const Partitions& levels,
                absl::Span<const int64_t> inner) {
  Sizes dims = {levels[0].rows.size()};
  for (const Partition& level : levels) dims.push_back(level.longest_row);
  for (int i = 0; shape.rank() == 1 && i < std::ssize(dims); ++i) {
    if (shape.IntAt(i) != -1) dims[i] = shape.IntAt(i);
  }
  dims.insert(dims.end(), inner.begin(), inner.end());
  return dims;
}

template <bool kTuned>
absl::Status RaggedToTensor(KernelContext& context) {
  // Enough padding for a long run, and still in the L1 cache.
  constexpr int64_t kPaddingBytes = 2048;
  const Tensor& values = context.input(1);
  const absl::Span<const int64_t> inner = values.dims().subspan(1);
  OPFORGE_ASSIGN_OR_RETURN(
      const Partitions levels,
      ReadPartitions(context, context.node().InputRange(3),
                     context.attr("row_partition_types").AsListString(),
                     values.dim(0)));
  OPFORGE_ASSIGN_OR_RETURN(
      Tensor * output,
      context.Allocate(0, DenseDims(context.input(0), levels, inner)));
  if (output->num_elements() == 0) return absl::OkStatus();

  const bool tuned = kTuned && IsPlainBytes(values.dtype());
  const int64_t width = ProductOf(inner) * ElementBytes(values.dtype());
  const int64_t bytes = std::clamp(static_cast<int64_t>(output->num_bytes()),
                                   kLineBytes, kPaddingBytes);
  OPFORGE_ASSIGN_OR_RETURN(
      const Tensor padding,
      RepeatDefault(context.input(2), inner,
                    tuned ? (bytes + width - 1) / width * 2 : 1,
                    context.allocator()));
  const Densifier densifier(levels, values, padding, *output);
  if (tuned) {
    densifier.Fill(context.threads());
  } else {
    densifier.FillPlainly();
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace indexing

namespace ge_ops {
REG_KERNEL(RaggedTensorToTensor,
           indexing::Tuned(indexing::RaggedToTensor<true>));
REG_KERNEL(RaggedTensorToTensor,
           indexing::Reference(indexing::RaggedToTensor<false>));
}  // namespace ge_ops

}  // namespace opforge
