#ifndef OPFORGE_PARSER_ONNX_TRAINING_INFO_H_
#define OPFORGE_PARSER_ONNX_TRAINING_INFO_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "parser/onnx/external_data.h"
#include "parser/onnx/layout.h"

// The graphs in a model's training_info are not imported: they travel as
// foreign fields. Their tensors may be external though, and must travel too.

namespace opforge::onnx_format {

// `field` is one whole training_info field of a model. This gives it with the
// elements of its external tensors inside. A tensor that cannot be read stays
// as it is, since only saving needs it.
std::string WithTrainingDataInside(absl::string_view field,
                                   ExternalFiles& files);

// The same job for a model that is read in place.
absl::Status NoteTrainingData(absl::string_view field, ExternalFiles& files,
                              ModelLayout& layout);

// Fails if saving `graph` would leave such a tensor's elements behind.
absl::Status CheckTrainingDataIsInside(const Graph& graph);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_TRAINING_INFO_H_
