#include "runtime/session.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <new>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "graph/kernel.h"
#include "graph/registry.h"
#include "tests/support/tensors.h"

namespace opforge {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// Counts the bytes that are in use, and refuses to pass a limit.
class MeteredAllocator : public Allocator {
 public:
  std::shared_ptr<void> Allocate(size_t bytes) override {
    if (in_use + bytes > limit) return nullptr;
    ++count;
    peak = std::max(peak, in_use += bytes);
    std::shared_ptr<void> memory = Default().Allocate(bytes);
    return {memory.get(), [this, memory, bytes](void*) { in_use -= bytes; }};
  }

  size_t limit = size_t{1} << 30;
  size_t in_use = 0;
  size_t peak = 0;
  int count = 0;
};

// Its ops take and give int64 of one shape:
//   Next    x + 1, in place where it may; fails on a negative element
//   Mirror  x[i] + y[last - i], in place on x where it may
//   Alias   x itself
//   Ticket  how many times it has run
class SessionTest : public ::testing::Test {
 protected:
  SessionTest() {
    for (const char* op :
         {"Next", "Alias", "Ticket", "Bare", "Barer", "Greedy"}) {
      Declare(op, /*binary=*/false);
    }
    Declare("Mirror", /*binary=*/true);
    AddKernel("Next", [this](KernelContext& context) { return Next(context); });
    AddKernel("Mirror", Mirror);
    AddKernel("Alias", [](KernelContext& context) {
      context.SetOutput(0, context.input(0));
      return absl::OkStatus();
    });
    AddKernel("Greedy",
              [](KernelContext&) -> absl::Status { throw std::bad_alloc(); });
    registry_.AddKernel("test", "Ticket",
                        Kernel("test", [this](KernelContext& context) {
                          context.SetOutput(0, Int64s({1}, {++calls_}));
                          return absl::OkStatus();
                        }));
  }

  Value* Input(const char* name, const char* type = "int64[n]") {
    return graph_->AddInput(name, ParseType(type, graph_->dim_table()));
  }
  Value* Apply(const char* op, const std::vector<Value*>& inputs,
               const char* name = "") {
    Value* output = graph_->AddValue(name);
    graph_->AddNode(graph_->FindOp("test", op), inputs, {output}, name);
    return output;
  }
  absl::StatusOr<std::unique_ptr<Session>> TryCreate(
      const std::vector<Value*>& outputs, const SessionOptions& options = {}) {
    for (Value* output : outputs) graph_->AddOutput(output);
    return Session::Create(graph_, options);
  }
  std::unique_ptr<Session> Create(const std::vector<Value*>& outputs,
                                  const SessionOptions& options = {}) {
    return TryCreate(outputs, options).value();
  }

  static Tensor Row(const std::vector<int64_t>& elements) {
    return Int64s({static_cast<int64_t>(elements.size())}, elements);
  }
  template <typename T>
  static std::string ErrorOf(const absl::StatusOr<T>& result) {
    return std::string(result.status().message());
  }

  Registry registry_{&Registry::Builtin()};
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>("test", registry_);
  std::shared_ptr<MeteredAllocator> meter_ =
      std::make_shared<MeteredAllocator>();
  std::atomic<int> calls_ = 0;

 private:
  void Declare(const char* op, bool binary) {
    OpSpecBuilder builder("test", op);
    builder.Input("x", "DT_INT64");
    if (binary) builder.Input("y", "DT_INT64");
    builder.Output("z", "DT_INT64");
    builder.Equation(binary ? "x[*s], y[*s] -> z[*s]" : "x[*s] -> z[*s]");
    registry_.Declare(builder.Build().value());
  }
  void AddKernel(const char* op, Kernel::Function run) {
    registry_.AddKernel("test", op, Kernel("test", std::move(run)).Pure());
  }

