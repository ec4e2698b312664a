// Formats reach shape functions of both styles, from wherever they were given.

#include <algorithm>

#include "ge/ge_api.h"
#include "gmock/gmock.h"
#include "graph/kernel.h"
#include "ops_proto/onnx/layout_ops.h"
#include "parser/model_file.h"
#include "register/op_impl_registry.h"
#include "shape_infer/shape_inference.h"
#include "tests/ge/helpers.h"

namespace ge {

#define OPFORGE_IMAGE_OP(name) \
  REG_OP(name).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())

OPFORGE_IMAGE_OP(ClassicPool).OP_END_FACTORY_REG(ClassicPool);
OPFORGE_IMAGE_OP(CurrentPool).OP_END_FACTORY_REG(CurrentPool);
OPFORGE_IMAGE_OP(ToChannelsFirst).OP_END_FACTORY_REG(ToChannelsFirst);
OPFORGE_IMAGE_OP(LabelledPool)
    .ATTR(data_format, String, "NHWC")
    .OP_END_FACTORY_REG(LabelledPool);

namespace {

// Halves the height and the width. Like most such functions, it takes any
// format other than NHWC for NCHW.
std::vector<int64_t> Pooled2x2(std::vector<int64_t> dims, Format format) {
  if (dims == UNKNOWN_RANK) return dims;
  const size_t height = format == FORMAT_NHWC ? 1 : 2;
  for (const size_t axis : {height, height + 1}) {
    if (dims[axis] != UNKNOWN_DIM) dims[axis] /= 2;
  }
  return dims;
}

// It names no format for its output.
IMPLEMT_COMMON_INFERFUNC(ClassicPoolShape) {
  const TensorDesc x = op.GetInputDesc(0);
  const Shape shape(Pooled2x2(x.GetShape().GetDims(), x.GetFormat()));
  return op.UpdateOutputDesc(0, TensorDesc(shape, FORMAT_ND, x.GetDataType()));
}

graphStatus CurrentPoolShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) =
      gert::ShapeOf(Pooled2x2(gert::DimsOf(*context->GetInputShape(0)),
                              context->GetInputDesc(0)->GetOriginFormat()));
  return GRAPH_SUCCESS;
}

IMPLEMT_COMMON_INFERFUNC(ToChannelsFirstShape) {
  TensorDesc desc = op.GetInputDesc(0);
  const std::vector<int64_t> x = desc.GetShape().GetDims();
  if (x != UNKNOWN_RANK) {
    desc.SetShape(Shape({x[0], x[3], x[1], x[2]}));
    desc.SetFormat(FORMAT_NCHW);
  }
  return op.UpdateOutputDesc(0, desc);
}

IMPLEMT_INFERFORMAT_FUNC(LabelledPool, LabelledPoolFormat) {
  if (op.get_attr_data_format() != "NHWC") return GRAPH_FAILED;
  TensorDesc desc = op.get_input_desc_x();
  desc.SetOriginFormat(FORMAT_NHWC);
  op.update_input_desc_x(desc);
  return op.update_output_desc_y(desc);
}

absl::Status FillWithZeros(opforge::KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(opforge::Tensor * y, context.Allocate(0));
  std::fill_n(y->mutable_data(), y->num_bytes(), std::byte{0});
  return absl::OkStatus();
}

COMMON_INFER_FUNC_REG(ClassicPool, ClassicPoolShape);
COMMON_INFER_FUNC_REG(LabelledPool, ClassicPoolShape);
COMMON_INFER_FUNC_REG(ToChannelsFirst, ToChannelsFirstShape);
INFER_FORMAT_FUNC_REG(LabelledPool, LabelledPoolFormat);
IMPL_OP(CurrentPool)
    .InferShape(CurrentPoolShape)
    .InferOutDataTypeSameWithFirstInput();
REG_KERNEL(ClassicPool, opforge::Kernel("zeros", FillWithZeros));
REG_KERNEL(CurrentPool, opforge::Kernel("zeros", FillWithZeros));
REG_KERNEL(ToChannelsFirst, opforge::Kernel("zeros", FillWithZeros));

TensorDesc ImageDesc(Format format) {
  return TensorDesc(Shape({1, 8, 12, 4}), format, DT_INT8);
}

Tensor ImageTensor(Format format) {
  return {ImageDesc(format), std::vector<uint8_t>(size_t{8} * 12 * 4)};
}

op::Data Image(Format format) {
  op::Data image("image");
  image.update_input_desc_x(ImageDesc(format));
  return image;
}

std::string OutputTypeOf(opforge::Graph& graph) {
  EXPECT_EQ(opforge::InferShapes(graph).status(), absl::OkStatus());
  return graph.outputs()[0]->type().ToString();
}

std::string InferredTypeOf(const Operator& end) {
  return OutputTypeOf(*Built(Graph().SetOutputs({end})));
}

// The parameter is the op, one for each style of function.
class PoolFormatTest : public ::testing::TestWithParam<const char*> {
 protected:
  static Operator PoolOf(const Operator& source) {
    return Operator("", GetParam()).SetInput("x", source);
  }
};

INSTANTIATE_TEST_SUITE_P(BothStyles, PoolFormatTest,
                         ::testing::Values("ClassicPool", "CurrentPool"));

