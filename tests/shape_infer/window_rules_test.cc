// Convolutions, pools and resizing.

#include <cstdint>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

TEST(ConvRule, GivesSizesAsExpressions) {
  EXPECT_THAT(Onnx("Conv", {"float32[n, 3, h, w]", "float32[8, 3, 3, 3]"},
                   {{"pads", {1, 1, 1, 1}}, {"strides", {2, 1}}}),
              Infers("float32[n, 8, (h + 1)//2, w]"));
  EXPECT_THAT(Onnx("Conv", {"float32[n, 4, t]", "float32[6, 2, 3]"},
                   {{"group", 2}, {"dilations", {2}}}),
              Infers("float32[n, 6, t - 4]"));
  EXPECT_THAT(Onnx("Conv", {"float32[n, 1, t]", "float32[1, 1, 5]"},
                   {{"auto_pad", "SAME_LOWER"}, {"strides", {3}}}),
              Infers("float32[n, 1, (t + 2)//3]"));
  EXPECT_THAT(Onnx("Conv", {"float32[n, 1, t]", "float32[1, 1, 5]"}),
              Requires("t >= 5"));
}

TEST(ConvRule, RefusesOperandsThatDoNotMatch) {
  const std::string x = "float32[1, 4, 8]";
  EXPECT_THAT(Onnx("Conv", {x, "float32[2, 3, 1]"}), IsRefused("channels"));
  EXPECT_THAT(Onnx("Conv", {x, "float32[2, 4, 1, 1]"}), IsRefused("rank 3"));
  EXPECT_THAT(Onnx("Conv", {x, "float32[2, 4, 9]"}), IsRefused("must fit"));
  EXPECT_THAT(Onnx("Conv", {x, "float32[2, 4, 1]", "float32[3]"}),
              IsRefused("bias"));
  EXPECT_THAT(Onnx("Conv", {x, "float32[3, 2, 1]"}, {{"group", 2}}),
              IsRefused("group must divide"));
}

TEST(ConvRule, RefusesBadAttributes) {
  const std::vector<std::string> inputs = {"float32[1, 4, 8]",
                                           "float32[2, 4, 3]"};
  EXPECT_THAT(Onnx("Conv", inputs, {{"group", 0}}), IsRefused("at least 1"));
  EXPECT_THAT(Onnx("Conv", inputs, {{"strides", {0}}}), IsRefused("strides"));
  EXPECT_THAT(Onnx("Conv", inputs, {{"pads", {1, 1, 1}}}),
              IsRefused("2 entries"));
  EXPECT_THAT(Onnx("Conv", inputs, {{"kernel_shape", {2}}}),
              IsRefused("match the weights"));
  EXPECT_THAT(Onnx("Conv", inputs, {{"pads", {1, 1}}, {"auto_pad", "VALID"}}),
              IsRefused("both"));
  EXPECT_THAT(Onnx("Conv", inputs, {{"pads", {INT64_MAX, INT64_MAX}}}),
              IsRefused("overflows"));
}

TEST(ConvTransposeRule, UndoesTheStride) {
  const std::vector<std::string> inputs = {"float32[n, 4, t]",
                                           "float32[4, 3, 4]"};
  EXPECT_THAT(Onnx("ConvTranspose", inputs,
                   {{"strides", {2}}, {"pads", {1, 1}}, {"group", 2}}),
              Infers("float32[n, 6, 2*t]"));
  EXPECT_THAT(Onnx("ConvTranspose", inputs,
                   {{"strides", {3}}, {"auto_pad", "SAME_UPPER"}}),
              Infers("float32[n, 3, 3*t]"));
  EXPECT_THAT(Onnx("ConvTranspose", inputs, {{"output_shape", {9}}}),
              Infers("float32[n, 3, 9]"));
  EXPECT_THAT(Onnx("ConvTranspose", inputs, {{"output_padding", {1}}}),
              IsRefused("output_padding"));
}

