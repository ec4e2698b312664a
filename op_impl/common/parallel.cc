#include "op_impl/common/parallel.h"

#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace opforge {
inline namespace kernels {
namespace {

// A string move writes whole cache lines without reading them first, and still
// leaves them in the cache. The C library avoids it for long copies on AMD
// processors, where it crawls if `to` is unaligned or just ahead of `from`
// within a page.
bool CopyAsString([[maybe_unused]] const std::byte* from,
                  [[maybe_unused]] std::byte* to,
                  [[maybe_unused]] size_t size) {
#if defined(__x86_64__)
  static const bool is_fast = [] {
    constexpr unsigned kFastShortRepMov = 1U << 4;
    unsigned unused = 0;
    unsigned features = 0;
    return __get_cpuid_count(7, 0, &unused, &unused, &unused, &features) != 0 &&
           (features & kFastShortRepMov) != 0;
  }();
  const auto target = reinterpret_cast<uintptr_t>(to);
  const uintptr_t lead = (target - reinterpret_cast<uintptr_t>(from)) % 4096;
  if (size >= kMinTaskBytes && is_fast && (lead == 0 || lead >= 64)) {
    const size_t head = -target % 64;
    std::memcpy(to, from, head);
    from += head;
    to += head;
    size -= head;
    asm volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(size) : : "memory");
    return true;
  }
#endif
  return false;
}

}  // namespace

void CopyOrZero(const std::byte* from, std::byte* to, int64_t size) {
  if (size == 0 || from == to) return;
  if (from == nullptr) {
    std::memset(to, 0, size);
  } else if (!CopyAsString(from, to, size)) {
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

}  // namespace kernels
}  // namespace opforge
