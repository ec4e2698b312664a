// Ops that are declared with OpDef, alone and beside a REG_OP.

#include <string>

#include "gmock/gmock.h"
#include "graph/registry.h"
#include "register/op_def_registry.h"
#include "testing/matchers.h"

namespace ops {
namespace {

using enum ge::DataType;

ge::graphStatus ShapeOfFirstInput(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus TypeInFirstAttr(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(
      0, static_cast<ge::DataType>(*context->GetAttrs()->GetInt(0)));
}

struct Rescale : OpDef {
  explicit Rescale(const char* name) : OpDef(name) {
    Input("x")
        .ParamType(REQUIRED)
        .DataType({DT_FLOAT, DT_INT8, DT_INT8})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_NCHW})
        .AutoContiguous();
    Input("scale").ParamType(OPTIONAL).DataType(
        {DT_FLOAT, DT_FLOAT16, DT_FLOAT16});
    Output("y").DataType({DT_FLOAT, DT_INT32, DT_INT32});
    Attr("axes").AttrType(OPTIONAL).ListInt({1, 2});
    Attr("mode").AttrType(OPTIONAL).String("round");
    Comment(CommentSection::BRIEF, "Scales x.");
    SetInferShape(ShapeOfFirstInput);
    OpAICoreConfig newer;
    newer.Input("x").DataType({DT_BF16, DT_INT8, DT_INT8});
    newer.Input("bias").DataType({DT_FLOAT, DT_INT32, DT_INT32});
    newer.DynamicRankSupportFlag(true).ExtendCfgInfo("key", "value");
    AICore().AddConfig("old").AddConfig("new", newer);
  }
};
OP_ADD(Rescale);

struct Recast : OpDef {
  explicit Recast(const char* name) : OpDef(name) {
    Input("x").DataType({DT_FLOAT, DT_FLOAT, DT_INT8});
    Output("y").DataType({DT_INT32, DT_INT64, DT_BOOL});
    Attr("to").Int();
    SetInferShape(ShapeOfFirstInput).SetInferDataType(TypeInFirstAttr);
  }
};
OP_ADD(Recast);

struct Mingle : OpDef {
  explicit Mingle(const char* name) : OpDef(name) {
    Input("a").DataTypeList({DT_FLOAT, DT_INT32});
    Input("b").Follow("a");
    Input("picks").ParamType(DYNAMIC).DataType({DT_BOOL, DT_UINT8});
    Output("y").Follow("a");
  }
};
OP_ADD(Mingle);

struct Lopsided : OpDef {
  explicit Lopsided(const char* name) : OpDef(name) {
    Input("x").DataType({DT_FLOAT, DT_INT32});
    Output("y").DataType({DT_FLOAT});
  }
};
OP_ADD(Lopsided);

// Thrice is declared for two devices here, and with REG_OP below.
namespace core {
struct Thrice : OpDef {
  explicit Thrice(const char* name) : OpDef(name) {
    Input("self").DataType({DT_FLOAT, DT_BF16});
    Input("index").DataType({DT_INT32, DT_INT32});
    Output("out").DataType({DT_FLOAT, DT_BF16});
    Attr("tile").Int();
    SetInferShape(ShapeOfFirstInput).AICore().AddConfig("chip");
  }
};
OP_ADD(Thrice);
}  // namespace core

namespace cpu {
struct Thrice : OpDef {
  explicit Thrice(const char* name) : OpDef(name) {
    Input("x").DataType({DT_FLOAT, DT_DOUBLE, DT_INT8});
    Input("index").DataType({DT_INT16, DT_INT64});
    Output("y").DataType({DT_FLOAT, DT_DOUBLE, DT_INT8});
    AICPU().UserDefined(true);
  }
};
OP_ADD(Thrice);
}  // namespace cpu

// Like an index depth, the last dim of the second input must be small.
template <int64_t kLeast>
ge::graphStatus ShapePastDepth(gert::InferShapeContext* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  const int64_t depth = context->GetInputShape(1)->GetDim(0);
  const auto rank = static_cast<int64_t>(x.GetDimNum());
  if (depth < kLeast || depth > rank) return ge::GRAPH_FAILED;
  context->GetOutputShape(0)->SetDimNum(rank - depth);
  return ge::GRAPH_SUCCESS;
}

struct Peel : OpDef {
  explicit Peel(const char* name) : OpDef(name) {
    Input("x").DataType({DT_FLOAT});
    Input("indices").DataType({DT_INT64});
    Output("y").DataType({DT_FLOAT});
    SetInferShape(ShapePastDepth<-1>);
  }
};
OP_ADD(Peel);
IMPL_OP(TensorScatterSub).InferShape(ShapePastDepth<0>);

// The built-in one's ports, so that it has a rule and kernels to inherit.
struct TensorScatterAdd : OpDef {
  explicit TensorScatterAdd(const char* name) : OpDef(name) {
    Input("x").DataType({DT_FLOAT, DT_INT8});
    Input("indices").DataType({DT_INT32, DT_INT64});
    Input("updates").To("x");
    Output("y").DataType({DT_FLOAT, DT_INT8});
  }
};
OP_ADD(TensorScatterAdd);

}  // namespace
}  // namespace ops

