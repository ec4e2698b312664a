#include "graph/specs/lint.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace opforge {
namespace {

// Versions of an op mostly share their faults, which are listed once.
void AddFinding(std::string text, std::vector<std::string>& findings) {
  if (std::find(findings.begin(), findings.end(), text) == findings.end()) {
    findings.push_back(std::move(text));
  }
}

void LintTypeText(const std::string& port, const std::string& text,
                  std::vector<std::string>& findings) {
  const PortTypes types = ParsePortTypes(text);
  // A column may be left empty on purpose.
  const bool is_meant = types.unread_words.empty() &&
                        !(types.variable.empty() && types.columns.empty());
  if (is_meant || types.types != TypeSet::Any()) return;
  const std::string cause =
      types.unread_words.empty()
          ? "its type set names none"
          : absl::StrCat("no type or set is called ",
                         absl::StrJoin(types.unread_words, " or "));
  AddFinding(absl::StrCat(port, " takes any type, because ", cause), findings);
}

void LintPorts(const char* noun, const std::vector<PortSpec>& ports,
               std::vector<std::string>& findings) {
  for (const PortSpec& port : ports) {
    const std::string name = absl::StrCat(noun, " '", port.name, "'");
    LintTypeText(name, port.types, findings);
    for (const auto& earlier : port.earlier_types) {
      LintTypeText(name, earlier.value, findings);
    }
  }
}

void LintDefaults(const Op& op, std::vector<std::string>& findings) {
  for (const Op::Attr& attr : op.attrs) {
    if (!attr.default_value.has_value() || attr.allowed.empty() ||
        std::count(attr.allowed.begin(), attr.allowed.end(),
                   attr.default_value) > 0) {
      continue;
    }
    AddFinding(absl::StrCat("attribute '", attr.name, "' has the default ",
                            attr.default_value.ToString(),
                            ", which it does not allow"),
               findings);
  }
}

}  // namespace

std::vector<std::string> LintOp(const Registry& registry,
                                const Registry::OpName& op) {
  const absl::StatusOr<const Op*> newest = registry.Find(op.domain, op.name);
  if (!newest.ok()) return {std::string(newest.status().message())};
  const OpSpec& spec = *(*newest)->spec;
  std::vector<std::string> findings;
  LintPorts("input", spec.inputs, findings);
  LintPorts("output", spec.outputs, findings);
  LintDefaults(**newest, findings);
  const int end = registry.NewestVersion(op.domain).value_or(0);
  for (int version = std::max(spec.versions.first, 1); version < end;
       ++version) {
    const absl::StatusOr<const Op*> earlier =
        registry.Find(op.domain, op.name, version);
    if (earlier.ok()) {
      LintDefaults(**earlier, findings);
    } else {
      AddFinding(std::string(earlier.status().message()), findings);
    }
  }
  return findings;
}

}  // namespace opforge
