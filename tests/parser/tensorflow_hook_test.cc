#include "parser/tensorflow_hook.h"

#include "gtest/gtest.h"
#include "parser/model_file.h"

namespace opforge {
namespace {

REG_TENSORFLOW_IMPORT_HOOK(Squared, 1, [](TensorFlowNode& node) {
  node.SetOutputs({node.Onnx("Mul", {node.input(0), node.input(0)})});
});

TEST(TensorFlowHookTest, ItsNodesGetTheNameAndTheControlEdges) {
  const auto graph = ParseModel(R"(
    node { name: "y" op: "Squared" input: "x" input: "^first" }
    node { name: "first" op: "NoOp" }
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } })");
  ASSERT_TRUE(graph.ok()) << graph.status();
  ASSERT_EQ((*graph)->outputs().size(), 1U);
  const Node& node = *(*graph)->outputs()[0]->producer();
  EXPECT_EQ(node.Describe(), "node 'y' (Mul)");
  EXPECT_EQ(node.input(1), (*graph)->inputs()[0]);
  ASSERT_EQ(node.control_inputs().size(), 1U);
  EXPECT_EQ(node.control_inputs()[0]->name(), "first");
}

}  // namespace
}  // namespace opforge
