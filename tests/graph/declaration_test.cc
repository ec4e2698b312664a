// Every clause of REG_OP, and the ways that real headers spell a type set.

#include "gmock/gmock.h"
#include "graph/operator_reg.h"
#include "graph/registry.h"
#include "graph/specs/lint.h"

#define OPFORGE_TEST_SMALL_TYPES \
  { ge::DT_INT8, DT_UINT8, DT_INT8 }

namespace clauses {
OPFORGE_DOMAIN("test.clauses", 9);
using opforge::Promote;

REG_OP(Everything)
    .SINCE(2)
    .DOC("Does it all.")
    .EXAMPLE("x=[1] -> y=[1]")
    .DEPRECATED_IN(6, "Nothing", 8)
    .INPUT(x, "T")
    .NAMED_BEFORE(4, input)
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT, DT_DOUBLE}))
    .TYPES_BEFORE(5, TensorType({DT_FLOAT}))
    .REQUIRED_BEFORE(3)
    .DYNAMIC_INPUT(extras, "T")
    .AT_LEAST(2)
    .MIXED_TYPES()
    .ADDED_IN(5)
    .OUTPUT(y, "Wide")
    .OPTIONAL_OUTPUT(mask, "Mask")
    .REMOVED_IN(7)
    .DYNAMIC_OUTPUT(parts, "Part")
    .DATATYPE(T, TensorType({DT_FLOAT}) | TensorType(DT_BF16).Since(5))
    .DATATYPE(Mask, TensorType::IndexNumberType())
    .FROM_ATTR(mask_type)
    .OR_TYPE(DT_INT64)
    .DATATYPE(Part, TensorType::ALL())
    .OR_LIKE(T)
    .DATATYPE(Wide, Promote({"T", "Mask"}))
    .ATTR(mode, String, "fast")
    .ALLOWED("fast", "slow")
    .ALLOWED_SINCE(5, "exact")
    .DEFAULT_BEFORE(4, String, "slow")
    .ATTR(axis, Int, -1)
    .NO_DEFAULT_BEFORE(3)
    .REQUIRED_ATTR(size, ListInt)
    .OPTIONAL_ATTR(mask_type, Type)
    .REQUIRED_SINCE(9)
    .ATTR(like, ValueType, opforge::ValueType(DT_BOOL, {2}))
    .GRAPH(body)
    .DYNAMIC_GRAPH(branches)
    .SHAPE("x[*s] -> y[*s], mask[*_], parts[*_]")
    .ADDED_IN(4)
    .OP_END_FACTORY_REG(Everything);

// clang-format off
REG_OP(Sloppy)
    .INPUT(no_braces, TensorType(DT_INT8, DT_UINT8))
    .INPUT(only_braces, TensorType{DT_INT8, DT_UINT8})
    .INPUT(swapped, TensorType{(DT_INT8, DT_UINT8)})
    .INPUT(stray_colons, TensorType::({DT_INT8, DT_UINT8}))
    .INPUT(qualified, ge::TensorType({ge::DT_INT8, ge::DT_UINT8}))
    .INPUT(not_closed, TensorType({DT_INT8, DT_UINT8))
    .INPUT(not_opened, TensorType(DT_INT8, DT_UINT8}))
    .INPUT(no_comma, TensorType({DT_INT8 DT_UINT8}))
    .INPUT(other_case, TensorType({DT_Int8, uint8}))
    .INPUT(from_macro, TensorType(OPFORGE_TEST_SMALL_TYPES))
    .OP_END_FACTORY_REG(Sloppy)

REG_OP(Unreadable)
    .INPUT(x, TensorType({DT_INT8, DI_UINT16}))
    .OUTPUT(y, TensorType({}))
    .ATTR(mode, String, "odd").ALLOWED("even")
    .OP_END_FACTORY_REG(Unreadable)

REG_OP(BrokenEarlier)
    .INPUT(x, TensorType({DT_INT8})).TYPES_BEFORE(3, "T")
    .OP_END_FACTORY_REG(BrokenEarlier)