  static absl::StatusOr<Tensor*> ReuseOrAllocate(KernelContext& context) {
    if (Tensor* reused = context.ReuseInput(0, 0)) return reused;
    return context.Allocate(0);
  }
  absl::Status Next(KernelContext& context) {
    ++calls_;
    const auto x = context.input(0).elements<int64_t>();
    if (std::any_of(x.begin(), x.end(), [](int64_t v) { return v < 0; })) {
      return Invalid("an element is negative");
    }
    OPFORGE_ASSIGN_OR_RETURN(Tensor* const z, ReuseOrAllocate(context));
    for (size_t i = 0; i < x.size(); ++i)
      z->mutable_data<int64_t>()[i] = x[i] + 1;
    return absl::OkStatus();
  }
  static absl::Status Mirror(KernelContext& context) {
    const auto x = context.input(0).elements<int64_t>();
    const auto y = context.input(1).elements<int64_t>();
    OPFORGE_ASSIGN_OR_RETURN(Tensor* const z, ReuseOrAllocate(context));
    for (size_t i = 0; i < x.size(); ++i) {
      z->mutable_data<int64_t>()[i] = x[i] + y[y.size() - 1 - i];
    }
    return absl::OkStatus();
  }
};

TEST_F(SessionTest, RunsAtAnySizeAndLeavesInputsAlone) {
  const auto session =
      Create({Apply("Next", {Apply("Next", {Input("x")})}, "y")});
  const Tensor x = Row({1, 2, 3});
  EXPECT_THAT(session->Run({x}).value(), ElementsAre(Row({3, 4, 5})));
  EXPECT_EQ(x, Row({1, 2, 3}));
  EXPECT_EQ(session->RunNamed({{"x", Row({})}}).value().at("y"), Row({}));
}

TEST_F(SessionTest, ChecksInputsAgainstTheirDeclarations) {
  const auto session =
      Create({Input("a", "int64[n, 2]"), Input("b", "int64[n]"),
              Input("c", "int64[2*n + 1]")});
  const Tensor a = Int64s({1, 2}, {0, 0});
  const Tensor b = Row({0});
  const Tensor c = Row({0, 0, 0});
  EXPECT_TRUE(session->Run({a, b, c}).ok());
  EXPECT_EQ(ErrorOf(session->Run({Floats({1, 2}, {0, 0}), b, c})),
            "input 'a' is float32[1, 2], but the graph takes int64[n, 2]");
  EXPECT_THAT(ErrorOf(session->Run({b, b, c})), HasSubstr("'a' is int64[1],"));
  EXPECT_THAT(ErrorOf(session->Run({Int64s({1, 1}, {0}), b, c})),
              HasSubstr("'a' is int64[1, 1],"));
  EXPECT_THAT(
      ErrorOf(session->Run({a, c, c})),
      AllOf(HasSubstr("input 'b'"), HasSubstr("n is 1 in dim 0 of input 'a'")));
  EXPECT_THAT(ErrorOf(session->Run({a, b, b})), HasSubstr("2*n + 1 is 3"));
  EXPECT_THAT(ErrorOf(session->Run({a, {}, c})),
              HasSubstr("'b' (int64[n]) is missing"));
  EXPECT_THAT(ErrorOf(session->Run({a})), HasSubstr("has 3 inputs, but 1"));
  EXPECT_EQ(ErrorOf(session->RunNamed({{"d", a}})),
            "the graph has no input 'd'; it has 'a', 'b', 'c'");
}

TEST_F(SessionTest, AnInputWithADefaultCanBeFed) {
  Value* x = graph_->AddConstant("x", Row({5}));
  graph_->MarkInput(x);
  const auto session = Create({Apply("Next", {x})});
  EXPECT_THAT(session->Run({Row({1})}).value(), ElementsAre(Row({2})));
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(session->Run({Tensor()}).value(), ElementsAre(Row({6})));
  }
}

TEST_F(SessionTest, ListsEveryOpWithoutAKernel) {
  Value* bare = Apply("Bare", {Apply("Bare", {Input("x")}, "first")});
  const auto session = TryCreate({Apply("Barer", {bare}, "last")});
  EXPECT_EQ(session.status().code(), absl::StatusCode::kUnimplemented);
  EXPECT_THAT(ErrorOf(session),
              AllOf(HasSubstr("test::Bare: node 'first' and 1 more"),
                    HasSubstr("test::Barer: node 'last'")));
}

TEST_F(SessionTest, SkipsDeadNodesButNotControlInputs) {
  Value* x = Input("x");
  Apply("Bare", {Apply("Next", {x})});
  Value* y = Apply("Alias", {x});
  y->producer()->AddControlInput(Apply("Next", {x}, "guard")->producer());
  const auto session = Create({y});
  EXPECT_TRUE(session->Run({Row({1})}).ok());
  EXPECT_EQ(calls_, 1);
  EXPECT_EQ(ErrorOf(session->Run({Row({-1})})),
            "node 'guard' (test::Next): an element is negative");
}

