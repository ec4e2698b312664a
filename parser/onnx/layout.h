#ifndef OPFORGE_PARSER_ONNX_LAYOUT_H_
#define OPFORGE_PARSER_ONNX_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "parser/onnx/external_data.h"

// Where things lie in the bytes of a model, for writing changes into them.

namespace opforge::onnx_format {

// A ValueInfoProto.
struct StoredInfo {
  absl::string_view message;
  absl::string_view name;
  absl::string_view type;
  // Null if the graph has none of that name.
  Value* value = nullptr;
};

struct GraphLayout {
  const Graph* graph = nullptr;
  absl::string_view message;
  std::vector<StoredInfo> inputs;
  std::vector<StoredInfo> outputs;
  std::vector<StoredInfo> value_infos;
  // The outputs of all nodes, in order, and null for one that is left out.
  std::vector<Value*> node_outputs;
};

struct ExternalTensor {
  absl::string_view message;
  ExternalRange range;
};

struct ModelLayout {
  // The main graph first, and none that is in a function.
  std::deque<GraphLayout> graphs;
  std::vector<ExternalTensor> external_tensors;
  // The EntryProto that holds the constraints, or empty.
  absl::string_view constraints_entry;

  // The rest is the graph as it was loaded, by which edits are found.
  struct Input {
    Shape shape;
    // No tensor if it has no default, or one that has to be loaded.
    Tensor small_default;
  };
  int64_t revision = 0;
  std::string constraints;
  // For each of the main graph's `inputs`.
  std::vector<Input> inputs;
};

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_LAYOUT_H_
