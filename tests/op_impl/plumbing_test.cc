// The Python tests compare these kernels with NumPy on the widest vectors. This
// carries that over to the narrower ones, and checks what is shared or reused.

#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/op_impl/indexing_cases.h"
#include "tests/support/tensors.h"

namespace opforge::onnx::plumbing {
namespace {

using indexing::Call;
using indexing::Execute;
using indexing::Outputs;

// Which of two NaNs survives is the processor's choice.
bool SameButForNans(const Tensor& a, const Tensor& b) {
  if (!IsFloating(a.dtype()) || a.dims() != b.dims()) return a == b;
  for (int64_t i = 0; i < a.num_elements(); ++i) {
    const double x = a.DoubleAt(i);
    const double y = b.DoubleAt(i);
    if (std::isnan(x) ? !std::isnan(y)
                      : x != y || std::signbit(x) != std::signbit(y))
      return false;
  }
  return true;
}

// Returns whether the op takes these types and elements.
bool ExpectSameOnEveryWidth(const Call& call, const char* kernel) {
  const Outputs widest = Execute(call, {.kernel = kernel});
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    const Outputs narrower = Execute(call, {.kernel = kernel});
    EXPECT_EQ(narrower.status(), widest.status());
    EXPECT_TRUE(!narrower.ok() || !widest.ok() ||
                SameButForNans(narrower->front(), widest->front()))
        << Describe(call) << " on " << hwy::TargetName(left & -left);
  }
  hwy::SetSupportedTargetsForTest(0);
  return widest.ok();
}

TEST(PlumbingKernels, GiveTheSameOnEveryVectorWidth) {
  const std::vector<DataType> types = {
      DT_BOOL,  DT_INT8,   DT_UINT8,   DT_INT16, DT_UINT16, DT_INT32, DT_UINT32,
      DT_INT64, DT_UINT64, DT_FLOAT16, DT_BF16,  DT_FLOAT,  DT_DOUBLE};
  indexing::Random random(7);
  int ran = 0;
  const auto check = [&](const char* kernel, const char* op,
                         const std::vector<Tensor>& inputs,
                         const std::vector<AttrLiteral>& attrs = {}) {
    ran += ExpectSameOnEveryWidth({kOnnxDomain, op, inputs, attrs}, kernel) ? 1
                                                                            : 0;
  };
  for (int round = 0; round < 4; ++round) {
    for (const DataType type : types) {
      const int64_t columns = random.Int(2, int64_t{6} << (2 * round));
      const Tensor x = random.Values(type, {19, columns});
      const Tensor y = random.Values(
          type,
          {random.Pick<int64_t>({1, 19}), random.Pick<int64_t>({1, columns})});
      for (const char* op :
           {"Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Equal", "Less",
            "LessOrEqual", "And", "Or", "Xor"}) {
        check("elementwise", op, {x, y});
      }
      for (const char* op : {"Neg", "Abs", "Floor", "Ceil", "Not"})
        check("elementwise", op, {x});
      check("elementwise", "Clip", {x, random.Values(type, {})});
      check("elementwise", "Where", {random.Values(DT_BOOL, {columns}), x, y});
      check("mask", "NonZero", {x});
      check("strided", "Transpose", {x.Reshaped({columns, 19}).value()});
      for (const char* op : {"ReduceSum", "ReduceProd", "ReduceMin",
                             "ReduceMax", "ReduceL1", "ReduceL2", "CumSum"}) {
        check("fold", op, {x, Int64s({1}, {0})});
        check("fold", op, {x, Int64s({1}, {1})});
      }
      for (const DataType to : types)
        check("convert", "Cast", {x}, {{"to", to}});
    }
  }
  EXPECT_GT(ran, 1400);
}

TEST(MathKernels, NearlyAgreeOnEveryTarget) {
  indexing::Random random(8);
  const auto floats = [&](int64_t rows, int64_t columns) {
    Tensor tensor = Tensor::Allocate(DT_FLOAT, {rows, columns}).value();
    for (int64_t i = 0; i < tensor.num_elements(); ++i)
      tensor.mutable_data<float>()[i] =
          static_cast<float>(random.Int(1, 40)) / 8;
    return tensor;
  };
  const auto check = [](const char* kernel, const char* op,
                        const std::vector<Tensor>& inputs) {
    const Call call = {kOnnxDomain, op, inputs};
    const Tensor widest = Execute(call, {.kernel = kernel}).value()[0];
    for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
      hwy::SetSupportedTargetsForTest(left);
      const Tensor narrower = Execute(call, {.kernel = kernel}).value()[0];
      for (int64_t i = 0; i < widest.num_elements(); ++i) {
        ASSERT_NEAR(narrower.DoubleAt(i), widest.DoubleAt(i),
                    1e-6 * std::abs(widest.DoubleAt(i)))
            << Describe(call) << " on " << hwy::TargetName(left & -left);
      }
    }
    hwy::SetSupportedTargetsForTest(0);
  };
  for (const int64_t width : {1, 5, 16, 43, 70}) {
    const Tensor x = floats(11, width);
    for (const char* op : {"Cos", "Elu", "Erf", "Exp", "Gelu", "Log", "Sin",
                           "Softplus", "Tanh"}) {
      check("elementwise", op, {x});
    }
    check("elementwise", "Pow", {x, floats(1, width)});
    check("panels", "Gemm",
          {floats(11, 21), floats(21, width), floats(1, width)});
    check("tiles", "Softmax", {x});
  }
}

TEST(PlumbingKernels, CopyNothingWhereTheOrderStays) {
  const Tensor x = Floats({1, 4}, {1, 2, 3, 4});
  const auto data_of = [](const Call& call, const char* kernel) {
    return Execute(call, {.kernel = kernel}).value()[0].data();
  };
  EXPECT_EQ(
      data_of({kOnnxDomain, "Reshape", {x, Int64s({2}, {2, 2})}}, "share"),
      x.data());
  EXPECT_EQ(data_of({kOnnxDomain, "Transpose", {x}}, "strided"), x.data());
  EXPECT_EQ(
      data_of(
          {kOnnxDomain, "Constant", {}, {{"value", AttrValue::OfTensor(x)}}},
          "share"),
      x.data());
}

TEST(PlumbingKernels, ComputeInASpareInput) {
  Tensor spare = Int64s({2, 2}, {7, -7, 8, 9});
  const Call call = {
      kOnnxDomain, "Mod", {spare.Clone().value(), Int64s({2}, {4, 5})}};
  const Tensor result =
      Execute(call, {.kernel = "elementwise", .donated = &spare}).value()[0];
  EXPECT_EQ(result.data(), spare.data());
  EXPECT_EQ(result, Int64s({2, 2}, {3, 3, 0, 4}));
}

}  // namespace
}  // namespace opforge::onnx::plumbing
