#ifndef OPFORGE_GRAPH_OP_SPEC_H_
#define OPFORGE_GRAPH_OP_SPEC_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/base/source_location.h"
#include "graph/specs/attr_value.h"
#include "graph/tensors/type_set.h"

#pragma GCC visibility push(default)

namespace opforge {

enum class Arity : uint8_t { kSingle, kOptional, kDynamic };

// The value that a clause had before `version`, such as an earlier name.
template <typename T>
struct Before {
  friend bool operator==(const Before&, const Before&) = default;

  int version;
  T value;
};

// What ports, attributes and the other clauses have in common.
struct ClauseSpec {
  friend bool operator==(const ClauseSpec&, const ClauseSpec&) = default;

  std::string name;
  VersionRange versions;
  // An optional port or attribute must be given in these versions.
  VersionRange required = {0, 0};
  std::vector<Before<std::string>> earlier_names;
};

struct PortSpec : ClauseSpec {
  friend bool operator==(const PortSpec&, const PortSpec&) = default;

  Arity arity = Arity::kSingle;
  // The types as the declaration spells them. ParsePortTypes reads this text.
  std::string types;
  std::vector<Before<std::string>> earlier_types;
  // These two matter only for a dynamic port.
  int min_count = 0;
  bool mixed_types = false;
};

struct AttrSpec : ClauseSpec {
  struct Choice {
    friend bool operator==(const Choice&, const Choice&) = default;

    AttrValue value;
    int since;
  };

  friend bool operator==(const AttrSpec&, const AttrSpec&) = default;

  AttrKind kind = AttrKind::kNone;
  AttrValue default_value;
  std::vector<Before<AttrValue>> earlier_defaults;
  // The values that it may have. If this is empty, any value will do.
  std::vector<Choice> allowed;
  // The input that replaced it in version `versions.end`, if one did.
  std::string became_input;
};

// The widest of other variables' types, as in DATATYPE(T3, Promote({"T1",
// "T2"})).
struct Promote {
  Promote(std::initializer_list<const char*> names)
      : variables(names.begin(), names.end()) {}

  std::vector<std::string> variables;
};

struct TypeVariableSpec : ClauseSpec {
  friend bool operator==(const TypeVariableSpec&,
                         const TypeVariableSpec&) = default;

  TensorType types = TypeSet::Any();
  // If no input has the variable, its type comes from the first of these three
  // that gives one: an attribute, other variables, or a fixed type.
  std::string attr;
  std::vector<std::string> promoted_from;
  DataType fallback = DT_UNDEFINED;
};

struct SubgraphSpec : ClauseSpec {
  friend bool operator==(const SubgraphSpec&, const SubgraphSpec&) = default;

  // A single subgraph is required in every version, unless `required` names
  // some.
  bool IsRequiredIn(int version) const {
    return !dynamic && (required.end == 0 || required.Contains(version));
  }

  bool dynamic = false;
};

struct EquationSpec : ClauseSpec {
  friend bool operator==(const EquationSpec&, const EquationSpec&) = default;

  std::string text;
};

struct TraitsSpec : ClauseSpec {
  friend bool operator==(const TraitsSpec&, const TraitsSpec&) = default;

  // As Traits::Named takes them.
  std::vector<std::string> names;
};

struct Deprecation {
  friend bool operator==(const Deprecation&, const Deprecation&) = default;

  VersionRange versions;
  std::string replacement;
};

// One declaration, which covers every version of an op.
struct OpSpec {
  friend bool operator==(const OpSpec&, const OpSpec&) = default;

  std::string domain;
  std::string name;
  VersionRange versions;
  std::string doc;
  std::vector<std::string> examples;
  std::optional<Deprecation> deprecation;
  std::vector<PortSpec> inputs;
  std::vector<PortSpec> outputs;
  std::vector<AttrSpec> attrs;
  std::vector<TypeVariableSpec> type_variables;
  std::vector<SubgraphSpec> subgraphs;
  std::vector<EquationSpec> equations;
  // Formulas over the names of the equation.
  std::vector<EquationSpec> flops;
  std::vector<TraitsSpec> traits;
};

// Builds an OpSpec clause by clause. REG_OP is a thin macro over it.
class OpSpecBuilder {
 public:
  OpSpecBuilder(absl::string_view domain, absl::string_view name);
  // It cannot be copied, because it holds pointers into its own spec.
  OpSpecBuilder(const OpSpecBuilder&) = delete;
  OpSpecBuilder& operator=(const OpSpecBuilder&) = delete;

