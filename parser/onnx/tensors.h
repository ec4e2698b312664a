#ifndef OPFORGE_PARSER_ONNX_TENSORS_H_
#define OPFORGE_PARSER_ONNX_TENSORS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/tensors/dense_tensor.h"
#include "parser/onnx/external_data.h"

namespace opforge::onnx_format {

// A TensorProto or SparseTensorProto whose elements have not been read. It
// points into the message.
struct StoredTensor {
  // Each checks all that it can without the elements.
  static absl::StatusOr<StoredTensor> Dense(absl::string_view message,
                                            ExternalFiles& files);
  static absl::StatusOr<StoredTensor> Sparse(absl::string_view message,
                                             ExternalFiles& files);

  ValueType type() const { return {dtype, Shape::OfSizes(dims)}; }
  bool is_sparse() const { return !parts.empty(); }
  // False if its external data is not there.
  bool is_available() const;
  // Into a tensor that shares nothing with the message.
  absl::StatusOr<Tensor> Load() const;

  absl::string_view message;
  absl::string_view name;
  DataType dtype = DT_UNDEFINED;
  Sizes dims;
  int64_t num_elements = 0;
  // With none of these, the elements are in a typed field.
  std::optional<absl::string_view> raw;
  std::optional<ExternalRange> external;
  // The values and the indices of a sparse one.
  std::vector<StoredTensor> parts;
};

// The fields of a TensorProto that say nothing of its type or its elements,
// such as its name and doc string.
std::string DescriptiveFields(absl::string_view message);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_TENSORS_H_
