#include "op_impl/indexing/partitions.h"

#include <algorithm>
#include <limits>

#include "op_impl/indexing/lookups.h"
#include "op_impl/indexing/ragged.h"

namespace opforge::indexing {
namespace {

template <typename Id>
absl::Status CountRowIds(const KernelContext& context, int input,
                         int64_t num_rows, int64_t* splits) {
  const absl::Span<const Id> ids = context.input(input).elements<Id>();
  std::fill_n(splits, num_rows + 1, 0);
  int64_t previous = 0;
  int64_t position = 0;
  for (const int64_t id : ids) {
    if (id < previous || id >= num_rows) {
      return Invalid(context.node().InputName(input), "[", position, "] = ", id,
                     " must be a row below ", num_rows, ", and at least ",
                     previous);
    }
    splits[id + 1] = ++position;
    previous = id;
  }
  // Empty rows end where the row before them does.
  for (int64_t row = 0, end = 0; row <= num_rows; ++row) {
    splits[row] = end = std::max(end, splits[row]);
  }
  return absl::OkStatus();
}

absl::Status ConvertRowIds(const KernelContext& context, int input,
                           int64_t num_rows, int64_t limit, Partition& level) {
  const Tensor& ids = context.input(input);
  if (ids.num_elements() > limit) {
    return Invalid(context.node().InputName(input), " has ", ids.num_elements(),
                   " row ids for ", limit, " entries");
  }
  if (num_rows < 0 || num_rows == std::numeric_limits<int64_t>::max()) {
    return Invalid("a ragged tensor cannot have ", num_rows, " rows");
  }
  OPFORGE_ASSIGN_OR_RETURN(
      level.converted,
      Tensor::Allocate(DT_INT64, {num_rows + 1}, context.allocator()));
  auto* splits = level.converted.mutable_data<int64_t>();
  level.splits = splits;
  return ids.dtype() == DT_INT32
             ? CountRowIds<int32_t>(context, input, num_rows, splits)
             : CountRowIds<int64_t>(context, input, num_rows, splits);
}

absl::Status WidenSplits(const KernelContext& context, int input,
                         Partition& level) {
  const Tensor& splits = context.input(input);
  if (splits.dtype() == DT_INT64) {
    level.splits = splits.data<int64_t>();
    return absl::OkStatus();
  }
  OPFORGE_ASSIGN_OR_RETURN(
      level.converted,
      Tensor::Allocate(DT_INT64, splits.dims(), context.allocator()));
  std::copy_n(splits.data<int32_t>(), splits.num_elements(),
              level.converted.mutable_data<int64_t>());
  level.splits = level.converted.data<int64_t>();
  return absl::OkStatus();
}

// Finds what the level's rows cover. False if its splits are at fault.
bool Measure(int64_t limit, Partition& level) {
  if (level.rows.size() == 0) return true;
  const int64_t* splits = level.splits;
  uint64_t signs = splits[level.rows.begin];
  uint64_t longest = 0;
  for (int64_t row = level.rows.begin; row < level.rows.end; ++row) {
    const auto end = static_cast<uint64_t>(splits[row + 1]);
    signs |= end;
    longest = std::max(longest, end - splits[row]);
  }
  level.entries = {splits[level.rows.begin], splits[level.rows.end]};
  level.longest_row = static_cast<int64_t>(longest);
  return static_cast<int64_t>(signs | longest) >= 0 &&
         level.entries.end <= limit;
}

}  // namespace

absl::StatusOr<Partitions> ReadPartitions(const KernelContext& context,
                                          PortRange range,
                                          absl::Span<const std::string> types,
                                          int64_t num_values) {
  const auto is_splits = [&](int input) {
    return types.empty() || types[input - range.begin] == "ROW_SPLITS";
  };
  int input = range.begin;
  int64_t num_rows = is_splits(input) ? context.input(input).dim(0) - 1
                                      : context.input(input++).IntAt(0);
  Range rows = {0, num_rows};
  Partitions levels;
  for (; input < range.end(); ++input) {
    // Row ids do not say how many rows there are.
    const int64_t limit = input + 1 == range.end() ? num_values
                          : is_splits(input + 1)
                              ? context.input(input + 1).dim(0) - 1
                              : std::numeric_limits<int64_t>::max();
    Partition& level = levels.emplace_back();
    level.rows = rows;
    OPFORGE_RETURN_IF_ERROR(
        is_splits(input)
            ? WidenSplits(context, input, level)
            : ConvertRowIds(context, input, num_rows, limit, level));
    if (!Measure(limit, level)) {
      return ExplainFailure(CheckSplits(context, input, rows, limit).status());
    }
    rows = level.entries;
    num_rows = is_splits(input) ? rows.end : context.input(input).dim(0);
  }
  return levels;
}

}  // namespace opforge::indexing
