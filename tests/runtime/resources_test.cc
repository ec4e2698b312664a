#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cfenv>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/buffer_cache.h"
#include "runtime/worker_pool.h"

namespace opforge {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

TEST(BufferCacheTest, GivesAlignedMemoryOfEverySize) {
  BufferCache cache;
  for (size_t bytes = 64; bytes < 20 * kMiB; bytes = bytes * 3 + 1) {
    const std::shared_ptr<void> buffer = cache.Allocate(bytes);
    std::memset(buffer.get(), 1, bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.get()) %
                  (bytes > 2 * kMiB ? 2 * kMiB : Allocator::kAlignment),
              0);
  }
}

TEST(BufferCacheTest, ReusesOnlyIdleBuffersOfAboutTheSize) {
  BufferCache cache;
  const void* const first = cache.Allocate(8 * kMiB).get();
  EXPECT_NE(cache.Allocate(kMiB).get(), first);
  const std::shared_ptr<void> held = cache.Allocate(7 * kMiB);
  EXPECT_EQ(held.get(), first);
  EXPECT_NE(cache.Allocate(7 * kMiB).get(), first);
}

TEST(BufferCacheTest, DropsTheLongestIdlePastItsLimit) {
  BufferCache cache(20 * kMiB);
  for (const size_t size : {2, 6, 14}) cache.Allocate(size * kMiB);
  EXPECT_EQ(cache.idle_bytes(), 20 * kMiB);
  cache.Allocate(32 * kMiB);
  EXPECT_EQ(cache.idle_bytes(), 20 * kMiB);
  cache.Release();
  EXPECT_EQ(cache.idle_bytes(), 0);
}

TEST(BufferCacheTest, GrowingShapesKeepAFewTimesTheLargest) {
  BufferCache cache;
  for (size_t bytes = 1000; bytes <= 32 * kMiB; bytes += 10007) {
    cache.Allocate(bytes);
  }
  EXPECT_LE(cache.idle_bytes(), 4 * 32 * kMiB);
}

TEST(BufferCacheTest, ABufferOutlivesTheCache) {
  const std::shared_ptr<void> buffer = BufferCache().Allocate(4 * kMiB);
  std::memset(buffer.get(), 7, 4 * kMiB);
  EXPECT_EQ(static_cast<char*>(buffer.get())[4 * kMiB - 1], 7);
}

TEST(BufferCacheTest, GivesNullWhenThereIsNoMemory) {
  BufferCache cache;
  EXPECT_EQ(cache.Allocate(size_t{1} << 60), nullptr);
  EXPECT_EQ(cache.Allocate(std::numeric_limits<size_t>::max()), nullptr);
}

void ExpectEachTaskRunsOnce(ThreadPool& pool, int num_tasks) {
  std::vector<int> counts(num_tasks);
  pool.Run(num_tasks, [&](int task) { ++counts[task]; });
  EXPECT_THAT(counts, ::testing::Each(1));
}

TEST(WorkerPoolTest, RunsEachTaskOnceAndPrintsNothing) {
  ::testing::internal::CaptureStderr();
  for (const int threads : {1, 2, 7, 300}) {
    const std::shared_ptr<ThreadPool> pool = MakeWorkerPool(threads);
    EXPECT_EQ(pool->num_threads(), threads);
    for (const int tasks : {0, 1, 2, 7, 1000})
      ExpectEachTaskRunsOnce(*pool, tasks);
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(WorkerPoolTest, TasksRoundAsTheCallerDoes) {
  const std::shared_ptr<ThreadPool> pool = MakeWorkerPool(2);
  for (const int rounding : {FE_DOWNWARD, FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(rounding);
    std::vector<int> seen(2000);
    pool->Run(static_cast<int>(seen.size()), [&](int task) {
      seen[task] = std::fegetround();
      std::this_thread::yield();
    });
    EXPECT_THAT(seen, ::testing::Each(rounding));
  }
}

TEST(WorkerPoolTest, TakesJobsFromManyThreadsAndFromItsOwnTasks) {
  const std::shared_ptr<ThreadPool> pool = MakeWorkerPool(2);
  std::vector<std::jthread> callers(5);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < 50; ++i) {
        pool->Run(3, [&](int) { ExpectEachTaskRunsOnce(*pool, 5); });
      }
    });
  }
}

}  // namespace
}  // namespace opforge
