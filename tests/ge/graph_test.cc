#include "graph/graph.h"

#include "gmock/gmock.h"
#include "ops_proto/onnx/indexing_ops.h"
#include "tests/ge/helpers.h"
#include "tests/ge/user_ops.h"

namespace loom {
OPFORGE_DOMAIN("com.loom");

REG_OP(Spin)
    .INPUT(fibre, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(twist, TensorType({DT_FLOAT}))
    .ADDED_IN(2)
    .OUTPUT(yarn, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(lint, TensorType({DT_FLOAT}))
    .ATTR(speed, Int, 1)
    .NAMED_BEFORE(2, pace)
    .ALLOWED(1, 2)
    .OP_END_FACTORY_REG(Spin);
}  // namespace loom

namespace ge {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST(GraphTest, BuildsTheIrFromBuiltInClasses) {
  op::Data table("table");
  table.update_input_desc_x(
      TensorDesc(Shape({-1, -1, 3})).SetDimName(0, "rows"));
  const auto indices = op::Const("indices").set_attr_value(
      TensorOf<int64_t>(DT_INT64, {1, 1}, {1}));
  const auto lookup = opforge::onnx::op::GatherND("lookup")
                          .set_input_data(table)
                          .set_input_indices(indices)
                          .set_attr_batch_dims(0);
  const auto ir =
      Built(Graph("g").SetOpset("ai.onnx", 12).AddOutput("picked", lookup));

  ASSERT_EQ(ir->nodes().size(), 1);
  const opforge::Node& node = *ir->nodes()[0];
  EXPECT_EQ(node.Describe(), "node 'lookup' (GatherND)");
  EXPECT_EQ(node.op().version, 12);
  EXPECT_STREQ(node.location().file, __FILE__);
  EXPECT_THAT(NamesOf(ir->inputs()), ElementsAre("table"));
  EXPECT_THAT(NamesOf(ir->outputs()), ElementsAre("picked"));
  EXPECT_EQ(node.input(0)->type().ToString(), "float32[rows, ?, 3]");
  EXPECT_EQ(node.input(1)->loaded_constant()->IntAt(0), 1);
}

TEST(GraphTest, DynamicPortsTakeTheirDeclaredPlaces) {
  op::Weave weave("weave");
  weave.create_dynamic_input_weft(1, false)
      .create_dynamic_input_byindex_warp(2, 3)
      .create_dynamic_output_cloth(2)
      .set_dynamic_input_weft(0, Input("d"))
      .set_input_warp1_tension(Input("c"))
      .set_dynamic_input_warp(0, Input("a"));
  weave.SetInput("warp1", Input("b"));
  const auto ir = Built(Graph().SetOutputs({weave}));

  const opforge::Node& node = *ir->nodes()[0];
  EXPECT_THAT(NamesOf(node.inputs()), ElementsAre("a", "b", "", "c", "d"));
  EXPECT_EQ(node.InputName(4), "weft[0]");
  EXPECT_THAT(NamesOf(ir->outputs()),
              ElementsAre("weave:cloth0", "weave:cloth1", "weave:waste"));
}

TEST(GraphTest, AnOutputIsChosenByIndexOrName) {
  const auto fork = op::Fork("f").set_input_x(Input("x"));
  const std::vector<std::pair<Operator, std::vector<size_t>>> by_index = {
      {fork, {1}}};
  const std::vector<std::pair<Operator, AscendString>> by_name = {
      {fork, "left"}};
  EXPECT_THAT(NamesOf(Built(Graph().SetOutputs(by_index))->outputs()),
              ElementsAre("f:right"));
  EXPECT_THAT(NamesOf(Built(Graph().SetOutputs(by_name))->outputs()),
              ElementsAre("f:left"));
  EXPECT_THAT(NamesOf(Built(Graph().SetOutputs({{fork, "right"}}))->outputs()),
              ElementsAre("f:right"));
  for (const op::Pass& pass :
       {op::Pass().set_input_x(fork, 1),
        op::Pass().set_input_x(fork, std::string("right")),
        op::Pass().set_input_x_by_name(fork, "right")}) {
    EXPECT_THAT(
        NamesOf(Built(Graph().SetOutputs({pass}))->nodes()[1]->inputs()),
        ElementsAre("f:right"));
  }
}

TEST(GraphTest, InputsGoByIndexAndThenAsListed) {
  op::Data a("a");
  op::Data b("b");
  Graph graph;
  graph.SetInputs({b, a}).SetOutputs({a});
  EXPECT_THAT(NamesOf(Built(graph)->inputs()), ElementsAre("b", "a"));
  a.set_attr_index(0);
  b.set_attr_index(0);
  EXPECT_THAT(NamesOf(Built(graph)->inputs()), ElementsAre("b", "a"));
  b.set_attr_index(1);
  EXPECT_THAT(NamesOf(Built(graph)->inputs()), ElementsAre("a", "b"));
}

TEST(GraphTest, WithNoOutputsItFollowsItsInputs) {
  const op::Data x = Input("x");
  // No handle to these is kept.
  op::Pass("last").set_input_x(op::Pass("first").set_input_x(x));
  Graph graph;
  graph.SetInputs({x});
  EXPECT_THAT(NamesOf(Built(graph)->outputs()), ElementsAre("last"));
  Operator found;
  ASSERT_EQ(graph.FindOpByName("first", found), GRAPH_SUCCESS);
  EXPECT_EQ(found.GetOpType(), "Pass");
  EXPECT_EQ(graph.FindOpByName("other", found), GRAPH_FAILED);
}

TEST(GraphTest, KeepsTargetsAndControlInputsButNothingElse) {
  const op::Data x = Input("x");
  op::Pass("unused").set_input_x(x);
  auto end = op::Pass("end").set_input_x(x);
  end.AddControlInput(op::Pass("before").set_input_x(x));
  const auto ir = Built(Graph().SetOutputs({end}).SetTargets(
      {op::Pass("target").set_input_x(x)}));
  EXPECT_EQ(ir->nodes().size(), 3);
  EXPECT_NE(ir->FindNode("target"), nullptr);
  EXPECT_THAT(ir->FindNode("end")->control_inputs(),
              ElementsAre(ir->FindNode("before")));
}

TEST(GraphTest, AddsNodesAndEdgesOneByOne) {
  Graph graph;
  GNode x = graph.AddNodeByOp(Input("x"));
  GNode pass = graph.AddNodeByOp(OperatorFactory::CreateOperator("p", "Pass"));
  EXPECT_EQ(graph.AddDataEdge(x, 0, pass, 0), GRAPH_SUCCESS);
  EXPECT_EQ(graph.AddOp(x), GRAPH_SUCCESS);
  EXPECT_EQ(graph.AddOp(Input("x")), GRAPH_FAILED);
  EXPECT_THAT(NamesOf(Built(graph)->outputs()), ElementsAre("p"));
  EXPECT_EQ(graph.AddDataEdge(x, 0, pass, 1), GRAPH_FAILED);
  EXPECT_FALSE(graph.IsValid());
}

TEST(GraphTest, SubgraphsUseTheirOwnInputsAndOuterValues) {
  const auto outer = op::Pass("outer").set_input_x(Input("x"));
  op::Switchboard board("board");
  board.set_input_x(outer)
      .set_subgraph_builder_fallback([outer] {
        return Graph("uses_outer").SetOutputs({op::Pass().set_input_x(outer)});
      })
      .create_dynamic_subgraph_lines(2);
  for (uint32_t i = 0; i < 2; ++i) {
    board.set_dynamic_subgraph_builder_lines(i, [] {
      const op::Data own = Input("own");
      return Graph("line").SetInputs({own}).SetOutputs({own});
    });
  }
  EXPECT_EQ(board.get_subgraph_fallback().GetName(), "uses_outer");
  EXPECT_EQ(board.get_dynamic_subgraph_builder_lines(1)().GetName(), "line");

  const auto ir = Built(Graph().SetOutputs({board}));
  const opforge::Node& node = *ir->FindNode("board");
  ASSERT_EQ(node.subgraphs().size(), 3);
  const opforge::Graph& fallback = *node.subgraph("fallback");
  EXPECT_THAT(fallback.inputs(), IsEmpty());
  ASSERT_EQ(fallback.nodes().size(), 1);
  EXPECT_EQ(fallback.nodes()[0]->input(0), ir->FindValue("outer"));
  EXPECT_THAT(NamesOf(node.subgraph("lines")->inputs()), ElementsAre("own"));
}

TEST(GraphTest, FollowsTheOpsetOfAUsersDomain) {
  auto spin =
      loom::op::Spin("spin").set_input_fibre(Input("x")).set_attr_speed(2);
  Graph graph;
  graph.SetOpset("com.loom", 1).SetOutputs({spin});
  const auto ir = Built(graph);
  EXPECT_EQ(ir->nodes()[0]->op().QualifiedName(), "com.loom::Spin");
  EXPECT_EQ(ir->nodes()[0]->attr("pace").AsInt(), 2);
  EXPECT_EQ(ir->nodes()[0]->num_outputs(), 1);

  spin.set_input_twist(Input("twist"));
  EXPECT_THAT(graph.Build().status().ToString(),
              HasSubstr("no port 'twist' in version 1 of com.loom"));
  graph.SetOpset("com.loom", 2).AddOutput("", spin, "lint");
  EXPECT_THAT(NamesOf(Built(graph)->outputs()),
              ElementsAre("spin", "spin:lint"));
}

TEST(GraphTest, ALongChainNeedsNoStack) {
  constexpr int kLength = 100000;
  Operator last = Input("x");
  for (int i = 0; i < kLength; ++i) last = op::Pass().set_input_x(last);
  EXPECT_EQ(Built(Graph().SetOutputs({last}))->nodes().size(), kLength);
}

TEST(GraphTest, OperatorsThatPointAtEachOtherAreFreed) {
  std::weak_ptr<const void> elements;
  {
    // The attribute shares an opforge::Tensor's elements.
    const opforge::Tensor tensor = Int64Vector({1}).ToDense().value();
    elements = tensor.owner();
    const auto constant = op::Const().set_attr_value(tensor);
    op::Switchboard board;
    board.set_input_x(op::Pass().set_input_x(board))
        .set_subgraph_builder_fallback([board, constant] {
          return Graph().SetOutputs({board, constant});
        });
  }
  EXPECT_TRUE(elements.expired());
}

TEST(WiringErrorTest, UnknownInput) {
  op::Pass pass("p");
  pass.SetInput("z", Input("x"));
  const std::string line = LineAt(-1);
  EXPECT_EQ(
      BuildError(pass),
      line +
          " operator 'p' (ge::Pass): it has no input 'z'; its inputs are: x");
}

TEST(WiringErrorTest, NoOutputChosenOrAnUnknownOne) {
  const auto fork = op::Fork("f").set_input_x(Input("x"));
  op::Pass pass;
  pass.set_input_x(fork);
  const std::string line = LineAt(-1);
  EXPECT_THAT(
      BuildError(pass),
      AllOf(StartsWith(line), HasSubstr("2 outputs, and none was chosen"),
            HasSubstr("left, right")));
  EXPECT_THAT(BuildError(op::Pass().set_input_x(fork, 2)),
              HasSubstr("operator 'f' (ge::Fork): it has no output 2"));
  EXPECT_THAT(BuildError(op::Pass().set_input_x(fork, "middle")),
              HasSubstr("no output 'middle'"));
}

TEST(WiringErrorTest, DynamicInstances) {
  op::Weave weave;
  weave.set_dynamic_input_warp(0, Input("x"));
  const std::string line = LineAt(-1);
  EXPECT_THAT(BuildError(weave),
              AllOf(StartsWith(line), HasSubstr("'warp' has no instance 0")));
  EXPECT_THAT(BuildError(op::Weave().create_dynamic_input_warp(1)),
              HasSubstr("input 'warp0' is not connected"));
  EXPECT_THAT(BuildError(op::Weave().create_dynamic_output_cloth(-1)),
              HasSubstr("instances, not 4294967295"));
}

TEST(WiringErrorTest, AnUnconnectedInputBlamesTheOperator) {
  const op::Pass pass("p");
  const std::string line = LineAt(-1);
  EXPECT_EQ(BuildError(pass),
            line + " operator 'p' (ge::Pass): input 'x' is not connected");
}

TEST(WiringErrorTest, Cycle) {
  op::Pass a("a");
  const auto b = op::Pass("b").set_input_x(a);
  a.set_input_x(b);
  const std::string line = LineAt(-1);
  EXPECT_THAT(BuildError(b),
              AllOf(StartsWith(line), HasSubstr("closes a cycle")));
}

TEST(WiringErrorTest, UnknownTypeAndEmptyOperator) {
  const Operator unknown = OperatorFactory::CreateOperator("u", "Nothing");
  const std::string line = LineAt(-1);
  EXPECT_TRUE(unknown.IsEmpty());
  EXPECT_THAT(BuildError(op::Pass().set_input_x(unknown)),
              AllOf(HasSubstr(line), HasSubstr("no op 'Nothing'")));
  EXPECT_THAT(BuildError(Operator()), HasSubstr("the operator is empty"));
  EXPECT_THAT(Graph("g").Build().status().ToString(), HasSubstr("no outputs"));
}

TEST(WiringErrorTest, Attributes) {
  auto pass = op::Pass().set_input_x(Input("x"));
  pass.SetAttr("_hint", true);
  EXPECT_EQ(BuildError(pass), "");
  pass.SetAttr("axis", 1);
  const std::string line = LineAt(-1);
  EXPECT_THAT(BuildError(pass),
              AllOf(StartsWith(line), HasSubstr("no attribute 'axis'")));
  EXPECT_THAT(BuildError(op::EveryKind().SetAttr("count", "three")),
              HasSubstr("'count': it must be of kind Int"));
  const op::Data y = Input("y");
  EXPECT_THAT(BuildError(loom::op::Spin().set_input_fibre(y).set_attr_speed(3)),
              HasSubstr("is 3, but must be one of: 1, 2"));
  EXPECT_THAT(BuildError(op::_Awkward().set_input_else(y).set_input_var(y)),
              HasSubstr("required attribute 'template'"));
}

TEST(WiringErrorTest, Leaves) {
  EXPECT_THAT(BuildError(op::Const()), HasSubstr("'value' is not set"));
  EXPECT_THAT(BuildError(op::Const().set_attr_value(
                  TensorOf<float>(DT_FLOAT, {3}, {1}))),
              HasSubstr("float32[3]: it needs 12 bytes, but has 4"));
  EXPECT_THAT(BuildError(Input("x", {2, -5})), HasSubstr("dim below -1"));
  EXPECT_THAT(BuildError(op::Pass("x").set_input_x(Input("x"))),
              HasSubstr("the name 'x' is taken"));
}

TEST(WiringErrorTest, Subgraphs) {
  auto board = op::Switchboard().set_input_x(Input("x"));
  EXPECT_THAT(BuildError(board), HasSubstr("subgraph 'fallback' is not set"));
  board.set_subgraph_builder_fallback(
      [] { return Graph().SetOutputs({op::Pass("inner")}); });
  EXPECT_THAT(BuildError(board), HasSubstr("'inner' (ge::Pass): input 'x'"));
  board.set_subgraph_builder_fallback(
      [&] { return Graph().SetOutputs({op::Pass().set_input_x(board)}); });
  EXPECT_THAT(BuildError(board), HasSubstr("cycle"));
}

}  // namespace
}  // namespace ge
