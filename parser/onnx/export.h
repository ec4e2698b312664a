#ifndef OPFORGE_PARSER_ONNX_EXPORT_H_
#define OPFORGE_PARSER_ONNX_EXPORT_H_

#include <string>

#include "absl/status/statusor.h"
#include "graph/ir.h"
#include "parser/model_file.h"
#include "parser/onnx/external_writer.h"

namespace opforge::onnx_format {

// Gives a serialized ModelProto. Weights that were external, or that would not
// fit, go to `data`. If that is null, all stay inside.
absl::StatusOr<std::string> ExportModel(const Graph& graph,
                                        const SaveOptions& options,
                                        ExternalWriter* data);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_EXPORT_H_
