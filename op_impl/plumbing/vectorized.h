#ifndef OPFORGE_OP_IMPL_PLUMBING_VECTORIZED_H_
#define OPFORGE_OP_IMPL_PLUMBING_VECTORIZED_H_

// Plain loops that the compiler vectorizes once for each instruction set.

namespace opforge::onnx::plumbing {

#if defined(__x86_64__)
template <auto kLoop, typename... Args>
[[gnu::target("avx2"), gnu::flatten]] auto WithAvx2(Args... args) {
  return kLoop(args...);
}
#endif

// Calls `kLoop`, built for the widest vectors that this processor has.
template <auto kLoop, typename... Args>
auto Vectorized(Args... args) -> decltype(kLoop(args...)) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return WithAvx2<kLoop>(args...);
#endif
  return kLoop(args...);
}

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_VECTORIZED_H_
