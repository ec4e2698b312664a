#ifndef OPFORGE_GRAPH_REGISTRY_H_
#define OPFORGE_GRAPH_REGISTRY_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/base/source_location.h"
#include "graph/op_spec.h"
#include "graph/specs/op.h"
#include "graph/specs/op_domain.h"

#pragma GCC visibility push(default)

namespace opforge {

// Op declarations, rules and kernels. Registries stack: a lookup takes the
// highest declaration, with the rules and kernels of every layer from there up,
// and of lower declarations that have the same ports. All methods are
// thread-safe. A graph keeps the ops that it has looked up, so register first.
class Registry {
 public:
  // opforge's own ops.
  static Registry& Builtin();
  // The layer above, where a user's macros register. Graphs use it by default.
  static Registry& Global();
  static Registry& Of(Layer layer) {
    return layer == Layer::kBuiltin ? Builtin() : Global();
  }

  // `parent` outlives this, and this outlives the graphs that use it.
  explicit Registry(const Registry* parent = nullptr);
  ~Registry();

  // Declaring an op again in one layer is harmless if both agree. If not, its
  // lookups fail and name both places.
  void Declare(OpSpec spec, SourceLocation where = SourceLocation::Current());
  // Calls `declare` only when the op is first wanted.
  void DeclareLazily(const OpDomain& domain, absl::string_view name,
                     void (*declare)(OpSpecBuilder&), SourceLocation where);

  // A later rule replaces an earlier one.
  void AddShapeRule(absl::string_view domain, absl::string_view name,
                    Rule rule);
  void AddValueRule(absl::string_view domain, absl::string_view name,
                    Rule rule);
  void AddRowRule(absl::string_view domain, absl::string_view name,
                  RowRule rule);
  void AddKernel(absl::string_view domain, absl::string_view name,
                 Kernel kernel);

  // How `op.equation` becomes a rule, here and in the layers above. The
  // notation belongs to shape_infer/, which sets this on Builtin().
  using EquationCompiler = absl::StatusOr<Rule> (*)(const Op& op);
  void SetEquationCompiler(EquationCompiler compiler);

  // The op at `version` of its domain, or at the newest. Unimplemented where
  // there is no such op or the version is newer than we know; InvalidArgument
  // where the op came later or its declaration is at fault.
  absl::StatusOr<const Op*> Find(absl::string_view domain,
                                 absl::string_view name,
                                 std::optional<int> version = {}) const;

  // The newest version that the domain's declarations were written for, if
  // they say.
  std::optional<int> NewestVersion(absl::string_view domain) const;

  struct OpName {
    friend bool operator==(const OpName&, const OpName&) = default;

    std::string domain;
    std::string name;
  };
  // Of all layers, sorted.
  std::vector<OpName> ListOps() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_REGISTRY_H_
