#ifndef OPFORGE_ONNXRUNTIME_PROVIDER_H_
#define OPFORGE_ONNXRUNTIME_PROVIDER_H_

#include "absl/status/statusor.h"
#include "onnxruntime/host.h"

namespace opforge::ort {

// Makes the provider for one of ONNX Runtime's sessions. Fails on a bad option.
absl::StatusOr<OrtEp*> NewProvider(const Host& host,
                                   const OrtSessionOptions* options,
                                   const OrtLogger* logger);
void DeleteProvider(OrtEp* provider);

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_PROVIDER_H_
