#ifndef OPFORGE_GE_AICPU_CPU_KERNEL_H_
#define OPFORGE_GE_AICPU_CPU_KERNEL_H_

// GraphEngine's form of a CPU kernel; see docs/graphengine-ops.md.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ge/aicpu/cpu_tensor.h"
#include "ge/error_log.h"
#include "graph/base/thread_pool.h"
#include "graph/specs/op_domain.h"
#include "graph/status.h"

#pragma GCC visibility push(default)

namespace aicpu {

class CpuKernelContext {
 public:
  CpuKernelContext(const CpuKernelContext&) = delete;
  CpuKernelContext& operator=(const CpuKernelContext&) = delete;

  std::string GetOpType() const { return op_type_; }
  // An optional input that is left out is not counted.
  uint32_t GetInputsSize() const { return inputs_.size(); }
  uint32_t GetOutputsSize() const { return outputs_.size(); }
  // These give null where there is none.
  Tensor* Input(uint32_t index) const {
    return index < inputs_.size() ? inputs_[index].get() : nullptr;
  }
  Tensor* Output(uint32_t index) const {
    return index < outputs_.size() ? outputs_[index].get() : nullptr;
  }
  AttrValue* GetAttr(const std::string& name) const;

 private:
  friend class CpuKernelCall;
  friend class CpuKernelUtils;
  CpuKernelContext(const std::string& op_type, opforge::ThreadPool& threads)
      : op_type_(op_type), threads_(threads) {}

  const std::string& op_type_;
  opforge::ThreadPool& threads_;
  std::vector<std::unique_ptr<Tensor>> inputs_;
  std::vector<std::unique_ptr<Tensor>> outputs_;
  mutable std::map<std::string, AttrValue> attrs_;
  mutable ge::ErrorLog log_;
};

class CpuKernelUtils {
 public:
  // Calls `work(begin, end)` on the session's threads, for ranges that together
  // cover 0 to `total`. All but the last are whole multiples of `grain`.
  static uint32_t ParallelFor(
      const CpuKernelContext& context, int64_t total, int64_t grain,
      const std::function<void(int64_t, int64_t)>& work);
  // The session's threads plus kResvCpuNum, which kernels subtract.
  static uint32_t GetCPUNum(const CpuKernelContext& context);
  // The name of its port, with a number after it if the port is dynamic.
  static std::string GetTensorName(const Tensor* tensor) {
    return tensor->name_;
  }
};

// Each run makes an object of its own, so a kernel may keep state in members.
class CpuKernel {
 public:
  virtual ~CpuKernel() = default;
  virtual uint32_t Compute(CpuKernelContext& context) = 0;
};

// NOLINTNEXTLINE(readability-identifier-naming): as in GraphEngine.
using KERNEL_CREATOR_FUN = std::function<std::shared_ptr<CpuKernel>()>;

template <typename T, typename... Arguments>
std::shared_ptr<T> MakeShared(Arguments&&... arguments) {
  return std::make_shared<T>(std::forward<Arguments>(arguments)...);
}

// What REGISTER_CPU_KERNEL calls. It always gives true.
bool RegistCpuKernel(const std::string& op, const KERNEL_CREATOR_FUN& create,
                     const opforge::OpDomain& domain = kOpforgeDomain);

}  // namespace aicpu

#pragma GCC visibility pop

// `op` is a string that holds the op's name.
#define REGISTER_CPU_KERNEL(op, kernel)                            \
  [[maybe_unused]] static const bool OPFORGE_CONCAT(kOpforgeAicpu, \
                                                    __COUNTER__) = \
      ::aicpu::RegistCpuKernel(                                    \
          op, [] { return std::make_shared<kernel>(); }, kOpforgeDomain)
#define REGISTER_CPU_KERNELV2(op, kernel) REGISTER_CPU_KERNEL(op, kernel)

#endif  // OPFORGE_GE_AICPU_CPU_KERNEL_H_
