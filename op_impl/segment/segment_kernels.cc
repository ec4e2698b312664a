// The segment ops. Sorted ids divide the rows into bags. Unsorted ones make a
// scatter.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "graph/kernel.h"
#include "op_impl/common/vectorized.h"
#include "op_impl/indexing/dense.h"
#include "op_impl/indexing/registration.h"
#include "op_impl/segment/bags.h"
#include "ops_proto/domains.h"

namespace opforge::segment {
namespace {

// What one pass over the segment ids tells.
struct IdSummary {
  bool has_negative = false;
  bool is_sorted = true;
  // -1 if none is higher.
  int64_t highest = -1;
};

template <typename Id>
IdSummary SummarizeIds(const Id* ids, int64_t count) {
  if (count == 0) return {};
  Id all_bits = ids[0];
  Id highest = ids[0];
  Id descents = 0;
  for (int64_t i = 1; i < count; ++i) {
    all_bits |= ids[i];
    highest = std::max(highest, ids[i]);
    descents |= static_cast<Id>(ids[i] < ids[i - 1]);
  }
  return {all_bits < 0, descents == 0, std::max<int64_t>(highest, -1)};
}

IdSummary Summarize(const Tensor& ids) {
  return ids.dtype() == DT_INT32 ? Vectorize<SummarizeIds<int32_t>>()(
                                       ids.data<int32_t>(), ids.num_elements())
                                 : Vectorize<SummarizeIds<int64_t>>()(
                                       ids.data<int64_t>(), ids.num_elements());
}

// Words the error for the first id that breaks a rule of its op.
absl::Status ExplainIds(const Tensor& ids, std::optional<int64_t> num_segments,
                        bool must_be_sorted) {
  for (int64_t i = 0; i < ids.num_elements(); ++i) {
    const int64_t id = ids.IntAt(i);
    const auto fault = [&](const auto&... why) {
      return Invalid(indexing::NameElement("segment_ids", ids.dims(), i), " = ",
                     id, why...);
    };
    if (num_segments && id >= *num_segments) {
      return fault(" is out of range for ", *num_segments, " segment(s)");
    }
    if (!must_be_sorted) continue;
    if (id < 0) return fault(" is negative");
    if (i > 0 && id < ids.IntAt(i - 1)) {
      return fault(" comes after ", ids.IntAt(i - 1),
                   ", but the ids must be sorted");
    }
  }
  return indexing::ExplainFailure(absl::OkStatus());
}

// Makes each bag the positions that have its id. No branch depends on where a
// segment ends, since that cannot be predicted.
template <typename Id>
void FindBags(absl::Span<const Id> sorted_ids, absl::Span<Range> bags) {
  std::fill(bags.begin(), bags.end(), Range{0, 0});
  for (int64_t i = 0; i < std::ssize(sorted_ids); ++i) {
    const auto id = static_cast<uint64_t>(sorted_ids[i]);
    if (id < bags.size()) bags[id].end = i + 1;
  }
  int64_t begin = 0;
  for (Range& bag : bags) {
    bag = {begin, std::max(begin, bag.end)};
    begin = bag.end;
  }
}

// The segment ids are sorted and in range.
absl::Status ReduceSorted(const BagReduction& how, const Tensor* indices,
                          Tensor& output, bool tuned, KernelContext& context) {
  const Tensor& ids = context.input("segment_ids");
  // Rows with no elements take no memory, however many segments there are. So
  // one bag stands for all of them, to have the indices checked.
  const Range all = {0, ids.num_elements()};
  Bags bags = {.table = context.input("x"),
               .ids = indices,
               .positions = {&all, 1},
               .how = how,
               .output = output};
  Tensor owner;
  if (output.num_elements() > 0) {
    OPFORGE_ASSIGN_OR_RETURN(
        const absl::Span<Range> positions,
        AllocateBags(output.dim(0), context.allocator(), owner));
    ids.dtype() == DT_INT32 ? FindBags(ids.elements<int32_t>(), positions)
                            : FindBags(ids.elements<int64_t>(), positions);
    bags.positions = positions;
  }
  return ReduceBags(bags, "indices", tuned, context.threads());
}

enum class SegmentForm : uint8_t {
  kUnsorted,
  kSorted,
  kSparse,
  kSparseCounted
};

absl::Status RunSorted(SegmentForm form, const BagReduction& how, bool tuned,
                       KernelContext& context) {
  const Tensor& ids = context.input("segment_ids");
  const IdSummary summary = Summarize(ids);
  std::optional<int64_t> count;
  if (form == SegmentForm::kSparseCounted) {
    count = context.input("num_segments").IntAt(0);
  }
  if (summary.has_negative || !summary.is_sorted ||
      (count && summary.highest >= *count)) {
    return ExplainIds(ids, count, /*must_be_sorted=*/true);
  }
  if (summary.highest == std::numeric_limits<int64_t>::max()) {
    return Invalid("the last segment id is ", summary.highest,
                   ", so the number of segments overflows");
  }
  const Tensor& x = context.input("x");
  Sizes dims(x.dims().begin(), x.dims().end());
  dims[0] = count.value_or(summary.highest + 1);
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate("y", dims));
  const Tensor* indices =
      form == SegmentForm::kSorted ? nullptr : &context.input("indices");
  return ReduceSorted(how, indices, *output, tuned, context);
}

void FillWithStart(const BagReduction& how, Tensor& output) {
  VisitArithmetic(output.dtype(), [&]<typename T>(T start) {
    if constexpr (HalfFloat<T>) {
      // A float's extremes round to infinity, and the finite one is just below.
      start = T::From(how.Start<float>(0));
      if (std::isinf(start.ToFloat())) --start.bits;
    } else if constexpr (!std::is_same_v<T, BoolByte>) {
      start = how.Start<T>(0);
    }
    std::fill_n(output.mutable_data<T>(), output.num_elements(), start);
  });
}

absl::Status RunUnsorted(const BagReduction& how, bool tuned,
                         KernelContext& context) {
  const Tensor& ids = context.input("segment_ids");
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate("y"));
  const IdSummary summary = Summarize(ids);
  if (summary.highest >= output->dim(0)) {
    return ExplainIds(ids, output->dim(0), /*must_be_sorted=*/false);
  }
  // The row ids of a ragged tensor are sorted. Half floats stay a scatter,
  // which rounds after each row as TensorFlow does.
  if (tuned && summary.is_sorted && !summary.has_negative &&
      !IsHalf(output->dtype())) {
    return ReduceSorted(how, nullptr, *output, tuned, context);
  }
  const bool starts_from_zero = how.reduction == Reduction::kAdd;
  if (!starts_from_zero) FillWithStart(how, *output);
  const indexing::Lookups lookups = indexing::AxisLookups(
      output->dims(), ids, /*axis=*/0, /*batch_dims=*/0,
      {.wraps = false, .ignores_bad = summary.has_negative});
  const indexing::ScatterOperands operands = {
      .data = starts_from_zero ? nullptr : output,
      .updates = context.input("x"),
      .reduction = how.reduction,
      .output = *output};
  return tuned ? indexing::Scatter(lookups, operands, context.threads(),
                                   context.allocator())
               : indexing::ReferenceScatter(lookups, operands);
}

