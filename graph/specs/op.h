#ifndef OPFORGE_GRAPH_SPECS_OP_H_
#define OPFORGE_GRAPH_SPECS_OP_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/op_spec.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/port_name.h"
#include "graph/specs/traits.h"
#include "graph/tensors/type_set.h"

#pragma GCC visibility push(default)

namespace opforge {

class InferContext;
class Node;
struct Kernel;
struct RowUse;

// Infers a node's outputs; see graph/infer_context.h.
using Rule = std::function<absl::Status(InferContext&)>;
// Says how a node can be fused; see graph/row_rule.h.
using RowRule = std::function<absl::StatusOr<RowUse>(const Node&)>;

// An op at one version of its domain, with everything that implements it. A
// Registry makes these, keeps them for life and never changes them.
struct Op {
  struct Port {
    std::string name;
    Arity arity = Arity::kSingle;
    TypeSet types;
    // An index into `type_variables`, or -1. Ports with the same index must
    // have the same type.
    int variable = -1;
    int min_count = 0;
    // Empty, or its types in each of the op's columns.
    std::vector<TypeSet> columns;
  };

  struct Attr {
    std::string name;
    AttrKind kind = AttrKind::kNone;
    bool required = false;
    AttrValue default_value;
    std::vector<AttrValue> allowed;
    // The input that replaces it in later versions, if one does.
    std::string input;
  };

  // A name that a port has in any version of the op.
  struct PortKey {
    // PortName::hash() of the name.
    uint64_t hash = 0;
    // An index into `inputs` or `outputs`, or -1 if this version lacks it.
    int port = -1;
    // Whether the port comes before any dynamic one and is not dynamic itself,
    // so that `port` is also its flat position on every node.
    bool is_fixed = false;
  };

  // See TypeVariableSpec.
  struct TypeVariable {
    std::string name;
    std::string attr;
    std::vector<int> promoted_from;
    DataType fallback = DT_UNDEFINED;
  };

  // False for a stand-in, which is an Op that a graph makes for a function or
  // for an op that the registry lacks.
  bool is_declared() const { return spec != nullptr; }
  bool is_deprecated() const;
  // "GatherND" in ai.onnx, and "ge::GatherNd" in other domains.
  std::string QualifiedName() const;

  // These look in this version, and give -1 or null where there is none.
  int FindInput(absl::string_view port_name) const;
  int FindOutput(absl::string_view port_name) const;
  const Attr* FindAttr(absl::string_view attr_name) const;

  // These know the names of all versions.
  static const PortKey* FindKey(const std::vector<PortKey>& keys,
                                PortName name) {
    for (const PortKey& key : keys) {
      if (key.hash == name.hash()) return &key;
    }
    return nullptr;
  }
  bool HasAttrInAnyVersion(absl::string_view attr_name) const;

  std::string domain;
  std::string name;
  int version = 0;
  const OpSpec* spec = nullptr;
  // For a stand-in, this says why the registry has no such op.
  absl::Status lookup_status;

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Attr> attrs;
  std::vector<TypeVariable> type_variables;
  // Unless this is 0, a node's types must all stand in one column.
  int num_columns = 0;
  std::vector<SubgraphSpec> subgraphs;
  Traits traits;
  std::vector<PortKey> input_keys;
  std::vector<PortKey> output_keys;

  // The op in a lower layer that this one redeclares with the same ports. Its
  // rules, kernels and attribute defaults fill in for those that this lacks.
  const Op* base = nullptr;

  std::string equation;
  // The formula of its FLOPS clause, or empty.
  std::string flops;
  // The equation's rule comes first, and then the C++ rule. Either may be
  // missing.
  std::vector<Rule> shape_rules;
  // Works out symbolic elements of the outputs. May be empty.
  Rule value_rule;
  // May be empty.
  RowRule row_rule;
  // They are sorted so that the first that applies to a node is the one to run.
  std::vector<const Kernel*> kernels;
};

// The ports, attributes and types that `spec` has at `version`, with no rules
// or kernels yet. `spec` outlives the result.
absl::StatusOr<Op> SpecAtVersion(const OpSpec& spec, int version);

inline constexpr char kOnnxDomain[] = "ai.onnx";
inline constexpr char kOnnxMlDomain[] = "ai.onnx.ml";
inline constexpr char kGeDomain[] = "ge";

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_SPECS_OP_H_
