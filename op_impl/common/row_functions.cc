#include "op_impl/common/row_functions.h"

namespace opforge::inline kernels {
namespace {

template <Reduction kReduction>
struct Combined {
  static constexpr bool kSignMatters = Compares(kReduction);
  template <typename T>
  static T Of(T a, T b) {
    return Combine(kReduction, a, b);
  }
};

}  // namespace

RowLoop CombiningRow(Reduction reduction, DataType type) {
  return VisitReduction(reduction, [type](auto constant) {
    return BinaryRow<Combined<constant>>(type);
  });
}

}  // namespace opforge::inline kernels
