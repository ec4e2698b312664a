#include "ge/aicpu/bcast.h"

#include <algorithm>

#include "ge/aicpu/kernel_util.h"

namespace aicpu {

Bcast::Bcast(const Dims& x, const Dims& y) {
  Align(x.empty() ? Dims{1} : x, y, /*joins_axes=*/true);
}

void Bcast::Align(Dims x, Dims y, bool joins_axes) {
  *this = Bcast();
  const size_t rank = std::max(x.size(), y.size());
  x.insert(x.begin(), rank - x.size(), 1);
  y.insert(y.begin(), rank - y.size(), 1);
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t size = x[axis] == 1 ? y[axis] : x[axis];
    if (y[axis] != size && y[axis] != 1) {
      KERNEL_LOG_ERROR("the shapes [%s] and [%s] do not broadcast",
                       VectorToString(x).c_str(), VectorToString(y).c_str());
      is_valid_ = false;
      return;
    }
    const auto goes_on = [&](const Operand& operand, int64_t dim) {
      return (operand.repeats.back() == 1) == (dim == size);
    };
    const bool joins = joins_axes && axis > 0 &&
                       (size == 1 || result_.back() == 1 ||
                        (goes_on(x_, x[axis]) && goes_on(y_, y[axis])));
    const auto add = [&](Dims& dims, int64_t dim) {
      (joins ? dims.back() : dims.emplace_back(1)) *= dim;
    };
    add(result_, size);
    add(x_.dims, x[axis]);
    add(y_.dims, y[axis]);
    add(x_.repeats, x[axis] == size ? 1 : size);
    add(y_.repeats, y[axis] == size ? 1 : size);
  }
}

uint32_t Bcast::GenerateBcastInfo(const BCalcInfo& info) {
  Align(info.input_0->GetTensorShape()->GetDimSizes(),
        info.input_1->GetTensorShape()->GetDimSizes(), /*joins_axes=*/false);
  if (!is_valid_) return KERNEL_STATUS_PARAM_INVALID;
  const Dims output = info.output->GetTensorShape()->GetDimSizes();
  KERNEL_CHECK_FALSE(output == result_, KERNEL_STATUS_PARAM_INVALID,
                     "the inputs broadcast to [%s], but the output is [%s]",
                     VectorToString(result_).c_str(),
                     VectorToString(output).c_str())
  return KERNEL_STATUS_OK;
}

void Bcast::GetBcastVec(BCalcInfo& info) const {
  info.reshape_0 = x_.dims;
  info.reshape_1 = y_.dims;
  info.bcast_0 = x_.repeats;
  info.bcast_1 = y_.repeats;
  info.shape_out = result_;
}

int64_t Bcast::Find(const Operand& operand, int64_t index) const {
  int64_t position = 0;
  int64_t stride = 1;
  for (size_t axis = result_.size(); axis-- > 0 && index > 0;) {
    if (operand.dims[axis] != 1) position += index % result_[axis] * stride;
    index /= result_[axis];
    stride *= operand.dims[axis];
  }
  return position;
}

void Bcast::BCastIndexes(Dims& x_indexes, Dims& y_indexes) const {
  const int64_t count = TensorShape(result_).NumElements();
  for (int64_t index = 0; index < count; ++index) {
    x_indexes.push_back(GetBroadcastXIndex(index));
    y_indexes.push_back(GetBroadcastYIndex(index));
  }
}

}  // namespace aicpu