TEST(ConvolutionRules, CheckTheirExtraInputs) {
  EXPECT_THAT(Onnx("DeformConv", {"float32[n, 1, 4, 4]", "float32[5, 1, 2, 2]",
                                  "float32[n, 8, 3, 3]"}),
              Infers("float32[n, 5, 3, 3]"));
  EXPECT_THAT(Onnx("DeformConv", {"float32[n, 1, 4, 4]", "float32[5, 1, 2, 2]",
                                  "float32[n, 4, 3, 3]"}),
              IsRefused("offset"));
  EXPECT_THAT(
      Onnx("ConvInteger", {"uint8[1, 1, 4]", "uint8[5, 1, 2]", "", "uint8[4]"}),
      IsRefused("w_zero_point"));
  EXPECT_THAT(Onnx("Col2Im", {"float32[n, 12, 9]", "int64[2] = [4, 4]",
                              "int64[2] = [2, 2]"}),
              Infers("float32[n, 3, 4, 4]"));
  EXPECT_THAT(Onnx("Col2Im", {"float32[n, 12, 8]", "int64[2] = [4, 4]",
                              "int64[2] = [2, 2]"}),
              IsRefused("a column for each place"));
}

TEST(PoolRule, RoundsEitherWay) {
  EXPECT_THAT(Onnx("MaxPool", {"float32[n, c, t]"},
                   {{"kernel_shape", {2}}, {"strides", {2}}})
                  .Outputs(2),
              Infers("float32[n, c, t//2]; int64[n, c, t//2]"));
  EXPECT_THAT(Onnx("AveragePool", {"float32[n, c, t]"},
                   {{"kernel_shape", {2}}, {"strides", {2}}, {"ceil_mode", 1}}),
              Infers("float32[n, c, (t + 1)//2]"));
  EXPECT_THAT(Onnx("GlobalMaxPool", {"float32[n, c, h, w]"}),
              Infers("float32[n, c, 1, 1]"));
  EXPECT_THAT(Onnx("MaxUnpool", {"float32[n, c, t]", "int64[n, c, t]"},
                   {{"kernel_shape", {2}}, {"strides", {2}}}),
              Infers("float32[n, c, 2*t]"));
}

TEST(PoolRule, HandlesTheLastWindowAsRuntimesDo) {
  EXPECT_THAT(Onnx("MaxPool", {"float32[1, 1, 2]"},
                   {{"kernel_shape", {1}}, {"strides", {2}}, {"ceil_mode", 1}}),
              Infers("float32[1, 1, 1]"));
  EXPECT_THAT(Onnx("MaxPool", {"float32[1, 1, 2]"},
                   {{"kernel_shape", {3}}, {"strides", {2}}}),
              Infers("float32[1, 1, 1]"));
  EXPECT_THAT(Onnx("MaxPool", {"float32[1, 1, 2]"}, {{"kernel_shape", {4}}}),
              IsRefused("must fit"));
}

TEST(PoolRule, RefusesBadWindows) {
  EXPECT_THAT(Onnx("MaxPool", {"float32[1, 1, 8]"}, {{"kernel_shape", {2, 2}}}),
              IsRefused("kernel_shape"));
  EXPECT_THAT(Onnx("MaxPool", {"float32[1, 1, 8]"},
                   {{"kernel_shape", {2}}, {"pads", {2, 0}}}),
              IsRefused("smaller than its window"));
  EXPECT_THAT(Onnx("MaxPool", {"float32[1, 1, 8]"},
                   {{"kernel_shape", {2}}, {"pads", {-1, 0}}}),
              IsRefused("negative"));
  EXPECT_THAT(Onnx("MaxPool", {"float32[1, 1, 8]"},
                   {{"kernel_shape", {2}}, {"ceil_mode", 2}}),
              IsRefused("ceil_mode"));
  EXPECT_THAT(Onnx("GlobalAveragePool", {"float32[1, 8]"}),
              IsRefused("the rank of X must be at least 3"));
}

