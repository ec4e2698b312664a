// ONNX's TensorScatter, which writes a run of steps into each sequence of a
// key or value cache.

#include <algorithm>
#include <cstdint>

#include "graph/kernel.h"
#include "op_impl/common/elements.h"
#include "op_impl/common/parallel.h"
#include "op_impl/indexing/registration.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace indexing {
namespace {

// The cache is [sequences, capacity, step_size], and the update is
// [sequences, length, step_size].
struct CacheUpdate {
  // The step of a sequence that the update starts at.
  int64_t StartOf(int64_t sequence) const {
    const int64_t start = starts[sequence / sequences_per_batch] % capacity;
    return start < 0 ? start + capacity : start;
  }

  Sizes starts;
  int64_t sequences;
  int64_t sequences_per_batch;
  int64_t capacity;
  int64_t length;
  int64_t step_size;
};

absl::StatusOr<CacheUpdate> DescribeUpdate(const KernelContext& context) {
  const absl::Span<const int64_t> dims = context.input(0).dims();
  const int axis =
      WrapAxis(context.attr("axis").AsInt(), static_cast<int>(dims.size()));
  CacheUpdate update = {.starts = {0},
                        .sequences = ProductOf(dims.first(axis)),
                        .sequences_per_batch = ProductOf(dims.first(axis)),
                        .capacity = dims[axis],
                        .length = context.input(1).dim(axis),
                        .step_size = ProductOf(dims.subspan(axis + 1))};
  if (!context.has_input(2)) return update;
  const auto starts = context.input(2).elements<int64_t>();
  update.starts.assign(starts.begin(), starts.end());
  update.sequences_per_batch = ProductOf(dims.subspan(1, axis - 1));
  if (context.attr("mode").AsString() == "circular") return update;
  const int64_t last = update.capacity - update.length;
  for (size_t i = 0; i < starts.size(); ++i) {
    if (update.starts[i] < 0 || update.starts[i] > last) {
      return Invalid("write_indices[", i, "] = ", update.starts[i],
                     " is out of range for shape ", SizesToString(dims), ": ",
                     update.length, " step(s) along axis ", axis,
                     " can start at 0 to ", last);
    }
  }
  return update;
}

absl::Status ReferenceCacheUpdate(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const CacheUpdate update, DescribeUpdate(context));
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, ReuseOrAllocate(context));
  const Tensor& cache = context.input(0);
  if (cache.num_elements() == 0) return absl::OkStatus();
  if (cache.data() != output->data()) {
    // Packed elements may leave part of the last byte unused.
    if (ElementBits(cache.dtype()) < 8) {
      output->mutable_data()[cache.num_bytes() - 1] =
          cache.data()[cache.num_bytes() - 1];
    }
    CopyElements(cache, 0, *output, 0, cache.num_elements());
  }
  for (int64_t sequence = 0; sequence < update.sequences; ++sequence) {
    for (int64_t i = 0; i < update.length; ++i) {
      const int64_t step = (update.StartOf(sequence) + i) % update.capacity;
      CopyElements(context.input(1),
                   (sequence * update.length + i) * update.step_size, *output,
                   (sequence * update.capacity + step) * update.step_size,
                   update.step_size);
    }
  }
  return absl::OkStatus();
}

absl::Status TunedCacheUpdate(KernelContext& context) {
  const Tensor& cache = context.input(0);
  if (!IsPlainBytes(cache.dtype()) || cache.num_elements() == 0) {
    return ReferenceCacheUpdate(context);
  }
  OPFORGE_ASSIGN_OR_RETURN(const CacheUpdate update, DescribeUpdate(context));
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, ReuseOrAllocate(context));
  ThreadPool& threads = context.threads();
  CopyOrZero(cache.data(), output->mutable_data(),
             static_cast<int64_t>(cache.num_bytes()), threads);
  const int64_t width = update.step_size * ElementBytes(cache.dtype());
  const int tasks =
      CountTasks(threads, update.sequences * update.length * width);
  RunTasks(threads, tasks, [&](int task) {
    const Range sequences = Share(update.sequences, tasks, task);
    for (int64_t i = sequences.begin; i < sequences.end; ++i) {
      const std::byte* from =
          context.input(1).data() + i * update.length * width;
      std::byte* to = output->mutable_data() + i * update.capacity * width;
      const int64_t start = update.StartOf(i);
      const int64_t fits = std::min(update.length, update.capacity - start);
      std::copy_n(from, fits * width, to + start * width);
      std::copy_n(from + fits * width, (update.length - fits) * width, to);
    }
    return true;
  });
  return absl::OkStatus();
}

}  // namespace
}  // namespace indexing

namespace onnx {
REG_KERNEL(TensorScatter, indexing::Tuned(indexing::TunedCacheUpdate)
                              .Moves({"past_cache", "update"}));
REG_KERNEL(TensorScatter, indexing::Reference(indexing::ReferenceCacheUpdate));
}  // namespace onnx

}  // namespace opforge
