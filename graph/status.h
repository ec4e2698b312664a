#ifndef OPFORGE_GRAPH_STATUS_H_
#define OPFORGE_GRAPH_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "graph/base/require_cxx20.h"

// Status codes say who is at fault:
//   InvalidArgument    the model or the data
//   Unimplemented      a valid model that needs an op or kernel that we lack
//   ResourceExhausted  a stated limit, or memory
//   NotFound, DataLoss a file that is missing, cut off or of another kind

#pragma GCC visibility push(default)

namespace opforge {

// InvalidArgument, worded from `parts`.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The same code, with "`context`: " before the message.
inline absl::Status WithContext(absl::string_view context,
                                const absl::Status& status) {
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace opforge

#pragma GCC visibility pop

#define OPFORGE_CONCAT_TOKENS(a, b) a##b
#define OPFORGE_CONCAT(a, b) OPFORGE_CONCAT_TOKENS(a, b)

#define OPFORGE_RETURN_IF_ERROR(...)                                         \
  do {                                                                       \
    if (::absl::Status opforge_status = (__VA_ARGS__); !opforge_status.ok()) \
      return opforge_status;                                                 \
  } while (false)

// OPFORGE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(...));
#define OPFORGE_ASSIGN_OR_RETURN(target, ...)                              \
  OPFORGE_ASSIGN_OR_RETURN_AS(OPFORGE_CONCAT(opforge_result, __COUNTER__), \
                              target, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define OPFORGE_ASSIGN_OR_RETURN_AS(result, target, ...) \
  auto result = (__VA_ARGS__);                           \
  if (!result.ok()) return std::move(result).status();   \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // OPFORGE_GRAPH_STATUS_H_
