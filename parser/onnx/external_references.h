#ifndef OPFORGE_PARSER_ONNX_EXTERNAL_REFERENCES_H_
#define OPFORGE_PARSER_ONNX_EXTERNAL_REFERENCES_H_

#include <vector>

#include "absl/strings/string_view.h"

namespace opforge::onnx_format {

// A tensor whose elements are in a data file. Both point into the model.
struct ExternalReference {
  // The whole TensorProto.
  absl::string_view message;
  absl::string_view location;
};

// Finds them anywhere in a serialized ModelProto, or in some of its fields,
// without importing it. Damaged parts are skipped.
std::vector<ExternalReference> FindExternalReferences(absl::string_view model);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_EXTERNAL_REFERENCES_H_
