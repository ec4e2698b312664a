#include "tests/support/infer.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graph/infer_context.h"
#include "graph/operator_reg.h"
#include "graph/reasoner.h"
#include "shape_infer/knowledge.h"
#include "shape_infer/shape_inference.h"
#include "tests/support/tensors.h"

namespace opforge {
namespace test_ops {

OPFORGE_DOMAIN("test.support");

// Gives a tensor of type `type` whose elements are the dims of `elements`.
REG_OP(Listed)
    .OUTPUT(y, TensorType::ALL())
    .REQUIRED_ATTR(type, ValueType)
    .REQUIRED_ATTR(elements, ValueType)
    .OP_END_FACTORY_REG(Listed);

REG_SHAPE_RULE(Listed, [](InferContext& context) {
  Knowledge knowledge = {.type = context.attr("type").AsValueType()};
  StoreElements(context.attr("elements").AsValueType().shape.dims(), knowledge);
  context.reasoner()->SetOutput(0, knowledge);
  return absl::OkStatus();
});

}  // namespace test_ops

namespace {

struct Inferred {
  std::string types;
  std::vector<std::string> conditions;
  std::string error;
};

Inferred InferCase(const NodeCase& spec) {
  Graph graph;
  if (spec.version > 0) graph.SetOpset(spec.domain, spec.version);
  std::vector<Value*> inputs;
  for (const std::string& text : spec.inputs) {
    inputs.push_back(AddTestInput(graph, text));
  }
  const Node* node = graph.AddNode(spec.domain, spec.op, inputs,
                                   {spec.attrs.begin(), spec.attrs.end()},
                                   spec.num_outputs, {});
  const InferenceReport report = InferShapes(graph);
  Inferred result = {.error = std::string(report.status().message())};
  result.types = report.status().ok()
                     ? absl::StrJoin(node->outputs(), "; ",
                                     [](std::string* out, const Value* value) {
                                       out->append(value->type().ToString());
                                     })
                     : result.error;
  for (const Requirement& requirement : report.requirements) {
    result.conditions.push_back(requirement.condition.ToString());
  }
  return result;
}

template <typename T, typename Inner>
testing::Matcher<const NodeCase&> InferredField(T Inferred::*field,
                                                const Inner& inner) {
  return testing::ResultOf(
      [field](const NodeCase& spec) { return InferCase(spec).*field; }, inner);
}

}  // namespace

NodeCase Onnx(std::string op, std::vector<std::string> inputs,
              std::vector<AttrLiteral> attrs) {
  return {kOnnxDomain, std::move(op), std::move(inputs), std::move(attrs)};
}

void PrintTo(const NodeCase& node, std::ostream* out) {
  *out << node.op << "(" << absl::StrJoin(node.inputs, ", ") << ")";
}

Value* AddTestInput(Graph& graph, const std::string& text) {
  if (text.empty()) return nullptr;
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, '=');
  const ValueType type = ParseType(parts.first, graph.dim_table());
  if (parts.second.empty()) return graph.AddInput("", type);
  if (type.dtype == DT_FLOAT && parts.second.find('.') != std::string::npos) {
    std::vector<float> elements;
    for (const absl::string_view number : absl::StrSplit(
             parts.second, absl::ByAnyChar("[], "), absl::SkipEmpty())) {
      EXPECT_TRUE(absl::SimpleAtof(number, &elements.emplace_back())) << text;
    }
    return graph.AddConstant("", Floats(type.shape.ToSizes(), elements));
  }
  const ValueType list = ParseType("int64" + parts.second, graph.dim_table());
  Knowledge knowledge = {.type = type};
  StoreElements(list.shape.dims(), knowledge);
  EXPECT_TRUE(knowledge.elements.has_value()) << text;
  if (!knowledge.symbolic) return graph.AddConstant("", knowledge.elements);
  return graph
      .AddNode("test.support", "Listed", {},
               {{"type", AttrValue::OfValueType(type)},
                {"elements", AttrValue::OfValueType(list)}})
      ->output();
}

testing::Matcher<const NodeCase&> Infers(const std::string& types) {
  return InferredField(&Inferred::types, testing::Eq(types));
}

testing::Matcher<const NodeCase&> Requires(const std::string& condition) {
  return testing::AllOf(
      InferredField(&Inferred::error, testing::IsEmpty()),
      InferredField(&Inferred::conditions, testing::Contains(condition)));
}

testing::Matcher<const NodeCase&> IsRefused(const std::string& words) {
  return InferredField(&Inferred::error,
                       testing::AllOf(testing::Not(testing::IsEmpty()),
                                      testing::HasSubstr(words)));
}

}  // namespace opforge
