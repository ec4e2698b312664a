#ifndef OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_SHAPE_RANGE_CONTEXT_H_
#define OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_SHAPE_RANGE_CONTEXT_H_

#include <cstddef>

#include "exe_graph/runtime/extended_kernel_context.h"

#pragma GCC visibility push(default)

namespace gert {

// opforge works out its own bounds, and never calls a range function. These two
// classes exist so that one still compiles.
template <typename T>
class Range {
 public:
  Range() = default;
  Range(T* min, T* max) : min_(min), max_(max) {}

  T* GetMin() const { return min_; }
  T* GetMax() const { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }

 private:
  T* min_ = nullptr;
  T* max_ = nullptr;
};

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const Range<Shape>* GetInputShapeRange(size_t /*index*/) const {
    return nullptr;
  }
  const Range<Shape>* GetOptionalInputShapeRange(size_t /*port*/) const {
    return nullptr;
  }
  const Range<Shape>* GetDynamicInputShapeRange(size_t /*port*/,
                                                size_t /*instance*/) const {
    return nullptr;
  }
  const Range<Tensor>* GetInputTensorRange(size_t /*index*/) const {
    return nullptr;
  }
  Range<Shape>* GetOutputShapeRange(size_t /*index*/) { return nullptr; }
};

}  // namespace gert

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_SHAPE_RANGE_CONTEXT_H_