  // These describe the op as a whole.
  OpSpecBuilder& Since(int version);
  OpSpecBuilder& Doc(const char* text);
  // An example is written as Python keyword arguments around an arrow:
  //   "data=[[0, 1], [2, 3]], indices=[[1, 0]], batch_dims=0 -> output=[2]"
  OpSpecBuilder& Example(const char* text);
  OpSpecBuilder& Deprecated(int since, const char* replacement,
                            int restored_in = VersionRange::kOpen);

  // Each of these adds a clause. `types` is a type set's source text, or a
  // variable's name in double quotes.
  OpSpecBuilder& Input(const char* name, const char* types,
                       Arity arity = Arity::kSingle);
  OpSpecBuilder& Output(const char* name, const char* types,
                        Arity arity = Arity::kSingle);
  OpSpecBuilder& Attr(const char* name, const AttrValue& default_value);
  OpSpecBuilder& RequiredAttr(const char* name, AttrKind kind);
  // Adds an attribute that may be left out, and has no default.
  OpSpecBuilder& OptionalAttr(const char* name, AttrKind kind);
  OpSpecBuilder& TypeVariable(const char* name, const TensorType& types);
  OpSpecBuilder& TypeVariable(const char* name, const Promote& promote);
  OpSpecBuilder& Subgraph(const char* name, bool dynamic = false);
  OpSpecBuilder& Equation(const char* text);
  // How many arithmetic operations a node does, as a formula over the names of
  // the equation: "2*m*n*k".
  OpSpecBuilder& Flops(const char* formula);
  // Takes a list such as "pure, elementwise"; see graph/specs/traits.h.
  OpSpecBuilder& HasTraits(const char* names);

  // Each of these changes the clause before it.
  OpSpecBuilder& AddedIn(int version);
  OpSpecBuilder& RemovedIn(int version);
  OpSpecBuilder& RequiredBefore(int version);
  OpSpecBuilder& RequiredSince(int version);
  OpSpecBuilder& NamedBefore(int version, const char* name);
  // These follow a port.
  OpSpecBuilder& TypesBefore(int version, const char* types);
  OpSpecBuilder& AtLeast(int count);
  // The instances of this dynamic port need not share one type.
  OpSpecBuilder& MixedTypes();
  // These follow an attribute. An empty AttrValue means that it had no default.
  OpSpecBuilder& DefaultBefore(int version, const AttrValue& value);
  OpSpecBuilder& Allowed(std::initializer_list<const char*> values,
                         int since = 0);
  OpSpecBuilder& Allowed(std::initializer_list<int64_t> values, int since = 0);
  // In `version` the attribute was removed, and the input `port`, which is
  // declared above it, was added in its place. In earlier versions, rules,
  // kernels and passes can read the attribute as that input.
  OpSpecBuilder& BecameInput(const char* port, int version);
  // These follow a type variable, and say where its type comes from when no
  // input has it. The attribute is a Type or a Tensor. Without FromAttr, the
  // attribute that has the variable's name is used.
  OpSpecBuilder& FromAttr(const char* attr);
  OpSpecBuilder& OrLike(const char* variable);
  OpSpecBuilder& OrType(DataType type);

  // Ends the chain in REG_OP.
  void Done() {}

  // Fails on a repeated name, or a modifier after the wrong kind of clause.
  absl::StatusOr<OpSpec> Build() const;

 private:
  template <typename Clause>
  Clause& Begin(std::vector<Clause>& clauses, const char* name);
  template <typename Clause>
  Clause& Last(Clause* clause, const char* modifier);

  OpSpec spec_;
  std::string error_;
  // All of these point at the newest clause, or are null if it is of another
  // sort. A modifier uses the one that it needs.
  ClauseSpec* clause_ = nullptr;
  PortSpec* port_ = nullptr;
  AttrSpec* attr_ = nullptr;
  TypeVariableSpec* variable_ = nullptr;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_OP_SPEC_H_
