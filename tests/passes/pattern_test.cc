#include "passes/pattern.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/registry.h"
#include "testing/matchers.h"
#include "tests/support/tensors.h"

namespace opforge {
namespace {

class PatternTest : public testing::Test {
 protected:
  Value* Apply(const char* op, const std::vector<Value*>& inputs,
               std::vector<Attribute> attrs = {}) {
    return graph_.AddNode(kOnnxDomain, op, inputs, std::move(attrs))->output();
  }
  Value* Float(float number) {
    return graph_.AddConstant("", Floats({}, {number}));
  }
  static bool Fits(const char* pattern, const Value* value) {
    const Pattern parsed(pattern);
    EXPECT_EQ(parsed.Check(Registry::Global()), absl::OkStatus()) << pattern;
    return parsed.Match(*value->producer()).has_value();
  }

  Graph graph_;
  Value* x_ = AddTestInput(graph_, "float32[n, 4]");
  Value* y_ = AddTestInput(graph_, "float32[n, 4]");
};

TEST_F(PatternTest, OnlyCommutativeOperandsMaySwap) {
  Value* relu = Apply("Relu", {x_});
  EXPECT_TRUE(Fits("Add(Relu(a), b)", Apply("Add", {y_, relu})));
  EXPECT_FALSE(Fits("Sub(Relu(a), b)", Apply("Sub", {y_, relu})));
  EXPECT_TRUE(Fits("Mul(Relu(_), ...)", Apply("Mul", {y_, relu})));
}

TEST_F(PatternTest, ANameIsOneValueWhateverTheOrderThatWasTriedFirst) {
  Value* sum = Apply("Add", {y_, x_});
  Value* root = Apply("Div", {sum, x_});
  const auto match = Pattern("Div(s: Add(a, b), a)").Match(*root->producer());
  ASSERT_TRUE(match.has_value());
  EXPECT_EQ((*match)["a"], x_);
  EXPECT_EQ((*match)["b"], y_);
  EXPECT_THAT(match->nodes,
              testing::ElementsAre(root->producer(), match->node("s")));
  EXPECT_FALSE(Fits("Div(Add(a, a), _)", root));
}

TEST_F(PatternTest, TheCallerMayAskForAnotherWay) {
  const auto match =
      Pattern("Mul(a, b)")
          .Match(*Apply("Mul", {x_, y_})->producer(),
                 [&](const PatternMatch& found) { return found["a"] == y_; });
  EXPECT_EQ(match.value()["b"], x_);
}

TEST_F(PatternTest, AnAlternativeThatFailsLeavesNothingBehind) {
  const auto match =
      Pattern("Neg(Sub(a, a) | Sub(b, c))")
          .Match(*Apply("Neg", {Apply("Sub", {x_, y_})})->producer());
  EXPECT_EQ(match.value()["a"], nullptr);
  EXPECT_EQ(match.value()["b"], x_);
  EXPECT_EQ(match.value().nodes.size(), 2);
}

TEST_F(PatternTest, NumbersAreConstantsOfTheirOwnType) {
  EXPECT_TRUE(Fits("Mul(_, 0.044715)", Apply("Mul", {x_, Float(0.044715F)})));
  EXPECT_FALSE(Fits("Mul(_, 0.04472)", Apply("Mul", {x_, Float(0.044715F)})));
  EXPECT_FALSE(Fits("Add(_, -0.0)", Apply("Add", {x_, Float(0)})));
  EXPECT_FALSE(Fits("Add(_, const)", Apply("Add", {x_, y_})));
  Value* two = Apply("Constant", {}, {{"value_int", AttrValue::OfInt(2)}});
  EXPECT_TRUE(Fits("Pow(_, 3 | 2)", Apply("Pow", {x_, two})));
  // A caller may feed another number than an input's default.
  Value* fed = Float(2);
  graph_.MarkInput(fed);
  EXPECT_FALSE(Fits("Pow(_, 2)", Apply("Pow", {x_, fed})));
}

TEST_F(PatternTest, InputsThatAreNotMentionedMustBeAbsent) {
  Value* clip = Apply("Clip", {x_, nullptr, Float(6)});
  EXPECT_FALSE(Fits("Clip(x)", clip));
  EXPECT_FALSE(Fits("Clip(x, _, 6)", clip));
  EXPECT_TRUE(Fits("Clip(x, ...)", clip));
  EXPECT_TRUE(Fits("Clip(x, max=6)", clip));
}

TEST_F(PatternTest, KeywordsSeeDefaultsAndEveryVersion) {
  Value* axes = graph_.AddConstant("", Int64s({1}, {-1}));
  const char* pattern = "ReduceMean(x, axes=[-1], keepdims=1)";
  EXPECT_TRUE(Fits(pattern, Apply("ReduceMean", {x_, axes})));
  EXPECT_FALSE(Fits(pattern, Apply("ReduceMean", {x_})));
  EXPECT_TRUE(Fits("Cast(x, to='int64')",
                   Apply("Cast", {x_}, {{"to", AttrValue::OfType(DT_INT64)}})));
  EXPECT_FALSE(Fits("Gelu(x, approximate='tanh')", Apply("Gelu", {x_})));

  Graph old;
  old.SetOpset(kOnnxDomain, 13);
  Value* x = AddTestInput(old, "float32[n, 4]");
  for (const int64_t axis : {-1, 0}) {
    const Node* mean = old.AddNode(kOnnxDomain, "ReduceMean", {x},
                                   {{"axes", AttrValue::OfListInt({axis})}});
    EXPECT_EQ(Fits(pattern, mean->output()), axis == -1);
  }
}

TEST_F(PatternTest, AMatchIsFusableUntilAnInnerValueIsNeededElsewhere) {
  Value* relu = Apply("Relu", {x_});
  Node& root = *Apply("Mul", {relu, relu})->producer();
  const Pattern square("Mul(r: Relu(x), r)");
  EXPECT_TRUE(square.Match(root).value().IsFusable());
  graph_.AddOutput(relu);
  EXPECT_FALSE(square.Match(root).value().IsFusable());
}

TEST_F(PatternTest, AFaultyPatternFailsItsPassAndSaysWhy) {
  graph_.AddOutput(Apply("Relu", {x_}));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Relu(x", "expected ',' or ')' at column 7"},
      {"Relu(x))", "expected the end at column 8"},
      {"Relu(x, [1, a])", "expected a number at column 13"},
      {"x", "must start with an op"},
      {"Relu(Sigmod(x))", "Sigmod"},
      {"Relu(Softmax(x, axes=1))", "Softmax has no input or attribute 'axes'"},
      {"Relu(Softmax(x, axis=last))", "'axis' is an attribute"},
      {std::string(100000, '('), "at most 512 terms"},
      {"Relu(y)", "the pattern has no name 'x'"}};
  for (const auto& [pattern, message] : cases) {
    const Pass pass = PatternPass(
        "mine", pattern,
        [](const PatternMatch& match, Rewriter&) { return match["x"]; });
    EXPECT_THAT(RunPasses(graph_, {pass}).status().ToString(),
                testing::AllOf(testing::HasSubstr(message),
                               testing::HasSubstr("'mine'")));
  }
}

}  // namespace
}  // namespace opforge
