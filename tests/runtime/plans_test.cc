// What a Session works out once, and how a host's ops take part in fusion.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "graph/infer_context.h"
#include "graph/kernel.h"
#include "graph/registry.h"
#include "graph/row_rule.h"
#include "runtime/session.h"
#include "tests/support/tensors.h"

namespace opforge {
namespace {

// Its op Repeat(x, times) gives `times` copies of the int64 vector x.
class PlansTest : public ::testing::Test {
 protected:
  PlansTest() {
    OpSpecBuilder repeat("test", "Repeat");
    repeat.Input("x", "DT_INT64");
    repeat.Input("times", "DT_INT64");
    repeat.Output("y", "DT_INT64");
    registry_.Declare(repeat.Build().value());
    registry_.AddShapeRule("test", "Repeat", [this](InferContext& context) {
      ++rule_calls_;
      context.SetShape("y", {context.shape("x")[0] * context.scalar("times")});
      return absl::OkStatus();
    });
    registry_.AddKernel(
        "test", "Repeat",
        Kernel::Prepared("test", [this](PrepareContext& shapes) {
          ++prepare_calls_;
          const int64_t size = shapes.dims("x")[0];
          return [size](KernelContext& context) -> absl::Status {
            OPFORGE_ASSIGN_OR_RETURN(Tensor * y, context.Allocate("y"));
            for (int64_t i = 0; i < y->num_elements(); ++i) {
              y->mutable_data<int64_t>()[i] =
                  context.input("x").IntAt(i % size);
            }
            return absl::OkStatus();
          };
        }));
  }

  Value* Input(const char* name, const char* type) {
    return graph_->AddInput(name, ParseType(type, graph_->dim_table()));
  }
  Value* Apply(const char* domain, const char* op,
               const std::vector<Value*>& inputs) {
    return graph_->AddNode(domain, op, inputs)->output();
  }
  std::unique_ptr<Session> Repeater() {
    graph_->AddOutput(Apply(
        "test", "Repeat", {Input("x", "int64[n]"), Input("times", "int64[]")}));
    std::unique_ptr<Session> session = Session::Create(graph_).value();
    rule_calls_ = 0;
    return session;
  }
  static Tensor Repeat(const Session& session, const std::vector<int64_t>& x,
                       int64_t times) {
    return session.Run({Int64s({std::ssize(x)}, x), Int64s({}, {times})})
        .value()[0];
  }

  // Declares Twice(x), whose kernel notes the most rows that it is given.
  void DeclareTwice() {
    OpSpecBuilder twice("test", "Twice");
    twice.Input("x", "DT_INT64");
    twice.Output("y", "DT_INT64");
    twice.Equation("x[n] -> y[n]");
    registry_.Declare(twice.Build().value());
    const auto run = [this](KernelContext& context) -> absl::Status {
      OPFORGE_ASSIGN_OR_RETURN(Tensor * y, context.Allocate("y"));
      most_rows_ = std::max(most_rows_, y->dim(0));
      for (int64_t i = 0; i < y->dim(0); ++i) {
        y->mutable_data<int64_t>()[i] = 2 * context.input("x").IntAt(i);
      }
      return absl::OkStatus();
    };
    registry_.AddKernel("test", "Twice", Kernel("test", run).Pure());
  }
  // Checks -Twice(x) on many rows.
  Profile RunTwiceAndNeg() {
    graph_->AddOutput(
        Apply(kOnnxDomain, "Neg",
              {Apply("test", "Twice", {Input("x", "int64[n]")})}));
    std::vector<int64_t> x(kManyRows);
    std::iota(x.begin(), x.end(), 0);
    std::vector<int64_t> expected = x;
    for (int64_t& element : expected) element *= -2;
    profiled_ = Session::Create(graph_, {.threads = 1}).value();
    Profile profile;
    EXPECT_EQ(profiled_->Run({Int64s({kManyRows}, x)}, {.profile = &profile})
                  .value()[0],
              Int64s({kManyRows}, expected));
    return profile;
  }

  static constexpr int64_t kManyRows = 10'000;

