// Shape functions as GraphEngine's users write them, some of them careless
// about unknown dims.

#include <algorithm>

#include "array_ops.h"
#include "ge_api.h"
#include "gmock/gmock.h"
#include "graph.h"
#include "graph/kernel.h"
#include "register/op_impl_registry.h"
#include "tensor.h"
#include "testing/matchers.h"
#include "tests/ge/helpers.h"
#include "types.h"

namespace ge {

#define OPFORGE_TEST_OP(name) \
  REG_OP(name).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::BasicType())

OPFORGE_TEST_OP(Widen).ATTR(by, Int, 3).OP_END_FACTORY_REG(Widen);
OPFORGE_TEST_OP(Same).OP_END_FACTORY_REG(Same);
OPFORGE_TEST_OP(Sum2).INPUT(z, TensorType::ALL()).OP_END_FACTORY_REG(Sum2);
OPFORGE_TEST_OP(Strict).INPUT(z, TensorType::ALL()).OP_END_FACTORY_REG(Strict);
OPFORGE_TEST_OP(Filled).OP_END_FACTORY_REG(Filled);
OPFORGE_TEST_OP(Remolded).OP_END_FACTORY_REG(Remolded);
OPFORGE_TEST_OP(Slack).OP_END_FACTORY_REG(Slack);
OPFORGE_TEST_OP(Grouped).OP_END_FACTORY_REG(Grouped);
OPFORGE_TEST_OP(Chained)
    .INPUT(z, TensorType::ALL())
    .OP_END_FACTORY_REG(Chained);
OPFORGE_TEST_OP(DropOnes).OP_END_FACTORY_REG(DropOnes);
OPFORGE_TEST_OP(Sifted).OP_END_FACTORY_REG(Sifted);

REG_OP(Join)
    .OPTIONAL_INPUT(head, TensorType::ALL())
    .DYNAMIC_INPUT(parts, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(type, Type, DT_INT8)
    .ATTR(tail, ListInt, {7, 8})
    .ATTR(mode, String, "sum")
    .ATTR(keep, ListBool, {false, true})
    .OP_END_FACTORY_REG(Join);

// The built-in one's ports, so that it has a rule to inherit.
REG_OP(GatherNd)
    .INPUT(x, TensorType::ALL())
    .INPUT(indices, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::ALL())
    .OP_END_FACTORY_REG(GatherNd);

IMPLEMT_INFERFUNC(Widen, WidenInfer) {
  TensorDesc desc = op.get_input_desc_x();
  std::vector<int64_t> dims = desc.GetShape().GetDims();
  dims.back() += op.get_attr_by();
  desc.SetShape(Shape(dims));
  return op.update_output_desc_y(desc);
}
IMPLEMT_VERIFIER(Widen, WidenVerify) {
  return op.get_attr_by() == 0 ? GRAPH_PARAM_INVALID : GRAPH_SUCCESS;
}
INFER_FUNC_REG(Widen, WidenInfer);
VERIFY_FUNC_REG(Widen, WidenVerify);
REG_KERNEL(Widen, opforge::Kernel("zeros", [](opforge::KernelContext& context) {
             OPFORGE_ASSIGN_OR_RETURN(opforge::Tensor * y, context.Allocate(0));
             std::fill_n(y->mutable_data(), y->num_bytes(), std::byte{0});
             return absl::OkStatus();
           }));

COMMON_INFER_FUNC_REG(Same, ELMTWISE_INFER_SHAPEANDTYPE("x", "y"));
COMMON_INFER_FUNC_REG(Sum2, BROADCAST_INFER("x", "z", "y"));

IMPLEMT_COMMON_INFERFUNC(StrictInfer) {
  const TensorDesc x = op.GetInputDescByName("x");
  if (x.GetShape().GetDims() != op.GetInputDesc(1).GetShape().GetDims()) {
    return GRAPH_FAILED;
  }
  return op.UpdateOutputDesc("y", x);
}
COMMON_INFER_FUNC_REG(Strict, StrictInfer);

IMPLEMT_COMMON_INFERFUNC(FilledInfer) {
  Tensor shape;
  const std::vector<int64_t> dims =
      op.GetInputConstData("x", shape) == GRAPH_SUCCESS
          ? ElementsOf<int64_t>(shape)
          : UNKNOWN_SHAPE;
  return op.UpdateOutputDesc("y", TensorDesc(Shape(dims)));
}
COMMON_INFER_FUNC_REG(Filled, FilledInfer);

IMPLEMT_VERIFIER(GatherNd, GatherNdVerify) {
  return op.get_input_desc_x().GetDataType() == DT_BOOL ? GRAPH_FAILED
                                                        : GRAPH_SUCCESS;
}
VERIFY_FUNC_REG(GatherNd, GatherNdVerify);

}  // namespace ge

