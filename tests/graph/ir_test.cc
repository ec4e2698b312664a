#include "graph/ir.h"

#include <array>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/topological_order.h"
#include "graph/tensors/half.h"
#include "graph/verify.h"
#include "gtest/gtest.h"
#include "tests/support/tensors.h"

namespace opforge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Node* AddIdentity(Graph& graph, Value* input) {
  return graph.AddNode(kOnnxDomain, "Identity", {input});
}

TEST(IrTest, EditsKeepUseLists) {
  Graph graph;
  Value* x = graph.AddInput("x", {});
  Value* y = graph.AddInput("y", {});
  Node* sum = graph.AddNode(kOnnxDomain, "Sum", {x, x, y, x});
  graph.AddOutput(x);
  sum->SetInput(0, y);
  EXPECT_EQ(x->uses().size(), 2);
  Graph::ReplaceAllUses(x, y);
  EXPECT_THAT(sum->inputs(), ElementsAre(y, y, y, y));
  EXPECT_THAT(graph.outputs(), ElementsAre(y));
  EXPECT_TRUE(x->uses().empty() && !x->is_output());
  for (const Use& use : y->uses()) EXPECT_EQ(use.node->input(use.index), y);

  Value* total = sum->output();
  graph.RemoveNodes({sum});
  EXPECT_TRUE(y->uses().empty());
  EXPECT_FALSE(total->is_defined());
}

TEST(IrTest, NamesAreGeneratedAndPlacesKept) {
  Graph graph;
  Value* x = graph.AddInput("x", {});
  const Node* first = AddIdentity(graph, x);
  const Node* second = AddIdentity(graph, x);
  EXPECT_NE(first->name(), second->name());
  EXPECT_EQ(graph.FindNode(second->name()), second);
  EXPECT_THAT(first->location().ToString(), HasSubstr("ir_test.cc:"));
}

TEST(IrTest, OrderFollowsCapturesAndControlEdges) {
  Graph graph;
  Value* x = graph.AddInput("x", {});
  Node* branching = graph.AddNode(kOnnxDomain, "If", {x});
  Node* captured = AddIdentity(graph, x);
  Node* before = AddIdentity(graph, x);
  Graph& branch = branching->AddSubgraph("then_branch");
  branch.AddOutput(AddIdentity(branch, captured->output())->output());
  captured->AddControlInput(before);
  EXPECT_THAT(TopologicalOrder(graph).value(),
              ElementsAre(before, captured, branching));

  graph.RemoveNodes({branching, before});
  EXPECT_TRUE(captured->output()->uses().empty());
  EXPECT_TRUE(captured->control_inputs().empty());
}

TEST(IrTest, ACycleIsNamed) {
  Graph graph;
  Node* first = AddIdentity(graph, graph.AddInput("x", {}));
  Node* second = AddIdentity(graph, first->output());
  first->SetInput(0, second->output());
  EXPECT_EQ(
      VerifyStructure(graph).message(),
      "the graph has a cycle: 'Identity#0' -> 'Identity#1' -> 'Identity#0'");
}

TEST(IrTest, ALongBackwardChainNeedsNoRecursion) {
  constexpr int kLength = 300000;
  Graph graph;
  const Op& identity = graph.FindOp(kOnnxDomain, "Identity");
  Value* output = graph.AddValue("");
  for (int i = 0; i < kLength; ++i) {
    Value* input = graph.AddValue("");
    graph.AddNode(identity, {input}, {output});
    output = input;
  }
  const std::vector<Node*> order = TopologicalOrder(graph).value();
  ASSERT_EQ(order.size(), kLength);
  EXPECT_EQ(order.front(), graph.nodes().back().get());
}

