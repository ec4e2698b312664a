// What the fuzzers found, each with its right result.

#include "gtest/gtest.h"
#include "parser/model_file.h"
#include "testing/node_case.h"
#include "tests/fuzz/targets.h"

namespace opforge::fuzz {
namespace {

TEST(FindingsTest, OptionalInputsLeftOutBeforeADynamicOne) {
  EXPECT_EQ(CheckEquation("a[n] -> y[n]\nint64[2]"), absl::OkStatus());
  Graph graph;
  Value* trips = AddCaseInput(graph, "int64[]").value();
  const PortRange carried =
      graph.AddNode(kOnnxDomain, "Loop", {trips})->InputRange(2);
  EXPECT_EQ(carried.count, 0);
  EXPECT_EQ(carried.end(), 1);
}

TEST(FindingsTest, TheLastOfARepeatedTensorFlowAttributeCounts) {
  constexpr char kText[] = R"(node { name: "x" op: "Mystery"
    attr { key: "n" value { i: 1 } } attr { key: "n" value { i: 2 } } })";
  EXPECT_EQ(CheckModel(kText), absl::OkStatus());
  const auto graph = ParseModel(kText).value();
  ASSERT_EQ(graph->nodes()[0]->attrs().size(), 1);
  EXPECT_EQ(graph->nodes()[0]->attr("n").AsInt(), 2);
}

}  // namespace
}  // namespace opforge::fuzz
