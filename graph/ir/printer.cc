#include "graph/ir/printer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/input_contents.h"
#include "graph/ir/topological_order.h"

namespace opforge {
namespace {

constexpr int64_t kMaxPrintedItems = 16;
constexpr size_t kMaxPrintedBytes = 64;

std::string InQuotes(absl::string_view text) {
  return absl::StrCat(
      "\"",
      Printable(absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}})),
      "\"");
}

// A name is quoted if it could be taken for a part of the notation.
std::string NameText(absl::string_view name) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_./:#-", c);
  };
  return !name.empty() && name.back() != ':' && absl::c_all_of(name, is_plain)
             ? std::string(name)
             : InQuotes(name);
}

std::string DimText(Dim dim) {
  const std::string text = dim.ToString();
  return IsKind(dim, DimExpr::Kind::kSymbol) && !IsDimIdentifier(text)
             ? InQuotes(text)
             : text;
}

std::string TypeText(const ValueType& type) {
  std::vector<std::string> dims;
  for (const Dim dim : type.shape.dims()) dims.push_back(DimText(dim));
  if (!type.shape.has_rank()) dims = {"..."};
  std::string text = TypeName(type.form, type.dtype);
  return text.insert(std::min(text.find('>'), text.size()),
                     absl::StrCat("[", absl::StrJoin(dims, ", "), "]"));
}

// The shortest text that gives the number back, and never an integer's.
template <typename Float>
std::string FloatText(Float number) {
  std::array<char, 32> buffer;
  char* const begin = buffer.data();
  std::string text(begin,
                   std::to_chars(begin, begin + buffer.size(), number).ptr);
  return text.find_first_of(".en") == text.npos ? text + ".0" : text;
}

class IrPrinter {
 public:
  explicit IrPrinter(const PrintOptions& options) : options_(options) {}

  std::string Take() { return std::move(text_); }

  void AddGraph(const std::string& heading, const Graph& graph,
                const std::string& indent) {
    const auto add_line = [&](const auto&... parts) {
      absl::StrAppend(&text_, indent, "  ", parts..., "\n");
    };
    absl::StrAppend(&text_, indent, heading, MetadataText(graph.metadata()),
                    ":\n");
    if (graph.parent() == nullptr) {
      for (const auto& [domain, version] : graph.opsets()) {
        add_line("opset ", NameText(domain), " ", version);
      }
    }
    for (const Value* input : graph.inputs()) {
      add_line("input ", Definition(*input));
    }
    if (graph.parent() == nullptr && !IsFunctionBody(graph)) {
      for (const Condition& constraint : graph.dim_table().constraints()) {
        add_line("where ", Printable(constraint.ToString()));
      }
    }
    for (const auto& value : graph.values()) {
      if (value->is_input() || value->producer() != nullptr) continue;
      add_line(value->is_constant() ? "constant " : "undefined ",
               Definition(*value));
    }
    for (const Node* node : NodesInOrder(graph)) {
      add_line(NodeText(*node));
      for (const Node::Subgraph& subgraph : node->subgraphs()) {
        AddGraph(NameText(subgraph.name), *subgraph.graph, indent + "    ");
      }
    }
    std::vector<std::string> outputs;
    for (const Value* output : graph.outputs()) outputs.push_back(Use(output));
    add_line("return", outputs.empty() ? "" : " ",
             absl::StrJoin(outputs, ", "));
  }

  void AddFunctions(const Graph& graph) {
    if (graph.parent() != nullptr || IsFunctionBody(graph)) return;
    for (const auto& function : graph.functions()) {
      // A function sees no values but its own.
      name_counts_.clear();
      AddGraph(absl::StrCat("function ",
                            NameText(function->domain + "::" + function->name),
                            "(", Show(function->attrs, "", ""), ")"),
               *function->body, "");
    }
  }

