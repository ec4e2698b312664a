#ifndef OPFORGE_GRAPH_IR_PRINTER_H_
#define OPFORGE_GRAPH_IR_PRINTER_H_

// The IR as text for people, with one line for each node:
//
//   %y: float32[n, 8] = Gemm(%x, %w, transB=1) {device: "npu"}  # dense
//
// It shows the types that the values have, so infer them first. Nothing reads
// this text back; the stored format has a text form for that.

#include <string>

#include "absl/strings/string_view.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

struct PrintOptions {
  bool metadata = true;
  // Whether long strings and lists are cut short. Only a small tensor that is
  // in memory shows its elements, either way.
  bool abridge = true;
};

// With its subgraphs, and with its functions if it is a top-level graph. Each
// line ends in a newline. The graph need not be valid.
std::string ToText(const Graph& graph, const PrintOptions& options = {});
// The one line of a node, without its subgraphs or a newline.
std::string ToText(const Node& node, const PrintOptions& options = {});
// The same for a value: its name, its type and what it is known to hold.
std::string ToText(const Value& value, const PrintOptions& options = {});

// Text from a model, made safe for one line of a terminal: control characters
// are escaped, and bytes that are not UTF-8 replaced.
std::string Printable(absl::string_view text);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_PRINTER_H_
