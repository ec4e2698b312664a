// Saving, loading and walking a ge::Graph.

#include <fstream>

#include "ge_api.h"
#include "ge_ir_build.h"
#include "gmock/gmock.h"
#include "gnode.h"
#include "ops_proto/onnx/indexing_ops.h"
#include "parser/model_file.h"
#include "tests/ge/helpers.h"
#include "tests/ge/user_ops.h"

namespace ge {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string StoredText(const opforge::Graph& ir) {
  return opforge::SerializeModel(ir,
                                 {.format = opforge::ModelFormat::kNativeText})
      .value();
}

std::vector<std::string> NodeNames(const std::vector<GNode>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const GNode& node : nodes) names.push_back(node.GetName());
  return names;
}

Graph LookupGraph() {
  op::Data table("table");
  table.update_input_desc_x(
      TensorDesc(Shape({-1}), FORMAT_ND, DT_INT64).SetDimName(0, "rows"));
  const auto lookup = opforge::onnx::op::Gather("lookup")
                          .set_input_data(table)
                          .set_input_indices(op::Const("at").set_attr_value(
                              Int64Vector({2, 0})));
  Graph graph("g");
  return graph.SetOpset("ai.onnx", 13).AddOutput("found", lookup);
}

// It has dynamic and optional ports, a control edge, and subgraphs.
Graph TangledGraph() {
  const op::Data x = Input("x");
  const auto fork = op::Fork("fork").set_input_x(x);
  const auto captured = op::Pass("captured").set_input_x(x);
  op::Weave weave("weave");
  weave.create_dynamic_input_warp(2)
      .set_dynamic_input_warp(0, fork, "right")
      .set_dynamic_input_warp(1, x)
      .set_input_warp1_tension(fork, "left")
      .create_dynamic_output_cloth(2)
      .AddControlInput(captured);
  op::Switchboard board("board");
  board.set_input_x(weave, "cloth1").set_subgraph_builder_fallback([&] {
    return Graph("inner").SetOutputs({op::Pass("in").set_input_x(captured)});
  });
  Graph graph("tangled");
  return graph.SetInputs({x}).SetOutputs({board});
}

TEST(GraphFileTest, ALoadedGraphBuildsWhatWasSaved) {
  const std::string path = ::testing::TempDir() + "saved_graph";
  for (const Graph& graph : {LookupGraph(), TangledGraph()}) {
    ASSERT_EQ(graph.SaveToFile(path), GRAPH_SUCCESS) << GEGetErrorMsg();
    Graph loaded;
    const Graph alias = loaded;
    ASSERT_EQ(loaded.LoadFromFile(path), GRAPH_SUCCESS) << GEGetErrorMsg();
    EXPECT_EQ(StoredText(*Built(alias)), StoredText(*Built(graph)));
    EXPECT_STREQ(GEGetWarningMsgV2().GetString(), "");
  }
}

TEST(GraphFileTest, MetadataSurvivesLoadingAndSaving) {
  const auto ir = Built(LookupGraph());
  ir->metadata().Set("target", "npu");
  ir->nodes()[0]->metadata().Set("device", "core1");
  for (const auto& value : ir->values()) {
    value->metadata().Set("offset", "of " + value->name());
  }
  const std::string path = ::testing::TempDir() + "placed_graph.opforge";
  ASSERT_EQ(opforge::SaveModel(*ir, path), absl::OkStatus());
  Graph loaded;
  ASSERT_EQ(loaded.LoadFromFile(path), GRAPH_SUCCESS) << GEGetErrorMsg();
  ASSERT_EQ(loaded.SaveToFile(path), GRAPH_SUCCESS) << GEGetErrorMsg();
  EXPECT_EQ(StoredText(*opforge::LoadModel(path).value()), StoredText(*ir));
}

