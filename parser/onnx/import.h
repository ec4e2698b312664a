#ifndef OPFORGE_PARSER_ONNX_IMPORT_H_
#define OPFORGE_PARSER_ONNX_IMPORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "parser/files/files.h"
#include "parser/model_file.h"
#include "parser/onnx/external_data.h"
#include "parser/onnx/layout.h"

namespace opforge::onnx_format {

struct ModelSource {
  absl::string_view bytes;
  // That `bytes` are from, or null.
  FileBytes* file = nullptr;
  ExternalFiles* external_files = nullptr;
};

// With a `layout` to fill, the graph points into the source and keeps no
// foreign fields. Without, it stands alone. It is not verified.
absl::StatusOr<std::unique_ptr<Graph>> ImportModel(const ModelSource& source,
                                                   const LoadOptions& options,
                                                   ModelLayout* layout);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_IMPORT_H_
