#ifndef OPFORGE_GE_AICPU_KERNEL_UTIL_H_
#define OPFORGE_GE_AICPU_KERNEL_UTIL_H_

// The constants and helpers that AICPU kernels share.

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include "ge/aicpu/cpu_kernel.h"
#include "ge/aicpu/kernel_log.h"

#pragma GCC visibility push(default)

// NOLINTBEGIN(readability-identifier-naming)
namespace aicpu {

inline constexpr uint32_t kResvCpuNum = 2;
inline constexpr uint64_t kEigenAlignmentBytes = 16;
// For NormalCheck, where any number will do.
inline constexpr int32_t kDynamicInput = -1, kDynamicOutput = -2;

inline constexpr uint32_t kFirstInputIndex = 0, kSecondInputIndex = 1,
                          kThirdInputIndex = 2, kFourthInputIndex = 3,
                          kFifthInputIndex = 4, kSixthInputIndex = 5;
inline constexpr uint32_t kFirstOutputIndex = 0, kSecondOutputIndex = 1,
                          kThirdOutputIndex = 2;
inline constexpr size_t INPUT_NUM0 = 0, INPUT_NUM1 = 1, INPUT_NUM2 = 2,
                        INPUT_NUM3 = 3, INPUT_NUM4 = 4, INPUT_NUM5 = 5;
inline constexpr int kRank1 = 1, kRank2 = 2, kRank3 = 3, kRank4 = 4, kRank5 = 5,
                     kRank6 = 6, kRank7 = 7, kRank8 = 8;
inline constexpr uint64_t kFormatNCHWIndexN = 0, kFormatNCHWIndexC = 1,
                          kFormatNCHWIndexH = 2, kFormatNCHWIndexW = 3;
inline constexpr uint64_t kFormatNHWCIndexN = 0, kFormatNHWCIndexH = 1,
                          kFormatNHWCIndexW = 2, kFormatNHWCIndexC = 3;
inline constexpr uint64_t kFormatCHWIndexC = 0, kFormatCHWIndexH = 1,
                          kFormatCHWIndexW = 2;
inline constexpr uint64_t kFormatHWCIndexH = 0, kFormatHWCIndexW = 1,
                          kFormatHWCIndexC = 2;

// Checks that there are at least so many inputs, exactly so many outputs, and
// these attributes.
uint32_t NormalCheck(CpuKernelContext& context, uint32_t num_inputs,
                     uint32_t num_outputs,
                     const std::vector<std::string>& attrs = {});
// Checks that there are two inputs of one type, and one output.
uint32_t NormalMathCheck(CpuKernelContext& context);

inline bool IsEmptyTensor(Tensor* tensor) { return tensor->NumElements() == 0; }
inline bool IsScalar(const std::vector<int64_t>& dims) { return dims.empty(); }
inline bool IsVector(const std::vector<int64_t>& dims) {
  return dims.size() == 1;
}
inline bool IsMatrix(const std::vector<int64_t>& dims) {
  return dims.size() == 2;
}
inline bool IsVectorOrHigher(const std::vector<int64_t>& dims) {
  return !dims.empty();
}

using ::ge::GetPrimaryFormat;  // NOLINT(misc-unused-using-decls)
// "DT_FLOAT" and "NCHW".
std::string DTypeStr(DataType type);
std::string FormatToSerialString(Format format);

template <typename... Parts>
std::string ConcatString(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}
template <typename T>
std::string FmtToStr(const T& value) {
  return ConcatString("[", value, "]");
}
template <typename T>
std::string VectorToString(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) {
    text += ConcatString(text.empty() ? "" : ", ", value);
  }
  return text;
}

// These three give true where there is no overflow. The first also refuses a
// negative factor.
inline bool MulWithoutOverflow(int64_t a, int64_t b, int64_t& product) {
  return a >= 0 && b >= 0 && !__builtin_mul_overflow(a, b, &product);
}
inline bool AddWithoutOverflow(int64_t a, int64_t b, int64_t& sum) {
  return !__builtin_add_overflow(a, b, &sum);
}
inline bool CheckInt64MulOverflow(int64_t a, int64_t b) {
  return !__builtin_mul_overflow(a, b, &a);
}
// Despite its name, this divides and rounds up.
inline int64_t CeilMultiple(int64_t value, int64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

// How many threads a kernel should use while GraphEngine compiles a graph.
inline int64_t GetMaxCompilerCoreNum() { return 1; }

// How far apart IsValueEqual lets two numbers be, relative to the larger.
template <typename T>
inline constexpr double kEqualityTolerance = 0;
template <>
inline constexpr double kEqualityTolerance<float> = 1e-5;
template <>
inline constexpr double kEqualityTolerance<double> = 1e-9;

template <typename T>
bool IsValueEqual(T a, T b) {
  if constexpr (kEqualityTolerance < T >> 0) {
    const auto x = static_cast<double>(a);
    const auto y = static_cast<double>(b);
    if (std::abs(x - y) <
        kEqualityTolerance<T> * std::max(std::abs(x), std::abs(y))) {
      return true;
    }
  }
  return a == b;
}

template <typename From, typename To>
To* PtrToPtr(From* pointer) {
  return reinterpret_cast<To*>(pointer);
}
inline bool AddrAlignedCheck(const void* address,
                             uint64_t alignment = kEigenAlignmentBytes) {
  return reinterpret_cast<uintptr_t>(address) % alignment == 0;
}

// These give false, and log why, unless the bytes fit in `capacity`.
bool BiggerMemCpy(void* target, size_t capacity, const void* source,
                  size_t bytes);
bool BiggerMemSet(void* target, size_t capacity, int value, size_t bytes);

}  // namespace aicpu
// NOLINTEND(readability-identifier-naming)

#pragma GCC visibility pop

#endif  // OPFORGE_GE_AICPU_KERNEL_UTIL_H_
