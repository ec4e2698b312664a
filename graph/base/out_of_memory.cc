#include "graph/base/out_of_memory.h"

namespace opforge {

absl::Status OutOfMemory() {
  static const auto* const status =
      new absl::Status(absl::ResourceExhaustedError("out of memory"));
  return *status;
}

// While there is memory to make it. Copies share the message.
[[maybe_unused]] static const bool kHasOutOfMemoryStatus = !OutOfMemory().ok();

}  // namespace opforge
