// A host's own thread pool and allocator, under the built-in kernels.

#include <cstdint>
#include <map>
#include <memory>
#include <numeric>
#include <vector>

#include "gmock/gmock.h"
#include "runtime/session.h"
#include "tests/support/tensors.h"

namespace opforge {
namespace {

struct HostPool : ThreadPool {
  int num_threads() const override { return 4; }
  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override {
    tasks += num_tasks;
    for (int i = 0; i < num_tasks; ++i) task(i);
  }

  int tasks = 0;
};

struct HostAllocator : Allocator {
  std::shared_ptr<void> Allocate(size_t bytes) override {
    if (bytes > limit) return nullptr;
    std::shared_ptr<void> block = Allocator::Default().Allocate(bytes);
    sizes[block.get()] = bytes;
    return block;
  }

  size_t limit = SIZE_MAX;
  std::map<const void*, size_t> sizes;
};

TEST(HostResourcesTest, KernelsUseThePoolAndTheAllocatorOfTheHost) {
  constexpr int64_t kRows = 1 << 14;
  constexpr int64_t kWidth = 128;
  std::vector<float> table(2 * kWidth);
  std::iota(table.begin(), table.end(), 0.0F);
  std::vector<float> expected;
  std::vector<int64_t> rows;
  for (int64_t i = 0; i < kRows; ++i) {
    rows.push_back(i % 3 % 2);
    const auto row = table.begin() + rows.back() * kWidth;
    expected.insert(expected.end(), row, row + kWidth);
  }
  const std::vector<Tensor> inputs = {Floats({2, kWidth}, table),
                                      Int64s({kRows}, rows)};
  const auto graph = std::make_shared<Graph>();
  graph->AddOutput(graph
                       ->AddNode(kOnnxDomain, "Gather",
                                 {graph->AddInput("table", inputs[0].type()),
                                  graph->AddInput("rows", inputs[1].type())})
                       ->output());
  const auto pool = std::make_shared<HostPool>();
  const auto allocator = std::make_shared<HostAllocator>();
  const auto session =
      Session::Create(graph, {.thread_pool = pool, .allocator = allocator})
          .value();

  const Tensor output = session->Run(inputs).value()[0];
  EXPECT_EQ(output, Floats({kRows, kWidth}, expected));
  EXPECT_GT(pool->tasks, 1);
  EXPECT_EQ(allocator->sizes[output.data()], output.num_bytes());

  allocator->limit = 1024;
  EXPECT_TRUE(absl::IsResourceExhausted(session->Run(inputs).status()));
}

// Gives each output the memory of a vector, as a host would.
struct HostOutputs {
  RunOptions Options() {
    RunOptions options;
    options.allocate_output = [this](int index, DataType dtype,
                                     absl::Span<const int64_t> dims) {
      EXPECT_FALSE(buffers.contains(index));
      std::vector<int64_t>& buffer = buffers[index];
      buffer.assign(CountElements(dims).value() + 1, -1);
      return Tensor::MutableView(dtype, dims, buffer.data());
    };
    return options;
  }