REG_OP(Misplaced)
    .INPUT(x, TensorType::ALL()).ALLOWED(1)
    .OP_END_FACTORY_REG(Misplaced)
// clang-format on

}  // namespace clauses

namespace opforge {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

absl::StatusOr<const Op*> FindDeclared(const char* name,
                                       std::optional<int> version = {}) {
  return Registry::Global().Find("test.clauses", name, version);
}

const Op& Everything(int version) {
  return *FindDeclared("Everything", version).value();
}

std::vector<std::string> Lint(const std::string& name) {
  return LintOp(Registry::Global(), {"test.clauses", name});
}

TEST(ClauseTest, AboutTheOp) {
  EXPECT_EQ(Everything(2).spec->doc, "Does it all.");
  EXPECT_THAT(Everything(2).spec->examples, ElementsAre("x=[1] -> y=[1]"));
  EXPECT_FALSE(Everything(5).is_deprecated());
  EXPECT_TRUE(Everything(6).is_deprecated());
  EXPECT_EQ(Everything(6).spec->deprecation->replacement, "Nothing");
  EXPECT_FALSE(Everything(8).is_deprecated());
  EXPECT_EQ(Everything(3).equation, "");
  EXPECT_EQ(Everything(4).equation, "x[*s] -> y[*s], mask[*_], parts[*_]");
}

TEST(ClauseTest, VersionsOutsideTheKnownOnesAreRefused) {
  EXPECT_THAT(FindDeclared("Everything", 1).status().ToString(),
              HasSubstr("needs version 2 or later"));
  EXPECT_TRUE(absl::IsUnimplemented(FindDeclared("Everything", 10).status()));
  EXPECT_EQ(FindDeclared("Everything").value()->version, 9);
}

TEST(ClauseTest, Inputs) {
  EXPECT_EQ(Everything(3).inputs[0].name, "input");
  EXPECT_EQ(Everything(4).inputs[0].name, "x");
  EXPECT_EQ(Everything(4).inputs[0].types.ToString(), "float32");
  EXPECT_EQ(Everything(5).inputs[0].types.ToString(), "float32, bfloat16");
  EXPECT_EQ(Everything(2).inputs[1].arity, Arity::kSingle);
  EXPECT_EQ(Everything(3).inputs[1].arity, Arity::kOptional);
  EXPECT_EQ(Everything(4).inputs[1].types.ToString(), "float32");
  EXPECT_EQ(Everything(5).inputs[1].types.ToString(), "float32, float64");
  EXPECT_EQ(Everything(4).inputs.size(), 2);
  const Op::Port& extras = Everything(5).inputs.at(2);
  EXPECT_EQ(extras.arity, Arity::kDynamic);
  EXPECT_EQ(extras.min_count, 2);
  EXPECT_EQ(extras.variable, -1);
}

TEST(ClauseTest, OutputsAndSubgraphs) {
  EXPECT_EQ(Everything(6).outputs[1].arity, Arity::kOptional);
  EXPECT_EQ(Everything(7).FindOutput("mask"), -1);
  EXPECT_EQ(Everything(7).outputs[1].arity, Arity::kDynamic);
  ASSERT_EQ(Everything(7).subgraphs.size(), 2);
  EXPECT_FALSE(Everything(7).subgraphs[0].dynamic);
  EXPECT_TRUE(Everything(7).subgraphs[1].dynamic);
}

TEST(ClauseTest, TypeVariables) {
  const std::vector<Op::TypeVariable>& variables = Everything(5).type_variables;
  EXPECT_EQ(variables[1].attr, "mask_type");
  EXPECT_EQ(variables[1].fallback, DT_INT64);
  EXPECT_THAT(variables[2].promoted_from, ElementsAre(0));
  EXPECT_THAT(variables[3].promoted_from, ElementsAre(0, 1));
}

TEST(ClauseTest, Attributes) {
  EXPECT_EQ(Everything(3).FindAttr("mode")->default_value.AsString(), "slow");
  EXPECT_EQ(Everything(4).FindAttr("mode")->default_value.AsString(), "fast");
  EXPECT_EQ(Everything(4).FindAttr("mode")->allowed.size(), 2);
  EXPECT_EQ(Everything(5).FindAttr("mode")->allowed.size(), 3);
  EXPECT_FALSE(Everything(2).FindAttr("axis")->default_value.has_value());
  EXPECT_EQ(Everything(3).FindAttr("axis")->default_value.AsInt(), -1);
  EXPECT_TRUE(Everything(2).FindAttr("size")->required);
  EXPECT_EQ(Everything(2).FindAttr("size")->kind, AttrKind::kListInt);
  EXPECT_FALSE(Everything(8).FindAttr("mask_type")->required);
  EXPECT_TRUE(Everything(9).FindAttr("mask_type")->required);
  EXPECT_EQ(Everything(9).FindAttr("like")->default_value.ToString(),
            "bool[2]");
}

TEST(TypeSpellingTest, PunctuationDoesNotMatter) {
  const Op& sloppy = *FindDeclared("Sloppy").value();
  ASSERT_EQ(sloppy.inputs.size(), 10);
  for (const Op::Port& port : sloppy.inputs) {
    EXPECT_EQ(port.types.ToString(), "int8, uint8") << port.name;
  }
  // A full-width comma, which only some compilers let through.
  EXPECT_EQ(
      ParsePortTypes("TensorType({DT_INT8\uFF0C DT_UINT8})").types.ToString(),
      "int8, uint8");
}

TEST(TypeSpellingTest, SetsAndOtherNamesMeanWhatTheySay) {
  const auto read = [](const char* text) { return ParsePortTypes(text).types; };
  for (const char* text :
       {"TensorType::IndexNumberType()", "TensorType:IndexNumberType()",
        "TensorType::INDEXNUMBERTYPE()", "TensorType(IndexNumberType)",
        "TensorType({IndexNumberType})", "IndexNumberType"}) {
    EXPECT_EQ(read(text).ToString(), "int32, int64") << text;
  }
  for (const char* text :
       {"TensorType({IndexNumberType(), DT_BOOL})",
        "TensorType({TensorType::IndexNumberType(), DT_BOOL})"}) {
    EXPECT_EQ(read(text).ToString(), "int32, int64, bool") << text;
  }
  EXPECT_EQ(
      read("TensorType({DT_FLOAT32, DT_FLOAT64, DT_BFLOAT16})").ToString(),
      "float32, float64, bfloat16");
  EXPECT_EQ(read("DT_INT32").ToString(), "int32");
  EXPECT_EQ(read("TensorType::RealNumberType()").Members().size(), 12);
  EXPECT_EQ(read("TensorType::NumberType()").Members().size(), 18);
  EXPECT_EQ(read("TensorType::BasicType()").Members().size(), 20);
  EXPECT_EQ(read("TensorType::ALL()").Members().size(), 23);
}

TEST(LintTest, WhatCannotBeReadIsReportedAndAllowsAnyType) {
  EXPECT_EQ(FindDeclared("Unreadable").value()->inputs[0].types,
            TypeSet::Any());
  EXPECT_THAT(
      Lint("Unreadable"),
      ElementsAre(
          "input 'x' takes any type, because no type or set is called "
          "DI_UINT16",
          "output 'y' takes any type, because its type set names none",
          "attribute 'mode' has the default \"odd\", which it does not allow"));
  EXPECT_THAT(Lint("Sloppy"), IsEmpty());
}

TEST(LintTest, FindsFaultsAtEveryVersion) {
  EXPECT_THAT(Lint("BrokenEarlier"),
              ElementsAre(HasSubstr("no DATATYPE declares")));
  EXPECT_THAT(Lint("Misplaced"),
              ElementsAre(HasSubstr("ALLOWED does not follow")));
}

TEST(LintTest, BuiltInOpsAreClean) {
  const std::vector<Registry::OpName> ops = Registry::Builtin().ListOps();
  EXPECT_GT(ops.size(), 100);
  for (const Registry::OpName& op : ops) {
    EXPECT_THAT(LintOp(Registry::Builtin(), op), IsEmpty()) << op.name;
  }
}

}  // namespace
}  // namespace opforge
