#ifndef OPFORGE_GRAPH_BASE_DIAGNOSTIC_H_
#define OPFORGE_GRAPH_BASE_DIAGNOSTIC_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/base/source_location.h"

#pragma GCC visibility push(default)

namespace opforge {

// One error or warning about a graph. Its strings hold names from the model
// unchanged, so code that displays them must escape them.
struct Diagnostic {
  enum class Severity : uint8_t { kWarning, kError };

  bool is_error() const { return severity == Severity::kError; }
  // "node 'lookup' (GatherND): message", and then a line for each note.
  std::string ToString() const;

  Severity severity = Severity::kError;
  // If it is not about a node, the two names are empty and the id is -1.
  std::string node;
  std::string op;
  int node_id = -1;
  SourceLocation location;
  std::string message;
  std::vector<std::string> notes;
  // Whether the cause is a stated limit or a lack of memory, and not a fault.
  bool is_limit = false;
};

// Gives OK if none of them is an error. Otherwise the message lists every
// error. The code is ResourceExhausted if all the errors are limits, and
// InvalidArgument if not.
absl::Status ErrorsToStatus(absl::Span<const Diagnostic> diagnostics);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_DIAGNOSTIC_H_
