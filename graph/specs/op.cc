#include "graph/specs/op.h"

#include <algorithm>

#include "graph/status.h"

namespace opforge {
namespace {

template <typename Named>
int IndexOf(const std::vector<Named>& items, absl::string_view name) {
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].name == name) return static_cast<int>(i);
  }
  return -1;
}

template <typename T>
const T& ValueAt(int version, const T& newest,
                 const std::vector<Before<T>>& earlier) {
  const Before<T>* found = nullptr;
  for (const Before<T>& change : earlier) {
    if (version < change.version &&
        (found == nullptr || change.version < found->version)) {
      found = &change;
    }
  }
  return found == nullptr ? newest : found->value;
}

const std::string& NameAt(int version, const ClauseSpec& clause) {
  return ValueAt(version, clause.name, clause.earlier_names);
}

absl::Status AddPorts(const OpSpec& spec, const std::vector<PortSpec>& clauses,
                      int version, std::vector<Op::Port>& ports) {
  for (const PortSpec& clause : clauses) {
    if (!clause.versions.Contains(version)) continue;
    const PortTypes types =
        ParsePortTypes(ValueAt(version, clause.types, clause.earlier_types));
    Op::Port port = {.name = NameAt(version, clause),
                     .arity = clause.required.Contains(version) ? Arity::kSingle
                                                                : clause.arity,
                     .types = types.types,
                     .min_count = clause.min_count,
                     .columns = types.columns};
    if (!types.variable.empty()) {
      const int variable = IndexOf(spec.type_variables, types.variable);
      if (variable < 0) {
        return Invalid("port '", clause.name, "' has type \"", types.variable,
                       "\", but no DATATYPE declares that");
      }
      if (port.columns.empty()) {
        port.types = spec.type_variables[variable].types.At(version);
      }
      if (!clause.mixed_types) port.variable = variable;
    }
    ports.push_back(std::move(port));
  }
  return absl::OkStatus();
}

absl::Status SetNumColumns(Op& op) {
  const Op::Port* first = nullptr;
  for (const auto* ports : {&op.inputs, &op.outputs}) {
    for (const Op::Port& port : *ports) {
      if (port.columns.empty()) continue;
      if (first == nullptr) first = &port;
      if (port.columns.size() != first->columns.size()) {
        return Invalid("port '", port.name, "' has ", port.columns.size(),
                       " columns of types, but port '", first->name, "' has ",
                       first->columns.size());
      }
      op.num_columns = static_cast<int>(port.columns.size());
    }
  }
  return absl::OkStatus();
}

// The names of this version come first, in case one port took another's name.
std::vector<Op::PortKey> KeysOf(const std::vector<PortSpec>& clauses,
                                const std::vector<Op::Port>& ports,
                                int version) {
  std::vector<Op::PortKey> keys;
  bool is_fixed = true;
  for (int i = 0; i < std::ssize(ports); ++i) {
    if (ports[i].arity == Arity::kDynamic) is_fixed = false;
    keys.push_back({PortName(ports[i].name).hash(), i, is_fixed});
  }
  size_t next_port = 0;
  for (const PortSpec& clause : clauses) {
    Op::PortKey key;
    if (clause.versions.Contains(version)) key = keys[next_port++];
    const auto add = [&](PortName name) {
      if (name.hash() != key.hash) {
        keys.push_back({name.hash(), key.port, key.is_fixed});
      }
    };
    add(clause.name);
    for (const auto& earlier : clause.earlier_names) add(earlier.value);
  }
  return keys;
}

absl::Status AddTraits(const OpSpec& spec, Op& op) {
  std::vector<std::string> names;
  for (const TraitsSpec& clause : spec.traits) {
    if (!clause.versions.Contains(op.version)) continue;
    names.insert(names.end(), clause.names.begin(), clause.names.end());
  }
  OPFORGE_ASSIGN_OR_RETURN(op.traits, Traits::Named(names));
  if (op.traits.random && (op.traits.pure || op.traits.elementwise)) {
    return Invalid("a random op can be neither pure nor elementwise");
  }
  const auto is_single = [](const Op::Port& port) {
    return port.arity == Arity::kSingle;
  };
  if (op.traits.commutative &&
      (op.inputs.size() != 2 ||
       !std::all_of(op.inputs.begin(), op.inputs.end(), is_single))) {
    return Invalid("a commutative op must have exactly two required inputs");
  }
  return absl::OkStatus();
}

