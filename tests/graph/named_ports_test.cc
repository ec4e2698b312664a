// Ports by name, and attributes that read as inputs.

#include "gmock/gmock.h"
#include "graph/evaluate.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "graph/registry.h"

namespace opforge {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

class NamedPortsTest : public testing::Test {
 protected:
  // An ONNX node whose inputs are all graph inputs.
  Node& AddOnnx(const char* op, int version, int num_inputs,
                std::vector<Attribute> attrs = {}) {
    graph_.SetOpset(kOnnxDomain, version);
    for (int i = 0; i < num_inputs; ++i) {
      graph_.AddInput(absl::StrCat("in", i), {DT_FLOAT, {2}});
    }
    return *graph_.AddNode(kOnnxDomain, op, graph_.inputs(), std::move(attrs));
  }

  Graph graph_;
};

TEST_F(NamedPortsTest, ANameFollowsItsPortFromVersionToVersion) {
  // Version 11 put `roi` before `scales`.
  const Node& resize = AddOnnx("Resize", 10, 2);
  EXPECT_EQ(resize.input("scales")->name(), "in1");
  EXPECT_FALSE(resize.has_input("roi"));
  EXPECT_EQ(resize.output("Y"), resize.output(0));
}

TEST_F(NamedPortsTest, ARenamedPortAnswersToBothNames) {
  const Node& norm = AddOnnx("BatchNormalization", 9, 5);
  EXPECT_EQ(norm.input("mean")->name(), "in3");
  EXPECT_EQ(norm.input("input_mean")->name(), "in3");
}

TEST_F(NamedPortsTest, APortAfterADynamicOneMovesWithIt) {
  Registry registry;
  registry.Declare(OpSpecBuilder("test", "Op")
                       .Input("parts", "DT_FLOAT", Arity::kDynamic)
                       .Input("last", "DT_FLOAT")
                       .Build()
                       .value());
  Graph graph("", registry);
  for (const char* name : {"a", "b", "c"}) graph.AddInput(name, {DT_FLOAT, {}});
  const Node& node = *graph.AddNode("test", "Op", graph.inputs());
  EXPECT_EQ(node.InputRange("parts").count, 2);
  EXPECT_EQ(node.input(std::string("last"))->name(), "c");
}

TEST_F(NamedPortsTest, AnAttributeReadsAsTheInputThatItBecame) {
  Node& squeeze =
      AddOnnx("Squeeze", 11, 1, {{"axes", AttrValue::OfListInt({0, 2})}});
  const ValueType* data = &graph_.inputs()[0]->type();
  const Tensor* unknown = nullptr;
  const InferContext context(squeeze, {&data, 1}, {&unknown, 1}, {});
  EXPECT_THAT(context.constant_values("axes"), Optional(ElementsAre(0, 2)));
  EXPECT_EQ(context.input("axes").ToString(), "int64[2]");

  squeeze.SetAttr("axes", AttrValue::OfListInt({1}));
  EXPECT_THAT(squeeze.constant("axes")->elements<int64_t>(), ElementsAre(1));
  squeeze.RemoveAttr("axes");
  EXPECT_FALSE(squeeze.has_input("axes"));
  EXPECT_FALSE(context.has_input("axes"));
}

TEST_F(NamedPortsTest, SoDoesItsDefaultAndUnderAnotherName) {
  const Node& pad = AddOnnx("Pad", 10, 1);
  EXPECT_THAT(pad.constant("constant_value")->elements<float>(),
              ElementsAre(0));
}

TEST_F(NamedPortsTest, AnInputsDefaultIsNoConstant) {
  const Node& squeeze = AddOnnx("Squeeze", 13, 2);
  graph_.inputs()[1]->SetConstant(Tensor::Allocate(DT_INT64, {0}).value());
  EXPECT_TRUE(squeeze.has_input("axes"));
  EXPECT_EQ(squeeze.constant("axes"), nullptr);
}

TEST_F(NamedPortsTest, BecameInputMustNameAnInput) {
  EXPECT_THAT(OpSpecBuilder("test", "Op")
                  .Input("axes", "DT_INT64")
                  .OptionalAttr("axes", AttrKind::kListInt)
                  .BecameInput("axis", 2)
                  .Build()
                  .status()
                  .ToString(),
              HasSubstr("BECAME_INPUT names 'axis'"));
}

}  // namespace
}  // namespace opforge
