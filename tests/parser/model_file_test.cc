#include "parser/model_file.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/dims/dim_table.h"
#include "graph/operator_reg.h"
#include "graph/registry.h"
#include "gtest/gtest.h"
#include "parser/onnx_hook.h"
#include "parser/tensor_file.h"
#include "shape_infer/shape_inference.h"
#include "tests/support/tensors.h"

namespace parser_test {

OPFORGE_DOMAIN("test.parser");

REG_OP(Pair)
    .DYNAMIC_INPUT(left, TensorType({DT_FLOAT}))
    .DYNAMIC_INPUT(right, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Pair);

REG_OP(Kinds)
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OPTIONAL_ATTR(flag, Bool)
    .OPTIONAL_ATTR(type, Type)
    .OPTIONAL_ATTR(flags, ListBool)
    .OPTIONAL_ATTR(types, ListType)
    .OPTIONAL_ATTR(rows, ListListInt)
    .OPTIONAL_ATTR(bytes, Bytes)
    .OPTIONAL_ATTR(reals, ListFloat)
    .OP_END_FACTORY_REG(Kinds);

REG_ONNX_IMPORT_HOOK("test.parser", Pair, 2, 3, [](opforge::Node& node) {
  node.SetDynamicCounts({node.num_inputs() / 2, node.num_inputs() / 2}, {});
  return absl::OkStatus();
});

}  // namespace parser_test