  std::string NodeText(const Node& node) {
    std::vector<std::string> outputs;
    for (const Value* output : node.outputs()) {
      outputs.push_back(output != nullptr ? Definition(*output) : "_");
    }
    std::vector<std::string> arguments;
    for (const Value* input : node.inputs()) arguments.push_back(Use(input));
    for (const Attribute& attr : node.attrs()) arguments.push_back(Show(attr));
    std::string line =
        absl::StrCat(absl::StrJoin(outputs, ", "), outputs.empty() ? "" : " = ",
                     NameText(node.op().QualifiedName()), "(",
                     absl::StrJoin(arguments, ", "), ")");
    const char* word = " after ";
    for (const Node* first : node.control_inputs()) {
      absl::StrAppend(&line, std::exchange(word, ", "),
                      NameText(first->name()));
    }
    absl::StrAppend(&line, MetadataText(node.metadata()));
    if (!node.given_name().empty() || waited_for_.contains(&node)) {
      absl::StrAppend(&line, "  # ", NameText(node.name()));
    }
    return line;
  }

  std::string Definition(const Value& value) {
    std::string text = Use(&value);
    const ValueType& type = value.type();
    if (type.has_dtype() || type.shape.has_rank()) {
      absl::StrAppend(&text, ": ", TypeText(type));
    }
    const Tensor* tensor = value.loaded_constant();
    const std::string elements = tensor != nullptr ? ElementsText(*tensor) : "";
    if (!elements.empty()) {
      absl::StrAppend(&text, " = ", elements);
    } else if (value.is_input() && value.is_constant()) {
      absl::StrAppend(&text, " = ...");
    }
    if (value.contents() != nullptr) text += ContentsText(*value.contents());
    return text + MetadataText(value.metadata());
  }

 private:
  static bool IsFunctionBody(const Graph& graph) {
    return absl::c_any_of(graph.functions(), [&](const auto& function) {
      return function->body.get() == &graph;
    });
  }

  std::vector<Node*> NodesInOrder(const Graph& graph) {
    std::vector<Node*> as_made;
    for (const auto& node : graph.nodes()) {
      as_made.push_back(node.get());
      for (const Node* first : node->control_inputs())
        waited_for_.insert(first);
    }
    return TopologicalOrder(graph).value_or(std::move(as_made));
  }

  // The second value of a name is %x~2.
  std::string Use(const Value* value) {
    if (value == nullptr) return "_";
    std::string& name = names_[value];
    if (name.empty()) {
      name = "%" + NameText(value->name());
      const int count = ++name_counts_[name];
      if (count > 1) absl::StrAppend(&name, "~", count);
    }
    return name;
  }

  std::string MetadataText(const Metadata& metadata) const {
    if (!options_.metadata || metadata.empty()) return "";
    std::vector<std::string> entries;
    for (const auto& [key, text] : metadata.entries()) {
      entries.push_back(absl::StrCat(NameText(key), ": ", Show(text)));
    }
    return absl::StrCat(" {", absl::StrJoin(entries, ", "), "}");
  }

  std::string ContentsText(const InputContents& contents) const {
    if (contents.constant.has_value()) {
      const std::string elements = ElementsText(contents.constant);
      return " holds " + (elements.empty() ? "a constant" : elements);
    }
    if (!contents.elements.empty()) return " holds " + Show(contents.elements);
    return " spans " + (contents.column_extremes.empty()
                            ? Show(std::pair(contents.least, contents.greatest))
                            : Show(contents.column_extremes));
  }

  // Empty if there are too many, or they are of a type that has no notation.
  std::string ElementsText(const Tensor& tensor) const {
    const DataType dtype = tensor.dtype();
    if (!tensor.is_array() || tensor.num_elements() > kMaxPrintedItems) {
      return "";
    }
    std::vector<std::string> items;
    for (int64_t i = 0; i < tensor.num_elements(); ++i) {
      if (dtype == DT_STRING) {
        items.push_back(Show(tensor.data<std::string>()[i]));
      } else if (dtype == DT_UINT64) {
        items.push_back(absl::StrCat(tensor.data<uint64_t>()[i]));
      } else if (dtype == DT_BOOL) {
        items.push_back(Show(tensor.IntAt(i) != 0));
      } else if (IsInteger(dtype)) {
        items.push_back(Show(tensor.IntAt(i)));
      } else if (dtype == DT_DOUBLE) {
        items.push_back(FloatText(tensor.DoubleAt(i)));
      } else if (IsFloating(dtype)) {
        items.push_back(Show(static_cast<float>(tensor.DoubleAt(i))));
      } else {
        return "";
      }
    }
    const std::string list = absl::StrJoin(items, ", ");
    return tensor.rank() == 0 ? list : absl::StrCat("[", list, "]");
  }

