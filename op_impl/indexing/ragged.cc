#include "op_impl/indexing/ragged.h"

#include <limits>

namespace opforge::indexing {

absl::StatusOr<Range> CheckSplits(const KernelContext& context, int input,
                                  Range rows, int64_t limit) {
  if (rows.size() == 0) return Range{0, 0};
  const Tensor& splits = context.input(input);
  Range covered = {0, 0};
  for (int64_t i = rows.begin; i <= rows.end; ++i) {
    const int64_t split = splits.IntAt(i);
    if (split < covered.end || split > limit) {
      return Invalid(
          context.node().InputName(input), "[", i, "] = ", split,
          split < 0 ? " is negative"
          : split > limit
              ? absl::StrCat(" is past the ", limit, " entries that it splits")
              : absl::StrCat(" is below the ", covered.end, " before it"));
    }
    if (i == rows.begin) covered.begin = split;
    covered.end = split;
  }
  return covered;
}

absl::Status SplitsOverflow(DataType dtype) {
  return Invalid("the output has more entries than ", DataTypeName(dtype),
                 " splits can describe");
}

absl::Status AddToSplit(DataType dtype, int64_t more, int64_t& total) {
  const int64_t limit = dtype == DT_INT32 ? std::numeric_limits<int32_t>::max()
                                          : std::numeric_limits<int64_t>::max();
  if (more > limit - total) return SplitsOverflow(dtype);
  total += more;
  return absl::OkStatus();
}

}  // namespace opforge::indexing