namespace opforge {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

absl::StatusOr<std::unique_ptr<Graph>> Reimport(const Graph& graph) {
  OPFORGE_ASSIGN_OR_RETURN(const std::string bytes,
                           SerializeModel(graph, {.verify = false}));
  return ParseModel(bytes);
}

std::string ScratchPath(const char* name) {
  return absl::StrCat(testing::TempDir(), "opforge-", getpid(), "-", name);
}

Tensor Counting(int64_t count) {
  std::vector<float> elements(count);
  std::iota(elements.begin(), elements.end(), 0.0F);
  return Floats({count}, elements);
}

// y = x + w.
std::unique_ptr<Graph> AddingGraph(const Tensor& weights) {
  auto graph = std::make_unique<Graph>();
  Value* x =
      graph->AddInput("x", ParseType("float32[n, 1]", graph->dim_table()));
  Value* w = graph->AddConstant("w", weights);
  graph->AddOutput(graph->AddNode(kOnnxDomain, "Add", {x, w})->output());
  return graph;
}

TEST(OnnxFileTest, AttributesComeBackInTheKindsOfTheSpec) {
  const std::vector<Attribute> attrs = {
      {"flag", AttrValue::OfBool(true)},
      {"type", AttrValue::OfType(DT_FLOAT)},
      {"flags", AttrValue::OfListBool({true, false})},
      {"types", AttrValue::OfListType({DT_BF16, DT_INT64})},
      {"rows", AttrValue::OfListListInt({{1, 2}, {}})},
      {"bytes", AttrValue::OfBytes({0, 255})}};
  Graph graph;
  graph.AddNode("test.parser", "Kinds", {}, attrs);
  const auto copy = Reimport(graph);
  ASSERT_TRUE(copy.ok()) << copy.status();
  EXPECT_THAT((*copy)->nodes()[0]->attrs(), testing::ElementsAreArray(attrs));
  EXPECT_FALSE((*copy)->nodes()[0]->location().known());
}

TEST(OnnxFileTest, AnEmptyListTakesTheKindOfTheSpec) {
  Graph graph;
  graph.AddNode("test.parser", "Kinds", {},
                {{"reals", AttrValue::OfListInt({})}});
  EXPECT_EQ(Reimport(graph).value()->nodes()[0]->attr("reals").kind(),
            AttrKind::kListFloat);
}

absl::StatusOr<std::unique_ptr<Graph>> ReimportPair(int version,
                                                    std::vector<int> counts) {
  Graph graph;
  graph.SetOpset("test.parser", version);
  Value* x = graph.AddInput("x", {DT_FLOAT, {1}});
  graph.AddNode("test.parser", "Pair", {x, x, x, x})
      ->SetDynamicCounts(std::move(counts), {});
  return Reimport(graph);
}

TEST(OnnxFileTest, AHookServesItsVersions) {
  for (const int version : {2, 3}) {
    EXPECT_THAT(
        ReimportPair(version, {}).value()->nodes()[0]->dynamic_input_counts(),
        ElementsAre(2, 2));
  }
  for (const int version : {1, 4}) {
    EXPECT_THAT(std::string(ReimportPair(version, {}).status().message()),
                HasSubstr("several dynamic inputs"));
  }
}

TEST(OnnxFileTest, DynamicCountsSurvive) {
  EXPECT_THAT(
      ReimportPair(1, {3, 1}).value()->nodes()[0]->dynamic_input_counts(),
      ElementsAre(3, 1));
}

TEST(OnnxFileTest, ValuesOfOneNameStayApart) {
  Graph graph;
  Value* first = graph.AddConstant("x", Floats({1}, {1}));
  Value* second = graph.AddInput("x", {DT_FLOAT, {1}});
  graph.AddNode(kOnnxDomain, "Sub", {first, second});
  const auto copy = Reimport(graph).value();
  EXPECT_TRUE(copy->nodes()[0]->input(0)->is_constant());
  EXPECT_EQ(copy->nodes()[0]->input(1), copy->FindValue("x"));
}

TEST(OnnxFileTest, InferredTypesAreExported) {
  const auto graph = AddingGraph(Counting(3));
  ASSERT_TRUE(InferShapes(*graph).status().ok());
  EXPECT_EQ(Reimport(*graph).value()->outputs()[0]->declared_type()->ToString(),
            "float32[n, 3]");
}

TEST(OnnxFileTest, ATypeThatOnnxLacksIsRefused) {
  Graph graph;
  graph.AddInput("x", {DT_QINT8, {1}});
  EXPECT_THAT(std::string(SerializeModel(graph).status().message()),
              HasSubstr("qint8"));
}

TEST(OnnxFileTest, VerificationCanBeLeftToInference) {
  Graph graph;
  graph.AddNode(kOnnxDomain, "Relu", {graph.AddValue("nowhere")});
  const std::string bytes = SerializeModel(graph, {.verify = false}).value();
  EXPECT_TRUE(absl::IsInvalidArgument(ParseModel(bytes).status()));
  const auto lenient = ParseModel(bytes, {.verify = false}).value();
  EXPECT_FALSE(lenient->nodes()[0]->input(0)->is_defined());
}

TEST(SaveTest, AGraphThatWouldNotLoadAgainIsRefused) {
  Graph other;
  Value* foreign = other.AddInput("x", {DT_FLOAT, {1}});
  const auto relu = [](Graph& graph, Value* x) {
    return graph.AddNode(kOnnxDomain, "Relu", {x});
  };
  const std::map<std::string, std::function<void(Graph&, Value*)>> mistakes = {
      {"input 'nowhere' is not defined",
       [&](Graph& graph, Value*) { relu(graph, graph.AddValue("nowhere")); }},
      {"output 'nothing'",
       [](Graph& graph, Value*) {
         graph.AddOutput(graph.AddValue("nothing"));
       }},
      {"no attribute 'axis'",
       [&](Graph& graph, Value* x) {
         relu(graph, x)->SetAttr("axis", AttrValue::OfInt(0));
       }},
      {"input 'B' is missing",
       [](Graph& graph, Value* x) { graph.AddNode(kOnnxDomain, "Add", {x}); }},
      {"cycle",
       [&](Graph& graph, Value* x) {
         Node* node = relu(graph, x);
         node->SetInput(0, node->output());
       }},
      {"'x' belongs to a graph that is not around it",
       [&](Graph& graph, Value*) { relu(graph, foreign); }},
      {"'x' is defined twice",
       [](Graph& graph, Value* x) { graph.MarkInput(x); }},
      {"dim -2 is negative",
       [](Graph& graph, Value*) {
         graph.AddInput("y", {DT_FLOAT, {-2}});
       }},
      {"its op has no name",
       [](Graph& graph, Value* x) { graph.AddNode("local", "", {x}); }},
      {"function 'F': it is defined twice", [](Graph& graph, Value*) {
         graph.AddFunction("local", "F");
         graph.AddFunction("local", "F");
       }}};
  for (const auto& [message, make_mistake] : mistakes) {
    Graph graph;
    make_mistake(graph, graph.AddInput("x", {DT_FLOAT, {1}}));
    for (const char* name : {"refused.onnx", "refused.opforge"}) {
      const std::string path = ScratchPath(name);
      EXPECT_THAT(SaveModel(graph, path).ToString(), HasSubstr(message));
      EXPECT_FALSE(std::filesystem::exists(path));
    }
  }
}

TEST(SaveTest, OnnxRefusesAnOpThatTheListedVersionWouldChange) {
  for (const std::string name : {"Softmax", "Relu"}) {
    Graph graph;
    graph.AddNode(**graph.registry().Find(kOnnxDomain, name, 11),
                  {graph.AddInput("x", {DT_FLOAT, {1, 2, 3}})},
                  {graph.AddValue("y")});
    graph.SetOpset(kOnnxDomain, 21);
    EXPECT_THAT(SerializeModel(graph).status().ToString(),
                HasSubstr(name == "Relu" ? "OK" : "is of version 11"));
  }
}

TEST(SaveTest, TheFolderOfTheBuildIsNeitherShownNorStored) {
  Graph graph;
  graph.AddNode(kOnnxDomain, "Relu", {graph.AddInput("x", {DT_STRING, {1}})},
                {}, 1, {"/home/builder/model.cc", 7});
  EXPECT_THAT(std::string(InferShapes(graph).status().message()),
              testing::StartsWith("model.cc:7: "));
  EXPECT_THAT(
      SerializeModel(graph, {.format = ModelFormat::kNativeText}).value(),
      HasSubstr("source_file: \"model.cc\""));
}

TEST(OnnxFileTest, AGraphOutlivesItsFile) {
  const Tensor weights = Counting(3'000'000);  // Enough to be mapped.
  const std::string path = ScratchPath("outlives.onnx");
  ASSERT_TRUE(SaveModel(*AddingGraph(weights), path).ok());
  const auto graph = LoadModel(path).value();
  std::ofstream(path) << "overwritten";
  std::filesystem::remove(path);
  EXPECT_TRUE(graph->FindValue("w")->LoadConstant().value() == weights);
}

TEST(OnnxFileTest, OnlySmallWeightsOfAStoredModelAreLoaded) {
  for (const int count : {1024, 1025}) {
    const std::string bytes =
        SerializeModel(*AddingGraph(Counting(count))).value();
    const StoredModel model = StoredModel::View(bytes).value();
    const Value& weights = *model.graph().FindValue("w");
    EXPECT_EQ(weights.loaded_constant() != nullptr, count == 1024);
    EXPECT_EQ(weights.LoadConstant().value(), Counting(count));
  }
}

TEST(OnnxFileTest, AChangedByteGivesAnErrorOrAModel) {
  const std::string whole = SerializeModel(*AddingGraph(Counting(3))).value();
  int annotated = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    for (int bit = 0; bit < 8; ++bit) {
      std::string bytes = whole;
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << bit));
      const auto model = StoredModel::View(bytes, {.verify = false});
      if (!model.ok() || !InferShapes(model->graph()).status().ok()) continue;
      const absl::Status again = ParseModel(model->Annotate().value()).status();
      EXPECT_TRUE(again.ok()) << "byte " << at << ": " << again;
      ++annotated;
    }
  }
  EXPECT_GT(annotated, 100);
}

TEST(NpyTest, EveryTruncationIsRefused) {
  const std::string path = ScratchPath("cut.npy");
  ASSERT_TRUE(SaveNpy(Counting(3), path).ok());
  std::ifstream file(path, std::ios::binary);
  const std::string whole(std::istreambuf_iterator<char>(file), {});
  std::filesystem::remove(path);
  EXPECT_EQ(ParseNpy(whole).value(), Counting(3));
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(absl::IsDataLoss(ParseNpy(whole.substr(0, size)).status()))
        << size;
  }
}

}  // namespace
}  // namespace opforge
