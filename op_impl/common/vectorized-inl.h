// The part of vectorized.h that is compiled once for each SIMD target, which is
// why it has no include guard.

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace opforge {
inline namespace kernels {
namespace HWY_NAMESPACE {

template <auto kLoop>
struct ForTarget;

// Flattening copies the loop into this function, which has the target's
// instructions.
template <typename Result, typename... Args, Result (*kLoop)(Args...)>
struct ForTarget<kLoop> {
  [[gnu::flatten]] static Result Call(Args... args) { return kLoop(args...); }
};

}  // namespace HWY_NAMESPACE
}  // namespace kernels
}  // namespace opforge
HWY_AFTER_NAMESPACE();
