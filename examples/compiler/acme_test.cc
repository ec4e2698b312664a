#include "testing/matchers.h"

namespace opforge {
namespace {

NodeCase SumRelu(std::vector<std::string> terms) {
  return {"com.acme", "SumRelu", std::move(terms)};
}

TEST(Acme, Shapes) {
  EXPECT_THAT(SumRelu({"float32[n, k]", "float32[n, 4]"}),
              Infers("float32[n, 4]"));
  EXPECT_THAT(SumRelu({"float32[3]", "float32[4]"}), IsRefused("3 != 4"));
}

TEST(Acme, RulesAndKernelsAgree) {
  EXPECT_THAT("com.acme::*", PassesOpCheck());
  EXPECT_THAT("ai.onnx::MatMul", PassesOpCheck());
}

}  // namespace
}  // namespace opforge
