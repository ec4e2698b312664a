#include "graph/tensors/shape.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/base/mistake.h"

namespace opforge {

bool Shape::is_static() const {
  return has_rank_ && std::all_of(dims_.begin(), dims_.end(),
                                  [](Dim dim) { return dim.is_constant(); });
}

Sizes Shape::ToSizes() const {
  Sizes sizes;
  if (!is_static()) {
    ReportMistake(absl::StrCat("ToSizes() was called on the shape ", ToString(),
                               ", which is not static"));
    return sizes;
  }
  for (const Dim dim : dims_) sizes.push_back(dim.value());
  return sizes;
}

std::string Shape::ToString() const {
  if (!has_rank_) return "[...]";
  const auto append = [](std::string* out, Dim dim) {
    out->append(dim.ToString());
  };
  return absl::StrCat("[", absl::StrJoin(dims_, ", ", append), "]");
}

std::string SizesToString(absl::Span<const int64_t> sizes) {
  return absl::StrCat("[", absl::StrJoin(sizes, ", "), "]");
}

}  // namespace opforge
