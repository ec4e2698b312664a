#include <random>
#include <string>
#include <vector>

#include "graph/dims/dim_table.h"
#include "gtest/gtest.h"
#include "passes/input_dims.h"
#include "shape_infer/run_conditions.h"
#include "shape_infer/shape_inference.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class EngineTest : public testing::Test {
 protected:
  Value* In(const std::string& text) { return AddTestInput(graph_, text); }
  Value* Add(const char* op, const std::vector<Value*>& inputs,
             const std::vector<AttrLiteral>& attrs = {}) {
    return graph_
        .AddNode(kOnnxDomain, op, inputs, {attrs.begin(), attrs.end()}, 1, {})
        ->output();
  }
  std::vector<std::string> Conditions() {
    const InferenceReport report = InferShapes(graph_);
    EXPECT_EQ(report.status(), absl::OkStatus());
    std::vector<std::string> texts;
    for (const RunCondition& condition :
         SummarizeRequirements(graph_, report.requirements)) {
      texts.push_back(condition.text);
    }
    return texts;
  }

  Graph graph_;
};

TEST_F(EngineTest, ALaterFactRefinesEarlierTensors) {
  Value* early = Add("Relu", {In("float32[n, k]")});
  Add("MatMul", {early, In("float32[8, 2]")});
  EXPECT_THAT(Conditions(), ElementsAre("k == 8"));
  EXPECT_EQ(early->type().ToString(), "float32[n, 8]");
}

TEST_F(EngineTest, ASlicedTableLimitsTheLength) {
  Value* rows = Add("Slice", {In("float32[512, 4]"), In("int64[1] = [0]"),
                              In("int64[1] = [seq]")});
  Value* sum = Add("Add", {In("float32[batch, seq, 4]"), rows});
  EXPECT_THAT(Conditions(), ElementsAre("seq <= 512"));
  EXPECT_EQ(sum->type().ToString(), "float32[batch, seq, 4]");
}

TEST_F(EngineTest, AGatheredRangeLimitsTheLength) {
  Value* positions = Add("Range", {In("int64[] = [0]"), In("int64[] = [seq]"),
                                   In("int64[] = [1]")});
  Add("Gather",
      {In("float32[512, 4]"), Add("Add", {positions, In("int64[] = [2]")})});
  EXPECT_THAT(Conditions(), ElementsAre("seq <= 510"));
}

TEST_F(EngineTest, SkipConnectionsGiveOneRemainder) {
  In("float32[height]");
  for (const char* level : {"16", "8", "4", "2", "1"}) {
    const std::string size = std::string("height//") + level;
    Add("Concat",
        {In("float32[" + size + ", 1]"), In("float32[2*(" + size + "//2), 1]")},
        {{"axis", 1}});
  }
  EXPECT_THAT(Conditions(), ElementsAre("height % 32 == 0"));
}

TEST_F(EngineTest, ConditionsOnSeveralSizesAreBalancedAndNotRepeated) {
  Value* x = In("float32[n]");
  Value* k = In("int64[1] = [k]");
  for (int i = 0; i < 2; ++i)
    graph_.AddNode(kOnnxDomain, "TopK", {x, k}, {}, 2);
  EXPECT_THAT(Conditions(), ElementsAre("k <= n"));
}

TEST_F(EngineTest, ASizeFromDataIsOneBoundedSymbol) {
  Value* found = Add("NonZero", {In("bool[n]")});
  Value* other = Add("NonZero", {In("bool[n]")});
  Value* zeros = Add("ConstantOfShape", {Add("Shape", {found})});
  Value* kept = Add("Slice", {found, In("int64[1] = [0]"), In("int64[1] = [n]"),
                              In("int64[1] = [1]")});
  ASSERT_TRUE(InferShapes(graph_).status().ok());
  EXPECT_EQ(zeros->type().ToString(), "float32[1, nonzero_0]");
  EXPECT_EQ(kept->type().ToString(), "int64[1, nonzero_0]");
  EXPECT_EQ(other->type().ToString(), "int64[1, nonzero_1]");
}