TEST_F(SessionTest, EvaluatesConstantsOnce) {
  Value* constant = graph_->AddConstant("c", Row({10, 20}));
  Value* folded = Apply("Next", {Apply("Next", {constant})});
  const auto session =
      Create({Apply("Mirror", {folded, Input("x")}), constant});
  calls_ = 0;
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(session->Run({Row({1, 2})}).value(),
                ElementsAre(Row({14, 23}), Row({10, 20})));
  }
  EXPECT_EQ(calls_, 0);
}

TEST_F(SessionTest, RunsAnImpureKernelEveryTime) {
  const auto session =
      Create({Apply("Ticket", {graph_->AddConstant("c", Row({0}))})});
  EXPECT_THAT(session->Run({}).value(), ElementsAre(Row({1})));
  EXPECT_THAT(session->Run({}).value(), ElementsAre(Row({2})));
}

TEST_F(SessionTest, OutputsShareNothingAndOutliveTheSession) {
  Value* x = Input("x");
  Value* y = Apply("Next", {x});
  auto session = Create({x, Apply("Alias", {x}), y, y, Apply("Alias", {y}),
                         graph_->AddConstant("c", Row({7}))});
  const Tensor input = Row(std::vector<int64_t>(1 << 18, 1));
  const std::vector<Tensor> outputs = session->Run({input}).value();
  ASSERT_TRUE(session->Run({Row(std::vector<int64_t>(1 << 18, 8))}).ok());
  for (const Tensor& output : outputs) EXPECT_TRUE(output.is_exclusive());
  session.reset();
  const Tensor twos = Row(std::vector<int64_t>(1 << 18, 2));
  EXPECT_THAT(outputs, ElementsAre(input, input, twos, twos, twos, Row({7})));
}

TEST_F(SessionTest, FreesIntermediatesAfterTheirLastUse) {
  Value* value = Input("x");
  for (int i = 0; i < 50; ++i) value = Apply("Mirror", {value, value});
  const auto session = Create({value}, {.allocator = meter_});
  EXPECT_THAT(session->Run({Row({0, 1})}).value(),
              ElementsAre(Row({int64_t{1} << 49, int64_t{1} << 49})));
  EXPECT_EQ(meter_->peak, 2 * 16);
  EXPECT_EQ(meter_->in_use, 0);
}

TEST_F(SessionTest, OverwritesAnIntermediateOnlyWhenNothingElseReadsIt) {
  Value* shared = Apply("Next", {Input("x")});
  Value* alias = Apply("Alias", {shared});
  Value* chain = Apply("Next", {Apply("Alias", {Apply("Next", {shared})})});
  const auto session =
      Create({Apply("Mirror", {chain, alias})}, {.allocator = meter_});
  EXPECT_THAT(session->Run({Row({0, 10})}).value(), ElementsAre(Row({14, 14})));
  EXPECT_EQ(meter_->count, 2);
}

TEST_F(SessionTest, ADonatedInputBecomesTheOutput) {
  const auto session = Create({Apply("Next", {Apply("Alias", {Input("x")})})},
                              {.allocator = meter_});
  Tensor state = Row({0, 1});
  const void* const memory = state.data();
  for (int i = 0; i < 3; ++i) {
    state = session->Run({state}, {.donate = {0}}).value()[0];
  }
  EXPECT_EQ(state, Row({3, 4}));
  EXPECT_EQ(state.data(), memory);
  EXPECT_EQ(state.owner().get(), memory);
  EXPECT_EQ(meter_->count, 0);
}

TEST_F(SessionTest, ADonatedInputThatAnotherOverlapsIsCopied) {
  const auto session = Create({Apply("Mirror", {Input("x"), Input("y")})});
  const Tensor x = Row({1, 2});
  EXPECT_THAT(session->Run({x, x}, {.donate = {0}}).value(),
              ElementsAre(Row({3, 3})));
}

TEST_F(SessionTest, RefusesMemoryThatItMayNotWrite) {
  Value* x = Input("x");
  const auto session = Create({Apply("Next", {x}, "y"), x});
  const int64_t element = 1;
  const Tensor view = Tensor::View(DT_INT64, {1}, &element).value();
  const Tensor buffer = Row({0});
  EXPECT_THAT(ErrorOf(session->Run({view}, {.donate = {0}})),
              HasSubstr("read-only"));
  EXPECT_THAT(ErrorOf(session->Run({view}, {.donate = {1}})),
              HasSubstr("input 1"));
  EXPECT_THAT(ErrorOf(session->Run({view}, {.outputs = {view, {}}})),
              HasSubstr("output 'y' is read-only"));
  EXPECT_THAT(ErrorOf(session->Run({view}, {.outputs = {buffer, buffer}})),
              HasSubstr("overlaps"));
  EXPECT_THAT(ErrorOf(session->Run({view}, {.outputs = {buffer}})),
              HasSubstr("2 outputs"));
  EXPECT_THAT(
      ErrorOf(session->Run({view}, {.outputs = {Row({0, 0}), buffer}})),
      HasSubstr("output 'y': it is int64[1], but its buffer is int64[2]"));
  EXPECT_EQ(buffer, Row({0}));
}

