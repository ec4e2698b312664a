// Shape functions as GraphEngine's op libraries write them, on their helpers.

#include <limits>

#include "gmock/gmock.h"
#include "graph/utils/type_utils.h"
#include "infershape_broadcast_util.h"
#include "log/log.h"
#include "op_common/op_host/infershape_reduce_util.h"
#include "platform/platform_info.h"
#include "register/op_impl_registry.h"
#include "testing/matchers.h"
#include "tests/ge/helpers.h"
#include "util/math_util.h"

namespace ge {

#define OPFORGE_BINARY_OP(name, first, second, output) \
  REG_OP(name)                                         \
      .INPUT(first, TensorType::ALL())                 \
      .INPUT(second, TensorType::ALL())                \
      .OUTPUT(output, TensorType::ALL())

OPFORGE_BINARY_OP(Blend, x, z, y).OP_END_FACTORY_REG(Blend);
OPFORGE_BINARY_OP(Collapse, x, axes, y)
    .ATTR(keep_dims, Bool, false)
    .OP_END_FACTORY_REG(Collapse);
OPFORGE_BINARY_OP(Picky, x, z, y).ATTR(how, Int, 0).OP_END_FACTORY_REG(Picky);
// These two redeclare built-in ops, and the next has an equation.
OPFORGE_BINARY_OP(GatherElements, x, index, y)
    .ATTR(dim, Int, 0)
    .OP_END_FACTORY_REG(GatherElements);
OPFORGE_BINARY_OP(SegmentProd, x, segment_ids, y)
    .OP_END_FACTORY_REG(SegmentProd);
OPFORGE_BINARY_OP(Masked, x, mask, y)
    .SHAPE("x[*dims], mask[*dims] -> y[*dims]")
    .OP_END_FACTORY_REG(Masked);

namespace {

using ::opforge::Infers;
using ::opforge::IsRefused;
namespace base = ::Ops::Base;

graphStatus PickyShape(gert::InferShapeContext* context) {
  const gert::Shape* x = context->GetInputShape(0);
  const int64_t how = *context->GetAttrs()->GetInt(0);
  OP_LOGD(context, "never evaluated: %d", *static_cast<volatile int*>(nullptr));
  if (how == 1) OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(2));
  OP_CHECK_IF(how == 2,
              OP_LOGE_FOR_INVALID_SHAPE(context->GetNodeName(), "x",
                                        base::ToString(*x), "[1]"),
              return GRAPH_FAILED);
  if (how == 3) {
    for (int i = 0; i < 1000; ++i) OP_LOGE(context, "row %d is bad.", i / 2);
    return GRAPH_PARAM_INVALID;
  }
  fe::PlatformInfo platform;
  fe::OptionalInfo more;
  const bool has_platform =
      fe::PlatformInfoManager::Instance().GetPlatformInfoWithOutSocVersion(
          platform, more) == GRAPH_SUCCESS;
  if (how == 4 && !has_platform) return GRAPH_FAILED;
  gert::Shape* y = context->GetOutputShape(0);
  if (!base::GetConstIntToShape(context, 1, *y)) return GRAPH_FAILED;
  y->AppendDim(context->GetComputeNodeInfo()->GetIrInputsNum());
  return GRAPH_SUCCESS;
}

graphStatus LikeSecondInput(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(1);
  return GRAPH_SUCCESS;
}

#define OPFORGE_SHAPE_OF(name, function) \
  IMPL_OP(name).InferShape(function).InferOutDataTypeSameWithFirstInput()

OPFORGE_SHAPE_OF(Blend, base::InferShape4Broadcast);
OPFORGE_SHAPE_OF(Collapse, base::InferShape4Reduce);
OPFORGE_SHAPE_OF(Picky, PickyShape);
OPFORGE_SHAPE_OF(GatherElements, LikeSecondInput);
// The built-in rule keeps the last dims of x, so this contradicts it.
OPFORGE_SHAPE_OF(SegmentProd, LikeSecondInput);
OPFORGE_SHAPE_OF(Masked, base::InferShape4Elewise);

TEST(OpLibraryTest, WhatAFailingFunctionLogsIsTheError) {
  const auto picky = [](int how) {
    return Ge("Picky", {"int8[2, 3]", "int32[1] = [7]"}, {{"how", how}});
  };
  EXPECT_THAT(picky(1), IsRefused("its shape function failed: "
                                  "context->GetInputShape(2) is null"));
  EXPECT_THAT(picky(2), IsRefused("x has the shape [2, 3], but needs [1]"));
  EXPECT_THAT(picky(3), IsRefused("failed: row 0 is bad; row 1 is bad;"));
  EXPECT_THAT(picky(3), ::testing::Not(IsRefused("row 8")));
  EXPECT_THAT(picky(4), IsRefused("it asks which accelerator it serves"));
  EXPECT_THAT(picky(0), Infers("int8[7, 2]"));
}

TEST(OpLibraryTest, AnErrorNeverShowsASampleSize) {
  EXPECT_THAT(Ge("Blend", {"int8[n, 2]", "int8[4, 3]"}),
              IsRefused("the shapes [[-1, 2], [4, 3]] do not broadcast"));
}

TEST(OpLibraryTest, ReadsConstantInputs) {
  EXPECT_THAT(Ge("Picky", {"int8[2]", "uint64[2] = [4, 5]"}),
              Infers("int8[4, 5, 2]"));
  EXPECT_THAT(Ge("Picky", {"int8[2]", "int64[2]"}), Infers("int8[...]"));
  EXPECT_THAT(Ge("Picky", {"int8[2]", "int8[1] = [4]"}),
              IsRefused("64-bit integers, not DT_INT8"));
}

TEST(OpLibraryTest, Broadcasts) {
  EXPECT_THAT(Ge("Blend", {"int8[2, 1, 0]", "int8[3, 1]"}),
              Infers("int8[2, 3, 0]"));
  EXPECT_THAT(Ge("Blend", {"int8[]", "int8[n, 3]"}),
              Infers("int8[blend_0, 3]"));
  EXPECT_THAT(Ge("Blend", {"int8[...]", "int8[3]"}), Infers("int8[...]"));
}

TEST(OpLibraryTest, Reduces) {
  const auto collapse = [](const char* axes, bool keep_dims = false) {
    return Ge("Collapse", {"int8[2, 3, 4]", axes},
              {{"keep_dims", opforge::AttrValue::OfBool(keep_dims)}});
  };
  EXPECT_THAT(collapse("int32[2] = [0, -1]"), Infers("int8[3]"));
  EXPECT_THAT(collapse("int64[2] = [1, 1]", true), Infers("int8[2, 1, 4]"));
  EXPECT_THAT(collapse("int64[0]"), Infers("int8[2, 3, 4]"));
  EXPECT_THAT(collapse("int64[1]"), Infers("int8[...]"));
  EXPECT_THAT(collapse("int64[1] = [3]"), IsRefused("[2, 3, 4] has no axis 3"));
}

TEST(OpLibraryTest, DividesAndAligns) {
  EXPECT_EQ(base::CeilDiv(7, 2), 4);
  EXPECT_EQ(base::CeilDiv(-7, 2), -3);
  EXPECT_EQ(base::CeilDiv(7, 0), 7);
  EXPECT_EQ(base::FloorAlign(7, 4), 4);
  EXPECT_EQ(base::CeilAlign(7U, 4U), 8);
  constexpr int kMost = std::numeric_limits<int>::max();
  EXPECT_EQ(base::CeilAlign(kMost - 1, 8), kMost);
}

TEST(OpLibraryTest, NamesTypesAndFormats) {
  EXPECT_EQ(TypeUtils::DataTypeToSerialString(DT_INT64), "DT_INT64");
  EXPECT_EQ(TypeUtils::SerialStringToDataType("DT_BFLOAT16"), DT_BF16);
  EXPECT_EQ(TypeUtils::FormatToSerialString(Format{29}), "FRACTAL_NZ");
  EXPECT_EQ(TypeUtils::SerialStringToFormat("NCL"), 47);
  EXPECT_EQ(TypeUtils::SerialStringToFormat("ABC"), FORMAT_RESERVED);
  EXPECT_EQ(TypeUtils::FormatToSerialString(FORMAT_MAX), "RESERVED");
}

TEST(KeptSymbolsTest, ByAnEquationOrTheBuiltInRule) {
  EXPECT_THAT(Ge("Masked", {"int8[n, 3]", "bool[n, 3]"}), Infers("int8[n, 3]"));
  EXPECT_THAT(Ge("GatherElements", {"int8[rows, 8]", "int64[n, 8]"}),
              Infers("int8[n, 8]"));
}

TEST(KeptSymbolsTest, TheFunctionWinsWhereTheBuiltInRuleDisagrees) {
  EXPECT_THAT(Ge("SegmentProd", {"int8[n, 8]", "int64[n]"}),
              Infers("int8[segmentprod_0]"));
  // The built-in rule refuses inputs of two ranks.
  EXPECT_THAT(Ge("GatherElements", {"int8[8]", "int64[n, 2]"}),
              Infers("int8[gatherelements_0, 2]"));
}

// The ops are in releases/library.cc.
TEST(ReleaseTest, TheNewerOneIsLayeredOverTheOlder) {
  EXPECT_THAT(Ge("Dropped", {"float32[2]"}), Infers("float32[2]"));
  EXPECT_THAT(Ge("Widened", {"int8[2]"}, {{"fast", 1}}), Infers("int8[2]"));
  EXPECT_THAT(Ge("Redone", {"float32[2]", "float32[3, 1]"}),
              Infers("float32[3, 2]"));
}

}  // namespace
}  // namespace ge
