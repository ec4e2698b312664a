#ifndef OPFORGE_OP_IMPL_PLUMBING_VECTORIZED_H_
#define OPFORGE_OP_IMPL_PLUMBING_VECTORIZED_H_

// Plain loops that the compiler vectorizes once for each instruction set.

#include <cstdint>

// Before a loop whose output is apart from its inputs, or exactly one of them.
// It spares g++ a test for overlap, and a second copy of the loop.
#if defined(__GNUC__) && !defined(__clang__)
#define OPFORGE_INDEPENDENT_TURNS _Pragma("GCC ivdep")
#else
#define OPFORGE_INDEPENDENT_TURNS
#endif

namespace opforge::onnx::plumbing {

enum class VectorWidth : uint8_t { kBaseline, kAvx2, kAvx512 };

// The widest that this processor has, unless a test has limited it.
VectorWidth ChosenVectorWidth();
void LimitVectorWidthForTest(VectorWidth limit);

#if defined(__x86_64__)
template <auto kLoop, typename... Args>
[[gnu::target("avx2,bmi"), gnu::flatten]] auto WithAvx2(Args... args) {
  return kLoop(args...);
}

template <auto kLoop, typename... Args>
[[gnu::target("avx512bw,avx512dq,avx512vl,bmi"), gnu::flatten]] auto WithAvx512(
    Args... args) {
  return kLoop(args...);
}
#endif

// Calls `kLoop`, as built for the chosen width.
template <auto kLoop, typename... Args>
auto Vectorized(Args... args) -> decltype(kLoop(args...)) {
#if defined(__x86_64__)
  const VectorWidth width = ChosenVectorWidth();
  if (width == VectorWidth::kAvx512) return WithAvx512<kLoop>(args...);
  if (width == VectorWidth::kAvx2) return WithAvx2<kLoop>(args...);
#endif
  return kLoop(args...);
}

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_VECTORIZED_H_