TEST(GraphFileTest, ADumpLoadsAndRuns) {
  const std::string path = ::testing::TempDir() + "dumped_graph";
  ASSERT_EQ(aclgrphDumpGraph(LookupGraph(), path.c_str(), path.size()),
            GRAPH_SUCCESS);
  Graph loaded;
  ASSERT_EQ(loaded.LoadFromFile(path + ".txt"), GRAPH_SUCCESS);
  Session session;
  std::vector<Tensor> outputs;
  ASSERT_EQ(session.AddGraph(0, loaded), SUCCESS) << GEGetErrorMsg();
  ASSERT_EQ(session.RunGraph(0, {Int64Vector({7, 8, 9})}, outputs), SUCCESS);
  EXPECT_THAT(ElementsOf<int64_t>(outputs[0]), ElementsAre(9, 7));
}

TEST(GraphFileTest, AFailedLoadLeavesTheGraphAlone) {
  const std::string path = ::testing::TempDir() + "unloadable.opforge";
  const auto ir = Built(LookupGraph());
  ir->inputs()[0]->SetConstant(
      Int64Vector({1, 2, 3}).ToDense()->Clone().value());
  ASSERT_EQ(opforge::SaveModel(*ir, path), absl::OkStatus());
  Graph graph = TangledGraph();
  EXPECT_EQ(graph.LoadFromFile(path), GRAPH_FAILED);
  EXPECT_THAT(GEGetErrorMsg(), HasSubstr("input 'table', which has a default"));
  std::ofstream(path) << "not a model";
  EXPECT_EQ(graph.LoadFromFile(path), GRAPH_FAILED);
  EXPECT_EQ(StoredText(*Built(graph)), StoredText(*Built(TangledGraph())));
}

TEST(GraphFileTest, AnOfflineModelIsRefused) {
  ModelBufferData model;
  EXPECT_EQ(aclgrphBuildModel(LookupGraph(), {}, model), GRAPH_FAILED);
  EXPECT_THAT(GEGetErrorMsg(), HasSubstr("use Graph::SaveToFile"));
  EXPECT_EQ(aclgrphSaveModel("model", model), GRAPH_FAILED);
}

TEST(GNodeTest, NodesComeAfterTheirSources) {
  EXPECT_THAT(NodeNames(TangledGraph().GetDirectNode()),
              ElementsAre("x", "fork", "captured", "weave", "board"));
  EXPECT_THAT(NodeNames(TangledGraph().GetAllNodes()),
              ElementsAre("x", "fork", "captured", "weave", "board", "in"));
}

TEST(GNodeTest, FollowsEdgesBothWays) {
  const std::vector<GNode> nodes = TangledGraph().GetDirectNode();
  const GNode& fork = nodes[1];
  const GNode& weave = nodes[3];
  const auto [source, output] = weave.GetInDataNodesAndPortIndexs(0);
  EXPECT_EQ(source->GetName(), "fork");
  EXPECT_EQ(output, 1);
  EXPECT_EQ(weave.GetInDataNodesAndPortIndexs(2).first, nullptr);
  const auto users = fork.GetOutDataNodesAndPortIndexs(0);
  ASSERT_EQ(users.size(), 1);
  EXPECT_EQ(users[0].first->GetName(), "weave");
  EXPECT_EQ(users[0].second, 3);
  EXPECT_EQ(weave.GetInControlNodes().at(0)->GetName(), "captured");
  EXPECT_EQ(nodes[2].GetOutControlNodes().at(0)->GetName(), "weave");
}

TEST(GNodeTest, EditsTheGraph) {
  const Graph graph = LookupGraph();
  GNode lookup = graph.GetAllNodes().back();
  AscendString type;
  TensorDesc desc;
  ASSERT_EQ(lookup.GetType(type), GRAPH_SUCCESS);
  EXPECT_STREQ(type.GetString(), "Gather");
  ASSERT_EQ(lookup.GetInputDesc(1, desc), GRAPH_SUCCESS);
  EXPECT_THAT(desc.GetShape().GetDims(), ElementsAre(2));
  EXPECT_EQ(lookup.GetOutputDesc(1, desc), GRAPH_FAILED);
  EXPECT_FALSE(lookup.HasAttr("axes"));
  EXPECT_EQ(lookup.SetAttr("axis", -1), GRAPH_SUCCESS);
  EXPECT_EQ(Built(graph)->nodes()[0]->attr("axis").AsInt(), -1);
  EXPECT_EQ(lookup.SetAttr("axis", "last"), GRAPH_FAILED);
}

}  // namespace
}  // namespace ge
