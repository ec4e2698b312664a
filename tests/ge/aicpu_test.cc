// Kernels as GraphEngine's users write them for its AICPU.

#include <atomic>
#include <numeric>
#include <string>
#include <vector>

#include "cpu_kernel.h"
#include "cpu_kernel_utils.h"
#include "ge/aicpu/kernel_util.h"
#include "ge_api.h"
#include "gmock/gmock.h"
#include "register/op_def_registry.h"
#include "runtime/session.h"
#include "securec.h"
#include "testing/matchers.h"
#include "tests/ge/helpers.h"
#include "utils/bcast.h"

namespace ge {

REG_OP(CpuDivide)
    .INPUT(a, TensorType({DT_INT64}))
    .INPUT(b, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT64}))
    .SHAPE("a[~s], b[~s] -> y[*s]")
    .OP_END_FACTORY_REG(CpuDivide);

REG_OP(CpuBump)
    .INPUT(var, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(unused, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(by, TensorType({DT_INT64}))
    .OUTPUT(var, TensorType({DT_INT64}))
    .SHAPE("var[*s] -> var[*s]")
    .OP_END_FACTORY_REG(CpuBump);

REG_OP(CpuPositives)
    .INPUT(x, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT64}))
    .ATTR(flaw, String, "")
    .OP_END_FACTORY_REG(CpuPositives);

}  // namespace ge

namespace aicpu {
namespace {

int64_t* Int64s(const Tensor* tensor) {
  return static_cast<int64_t*>(tensor->GetData());
}

class DivideKernel : public CpuKernel {
  uint32_t Compute(CpuKernelContext& context) override {
    KERNEL_HANDLE_ERROR(NormalMathCheck(context), "bad operands")
    const Tensor* a = context.Input(0);
    const Tensor* b = context.Input(1);
    const Bcast bcast(a->GetTensorShape()->GetDimSizes(),
                      b->GetTensorShape()->GetDimSizes());
    const auto divide = [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t divisor = Int64s(b)[bcast.GetBroadcastYIndex(i)];
        if (divisor <= 0) code_ = KERNEL_STATUS_PARAM_INVALID;
        KERNEL_CHECK_FALSE_VOID(divisor > 0, "divisor %d is not positive",
                                static_cast<int>(divisor))
        Int64s(context.Output(0))[i] =
            Int64s(a)[bcast.GetBroadcastXIndex(i)] / divisor;
      }
    };
    const int64_t total = context.Output(0)->NumElements();
    const int64_t cores = CpuKernelUtils::GetCPUNum(context) - kResvCpuNum;
    KERNEL_LOG_INFO("%d cores", static_cast<int>(cores));
    CpuKernelUtils::ParallelFor(context, total, total / cores, divide);
    return code_;
  }