Op::Attr AttrAt(int version, const AttrSpec& clause) {
  Op::Attr attr;
  attr.name = NameAt(version, clause);
  attr.kind = clause.kind;
  attr.input = clause.became_input;
  attr.required = clause.required.Contains(version);
  if (!attr.required) {
    attr.default_value =
        ValueAt(version, clause.default_value, clause.earlier_defaults);
  }
  for (const AttrSpec::Choice& choice : clause.allowed) {
    if (choice.since <= version) attr.allowed.push_back(choice.value);
  }
  return attr;
}

bool CanBecomeInput(AttrKind kind) {
  return kind == AttrKind::kInt || kind == AttrKind::kFloat ||
         kind == AttrKind::kListInt || kind == AttrKind::kListFloat;
}

absl::Status AddTypeVariables(const OpSpec& spec, Op& op) {
  for (const TypeVariableSpec& clause : spec.type_variables) {
    Op::TypeVariable& variable = op.type_variables.emplace_back();
    variable.name = clause.name;
    variable.fallback = clause.fallback;
    const std::string& attr = clause.attr.empty() ? clause.name : clause.attr;
    if (op.FindAttr(attr) != nullptr) variable.attr = attr;
    for (const std::string& source : clause.promoted_from) {
      variable.promoted_from.push_back(IndexOf(spec.type_variables, source));
      if (variable.promoted_from.back() < 0) {
        return Invalid("type \"", clause.name, "\" follows \"", source,
                       "\", but no DATATYPE declares that");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool Op::is_deprecated() const {
  return is_declared() && spec->deprecation &&
         spec->deprecation->versions.Contains(version);
}

std::string Op::QualifiedName() const {
  return domain == kOnnxDomain ? name : absl::StrCat(domain, "::", name);
}

int Op::FindInput(absl::string_view port_name) const {
  return IndexOf(inputs, port_name);
}

int Op::FindOutput(absl::string_view port_name) const {
  return IndexOf(outputs, port_name);
}

const Op::Attr* Op::FindAttr(absl::string_view attr_name) const {
  const int index = IndexOf(attrs, attr_name);
  return index < 0 ? nullptr : &attrs[index];
}

bool Op::HasAttrInAnyVersion(absl::string_view attr_name) const {
  for (const AttrSpec& clause : spec->attrs) {
    if (clause.name == attr_name) return true;
    for (const auto& earlier : clause.earlier_names) {
      if (earlier.value == attr_name) return true;
    }
  }
  return base != nullptr && base->HasAttrInAnyVersion(attr_name);
}

absl::StatusOr<Op> SpecAtVersion(const OpSpec& spec, int version) {
  Op op;
  op.domain = spec.domain;
  op.name = spec.name;
  op.version = version;
  op.spec = &spec;
  OPFORGE_RETURN_IF_ERROR(AddPorts(spec, spec.inputs, version, op.inputs));
  OPFORGE_RETURN_IF_ERROR(AddPorts(spec, spec.outputs, version, op.outputs));
  OPFORGE_RETURN_IF_ERROR(SetNumColumns(op));
  op.input_keys = KeysOf(spec.inputs, op.inputs, version);
  op.output_keys = KeysOf(spec.outputs, op.outputs, version);
  OPFORGE_RETURN_IF_ERROR(AddTraits(spec, op));
  for (const AttrSpec& clause : spec.attrs) {
    if (!clause.became_input.empty() && !CanBecomeInput(clause.kind)) {
      return Invalid(
          "attribute '", clause.name, "' is of kind ",
          AttrKindName(clause.kind),
          ", but BECAME_INPUT takes Int, Float, ListInt or ListFloat");
    }
    if (clause.versions.Contains(version)) {
      op.attrs.push_back(AttrAt(version, clause));
    }
  }
  OPFORGE_RETURN_IF_ERROR(AddTypeVariables(spec, op));
  for (const SubgraphSpec& clause : spec.subgraphs) {
    if (clause.versions.Contains(version)) op.subgraphs.push_back(clause);
  }
  for (const EquationSpec& clause : spec.equations) {
    if (!clause.versions.Contains(version)) continue;
    if (!op.equation.empty()) return Invalid("two SHAPE equations apply");
    op.equation = clause.text;
  }
  for (const EquationSpec& clause : spec.flops) {
    if (!clause.versions.Contains(version)) continue;
    if (!op.flops.empty()) return Invalid("two FLOPS clauses apply");
    op.flops = clause.text;
  }
  return op;
}

}  // namespace opforge
