#ifndef OPFORGE_GE_AICPU_BCAST_H_
#define OPFORGE_GE_AICPU_BCAST_H_

// How AICPU kernels broadcast two inputs, x and y.

#include <cstdint>
#include <vector>

#include "ge/aicpu/cpu_kernel.h"

#pragma GCC visibility push(default)

namespace aicpu {

// NOLINTBEGIN(readability-identifier-naming)
enum class BcastShapeType {
  SAME_SHAPE,
  X_ONE_ELEMENT,
  Y_ONE_ELEMENT,
  DIFF_SHAPE,
};
// NOLINTEND(readability-identifier-naming)

struct BCalcInfo {
  Tensor* input_0 = nullptr;
  Tensor* input_1 = nullptr;
  Tensor* output = nullptr;
  std::vector<int64_t> reshape_0;
  std::vector<int64_t> reshape_1;
  std::vector<int64_t> shape_out;
  std::vector<int64_t> bcast_0;
  std::vector<int64_t> bcast_1;
  std::vector<int64_t> x_indexes;
  std::vector<int64_t> y_indexes;
};

// To give x the result's shape, reshape it to XReshape(), and then repeat it
// along each axis as often as XBcast() says. The same goes for y.
class Bcast {
 public:
  using Dims = std::vector<int64_t>;

  Bcast() = default;
  // Joins neighbouring axes that broadcast alike, down to a rank of at least 1.
  Bcast(const Dims& x, const Dims& y);
  // Takes the shapes of the three tensors, and keeps the output's rank.
  uint32_t GenerateBcastInfo(const BCalcInfo& info);
  // Fills in the five shapes.
  void GetBcastVec(BCalcInfo& info) const;

  bool IsValid() const { return is_valid_; }
  const Dims& XReshape() const { return x_.dims; }
  const Dims& YReshape() const { return y_.dims; }
  const Dims& XBcast() const { return x_.repeats; }
  const Dims& YBcast() const { return y_.repeats; }
  const Dims& ResultShape() const { return result_; }

  // These give the input's flat position for one of the result's.
  int64_t GetBroadcastXIndex(int64_t index) const { return Find(x_, index); }
  int64_t GetBroadcastYIndex(int64_t index) const { return Find(y_, index); }
  // Appends those positions for every element of the result.
  void BCastIndexes(Dims& x_indexes, Dims& y_indexes) const;

 private:
  struct Operand {
    Dims dims;
    Dims repeats;
  };

  void Align(Dims x, Dims y, bool joins_axes);
  int64_t Find(const Operand& operand, int64_t index) const;

  bool is_valid_ = true;
  Operand x_;
  Operand y_;
  Dims result_;
};

}  // namespace aicpu

#pragma GCC visibility pop

#endif  // OPFORGE_GE_AICPU_BCAST_H_