TEST_F(SessionTest, AnErrorSaysWhetherADonatedInputWasWritten) {
  Value* first = Apply("Next", {Input("x")});
  const auto session =
      Create({Apply("Next", {Apply("Mirror", {first, Input("y")})})});
  const Tensor refused = Row({1, -1});
  EXPECT_THAT(ErrorOf(session->Run({refused, Row({0, 0})}, {.donate = {0}})),
              AllOf(HasSubstr("negative"), Not(HasSubstr("unspecified"))));
  EXPECT_EQ(refused, Row({1, -1}));
  EXPECT_THAT(ErrorOf(session->Run({Row({1}), Row({-9})}, {.donate = {0}})),
              HasSubstr("donated inputs are now unspecified"));
}

TEST_F(SessionTest, KernelsWriteStraightToSuppliedOutputs) {
  Value* x = Input("x");
  Value* y = Apply("Mirror", {x, x});
  const auto session =
      Create({y, Apply("Next", {y}), x}, {.allocator = meter_});
  const std::vector<Tensor> buffers = {Row({0, 0}), Row({0, 0}), Row({0, 0})};
  const auto outputs =
      session->Run({Row({1, 2})}, {.outputs = buffers}).value();
  EXPECT_THAT(buffers, ElementsAre(Row({3, 3}), Row({4, 4}), Row({1, 2})));
  EXPECT_EQ(outputs[1].data(), buffers[1].data());
  EXPECT_EQ(meter_->count, 0);
  EXPECT_THAT(ErrorOf(session->Run({Row({1, -2})}, {.outputs = buffers})),
              HasSubstr("supplied outputs are now unspecified"));
}

TEST_F(SessionTest, SuppliedOutputsMayBeTheInputs) {
  Value* x = Input("x");
  Value* y = Input("y");
  const auto session = Create({Apply("Mirror", {x, y}), x});
  const std::vector<Tensor> both = {Row({1, 2}), Row({10, 20})};
  ASSERT_TRUE(session->Run(both, {.outputs = both}).ok());
  EXPECT_THAT(both, ElementsAre(Row({21, 12}), Row({1, 2})));
}

TEST_F(SessionTest, AFailedAllocationIsAnError) {
  meter_->limit = 8;
  Value* y = Apply("Greedy", {Apply("Next", {Input("x")}, "grow")}, "hog");
  const auto session = Create({y}, {.allocator = meter_});
  const auto refused = session->Run({Row({1, 2})});
  EXPECT_EQ(refused.status().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_THAT(ErrorOf(refused),
              HasSubstr("'grow' (test::Next): out of memory"));
  EXPECT_THAT(ErrorOf(session->Run({Row({1})})),
              HasSubstr("'hog' (test::Greedy): out of memory"));
}

TEST_F(SessionTest, ProfilesEachNodeThatRuns) {
  Value* first = Apply("Next", {Input("x")});
  Value* second = Apply("Alias", {first});
  Profile profile;
  const auto session = Create({second});
  ASSERT_TRUE(session->Run({Row({1})}, {.profile = &profile}).ok());
  ASSERT_EQ(profile.size(), 2);
  EXPECT_EQ(profile[0].node->id(), first->producer()->id());
  EXPECT_EQ(profile[1].node->id(), second->producer()->id());
}

TEST_F(SessionTest, ServesManyThreadsAtOnce) {
  const auto session = Create({Apply("Next", {Apply("Next", {Input("x")})})});
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int64_t id = 0; id < 4; ++id) {
    threads.emplace_back([&session, id] {
      for (int size = 4000; size < 9000; size += 100) {
        EXPECT_TRUE(
            session->Run({Row(std::vector<int64_t>(size, id))}).value()[0] ==
            Row(std::vector<int64_t>(size, id + 2)));
      }
    });
  }
}

}  // namespace
}  // namespace opforge
