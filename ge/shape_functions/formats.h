#ifndef OPFORGE_GE_SHAPE_FUNCTIONS_FORMATS_H_
#define OPFORGE_GE_SHAPE_FUNCTIONS_FORMATS_H_

// How formats such as NHWC reach GraphEngine's shape functions.
//
// The IR's types have no format, and only these functions read one. So formats
// are worked out once, when a ge::Graph is built, and are written into an
// attribute of each node that has such a function. Inference, every run and a
// saved model then find them there.

#include <map>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph/ir.h"
#include "graph/types.h"

namespace ge {

// The format of each input and output of a node, by flat position. FORMAT_ND
// means that nobody has given one.
struct NodeFormats {
  std::vector<Format> inputs;
  std::vector<Format> outputs;
};

// Reads what FormatFlow wrote into the node. If it wrote nothing, every format
// is FORMAT_ND.
absl::StatusOr<NodeFormats> RecordedFormats(const opforge::Node& node);

// Carries formats through one graph, from the ports that the user described to
// all the nodes after them.
class FormatFlow {
 public:
  // The flow whose Carry() is running on this thread, or null.
  static FormatFlow* Running();

  // These note a format that the user gave. They ignore FORMAT_ND.
  void Describe(const opforge::Value& value, Format format);
  void DescribeInput(const opforge::Node& node, int index, Format format);

  // Works out the formats, and writes them into the nodes that have shape
  // functions. It may be called again after more has been described.
  absl::Status Carry(opforge::Graph& graph);

  // The format of any value of the graph, once Carry() has run.
  Format Of(const opforge::Value& value);

  // For the shape rule, during Carry(). Gives the node's formats, after calling
  // `stated_outputs` once to learn which ones its shape function sets.
  const NodeFormats& Settle(
      const opforge::Node& node,
      absl::FunctionRef<std::vector<Format>(const NodeFormats&)>
          stated_outputs);

 private:
  struct Entry {
    NodeFormats formats;
    bool is_settled = false;
  };

  Entry& EntryOf(const opforge::Node& node);
  NodeFormats Derive(const opforge::Node& node);
  Format Described(const opforge::Value* value) const;
  void TakeOutputs(const opforge::Node& node, const std::vector<Format>& stated,
                   NodeFormats& formats) const;

  std::map<const opforge::Value*, Format> described_values_;
  std::map<std::pair<const opforge::Node*, int>, Format> described_inputs_;
  std::map<const opforge::Node*, Entry> entries_;
  // The first failure of a format function.
  absl::Status status_;
};

}  // namespace ge

#endif  // OPFORGE_GE_SHAPE_FUNCTIONS_FORMATS_H_
