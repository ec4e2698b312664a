#include "graph/op_spec.h"

#include "absl/strings/str_split.h"
#include "graph/status.h"

namespace opforge {
namespace {

template <typename Clause>
absl::Status CheckNames(const std::vector<Clause>& clauses, const char* what) {
  for (size_t i = 0; i < clauses.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (clauses[i].name == clauses[j].name) {
        return Invalid(what, " '", clauses[i].name, "' is declared twice");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

OpSpecBuilder::OpSpecBuilder(absl::string_view domain, absl::string_view name) {
  spec_.domain = std::string(domain);
  spec_.name = std::string(name);
}

template <typename Clause>
Clause& OpSpecBuilder::Begin(std::vector<Clause>& clauses, const char* name) {
  Clause& clause = clauses.emplace_back();
  clause.name = name;
  clause_ = &clause;
  port_ = nullptr;
  attr_ = nullptr;
  variable_ = nullptr;
  return clause;
}

template <typename Clause>
Clause& OpSpecBuilder::Last(Clause* clause, const char* modifier) {
  if (clause != nullptr) return *clause;
  if (error_.empty()) {
    error_ = absl::StrCat(modifier, " does not follow a clause that takes it");
  }
  // Build() fails, so what is written here is never read.
  thread_local Clause discarded;
  return discarded = Clause();
}

OpSpecBuilder& OpSpecBuilder::Since(int version) {
  spec_.versions.first = version;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Doc(const char* text) {
  spec_.doc = text;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Example(const char* text) {
  spec_.examples.emplace_back(text);
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Deprecated(int since, const char* replacement,
                                         int restored_in) {
  spec_.deprecation = {{since, restored_in}, replacement};
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Input(const char* name, const char* types,
                                    Arity arity) {
  port_ = &Begin(spec_.inputs, name);
  port_->types = types;
  port_->arity = arity;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Output(const char* name, const char* types,
                                     Arity arity) {
  port_ = &Begin(spec_.outputs, name);
  port_->types = types;
  port_->arity = arity;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::OptionalAttr(const char* name, AttrKind kind) {
  attr_ = &Begin(spec_.attrs, name);
  attr_->kind = kind;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Attr(const char* name,
                                   const AttrValue& default_value) {
  OptionalAttr(name, default_value.kind());
  attr_->default_value = default_value;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::RequiredAttr(const char* name, AttrKind kind) {
  return OptionalAttr(name, kind).RequiredSince(0);
}

OpSpecBuilder& OpSpecBuilder::TypeVariable(const char* name,
                                           const TensorType& types) {
  variable_ = &Begin(spec_.type_variables, name);
  variable_->types = types;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::TypeVariable(const char* name,
                                           const Promote& promote) {
  variable_ = &Begin(spec_.type_variables, name);
  variable_->promoted_from = promote.variables;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Subgraph(const char* name, bool dynamic) {
  Begin(spec_.subgraphs, name).dynamic = dynamic;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Equation(const char* text) {
  Begin(spec_.equations, "").text = text;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Flops(const char* formula) {
  Begin(spec_.flops, "").text = formula;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::HasTraits(const char* names) {
  Begin(spec_.traits, "").names =
      absl::StrSplit(names, absl::ByAnyChar(", "), absl::SkipEmpty());
  return *this;
}

OpSpecBuilder& OpSpecBuilder::AddedIn(int version) {
  Last(clause_, "ADDED_IN").versions.first = version;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::RemovedIn(int version) {
  Last(clause_, "REMOVED_IN").versions.end = version;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::RequiredBefore(int version) {
  Last(clause_, "REQUIRED_BEFORE").required = {.end = version};
  return *this;
}

OpSpecBuilder& OpSpecBuilder::RequiredSince(int version) {
  Last(clause_, "REQUIRED_SINCE").required = {.first = version};
  return *this;
}

OpSpecBuilder& OpSpecBuilder::NamedBefore(int version, const char* name) {
  Last(clause_, "NAMED_BEFORE").earlier_names.push_back({version, name});
  return *this;
}

OpSpecBuilder& OpSpecBuilder::TypesBefore(int version, const char* types) {
  Last(port_, "TYPES_BEFORE").earlier_types.push_back({version, types});
  return *this;
}

OpSpecBuilder& OpSpecBuilder::AtLeast(int count) {
  Last(port_, "AT_LEAST").min_count = count;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::MixedTypes() {
  Last(port_, "MIXED_TYPES").mixed_types = true;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::DefaultBefore(int version,
                                            const AttrValue& value) {
  Last(attr_, "DEFAULT_BEFORE").earlier_defaults.push_back({version, value});
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Allowed(std::initializer_list<const char*> values,
                                      int since) {
  for (const char* value : values) {
    Last(attr_, "ALLOWED")
        .allowed.push_back({AttrValue::OfString(value), since});
  }
  return *this;
}

OpSpecBuilder& OpSpecBuilder::Allowed(std::initializer_list<int64_t> values,
                                      int since) {
  for (const int64_t value : values) {
    Last(attr_, "ALLOWED").allowed.push_back({AttrValue::OfInt(value), since});
  }
  return *this;
}

OpSpecBuilder& OpSpecBuilder::BecameInput(const char* port, int version) {
  AttrSpec& attr = Last(attr_, "BECAME_INPUT");
  attr.became_input = port;
  attr.versions.end = version;
  for (PortSpec& input : spec_.inputs) {
    if (input.name != port) continue;
    input.versions.first = version;
    return *this;
  }
  if (error_.empty()) {
    error_ = absl::StrCat("BECAME_INPUT names '", port,
                          "', but no input above it has that name");
  }
  return *this;
}

OpSpecBuilder& OpSpecBuilder::FromAttr(const char* attr) {
  Last(variable_, "FROM_ATTR").attr = attr;
  return *this;
}

OpSpecBuilder& OpSpecBuilder::OrLike(const char* variable) {
  Last(variable_, "OR_LIKE").promoted_from = {variable};
  return *this;
}

OpSpecBuilder& OpSpecBuilder::OrType(DataType type) {
  Last(variable_, "OR_TYPE").fallback = type;
  return *this;
}

absl::StatusOr<OpSpec> OpSpecBuilder::Build() const {
  if (!error_.empty()) return Invalid(error_);
  OPFORGE_RETURN_IF_ERROR(CheckNames(spec_.inputs, "input"));
  OPFORGE_RETURN_IF_ERROR(CheckNames(spec_.outputs, "output"));
  OPFORGE_RETURN_IF_ERROR(CheckNames(spec_.attrs, "attribute"));
  OPFORGE_RETURN_IF_ERROR(CheckNames(spec_.type_variables, "type variable"));
  OPFORGE_RETURN_IF_ERROR(CheckNames(spec_.subgraphs, "subgraph"));
  return spec_;
}

}  // namespace opforge
