#include "cli/op_entry.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graph/kernel.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kPageWidth = 79;

// The version in which the clause came, if that was after the op did.
template <typename Clause>
Json AddedIn(const Op& op, const std::vector<Clause>& clauses,
             const std::string& name) {
  for (const ClauseSpec& clause : clauses) {
    if (clause.name == name && clause.versions.Contains(op.version) &&
        clause.versions.first > op.spec->versions.first) {
      return clause.versions.first;
    }
  }
  return nullptr;
}

Json TypesToJson(const TypeSet& types) {
  if (types == TypeSet::Any()) return Json::array({"any"});
  Json names = Json::array();
  for (const ValueType& type : types.Members()) {
    names.push_back(TypeName(type.form, type.dtype));
  }
  return names;
}

Json PortsToJson(const Op& op, const std::vector<Op::Port>& ports,
                 const std::vector<PortSpec>& clauses) {
  constexpr std::array kArities = {"single", "optional", "dynamic"};
  Json list = Json::array();
  for (const Op::Port& port : ports) {
    Json columns = Json::array();
    for (const TypeSet& types : port.columns) {
      columns.push_back(TypesToJson(types));
    }
    list.push_back(
        {{"name", port.name},
         {"arity", kArities[static_cast<int>(port.arity)]},
         {"type_variable", port.variable >= 0
                               ? Json(op.type_variables[port.variable].name)
                               : Json()},
         {"types", TypesToJson(port.types)},
         {"since", AddedIn(op, clauses, port.name)}});
    if (!columns.empty()) list.back()["columns"] = columns;
  }
  return list;
}

Json AttrsToJson(const Op& op) {
  Json list = Json::array();
  for (const Op::Attr& attr : op.attrs) {
    Json allowed = Json::array();
    for (const AttrValue& value : attr.allowed)
      allowed.push_back(value.ToString());
    const AttrValue& fallback = attr.default_value;
    const bool has_default =
        fallback.has_value() && fallback != AttrValue::OfType(DT_UNDEFINED);
    list.push_back(
        {{"name", attr.name},
         {"kind", std::string(AttrKindName(attr.kind))},
         {"required", attr.required},
         {"default", has_default ? Json(fallback.ToString()) : Json()},
         {"allowed", allowed},
         {"becomes_input", attr.input.empty() ? Json() : Json(attr.input)},
         {"since", AddedIn(op, op.spec->attrs, attr.name)}});
  }
  return list;
}

Json KernelsToJson(const Op& op) {
  Json list = Json::array();
  for (const Kernel* kernel : op.kernels) {
    Json types = Json::object();
    for (const auto& [port, set] : kernel->port_types)
      types[port] = TypesToJson(set);
    list.push_back({{"name", kernel->name},
                    {"priority", kernel->priority},
                    {"types", types},
                    {"conditional", kernel->predicate != nullptr}});
  }
  return list;
}

std::string TextOf(const Json& json) {
  if (!json.is_array())
    return json.is_string() ? json.get<std::string>() : json.dump();
  return absl::StrJoin(json, ", ", [](std::string* out, const Json& item) {
    out->append(TextOf(item));
  });
}

// `prefix` and the value, or nothing for a null or an empty list.
std::string IfAny(const char* prefix, const Json& json) {
  return json.empty() ? "" : prefix + TextOf(json);
}

void PrintWrapped(absl::string_view text, std::string line,
                  const std::string& indent) {
  const size_t start = line.size();
  for (const auto word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    if (line.size() > start && line.size() + 1 + word.size() > kPageWidth) {
      PrintLine(stdout, Printable(std::exchange(line, indent)));
    } else if (line.size() > start) {
      line += ' ';
    }
    absl::StrAppend(&line, word);
  }
  PrintLine(stdout, Printable(line));
}

void PrintHeading(const char* heading) {
  PrintLine(stdout, "\n" + Styled(stdout, Style::kHeading, heading));
}

void PrintSection(const char* heading, const Rows& rows) {
  if (rows.empty()) return;
  PrintHeading(heading);
  PrintTable(rows, "  ");
}

std::string Remarks(std::vector<std::string> remarks) {
  std::erase(remarks, "");
  return absl::StrJoin(remarks, "; ");
}

// Adds to `variables` the types of those that the ports use.
Rows PortRows(const Json& ports, Json& variables) {
  Rows rows;
  for (const Json& port : ports) {
    const bool has_variable = !port["type_variable"].is_null();
    if (has_variable) variables[TextOf(port["type_variable"])] = port["types"];
    rows.push_back(
        {port["name"], TextOf(port[has_variable ? "type_variable" : "types"]),
         Remarks({port["arity"] == "single" ? "" : TextOf(port["arity"]),
                  IfAny("since version ", port["since"])})});
  }
  return rows;
}

