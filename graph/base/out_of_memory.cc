#include "graph/base/out_of_memory.h"

namespace opforge {

absl::Status OutOfMemory() {
  static const auto* const status =
      new absl::Status(absl::ResourceExhaustedError("out of memory"));
  return *status;
}

// This makes the status at start-up, while there is still memory. Copies of a
// status share its message, so later calls allocate nothing.
[[maybe_unused]] static const bool kHasOutOfMemoryStatus = !OutOfMemory().ok();

}  // namespace opforge
