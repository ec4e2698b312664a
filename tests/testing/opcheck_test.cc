// The op checker and the matchers, on ops that are wrong on purpose.

#include "runtime/opcheck.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "graph/kernel.h"
#include "gtest/gtest-spi.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using CheckOutcome = OpCheckResult::Outcome;

// Declares test::Op over float32, and checks it.
class OpCheckTest : public ::testing::Test {
 protected:
  OpCheckTest() { spec_.Input("x", "DT_FLOAT").Output("y", "DT_FLOAT"); }

  // A kernel that lets `edit` spoil a correct copy of its input.
  template <typename Edit>
  static Kernel Copying(const char* name, Edit edit) {
    return {name, [edit](KernelContext& context) -> absl::Status {
              const Tensor& x = context.input(0);
              OPFORGE_ASSIGN_OR_RETURN(Tensor * y,
                                       context.Allocate(0, x.dims()));
              std::copy_n(x.data<float>(), x.num_elements(),
                          y->mutable_data<float>());
              edit(context, y->mutable_data<float>(), x.num_elements());
              return absl::OkStatus();
            }};
  }
  static Kernel Correct() {
    return Copying("correct", [](auto&&...) {});
  }

  void Add(Kernel kernel) {
    registry_.AddKernel("test", "Op", std::move(kernel));
  }
  void Add(Rule rule) { registry_.AddShapeRule("test", "Op", std::move(rule)); }

  OpCheckResult Check(const char* equation = "x[*s] -> y[*s]") {
    if (*equation != '\0') spec_.Equation(equation);
    registry_.Declare(spec_.Build().value());
    return CheckOp("test", "Op", {.registry = &registry_});
  }
  std::string Failure(const char* equation = "x[*s] -> y[*s]") {
    const OpCheckResult result = Check(equation);
    EXPECT_EQ(result.outcome, CheckOutcome::kFailed) << result.ToString();
    return result.ToString();
  }

  Registry registry_{&Registry::Builtin()};
  OpSpecBuilder spec_{"test", "Op"};
};

TEST_F(OpCheckTest, PassesACorrectOp) {
  Add(Correct());
  const OpCheckResult result = Check("x[m, n] -> y[m, n]");
  EXPECT_TRUE(result.passed()) << result.ToString();
  EXPECT_GE(result.valid_cases, 200);
  EXPECT_GT(result.invalid_cases, 0);
  EXPECT_THAT(result.kernels, ::testing::ElementsAre("correct"));
  EXPECT_THAT("test::*", PassesOpCheck({.registry = &registry_}));
}

TEST_F(OpCheckTest, FindsARuleThatTheKernelContradicts) {
  Add(Correct());
  EXPECT_THAT(
      Failure("x[m, n] -> y[n, m]"),
      ::testing::ContainsRegex(
          "where the shape rule says.*\n.*x: float32.(1, [02]|[02], 1)"));
  EXPECT_THAT("Op", Not(PassesOpCheck({.registry = &registry_})));
}

TEST_F(OpCheckTest, FindsARuleThatTakesASymbolToBeAboveOne) {
  Add([](InferContext& context) {
    if (!context.shape(0).has_rank()) return absl::OkStatus();
    Dims squeezed;
    for (const Dim dim : context.shape(0).dims()) {
      if (dim != 1) squeezed.push_back(dim);
    }
    context.SetShape(0, squeezed);
    return absl::OkStatus();
  });
  EXPECT_THAT(
      Failure(""),
      ::testing::AllOf(HasSubstr("but the concrete rule gives float32[]"),
                       HasSubstr("Op(x: float32[1] = [0])")));
}

TEST_F(OpCheckTest, FindsARuleThatRefusesAnUnknownRank) {
  Add([](InferContext& context) {
    return context.shape(0).rank() == 2 ? absl::OkStatus() : Invalid("rank");
  });
  EXPECT_THAT(Failure(""),
              HasSubstr("given float32[...], inference refuses a valid case"));
}

TEST_F(OpCheckTest, FindsARuleThatChecksOnlyInARun) {
  Add([](InferContext& context) {
    const bool refuses =
        context.reasoner() == nullptr && context.shape(0).rank() == 3;
    return refuses ? Invalid("rank 3") : absl::OkStatus();
  });
  EXPECT_THAT(Failure(""), HasSubstr("accepts what the concrete rule refuses"));
}

