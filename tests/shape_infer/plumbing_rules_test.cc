#include "gtest/gtest.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

constexpr char kToTheEnd[] = "9223372036854775807";
constexpr char kToTheStart[] = "-9223372036854775807";

std::string OneItem(const std::string& item) {
  return "int64[1] = [" + item + "]";
}

NodeCase SliceOf(const std::string& size, const std::string& start,
                 const std::string& end, const std::string& step = "1") {
  return Onnx("Slice", {"float32[" + size + "]", OneItem(start), OneItem(end),
                        "", OneItem(step)});
}

TEST(SliceRule, GivesShortLengths) {
  EXPECT_THAT(SliceOf("512", "0", "n"), Infers("float32[min(n, 512)]"));
  EXPECT_THAT(SliceOf("n", "1", kToTheEnd), Infers("float32[max(n - 1, 0)]"));
  EXPECT_THAT(SliceOf("n", "0", "n - 1"), Infers("float32[max(n - 1, 0)]"));
  EXPECT_THAT(SliceOf("n", "-3", kToTheEnd), Infers("float32[min(n, 3)]"));
  EXPECT_THAT(SliceOf("n", "0", "2147483647"), Infers("float32[n]"));
  EXPECT_THAT(SliceOf("n", "0", kToTheEnd, "2"), Infers("float32[(n + 1)//2]"));
  EXPECT_THAT(SliceOf("n", "-1", kToTheStart, "-1"), Infers("float32[n]"));
  EXPECT_THAT(SliceOf("n", "0", kToTheEnd, kToTheEnd),
              Infers("float32[min(n, 1)]"));
  EXPECT_THAT(SliceOf("past + seq", "past", kToTheEnd), Infers("float32[seq]"));
  EXPECT_THAT(SliceOf("0", "-1", kToTheStart, "-1"), Infers("float32[0]"));
}

TEST(SliceRule, InventsASizeForBoundsThatOnlyARunCanTell) {
  EXPECT_THAT(Onnx("Slice", {"float32[n, 4]", "int64[1]", OneItem("9")}),
              Infers("float32[slice_0, 4]"));
  EXPECT_THAT(Onnx("Slice", {"float32[n, 4]", "int64[k]", "int64[k]"}),
              Infers("float32[slice_0, slice_1]"));
}

TEST(SliceRule, Refuses) {
  EXPECT_THAT(SliceOf("n", "0", "1", "0"), IsRefused("step must not be 0"));
  EXPECT_THAT(Onnx("Slice", {"float32[4, 4]", OneItem("0"), "int64[2]"}),
              IsRefused("one length"));
  EXPECT_THAT(Onnx("Slice", {"float32[4, 4]", "int64[2]", "int64[2]",
                             "int64[2] = [1, -1]"}),
              IsRefused("repeated"));
  EXPECT_THAT(Onnx("Slice", {"float32[4]", "int64[2]", "int64[2]"}),
              IsRefused("out of range"));
}

TEST(ReshapeRule, WorksOutWhatIsLeftOver) {
  EXPECT_THAT(
      Onnx("Reshape", {"float32[b, s, 768]", "int64[4] = [b, s, -1, 64]"}),
      Infers("float32[b, s, 12, 64]"));
  EXPECT_THAT(Onnx("Reshape", {"float32[b*s, 8]", "int64[3] = [b, -1, 8]"}),
              Infers("float32[b, s, 8]"));
  EXPECT_THAT(Onnx("Reshape", {"float32[b, 4, 2]", "int64[2] = [0, -1]"}),
              Requires("b >= 1"));
  EXPECT_THAT(Onnx("Reshape", {"float32[n]", "int64[2] = [-1, 4]"}),
              Infers("float32[n//4, 4]"));
  EXPECT_THAT(Onnx("Reshape", {"float32[n]", "int64[2] = [-1, 4]"}),
              Requires("n % 4 == 0"));
  EXPECT_THAT(Onnx("Reshape", {"float32[4*n]", "int64[2] = [m - 1, 2]"}),
              Infers("float32[2*n, 2]"));
}