namespace ge {

REG_OP(Thrice)
    .INPUT(x, "T")
    .INPUT(index, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(mask, TensorType({DT_BOOL}))
    .OUTPUT(y, "T")
    .DATATYPE(T, TensorType({DT_FLOAT}))
    .ATTR(axis, Int, 0)
    .OP_END_FACTORY_REG(Thrice);

}  // namespace ge

namespace opforge {
namespace {

const Op& DefinedOp(const char* name) {
  return *Registry::Global().Find("ge", name).value();
}

TEST(OpDefTest, PortsAndAttributesBecomeASpec) {
  const Op& op = DefinedOp("Rescale");
  EXPECT_EQ(op.spec->doc, "Scales x.");
  EXPECT_EQ(op.inputs[1].arity, Arity::kOptional);
  EXPECT_EQ(op.FindAttr("axes")->default_value, AttrValue::OfListInt({1, 2}));
  EXPECT_EQ(op.FindAttr("mode")->default_value.AsString(), "round");
  EXPECT_TRUE(DefinedOp("Recast").FindAttr("to")->required);
  // Only one chip has this input.
  EXPECT_EQ(op.inputs[2].arity, Arity::kOptional);
  // Each chip has two columns that differ only in their format.
  EXPECT_EQ(op.num_columns, 4);
}

TEST(OpDefTest, TypesMustStandInOneColumnOfSomeChip) {
  const auto rescale = [](std::vector<std::string> inputs) {
    return NodeCase{"ge", "Rescale", std::move(inputs)};
  };
  EXPECT_THAT(rescale({"int8[2]", "float16[]"}), Infers("int32[2]"));
  EXPECT_THAT(rescale({"bfloat16[2]"}), Infers("float32[2]"));
  EXPECT_THAT(rescale({"int8[2]", "float32[]"}),
              IsRefused("where x is int8 it must be one of: float16"));
}

TEST(OpDefTest, ATypeFunctionChoosesOnlyAmongTheColumns) {
  const auto recast = [](DataType to) {
    return NodeCase{
        "ge", "Recast", {"float32[2]"}, {{"to", static_cast<int>(to)}}};
  };
  EXPECT_THAT(recast(DT_INT64), Infers("int64[2]"));
  EXPECT_THAT(recast(DT_BOOL), IsRefused("output y is bool, but where x is"));
}

TEST(OpDefTest, AFollowerHasTheTypeAndShapeOfItsInput) {
  const auto mingle = [](const char* a, const char* b, const char* last) {
    return NodeCase{"ge", "Mingle", {a, b, "bool[1]", last}};
  };
  EXPECT_THAT(mingle("int32[n, 3]", "int32[]", "bool[]"),
              Infers("int32[n, 3]"));
  EXPECT_THAT(mingle("int32[2]", "float32[2]", "bool[]"), IsRefused("input b"));
  EXPECT_THAT(mingle("int32[2]", "int32[2]", "uint8[]"), IsRefused("picks"));
}

TEST(OpDefTest, ListsOfUnequalLengthsFailTheLookup) {
  EXPECT_THAT(
      std::string(Registry::Global().Find("ge", "Lopsided").status().message()),
      testing::ContainsRegex("op_def_test.cc:.*'y' lists 1 .*'x' lists 2"));
}

TEST(OpDefTest, ARegOpGivesThePortsAndTheDevicesGiveTheTypes) {
  const Op& op = DefinedOp("Thrice");
  EXPECT_EQ(op.inputs[0].name, "x");
  EXPECT_EQ(op.attrs[0].name, "axis");
  EXPECT_EQ(op.attrs[1].name, "tile");
  const auto thrice = [](std::vector<std::string> inputs) {
    return NodeCase{"ge", "Thrice", std::move(inputs)};
  };
  EXPECT_THAT(thrice({"bfloat16[2]", "int32[]"}), Infers("bfloat16[2]"));
  EXPECT_THAT(thrice({"int8[2]", "int16[]", "bool[]"}), Infers("int8[2]"));
  EXPECT_THAT(thrice({"bfloat16[2]", "int64[]"}), IsRefused("input index"));
  EXPECT_THAT(thrice({"float32[2]", "int32[]", "int8[]"}), IsRefused("mask"));
}

TEST(OpDefTest, AFunctionThatRefusesEverySampleGivesNoRankAndNoFalseFault) {
  EXPECT_THAT((NodeCase{"ge", "Peel", {"float32[2, 3]", "int64[k]"}}),
              Infers("float32[...]"));
  EXPECT_THAT(
      (NodeCase{
          "ge", "TensorScatterSub", {"float32[2]", "int64[k]", "float32[]"}}),
      Infers("float32[2]"));
}

TEST(OpDefTest, ItRunsOnTheKernelsThatItInherits) {
  EXPECT_FALSE(DefinedOp("TensorScatterAdd").kernels.empty());
  EXPECT_THAT("ge::TensorScatterAdd", PassesOpCheck());
}

}  // namespace
}  // namespace opforge
