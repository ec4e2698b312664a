// What passes do with metadata, and what they print.

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/ir/printer.h"
#include "gtest/gtest.h"
#include "passes/simplify.h"
#include "runtime/session.h"
#include "tests/support/tensors.h"

namespace opforge::pass_metadata_test {
namespace {

using testing::HasSubstr;

// Notes the value's name on it, and the op's name on its node.
Value* Noted(Graph& graph, const char* name, const char* op,
             const std::vector<Value*>& inputs) {
  Value* output = graph.AddValue(name);
  output->metadata().Set("value", name);
  graph.AddNode(graph.FindOp(kOnnxDomain, op), inputs, {output})
      ->metadata()
      .Set("node", op);
  return output;
}

void SplitSub(Node& sub, Rewriter& rewriter) {
  Node& neg = rewriter.AddNode("Neg", {sub.input(1)});
  neg.metadata().Set("node", "own");
  neg.output()->set_name("minus");
  Value* sum = rewriter.Add("Add", {sub.input(0), neg.output()});
  sum->metadata().Set("new", "yes");
  rewriter.Replace(sub, sum);
}

class PassMetadataTest : public testing::Test {
 protected:
  Graph graph_;
  Value* x_ = graph_.AddInput("x", {DT_FLOAT, {2}});
};

TEST_F(PassMetadataTest, ReplacementsInheritWhatThePassHasNotSet) {
  Value* inner = Noted(graph_, "d", "Sub", {x_, x_});
  graph_.AddOutput(Noted(graph_, "y", "Sub", {inner, x_}));
  ASSERT_TRUE(RunPasses(graph_, {{"split", {"Sub"}, SplitSub}}).ok());
  EXPECT_EQ(ToText(graph_), R"(graph:
  input %x: float32[2]
  %minus: float32[2] = Neg(%x) {node: "own"}
  %d: float32[2] {new: "yes", value: "d"} = Add(%x, %minus) {node: "Sub"}
  %minus~2: float32[2] = Neg(%x) {node: "own"}
  %y: float32[2] {new: "yes", value: "y"} = Add(%d, %minus~2) {node: "Sub"}
  return %y
)");
}

TEST_F(PassMetadataTest, SurvivesFoldingAndInlinedBranches) {
  Value* folded =
      Noted(graph_, "k", "Neg", {graph_.AddConstant("w", Floats({}, {3}))});
  Value* flag = graph_.AddConstant("", MakeTensor<uint8_t>(DT_BOOL, {}, {1}));
  Node* branch = Noted(graph_, "y", "If", {flag})->producer();
  branch->metadata().Set("device", "npu");
  for (const char* name : {"then_branch", "else_branch"}) {
    Graph& inner = branch->AddSubgraph(name);
    inner.AddOutput(Noted(inner, "inner", "Mul", {x_, folded}));
  }
  graph_.AddOutput(branch->output());
  ASSERT_TRUE(Simplify(graph_).ok());
  EXPECT_EQ(ToText(graph_), R"(graph:
  input %x: float32[2]
  constant %k: float32[] = -3.0 {value: "k"}
  %y: float32[2] {value: "y"} = Mul(%x, %k) {node: "Mul", device: "npu"}
  return %y
)");
}

TEST_F(PassMetadataTest, TheNodesOfAFunctionInheritFromItsCall) {
  Graph& body = *graph_.AddFunction("local", "F").body;
  body.AddOutput(Noted(body, "r", "Abs", {body.AddInput("x", {})}));
  Node* call = graph_.AddNode("local", "F", {x_});
  call->metadata().Set("device", "npu");
  graph_.AddOutput(call->output());
  const auto session = Session::Create(graph_.Clone()).value();
  EXPECT_THAT(
      ToText(*session->graph().nodes()[0]),
      HasSubstr(R"({value: "r"} = Abs(%x) {node: "Abs", device: "npu"})"));
}

TEST_F(PassMetadataTest, PrintsAroundAPass) {
  Value* same = Noted(graph_, "same", "Identity", {x_});
  graph_.AddOutput(Noted(graph_, "y", "Sub", {same, x_}));
  const std::vector<Pass> passes = {RemoveNoOpsPass(),
                                    {"split", {"Sub"}, SplitSub}};
  std::string text;
  PassPrinting printing = {
      .to = [&](absl::string_view lines) { text += std::string(lines); },
      .passes = {"splat"},
      .options = {.metadata = false}};
  EXPECT_THAT(
      RunPasses(graph_, passes, {.printing = printing}).status().ToString(),
      HasSubstr("there is no pass 'splat'"));
  printing.passes = {"split"};
  ASSERT_TRUE(RunPasses(graph_, passes, {.printing = printing}).ok());
  EXPECT_EQ(text, R"(# before
graph:
  input %x: float32[2]
  %same: float32[2] = Identity(%x)
  %y: float32[2] = Sub(%same, %x)
  return %y
# split at node 'Sub#1' (Sub)
- %y: float32[2] = Sub(%x, %x)
+ %minus: float32[2] = Neg(%x)
+ %y: float32[2] = Add(%x, %minus)
# after
graph:
  input %x: float32[2]
  %minus: float32[2] = Neg(%x)
  %y: float32[2] = Add(%x, %minus)
  return %y
)");
}

}  // namespace
}  // namespace opforge::pass_metadata_test
