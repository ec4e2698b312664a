#ifndef OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_SHAPE_CONTEXT_H_
#define OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_SHAPE_CONTEXT_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "exe_graph/runtime/extended_kernel_context.h"

#pragma GCC visibility push(default)

namespace gert {

// What the function given to InferShape() receives.
class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const Tensor* GetInputTensor(size_t index) const {
    return GetInputDesc(index);
  }
  const Tensor* GetRequiredInputTensor(size_t port) const {
    return GetRequiredInputDesc(port);
  }
  const Tensor* GetOptionalInputTensor(size_t port) const {
    return GetOptionalInputDesc(port);
  }
  const Tensor* GetDynamicInputTensor(size_t port, size_t instance) const {
    return GetDynamicInputDesc(port, instance);
  }

  const Shape* GetInputShape(size_t index) const {
    return ShapeIn(GetInputDesc(index));
  }
  const Shape* GetRequiredInputShape(size_t port) const {
    return GetDynamicInputShape(port, 0);
  }
  const Shape* GetOptionalInputShape(size_t port) const {
    return GetDynamicInputShape(port, 0);
  }
  const Shape* GetDynamicInputShape(size_t port, size_t instance) const {
    return ShapeIn(GetDynamicInputDesc(port, instance));
  }

  // The shape starts as a scalar, for the function to fill in. If the function
  // never asks for it, the output's shape stays unknown.
  Shape* GetOutputShape(size_t index);

 private:
  friend class OpImplRegistrar;
  static const Shape* ShapeIn(const Tensor* input) {
    return input == nullptr ? nullptr : &input->GetOriginShape();
  }

  std::vector<std::optional<Shape>> outputs_ =
      std::vector<std::optional<Shape>>(GetComputeNodeOutputNum());
};

}  // namespace gert

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_SHAPE_CONTEXT_H_
