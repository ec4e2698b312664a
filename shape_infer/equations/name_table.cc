#include "shape_infer/equations/name_table.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/status.h"

namespace opforge {
namespace {

// Finds a port by its newest name or an earlier one, in any version.
std::optional<Equation::Port> FindPortIn(const std::vector<Op::PortKey>& keys,
                                         absl::string_view text) {
  const Op::PortKey* key = Op::FindKey(keys, text);
  if (key == nullptr) return std::nullopt;
  return Equation::Port{key->port, key->is_fixed || key->port < 0};
}

}  // namespace

const AttrSpec* NameTable::FindAttr(absl::string_view text) const {
  for (const AttrSpec& attr : op_.spec->attrs) {
    if (attr.name == text) return &attr;
  }
  return nullptr;
}

bool NameTable::IsNumberAttr(absl::string_view text) const {
  const AttrSpec* attr = FindAttr(text);
  return attr != nullptr && attr->became_input != text &&
         (attr->kind == AttrKind::kInt || attr->kind == AttrKind::kBool);
}

int NameTable::Find(absl::string_view text, bool is_group) const {
  for (int slot = 0; slot < std::ssize(names_) && text != "_"; ++slot) {
    const Name& name = names_[slot];
    if (name.text == text && name.is_group == is_group &&
        (is_group || name.kind == Name::Kind::kLocal)) {
      return slot;
    }
  }
  return -1;
}

int NameTable::Add(Name name) {
  for (int slot = 0; slot < std::ssize(names_) && name.text != "_"; ++slot) {
    const Name& other = names_[slot];
    if (other.kind == name.kind && other.is_group == name.is_group &&
        other.text == name.text) {
      return slot;
    }
  }
  names_.push_back(std::move(name));
  return static_cast<int>(names_.size()) - 1;
}

int NameTable::AttrSlot(const AttrSpec& attr, bool is_group) {
  absl::string_view name = attr.name;
  for (const Before<std::string>& earlier : attr.earlier_names) {
    if (op_.FindAttr(name) == nullptr && op_.version < earlier.version) {
      name = earlier.value;
    }
  }
  const Op::Attr* now = op_.FindAttr(name);
  const bool has_default = now != nullptr && now->default_value.has_value();
  return Add(
      {.text = name,
       .kind = Name::Kind::kAttr,
       .is_group = is_group,
       .default_value = has_default ? now->default_value : attr.default_value});
}

int NameTable::Declare(absl::string_view text, bool is_group) {
  const AttrSpec* attr = is_group ? FindAttr(text) : nullptr;
  if (attr != nullptr && attr->kind == AttrKind::kListInt)
    return AttrSlot(*attr, true);
  return Add({.text = text, .is_group = is_group});
}

absl::StatusOr<int> NameTable::Define(absl::string_view text) {
  if (IsNumberAttr(text)) {
    return Invalid("'", text, "' is an attribute, and cannot be defined");
  }
  const bool is_group = Find(text, false) < 0 && Find(text, true) >= 0;
  const int slot = Declare(text, is_group);
  names_[slot].is_exact = true;
  return slot;
}

absl::StatusOr<int> NameTable::FindInput(absl::string_view text, bool or_attr) {
  const std::optional<Equation::Port> port = FindPortIn(op_.input_keys, text);
  if (or_attr && (!port || port->index < 0)) {
    for (const AttrSpec& attr : op_.spec->attrs) {
      if (attr.name == text || (port && attr.became_input == text)) {
        return AttrSlot(attr);
      }
    }
  }
  if (!port) return Invalid("there is no input '", text, "'");
  return Add({.text = text, .kind = Name::Kind::kInput, .port = *port});
}

absl::StatusOr<Equation::Port> NameTable::FindOutputPort(
    absl::string_view text) const {
  const std::optional<Equation::Port> port = FindPortIn(op_.output_keys, text);
  if (!port) return Invalid("there is no output '", text, "'");
  return *port;
}

// A count makes a group known even if no input has it, and a group of an input
// makes its count known.
void NameTable::DeclareCounted(Formula& formula) {
  for (Formula& operand : formula.operands) DeclareCounted(operand);
  const bool is_group = formula.kind == Formula::Kind::kGroup ||
                        formula.kind == Formula::Kind::kBroadcast;
  if (!is_group || formula.operands.size() != 2) return;
  Formula& group = formula.operands[0];
  const Formula& count = formula.operands[1];
  if (group.slot < 0) {
    group.slot = Declare(group.name, true);
    names_[group.slot].count = &count;
  } else if (count.kind == Formula::Kind::kName && !IsNumberAttr(count.name) &&
             Find(count.name, false) < 0) {
    implied_uses_.emplace(
        Add({.text = count.name, .is_matched = true, .only_counts = true}), 0);
  }
}

// A product gives a value to its one new name.
void NameTable::DeclareFactor(const Formula& product) {
  std::vector<absl::string_view> fresh;
  for (const Formula& factor : product.operands) {
    if (factor.kind == Formula::Kind::kName && !IsNumberAttr(factor.name) &&
        Find(factor.name, false) < 0) {
      fresh.push_back(factor.name);
    }
  }
  if (fresh.size() != 1) return;
  implied_uses_.emplace(Add({.text = fresh[0], .is_matched = true}), 0);
}

absl::Status NameTable::ResolveName(Formula& formula, bool is_group) {
  const absl::string_view text = formula.name;
  if (formula.slot >= 0 || text == "_") return absl::OkStatus();
  if (!is_group && IsNumberAttr(text)) {
    formula.slot = AttrSlot(*FindAttr(text));
    return absl::OkStatus();
  }
  formula.slot = Find(text, is_group);
  const AttrSpec* attr = FindAttr(text);
  const bool is_list_attr = attr != nullptr && attr->kind == AttrKind::kListInt;
  if (formula.slot < 0 && !(is_group && is_list_attr)) {
    formula.slot = Find(text, !is_group);
  }
  if (formula.slot < 0) formula.slot = FindInput(text, true).value_or(-1);
  if (formula.slot >= 0) {
    if (implied_uses_.contains(formula.slot)) ++implied_uses_[formula.slot];
  } else if (text == "version") {
    formula.kind = Formula::Kind::kNumber;
    formula.number = op_.version;
  } else {
    return Invalid("no input or attribute gives '", is_group ? "*" : "", text,
                   "'");
  }
  return absl::OkStatus();
}

absl::Status NameTable::ResolveCall(Formula& call) {
  using Function = Formula::Function;
  const Function function = call.function;
  if (function > Function::kSize) return absl::OkStatus();
  Formula& subject = call.operands[0];
  subject.slot =
      FindInput(subject.text, function != Function::kRank).value_or(-1);
  if (subject.slot < 0 && (function <= Function::kCount || knows_outputs_)) {
    if (const auto port = FindOutputPort(subject.text); port.ok()) {
      subject.slot = Add(
          {.text = subject.text, .kind = Name::Kind::kOutput, .port = *port});
    }
  }
  if (subject.slot >= 0) return absl::OkStatus();
  return Invalid("'", subject.text, "' is not a port or an attribute that ",
                 call.name, " can take");
}

// Turns a test of a String attribute into kIn, or into `not` of that.
absl::Status NameTable::ResolveChoice(Formula& test) {
  using Comparison = Formula::Comparison;
  const AttrSpec* attr = FindAttr(test.operands[0].text);
  const Comparison comparison = test.operands[1].comparison;
  if (attr == nullptr || attr->kind != AttrKind::kString ||
      comparison > Comparison::kNotEqual) {
    return Invalid("'", test.text, "' must test a String attribute with ==, ",
                   "!= or in");
  }
  test.operands[0].slot = AttrSlot(*attr);
  for (const Formula& choice : absl::MakeSpan(test.operands).subspan(1)) {
    const auto is_it = [&](const AttrSpec::Choice& allowed) {
      return allowed.value.AsString() == choice.name;
    };
    if (choice.kind != Formula::Kind::kString ||
        (!attr->allowed.empty() && absl::c_none_of(attr->allowed, is_it))) {
      return Invalid(attr->name, " is never ", choice.text);
    }
  }
  test.kind = Formula::Kind::kIn;
  if (comparison == Comparison::kNotEqual) {
    std::vector<Formula> operands = {test};
    test.kind = Formula::Kind::kNot;
    test.operands = std::move(operands);
  }
  return absl::OkStatus();
}

// `is_group` says which to look for first, should a dim and a group share a
// name.
absl::Status NameTable::ResolveTree(Formula& formula, bool is_group) {
  using Kind = Formula::Kind;
  const Kind kind = formula.kind;
  if (kind == Kind::kName) return ResolveName(formula, is_group);
  if (kind == Kind::kString) return Invalid("unexpected ", formula.text);
  if ((kind == Kind::kCompare || kind == Kind::kIn) &&
      formula.operands[1].kind == Kind::kString) {
    return ResolveChoice(formula);
  }
  if (kind == Kind::kCall) OPFORGE_RETURN_IF_ERROR(ResolveCall(formula));
  bool takes_group = kind == Kind::kGroup || kind == Kind::kBroadcast ||
                     kind == Kind::kIndex || formula.name == "len" ||
                     formula.name == "prod";
  for (Formula& operand : formula.operands) {
    OPFORGE_RETURN_IF_ERROR(ResolveTree(operand, takes_group));
    takes_group = false;
  }
  return absl::OkStatus();
}

absl::Status NameTable::Resolve(std::deque<Formula>& formulas,
                                const std::vector<const Formula*>& products) {
  for (Formula& formula : formulas) DeclareCounted(formula);
  for (const Formula* product : products) DeclareFactor(*product);
  for (Formula& formula : formulas) {
    OPFORGE_RETURN_IF_ERROR(ResolveTree(formula, false));
  }
  // Such a name says nothing if it is used once, so it must be misspelt.
  for (const auto& [slot, uses] : implied_uses_) {
    if (uses == 1) {
      return Invalid("no input or attribute gives '", names_[slot].text, "'");
    }
  }
  return absl::OkStatus();
}

}  // namespace opforge