TEST(ReshapeRule, RequiresThatNoSizeCopiesAnotherDim) {
  const std::vector<std::string> inputs = {"float32[b*s, 8]",
                                           "int64[3] = [b, s, 8]"};
  EXPECT_THAT(Onnx("Reshape", inputs), Requires("s >= 1"));
  EXPECT_THAT(Onnx("Reshape", inputs), testing::Not(Requires("b >= 1")));
  EXPECT_THAT(Onnx("Reshape", inputs, {{"allowzero", 1}}),
              testing::Not(Requires("s >= 1")));
}

TEST(ReshapeRule, Refuses) {
  EXPECT_THAT(Onnx("Reshape", {"float32[2, 3]", OneItem("5")}),
              IsRefused("6 != 5"));
  EXPECT_THAT(Onnx("Reshape", {"float32[7]", "int64[2] = [2, -1]"}),
              IsRefused("remainder"));
  EXPECT_THAT(Onnx("Reshape", {"float32[n]", "int64[2] = [-1, -1]"}),
              IsRefused("one -1"));
  EXPECT_THAT(Onnx("Reshape", {"float32[n]", OneItem("-2")}),
              IsRefused("at least -1"));
  EXPECT_THAT(Onnx("Reshape", {"float32[4]", "int64[2] = [4, 0]"}),
              IsRefused("rank 1"));
  EXPECT_THAT(Onnx("Reshape", {"float32[0, 4]", "int64[2] = [0, -1]"}),
              IsRefused("must not be 0"));
  EXPECT_THAT(
      Onnx("Reshape", {"float32[4]", "int64[2] = [4294967296, 4294967296]"}),
      IsRefused("overflows"));
}

TEST(SqueezeRule, NeverGuessesWhichDimsAreOne) {
  EXPECT_THAT(Onnx("Squeeze", {"float32[1, n + 2, 1]"}),
              Infers("float32[n + 2]"));
  EXPECT_THAT(Onnx("Squeeze", {"float32[1, n]"}), Infers("float32[...]"));
  EXPECT_THAT(Onnx("Squeeze", {"float32[n, 3]", OneItem("0")}),
              Requires("n == 1"));
  EXPECT_THAT(Onnx("Squeeze", {"float32[3, 1, 4]", "int64[1]"}),
              Infers("float32[3, 4]"));
  EXPECT_THAT(Onnx("Squeeze", {"float32[3]"}, {{"axes", {0}}}).Version(11),
              IsRefused("must be 1"));
}

TEST(UnsqueezeRule, CountsAxesInTheOutput) {
  EXPECT_THAT(Onnx("Unsqueeze", {"float32[n]", "int64[2] = [-1, 0]"}),
              Infers("float32[1, n, 1]"));
  EXPECT_THAT(Onnx("Unsqueeze", {"float32[n]", "int64[] = [1]"}),
              Infers("float32[n, 1]"));
  EXPECT_THAT(Onnx("Unsqueeze", {"float32[n]", OneItem("2")}),
              IsRefused("out of range"));
  EXPECT_THAT(Onnx("Unsqueeze", {"float32[n]", "int64[2] = [0, -3]"}),
              IsRefused("repeated"));
}

TEST(SplitRule, SizesEachPart) {
  EXPECT_THAT(Onnx("Split", {"float32[n]"}, {{"num_outputs", 2}}).Outputs(2),
              Infers("float32[(n + 1)//2]; float32[n - (n + 1)//2]"));
  EXPECT_THAT(Onnx("Split", {"float32[n]"}).Version(13).Outputs(3),
              Requires("n % 3 == 0"));
  EXPECT_THAT(Onnx("Split", {"float32[5]", "int64[2] = [2, 2]"}).Outputs(2),
              IsRefused("add up"));
  EXPECT_THAT(Onnx("Split", {"float32[5]", "int64[2] = [6, -1]"}).Outputs(2),
              IsRefused("negative"));
  EXPECT_THAT(Onnx("Split", {"float32[5]"}, {{"num_outputs", 4}}).Outputs(4),
              IsRefused("long enough"));
}

TEST(LayoutRules, RefuseFractionsInTheFirstVersions) {
  const auto tile = [](const char* axis) {
    return Onnx("Tile", {"float32[4, 3]", "float32[1] = [2]", axis}).Version(1);
  };
  EXPECT_THAT(tile("float32[1] = [1]"), Infers("float32[4, 6]"));
  EXPECT_THAT(tile("float32[1] = [0.5]"),
              IsRefused("axis must hold whole numbers"));
  EXPECT_THAT(Onnx("Split", {"float32[4]", "float32[2] = [1.5, 2.5]"})
                  .Version(1)
                  .Outputs(2),
              IsRefused("split must hold whole numbers"));
}