// What the ops give for an empty segment is TensorFlow's choice.
Kernel::Function SegmentFunction(
    bool tuned, SegmentForm form, Reduction reduction,
    BagReduction::Divisor divisor = BagReduction::Divisor::kNone) {
  const bool is_unsorted = form == SegmentForm::kUnsorted;
  const BagReduction how = {
      .reduction = reduction,
      .divisor = divisor,
      .zero_if_empty = !is_unsorted && reduction != Reduction::kMul,
      .starts_finite = is_unsorted};
  return [=](KernelContext& context) {
    return is_unsorted ? RunUnsorted(how, tuned, context)
                       : RunSorted(form, how, tuned, context);
  };
}

using ge_ops::kOpforgeDomain;
using enum SegmentForm;
constexpr Reduction kSum = Reduction::kAdd;
constexpr auto kByCount = BagReduction::Divisor::kCount;
constexpr auto kByRoot = BagReduction::Divisor::kRootOfCount;

#define OPFORGE_REG_SEGMENT(op, ...)                                   \
  REG_KERNEL(op, indexing::Tuned(SegmentFunction(true, __VA_ARGS__))); \
  REG_KERNEL(op, indexing::Reference(SegmentFunction(false, __VA_ARGS__)))

OPFORGE_REG_SEGMENT(UnsortedSegmentSum, kUnsorted, kSum);
OPFORGE_REG_SEGMENT(UnsortedSegmentProd, kUnsorted, Reduction::kMul);
OPFORGE_REG_SEGMENT(UnsortedSegmentMin, kUnsorted, Reduction::kMin);
OPFORGE_REG_SEGMENT(UnsortedSegmentMax, kUnsorted, Reduction::kMax);
OPFORGE_REG_SEGMENT(SegmentSum, kSorted, kSum);
OPFORGE_REG_SEGMENT(SegmentProd, kSorted, Reduction::kMul);
OPFORGE_REG_SEGMENT(SegmentMin, kSorted, Reduction::kMin);
OPFORGE_REG_SEGMENT(SegmentMax, kSorted, Reduction::kMax);
OPFORGE_REG_SEGMENT(SegmentMean, kSorted, kSum, kByCount);
OPFORGE_REG_SEGMENT(SparseSegmentSum, kSparse, kSum);
OPFORGE_REG_SEGMENT(SparseSegmentMean, kSparse, kSum, kByCount);
OPFORGE_REG_SEGMENT(SparseSegmentSqrtN, kSparse, kSum, kByRoot);
OPFORGE_REG_SEGMENT(SparseSegmentSumWithNumSegments, kSparseCounted, kSum);
OPFORGE_REG_SEGMENT(SparseSegmentMeanWithNumSegments, kSparseCounted, kSum,
                    kByCount);
OPFORGE_REG_SEGMENT(SparseSegmentSqrtNWithNumSegments, kSparseCounted, kSum,
                    kByRoot);

}  // namespace
}  // namespace opforge::segment
