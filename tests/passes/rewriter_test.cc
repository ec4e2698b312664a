#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/ir/topological_order.h"
#include "graph/registry.h"
#include "graph/verify.h"
#include "gtest/gtest.h"
#include "passes/pass.h"
#include "passes/simplify.h"
#include "testing/matchers.h"
#include "tests/support/tensors.h"

namespace opforge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

void FuseMatMulAdd(Node& add, Rewriter& rewriter) {
  Node* product = MatchFusable(add.input(0), "MatMul");
  if (product == nullptr || product->input(0)->type().shape.rank() != 2) return;
  rewriter.Replace(
      add, rewriter.Add("Gemm",
                        {product->input(0), product->input(1), add.input(1)}));
}

class RewriterTest : public testing::Test {
 protected:
  Value* Apply(const char* op, const std::vector<Value*>& inputs) {
    return graph_.AddNode(kOnnxDomain, op, inputs)->output();
  }
  Value* Product() {
    return Apply("MatMul", {x_, AddTestInput(graph_, "float32[4, 8]")});
  }
  Value* Biased(Value* value) {
    return Apply("Add", {value, AddTestInput(graph_, "float32[8]")});
  }
  Value* LazyWeights(int64_t count) {
    return graph_.AddConstant("", {DT_FLOAT, {count}}, [this, count] {
      ++loads_;
      return Floats({count}, std::vector<float>(count, 2));
    });
  }
  std::vector<std::string> Ops() const {
    std::vector<std::string> ops;
    for (const auto& node : graph_.nodes()) ops.push_back(node->op().name);
    return ops;
  }
  std::string ErrorOf(const Pass& pass) {
    return std::string(RunPasses(graph_, {pass}).status().message());
  }

  Graph graph_;
  Value* x_ = AddTestInput(graph_, "float32[n, 4]");
  int loads_ = 0;
  const Pass fuse_ = {"fuse", {"Add"}, FuseMatMulAdd};
};

TEST_F(RewriterTest, FusesAPatternAndKeepsTheOutput) {
  Value* y = Biased(Product());
  graph_.AddOutput(y);
  const PassReport report = RunPasses(graph_, {fuse_}).value();
  EXPECT_THAT(Ops(), ElementsAre("Gemm"));
  EXPECT_THAT(report.rewrites, ElementsAre(Pair("fuse", 1)));
  EXPECT_EQ(report.nodes_before, 2);
  EXPECT_EQ(report.nodes_after, 1);
  EXPECT_THAT(graph_.outputs(), ElementsAre(y));
  EXPECT_EQ(y->type().ToString(), "float32[n, 8]");
  ASSERT_EQ(x_->uses().size(), 1);
  EXPECT_EQ(x_->uses()[0].node, y->producer());
  EXPECT_EQ(graph_.values().size(), 4);
}

TEST_F(RewriterTest, DoesNotFuseAValueThatOthersNeed) {
  Value* product = Product();
  graph_.AddOutput(Biased(product));
  graph_.AddOutput(product);
  EXPECT_EQ(RunPasses(graph_, {fuse_})->rounds, 1);
  EXPECT_THAT(Ops(), ElementsAre("MatMul", "Add"));
}

TEST_F(RewriterTest, LeavesNodesWithControlEdges) {
  Value* y = Biased(Product());
  y->producer()->AddControlInput(Apply("Relu", {x_})->producer());
  graph_.AddOutput(y);
  ASSERT_TRUE(RunPasses(graph_, {fuse_}).ok());
  EXPECT_THAT(Ops(), ElementsAre("MatMul", "Add", "Relu"));
}

TEST_F(RewriterTest, NewValuesHaveTypesAtOnce) {
  graph_.AddOutput(Apply("Relu", {x_}));
  std::string type;
  const auto rewrite = [&](Node& node, Rewriter& rewriter) {
    Value* turned = rewriter.Add("Transpose", {node.input(0)});
    type = turned->type().ToString();
    rewriter.Replace(node, rewriter.Add("Transpose", {turned}));
  };
  ASSERT_TRUE(RunPasses(graph_, {{"turn", {"Relu"}, rewrite}}).ok());
  EXPECT_EQ(type, "float32[4, n]");
}

