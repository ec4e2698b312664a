#include "runtime/session.h"

#include "ge/ge_api.h"
#include "gmock/gmock.h"
#include "parser/model_file.h"
#include "tests/ge/helpers.h"
#include "tests/ge/user_ops.h"

namespace ge {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// With the user's own declaration of RaggedGather.
Graph RaggedGatherGraph(const op::Data& values) {
  const op::Data splits = Input("splits", {-1}, DT_INT64);
  const op::Data indices = Input("indices", {-1}, DT_INT64);
  const auto gather = op::RaggedGather("gather")
                          .set_input_params_dense_values(values)
                          .set_input_indices(indices)
                          .create_dynamic_input_params_nested_splits(1)
                          .set_dynamic_input_params_nested_splits(0, splits)
                          .create_dynamic_output_output_nested_splits(1)
                          .set_attr_Tsplits(DT_INT64);
  return Graph("ragged")
      .SetInputs({splits, values, indices})
      .SetOutputs({gather});
}

Graph RaggedGatherGraph() {
  return RaggedGatherGraph(Input("values", {-1}, DT_INT64));
}

// Of the rows [[10, 11], [], [12, 13, 14]].
std::vector<Tensor> Pick(const std::vector<int64_t>& rows) {
  return {Int64Vector({0, 2, 2, 5}), Int64Vector({10, 11, 12, 13, 14}),
          Int64Vector(rows)};
}

TEST(UserRaggedGatherTest, RunsOnTheBuiltInKernel) {
  const std::map<AscendString, AscendString> options = {
      {"ge.graphRunMode", "1"}};
  ASSERT_EQ(GEInitialize(options), SUCCESS);
  Session session(options);
  ASSERT_EQ(session.AddGraph(1, RaggedGatherGraph(), options), SUCCESS)
      << GEGetErrorMsg();
  std::vector<Tensor> outputs;
  ASSERT_EQ(session.RunGraph(1, Pick({2, 1, 0}), outputs), SUCCESS)
      << GEGetErrorMsg();
  ASSERT_EQ(outputs.size(), 2);
  EXPECT_THAT(ElementsOf<int64_t>(outputs[0]), ElementsAre(0, 3, 3, 5));
  EXPECT_THAT(ElementsOf<int64_t>(outputs[1]), ElementsAre(12, 13, 14, 10, 11));
  EXPECT_THAT(outputs[1].GetTensorDesc().GetShape().GetDims(), ElementsAre(5));
  EXPECT_EQ(GEFinalize(), SUCCESS);
}

TEST(UserRaggedGatherTest, RunsFromAnOnnxFile) {
  const std::string path = testing::TempDir() + "user_ragged_gather.onnx";
  ASSERT_EQ(opforge::SaveModel(*Built(RaggedGatherGraph()), path),
            absl::OkStatus());
  auto graph = opforge::LoadModel(path);
  std::remove(path.c_str());
  ASSERT_TRUE(graph.ok()) << graph.status();
  EXPECT_NE((*graph)->nodes()[0]->op().base, nullptr) << "the user's is in use";

  const auto session = opforge::Session::Create(*std::move(graph));
  ASSERT_TRUE(session.ok()) << session.status();
  std::vector<opforge::Tensor> inputs;
  for (const Tensor& input : Pick({2, 0})) inputs.push_back(*input.ToDense());
  const auto outputs = (*session)->Run(inputs);
  ASSERT_TRUE(outputs.ok()) << outputs.status();
  EXPECT_THAT((*outputs)[0].elements<int64_t>(), ElementsAre(0, 3, 5));
  EXPECT_THAT((*outputs)[1].elements<int64_t>(),
              ElementsAre(12, 13, 14, 10, 11));
}

TEST(UserRaggedGatherTest, KeepsItsOwnTypeSets) {
  EXPECT_EQ(Session().AddGraph(1, RaggedGatherGraph(Input("values", {-1}))),
            FAILED);
  EXPECT_THAT(GEGetErrorMsg(),
              HasSubstr("is float32, but must be one of: int32, int64"));
}

TEST(GeSessionTest, AnInputWithNoDescriptionTakesTheFirstRunsType) {
  Session session({{"opforge.threads", "1"}});
  ASSERT_EQ(session.AddGraph(1, RaggedGatherGraph(op::Data("values"))),
            SUCCESS);
  std::vector<Tensor> outputs;
  ASSERT_EQ(session.RunGraph(1, Pick({0}), outputs), SUCCESS)
      << GEGetErrorMsg();
  EXPECT_THAT(ElementsOf<int64_t>(outputs[1]), ElementsAre(10, 11));
}

TEST(GeSessionTest, AFailureSaysWhyAndKeepsTheOutputs) {
  Session session;
  EXPECT_EQ(session.AddGraph(1, Graph().SetOutputs({op::Pass()})), FAILED);
  const std::string line = LineAt(-1);
  EXPECT_THAT(GEGetErrorMsg(), HasSubstr(line));
  EXPECT_EQ(
      session.AddGraph(1, RaggedGatherGraph(), {{"opforge.threads", "x"}}),
      FAILED);
  ASSERT_EQ(session.AddGraph(1, RaggedGatherGraph()), SUCCESS);
  EXPECT_EQ(session.AddGraph(1, RaggedGatherGraph()), FAILED);

  std::vector<Tensor> outputs = {Int64Vector({7})};
  EXPECT_EQ(session.RunGraph(1, Pick({3}), outputs), FAILED);
  EXPECT_THAT(GEGetErrorMsgV2().GetString(), HasSubstr("'gather'"));
  EXPECT_EQ(session.RunGraph(1, {}, outputs), FAILED);
  EXPECT_THAT(GEGetErrorMsg(), HasSubstr("takes 3 input(s), not 0"));
  EXPECT_EQ(session.RemoveGraph(1), SUCCESS);
  EXPECT_EQ(session.RunGraph(1, Pick({0}), outputs), FAILED);
  EXPECT_THAT(GEGetErrorMsg(), HasSubstr("no graph 1"));
  EXPECT_THAT(ElementsOf<int64_t>(outputs.at(0)), ElementsAre(7));
}

}  // namespace
}  // namespace ge
