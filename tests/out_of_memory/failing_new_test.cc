// Fails each allocation of a job in turn. It replaces operator new, so it is a
// program of its own.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph/base/hash_table.h"
#include "graph/base/out_of_memory.h"
#include "graph/dims/dim_table.h"
#include "graph/status.h"
#include "gtest/gtest.h"
#include "parser/model_file.h"
#include "passes/simplify.h"
#include "runtime/session.h"
#include "shape_infer/shape_inference.h"
#include "testing/node_case.h"

namespace {

// The allocation that finds it at 1 fails.
thread_local int64_t countdown = 0;

}  // namespace

void* operator new(size_t size) {
  void* memory =
      countdown > 0 && --countdown == 0 ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size, const std::nothrow_t&) noexcept {
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept {
  std::free(memory);
}

namespace opforge {
namespace {

// Runs `job` with its first allocation failing, then its second, and so on
// until it needs no more. `prepare` runs before each, and cannot fail.
void FailEachAllocation(
    const std::function<absl::Status()>& job,
    const std::function<void()>& prepare = [] {}) {
  prepare();
  ASSERT_EQ(job(), absl::OkStatus());
  int64_t failures = 0;
  while (true) {
    prepare();
    countdown = failures + 1;
    const absl::Status status = job();
    if (std::exchange(countdown, 0) > 0) break;
    ++failures;
    // Sorting, for one, gets by without its buffer.
    ASSERT_TRUE(status.ok() || absl::IsResourceExhausted(status))
        << "allocation " << failures << ": " << status;
  }
  EXPECT_GT(failures, 0);
}

TEST(OutOfMemoryTest, AHashTableThatGrowsAndLosesEntries) {
  FailEachAllocation([] {
    return CatchOutOfMemory([] {
      HashMap<int, std::unique_ptr<int>> table;
      for (int key = 0; key < 600; ++key) {
        table.try_emplace(key, std::make_unique<int>(key));
        if (key % 3 > 0) table.erase(key - 1);
        if (key == 400) table.clear();
      }
      EXPECT_EQ(table.size(), 67);
      EXPECT_EQ(*table[599], 599);
      return absl::OkStatus();
    });
  });
}

// With enough names, symbols and conditions that every table has to grow.
std::unique_ptr<Graph> ManySizedGraph() {
  auto graph = std::make_unique<Graph>("a graph with many sizes");
  graph->SetOpset(kOnnxDomain, 21);
  Value* rows = AddCaseInput(*graph, "int64[2] = [1, 0]").value();
  for (int i = 0; i < 26; ++i) {
    const Dim size =
        graph->dim_table().Symbol(absl::StrCat("the_size_of_input_", i));
    Value* input = graph->AddInput(absl::StrCat("an input with number ", i),
                                   {DT_FLOAT, Shape({size, 2})});
    Value* copy = graph->AddNode(kOnnxDomain, "Identity", {input})->output();
    graph->AddOutput(
        graph->AddNode(kOnnxDomain, "Gather", {copy, rows})->output());
  }
  return graph;
}

class OutOfMemoryFormatTest : public testing::TestWithParam<ModelFormat> {
 protected:
  void SetUp() override {
    ASSERT_EQ(InferShapes(*graph_).status(), absl::OkStatus());
    bytes_ = SerializeModel(*graph_, {.format = GetParam()}).value();
  }

  std::unique_ptr<Graph> graph_ = ManySizedGraph();
  std::string bytes_;
};

TEST_P(OutOfMemoryFormatTest, Loading) {
  FailEachAllocation([&] { return ParseModel(bytes_).status(); });
}

TEST_P(OutOfMemoryFormatTest, Saving) {
  FailEachAllocation(
      [&] { return SerializeModel(*graph_, {.format = GetParam()}).status(); });
}

TEST_P(OutOfMemoryFormatTest, Annotating) {
  const StoredModel model = StoredModel::View(bytes_).value();
  ASSERT_EQ(InferShapes(model.graph()).status(), absl::OkStatus());
  FailEachAllocation([&] { return model.Annotate().status(); });
}

INSTANTIATE_TEST_SUITE_P(Binary, OutOfMemoryFormatTest,
                         testing::Values(ModelFormat::kOnnx,
                                         ModelFormat::kNative));

TEST(OutOfMemoryTest, InferenceFailsAndThenStartsAfresh) {
  std::unique_ptr<Graph> graph;
  std::unique_ptr<ShapeInference> inference;
  FailEachAllocation(
      [&] {
        const absl::Status status = inference->Run().status();
        if (status.ok()) return absl::OkStatus();
        EXPECT_EQ(inference->Run().requirements.size(), 26);
        EXPECT_EQ(graph->outputs().back()->type().ToString(), "float32[2, 2]");
        return absl::Status(status);
      },
      [&] {
        inference.reset();
        graph = ManySizedGraph();
        inference = std::make_unique<ShapeInference>(*graph);
      });
}

TEST(OutOfMemoryTest, Simplifying) {
  std::unique_ptr<Graph> graph;
  FailEachAllocation([&] { return Simplify(*graph).status(); },
                     [&] { graph = ManySizedGraph(); });
}

TEST(OutOfMemoryTest, CreatingAndRunningASession) {
  std::shared_ptr<Graph> graph;
  const std::vector<float> zeros(4);
  const std::vector<Tensor> inputs(
      26, Tensor::View(DT_FLOAT, {2, 2}, zeros.data()).value());
  FailEachAllocation(
      [&]() -> absl::Status {
        OPFORGE_ASSIGN_OR_RETURN(const auto session,
                                 Session::Create(graph, {.threads = 1}));
        return session->Run(inputs).status();
      },
      [&] { graph = ManySizedGraph(); });
}

// Gathers `count` rows, doubles them and adds them up, `layers` times over.
std::unique_ptr<Session> LayeredSession(int layers) {
  const auto graph = std::make_shared<Graph>();
  const Dim count = graph->dim_table().Symbol("count");
  Value* x = graph->AddInput("x", {DT_FLOAT, {count, 16}});
  Value* const tuples = graph->AddInput("tuples", {DT_INT64, {count, 1}});
  for (int i = 0; i < layers; ++i) {
    Value* rows =
        graph->AddNode(kOnnxDomain, "GatherND", {x, tuples})->output();
    rows = graph->AddNode(kOnnxDomain, "Add", {rows, rows})->output();
    x = graph
            ->AddNode(kOnnxDomain, "ScatterND", {x, tuples, rows},
                      {{"reduction", AttrValue::OfString("add")}})
            ->output();
  }
  graph->AddOutput(x);
  return Session::Create(graph, {.threads = 1}).value();
}

std::vector<Tensor> ZeroInputs(int64_t count) {
  std::vector<Tensor> inputs = {Tensor::Allocate(DT_FLOAT, {count, 16}).value(),
                                Tensor::Allocate(DT_INT64, {count, 1}).value()};
  for (Tensor& input : inputs) {
    std::fill_n(input.mutable_data(), input.num_bytes(), std::byte{0});
  }
  return inputs;
}

TEST(OutOfMemoryTest, AFusedRun) {
  const std::vector<Tensor> inputs = ZeroInputs(100);
  std::unique_ptr<Session> session;
  FailEachAllocation([&] { return session->Run(inputs).status(); },
                     [&] { session = LayeredSession(2); });
}

TEST(AllocationTest, ARunAtKnownShapesAllocatesOnlyItsResult) {
  const std::unique_ptr<Session> session = LayeredSession(20);
  for (const int64_t count : {4, 100, 5000}) {
    const std::vector<Tensor> inputs = ZeroInputs(count);
    ASSERT_TRUE(session->Run(inputs).ok());
    constexpr int64_t kPlenty = 1'000'000;
    countdown = kPlenty;
    const bool ran = session->Run(inputs).ok();
    // The list of results, a buffer, and the count of its owners.
    EXPECT_LE(kPlenty - std::exchange(countdown, 0), 3) << count << " rows";
    EXPECT_TRUE(ran);
  }
}

}  // namespace
}  // namespace opforge
