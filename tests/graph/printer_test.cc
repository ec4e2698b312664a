#include "graph/ir/printer.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/dims/dim_table.h"
#include "gtest/gtest.h"
#include "tests/support/tensors.h"

namespace opforge::printer_test {
namespace {

using testing::HasSubstr;

TEST(PrinterTest, ShowsEveryPartOfAGraph) {
  Graph graph("main");
  Function& function = graph.AddFunction("local", "Leak");
  function.attrs = {{"slope", AttrValue::OfFloat(0.1F)}};
  Graph& body = *function.body;
  body.AddNode(kOnnxDomain, "LeakyRelu", {body.AddInput("x", {})},
               {{"alpha", AttrValue::OfReference("slope")}});
  graph.SetOpset("my", 2);
  Value* x =
      graph.AddInput("x", ParseType("float32[2*n, ?]", graph.dim_table()));
  Value* scale = graph.AddInput("scale", {DT_FLOAT, Shape::Scalar()});
  scale->SetConstant(Floats({}, {2}));
  graph.AddConstant("x", Int64s({2}, {1, -1}));
  graph.AddConstant("far", {DT_FLOAT, {2}}, [] {
    ADD_FAILURE() << "printing loads no weight";
    return Tensor();
  });
  Node* node =
      graph.AddNode(graph.FindOp("my", "Op"), {x, nullptr, graph.AddValue("u")},
                    {nullptr, graph.AddValue("y")}, "op");
  node->SetAttr("rows", AttrValue::OfListListInt({{1}, {}}));
  node->SetAttr("to", AttrValue::OfType(DT_INT8));
  node->AddSubgraph("body").AddOutput(x);
  node->AddControlInput(graph.AddNode("my", "First", {}, {}, 0));
  graph.AddOutput(node->output(1));
  EXPECT_EQ(ToText(graph), R"(graph main:
  opset my 2
  input %x: float32[2*n, ?]
  input %scale: float32[] = 2.0
  constant %x~2: int64[2] = [1, -1]
  constant %far: float32[2]
  undefined %u
  my::First()  # First#2
  _, %y = my::Op(%x, _, %u, rows=[[1], []], to=int8) after First#2  # op
    body:
      return %x
  return %y
function local::Leak(slope=0.1):
  input %x
  %value#1 = LeakyRelu(%x, alpha=@slope)
  return
)");
}

TEST(PrinterTest, UsersTextStaysText) {
  const std::string text = "a\"\\\n\x1b\u202e\xff)";
  const std::string shown =
      R"("a\"\\\n\u001b\u202e)" + std::string("\ufffd)\"");
  Graph graph;
  Value* value = graph.AddValue(text);
  value->set_type({DT_FLOAT, {graph.dim_table().Symbol(text)}});
  Node* node =
      graph.AddNode(graph.FindOp(kOnnxDomain, text), {}, {value}, text);
  node->SetAttr(text, AttrValue::OfString(text));
  node->metadata().Set(text, text);
  std::string expected = "%$: float32[$] = $($=$) {$: $}  # $";
  while (expected.find('$') != std::string::npos) {
    expected.replace(expected.find('$'), 1, shown);
  }
  EXPECT_EQ(ToText(*node), expected);
  EXPECT_EQ(Printable("größe 日本 😀"), "größe 日本 😀");
  // An overlong newline, half of a pair, and a character that is cut off.
  EXPECT_EQ(Printable("\xc0\x8a|\xed\xa0\x80|\xe6\x97"),
            "\ufffd\ufffd|\ufffd\ufffd\ufffd|\ufffd\ufffd");
}

TEST(PrinterTest, CutsLongTextShortUnlessAskedNotTo) {
  Graph graph;
  const std::string text = std::string(63, 'a') + "é";
  const Node* node =
      graph.AddNode("my", "Op", {},
                    {{"text", AttrValue::OfString(text)},
                     {"list", AttrValue::OfListInt(std::vector<int64_t>(20))}});
  EXPECT_THAT(ToText(*node), HasSubstr("aa\"..., list=[0,"));
  EXPECT_THAT(ToText(*node), HasSubstr("0, ... 20 in all])"));
  EXPECT_THAT(ToText(*node, {.abridge = false}), HasSubstr(text));
}

TEST(PrinterTest, ShowsAGraphThatHasACycle) {
  Graph graph;
  Value* y = graph.AddValue("y");
  graph.AddNode(graph.FindOp(kOnnxDomain, "Abs"), {y}, {y});
  EXPECT_EQ(ToText(graph), "graph:\n  %y = Abs(%y)\n  return\n");
}

}  // namespace
}  // namespace opforge::printer_test
