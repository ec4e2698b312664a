#ifndef OPFORGE_GE_BUILDER_OPERATOR_STATE_H_
#define OPFORGE_GE_BUILDER_OPERATOR_STATE_H_

// What is behind the handles Operator and Graph: a record of the calls that
// were made, from which Graph::Build() makes the IR.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ge/builder/pool.h"
#include "graph/graph.h"
#include "graph/ir/metadata.h"
#include "graph/ir/node.h"
#include "graph/operator.h"
#include "graph/specs/op.h"
#include "graph/tensors/dense_tensor.h"

namespace ge {

// The most instances that a dynamic port or subgraph may have.
inline constexpr uint32_t kMaxInstances = 1 << 20;

// One instance of one port. `port` is an index into the OpSpec's ports, which
// include those of every version of the op.
struct Position {
  size_t port = 0;
  size_t instance = 0;
};

// An output that something uses, and the line that asked for it.
struct Source {
  OperatorState* op = nullptr;
  Position output;
  opforge::SourceLocation where;
};

// One instance of a port.
struct Slot {
  // Null until the user describes the port.
  std::unique_ptr<TensorDesc> desc;
  // Only for an input: where it comes from, and its elements if they are known.
  Source source;
  const opforge::Tensor* elements = nullptr;
  // Only for an output.
  bool is_used = false;
  opforge::Metadata metadata;
};

// An operator's inputs, or its outputs.
class Ports {
 public:
  explicit Ports(const char* noun) : noun_(noun) {}
  void Declare(const std::vector<opforge::PortSpec>& specs);

  size_t size() const { return specs_.size(); }
  const opforge::PortSpec& spec(size_t port) const { return specs_[port]; }
  std::vector<Slot>& slots(size_t port) { return slots_[port]; }
  const std::vector<Slot>& slots(size_t port) const { return slots_[port]; }
  Slot& at(Position at) { return slots_[at.port][at.instance]; }
  const Slot& at(Position at) const { return slots_[at.port][at.instance]; }

  // Every instance of every port, in declared order.
  std::vector<Position> All() const;
  // The same without the optional ports, unless all the ports are optional.
  std::vector<Position> Main() const;
  // The place of `at` in All().
  int IndexOf(Position at) const;
  // "x", or "x0" in a dynamic port.
  std::string NameAt(Position at) const;

  absl::StatusOr<size_t> FindPort(absl::string_view name) const;
  absl::StatusOr<Position> Find(absl::string_view port, size_t instance) const;
  absl::StatusOr<Position> Find(const PortArg& port) const;
  absl::Status Resize(absl::string_view port, uint32_t count);

 private:
  absl::StatusOr<Position> FindOnly() const;
  absl::Status NoSuch(absl::string_view what) const;

  const char* noun_;
  absl::Span<const opforge::PortSpec> specs_;
  std::vector<std::vector<Slot>> slots_;
};

struct OperatorState : Pooled {
  struct Attr {
    opforge::AttrValue value;
    opforge::SourceLocation where;
    // The format of a tensor, which `value` has no place for.
    Format format = FORMAT_ND;
  };

  static OperatorState& Of(const Operator& handle) { return *handle.state_; }
  static std::shared_ptr<OperatorState> New(absl::string_view name,
                                            opforge::SourceLocation where);
  Operator Handle() { return Operator(Share(this)); }

  void SetOp(const opforge::Op& declared);
  // Resizes the dynamic ports to match `node`. Gives the position of each of
  // its inputs, and of each of its outputs. One past the last port has none.
  using Positions = std::vector<std::optional<Position>>;
  std::pair<Positions, Positions> MatchPorts(const opforge::Node& node);
  // Data and Const stand for a graph's inputs and constants, and make no node.
  bool is_data() const;
  bool is_const() const;

  // For messages, such as "operator 'lookup' (GatherND)".
  std::string Describe() const;
  absl::Status InContext(const absl::Status& status) const;
  // Like Fail(), with this operator's name in the message.
  void Refuse(opforge::SourceLocation line, const absl::Status& status) {
    if (!status.ok()) Fail(line, InContext(status));
  }

  // Notes that `output` is used.
  absl::StatusOr<Source> Use(const PortArg& output);
  Source Use(Position output, opforge::SourceLocation line);
  absl::Status Connect(const absl::StatusOr<Position>& input,
                       OperatorState& source, const PortArg& output);

  // False only for an optional input that is neither connected nor described.
  bool HasInput(Position input) const;
  // These give nothing if the port has no description.
  std::optional<TensorDesc> InputDesc(Position input) const;
  std::optional<TensorDesc> OutputDesc(Position output) const;
  // Null unless the elements are known.
  const opforge::Tensor* InputElements(Position input) const;
  // The value that was set, or else the default, or else an empty value.
  const opforge::AttrValue& attr(absl::string_view attr_name) const;

  // The op at its newest version. Null for an empty operator.
  const opforge::Op* op = nullptr;
  std::string name;
  opforge::SourceLocation where;
  Ports inputs{"input"};
  Ports outputs{"output"};
  std::map<std::string, Attr> attrs;
  // Only a file brings metadata, and it is kept for the next one.
  opforge::Metadata metadata;
  // Indexed by name and then by instance. An entry is null until it is set.
  std::map<std::string, std::vector<GraphState*>> subgraphs;
  std::vector<Source> control_inputs;
  // Every operator that was ever connected after this one, by a data edge or a
  // control edge.
  std::vector<OperatorState*> consumers;
  bool ends_a_subgraph = false;
  // Whether a shape function asked for elements that are not known.
  bool lacked_elements = false;
};

struct GraphContents {
  struct Output {
    Source source;
    std::string name;
  };

  std::string name;
  std::vector<OperatorState*> inputs;
  std::vector<Output> outputs;
  std::vector<OperatorState*> targets;
  std::vector<OperatorState*> added;
  std::map<std::string, OperatorState*> added_by_name;
  std::map<std::string, int> opsets;
  opforge::Metadata metadata;
};

struct GraphState : Pooled, GraphContents {
  static GraphState& Of(const Graph& handle) { return *handle.state_; }
  static std::shared_ptr<GraphState> New(absl::string_view name);
  Graph Handle() { return Graph(Share(this)); }

  // Gives the state of `op`, and makes it live as long as this graph.
  OperatorState& Hold(const Operator& op, opforge::SourceLocation where);

  // Takes the contents of `other`, and forgets its own error.
  void Become(GraphState& other);
};

}  // namespace ge

#endif  // OPFORGE_GE_BUILDER_OPERATOR_STATE_H_
