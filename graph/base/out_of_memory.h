#ifndef OPFORGE_GRAPH_BASE_OUT_OF_MEMORY_H_
#define OPFORGE_GRAPH_BASE_OUT_OF_MEMORY_H_

#include <new>

#include "absl/status/status.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// Gives a ResourceExhausted error, without allocating any memory.
absl::Status OutOfMemory();

// Calls `work`, and turns a failed allocation into an error. Use it wherever
// the user's input decides how much memory is needed.
template <typename Work>
auto CatchOutOfMemory(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_OUT_OF_MEMORY_H_
