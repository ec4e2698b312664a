#ifndef OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_DATATYPE_CONTEXT_H_
#define OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_DATATYPE_CONTEXT_H_

#include <cstddef>

#include "exe_graph/runtime/extended_kernel_context.h"

#pragma GCC visibility push(default)

namespace gert {

// What the function given to InferDataType() receives.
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

}  // namespace gert

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_INFER_DATATYPE_CONTEXT_H_