TEST_F(OpCheckTest, FindsABoundThatIsTooLow) {
  Add(Correct());
  EXPECT_THAT(Failure("x[n] -> y[?(n//2 + 1)]"),
              HasSubstr("kernel gives float32[3]"));
}

TEST_F(OpCheckTest, ShrinksToTheSizeAtWhichKernelsDiffer) {
  Add(Correct());
  Add(Copying("tail", [](KernelContext&, float* y, int64_t count) {
    if (count > 8) y[8] += 1;
  }));
  EXPECT_THAT(
      Failure("x[n] -> y[n]"),
      ::testing::AllOf(HasSubstr("'tail' and 'correct' disagree"),
                       HasSubstr("float32[9] = [0, 0, 0, 0, 0, 0, 0, 0, 0]")));
}

TEST_F(OpCheckTest, AllowsRoundingErrors) {
  Add(Correct());
  Add(Copying("rounds", [](KernelContext&, float* y, int64_t count) {
    if (count > 0) y[0] *= 1.000001F;
  }));
  EXPECT_TRUE(Check().passed());
  EXPECT_FALSE(
      CheckOp("test", "Op", {.tolerance = 0, .registry = &registry_}).passed());
}

TEST_F(OpCheckTest, FindsAnUnwrittenOutput) {
  Add(Kernel("lazy", [](KernelContext& c) { return c.Allocate(0).status(); }));
  EXPECT_THAT(Failure(), HasSubstr("leaves an output unwritten"));
}

TEST_F(OpCheckTest, FindsAWritePastTheEnd) {
  Add(Copying("long", [](KernelContext&, float* y, int64_t n) { y[n] = 1; }));
  EXPECT_THAT(Failure(), HasSubstr("writes outside a buffer"));
}

TEST_F(OpCheckTest, FindsAChangedInput) {
  Add(Copying("rude", [](KernelContext& context, float*, int64_t count) {
    if (count > 0) Tensor(context.input(0)).mutable_data<float>()[0] = 99;
  }));
  EXPECT_THAT(Failure(), HasSubstr("changes an input"));
}

TEST_F(OpCheckTest, FindsAnEquationThatLetsAShortInputThrough) {
  spec_.Input("bias", "DT_FLOAT");
  Add(Copying("adds", [](KernelContext& context, float* y, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
      y[i] += context.input(1).data<float>()[i];
  }));
  EXPECT_THAT(Failure("x[n], bias[_] -> y[n]"),
              HasSubstr("reads outside an input"));
}

TEST_F(OpCheckTest, FindsAKernelThatTakesElementsThatTheOtherRefuses) {
  Add(Correct());
  Add(Kernel("strict", [](KernelContext& context) {
    const auto x = context.input(0).elements<float>();
    if (std::count(x.begin(), x.end(), -1) > 0) return Invalid("it is -1");
    return Correct().run(context);
  }));
  EXPECT_THAT(Failure(),
              ::testing::AllOf(HasSubstr("\"it is -1\" against a result"),
                               HasSubstr("-1]")));
}

TEST_F(OpCheckTest, FindsAResultThatDependsOnThreads) {
  Add(Copying("racy", [](KernelContext& context, float* y, int64_t count) {
    if (count > 0) context.threads().Run(2, [&](int task) { y[0] = task; });
  }));
  EXPECT_THAT(Failure(), HasSubstr("how threads split the work"));
}

TEST_F(OpCheckTest, ReportsAnException) {
  Add(Copying("throws", [](auto&&...) { throw std::runtime_error("oops"); }));
  EXPECT_THAT(Failure(), HasSubstr("throws: oops"));
}

TEST_F(OpCheckTest, ComparesALoneKernelWithTheExample) {
  spec_.Example("x=[1, -2] -> y=[1, 2]");
  Add(Correct());
  EXPECT_THAT(Failure(), HasSubstr("'y' has -2 against 2 at element 1"));
}

TEST_F(OpCheckTest, ReportsAMiswrittenExample) {
  spec_.Example("x=[[1], 2] -> y=1");
  EXPECT_THAT(Failure(), HasSubstr("x: its lists are not of one length"));
}