  std::atomic<uint32_t> code_ = KERNEL_STATUS_OK;
};
REGISTER_CPU_KERNEL("CpuDivide", DivideKernel);

// It writes to its input, which has the name of its output.
class BumpKernel : public CpuKernel {
  uint32_t Compute(CpuKernelContext& context) override {
    const Tensor* by = context.Input(1);
    KERNEL_CHECK_FALSE(CpuKernelUtils::GetTensorName(by) == "by" &&
                           AddrAlignedCheck(by->GetData()),
                       KERNEL_STATUS_INNER_ERROR, "a wrong second input")
    Int64s(context.Input(0))[0] += *Int64s(by);
    return KERNEL_STATUS_OK;
  }
};
REGISTER_CPU_KERNEL("CpuBump", BumpKernel);

class PositivesKernel : public CpuKernel {
  uint32_t Compute(CpuKernelContext& context) override {
    KERNEL_CHECK_ERROR(NormalCheck(context, 1, 1, {"flaw"}))
    const std::string flaw = context.GetAttr("flaw")->GetString();
    const Tensor* x = context.Input(0);
    Tensor* y = context.Output(0);
    if (flaw == "early") y->GetData();
    if (flaw == "own memory") y->SetData(x->GetData());
    y->GetTensorShape()->SetDimSizes({x->NumElements()});
    const int64_t* end =
        std::copy_if(Int64s(x), Int64s(x) + x->NumElements(), Int64s(y),
                     [](int64_t value) { return value > 0; });
    y->GetTensorShape()->SetDimSizes({flaw == "grows" ? 99 : end - Int64s(y)});
    return KERNEL_STATUS_OK;
  }
};
REGISTER_CPU_KERNEL("CpuPositives", PositivesKernel);

// Beside the built-in kernel, for the one type that its OpDef lists.
class SegmentSumKernel : public CpuKernel {
  uint32_t Compute(CpuKernelContext& /*context*/) override {
    KERNEL_LOG_ERROR("the AICPU kernel ran");
    return KERNEL_STATUS_INNER_ERROR;
  }
};
REGISTER_CPU_KERNEL("SegmentSum", SegmentSumKernel);

struct SegmentSum : ops::OpDef {
  explicit SegmentSum(const char* name) : OpDef(name) {
    Input("x").DataType({DT_INT32});
    Input("segment_ids").DataType({DT_INT64});
    Output("y").DataType({DT_INT32});
    AICPU();
  }
};
OP_ADD(SegmentSum);

namespace core {
struct SegmentSum : ops::OpDef {
  explicit SegmentSum(const char* name) : OpDef(name) {
    Input("x").DataType({DT_INT64});
    Input("segment_ids").DataType({DT_INT64});
    Output("y").DataType({DT_INT64});
  }
};
OP_ADD(SegmentSum);
}  // namespace core

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Dims = std::vector<int64_t>;

template <typename T = int64_t>
opforge::Tensor Dense(const Dims& dims, const std::vector<T>& elements) {
  return opforge::Tensor::Copy(opforge::ElementTypeOf<T>(), dims,
                               elements.data(), elements.size() * sizeof(T))
      .value();
}

// Runs one node on two threads. A tensor with no value leaves its input out.
absl::StatusOr<opforge::Tensor> RunCpuNode(
    const char* op, const std::vector<opforge::Tensor>& tensors,
    std::vector<opforge::Attribute> attrs = {}) {
  const auto graph = std::make_shared<opforge::Graph>();
  std::vector<opforge::Value*> inputs;
  std::vector<opforge::Tensor> fed;
  for (const opforge::Tensor& tensor : tensors) {
    const std::string name = absl::StrCat("in", inputs.size());
    inputs.push_back(tensor.has_value() ? graph->AddInput(name, tensor.type())
                                        : nullptr);
    if (tensor.has_value()) fed.push_back(tensor);
  }
  graph->AddOutput(
      graph->AddNode("ge", op, inputs, std::move(attrs))->output(0));
  OPFORGE_ASSIGN_OR_RETURN(const auto session,
                           opforge::Session::Create(graph, {.threads = 2}));
  OPFORGE_ASSIGN_OR_RETURN(const auto outputs, session->Run(fed));
  return outputs[0];
}

std::string ErrorOf(const absl::StatusOr<opforge::Tensor>& result) {
  return std::string(result.status().message());
}

TEST(AicpuTest, AKernelRunsOnTheSessionsThreads) {
  EXPECT_EQ(
      RunCpuNode("CpuDivide", {Dense({2, 1}, {12, 24}), Dense({3}, {1, 2, 3})})
          .value(),
      Dense({2, 3}, {12, 6, 4, 24, 12, 8}));
  // Here `total / cores` is 0.
  EXPECT_EQ(RunCpuNode("CpuDivide", {Dense({}, {8}), Dense({}, {2})}).value(),
            Dense({}, {4}));
  EXPECT_THAT("ge::CpuDivide", opforge::PassesOpCheck());
}

TEST(AicpuTest, WhatAnyThreadLogsBecomesTheError) {
  const std::string error = ErrorOf(
      RunCpuNode("CpuDivide", {Dense({}, {1}), Dense({4}, {0, 1, 1, -7})}));
  EXPECT_THAT(error, HasSubstr("its kernel failed: divisor"));
  EXPECT_THAT(error, HasSubstr("divisor 0 is not positive"));
  EXPECT_THAT(error, HasSubstr("divisor -7 is not positive"));
}

TEST(AicpuTest, AnInputWithTheNameOfAnOutputIsACopyInThatOutput) {
  const opforge::Tensor var = Dense({2}, {1, 2});
  const opforge::Tensor misaligned = Dense({2}, {0, 10}).Part(1, {});
  EXPECT_EQ(RunCpuNode("CpuBump", {var, {}, misaligned}).value(),
            Dense({2}, {11, 2}));
  EXPECT_EQ(var, Dense({2}, {1, 2}));
}

TEST(AicpuTest, AKernelMaySizeItsOutput) {
  EXPECT_EQ(RunCpuNode("CpuPositives", {Dense({3}, {4, -1, 5})}).value(),
            Dense({2}, {4, 5}));
  EXPECT_EQ(RunCpuNode("CpuPositives", {Dense({0}, {})}).value(),
            Dense({0}, {}));
}

TEST(AicpuTest, ACallThatCannotBeServedFails) {
  const auto error = [](const char* flaw) {
    return ErrorOf(RunCpuNode("CpuPositives", {Dense({1}, {1})},
                              {{"flaw", opforge::AttrValue::OfString(flaw)}}));
  };
  EXPECT_THAT(error("early"), HasSubstr("call SetDimSizes before GetData"));
  EXPECT_THAT(error("own memory"), HasSubstr("SetData cannot replace"));
  EXPECT_THAT(error("grows"), HasSubstr("gave output y the shape [99]"));
}

TEST(AicpuTest, AKernelGetsOnlyTheTypesOfItsOpDef) {
  const opforge::Tensor ids = Dense({2}, {0, 0});
  EXPECT_THAT(
      ErrorOf(RunCpuNode("SegmentSum", {Dense<int32_t>({2}, {3, 4}), ids})),
      HasSubstr("the AICPU kernel ran"));
  EXPECT_EQ(RunCpuNode("SegmentSum", {Dense({2}, {3, 4}), ids}).value(),
            Dense({1}, {7}));
}

TEST(AicpuTest, BcastJoinsAxesThatBroadcastAlike) {
  const Bcast bcast({2, 3, 1, 1, 5}, {1, 4, 5});
  EXPECT_THAT(bcast.ResultShape(), ElementsAre(6, 4, 5));
  EXPECT_THAT(bcast.XReshape(), ElementsAre(6, 1, 5));
  EXPECT_THAT(bcast.XBcast(), ElementsAre(1, 4, 1));
  EXPECT_THAT(bcast.YReshape(), ElementsAre(1, 4, 5));
  EXPECT_THAT(bcast.YBcast(), ElementsAre(6, 1, 1));
  EXPECT_THAT(Bcast({}, {}).ResultShape(), ElementsAre(1));
  EXPECT_FALSE(Bcast({2}, {3}).IsValid());
}

TEST(AicpuTest, BcastOfTensorsKeepsTheirRank) {
  Tensor x("x", Dense({2, 1}, {0, 0}));
  Tensor y("y", Dense({2}, {0, 0}));
  Tensor result("z", Dense({2, 2}, {0, 0, 0, 0}));
  BCalcInfo info = {.input_0 = &x, .input_1 = &y, .output = &result};
  Bcast bcast;
  ASSERT_EQ(bcast.GenerateBcastInfo(info), KERNEL_STATUS_OK);
  bcast.BCastIndexes(info.x_indexes, info.y_indexes);
  bcast.GetBcastVec(info);
  EXPECT_THAT(info.x_indexes, ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(info.y_indexes, ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(info.reshape_1, ElementsAre(1, 2));
  EXPECT_THAT(info.bcast_1, ElementsAre(2, 1));
  info.output = &y;
  EXPECT_EQ(bcast.GenerateBcastInfo(info), KERNEL_STATUS_PARAM_INVALID);
}

TEST(AicpuTest, HelpersRefuseWhatDoesNotFit) {
  int64_t number = 0;
  EXPECT_FALSE(MulWithoutOverflow(int64_t{1} << 62, 2, number));
  EXPECT_NE(memcpy_s(&number, 4, "12345678", 8), EOK);
  EXPECT_TRUE(IsValueEqual(1.0F, 1.000001F));
  EXPECT_FALSE(IsValueEqual(INFINITY, 0.0F));
}

}  // namespace
}  // namespace aicpu
