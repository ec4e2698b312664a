// A Dim of one graph, used in another.

#include <memory>

#include "gmock/gmock.h"
#include "graph/dims/dim_table.h"
#include "graph/infer_context.h"
#include "graph/registry.h"
#include "shape_infer/shape_inference.h"

namespace opforge {
namespace {

class ForeignDimsTest : public testing::Test {
 protected:
  std::unique_ptr<Graph> other_ = std::make_unique<Graph>();
  Dim theirs_ = other_->dim_table().Symbol("n");
};

TEST_F(ForeignDimsTest, TypesAreImportedAndOutliveTheirGraph) {
  Graph graph;
  Value* x = graph.AddInput("x", {DT_FLOAT, {theirs_, theirs_ * 2}});
  Value* w = graph.AddInput("w", {DT_FLOAT, {8, 2}});
  const Node* product = graph.AddNode(kOnnxDomain, "MatMul", {x, w});
  const Node* empty = graph.AddNode(
      kOnnxDomain, "Optional", {},
      {{"type", AttrValue::OfValueType({DT_FLOAT, {theirs_ + 1}})}});
  ASSERT_EQ(InferShapes(graph).status(), absl::OkStatus());
  EXPECT_EQ(Prove(Equal(theirs_, 4)), Truth::kUnknown);

  other_.reset();
  ASSERT_EQ(InferShapes(graph).status(), absl::OkStatus());
  EXPECT_EQ(product->output()->type().ToString(), "float32[4, 2]");
  EXPECT_EQ(empty->output()->type().ToString(), "optional<float32[5]>");
}

TEST_F(ForeignDimsTest, AValueOfAnotherGraphIsRefused) {
  Graph graph;
  graph.AddNode(kOnnxDomain, "Relu",
                {other_->AddInput("x", {DT_FLOAT, {theirs_}})});
  EXPECT_THAT(InferShapes(graph).status().ToString(),
              testing::HasSubstr("input 'x' belongs to another graph"));
}

TEST_F(ForeignDimsTest, ARuleThatUsesOneIsRefused) {
  for (const bool mixes : {false, true}) {
    Registry registry(&Registry::Global());
    registry.AddShapeRule(kOnnxDomain, "Relu", [&](InferContext& context) {
      context.SetShape(0, {mixes ? theirs_ + context.shape(0)[0] : theirs_});
      return absl::OkStatus();
    });
    Graph graph("", registry);
    const Dim ours = graph.dim_table().Symbol("m");
    graph.AddNode(kOnnxDomain, "Relu",
                  {graph.AddInput("x", {DT_FLOAT, {ours}})});
    EXPECT_THAT(
        InferShapes(graph).status().ToString(),
        testing::HasSubstr("the rule of Relu uses a dim of another graph"));
  }
}

}  // namespace
}  // namespace opforge