TEST_F(EngineTest, IndependentFaultsAreAllReportedWithoutEchoes) {
  Value* weight = In("float32[5, 2]");
  weight->set_name("w");
  Value* bad =
      Add("MatMul", {Add("Relu", {In("float32[n, 4]")}), Add("Neg", {weight})});
  Add("MatMul", {bad, In("float32[7, 7]")});
  Add("Add", {In("float32[2]"), In("int64[2]")});
  const InferenceReport report = InferShapes(graph_);
  ASSERT_EQ(report.diagnostics.size(), 2);
  EXPECT_THAT(report.diagnostics[0].ToString(),
              HasSubstr("dim 0 of B, 5, comes from dim 0 of input 'w'"));
  EXPECT_THAT(report.diagnostics[1].message,
              HasSubstr("is int64, but must be float32"));
}

TEST_F(EngineTest, LikeNodesOnUnknownDataGetSizesOfTheirOwn) {
  Value* first = Add("ConstantOfShape", {Add("Abs", {In("int64[1]")})});
  Value* second = Add("ConstantOfShape", {Add("Abs", {In("int64[1]")})});
  Value* third = Add("ConstantOfShape",
                     {Add("Cast", {In("float32[1]")}, {{"to", DT_INT64}})});
  Value* fourth = Add("ConstantOfShape",
                      {Add("Cast", {In("float32[1]")}, {{"to", DT_INT64}})});
  ASSERT_TRUE(InferShapes(graph_).status().ok());
  EXPECT_NE(first->type().ToString(), second->type().ToString());
  EXPECT_NE(third->type().ToString(), fourth->type().ToString());
}

TEST_F(EngineTest, ARepeatedNodeIsStillChecked) {
  Value* x = In("float32[2, 3]");
  Add("Relu", {x});
  Add("Relu", {x})->DeclareType({DT_FLOAT, {2, 4}});
  Add("Softmax", {x}, {{"axis", 1}});
  Add("Softmax", {x}, {{"axis", 2}});
  const InferenceReport report = InferShapes(graph_);
  ASSERT_EQ(report.diagnostics.size(), 2);
  EXPECT_THAT(report.diagnostics[0].message, HasSubstr("is replaced with"));
  EXPECT_THAT(report.diagnostics[1].message, HasSubstr("out of range"));
}

TEST_F(EngineTest, AnEditInfersOnlyWhatDependsOnIt) {
  Value* x = In("float32[n, 6]");
  Value* turned = Add("Transpose", {x}, {{"perm", {0, 1}}});
  Value* after = Add("Relu", {turned});
  Add("Relu", {Add("Cast", {Add("Size", {after})}, {{"to", DT_FLOAT}})});
  Value* found = Add("NonZero", {x});
  ShapeInference inference(graph_);
  EXPECT_EQ(inference.Run().nodes_inferred, 6);
  EXPECT_EQ(inference.Run().nodes_inferred, 0);
  turned->producer()->SetAttr("perm", AttrValue::OfListInt({1, 0}));
  EXPECT_EQ(inference.Run().nodes_inferred, 3);
  EXPECT_EQ(after->type().ToString(), "float32[6, n]");
  EXPECT_EQ(found->type().ToString(), "int64[2, nonzero_0]");
}

TEST_F(EngineTest, AFactGoesWithItsNode) {
  Value* x = In("float32[n, k]");
  Node* product = Add("MatMul", {x, In("float32[8, 2]")})->producer();
  Value* later = Add("Relu", {x});
  ShapeInference inference(graph_);
  inference.Run();
  EXPECT_EQ(later->type().ToString(), "float32[n, 8]");
  graph_.RemoveNodes({product});
  EXPECT_TRUE(inference.Run().requirements.empty());
  EXPECT_EQ(later->type().ToString(), "float32[n, k]");
}

TEST_F(EngineTest, AnOlderInferenceStartsAfreshAfterANewerOne) {
  Value* x = In("bool[n]");
  Value* first = Add("NonZero", {x});
  Value* second = Add("NonZero", {x});
  ShapeInference older(graph_);
  older.Run();
  graph_.RemoveNodes({first->producer()});
  Value* third = Add("NonZero", {x});
  InferShapes(graph_);
  older.Run();
  EXPECT_EQ(second->type().ToString(), "int64[1, nonzero_0]");
  EXPECT_EQ(third->type().ToString(), "int64[1, nonzero_1]");
}

TEST_F(EngineTest, AnOutputDeclaredWithAnEarlierSymbolIsNoOtherSize) {
  Value* x = In("bool[n]");
  Value* gone = Add("NonZero", {x});
  InferShapes(graph_);
  const ValueType earlier = gone->type();
  graph_.RemoveNodes({gone->producer()});
  InferShapes(graph_);

  Value* first = Add("NonZero", {x});
  Value* second = Add("NonZero", {x});
  second->DeclareType(earlier);
  graph_.AddOutput(second);
  InferShapes(graph_);
  EXPECT_NE(second->type().shape[1], first->type().shape[1]);
}