  Registry registry_{&Registry::Builtin()};
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>("test", registry_);
  std::unique_ptr<Session> profiled_;
  std::atomic<int> rule_calls_ = 0;
  std::atomic<int> prepare_calls_ = 0;
  int64_t most_rows_ = 0;
};

TEST_F(PlansTest, RefusesAnOverflowingOutputBeforePreparing) {
  const absl::Status status =
      Repeater()->Run({Int64s({1}, {7}), Int64s({}, {1LL << 62})}).status();
  EXPECT_THAT(std::string(status.message()), ::testing::HasSubstr("overflows"));
  EXPECT_EQ(prepare_calls_, 0);
}

TEST_F(PlansTest, ShapesSeenBeforeNeedNoRuleAndNoPreparing) {
  const std::unique_ptr<Session> session = Repeater();
  for (const int64_t x : {1, 2, 3}) {
    EXPECT_EQ(Repeat(*session, {x}, 2), Int64s({2}, {x, x}));
    EXPECT_EQ(Repeat(*session, {x, 0}, 2), Int64s({4}, {x, 0, x, 0}));
    EXPECT_EQ(Repeat(*session, {x}, 3), Int64s({3}, {x, x, x}));
  }
  EXPECT_EQ(rule_calls_, 3);
  EXPECT_EQ(prepare_calls_, 3);
}

TEST_F(PlansTest, OnlyTheLatestPlansAreKept) {
  const std::unique_ptr<Session> session = Repeater();
  for (int64_t times = 1; times <= 100; ++times) Repeat(*session, {7}, times);
  Repeat(*session, {7}, 99);
  EXPECT_EQ(prepare_calls_, 100);
  Repeat(*session, {7}, 1);
  EXPECT_EQ(prepare_calls_, 101);
}

TEST_F(PlansTest, ConcurrentRunsOfChangingShapesKeepApart) {
  Value* x = Input("x", "float32[n, 16]");
  Value* rows = Apply(kOnnxDomain, "Gather", {x, Input("i", "int64[k]")});
  graph_->AddOutput(Apply(kOnnxDomain, "Add", {rows, rows}));
  const std::unique_ptr<Session> session =
      Session::Create(graph_, {.threads = 2}).value();
  std::vector<std::jthread> callers;
  for (int caller = 1; caller <= 4; ++caller) {
    callers.emplace_back([&, caller] {
      const auto element = static_cast<float>(caller);
      for (int64_t count = 1; count < 9000; count = 2 * count + caller) {
        const Tensor table = Floats({1, 16}, std::vector(16, element));
        EXPECT_EQ(
            session->Run({table, Int64s({count}, std::vector<int64_t>(count))})
                .value()[0],
            Floats({count, 16}, std::vector(count * 16, 2 * element)));
      }
    });
  }
}

TEST_F(PlansTest, CreatingASessionLeavesTheGraphAsItWas) {
  Value* x = Input("x", "int64[n]");
  Value* same = Apply(kOnnxDomain, "Identity", {x});
  graph_->AddOutput(Apply(kOnnxDomain, "Neg", {same}));
  const int64_t revision = graph_->revision();
  const std::unique_ptr<Session> session = Session::Create(graph_).value();
  EXPECT_EQ(graph_->revision(), revision);
  EXPECT_FALSE(same->type().has_dtype());

  graph_.reset();
  EXPECT_EQ(session->Run({Int64s({1}, {5})}).value()[0], Int64s({1}, {-5}));
}

TEST_F(PlansTest, ARunStopsBetweenNodesWhenAsked) {
  const std::unique_ptr<Session> session = Repeater();
  const std::vector<Tensor> inputs = {Int64s({1}, {1}), Int64s({}, {1})};
  EXPECT_TRUE(absl::IsCancelled(
      session->Run(inputs, {.should_stop = [] { return true; }}).status()));
  EXPECT_EQ(prepare_calls_, 0);
  EXPECT_TRUE(session->Run(inputs).ok());
}

TEST_F(PlansTest, AnOpWithARowRuleJoinsARegion) {
  DeclareTwice();
  registry_.AddRowRule("test", "Twice", [](const Node&) {
    return RowUse{{RowUse::Role::kRows}};
  });
  const Profile profile = RunTwiceAndNeg();
  EXPECT_THAT(profile, ::testing::Each(::testing::Field(&NodeTime::region, 1)));
  EXPECT_LT(most_rows_, kManyRows);
}

TEST_F(PlansTest, AnOpWithoutOneSeesAllItsRows) {
  DeclareTwice();
  EXPECT_EQ(RunTwiceAndNeg()[0].unfused_because,
            "its op is not elementwise and has no row rule");
  EXPECT_EQ(most_rows_, kManyRows);
}

TEST_F(PlansTest, NoRewriteGetsRoundAKernelOfTheHost) {
  int calls = 0;
  registry_.AddKernel(kOnnxDomain, "Identity",
                      Kernel("counted", [&](KernelContext& context) {
                        ++calls;
                        context.SetOutput(0, context.input(0));
                        return absl::OkStatus();
                      }));
  Value* same = Apply(kOnnxDomain, "Identity", {Input("x", "int64[n]")});
  graph_->AddOutput(
      Apply(kOnnxDomain, "Gather", {same, Input("i", "int64[]")}));
  const std::unique_ptr<Session> session = Session::Create(graph_).value();
  // Nor is a kernel that is not pure run again to word an error.
  EXPECT_FALSE(session->Run({Int64s({1}, {5}), Int64s({}, {1})}).ok());
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace opforge
