#include "parser/tensor_file.h"

#include "absl/strings/match.h"
#include "graph/base/out_of_memory.h"
#include "graph/status.h"
#include "parser/files/file_kind.h"
#include "parser/files/files.h"
#include "parser/onnx/tensors.h"
#include "parser/protobuf/wire.h"

namespace opforge {
namespace {

absl::StatusOr<Tensor> ParseTensorProto(absl::string_view bytes,
                                        const std::string& path) {
  if (bytes.size() > wire::kMaxMessageBytes) return wire::Damaged();
  onnx_format::ExternalFiles files(path);
  OPFORGE_ASSIGN_OR_RETURN(const auto stored,
                           onnx_format::StoredTensor::Dense(bytes, files));
  return stored.Load();
}

}  // namespace

absl::StatusOr<Tensor> LoadTensor(const std::string& path, DataType expected) {
  OPFORGE_ASSIGN_OR_RETURN(const auto file, FileBytes::Open(path));
  const absl::string_view bytes = file->bytes();
  const bool is_npy = absl::StartsWith(bytes, "\x93");
  absl::StatusOr<Tensor> tensor = CatchOutOfMemory([&] {
    return is_npy ? ParseNpy(bytes, expected) : ParseTensorProto(bytes, path);
  });
  if (tensor.ok()) return tensor;
  const std::string context = absl::StrCat("cannot load '", path, "'");
  if (is_npy || absl::IsResourceExhausted(tensor.status())) {
    return WithContext(context, tensor.status());
  }
  // Almost any bytes are some TensorProto, so a fault suggests another format.
  const absl::string_view kind = ExplainWrongKind(bytes);
  return absl::DataLossError(
      absl::StrCat(context, " as a .npy file or an ONNX tensor: ",
                   kind.empty() ? tensor.status().message() : kind));
}

}  // namespace opforge
