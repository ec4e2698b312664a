#ifndef OPFORGE_ONNXRUNTIME_HOST_H_
#define OPFORGE_ONNXRUNTIME_HOST_H_

#include <onnxruntime_c_api.h>

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/status.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge::ort {

inline constexpr char kProviderName[] = "OpforgeExecutionProvider";
// The oldest API that has all that the provider calls: that of release 1.24.
inline constexpr uint32_t kApiVersion = 24;

// ONNX Runtime's C API, in the terms of opforge.
struct Host {
  // Takes over `status`, which is null for success.
  absl::Status Check(OrtStatus* status) const {
    return status == nullptr ? absl::OkStatus() : TakeError(status);
  }

  // Calls a function that gives one thing about `object`.
  template <typename Object, typename T>
  absl::StatusOr<T> Get(OrtStatus* (*get)(const Object*, T*),
                        const Object* object) const {
    T result{};
    OPFORGE_RETURN_IF_ERROR(Check(get(object, &result)));
    return result;
  }

  // Calls a pair of functions that count and fill a list.
  template <typename Object, typename T>
  absl::StatusOr<std::vector<T>> List(OrtStatus* (*count)(const Object*,
                                                          size_t*),
                                      OrtStatus* (*fill)(const Object*, T*,
                                                         size_t),
                                      const Object* object) const {
    OPFORGE_ASSIGN_OR_RETURN(const size_t size, Get(count, object));
    std::vector<T> list(size);
    if (size > 0)
      OPFORGE_RETURN_IF_ERROR(Check(fill(object, list.data(), size)));
    return list;
  }

  // Runs the body of a callback, which no exception may leave.
  template <typename Work>
  OrtStatus* Answer(Work work) const noexcept {
    try {
      const absl::Status status = work();
      return status.ok() ? nullptr : MakeError(status);
    } catch (const std::exception& error) {
      return api.CreateStatus(ORT_FAIL, error.what());
    } catch (...) {
      return api.CreateStatus(ORT_FAIL, "opforge met an unknown exception");
    }
  }

  // Uses the elements of `value` in place, unless they are misaligned.
  absl::StatusOr<Tensor> TensorOf(const OrtValue* value) const;

  absl::Status TakeError(OrtStatus* status) const;
  OrtStatus* MakeError(const absl::Status& status) const;

  const OrtApi& api;
  // The 32 of release 1.32.
  int release;
};

// DT_UNDEFINED for strings, and for any type that opforge cannot use in place.
DataType ElementType(ONNXTensorElementDataType type);

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_HOST_H_