  static std::string Show(int64_t number) { return absl::StrCat(number); }
  static std::string Show(float number) { return FloatText(number); }
  static std::string Show(bool flag) { return flag ? "true" : "false"; }
  static std::string Show(Dim dim) { return DimText(dim); }
  static std::string Show(DataType type) {
    return std::string(DataTypeName(type));
  }
  static std::string Show(const std::pair<Dim, Dim>& range) {
    return absl::StrCat(DimText(range.first), " to ", DimText(range.second));
  }
  std::string Show(const std::string& text) const {
    if (!options_.abridge || text.size() <= kMaxPrintedBytes) {
      return InQuotes(text);
    }
    size_t size = kMaxPrintedBytes;
    while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
    return InQuotes(absl::string_view(text).substr(0, size)) + "...";
  }
  std::string Show(const Tensor& tensor) const {
    const std::string elements = ElementsText(tensor);
    return absl::StrCat(TypeText(tensor.type()), elements.empty() ? "" : " ",
                        elements);
  }
  std::string Show(const NamedAttrs& group) const {
    return NameText(group.name) + Show(group.attrs, "(", ")");
  }
  std::string Show(const Attribute& attr) const {
    return absl::StrCat(NameText(attr.name), "=", Show(attr.value));
  }
  template <typename List, typename Item = typename List::value_type>
  std::string Show(const List& list, const char* open = "[",
                   const char* close = "]") const {
    std::vector<std::string> items;
    for (const Item& item : list) {
      if (options_.abridge && std::ssize(items) == kMaxPrintedItems) {
        items.push_back(absl::StrCat("... ", list.size(), " in all"));
        break;
      }
      items.push_back(Show(item));
    }
    return absl::StrCat(open, absl::StrJoin(items, ", "), close);
  }

  std::string Show(const AttrValue& value) const {
    switch (value.kind()) {
      case AttrKind::kFloat:
        return Show(value.AsFloat());
      case AttrKind::kString:
        return Show(value.AsString());
      case AttrKind::kTensor:
        return Show(value.AsTensor());
      case AttrKind::kBytes:
        return Show(
            std::string(value.AsBytes().begin(), value.AsBytes().end()));
      case AttrKind::kNamedAttrs:
        return Show(value.AsNamedAttrs());
      case AttrKind::kValueType:
        return TypeText(value.AsValueType());
      case AttrKind::kListInt:
        return Show(value.AsListInt());
      case AttrKind::kListFloat:
        return Show(value.AsListFloat());
      case AttrKind::kListBool:
        return Show(value.AsListBool());
      case AttrKind::kListString:
        return Show(value.AsListString());
      case AttrKind::kListType:
        return Show(value.AsListType());
      case AttrKind::kListTensor:
        return Show(value.AsListTensor());
      case AttrKind::kListListInt:
        return Show(value.AsListListInt());
      case AttrKind::kListNamedAttrs:
        return Show(value.AsListNamedAttrs());
      case AttrKind::kReference:
        return "@" + NameText(value.AsString());
      default:
        return value.ToString();
    }
  }

  const PrintOptions& options_;
  std::string text_;
  HashMap<const Value*, std::string> names_;
  HashMap<std::string, int> name_counts_;
  // These show their names even if those are generated.
  HashSet<const Node*> waited_for_;
};

}  // namespace

std::string ToText(const Graph& graph, const PrintOptions& options) {
  IrPrinter printer(options);
  printer.AddGraph(
      graph.name().empty() ? "graph" : "graph " + NameText(graph.name()), graph,
      "");
  printer.AddFunctions(graph);
  return printer.Take();
}

std::string ToText(const Node& node, const PrintOptions& options) {
  return IrPrinter(options).NodeText(node);
}

std::string ToText(const Value& value, const PrintOptions& options) {
  return IrPrinter(options).Definition(value);
}

}  // namespace opforge