TEST_F(OpCheckTest, SaysSoWhenItFindsNoValidInputs) {
  const OpCheckResult result = Check("x[n] -> y[n] where n == 123457");
  EXPECT_EQ(result.outcome, CheckOutcome::kUnchecked);
  EXPECT_THAT(result.message, HasSubstr("no valid inputs were found"));
}

TEST_F(OpCheckTest, SaysSoWhenAKernelNeverRuns) {
  Add(Correct());
  Add(Copying("never", [](auto&&...) {}).When([](auto&&...) { return false; }));
  const OpCheckResult result = Check();
  EXPECT_EQ(result.outcome, CheckOutcome::kUnchecked);
  EXPECT_THAT(result.message, HasSubstr("kernel 'never'"));
}

TEST(OpCheckSeedTest, DecidesTheCases) {
  const auto cases_of = [](uint64_t seed) {
    std::vector<std::string> cases;
    CheckOp(kOnnxDomain, "GatherND",
            {.seed = seed, .cases = 10, .trace = [&](absl::string_view text) {
               cases.emplace_back(text);
             }});
    return cases;
  };
  EXPECT_EQ(cases_of(1), cases_of(1));
  EXPECT_NE(cases_of(1), cases_of(2));
}

TEST_F(OpCheckTest, FindsAnElementwiseOpThatMixesElements) {
  spec_.HasTraits("elementwise");
  Add(Copying("reverse", [](auto&, float* y, int64_t count) {
    std::reverse(y, y + count);
  }));
  EXPECT_THAT(Failure(), HasSubstr("declared elementwise, but element"));
}

TEST_F(OpCheckTest, FindsAnElementwiseOpThatDoesNotBroadcast) {
  spec_.HasTraits("elementwise");
  EXPECT_THAT(Failure("x[m, n] -> y[n, m]"),
              HasSubstr("where the inputs broadcast to"));
}

TEST_F(OpCheckTest, FindsACommutativeOpThatPrefersOneInput) {
  spec_.Input("other", "DT_FLOAT").HasTraits("commutative");
  Add(Correct());
  EXPECT_THAT(Failure("x[*s], other[*s] -> y[*s]"),
              HasSubstr("with its inputs swapped, output 'y'"));
}

TEST_F(OpCheckTest, LetsARandomOpVaryUnlessItsKernelIsPure) {
  spec_.HasTraits("random");
  float draw = 0;
  Kernel drawing = Copying("drawing", [&](auto&, float* y, int64_t count) {
    std::fill_n(y, count, draw += 1000);
  });
  Add(drawing);
  EXPECT_TRUE(Check().passed());
  Add(drawing.Pure());
  EXPECT_THAT(Failure(""), HasSubstr("is not repeatable"));
}

TEST(BuiltinOpsTest, PassTheOpCheck) {
  const Registry& registry = Registry::Builtin();
  for (const auto& [domain, name] : registry.ListOps()) {
    if (!registry.Find(domain, name).value()->subgraphs.empty()) continue;
    const OpCheckResult result = CheckOp(domain, name, {.registry = &registry});
    EXPECT_TRUE(result.passed()) << result.ToString();
  }
}

TEST(MatchersTest, TellRightFromWrong) {
  const NodeCase product = Onnx("MatMul", {"float32[m, 2]", "float32[k, 3]"});
  EXPECT_THAT(product, Infers("float32[m, 3]"));
  EXPECT_THAT(product, Not(Infers("float32[m, 2]")));
  EXPECT_THAT(product, Not(Requires("m == 2")));
  EXPECT_THAT(product, Not(IsRefused("")));
}

TEST(MatchersTest, DoNotTakeAMiswrittenCaseForARefusal) {
  const auto refused = ::testing::Matches(IsRefused(""));
  EXPECT_NONFATAL_FAILURE(refused(Onnx("Abs", {"flaot32[n]"})), "flaot32");
  EXPECT_NONFATAL_FAILURE(refused(Onnx("Abs", {"float32[n"})), "expected");
  EXPECT_NONFATAL_FAILURE(refused(Onnx("Asb", {"float32[n]"})), "no op 'Asb'");
}

}  // namespace
}  // namespace opforge
