#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

NodeCase Ge(std::string op, std::vector<std::string> inputs,
            std::vector<AttrLiteral> attrs = {}) {
  return {kGeDomain, std::move(op), std::move(inputs), std::move(attrs)};
}

AttrLiteral PartitionTypes(const std::vector<std::string>& types) {
  return {"row_partition_types", AttrValue::OfListString(types)};
}

TEST(IndexingRulesTest, Elements) {
  EXPECT_THAT(Onnx("GatherElements", {"float32[n, m]", "int64[k, j]"}),
              Infers("float32[k, j]"));
  EXPECT_THAT(Onnx("GatherElements", {"float32[n, m]", "int64[k, j]"}),
              Requires("j <= m"));
  EXPECT_THAT(Onnx("GatherElements", {"float32[2, 3]", "int64[2]"}),
              IsRefused("must have rank 2"));
  EXPECT_THAT(Onnx("ScatterElements", {"float32[4]", "int64[2]", "float32[3]"}),
              IsRefused("updates"));
}

TEST(IndexingRulesTest, ReductionsSuitTheType) {
  EXPECT_THAT(Onnx("ScatterND", {"string[4]", "int64[2, 1]", "string[2]"},
                   {{"reduction", "mul"}}),
              IsRefused("not defined for string"));
  EXPECT_THAT(
      Onnx("ScatterElements", {"complex64[4]", "int64[2]", "complex64[2]"},
           {{"reduction", "max"}}),
      IsRefused("not defined for complex64"));
  EXPECT_THAT(Ge("GatherNd", {"int8[4]", "int64[1]"},
                 {{"bad_indices_policy", "ignore"}}),
              IsRefused("must be one of"));
}

TEST(IndexingRulesTest, TensorScatter) {
  const NodeCase update =
      Onnx("TensorScatter",
           {"float16[b, 8, cap, 64]", "float16[b, 8, n, 64]", "int64[b]"});
  EXPECT_THAT(update, Infers("float16[b, 8, cap, 64]"));
  EXPECT_THAT(update, Requires("n <= cap"));
  EXPECT_THAT(Onnx("TensorScatter", {"int8[2, 4]", "int8[2, 4]"}),
              IsRefused("batch dim"));
  EXPECT_THAT(
      Onnx("TensorScatter", {"int8[2, 4, 1]", "int8[2, 1, 1]", "int64[3]"}),
      IsRefused("write_indices"));
}

TEST(IndexingRulesTest, GatherV2) {
  EXPECT_THAT(
      Ge("GatherV2", {"int8[b, n, m, 8]", "int32[b, k]", "int32[] = [-2]"},
         {{"batch_dims", -1}}),
      Infers("int8[b, n, k, 8]"));
  EXPECT_THAT(Ge("GatherV2", {"int8[b, n]", "int32[b, k]", "int32[] = [0]"},
                 {{"batch_dims", 1}}),
              IsRefused("batch dims"));
}

TEST(IndexingRulesTest, ScatterIntoZeros) {
  EXPECT_THAT(
      Ge("ScatterNd", {"int64[k, 1]", "int8[k, 8]", "int64[2] = [n, 8]"}),
      Infers("int8[n, 8]"));
  const AttrLiteral shape = {"shape", {4, 8}};
  EXPECT_THAT(
      (NodeCase{
          "paddle", "scatter_nd", {"int64[k, 1]", "int8[k, 7]"}, {shape}}),
      IsRefused("one slice for each tuple"));
  EXPECT_THAT(
      (NodeCase{"paddle", "scatter_nd", {"int64[k, 3]", "int8[k]"}, {shape}}),
      IsRefused("dim 1 of index is 3, which is out of range"));
}

TEST(RaggedRulesTest, Gather) {
  const std::vector<std::string> inputs = {"int32[s]", "string[v, 3]",
                                           "int64[b, k]"};
  EXPECT_THAT(
      Ge("RaggedGather", inputs).Outputs(3),
      Infers("int32[b + 1]; int32[b*k + 1]; string[raggedgather_0, 3]"));
  EXPECT_THAT(Ge("RaggedGather", inputs).Outputs(2),
              IsRefused("must have 2 value(s)"));
  EXPECT_THAT(
      Ge("RaggedGather", inputs, {{"OUTPUT_RAGGED_RANK", 1}}).Outputs(3),
      IsRefused("OUTPUT_RAGGED_RANK is 1"));
  EXPECT_THAT(
      Ge("RaggedGather", {"int64[0]", "int8[v]", "int64[k]"}).Outputs(2),
      IsRefused("first entry"));
}

TEST(RaggedRulesTest, Range) {
  EXPECT_THAT(Ge("RaggedRange", {"int32[]", "int32[n]", "int32[]"}).Outputs(2),
              Infers("int64[n + 1]; int32[raggedrange_0]"));
  EXPECT_THAT(Ge("RaggedRange", {"int32[1]", "int32[3]", "int32[]"}).Outputs(2),
              IsRefused("dim 0 of limits is 3 where starts has 1"));
}

TEST(RaggedRulesTest, ToTensor) {
  std::vector<std::string> inputs = {"int64[3] = [-1, 16, -1]", "int8[v, 4]",
                                     "int8[]", "int64[n + 1]"};
  EXPECT_THAT(
      Ge("RaggedTensorToTensor", inputs, {PartitionTypes({"ROW_SPLITS"})}),
      Infers("int8[n, 16, 4]"));
  EXPECT_THAT(
      Ge("RaggedTensorToTensor", inputs, {PartitionTypes({"ROW_LENGTHS"})}),
      IsRefused("ROW_LENGTHS"));
  inputs[0] = "int64[3] = [-1, 16, 5]";
  EXPECT_THAT(
      Ge("RaggedTensorToTensor", inputs, {PartitionTypes({"ROW_SPLITS"})}),
      IsRefused("inner dims"));
}

}  // namespace
}  // namespace opforge
