#ifndef OPFORGE_GE_AICPU_EIGEN_TENSOR_H_
#define OPFORGE_GE_AICPU_EIGEN_TENSOR_H_

// Eigen's views of AICPU tensors. opforge itself never includes this, and a
// kernel that does not use Eigen need not have it.

#include <cstddef>

#include "ge/aicpu/kernel_util.h"

#if __has_include(<unsupported/Eigen/CXX11/Tensor>)
#include <unsupported/Eigen/CXX11/Tensor>

#pragma GCC visibility push(default)

namespace aicpu {

template <>
inline constexpr double kEqualityTolerance<Eigen::half> = 1e-3;

template <typename T, int kRank = 1, typename Index = Eigen::DenseIndex>
struct TTypes {
  template <typename Element, int kAxes, int kAlignment = Eigen::Aligned>
  using Map =
      Eigen::TensorMap<Eigen::Tensor<Element, kAxes, Eigen::RowMajor, Index>,
                       kAlignment>;

  using Tensor = Map<T, kRank>;
  using ConstTensor = Map<const T, kRank>;
  using Flat = Map<T, 1>;
  using ConstFlat = Map<const T, 1>;
  using Vec = Flat;
  using ConstVec = ConstFlat;
  using Matrix = Map<T, 2>;
  using ConstMatrix = Map<const T, 2>;
  using UnalignedTensor = Map<T, kRank, Eigen::Unaligned>;
  using UnalignedConstTensor = Map<const T, kRank, Eigen::Unaligned>;
  using UnalignedFlat = Map<T, 1, Eigen::Unaligned>;
  using UnalignedConstFlat = Map<const T, 1, Eigen::Unaligned>;
};

// Shows `data` with the shape that `tensor` has at the time of each call.
class EigenTensor {
 public:
  EigenTensor(Tensor* tensor, void* data) : tensor_(tensor), data_(data) {}

  const Tensor* GetTensor() const { return tensor_; }

  // Axes that the tensor lacks have size 1.
  template <typename T, size_t kRank>
  typename TTypes<T, kRank>::Tensor tensor() const {
    const TensorShape& shape = *tensor_->GetTensorShape();
    Eigen::DSizes<Eigen::DenseIndex, kRank> sizes;
    for (int axis = 0; axis < static_cast<int>(kRank); ++axis) {
      sizes[axis] = axis < shape.GetDims() ? shape.GetDimSize(axis) : 1;
    }
    return {static_cast<T*>(data_), sizes};
  }
  template <typename T>
  typename TTypes<T>::Vec vec() const {
    return tensor<T, 1>();
  }
  template <typename T>
  typename TTypes<T>::Matrix matrix() const {
    return tensor<T, 2>();
  }
  template <typename T>
  typename TTypes<T>::Flat flat() const {
    return {static_cast<T*>(data_), tensor_->NumElements()};
  }

 private:
  Tensor* tensor_;
  void* data_;
};

}  // namespace aicpu

#pragma GCC visibility pop

#endif

#endif  // OPFORGE_GE_AICPU_EIGEN_TENSOR_H_
