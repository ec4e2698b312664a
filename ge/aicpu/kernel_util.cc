#include "ge/aicpu/kernel_util.h"

#include "ge/aicpu/secure_memory.h"
#include "ge/op_library/type_utils.h"

namespace aicpu {

uint32_t NormalCheck(CpuKernelContext& context, uint32_t num_inputs,
                     uint32_t num_outputs,
                     const std::vector<std::string>& attrs) {
  KERNEL_CHECK_FALSE(static_cast<int32_t>(num_inputs) == kDynamicInput ||
                         context.GetInputsSize() >= num_inputs,
                     KERNEL_STATUS_PARAM_INVALID,
                     "it needs %u inputs, but the node has %u", num_inputs,
                     context.GetInputsSize())
  KERNEL_CHECK_FALSE(static_cast<int32_t>(num_outputs) == kDynamicOutput ||
                         context.GetOutputsSize() == num_outputs,
                     KERNEL_STATUS_PARAM_INVALID,
                     "it needs %u outputs, but the node has %u", num_outputs,
                     context.GetOutputsSize())
  for (const std::string& name : attrs) {
    KERNEL_CHECK_NULLPTR(context.GetAttr(name), KERNEL_STATUS_PARAM_INVALID,
                         "it needs the attribute '%s'", name.c_str())
  }
  return KERNEL_STATUS_OK;
}

uint32_t NormalMathCheck(CpuKernelContext& context) {
  KERNEL_CHECK_FALSE(
      context.GetInputsSize() == 2 && context.GetOutputsSize() == 1 &&
          context.Input(0)->GetDataType() == context.Input(1)->GetDataType(),
      KERNEL_STATUS_PARAM_INVALID,
      "it needs two inputs of one type, and one output")
  return KERNEL_STATUS_OK;
}

std::string DTypeStr(DataType type) {
  return ge::TypeUtils::DataTypeToSerialString(type);
}

std::string FormatToSerialString(Format format) {
  return ge::TypeUtils::FormatToSerialString(format);
}

bool BiggerMemCpy(void* target, size_t capacity, const void* source,
                  size_t bytes) {
  KERNEL_CHECK_FALSE(memcpy_s(target, capacity, source, bytes) == EOK, false,
                     "it cannot copy %zu bytes into %zu", bytes, capacity)
  return true;
}

bool BiggerMemSet(void* target, size_t capacity, int value, size_t bytes) {
  KERNEL_CHECK_FALSE(memset_s(target, capacity, value, bytes) == EOK, false,
                     "it cannot set %zu bytes of %zu", bytes, capacity)
  return true;
}

}  // namespace aicpu