// Each column of types is printed as a row, under the names of the ports.
Rows CombinationRows(const Json& entry) {
  Rows rows;
  for (const char* side : {"inputs", "outputs"}) {
    for (const Json& port : entry[side]) {
      if (!port.contains("columns")) continue;
      rows.resize(port["columns"].size() + 1);
      rows[0].push_back(port["name"]);
      for (size_t i = 1; i < rows.size(); ++i) {
        rows[i].push_back(TextOf(port["columns"][i - 1]));
      }
    }
  }
  return rows;
}

Rows AttrRows(const Json& attrs) {
  Rows rows;
  for (const Json& attr : attrs) {
    const char* need = attr["required"] ? "required" : "optional";
    rows.push_back(
        {attr["name"], attr["kind"],
         Remarks({attr["default"].is_null()
                      ? need
                      : IfAny("default ", attr["default"]),
                  IfAny("one of ", attr["allowed"]),
                  IfAny("in later versions, the input ", attr["becomes_input"]),
                  IfAny("since version ", attr["since"])})});
  }
  return rows;
}

Rows KernelRows(const Json& kernels) {
  Rows rows;
  for (const Json& kernel : kernels) {
    std::vector<std::string> remarks = {IfAny("priority ", kernel["priority"])};
    for (const auto& port : kernel["types"].items()) {
      remarks.push_back(absl::StrCat(port.key(), ": ", TextOf(port.value())));
    }
    if (kernel["conditional"]) remarks.emplace_back("only for some nodes");
    rows.push_back({kernel["name"], Remarks(remarks)});
  }
  if (rows.empty()) rows.push_back({"none; a host or a plugin supplies them"});
  return rows;
}

Rows OnePerRow(const Json& items) {
  Rows rows;
  for (const Json& item : items) rows.push_back({TextOf(item)});
  return rows;
}

}  // namespace

Json OpToJson(const Op& op) {
  Json subgraphs = Json::array();
  for (const SubgraphSpec& subgraph : op.subgraphs)
    subgraphs.push_back(subgraph.name);
  const bool has_last = op.version < VersionRange::kOpen - 1;
  return {
      {"domain", op.domain},
      {"name", op.name},
      {"since", std::max(1, op.spec->versions.first)},
      {"version", has_last ? Json(op.version) : Json()},
      {"doc", op.spec->doc},
      {"deprecated_since", op.is_deprecated()
                               ? Json(op.spec->deprecation->versions.first)
                               : Json()},
      {"replaced_by",
       op.is_deprecated() ? Json(op.spec->deprecation->replacement) : Json()},
      {"traits", op.traits.Names()},
      {"inputs", PortsToJson(op, op.inputs, op.spec->inputs)},
      {"outputs", PortsToJson(op, op.outputs, op.spec->outputs)},
      {"attrs", AttrsToJson(op)},
      {"subgraphs", subgraphs},
      {"equation", op.equation.empty() ? Json() : Json(op.equation)},
      {"flops", op.flops.empty() ? Json() : Json(op.flops)},
      {"examples", op.spec->examples},
      {"kernels", KernelsToJson(op)}};
}

void PrintOpEntry(const Json& entry) {
  PrintLine(stdout, absl::StrCat(Styled(stdout, Style::kHeading,
                                        Printable(TextOf(entry["name"]))),
                                 " (", Printable(TextOf(entry["domain"])),
                                 ", since version ", TextOf(entry["since"]),
                                 IfAny(", shown at ", entry["version"]), ")"));
  if (!entry["replaced_by"].is_null()) {
    PrintWrapped(absl::StrCat("Deprecated since version ",
                              TextOf(entry["deprecated_since"]), "; use ",
                              TextOf(entry["replaced_by"]), "."),
                 "", "");
  }
  const std::string doc = entry["doc"];
  for (const auto paragraph : absl::StrSplit(doc, '\n', absl::SkipEmpty())) {
    PrintWrapped(paragraph, "  ", "  ");
  }
  if (!entry["traits"].empty())
    PrintSection("Traits", {{TextOf(entry["traits"])}});
  Json variables = Json::object();
  PrintSection("Inputs", PortRows(entry["inputs"], variables));
  PrintSection("Outputs", PortRows(entry["outputs"], variables));
  PrintSection("Attributes", AttrRows(entry["attrs"]));
  PrintSection("Subgraphs", OnePerRow(entry["subgraphs"]));
  if (!variables.empty()) PrintHeading("Types");
  for (const auto& variable : variables.items()) {
    const std::string label = absl::StrCat("  ", variable.key(), "  ");
    PrintWrapped(TextOf(variable.value()), label,
                 std::string(label.size(), ' '));
  }
  PrintSection("Type combinations", CombinationRows(entry));
  PrintSection("Shape equation", OnePerRow(entry["equation"]));
  PrintSection("FLOPs", OnePerRow(entry["flops"]));
  PrintSection("Examples", OnePerRow(entry["examples"]));
  PrintSection("Kernels", KernelRows(entry["kernels"]));
}

}  // namespace opforge::cli
