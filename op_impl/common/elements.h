#ifndef OPFORGE_OP_IMPL_COMMON_ELEMENTS_H_
#define OPFORGE_OP_IMPL_COMMON_ELEMENTS_H_

// Plain element-by-element work on tensors of any type, strings included.

#include <cstdint>

#include "graph/tensors/data_type.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {
inline namespace kernels {

// Whether elements are whole bytes that own nothing, as tuned kernels need.
inline bool IsPlainBytes(DataType dtype) {
  return dtype != DT_STRING && ElementBits(dtype) >= 8;
}

// Positions are flat.
void CopyElements(const Tensor& from, int64_t from_position, Tensor& to,
                  int64_t to_position, int64_t count);

// Writes zeros or empty strings.
void ClearElements(Tensor& tensor, int64_t position, int64_t count);

// Of an int32 or int64 tensor. `value` fits.
inline void SetInt(Tensor& tensor, int64_t position, int64_t value) {
  if (tensor.dtype() == DT_INT32) {
    tensor.mutable_data<int32_t>()[position] = static_cast<int32_t>(value);
  } else {
    tensor.mutable_data<int64_t>()[position] = value;
  }
}

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_ELEMENTS_H_
