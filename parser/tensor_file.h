#ifndef OPFORGE_PARSER_TENSOR_FILE_H_
#define OPFORGE_PARSER_TENSOR_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/ir/source_file.h"
#include "graph/tensors/dense_tensor.h"

#pragma GCC visibility push(default)

namespace opforge {

// Reads a NumPy .npy file or an ONNX TensorProto, whatever the file's name.
// NotFound or DataLoss if it is missing, cut off or neither.
//
// NumPy saves the types that it lacks, such as bfloat16, as plain bytes. Such a
// file is read as `expected` if that has the same width.
absl::StatusOr<Tensor> LoadTensor(const std::string& path,
                                  DataType expected = DT_UNDEFINED);

absl::StatusOr<Tensor> ParseNpy(absl::string_view bytes,
                                DataType expected = DT_UNDEFINED);

// Writes the file whole or not at all. Strings become NumPy's `str` if all are
// UTF-8, and `bytes` if not. Types that NumPy lacks become `void`, with a byte
// for each element below 8 bits, as the ml_dtypes package has them.
// `sources` are the files that the tensor was computed from.
absl::Status SaveNpy(const Tensor& tensor, const std::string& path,
                     absl::Span<const SourceFile> sources = {});

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PARSER_TENSOR_FILE_H_
