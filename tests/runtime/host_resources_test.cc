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

}  // namespace
}  // namespace opforge
