#include "testing/node_case.h"

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graph/dims/dim_formula.h"
#include "graph/dims/dim_table.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/shape_inference.h"
#include "testing/opcheck/listed_value.h"

namespace opforge {
namespace {

absl::StatusOr<Dim> ConsumeCaseDim(absl::string_view& text, DimTable& table) {
  if (ConsumeToken(text, "?")) return Dim::Unknown();
  Dims symbols;
  const auto slot_of = [&](absl::string_view, absl::string_view name) {
    symbols.push_back(table.Symbol(name));
    return absl::StatusOr<int>(static_cast<int>(symbols.size()) - 1);
  };
  OPFORGE_ASSIGN_OR_RETURN(const DimFormula formula,
                           DimFormula::Consume(text, slot_of));
  return formula.Evaluate([&](int slot) { return symbols[slot]; });
}

absl::StatusOr<Shape> ParseCaseShape(absl::string_view text, DimTable& table) {
  if (absl::StripAsciiWhitespace(text) == "[...]") return Shape();
  if (!ConsumeToken(text, "[")) return Invalid("expected '[' at '", text, "'");
  Dims dims;
  while (!ConsumeToken(text, "]")) {
    if (!dims.empty() && !ConsumeToken(text, ",")) {
      return Invalid("expected ',' or ']' at '", text, "'");
    }
    OPFORGE_ASSIGN_OR_RETURN(dims.emplace_back(), ConsumeCaseDim(text, table));
  }
  if (!absl::StripAsciiWhitespace(text).empty()) {
    return Invalid("unexpected '", text, "'");
  }
  return Shape(std::move(dims));
}

absl::StatusOr<Tensor> ParseCaseFloats(const ValueType& type,
                                       absl::string_view text) {
  std::vector<float> elements;
  for (const absl::string_view number :
       absl::StrSplit(text, absl::ByAnyChar("[], "), absl::SkipEmpty())) {
    if (!absl::SimpleAtof(number, &elements.emplace_back())) {
      return Invalid("'", number, "' is not a number");
    }
  }
  return Tensor::Copy(DT_FLOAT, type.shape.ToSizes(), elements.data(),
                      elements.size() * sizeof(float));
}

}  // namespace

NodeCase Onnx(std::string op, std::vector<std::string> inputs,
              std::vector<AttrLiteral> attrs) {
  return {kOnnxDomain, std::move(op), std::move(inputs), std::move(attrs)};
}

void PrintTo(const NodeCase& node, std::ostream* out) {
  *out << node.op << "(" << absl::StrJoin(node.inputs, ", ") << ")";
}

absl::StatusOr<ValueType> ParseTensorType(absl::string_view text,
                                          DimTable& table) {
  const absl::string_view name = ConsumeName(text);
  const std::optional<DataType> dtype = DataTypeFromName(name);
  if (!dtype) return Invalid("no type is named '", name, "'");
  OPFORGE_ASSIGN_OR_RETURN(Shape shape, ParseCaseShape(text, table));
  return ValueType(*dtype, std::move(shape));
}

absl::StatusOr<Value*> AddCaseInput(Graph& graph, absl::string_view text) {
  if (text.empty()) return nullptr;
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('=', 1));
  OPFORGE_ASSIGN_OR_RETURN(const ValueType type,
                           ParseTensorType(parts.first, graph.dim_table()));
  if (parts.second.empty()) return graph.AddInput("", type);
  if (!type.shape.is_static()) return Invalid("elements need a static shape");
  if (type.dtype == DT_FLOAT && absl::StrContains(parts.second, '.')) {
    OPFORGE_ASSIGN_OR_RETURN(Tensor floats,
                             ParseCaseFloats(type, parts.second));
    return graph.AddConstant("", std::move(floats));
  }
  OPFORGE_ASSIGN_OR_RETURN(const Shape list,
                           ParseCaseShape(parts.second, graph.dim_table()));
  Knowledge knowledge = {.type = type};
  StoreElements(list.dims(), knowledge);
  if (!knowledge.elements.has_value()) {
    return Invalid("the elements do not fit the shape");
  }
  return knowledge.symbolic ? opcheck::AddListedValue(graph, type, list.dims())
                            : graph.AddConstant("", knowledge.elements);
}

absl::StatusOr<InferredCase> InferCase(const NodeCase& node) {
  Graph graph;
  if (node.version > 0) graph.SetOpset(node.domain, node.version);
  std::vector<Value*> inputs;
  for (const std::string& text : node.inputs) {
    const absl::StatusOr<Value*> input = AddCaseInput(graph, text);
    if (!input.ok()) return WithContext("input '" + text + "'", input.status());
    inputs.push_back(*input);
  }
  const Node& added = *graph.AddNode(node.domain, node.op, inputs,
                                     {node.attrs.begin(), node.attrs.end()},
                                     node.num_outputs, {});
  if (absl::IsUnimplemented(added.op().lookup_status) ||
      absl::IsUnimplemented(
          graph.registry().Find(node.domain, node.op).status())) {
    return added.op().lookup_status;
  }
  const InferenceReport report = InferShapes(graph);
  InferredCase result = {.error = std::string(report.status().message())};
  result.types = absl::StrJoin(added.outputs(), "; ",
                               [](std::string* out, const Value* value) {
                                 out->append(value->type().ToString());
                               });
  for (const Requirement& requirement : report.requirements) {
    result.conditions.push_back(requirement.condition.ToString());
  }
  return result;
}

}  // namespace opforge
