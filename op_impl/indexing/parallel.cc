#include "op_impl/indexing/parallel.h"

#include <cstring>

namespace opforge::indexing {

void CopyOrZero(const std::byte* from, std::byte* to, int64_t size) {
  if (size == 0 || from == to) return;
  if (from == nullptr) {
    std::memset(to, 0, size);
  } else {
    std::memcpy(to, from, size);
  }
}

void CopyOrZero(const std::byte* from, std::byte* to, int64_t size,
                ThreadPool& threads) {
  if (from == to) return;
  const int tasks = CountTasks(threads, size);
  RunTasks(threads, tasks, [&](int task) {
    const Range part = Share(size, tasks, task, 4096);
    CopyOrZero(from == nullptr ? nullptr : from + part.begin, to + part.begin,
               part.size());
    return true;
  });
}

}  // namespace opforge::indexing
