#include "op_impl/plumbing/vectorized.h"

#include <algorithm>
#include <atomic>

namespace opforge::onnx::plumbing {
namespace {

VectorWidth DetectVectorWidth() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512vl");
    return has_avx512 ? VectorWidth::kAvx512 : VectorWidth::kAvx2;
  }
#endif
  return VectorWidth::kBaseline;
}

// Before it is initialized it is zero, which is the baseline.
std::atomic<VectorWidth> chosen_width = DetectVectorWidth();

}  // namespace

VectorWidth ChosenVectorWidth() {
  return chosen_width.load(std::memory_order_relaxed);
}

void LimitVectorWidthForTest(VectorWidth limit) {
  chosen_width = std::min(limit, DetectVectorWidth());
}

}  // namespace opforge::onnx::plumbing