  std::map<int, std::vector<int64_t>> buffers;
};

// Adds the rows of `x`, or their squares, to the rows of a table of zeros that
// `to` names. The outputs are that table as one row, and where it is not 0.
std::shared_ptr<Graph> ScatterGraph(int64_t table_rows, int64_t width,
                                    bool squares) {
  auto graph = std::make_shared<Graph>();
  const auto add = [&](const char* op, const std::vector<Value*>& inputs,
                       std::vector<Attribute> attrs = {}) {
    return graph->AddNode(kOnnxDomain, op, inputs, std::move(attrs))->output();
  };
  const Dim count = graph->dim_table().Symbol("count");
  Value* x = graph->AddInput("x", {DT_FLOAT, Shape({count, width})});
  Value* to = graph->AddInput("to", {DT_INT64, Shape({count, 1})});
  Value* zeros =
      add("ConstantOfShape",
          {graph->AddConstant("", Int64s({2}, {table_rows, width}))});
  Value* sums = add("ScatterND", {zeros, to, squares ? add("Mul", {x, x}) : x},
                    {{"reduction", AttrValue::OfString("add")}});
  graph->AddOutput(
      add("Reshape", {sums, graph->AddConstant("", Int64s({2}, {1, -1}))}));
  graph->AddOutput(add("NonZero", {to}));
  return graph;
}

TEST(HostResourcesTest, KernelsWriteStraightToTheOutputsThatTheHostAllocates) {
  constexpr int64_t kTableRows = 8192;
  constexpr int64_t kWidth = 32;
  constexpr int64_t kCount = 100;
  for (const bool squares : {false, true}) {
    std::vector<int64_t> rows(kCount);
    rows[7] = 5;
    std::vector<float> expected(kTableRows * kWidth);
    for (const int64_t row : rows) {
      for (int64_t i = 0; i < kWidth; ++i) {
        expected[row * kWidth + i] += squares ? 9 : 3;
      }
    }
    const auto allocator = std::make_shared<HostAllocator>();
    const auto session =
        Session::Create(ScatterGraph(kTableRows, kWidth, squares),
                        {.threads = 1, .allocator = allocator})
            .value();
    // The Session cannot have a table of its own to copy from.
    allocator->limit = expected.size() * sizeof(float) - 1;
    HostOutputs host;
    const std::vector<Tensor> outputs =
        session
            ->Run({Floats({kCount, kWidth},
                          std::vector<float>(kCount * kWidth, 3)),
                   Int64s({kCount, 1}, rows)},
                  host.Options())
            .value();
    EXPECT_EQ(outputs[0], Floats({1, kTableRows * kWidth}, expected));
    EXPECT_EQ(outputs[1], Int64s({2, 1}, {7, 0}));
    EXPECT_EQ(outputs[0].data<void>(), host.buffers[0].data());
    EXPECT_EQ(outputs[1].data<void>(), host.buffers[1].data());
  }
}

TEST(HostResourcesTest, TheHostMayDeclineOrRefuseAnOutput) {
  const auto session = Session::Create(ScatterGraph(2, 1, true)).value();
  const std::vector<Tensor> inputs = {Floats({1, 1}, {3}), Int64s({1, 1}, {1})};
  RunOptions options;
  options.allocate_output = [](auto...) { return Tensor(); };
  EXPECT_EQ(session->Run(inputs, options).value()[0], Floats({1, 2}, {0, 9}));
  options.allocate_output = [](auto...) { return absl::AbortedError("full"); };
  EXPECT_TRUE(absl::IsAborted(session->Run(inputs, options).status()));
  options.allocate_output = [](auto...) { return Floats({1}, {0}); };
  EXPECT_THAT(session->Run(inputs, options).status().ToString(),
              testing::HasSubstr("but its buffer is float32[1]"));
}

TEST(HostResourcesTest, EachRunMayBringItsOwnPool) {
  constexpr int64_t kCount = 1 << 14;
  constexpr int64_t kWidth = 64;
  std::vector<int64_t> rows(kCount);
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<Tensor> inputs = {
      Floats({kCount, kWidth}, std::vector<float>(kCount * kWidth, 2)),
      Int64s({kCount, 1}, rows)};
  const auto session =
      Session::Create(ScatterGraph(kCount, kWidth, true), {.threads = 1})
          .value();
  const Tensor expected =
      Floats({1, kCount * kWidth}, std::vector<float>(kCount * kWidth, 4));
  EXPECT_EQ(session->Run(inputs).value()[0], expected);
  for (HostPool& pool : std::vector<HostPool>(2)) {
    EXPECT_EQ(session->Run(inputs, {.thread_pool = &pool}).value()[0],
              expected);
    EXPECT_GT(pool.tasks, 1);
  }
}

}  // namespace
}  // namespace opforge
