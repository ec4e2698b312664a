#ifndef OPFORGE_GE_OP_LIBRARY_SHAPE_UTIL_H_
#define OPFORGE_GE_OP_LIBRARY_SHAPE_UTIL_H_

// The helpers of GraphEngine's op libraries for unknown dims and constant
// inputs. One that gives false has logged why.

#include <cstdint>
#include <optional>
#include <vector>

#include "exe_graph/runtime/infer_shape_context.h"
#include "ge/op_library/log.h"

#pragma GCC visibility push(default)

namespace opforge::op_library {

bool IsUnknownRank(const gert::Shape& shape);
void SetUnknownRank(gert::Shape& shape);
// Whether a dim is -1.
bool IsUnknownShape(const gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);

// Whether `axis` is in [-rank, rank). A scalar has the axis 0.
template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
  const auto count = static_cast<int64_t>(rank);
  const auto at = static_cast<int64_t>(axis);
  return at == 0 || (-count <= at && at < count);
}

// The elements of a tensor of 32-bit or 64-bit integers, if they are known.
std::optional<std::vector<int64_t>> ConstIntegers(const gert::Tensor* tensor);

// These read the elements of an input as dims.
template <typename Element>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
  const auto elements = ConstIntegers(tensor);
  if (elements) shape = gert::ShapeOf(*elements);
  return elements.has_value();
}
template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t index,
                        gert::Shape& shape) {
  return GetValueToShape<int64_t>(context->GetInputTensor(index), shape);
}

// Reads the first element of an input.
template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t index, T& value) {
  const auto elements = ConstIntegers(context->GetInputTensor(index));
  if (!elements) return false;
  OP_CHECK_IF(elements->empty(),
              OP_LOGE(context, "input %" PRId64 " is empty", index),
              return false);
  value = static_cast<T>(elements->front());
  return true;
}

}  // namespace opforge::op_library

#pragma GCC visibility pop

#endif  // OPFORGE_GE_OP_LIBRARY_SHAPE_UTIL_H_
