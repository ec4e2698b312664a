#ifndef OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_EXTENDED_KERNEL_CONTEXT_H_
#define OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_EXTENDED_KERNEL_CONTEXT_H_

// What every context of an IMPL_OP function has in common.
//
// An `index` counts the inputs or outputs that the node really has. A `port`
// counts those that the op declares, so a dynamic port is one port but may take
// several indices. Asking for something that is missing gives null, or
// DT_UNDEFINED.

#include <cstddef>
#include <string>
#include <vector>

#include "exe_graph/runtime/runtime_types.h"
#include "graph/specs/attr_value.h"
#include "graph/types.h"

// It is declared before the pragma, so that it is not exported.
namespace ge {
struct ShapeCall;
}  // namespace ge

#pragma GCC visibility push(default)

namespace gert {

// The range of indices that one port takes.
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
  // Only its type and format are set.
  const Tensor* GetOutputDesc(size_t index) const;

  // GraphEngine's ComputeNodeInfo tells the same under other names.
  const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
  size_t GetInputsNum() const { return GetComputeNodeInputNum(); }
  size_t GetOutputsNum() const { return GetComputeNodeOutputNum(); }
  size_t GetIrInputsNum() const { return input_ports_.size(); }
  size_t GetIrOutputsNum() const { return output_ports_.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t port) const {
    return GetIrInputInstanceInfo(port);
  }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t port) const {
    return GetIrOutputInstanceInfo(port);
  }
  const Tensor* GetInputTdInfo(size_t index) const {
    return GetInputDesc(index);
  }
  const Tensor* GetOutputTdInfo(size_t index) const {
    return GetOutputDesc(index);
  }

 protected:
  ge::ShapeCall& call() const { return *call_; }

 private:
  ge::ShapeCall* call_;
  std::string name_;
  RuntimeAttrs attrs_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> output_descs_;
  std::vector<AnchorInstanceInfo> input_ports_;
  std::vector<AnchorInstanceInfo> output_ports_;
};

using ComputeNodeInfo = ExtendedKernelContext;

}  // namespace gert

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_EXTENDED_KERNEL_CONTEXT_H_