namespace ops {
namespace {

ge::graphStatus JoinShape(gert::InferShapeContext* context) {
  const gert::RuntimeAttrs* attrs = context->GetAttrs();
  if (std::string(attrs->GetStr(2)) != "sum") return ge::GRAPH_FAILED;
  int64_t total = 0;
  for (size_t i = 0; context->GetDynamicInputShape(1, i) != nullptr; ++i) {
    total += context->GetDynamicInputShape(1, i)->GetDim(0);
  }
  gert::Shape* y = context->GetOutputShape(0);
  y->AppendDim(total).AppendDim(context->GetInputShape(0)->GetShapeSize());
  y->AppendDim(context->GetOptionalInputShape(0) == nullptr ? 0 : 1);
  const auto* keep =
      attrs->GetAttrPointer<gert::TypedContinuousVector<bool>>(3);
  for (size_t i = 0; i < attrs->GetListInt(1)->GetSize(); ++i) {
    if (keep->GetData()[i]) y->AppendDim(attrs->GetListInt(1)->GetData()[i]);
  }
  y->AppendDim(*attrs->GetInt(4));
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus JoinType(gert::InferDataTypeContext* context) {
  const auto* type = context->GetAttrs()->GetAttrPointer<int64_t>(0);
  return context->SetOutputDataType(0, static_cast<ge::DataType>(*type));
}

// It counts on InputsDataDependency, and does not test for null.
ge::graphStatus RemoldedShape(gert::InferShapeContext* context) {
  const gert::Tensor* shape = context->GetInputTensor(0);
  const auto* dims = shape->GetData<int64_t>();
  gert::Shape* y = context->GetOutputShape(0);
  for (int64_t i = 0; i < shape->GetShapeSize(); ++i) y->SetDim(i, dims[i]);
  y->SetDimNum(shape->GetShapeSize());
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus SlackShape(gert::InferShapeContext* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  *context->GetOutputShape(0) = {std::abs(x[0] - x[1]),
                                 std::max<int64_t>(x[0], 1000), 2};
  return ge::GRAPH_SUCCESS;
}

// Correct: it leaves -1 alone, and is only ever given 16 channels or more.
ge::graphStatus GroupedShape(gert::InferShapeContext* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  if (x[1] != -1 && x[1] > 16 && x[1] % 16 != 0) return ge::GRAPH_FAILED;
  const bool is_known = x[0] != -1 && x[1] != -1;
  *context->GetOutputShape(0) = {is_known ? x[0] / (x[1] / 16) : -1, 16};
  return ge::GRAPH_SUCCESS;
}

// A matrix product that compares -1 as if it were a size.
ge::graphStatus ChainedShape(gert::InferShapeContext* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  const gert::Shape& z = *context->GetInputShape(1);
  *context->GetOutputShape(0) = {x[0], z[1]};
  return x[1] == z[0] ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus DropOnesShape(gert::InferShapeContext* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  gert::Shape* y = context->GetOutputShape(0);
  for (size_t i = 0; i < x.GetDimNum(); ++i) {
    if (x[i] > 1) y->AppendDim(x[i]);
  }
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus SiftedRange(gert::InferShapeRangeContext* context) {
  *context->GetOutputShapeRange(0)->GetMax() =
      *context->GetInputShapeRange(0)->GetMax();
  return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(Join).InferShape(JoinShape).PrivateAttr("extra", int64_t{9});
IMPL_OP(Join).InferDataType(JoinType);
IMPL_OP_INFERSHAPE(Remolded)
    .InferShape(RemoldedShape)
    .InputsDataDependency({0})
    .InferOutDataTypeSameWithFirstInput();
IMPL_OP(Slack).InferShape(SlackShape).InferOutDataTypeSameWithFirstInput();
IMPL_OP(Grouped).InferShape(GroupedShape).InferOutDataTypeSameWithFirstInput();
IMPL_OP(Chained).InferShape(ChainedShape).InferOutDataTypeSameWithFirstInput();
IMPL_OP(DropOnes)
    .InferShape(DropOnesShape)
    .InferOutDataTypeSameWithFirstInput();
IMPL_OP(Sifted)
    .InferShape(DropOnesShape)
    .InferShapeRange(SiftedRange)
    .OutputShapeDependOnCompute({0})
    .InferOutDataTypeSameWithFirstInput();

}  // namespace
}  // namespace ops

namespace ge {
namespace {

using opforge::Infers;
using opforge::IsRefused;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(ClassicFunctionTest, InfersAndVerifies) {
  EXPECT_THAT(Ge("Widen", {"int8[2, 4]"}), Infers("int8[2, 7]"));
  EXPECT_THAT(Ge("Widen", {"int8[4]"}, {{"by", 1}}), Infers("int8[5]"));
  EXPECT_THAT(Ge("Widen", {"int8[n]"}, {{"by", 0}}),
              IsRefused("its verifier failed with code 50331649"));
  EXPECT_THAT(Ge("Widen", {"int8[4]"}, {{"by", -9}}),
              IsRefused("the shape [-5]"));
  EXPECT_THAT(Ge("Widen", {"bool[4]"}), IsRefused("makes output y bool"));
}

TEST(ClassicFunctionTest, ReadyMadeRules) {
  EXPECT_THAT(Ge("Same", {"int8[n, 3]"}), Infers("int8[same_0, 3]"));
  EXPECT_THAT(Ge("Same", {"int8[n]"}), Infers("int8[same_0]"));
  EXPECT_THAT(Ge("Same", {"int8[]"}), Infers("int8[]"));
  EXPECT_THAT(Ge("Sum2", {"int8[2, 1, n]", "int8[3, 5]"}),
              Infers("int8[2, 3, sum2_0]"));
  EXPECT_THAT(Ge("Sum2", {"int8[n]", "int8[1]"}), Infers("int8[sum2_0]"));
  EXPECT_THAT(Ge("Sum2", {"int8[2]", "int8[3]"}),
              IsRefused("its shape function failed"));
}

TEST(ClassicFunctionTest, ReadsConstants) {
  EXPECT_THAT(Ge("Filled", {"int64[2] = [4, 5]"}), Infers("float32[4, 5]"));
  EXPECT_THAT(Ge("Filled", {"int64[2]"}), Infers("float32[...]"));
}

TEST(ClassicFunctionTest, AVerifierAloneKeepsTheBuiltInRule) {
  EXPECT_THAT(Ge("GatherNd", {"int8[n, 4]", "int64[k, 1]"}),
              Infers("int8[k, 4]"));
  EXPECT_THAT(Ge("GatherNd", {"bool[n, 4]", "int64[k, 1]"}),
              IsRefused("its verifier failed"));
}

TEST(CurrentFunctionTest, SeesPortsAndAttributesByPosition) {
  EXPECT_THAT(Ge("Join", {"", "bool[2]", "bool[3]"}),
              Infers("int8[5, 2, 0, 8, 9]"));
  EXPECT_THAT(Ge("Join", {"bool[4, 5]", "bool[3]"}, {{"type", DT_FLOAT}}),
              Infers("float32[3, 20, 1, 8, 9]"));
  EXPECT_THAT(Ge("Join", {"", "bool[2]"}, {{"mode", "max"}}),
              IsRefused("failed"));
}

TEST(CurrentFunctionTest, MissingElementsAreNoFault) {
  EXPECT_THAT(Ge("Remolded", {"int64[2] = [4, 5]"}), Infers("int64[4, 5]"));
  EXPECT_THAT(Ge("Remolded", {"int64[2]"}), Infers("int64[...]"));
}

TEST(CurrentFunctionTest, SizesThatDependOnComputeAreUnknown) {
  EXPECT_THAT(Ge("Sifted", {"int8[2, 3]"}), Infers("int8[sifted_0, sifted_1]"));
}

TEST(CarelessFunctionTest, ArithmeticOnAnUnknownDimIsNotBelieved) {
  EXPECT_THAT(Ge("Widen", {"int8[2, n]"}), Infers("int8[2, widen_0]"));
  EXPECT_THAT(Ge("Widen", {"int8[...]"}), Infers("int8[...]"));
  EXPECT_THAT(Ge("Slack", {"int8[m, n]"}), Infers("int8[slack_0, slack_1, 2]"));
  EXPECT_THAT(Ge("Slack", {"int8[n, n]"}), Infers("int8[0, slack_0, 2]"));
  EXPECT_THAT(Ge("DropOnes", {"int8[n, 1, 3]"}), Infers("int8[...]"));
}

TEST(CarelessFunctionTest, RefusingAnUnknownDimIsNoFault) {
  EXPECT_THAT(Ge("Strict", {"int8[n]", "int8[3]"}), Infers("int8[...]"));
  EXPECT_THAT(Ge("Strict", {"int8[n, 2]", "int8[n, 3]"}), IsRefused("failed"));
  EXPECT_THAT(Ge("Strict", {"int8[m, n]", "int8[2, 3]"}), Infers("int8[...]"));
  EXPECT_THAT(Ge("Chained", {"int8[2, k]", "int8[3, 3]"}), Infers("int8[...]"));
  EXPECT_THAT(Ge("Chained", {"int8[n, 2]", "int8[3, 4]"}), IsRefused("failed"));
}

TEST(CarefulFunctionTest, SurvivesTheSamples) {
  EXPECT_THAT(Ge("Grouped", {"int8[8, 64]"}), Infers("int8[2, 16]"));
  EXPECT_THAT(Ge("Grouped", {"int8[8, c]"}), Infers("int8[grouped_0, 16]"));
  EXPECT_THAT(Ge("Grouped", {"int8[n, c]"}), Infers("int8[grouped_0, 16]"));
  EXPECT_THAT(Ge("Grouped", {"int8[n, 40]"}), IsRefused("failed"));
}

TEST(ShapeFunctionTest, SizesTheOutputsOfEachRun) {
  const auto widen = op::Widen().set_input_x(Input("x", {-1}, DT_INT64));
  Session session;
  ASSERT_EQ(session.AddGraph(0, Graph().SetOutputs({widen})), SUCCESS)
      << GEGetErrorMsg();
  std::vector<Tensor> outputs;
  for (const size_t size : {1, 4}) {
    ASSERT_EQ(
        session.RunGraph(0, {Int64Vector(std::vector<int64_t>(size))}, outputs),
        SUCCESS);
    EXPECT_EQ(outputs[0].GetTensorDesc().GetShape().GetShapeSize(), size + 3);
  }
}

TEST(ShapeFunctionTest, RunsOnOneOperator) {
  op::Widen widen;
  widen.update_input_desc_x(TensorDesc(Shape({-1, 4}), FORMAT_ND, DT_INT8));
  ASSERT_EQ(widen.InferShapeAndType(), GRAPH_SUCCESS) << GEGetErrorMsg();
  EXPECT_THAT(widen.get_output_desc_y().GetShape().GetDims(),
              ElementsAre(-1, 7));
  EXPECT_EQ(widen.get_output_desc_y().GetDataType(), DT_INT8);
  EXPECT_EQ(widen.set_attr_by(1).VerifyAllAttr(), GRAPH_SUCCESS);
  EXPECT_EQ(widen.set_attr_by(0).VerifyAllAttr(), GRAPH_FAILED);
  EXPECT_THAT(GEGetErrorMsg(), HasSubstr("its verifier failed"));
}

}  // namespace
}  // namespace ge
