#ifndef OPFORGE_GE_RUNTIME_CONTEXTS_H_
#define OPFORGE_GE_RUNTIME_CONTEXTS_H_

// What an IMPL_OP_INFERSHAPE function is given. What is missing is null, or
// DT_UNDEFINED. An `index` counts the inputs or outputs that the node has, and
// a `port` those that the op declares.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ge/runtime_types.h"
#include "graph/specs/attr_value.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace ge {
struct ShapeCall;
}  // namespace ge

namespace gert {

// The indices that one port takes.
class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(size_t start, size_t count)
      : start_(start), count_(count) {}

  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  size_t start_;
  size_t count_;
};

class ExtendedKernelContext {
 public:
  ExtendedKernelContext(ge::ShapeCall& call,
                        const std::vector<opforge::AttrValue>& private_attrs);

  const char* GetNodeName() const { return name_.c_str(); }
  const char* GetNodeType() const;
  const RuntimeAttrs* GetAttrs() const { return &attrs_; }
  size_t GetComputeNodeInputNum() const { return inputs_.size(); }
  size_t GetComputeNodeOutputNum() const;
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t port) const;
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t port) const;

  const Tensor* GetInputDesc(size_t index) const;
  const Tensor* GetDynamicInputDesc(size_t port, size_t instance) const;
  const Tensor* GetRequiredInputDesc(size_t port) const {
    return GetDynamicInputDesc(port, 0);
  }
  const Tensor* GetOptionalInputDesc(size_t port) const {
    return GetDynamicInputDesc(port, 0);
  }

 protected:
  ge::ShapeCall& call() const { return *call_; }

 private:
  ge::ShapeCall* call_;
  std::string name_;
  RuntimeAttrs attrs_;
  std::vector<Tensor> inputs_;
  std::vector<AnchorInstanceInfo> input_ports_;
  std::vector<AnchorInstanceInfo> output_ports_;
};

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

  // It starts as a scalar. An output that is never asked for stays unknown.
  Shape* GetOutputShape(size_t index);

 private:
  friend class OpImplRegistrar;
  static const Shape* ShapeIn(const Tensor* input) {
    return input == nullptr ? nullptr : &input->GetOriginShape();
  }

  std::vector<std::optional<Shape>> outputs_ =
      std::vector<std::optional<Shape>>(GetComputeNodeOutputNum());
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  ge::DataType GetInputDataType(size_t index) const {
    return TypeIn(GetInputDesc(index));
  }
  ge::DataType GetRequiredInputDataType(size_t port) const {
    return GetDynamicInputDataType(port, 0);
  }
  ge::DataType GetOptionalInputDataType(size_t port) const {
    return GetDynamicInputDataType(port, 0);
  }
  ge::DataType GetDynamicInputDataType(size_t port, size_t instance) const {
    return TypeIn(GetDynamicInputDesc(port, instance));
  }

  ge::DataType GetOutputDataType(size_t index) const;
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype);

 private:
  static ge::DataType TypeIn(const Tensor* input) {
    return input == nullptr ? ge::DT_UNDEFINED : input->GetDataType();
  }
};

// opforge keeps its own bounds, and never calls a range function. These two let
// one compile.
template <typename T>
class Range {
 public:
  Range(T* min, T* max) : min_(min), max_(max) {}

  T* GetMin() const { return min_; }
  T* GetMax() const { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }

 private:
  T* min_;
  T* max_;
};

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const Range<Shape>* GetInputShapeRange(size_t /*index*/) const {
    return nullptr;
  }
  const Range<Tensor>* GetInputTensorRange(size_t /*index*/) const {
    return nullptr;
  }
  Range<Shape>* GetOutputShapeRange(size_t /*index*/) { return nullptr; }
};

}  // namespace gert

#pragma GCC visibility pop

#endif  // OPFORGE_GE_RUNTIME_CONTEXTS_H_