TEST(CloneTest, ItIsWholeAndOutlivesTheOriginal) {
  auto graph = std::make_unique<Graph>("model");
  graph->SetOpset(kOnnxDomain, 13);
  const Dim a = graph->dim_table().Symbol("a");
  const Dim b = graph->dim_table().Symbol("b");
  Value* x = graph->AddInput("x", {DT_FLOAT, {b, FloorDiv(a + b, 2)}});
  graph->RemoveNodes({AddIdentity(*graph, x)});
  const Tensor weights = Floats({2}, {1, 2});
  Node* call = graph->AddNode("local", "F", {graph->AddConstant("w", weights)});
  call->SetAttr("type", AttrValue::OfValueType({DT_FLOAT, {a}}));
  Node* branching = graph->AddNode(kOnnxDomain, "If", {x});
  branching->AddControlInput(call);
  Graph& branch = branching->AddSubgraph("then_branch");
  branch.set_name("yes");
  branch.AddOutput(AddIdentity(branch, x)->output());
  graph->AddOutput(branching->output());
  Graph& body = *graph->AddFunction("local", "F").body;
  body.SetOpset(kOnnxDomain, 11);
  body.AddOutput(body.AddInput("v", {}));
  const std::string printed = x->type().ToString();
  const int value_id_limit = graph->value_id_limit();

  const std::unique_ptr<Graph> copy = graph->Clone();
  EXPECT_EQ(x->uses().size(), 2);
  graph.reset();

  EXPECT_EQ(copy->name(), "model");
  EXPECT_EQ(copy->opsets().at(kOnnxDomain), 13);
  EXPECT_EQ(copy->value_id_limit(), value_id_limit);
  x = copy->inputs()[0];
  EXPECT_EQ(x->type().ToString(), printed);
  const DimTable& table = copy->dim_table();
  EXPECT_EQ(x->declared_type()->shape[1],
            FloorDiv(table.FindSymbol("a") + table.FindSymbol("b"), 2));
  call = copy->FindNode("F#1");
  ASSERT_NE(call, nullptr);
  EXPECT_EQ(call->input(0)->loaded_constant()->data(), weights.data());
  EXPECT_EQ(call->attr("type").AsValueType().shape[0], table.FindSymbol("a"));
  branching = copy->outputs()[0]->producer();
  EXPECT_THAT(branching->control_inputs(), ElementsAre(call));
  EXPECT_EQ(branching->subgraph("then_branch")->name(), "yes");
  EXPECT_EQ(branching->subgraph("then_branch")->nodes()[0]->input(0), x);
  const Graph& copied_body = *copy->FindFunction("local", "F")->body;
  EXPECT_EQ(copied_body.opsets().at(kOnnxDomain), 11);
  EXPECT_EQ(copied_body.outputs()[0], copied_body.inputs()[0]);
}

TEST(TensorTest, BadSizesAreRefused) {
  const auto message = [](const Sizes& dims) {
    return std::string(Tensor::Allocate(DT_FLOAT, dims).status().message());
  };
  EXPECT_THAT(message({2, -1}), HasSubstr("negative"));
  EXPECT_THAT(message({int64_t{1} << 40, int64_t{1} << 40, 0}),
              HasSubstr("overflows"));
  EXPECT_THAT(message(Sizes(65, 1)), HasSubstr("limit of 64"));
  const std::array<float, 2> two = {1, 2};
  EXPECT_THAT(
      std::string(
          Tensor::Copy(DT_FLOAT, {3}, two.data(), 8).status().message()),
      HasSubstr("takes 12 bytes, but 8"));
}

TEST(TensorTest, OnlyAnUnsharedBufferIsExclusive) {
  const Tensor owned = Floats({2}, {1, 2});
  EXPECT_TRUE(owned.is_exclusive());
  EXPECT_FALSE(Tensor::View(DT_FLOAT, {2}, owned.data())->is_exclusive());
  const Tensor row = owned.Reshaped({1, 2}).value();
  EXPECT_FALSE(owned.is_exclusive());
  EXPECT_EQ(row.data(), owned.data());
}

TEST(HalfTest, EveryValueRoundTripsAndTiesGoToEven) {
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    const float value = std::ldexp(
        static_cast<float>((bits & 0x3ff) + (exponent > 0 ? 1024 : 0)),
        std::max(exponent, 1) - 25);
    ASSERT_EQ(Float16{bits}.ToFloat(), value);
    ASSERT_EQ(Float16::From(-value).bits, bits | 0x8000);
    const float tie = value + std::ldexp(0.5F, std::max(exponent, 1) - 25);
    ASSERT_EQ(Float16::From(tie).bits, bits + (bits & 1));
  }
  EXPECT_EQ(BFloat16::From(257).ToFloat(), 256);
  EXPECT_EQ(BFloat16::From(259).ToFloat(), 260);
  EXPECT_TRUE(
      std::isnan(BFloat16::From(std::bit_cast<float>(0x7f800001)).ToFloat()));
}

}  // namespace
}  // namespace opforge