TEST_F(RewriterTest, RefusesEditsThatWouldBreakTheGraph) {
  graph_.AddOutput(Apply("Relu", {x_}));
  EXPECT_THAT(
      ErrorOf({"erase",
               {},
               [](Node& node, Rewriter& rewriter) { rewriter.Erase(node); }}),
      HasSubstr("is still in use"));
  EXPECT_THAT(ErrorOf({"self",
                       {},
                       [](Node& node, Rewriter& rewriter) {
                         rewriter.Replace(node, node.output());
                       }}),
              HasSubstr("is not defined without it"));
  EXPECT_THAT(ErrorOf({"retype",
                       {},
                       [](Node& node, Rewriter& rewriter) {
                         rewriter.Replace(node, rewriter.AddIntegers({1}));
                       }}),
              HasSubstr("its replacement is int64[1]"));
  EXPECT_THAT(Ops(), ElementsAre("Relu"));
  EXPECT_TRUE(VerifyStructure(graph_).ok());
  EXPECT_THAT(ErrorOf({"typo",
                       {},
                       [](Node& node, Rewriter& rewriter) {
                         rewriter.Add("Rleu", node.inputs());
                       }}),
              testing::AllOf(HasSubstr("pass 'typo'"), HasSubstr("Rleu")));
}

TEST_F(RewriterTest, StopsAPassThatNeverSettles) {
  graph_.AddOutput(Apply("Relu", {x_}));
  const auto again = [](Node& node, Rewriter& rewriter) {
    rewriter.Replace(node, rewriter.Add("Relu", node.inputs()));
  };
  EXPECT_EQ(
      RunPasses(graph_, {{"again", {}, again}}, {.max_rounds = 3})->rounds, 3);
  EXPECT_THAT(Ops(), ElementsAre("Relu"));
}

TEST_F(RewriterTest, ErasesLongChainsInOneRound) {
  Value* live = x_;
  Value* dead = x_;
  for (int i = 0; i < 50'000; ++i) {
    live = Apply("Identity", {live});
    dead = Apply("Relu", {dead});
  }
  graph_.AddOutput(Apply("Relu", {live}));
  EXPECT_EQ(Simplify(graph_)->rounds, 2);
  EXPECT_THAT(Ops(), ElementsAre("Relu"));
}

TEST_F(RewriterTest, ReadsNoWeightThatItCannotFold) {
  Value* shared = LazyWeights(1 << 20);
  graph_.AddOutput(Apply("Neg", {shared}));
  graph_.AddOutput(Apply("Abs", {shared}));
  graph_.AddOutput(Apply("Shape", {LazyWeights(1 << 20)}));
  // It and its result would be twice the size of all the weights.
  Value* huge = Apply("Neg", {Apply("Identity", {LazyWeights(1 << 26)})});
  graph_.AddOutput(Apply("Add", {huge, AddTestInput(graph_, "float32[1]")}));
  ASSERT_TRUE(Simplify(graph_).ok());
  EXPECT_THAT(Ops(), ElementsAre("Neg", "Abs", "Neg", "Add"));
  EXPECT_EQ(loads_, 0);
}

TEST_F(RewriterTest, AWeightOnDiskIsFoldedWhenItIsLoaded) {
  Value* folded = Apply("Neg", {LazyWeights(1 << 12)});
  Value* sum = Apply("Add", {folded, AddTestInput(graph_, "float32[1]")});
  graph_.AddOutput(sum);
  ASSERT_TRUE(Simplify(graph_).ok());
  EXPECT_THAT(Ops(), ElementsAre("Add"));
  const Value& weight = *sum->producer()->input(0);
  EXPECT_EQ(weight.loaded_constant(), nullptr);
  EXPECT_EQ(weight.LoadConstant()->DoubleAt(7), -2);
}

TEST_F(RewriterTest, ACallerThatRunsTheGraphMayFoldAsTheKernelsDo) {
  const auto cast = [&](Value* input, DataType to) {
    return graph_
        .AddNode(kOnnxDomain, "Cast", {input}, {{"to", AttrValue::OfType(to)}})
        ->output();
  };
  Value* saturated = cast(graph_.AddConstant("", Floats({1}, {300})), DT_UINT8);
  Value* widened = cast(LazyWeights(1 << 12), DT_DOUBLE);
  graph_.AddOutput(saturated);
  graph_.AddOutput(widened);
  ASSERT_TRUE(RunPasses(graph_, {FoldConstantsPass(1 << 20)}).ok());
  EXPECT_THAT(Ops(), ElementsAre("Cast", "Cast"));

  const FoldPolicy freely = {.only_where_runtimes_agree = false,
                             .keep_weights_as_stored = false};
  ASSERT_TRUE(RunPasses(graph_, {FoldConstantsPass(1 << 20, freely)}).ok());
  ASSERT_THAT(Ops(), ElementsAre());
  EXPECT_EQ(saturated->loaded_constant()->IntAt(0), 255);
  EXPECT_EQ(widened->loaded_constant()->DoubleAt(7), 2);
}

