#include "graph/verify.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "graph/ir/topological_order.h"
#include "graph/specs/list_names.h"
#include "graph/status.h"

namespace opforge {
namespace {

// The inputs or the outputs of a node.
struct Side {
  const char* noun;
  const std::vector<Op::Port>& ports;
  absl::Span<Value* const> values;
  absl::Span<const int> dynamic_counts;
  PortRange (Node::*range)(int) const;
};

absl::Status VerifyArity(const Node& node, const Side& side) {
  const int total = static_cast<int>(side.values.size());
  size_t num_dynamic = 0;
  int end = 0;
  for (size_t i = 0; i < side.ports.size(); ++i) {
    const Op::Port& port = side.ports[i];
    if (port.arity != Arity::kDynamic) {
      if (port.arity == Arity::kSingle &&
          (end >= total || side.values[end] == nullptr)) {
        return Invalid(side.noun, " '", port.name, "' is missing; the ",
                       side.noun, "s are: ", ListNames(side.ports));
      }
      ++end;
      continue;
    }
    if (++num_dynamic > std::max<size_t>(side.dynamic_counts.size(), 1)) {
      return Invalid("the op has several dynamic ", side.noun,
                     "s, and the node does not say how many each takes");
    }
    const PortRange range = (node.*side.range)(static_cast<int>(i));
    if (range.count < port.min_count) {
      return Invalid(side.noun, " '", port.name, "' takes at least ",
                     port.min_count, " value(s), but has ", range.count);
    }
    end = range.end();
  }
  // Exporters pad with empty names.
  if (end < total &&
      std::any_of(side.values.begin() + end, side.values.end(),
                  [](Value* value) { return value != nullptr; })) {
    return Invalid("it has ", total, " ", side.noun,
                   "s, but the op takes these: ", ListNames(side.ports));
  }
  return absl::OkStatus();
}

absl::Status VerifyInputsDefined(const Node& node) {
  for (const Value* input : node.inputs()) {
    if (input != nullptr && !input->is_defined()) {
      return Invalid("input '", input->name(),
                     "' is not defined: it must be a graph input, a constant "
                     "or a node's output");
    }
    if (input != nullptr &&
        &input->graph().dim_table() != &node.graph().dim_table()) {
      return Invalid("input '", input->name(), "' belongs to another graph");
    }
  }
  return absl::OkStatus();
}

absl::Status VerifyDynamicInputsGiven(const Node& node) {
  const std::vector<Op::Port>& ports = node.op().inputs;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports[i].arity != Arity::kDynamic) continue;
    const PortRange range = node.InputRange(static_cast<int>(i));
    for (int k = 0; k < range.count; ++k) {
      if (node.input(range.begin + k) == nullptr) {
        return Invalid("input '", ports[i].name, "[", k, "]' is missing");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status UnknownAttribute(const Op& op, const std::string& name) {
  std::string hint;
  for (const AttrSpec& clause : op.spec->attrs) {
    if (clause.name != name) continue;
    hint = op.version < clause.versions.first
               ? absl::StrCat(" before version ", clause.versions.first)
               : absl::StrCat(" from version ", clause.versions.end, " on");
  }
  return Invalid("the op has no attribute '", name, "'", hint,
                 "; its attributes are: ", ListNames(op.attrs));
}

absl::Status VerifyAttributes(const Node& node) {
  for (const Attribute& given : node.attrs()) {
    OPFORGE_RETURN_IF_ERROR(VerifyAttribute(node.op(), given));
  }
  for (const Op::Attr& attr : node.op().attrs) {
    if (attr.required && !node.attr(attr.name).has_value()) {
      return Invalid("the required attribute '", attr.name, "' (",
                     AttrKindName(attr.kind), ") is missing");
    }
  }
  return absl::OkStatus();
}

absl::Status VerifySubgraphs(const Node& node) {
  const std::vector<SubgraphSpec>& declared = node.op().subgraphs;
  for (const Node::Subgraph& given : node.subgraphs()) {
    if (std::none_of(declared.begin(), declared.end(), [&](const auto& spec) {
          return spec.name == given.name;
        })) {
      return Invalid("the op has no subgraph '", given.name,
                     "'; its subgraphs are: ", ListNames(declared));
    }
  }
  for (const SubgraphSpec& spec : declared) {
    if (spec.IsRequiredIn(node.op().version) &&
        node.subgraph(spec.name) == nullptr) {
      return Invalid("the subgraph '", spec.name, "' is missing");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status VerifyAttribute(const Op& op, const Attribute& given) {
  const Op::Attr* attr = op.FindAttr(given.name);
  if (attr == nullptr) {
    // As in ONNX, two underscores mark a tool's own note on a node.
    if (absl::StartsWith(given.name, "__")) return absl::OkStatus();
    return UnknownAttribute(op, given.name);
  }
  // A reference is checked at each call, once it has a value.
  if (given.value.kind() == AttrKind::kReference) return absl::OkStatus();
  if (given.value.kind() != attr->kind) {
    return Invalid("attribute '", given.name, "' must be of kind ",
                   AttrKindName(attr->kind), ", but is the ",
                   AttrKindName(given.value.kind()), " ",
                   given.value.ToString());
  }
  if (attr->allowed.empty() ||
      std::find(attr->allowed.begin(), attr->allowed.end(), given.value) !=
          attr->allowed.end()) {
    return absl::OkStatus();
  }
  const auto append = [](std::string* out, const AttrValue& value) {
    out->append(value.ToString());
  };
  return Invalid(
      "attribute '", given.name, "' is ", given.value.ToString(),
      ", but must be one of: ", absl::StrJoin(attr->allowed, ", ", append));
}

absl::Status VerifyStructure(const Node& node) {
  OPFORGE_RETURN_IF_ERROR(VerifyInputsDefined(node));
  if (!node.subgraphs().empty() && node.graph().depth() >= kMaxNesting) {
    return absl::ResourceExhaustedError(
        absl::StrCat("subgraphs nest more than ", kMaxNesting, " deep"));
  }
  const Op& op = node.op();
  if (!op.is_declared()) {
    const bool may_exist =
        absl::IsUnimplemented(op.lookup_status) ||
        node.graph().FindFunction(op.domain, op.name) != nullptr;
    return may_exist ? absl::OkStatus() : op.lookup_status;
  }
  OPFORGE_RETURN_IF_ERROR(
      VerifyArity(node, {"input", op.inputs, node.inputs(),
                         node.dynamic_input_counts(), &Node::InputRange}));
  OPFORGE_RETURN_IF_ERROR(VerifyDynamicInputsGiven(node));
  OPFORGE_RETURN_IF_ERROR(
      VerifyArity(node, {"output", op.outputs, node.outputs(),
                         node.dynamic_output_counts(), &Node::OutputRange}));
  OPFORGE_RETURN_IF_ERROR(VerifyAttributes(node));
  return VerifySubgraphs(node);
}

absl::Status VerifyStructure(const Graph& graph) {
  for (const auto& node : graph.nodes()) {
    if (const absl::Status status = VerifyStructure(*node); !status.ok()) {
      return WithContext(node->Describe(), status);
    }
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      OPFORGE_RETURN_IF_ERROR(VerifyStructure(*subgraph.graph));
    }
  }
  OPFORGE_RETURN_IF_ERROR(VerifyOutputsDefined(graph));
  return TopologicalOrder(graph).status();
}

absl::Status VerifyOutputsDefined(const Graph& graph) {
  for (const Value* output : graph.outputs()) {
    if (!output->is_defined()) {
      return Invalid("output '", output->name(), "' of graph '", graph.name(),
                     "' is not defined by any node, input or constant");
    }
    if (&output->graph().dim_table() != &graph.dim_table()) {
      return Invalid("output '", output->name(), "' belongs to another graph");
    }
  }
  return absl::OkStatus();
}

}  // namespace opforge
