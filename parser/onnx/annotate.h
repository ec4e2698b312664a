#ifndef OPFORGE_PARSER_ONNX_ANNOTATE_H_
#define OPFORGE_PARSER_ONNX_ANNOTATE_H_

#include "absl/status/status.h"
#include "parser/onnx/external_writer.h"
#include "parser/onnx/layout.h"
#include "parser/protobuf/splice.h"

namespace opforge::onnx_format {

// Adds the edits that store each Value::type(), and what has changed of the
// inputs and the constraints; see StoredModel::Annotate.
absl::Status SpliceTypes(const ModelLayout& layout, wire::Splice& splice);

// Copies all external data to `writer`, and adds the edits that point there.
absl::Status MoveExternalData(const ModelLayout& layout, ExternalWriter& writer,
                              wire::Splice& splice);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_ANNOTATE_H_
