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

// Op declarations, rules and kernels.
//
// Registries form a stack, in which each is a layer. A lookup takes the highest
// declaration of an op, and adds the rules and kernels of that layer and those
// above it. If a lower layer declares the op with the same ports, its rules and
// kernels are inherited too.
//
// All methods are thread-safe. A graph keeps the ops that it has looked up, so
// register everything before you build or load one.
class Registry {
 public:
  // opforge's own ops.
  static Registry& Builtin();
  // The top layer, where a user's macros register unless OPFORGE_RELEASE is
  // defined. Graphs use it by default.
  static Registry& Global();
  static Registry& Of(Layer layer);

  // `parent` must outlive this, and this must outlive the graphs that use it.
  explicit Registry(const Registry* parent = nullptr);
  ~Registry();

  // Declaring an op again in one layer is harmless if both agree. If not, its
  // lookups fail and name both places.
  void Declare(OpSpec spec, SourceLocation where = SourceLocation::Current());
  // Calls `declare` only when the op is first wanted.
  void DeclareLazily(const OpDomain& domain, absl::string_view name,
                     void (*declare)(OpSpecBuilder&), SourceLocation where);

  // Declares an op as one device has it, which is what GraphEngine's OpDef
  // does. The op takes the types that any of its devices takes. Its ports and
  // attributes are those of its own declaration in this layer, or else of the
  // device that has the most; attributes that only others have come last. If
  // `spec` is an error, the op's lookups fail with it.
  void DeclareForDevice(absl::string_view domain, absl::string_view name,
                        absl::string_view device, absl::StatusOr<OpSpec> spec,
                        SourceLocation where);

  // A later rule replaces an earlier one.
  void AddShapeRule(absl::string_view domain, absl::string_view name,
                    Rule rule);
  void AddValueRule(absl::string_view domain, absl::string_view name,
                    Rule rule);
  void AddRowRule(absl::string_view domain, absl::string_view name,
                  RowRule rule);
  void AddKernel(absl::string_view domain, absl::string_view name,
                 Kernel kernel);

  // Sets how `op.equation` becomes a rule, here and in the layers above. The
  // notation belongs to shape_infer/, which sets this on Builtin(). An equation
  // stands alone unless a C++ rule runs after it.
  using EquationCompiler = absl::StatusOr<Rule> (*)(const Op& op,
                                                    bool stands_alone);
  void SetEquationCompiler(EquationCompiler compiler);

  // Gives the op at `version` of its domain, or at the newest. The error is
  // Unimplemented if there is no such op, or if the version is newer than we
  // know. It is InvalidArgument if the op came in a later version, or if its
  // declaration or one of its kernels has a mistake.
  absl::StatusOr<const Op*> Find(absl::string_view domain,
                                 absl::string_view name,
                                 std::optional<int> version = {}) const;

  // The newest version that the domain's declarations were written for, if
  // they say.
  std::optional<int> NewestVersion(absl::string_view domain) const;

  struct OpName {
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads this.
    friend auto operator<=>(const OpName&, const OpName&) = default;

    std::string domain;
    std::string name;
  };
  // The ops that any layer declares, sorted.
  std::vector<OpName> ListOps() const;
  // The ops for which this layer itself has a rule or a kernel, sorted.
  std::vector<OpName> ListImplementedHere() const;

  // A rule or a kernel that was registered for an op that no layer declares.
  // Registration may come in any order, so only a later look can find one.
  struct Stray {
    OpName op;
    std::string message;
  };
  std::vector<Stray> FindStrays() const;
  // Fails with the message of the first. It is quick where nothing has been
  // registered since the last call.
  absl::Status CheckForStrays() const;
  // Ends a message such as "a kernel is registered for ".
  std::string DescribeMissingOp(const OpName& missing) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_REGISTRY_H_
