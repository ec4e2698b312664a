#ifndef OPFORGE_OP_IMPL_COMMON_PARALLEL_H_
#define OPFORGE_OP_IMPL_COMMON_PARALLEL_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "graph/base/thread_pool.h"

namespace opforge {
inline namespace kernels {

// Work is counted in bytes moved. Less than this takes about as long as handing
// it to another thread.
inline constexpr int64_t kMinTaskBytes = int64_t{128} << 10;

// How many tasks `work` is worth, with at most `per_thread` for each thread.
inline int CountTasks(const ThreadPool& threads, int64_t work,
                      int per_thread = 1) {
  if (work < 2 * kMinTaskBytes || threads.num_threads() == 1) return 1;
  return static_cast<int>(std::min<int64_t>(
      work / kMinTaskBytes, int64_t{threads.num_threads()} * per_thread));
}

struct Range {
  int64_t size() const { return end - begin; }

  int64_t begin;
  int64_t end;
};

// One of `parts` nearly equal shares of [0, total), cut at multiples of `unit`.
inline Range Share(int64_t total, int parts, int part, int64_t unit = 1) {
  if (parts == 1) return {0, total};
  const int64_t units = (total + unit - 1) / unit;
  const auto cut = [&](int64_t i) {
    return std::min(total,
                    (units / parts * i + std::min(i, units % parts)) * unit);
  };
  return {cut(part), cut(part + 1)};
}

// Runs `bool task(int)` for each of `count` tasks. True if all say so.
template <typename Task>
bool RunTasks(ThreadPool& threads, int count, const Task& task) {
  if (count == 1) return task(0);
  std::atomic<bool> all_good = true;
  threads.Run(count, [&](int i) {
    if (!task(i)) all_good.store(false, std::memory_order_relaxed);
  });
  return all_good.load(std::memory_order_relaxed);
}

// Memory that is read and written in order moves faster than lookups do, so a
// task needs more of it.
inline int CountStreamingTasks(const ThreadPool& threads, int64_t bytes) {
  return CountTasks(threads, bytes / 8);
}

// Covers 0 up to `count` with calls to `visit(begin, end)`. Enough work, at
// `turn_bytes` of such memory for each number, is shared among `threads`.
template <typename Visit>
void ForEachRange(int64_t count, ThreadPool& threads, int64_t turn_bytes,
                  const Visit& visit) {
  if (count == 0) return;
  const int tasks = static_cast<int>(std::min<int64_t>(
      CountStreamingTasks(threads, count * turn_bytes), count));
  if (tasks == 1) return visit(int64_t{0}, count);
  threads.Run(tasks, [&](int task) {
    const Range part = Share(count, tasks, task);
    visit(part.begin, part.end);
  });
}

// Copies `size` bytes, or writes zeros if `from` is null.
void CopyOrZero(const std::byte* from, std::byte* to, int64_t size);
void CopyOrZero(const std::byte* from, std::byte* to, int64_t size,
                ThreadPool& threads);

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_PARALLEL_H_
