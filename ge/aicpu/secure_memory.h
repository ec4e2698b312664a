#ifndef OPFORGE_GE_AICPU_SECURE_MEMORY_H_
#define OPFORGE_GE_AICPU_SECURE_MEMORY_H_

// What kernels use of securec.h. Unlike that library, these have no size limit.

#include <cerrno>
#include <cstddef>
#include <cstring>

#include "graph/base/require_cxx20.h"

#define EOK 0
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL

// NOLINTBEGIN(readability-identifier-naming)
using errno_t = int;

// Source and target may be one buffer, where an input is also an output.
inline errno_t memcpy_s(void* target, size_t capacity, const void* source,
                        size_t bytes) {
  if (target == nullptr || source == nullptr) return EINVAL;
  if (bytes > capacity) return ERANGE;
  std::memmove(target, source, bytes);
  return EOK;
}

inline errno_t memset_s(void* target, size_t capacity, int value,
                        size_t bytes) {
  if (target == nullptr) return EINVAL;
  if (bytes > capacity) return ERANGE;
  std::memset(target, value, bytes);
  return EOK;
}
// NOLINTEND(readability-identifier-naming)

#endif  // OPFORGE_GE_AICPU_SECURE_MEMORY_H_