TEST(LayoutRules, CheckTheirLists) {
  EXPECT_THAT(Onnx("Transpose", {"float32[a, b]"}, {{"perm", {0, 0}}}),
              IsRefused("repeated"));
  EXPECT_THAT(Onnx("Transpose", {"float32[a, b]"}, {{"perm", {0}}}),
              IsRefused("perm must have 2 entries"));
  EXPECT_THAT(Onnx("Tile", {"float32[a, 2]", "int64[2] = [3, k]"}),
              Infers("float32[3*a, 2*k]"));
  EXPECT_THAT(Onnx("Tile", {"float32[0]", OneItem("-1")}),
              IsRefused("negative"));
  EXPECT_THAT(
      Onnx("Pad", {"float32[a, 2]", "int64[2] = [1, k]", "", OneItem("-1")}),
      Infers("float32[a, k + 3]"));
  EXPECT_THAT(Onnx("Pad", {"float32[a, 2]", "int64[2] = [1, 1]"}),
              IsRefused("two counts"));
  EXPECT_THAT(
      Onnx("Pad", {"float32[n]", "int64[2] = [1, 0]"}, {{"mode", "edge"}}),
      Requires("n >= 1"));
  EXPECT_THAT(
      Onnx("Compress", {"float32[4, n]", "bool[3] = [1, 0, 1]"}, {{"axis", 0}}),
      Infers("float32[2, n]"));
}

TEST(RangeRule, CountsSteps) {
  EXPECT_THAT(
      Onnx("Range", {"int64[] = [p]", "int64[] = [p + n]", "int64[] = [1]"}),
      Infers("int64[n]"));
  EXPECT_THAT(
      Onnx("Range", {"int64[] = [n]", "int64[] = [0]", "int64[] = [-2]"}),
      Infers("int64[(n + 1)//2]"));
  EXPECT_THAT(Onnx("Range", {"float32[] = [0.0]", "float32[] = [n]",
                             "float32[] = [1.0]"}),
              Infers("float32[n]"));
  EXPECT_THAT(Onnx("Range", {"float32[] = [0.0]", "float32[] = [0.3]",
                             "float32[] = [0.1]"}),
              Infers("float32[4]"));
  EXPECT_THAT(Onnx("Range", {"int64[]", "int64[]", "int64[] = [0]"}),
              IsRefused("delta"));
  EXPECT_THAT(Onnx("Range", {"int64[2]", "int64[]", "int64[]"}),
              IsRefused("one element"));
}

TEST(ReduceRule, FoldsTheGivenAxes) {
  EXPECT_THAT(Onnx("ReduceMean", {"float32[a, b]", OneItem("-1")}),
              Infers("float32[a, 1]"));
  EXPECT_THAT(Onnx("ReduceL2", {"float32[...]"}, {{"keepdims", 0}}),
              Infers("float32[]"));
  EXPECT_THAT(Onnx("ReduceSum", {"float32[a]"}, {{"noop_with_empty_axes", 1}}),
              Infers("float32[a]"));
  EXPECT_THAT(Onnx("ReduceMax", {"float32[a]", "int64[1]"}, {{"keepdims", 0}}),
              Infers("float32[]"));
  EXPECT_THAT(Onnx("ReduceMin", {"float32[a]"}, {{"axes", {1}}}).Version(17),
              IsRefused("out of range"));
}

TEST(ArithmeticRules, CheckTheirArguments) {
  EXPECT_THAT(Onnx("Mod", {"float32[a]", "float32[a]"}).Version(13),
              IsRefused("fmod"));
  EXPECT_THAT(Onnx("Clip", {"int64[] = [n]", "int64[1] = [5]"}),
              Infers("int64[]"));
  EXPECT_THAT(Onnx("Clip", {"float32[2]", "float32[2]"}),
              IsRefused("one element"));
  EXPECT_THAT(Onnx("CumSum", {"float32[a]", "int64[] = [1]"}),
              IsRefused("out of range"));
  EXPECT_THAT(Onnx("Constant", {}), IsRefused("exactly one"));
}

}  // namespace
}  // namespace opforge