TEST(ResizeRule, ScalesWhereFloatsAreExact) {
  EXPECT_THAT(
      Onnx("Resize", {"float32[n, h, w]", "", "float32[3] = [1.0, 2.0, 0.75]"}),
      Infers("float32[n, 2*h, 3*w//4]"));
  EXPECT_THAT(Onnx("Resize", {"float32[10]", "", "float32[1] = [0.7]"}),
              Infers("float32[7]"));
  EXPECT_THAT(Onnx("Resize", {"float32[w]", "", "float32[1] = [0.7]"}),
              Infers("float32[resize_0]"));
  EXPECT_THAT(
      Onnx("Upsample", {"float32[n, w]", "float32[2] = [1.0, 3.0]"}).Version(9),
      Infers("float32[n, 3*w]"));
}

TEST(ResizeRule, TakesSizes) {
  EXPECT_THAT(Onnx("Resize", {"float32[n, h, w]", "", "", "int64[1] = [k]"},
                   {{"axes", {-1}}}),
              Infers("float32[n, h, k]"));
  EXPECT_THAT(Onnx("Resize",
                   {"float32[n]", "float32[0]", "float32[0]", "int64[1] = [4]"})
                  .Version(11),
              Infers("float32[4]"));
  EXPECT_THAT(Onnx("Resize", {"float32[2, 4]", "", "", "int64[2] = [6, 6]"},
                   {{"keep_aspect_ratio_policy", "not_larger"}}),
              Infers("float32[3, 6]"));
  EXPECT_THAT(Onnx("CenterCropPad", {"float32[h, w, 3]", "int64[2] = [8, k]"},
                   {{"axes", {0, 1}}}),
              Infers("float32[8, k, 3]"));
}

TEST(ResizeRule, RefusesBadTargets) {
  EXPECT_THAT(Onnx("Resize", {"float32[4]"}), IsRefused("exactly one"));
  EXPECT_THAT(Onnx("Resize", {"float32[4]", "", "float32[1]", "int64[1]"}),
              IsRefused("exactly one"));
  EXPECT_THAT(Onnx("Resize", {"float32[4]", "", "float32[1] = [0.0]"}),
              IsRefused("positive"));
  EXPECT_THAT(Onnx("Resize", {"float32[4]", "", "float32[1] = [1.0e30]"}),
              IsRefused("overflows"));
  EXPECT_THAT(Onnx("Resize", {"float32[4]", "", "", "int64[2]"}),
              IsRefused("a size for each axis"));
  EXPECT_THAT(
      Onnx("Resize", {"float32[4]", "", "", "int64[2]"}, {{"axes", {0, -1}}}),
      IsRefused("axis"));
}

TEST(ImageEquations, MoveAndSamplePixels) {
  EXPECT_THAT(Onnx("DepthToSpace", {"float32[n, 8, h, w]"}, {{"blocksize", 2}}),
              Infers("float32[n, 2, 2*h, 2*w]"));
  EXPECT_THAT(Onnx("DepthToSpace", {"float32[n, 8, h, w]"}, {{"blocksize", 0}}),
              IsRefused("blocksize"));
  EXPECT_THAT(Onnx("SpaceToDepth", {"float32[n, c, h, 4]"}, {{"blocksize", 2}}),
              Requires("h % 2 == 0"));
  EXPECT_THAT(
      Onnx("GridSample", {"float32[n, c, 4, 4]", "float32[n, h, w, 2]"}),
      Infers("float32[n, c, h, w]"));
  EXPECT_THAT(
      Onnx("GridSample", {"float32[n, c, 4, 4]", "float32[n, h, w, 3]"}),
      IsRefused("grid"));
  EXPECT_THAT(
      Onnx("AffineGrid", {"float32[n, 2, 3]", "int64[4] = [n, 1, h, w]"}),
      Infers("float32[n, h, w, 2]"));
  EXPECT_THAT(
      Onnx("RoiAlign", {"float32[n, c, h, w]", "float32[r, 4]", "int64[r]"},
           {{"output_width", 7}}),
      Infers("float32[r, c, 1, 7]"));
}

}  // namespace
}  // namespace opforge
