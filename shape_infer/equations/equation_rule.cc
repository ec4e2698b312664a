// Makes an op's equation into its shape rule.

#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/cord.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "shape_infer/equations/equation.h"

namespace opforge {
namespace {

// A status with this payload comes from an equation.
constexpr char kFromEquation[] = "opforge/equation";

// Most nodes are of ops like `A[~s], B[~s] -> C[*s]` or `X[*s] -> Y[*s]`, where
// one group is the whole of every shape. Gives its kind of item if so.
std::optional<Equation::Item::Kind> OnlyGroup(const Equation& equation) {
  if (equation.inputs.empty() || !equation.early_clauses.empty() ||
      !equation.clauses.empty() || equation.outputs.size() != 1) {
    return std::nullopt;
  }
  const Formula& shape = *equation.outputs[0].shape;
  if (shape.kind != Formula::Kind::kList || shape.operands.size() != 1 ||
      shape.operands[0].kind != Formula::Kind::kGroup) {
    return std::nullopt;
  }
  const Formula& group = shape.operands[0].operands[0];
  std::optional<Equation::Item::Kind> kind;
  for (const Equation::Pattern& pattern : equation.inputs) {
    const Equation::Alternative& only = pattern.alternatives[0];
    if (pattern.of_elements || pattern.default_value != nullptr ||
        only.guard != nullptr || only.gives_way || only.items.size() != 1) {
      return std::nullopt;
    }
    const Equation::Item& item = only.items[0];
    if (!item.is_group() || item.guard != nullptr || item.slot < 0 ||
        group.kind != Formula::Kind::kName || item.slot != group.slot) {
      return std::nullopt;
    }
    kind = item.kind;
  }
  const Equation::Name& name = equation.names[group.slot];
  if (name.count != nullptr || name.kind != Equation::Name::Kind::kLocal) {
    return std::nullopt;
  }
  return kind;
}

// Whether each dim of `from` is 1 or the very same as in `to`.
bool PlainlyBroadcasts(const Shape& from, const Shape& to) {
  const int offset = to.rank() - from.rank();
  for (int i = 0; offset >= 0 && i < from.rank(); ++i) {
    if (from[i] != 1 && from[i] != to[offset + i]) return false;
  }
  return offset >= 0;
}

// Applies such an equation without the matcher, if one input plainly has the
// shape of the output and there is nothing to prove.
bool CopyShape(const Equation& equation, bool broadcasts,
               InferContext& context) {
  const Node& node = context.node();
  const Shape* result = nullptr;
  for (const Equation::Pattern& pattern : equation.inputs) {
    const PortRange range = equation.names[pattern.source].port.InputsOf(node);
    for (int i = range.begin; i < range.end(); ++i) {
      if (!context.has_input(i)) continue;
      const Shape& shape = context.shape(i);
      if (!shape.has_rank()) return false;
      if (result == nullptr) {
        result = &shape;
      } else if (!broadcasts) {
        if (shape != *result) return false;
      } else if (!PlainlyBroadcasts(shape, *result)) {
        if (!PlainlyBroadcasts(*result, shape)) return false;
        result = &shape;
      }
    }
  }
  if (result == nullptr) return false;
  const PortRange range = equation.outputs[0].port.OutputsOf(node);
  for (int i = range.begin; i < range.end(); ++i) {
    context.output(i).shape = *result;
  }
  return true;
}

absl::StatusOr<Rule> CompileEquation(const Op& op, bool stands_alone) {
  OPFORGE_ASSIGN_OR_RETURN(Equation parsed, ParseEquation(op));
  for (int port = 0; stands_alone && port < std::ssize(op.outputs); ++port) {
    if (absl::c_none_of(parsed.outputs, [&](const auto& each) {
          return each.port.index == port;
        })) {
      const std::string& name = op.outputs[port].name;
      return Invalid("its SHAPE equation forgets the output '", name,
                     "'; if nothing is known of it, write ", name, "[*_]");
    }
  }
  const std::optional<Equation::Item::Kind> group = OnlyGroup(parsed);
  // It is shared, so that the rules inside stay where they are.
  auto equation = std::make_shared<const Equation>(std::move(parsed));
  return Rule([equation, group](InferContext& context) {
    const bool broadcasts = group == Equation::Item::Kind::kBroadcast;
    if (group && CopyShape(*equation, broadcasts, context)) {
      return absl::OkStatus();
    }
    absl::Status status = ApplyEquation(*equation, context);
    if (!status.ok()) status.SetPayload(kFromEquation, absl::Cord());
    return status;
  });
}

[[maybe_unused]] const bool kCompilerIsSet = [] {
  Registry::Builtin().SetEquationCompiler(CompileEquation);
  return true;
}();

}  // namespace

std::optional<std::string> EquationNote(const Op& op,
                                        const absl::Status& fault) {
  if (!fault.GetPayload(kFromEquation).has_value()) return std::nullopt;
  // The fault itself gives the reason that matters, so all are left out here.
  std::string note = "the equation is ";
  absl::string_view rest = op.equation;
  for (size_t colon = 0; (colon = rest.find(": '")) != rest.npos;) {
    absl::StrAppend(&note, rest.substr(0, colon));
    rest.remove_prefix(std::min(rest.find('\'', colon + 3), rest.size() - 1) +
                       1);
  }
  return absl::StrCat(note, rest);
}

}  // namespace opforge