TEST_F(RewriterTest, AnInlinedBranchComesBeforeItsUsers) {
  Node& choice =
      *graph_.AddNode(kOnnxDomain, "If", {AddTestInput(graph_, "bool[]")});
  for (const char* name : {"then_branch", "else_branch"}) {
    Graph& branch = choice.AddSubgraph(name);
    branch.AddOutput(branch.AddNode(kOnnxDomain, "Neg", {x_})->output());
  }
  graph_.AddOutput(Apply("Abs", {choice.output()}));
  const auto take = [](Node& node, Rewriter& rewriter) {
    rewriter.Inline(node, *node.subgraph("then_branch"));
  };
  ASSERT_TRUE(RunPasses(graph_, {{"take", {"If"}, take}}).ok());
  EXPECT_THAT(TopologicalOrder(graph_).value(),
              ElementsAre(x_->uses()[0].node, graph_.outputs()[0]->producer()));
}

TEST_F(RewriterTest, RefusesAReplacementOfAnotherShape) {
  graph_.AddOutput(Apply("Relu", {x_}));
  Value* other = AddTestInput(graph_, "float32[m, 4]");
  const auto turn = [](Node& node, Rewriter& rewriter) {
    rewriter.Replace(node, rewriter.Add("Transpose", node.inputs()));
  };
  EXPECT_THAT(ErrorOf({"turn", {"Relu"}, turn}),
              HasSubstr("float32[n, 4], but its replacement is float32[4, n]"));
  const auto swap = [&](Node& node, Rewriter& rewriter) {
    rewriter.Replace(node, other);
  };
  EXPECT_THAT(ErrorOf({"swap", {"Relu"}, swap}),
              HasSubstr("its replacement is float32[m, 4]"));
}

TEST_F(RewriterTest, RefusesAPassThatMisspellsAnOpOrAPort) {
  graph_.AddOutput(Apply("Relu", {x_}));
  EXPECT_THAT(ErrorOf({"fuse", {"Ad"}, FuseMatMulAdd}),
              HasSubstr("pass 'fuse' is for 'Ad'"));
  EXPECT_EQ(ErrorOf({"lower", {"com.unknown::Op"}, FuseMatMulAdd}), "");
  const auto look = [](Node& node, Rewriter&) { node.input("data"); };
  EXPECT_THAT(ErrorOf({"look", {"Relu"}, look}),
              testing::AllOf(HasSubstr("pass 'look'"), HasSubstr("'data'")));
}

TEST(TraitsTest, APureOpNeedsNoKernelToBeMergedOrRemoved) {
  Registry registry(&Registry::Builtin());
  for (const bool pure : {true, false}) {
    OpSpecBuilder spec("npu", pure ? "Scale" : "Log");
    spec.Input("x", "TensorType({DT_FLOAT})")
        .Output("y", "TensorType({DT_FLOAT})");
    if (pure) spec.HasTraits("pure");
    registry.Declare(spec.Build().value());
  }
  Graph graph("", registry);
  Value* x = AddTestInput(graph, "float32[n]");
  for (const char* op : {"Scale", "Log"}) {
    Value* first = graph.AddNode("npu", op, {x})->output();
    Value* second = graph.AddNode("npu", op, {x})->output();
    graph.AddOutput(
        graph.AddNode(kOnnxDomain, "Add", {first, second})->output());
    graph.AddNode("npu", op, {first});
  }
  ASSERT_TRUE(Simplify(graph).ok());
  std::vector<std::string> ops;
  for (const auto& node : graph.nodes()) ops.push_back(node->op().name);
  EXPECT_THAT(ops, ElementsAre("Scale", "Add", "Log", "Log", "Add", "Log"));
}

TEST_F(RewriterTest, SimplifyRunsExtraPasses) {
  graph_.AddOutput(Biased(Apply("Identity", {Product()})));
  ASSERT_TRUE(Simplify(graph_, {.extra_passes = {fuse_}}).ok());
  EXPECT_THAT(Ops(), ElementsAre("Gemm"));
}

}  // namespace
}  // namespace opforge
