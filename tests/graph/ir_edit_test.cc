// Edits of a graph's inputs, outputs and metadata.

#include "gmock/gmock.h"
#include "graph/ir.h"
#include "gtest/gtest.h"
#include "shape_infer/shape_inference.h"
#include "tests/support/tensors.h"

namespace opforge::ir_edit_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(IrEditTest, ReordersAndRemovesInputsAndOutputs) {
  Graph graph;
  Value* x = graph.AddInput("x", {DT_FLOAT, {2}});
  Value* bias = graph.AddInput("bias", {DT_FLOAT, Shape()});
  bias->SetConstant(Floats({3, 1}, {1, 2, 3}));
  Value* y = graph.AddNode(kOnnxDomain, "Add", {x, bias})->output();
  graph.SetInputs({bias, x});
  graph.SetOutputs({x, y, x});
  EXPECT_THAT(graph.inputs(), ElementsAre(bias, x));
  ShapeInference inference(graph);
  ASSERT_TRUE(inference.Run().status().ok());
  EXPECT_EQ(y->type().ToString(), "float32[...]");

  graph.RemoveOutput(x);
  EXPECT_THAT(graph.outputs(), ElementsAre(y));
  EXPECT_FALSE(x->is_output());
  graph.RemoveInput(bias);
  ASSERT_TRUE(inference.Run().status().ok());
  EXPECT_EQ(y->type().ToString(), "float32[3, 2]");
  graph.RemoveInput(x);
  EXPECT_THAT(inference.Run().status().ToString(), HasSubstr("'x'"));
}

TEST(IrEditTest, MetadataIsNoEditAndCopiesAreIndependent) {
  Graph graph;
  Metadata& original = graph.AddNode("my", "Op", {})->metadata();
  const int64_t revision = graph.revision();
  original.Set("device", "cpu");
  original.Set("layout", "nchw");
  EXPECT_EQ(graph.revision(), revision);
  Metadata copy = graph.Clone()->nodes()[0]->metadata();
  copy.Set("device", "npu");
  copy.Erase("layout");
  EXPECT_EQ(copy.Find("layout"), nullptr);
  EXPECT_EQ(*original.Find("device"), "cpu");
  copy.Inherit(original);
  EXPECT_EQ(copy, Metadata({{"device", "npu"}, {"layout", "nchw"}}));
}

}  // namespace
}  // namespace opforge::ir_edit_test