TEST_F(EngineTest, AnInputDeclaredWithAnEarlierSymbolIsNoOtherSize) {
  Value* x = In("bool[n]");
  Value* other = Add("Unique", {x});
  InferShapes(graph_);
  const ValueType retired = other->type();
  graph_.RemoveNodes({other->producer()});
  InferShapes(graph_);
  Value* input = graph_.AddInput("y", retired);
  other = Add("Unique", {x});
  InferShapes(graph_);
  EXPECT_NE(other->type().shape[0], input->type().shape[0]);
}

TEST_F(EngineTest, AnUnknownOpsStoredSizeMayDifferInEachCall) {
  Graph& body = *graph_.AddFunction("local", "F").body;
  Value* made =
      body.AddNode("local", "Mystery", {body.AddInput("v", {})}, {}, 1)
          ->output();
  made->DeclareType({DT_FLOAT, {graph_.dim_table().Symbol("n")}});
  body.AddOutput(made);
  const auto call = [&](const char* type) {
    return graph_.AddNode("local", "F", {In(type)}, {}, 1)->output();
  };
  Value* joined =
      Add("Concat", {call("float32[a]"), call("float32[b]")}, {{"axis", 0}});
  ASSERT_EQ(InferShapes(graph_).status(), absl::OkStatus());
  EXPECT_EQ(joined->type().ToString(), "float32[mystery_0 + mystery_1]");
}

TEST_F(EngineTest, AnOverflowedSizeMeetsNoRequirement) {
  constexpr char kHuge[] = "float32[1099511627776, 1099511627776";
  Add("Reshape", {In(kHuge + std::string(", 0]")), In("int64[1] = [0]")},
      {{"allowzero", 1}});
  EXPECT_EQ(InferShapes(graph_).status(), absl::OkStatus());
  Add("Reshape", {In(kHuge + std::string("]")), In("int64[1] = [5]")});
  EXPECT_THAT(InferShapes(graph_).status().ToString(),
              HasSubstr("must stay the same, but a size overflows"));
}

TEST_F(EngineTest, OnlyAnEmptyInputFitsAZeroBesideAMinusOne) {
  Add("Reshape", {In("float32[6]"), In("int64[2] = [-1, 0]")},
      {{"allowzero", 1}});
  EXPECT_THAT(InferShapes(graph_, {.exact = true}).status().ToString(),
              HasSubstr("must not be 0"));
}

TEST_F(EngineTest, AxesOfOneNameAreEqualOnlyWhereAnOpForcesIt) {
  Value* x = In("float32[n, n]");
  Value* y = In("float32[n, 4]");
  Add("MatMul", {x, y});
  ASSERT_TRUE(InferShapes(graph_, {.trust_axis_names = false}).status().ok());
  EXPECT_FALSE(Holds(Equal(x->type().shape[0], x->type().shape[1])));
  DimTable& table = graph_.dim_table();
  EXPECT_EQ(table.Resolve(x->type().shape[1]),
            table.Resolve(y->type().shape[0]));
  EXPECT_EQ(x->type().ToString(), "float32[n, n]");
  EXPECT_EQ(x->declared_type()->shape[1], table.Symbol("n"));

  InferShapes(graph_, {.dims = {{"n", 3}}, .trust_axis_names = false});
  EXPECT_EQ(x->type().ToString(), "float32[3, 3]");
}

TEST_F(EngineTest, AStoredShapeNeedNotBeBelieved) {
  Value* made =
      graph_.AddNode("acme", "Twice", {In("float32[n, 4]")})->output();
  made->DeclareType({DT_FLOAT, {1, 4}});
  Value* after = Add("Relu", {made});
  InferShapes(graph_);
  EXPECT_EQ(after->type().ToString(), "float32[1, 4]");
  InferShapes(graph_, {.trust_stored_shapes = false});
  EXPECT_EQ(after->type(), ValueType(DT_FLOAT, Shape()));
}

