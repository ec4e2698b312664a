#include "onnxruntime/host.h"

#include <memory>

#include "parser/onnx_hook.h"

namespace opforge::ort {

absl::Status Host::TakeError(OrtStatus* status) const {
  const std::unique_ptr<OrtStatus, decltype(api.ReleaseStatus)> owner(
      status, api.ReleaseStatus);
  return absl::UnknownError(api.GetErrorMessage(status));
}

// Never ORT_EP_FAIL, on which Python drops the provider and tries again.
OrtStatus* Host::MakeError(const absl::Status& status) const {
  return api.CreateStatus(
      absl::IsInvalidArgument(status) ? ORT_INVALID_ARGUMENT : ORT_FAIL,
      std::string(status.message()).c_str());
}

absl::StatusOr<Tensor> Host::TensorOf(const OrtValue* value) const {
  ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  const int64_t* sizes = nullptr;
  size_t rank = 0;
  OPFORGE_RETURN_IF_ERROR(Check(api.GetTensorElementTypeAndShapeDataReference(
      value, &type, &sizes, &rank)));
  const DataType dtype = ElementType(type);
  if (dtype == DT_UNDEFINED) {
    return absl::UnimplementedError(
        absl::StrCat("opforge takes no tensor of element type ", type));
  }
  OPFORGE_ASSIGN_OR_RETURN(const void* data, Get(api.GetTensorData, value));
  absl::StatusOr<Tensor> view = Tensor::View(dtype, {sizes, rank}, data);
  if (view.ok()) return view;
  OPFORGE_ASSIGN_OR_RETURN(const size_t bytes,
                           Get(api.GetTensorSizeInBytes, value));
  return Tensor::Copy(dtype, {sizes, rank}, data, bytes);
}

DataType ElementType(ONNXTensorElementDataType type) {
  // Past this type, ONNX Runtime's numbers are not ONNX's.
  if (type > ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1 ||
      type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) {
    return DT_UNDEFINED;
  }
  return DataTypeFromOnnx(type).value_or(DT_UNDEFINED);
}

}  // namespace opforge::ort
