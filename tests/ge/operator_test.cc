#include "graph/operator.h"

#include "gmock/gmock.h"
#include "graph/tensors/dense_tensor.h"
#include "tests/ge/helpers.h"
#include "tests/ge/user_ops.h"

namespace ge {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(TypedClassTest, AddsNoDataAndIsNamedByAnyString) {
  static_assert(sizeof(op::EveryKind) == sizeof(Operator));
  static_assert(!std::is_convertible_v<const char*, op::Pass>);
  EXPECT_EQ(op::Pass().GetName(), "");
  EXPECT_EQ(op::Pass("a").GetName(), "a");
  EXPECT_EQ(op::Pass(std::string("b")).GetName(), "b");
  EXPECT_EQ(op::Pass(AscendString("c")).GetName(), "c");
  EXPECT_EQ(op::Shape().GetOpType(), "Shape");
}

TEST(TypedClassTest, CopiesAreOneOperator) {
  const op::EveryKind typed;
  Operator sliced = typed;
  sliced.SetAttr("count", 5);
  EXPECT_EQ(typed.get_attr_count(), 5);
}

TEST(TypedClassTest, NamesMayBeKeywordsAndRepeatAcrossScopes) {
  EXPECT_EQ(op::_Awkward::name_in_else(), "else");
  EXPECT_EQ(op::_Awkward::name_out_new(), "new");
  EXPECT_EQ(op::_Awkward::name_attr_template(), "template");
  EXPECT_EQ(op::Switchboard::name_graph_lines(), "lines");
  EXPECT_EQ(op::_Awkward().get_attr_var(), 3);
  EXPECT_EQ(op::_Awkward().get_attr__kernel(), "cpu");
}

TEST(TypedClassTest, EveryKindHasItsDefault) {
  const op::EveryKind op;
  EXPECT_EQ(op.get_attr_count(), 16);
  EXPECT_EQ(op.get_attr_type_number(), 3);
  EXPECT_EQ(op.get_attr_scale(), 1e-8F);
  EXPECT_FALSE(op.get_attr_flag());
  EXPECT_EQ(op.get_attr_mode(), "same");
  EXPECT_STREQ(op.get_attr_label().GetString(), "tag");
  EXPECT_EQ(op.get_attr_type(), DT_UNDEFINED);
  EXPECT_EQ(op.get_attr_weights().GetSize(), 0);
  EXPECT_THAT(op.get_attr_blob(), ElementsAre(1, 2));
  EXPECT_THAT(op.get_attr_group().attrs, IsEmpty());
  EXPECT_THAT(op.get_attr_axes(), ElementsAre(-1));
  EXPECT_THAT(op.get_attr_shape(), ElementsAre(-2));
  EXPECT_THAT(op.get_attr_ratios(), ElementsAre(8, 0.5, 0.25));
  EXPECT_THAT(op.get_attr_flags(), ElementsAre(true, false));
  EXPECT_THAT(op.get_attr_names(), ElementsAre("only"));
  EXPECT_TRUE(op.get_attr_labels().empty());
  EXPECT_THAT(op.get_attr_types(), IsEmpty());
  EXPECT_TRUE(op.get_attr_tensors().empty());
  EXPECT_THAT(op.get_attr_pads(), ElementsAre(IsEmpty(), IsEmpty()));
  EXPECT_TRUE(op.get_attr_groups().empty());
}

TEST(TypedClassTest, EveryKindReachesTheIr) {
  const NamedAttrs group = {"g", {{"n", opforge::AttrValue::OfInt(1)}}};
  op::EveryKind op;
  op.set_attr_count(7)
      .set_attr_type_number(DT_INT64)
      .set_attr_scale(0.5)
      .set_attr_flag(true)
      .set_attr_mode("valid")
      .set_attr_label(std::string("other"))
      .set_attr_type(DT_BF16)
      .set_attr_weights(Int64Vector({1, 2}))
      .set_attr_blob({9})
      .set_attr_group(group)
      .set_attr_axes({1, 2})
      .set_attr_ratios({1.5})
      .set_attr_flags({false})
      .set_attr_names({"a", "b"})
      .set_attr_labels({"c"})
      .set_attr_types({DT_INT8})
      .set_attr_tensors({Int64Vector({3})})
      .set_attr_pads({{1, 2}, {3}})
      .set_attr_groups({group});
  const auto ir = Built(Graph().SetOutputs({op}));
  std::string text;
  for (const opforge::Attribute& attr : ir->nodes()[0]->attrs()) {
    absl::StrAppend(&text, attr.name, "=", attr.value.ToString(), " ");
  }
  EXPECT_EQ(text,
            "axes=[1, 2] blob=[9] count=7 flag=true flags=[false] group=g[n=1] "
            "groups=[g[n=1]] label=\"other\" labels=[\"c\"] mode=\"valid\" "
            "names=[\"a\", \"b\"] pads=[[1, 2], [3]] ratios=[1.5] scale=0.5 "
            "tensors=[int64[1]] type=bfloat16 type_number=9 types=[int8] "
            "weights=int64[2] ");
}

TEST(OperatorTest, ConvertsAttributesThatFit) {
  op::EveryKind op;
  op.SetAttr("scale", 2).SetAttr("flag", 1).SetAttr("ratios", {1, 2});
  op.SetAttr("axes", std::vector<int32_t>{4})
      .SetAttr("count", int64_t{1} << 40);
  op.set_attr_names(std::vector<AscendString>{"n"});
  EXPECT_EQ(op.get_attr_scale(), 2);
  EXPECT_TRUE(op.get_attr_flag());
  EXPECT_THAT(op.get_attr_ratios(), ElementsAre(1, 2));
  EXPECT_THAT(op.get_attr_axes(), ElementsAre(4));
  EXPECT_THAT(op.get_attr_names(), ElementsAre("n"));

  AscendString mode;
  EXPECT_EQ(op.get_attr_mode(mode), GRAPH_SUCCESS);
  EXPECT_STREQ(mode.GetString(), "same");
  int32_t narrow = 0;
  EXPECT_EQ(op.GetAttr("count", narrow), GRAPH_FAILED);
  EXPECT_EQ(op.GetAttr("mode", narrow), GRAPH_FAILED);
  EXPECT_EQ(op.GetAttr("absent", narrow), GRAPH_FAILED);
  EXPECT_EQ(op.GetAttr("type_number", narrow), GRAPH_SUCCESS);
  EXPECT_EQ(narrow, DT_INT32);
}

TEST(OperatorTest, ATensorAttributeIsACopy) {
  Tensor tensor = Int64Vector({1});
  const auto constant = op::Const().set_attr_value(tensor);
  tensor.GetData()[0] = 2;
  constant.get_attr_value().GetData()[0] = 3;
  Tensor data;
  ASSERT_EQ(op::Pass().set_input_x(constant).GetInputConstData("x", data),
            GRAPH_SUCCESS);
  EXPECT_THAT(ElementsOf<int64_t>(data), ElementsAre(1));
  EXPECT_EQ(op::Pass().set_input_x(Input("x")).GetInputConstData("x", data),
            GRAPH_FAILED);
}

TEST(OperatorTest, DescribesItsPorts) {
  op::Weave weave;
  weave.create_dynamic_input_warp(2).create_dynamic_output_cloth(1);
  weave.set_dynamic_input_warp(1, Input("x", {5}, DT_INT8));
  EXPECT_EQ(weave.GetInputsSize(), 3);
  EXPECT_EQ(weave.GetOutputsSize(), 2);
  EXPECT_EQ(weave.GetDynamicInputNum("warp"), 2);
  EXPECT_EQ(weave.get_dynamic_input_desc_warp(1).GetDataType(), DT_INT8);
  EXPECT_EQ(weave.GetInputDesc(1).GetShape().GetDim(0), 5);
  EXPECT_EQ(weave.get_input_desc_pattern().GetDataType(), DT_UNDEFINED);

  const TensorDesc desc(Shape({7}), FORMAT_NHWC, DT_BOOL);
  EXPECT_EQ(weave.update_dynamic_output_desc_cloth(0, desc), GRAPH_SUCCESS);
  EXPECT_EQ(weave.GetOutputDescByName("cloth0").GetFormat(), FORMAT_NHWC);
  EXPECT_EQ(weave.update_dynamic_output_desc_cloth(1, desc), GRAPH_FAILED);
  EXPECT_EQ(weave.UpdateInputDesc("warp01", desc), GRAPH_FAILED);
  EXPECT_EQ(weave.update_output_desc_waste(desc), GRAPH_SUCCESS);
  EXPECT_EQ(weave.GetOutputDesc(1).GetDataType(), DT_BOOL);
}

TEST(OperatorFactoryTest, KnowsTheDomainGe) {
  EXPECT_TRUE(OperatorFactory::IsExistOp("Fork"));
  EXPECT_FALSE(OperatorFactory::IsExistOp("GatherND"));
  std::vector<std::string> types;
  OperatorFactory::GetOpsTypeList(types);
  EXPECT_THAT(types, Contains("Fork"));
  EXPECT_THAT(types, Contains("Data"));
}

TEST(ShapeTest, FollowsGraphEnginesConventions) {
  EXPECT_EQ(Shape({2, 3}).GetShapeSize(), 6);
  EXPECT_EQ(Shape().GetShapeSize(), 0);
  EXPECT_EQ(Shape({2, -1}).GetShapeSize(), -1);
  EXPECT_EQ(Shape({int64_t{1} << 40, int64_t{1} << 40}).GetShapeSize(), 0);
  EXPECT_EQ(Shape(UNKNOWN_RANK).GetDimNum(), 0);
  EXPECT_EQ(Shape({2, 3}).GetDim(2), 0);
  EXPECT_EQ(GetSizeByDataType(DT_COMPLEX128), 16);
  EXPECT_EQ(GetSizeByDataType(DT_INT4), 1004);
  EXPECT_EQ(GetSizeByDataType(DT_STRING), -1);
}

TEST(TensorTest, CopiesShareAndClonesDoNot) {
  const Tensor tensor = Int64Vector({1, 2});
  Tensor copy = tensor;
  const Tensor clone = tensor.Clone();
  copy.GetData()[0] = 9;
  EXPECT_THAT(ElementsOf<int64_t>(tensor), ElementsAre(9, 2));
  EXPECT_THAT(ElementsOf<int64_t>(clone), ElementsAre(1, 2));
}

TEST(TensorTest, DataWithADeleterIsUsedInPlaceAndFreedLast) {
  int64_t elements[] = {4, 5};
  auto* bytes = reinterpret_cast<uint8_t*>(elements);
  int deletions = 0;
  const auto deleter = [&](uint8_t* data) { deletions += data == bytes; };
  Tensor tensor(TensorDesc(Shape({2}), FORMAT_ND, DT_INT64));
  EXPECT_EQ(tensor.SetData(bytes, SIZE_MAX, deleter), GRAPH_FAILED);
  ASSERT_EQ(tensor.SetData(bytes, sizeof(elements), deleter), GRAPH_SUCCESS);
  EXPECT_EQ(tensor.GetData(), bytes);
  opforge::Tensor view = tensor.ToDense().value();
  tensor = Tensor();
  EXPECT_EQ(deletions, 0);
  view = {};
  EXPECT_EQ(deletions, 1);
}

TEST(TensorTest, ElementsMustFitTheDescription) {
  const auto error = [](const Tensor& tensor) {
    return tensor.ToDense().status().ToString();
  };
  EXPECT_EQ(error(Tensor(TensorDesc(Shape({0, 3})))), "OK");
  EXPECT_THAT(error(Tensor(TensorDesc(Shape({3})))), HasSubstr("no data"));
  EXPECT_THAT(error(TensorOf<float>(DT_FLOAT, {-1}, {1})),
              HasSubstr("negative"));
  EXPECT_THAT(error(Tensor(TensorDesc(), nullptr, 4)), HasSubstr("null"));

  Tensor text =
      TensorOf(DT_STRING, {1}, std::vector<char>(sizeof(std::string)));
  EXPECT_THAT(error(text), HasSubstr("DT_STRING"));
  text.SetData(std::vector<std::string>{"word"});
  EXPECT_EQ(text.ToDense()->elements<std::string>()[0], "word");
}

}  // namespace
}  // namespace ge