TEST_F(EngineTest, ADefaultIsAValueOnlyWhereItCannotBeReplaced) {
  Value* target = In("int64[2] = [3, 4]");
  target->DeclareType({DT_INT64, {2}});
  graph_.MarkInput(target);
  const Value* y = Add("Reshape", {In("float32[12]"), target});
  InferShapes(graph_);
  EXPECT_FALSE(y->type().shape[0].is_constant());
  InferShapes(graph_, {.trust_input_defaults = true});
  EXPECT_EQ(y->type().ToString(), "float32[3, 4]");
  graph_.set_lists_constants_as_inputs(true);
  InferShapes(graph_);
  EXPECT_EQ(y->type().ToString(), "float32[3, 4]");
}

TEST_F(EngineTest, AStoredNameThatNoInputHasIsInNoCondition) {
  Value* x = graph_.AddInput("x", {DT_FLOAT, {Dim::Unknown(), 4}});
  Value* made = graph_.AddNode("acme", "Twice", {x})->output();
  made->DeclareType({DT_FLOAT, {graph_.dim_table().Symbol("unk__1"), 4}});
  Value* joined = Add("Concat", {made, x}, {{"axis", 1}});
  Add("MatMul", {In("float32[2, 6]"), joined});
  EXPECT_THAT(Conditions(), ElementsAre("x_0 == 6"));
}

TEST_F(EngineTest, AnUnnamedDimIsNumberedByItsAxis) {
  const Dim unknown = Dim::Unknown();
  graph_.AddInput("y", {DT_FLOAT, {graph_.dim_table().Symbol("x_0")}});
  Value* x = graph_.AddInput("x", {DT_FLOAT, {unknown, 3, unknown}});
  InferShapes(graph_);
  EXPECT_EQ(x->type().ToString(), "float32[x__0, 3, x_2]");
  EXPECT_EQ(DeclareInputSizes(graph_, {{"x_1", 5}}).message(),
            "no input has a dim named 'x_1'; the names are: x_0, x_2, x__0");
  ASSERT_EQ(DeclareInputSizes(graph_, {{"x_2", 5}}), absl::OkStatus());
  EXPECT_EQ(x->declared_type()->ToString(), "float32[?, 3, 5]");
}

TEST_F(EngineTest, AComputedNameCanBeGivenASize) {
  const Value* found = Add("Neg", {Add("NonZero", {In("bool[8]")})});
  EXPECT_TRUE(InferShapes(graph_, {.dims = {{"nonzero_0", 3}}}).status().ok());
  EXPECT_EQ(found->type().ToString(), "int64[1, 3]");
  EXPECT_EQ(
      InferShapes(graph_, {.dims = {{"nonzero_0", 9}}}).status().message(),
      "dim 'nonzero_0' cannot be 9");
  EXPECT_TRUE(InferShapes(graph_, {.dims = {{"other", 3}}}).has_bad_dim_name);
}

// A random graph, and then `num_edits` random rewirings of it.
std::string InferEdited(unsigned seed, int num_edits, bool incrementally) {
  std::mt19937 random(seed);
  Graph graph;
  std::vector<Value*> values;
  for (const char* type :
       {"float32[a, b]", "float32[b, c]", "float32[4, d]", "float32[d, 1]"}) {
    values.push_back(AddTestInput(graph, type));
  }
  const std::vector<const char*> ops = {"Add", "MatMul", "PRelu", "Concat",
                                        "Transpose"};
  for (int i = 0; i < 8; ++i) {
    const std::string op = ops[random() % ops.size()];
    std::vector<Value*> inputs(op == "Transpose" ? 1 : 2);
    for (Value*& input : inputs) input = values[random() % values.size()];
    Node* node = graph.AddNode(kOnnxDomain, op, inputs);
    if (op == "Concat") node->SetAttr("axis", AttrValue::OfInt(0));
    values.push_back(node->output());
  }
  ShapeInference inference(graph);
  for (int i = 0; i < num_edits; ++i) {
    if (incrementally) inference.Run();
    const size_t edited = random() % 8;
    graph.nodes()[edited]->SetInput(0, values[random() % (4 + edited)]);
  }
  if (!inference.Run().status().ok()) return "refused";
  // Expressions may be written differently, as their parts differ in age.
  std::string sizes;
  for (const Value* value : values) {
    for (const Dim dim : value->type().shape.dims()) {
      sizes += dim.is_constant() ? dim.ToString() : "s";
    }
  }
  return sizes;
}

TEST(IncrementalPropertyTest, EditsGiveWhatAFreshInferenceGives) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    ASSERT_EQ(InferEdited(seed, 3, true), InferEdited(seed, 3, false)) << seed;
  }
}

}  // namespace
}  // namespace opforge
