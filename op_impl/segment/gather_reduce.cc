// GatherReduce: offsets say where its bags are.

#include <algorithm>
#include <cstdint>
#include <string>

#include "graph/kernel.h"
#include "op_impl/indexing/lookups.h"
#include "op_impl/segment/bags.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace segment {
namespace {

// The bags that the offsets describe, among `num_ids` ids.
template <typename Offset>
absl::Status ReadOffsets(absl::Span<const Offset> offsets, int64_t num_ids,
                         bool clamps, absl::Span<Range> bags) {
  const auto slice_bound = [&](int64_t offset) {
    return std::clamp<int64_t>(offset < 0 ? offset + num_ids : offset, 0,
                               num_ids);
  };
  int64_t previous = 0;
  for (size_t i = 0; i <= bags.size(); ++i) {
    int64_t offset = i < offsets.size() ? offsets[i] : num_ids;
    if (clamps) {
      offset = slice_bound(offset);
    } else if (offset < previous || offset > num_ids) {
      return Invalid(
          "offsets[", i, "] = ", offset, " must be from ", previous, " to ",
          num_ids, ": offsets must not decrease, and must lie within the ids");
    }
    if (i > 0) bags[i - 1] = {previous, std::max(previous, offset)};
    previous = offset;
  }
  return absl::OkStatus();
}

// Checks the ids before the first bag and after the last, which nothing reads.
absl::Status CheckLooseIds(const Tensor& table, const Tensor& ids, bool wraps,
                           absl::Span<const Range> bags) {
  const Range bagged =
      bags.empty() ? Range{0, 0} : Range{bags.front().begin, bags.back().end};
  for (const Range loose :
       {Range{0, bagged.begin}, Range{bagged.end, ids.dim(0)}}) {
    for (int64_t i = loose.begin; i < loose.end; ++i) {
      if (indexing::ResolveIndex(ids.IntAt(i), table.dim(0), wraps) ==
          indexing::kNoSlice) {
        return Invalid("ids[", i, "] = ", ids.IntAt(i),
                       " is out of range for shape ",
                       SizesToString(table.dims()));
      }
    }
  }
  return absl::OkStatus();
}

BagReduction ReductionOfBags(const Node& node) {
  const std::string& name = node.attr("reduction").AsString();
  BagReduction how = {.zero_if_empty = node.attr("zero_empty_bags").AsBool()};
  if (name == "mean") how.divisor = BagReduction::Divisor::kCount;
  if (name == "min") how.reduction = Reduction::kMin;
  if (name == "max") how.reduction = Reduction::kMax;
  return how;
}

template <bool kTuned>
Kernel::Function PrepareGatherReduce(PrepareContext& prepare) {
  const BagReduction how = ReductionOfBags(prepare.node());
  const bool clamps = prepare.attr("clamp_offsets").AsBool();
  const bool wraps = prepare.attr("negative_index_support").AsBool();
  return [=](KernelContext& context) -> absl::Status {
    const Tensor& ids = context.input("ids");
    const Tensor& offsets = context.input("offsets");
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate("y"));
    Tensor owner;
    OPFORGE_ASSIGN_OR_RETURN(
        const absl::Span<Range> positions,
        AllocateBags(output->dim(0), context.allocator(), owner));
    OPFORGE_RETURN_IF_ERROR(offsets.dtype() == DT_INT32
                                ? ReadOffsets(offsets.elements<int32_t>(),
                                              ids.dim(0), clamps, positions)
                                : ReadOffsets(offsets.elements<int64_t>(),
                                              ids.dim(0), clamps, positions));
    if (!clamps) {
      OPFORGE_RETURN_IF_ERROR(
          CheckLooseIds(context.input("table"), ids, wraps, positions));
    }
    return ReduceBags(
        {.table = context.input("table"),
         .ids = &ids,
         .wraps = wraps,
         .weights =
             context.has_input("weights") ? &context.input("weights") : nullptr,
         .positions = positions,
         .how = how,
         .output = *output},
        "ids", kTuned, context.threads());
  };
}

}  // namespace
}  // namespace segment

namespace ge_ops {
REG_KERNEL(GatherReduce,
           Kernel::Prepared("tuned", segment::PrepareGatherReduce<true>));
REG_KERNEL(GatherReduce,
           Kernel::Prepared("reference", segment::PrepareGatherReduce<false>)
               .Priority(Kernel::kReferencePriority));
}  // namespace ge_ops

}  // namespace opforge
