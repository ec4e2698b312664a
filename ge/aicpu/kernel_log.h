#ifndef OPFORGE_GE_AICPU_KERNEL_LOG_H_
#define OPFORGE_GE_AICPU_KERNEL_LOG_H_

// The codes that an AICPU kernel returns, and the macros with which it logs. An
// error that it logs becomes the text of its failure; other lines are dropped.

#include <cstdint>

#include "ge/error_log.h"

#pragma GCC visibility push(default)

// NOLINTBEGIN(readability-identifier-naming)
namespace aicpu {

using KernelStatus = uint32_t;
inline constexpr KernelStatus KERNEL_STATUS_OK = 0;
inline constexpr KernelStatus KERNEL_STATUS_PARAM_INVALID = 1;
inline constexpr KernelStatus KERNEL_STATUS_INNER_ERROR = 2;
inline constexpr KernelStatus KERNEL_STATUS_TIMEOUT = 3;

}  // namespace aicpu
// NOLINTEND(readability-identifier-naming)

#pragma GCC visibility pop

#define KERNEL_LOG_DEBUG(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define KERNEL_LOG_INFO(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define KERNEL_LOG_EVENT(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define KERNEL_LOG_WARN(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define KERNEL_LOG_ERROR(...) ::ge::LogError(__VA_ARGS__)

// These serve a kernel that is built as a custom op.
#define CUST_KERNEL_LOG_ERROR(context, ...) KERNEL_LOG_ERROR(__VA_ARGS__)
#define CUST_KERNEL_LOG_WARNING(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define CUST_KERNEL_LOG_INFO(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define CUST_KERNEL_LOG_DEBUG(...) OPFORGE_DROP_LOG(__VA_ARGS__)

// Kernels often write no semicolon after a check, so each is a whole statement.
#define KERNEL_CHECK_FALSE(condition, code, ...) \
  if (!(condition)) {                            \
    KERNEL_LOG_ERROR(__VA_ARGS__);               \
    return code;                                 \
  }
#define KERNEL_CHECK_FALSE_VOID(condition, ...) \
  KERNEL_CHECK_FALSE(condition, , __VA_ARGS__)
#define KERNEL_CHECK_NULLPTR(pointer, code, ...) \
  KERNEL_CHECK_FALSE((pointer) != nullptr, code, __VA_ARGS__)
#define KERNEL_CHECK_NULLPTR_VOID(pointer, ...) \
  KERNEL_CHECK_NULLPTR(pointer, , __VA_ARGS__)
#define KERNEL_HANDLE_ERROR(call, ...)                               \
  {                                                                  \
    const uint32_t opforge_code = (call);                            \
    KERNEL_CHECK_FALSE(opforge_code == 0, opforge_code, __VA_ARGS__) \
  }
#define KERNEL_CHECK_ERROR(call) KERNEL_HANDLE_ERROR(call, "%s", "")

#endif  // OPFORGE_GE_AICPU_KERNEL_LOG_H_
