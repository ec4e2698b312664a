// Cases on which the symbolic and the concrete rules once disagreed.

#include "gmock/gmock.h"
#include "shape_infer/shape_inference.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

TEST(OddInputsTest, AZeroPointOfAMatrixOfUnknownRank) {
  EXPECT_THAT(
      Onnx("MatMulInteger", {"uint8[2, 3]", "int8[...]", "", "int8[1, n]"}),
      Infers("int32[...]"));
}

TEST(OddInputsTest, AScalarAsTheOnlyScale) {
  EXPECT_THAT(Onnx("Resize", {"float32[n]", "", "float32[]"}),
              ::testing::Not(IsRefused("")));
}

TEST(OddInputsTest, ACountOfCodesThatOverflows) {
  EXPECT_THAT(Onnx("Unpack", {"uint32[1]", "int64[] = [9223372036854775807]"},
                   {{"bits", 7}}),
              IsRefused("too large"));
}

TEST(OddInputsTest, AnOperandThatIsLinedUpAtAnAxis) {
  EXPECT_THAT(
      Onnx("Pow",
           {"float32[3, 2] = [1, 2, 3, 4, 5, 6]", "float32[3] = [1, 2, 3]"},
           {{"broadcast", 1}, {"axis", 0}})
          .Version(1),
      Infers("float32[3, 2]"));
}

TEST(OddInputsTest, ExactInferenceLetsAPoolOverhang) {
  Graph graph;
  const Node* pool = graph.AddNode(
      kOnnxDomain, "MaxPool", {AddTestInput(graph, "float32[1, 1, n]")},
      {{"kernel_shape", AttrValue::OfListInt({2})}});
  for (const Requirement& need :
       InferShapes(graph, {.exact = true}).requirements) {
    EXPECT_EQ(need.condition.ToString(), "n - 1 >= 0");
  }
  EXPECT_EQ(pool->output()->type().ToString(), "float32[1, 1, n - 1]");
}

}  // namespace
}  // namespace opforge