TEST_P(PoolFormatTest, ComesFromAnInputOfTheGraph) {
  EXPECT_EQ(InferredTypeOf(PoolOf(Image(FORMAT_NHWC))), "int8[1, 4, 6, 4]");
  EXPECT_EQ(InferredTypeOf(PoolOf(Image(FORMAT_NCHW))), "int8[1, 8, 6, 2]");
}

TEST_P(PoolFormatTest, ComesFromAConstant) {
  const auto image = op::Const().set_attr_value(ImageTensor(FORMAT_NHWC));
  EXPECT_EQ(InferredTypeOf(PoolOf(image)), "int8[1, 4, 6, 4]");
}

TEST_P(PoolFormatTest, ComesFromThePortsOwnDescriptionFirst) {
  Operator pool = PoolOf(Image(FORMAT_NCHW));
  TensorDesc desc;
  desc.SetOriginFormat(FORMAT_NHWC);
  pool.UpdateInputDesc("x", desc);
  EXPECT_EQ(InferredTypeOf(pool), "int8[1, 4, 6, 4]");
}

TEST_P(PoolFormatTest, PassesFromNodeToNode) {
  const auto same =
      opforge::onnx::op::Identity().set_input_input(PoolOf(Image(FORMAT_NHWC)));
  EXPECT_EQ(InferredTypeOf(PoolOf(same)), "int8[1, 2, 3, 4]");
}

TEST_P(PoolFormatTest, FollowsATranspose) {
  const auto moved = opforge::onnx::op::Transpose()
                         .set_input_data(Image(FORMAT_NCHW))
                         .set_attr_perm({0, 2, 3, 1});
  EXPECT_EQ(InferredTypeOf(PoolOf(moved)), "int8[1, 6, 2, 8]");
}

TEST_P(PoolFormatTest, IsWhatAnEarlierShapeFunctionSet) {
  const auto moved = op::ToChannelsFirst().set_input_x(Image(FORMAT_NHWC));
  EXPECT_EQ(InferredTypeOf(PoolOf(moved)), "int8[1, 4, 4, 6]");
}

TEST_P(PoolFormatTest, IsWhatAnEarlierFormatFunctionSet) {
  const auto first = op::LabelledPool().set_input_x(Image(FORMAT_ND));
  EXPECT_EQ(InferredTypeOf(PoolOf(first)), "int8[1, 2, 3, 4]");
}

TEST_P(PoolFormatTest, SurvivesASavedModel) {
  const auto graph = Built(Graph().SetOutputs({PoolOf(Image(FORMAT_NHWC))}));
  for (const char* name : {"pool_format.onnx", "pool_format.opforge"}) {
    const std::string path = ::testing::TempDir() + name;
    ASSERT_EQ(opforge::SaveModel(*graph, path), absl::OkStatus());
    EXPECT_EQ(OutputTypeOf(*opforge::LoadModel(path).value()),
              "int8[1, 4, 6, 4]");
    Graph loaded;
    ASSERT_EQ(loaded.LoadFromFile(path), GRAPH_SUCCESS) << GEGetErrorMsg();
    EXPECT_EQ(OutputTypeOf(*Built(loaded)), "int8[1, 4, 6, 4]");
  }
}

TEST_P(PoolFormatTest, ReachesARunFromADescriptionOrTheFedTensor) {
  for (const Operator& image : {Image(FORMAT_NHWC), op::Data("image")}) {
    Session session;
    std::vector<Tensor> outputs;
    ASSERT_EQ(session.AddGraph(0, Graph().SetOutputs({PoolOf(PoolOf(image))})),
              SUCCESS);
    ASSERT_EQ(session.RunGraph(0, {ImageTensor(FORMAT_NHWC)}, outputs), SUCCESS)
        << GEGetErrorMsg();
    const TensorDesc desc = outputs[0].GetTensorDesc();
    EXPECT_THAT(desc.GetShape().GetDims(), ::testing::ElementsAre(1, 2, 3, 4));
    EXPECT_EQ(desc.GetFormat(), FORMAT_NHWC);
  }
}

TEST_P(PoolFormatTest, ReachesOneOperatorAlone) {
  Operator pool = PoolOf(Image(FORMAT_NHWC));
  ASSERT_EQ(pool.InferShapeAndType(), GRAPH_SUCCESS) << GEGetErrorMsg();
  EXPECT_THAT(pool.GetOutputDesc(0).GetShape().GetDims(),
              ::testing::ElementsAre(1, 4, 6, 4));
  EXPECT_EQ(pool.GetOutputDesc(0).GetFormat(), FORMAT_NHWC);
}

TEST(FormatTest, AFailingFormatFunctionFailsTheBuild) {
  const auto pool = op::LabelledPool("pool")
                        .set_input_x(Image(FORMAT_ND))
                        .set_attr_data_format("WHAT");
  EXPECT_THAT(BuildError(pool),
              ::testing::HasSubstr("its format function failed"));
}

TEST(FormatTest, AFormatThatShowsOnlyInARunIsAnError) {
  const auto moved = op::ToChannelsFirst().set_input_x(op::Data("image"));
  Session session;
  std::vector<Tensor> outputs;
  ASSERT_EQ(session.AddGraph(
                0, Graph().SetOutputs({op::ClassicPool().set_input_x(moved)})),
            SUCCESS);
  EXPECT_EQ(session.RunGraph(0, {ImageTensor(FORMAT_NHWC)}, outputs), FAILED);
  EXPECT_THAT(GEGetErrorMsg(),
              ::testing::HasSubstr("give the output's description"));
}

}  // namespace
}  // namespace ge
