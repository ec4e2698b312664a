#ifndef OPFORGE_PARSER_NATIVE_WRITE_MODEL_H_
#define OPFORGE_PARSER_NATIVE_WRITE_MODEL_H_

#include "absl/status/status.h"
#include "graph/ir.h"
#include "parser/model_file.h"
#include "parser/native/container.h"

namespace opforge::native_format {

absl::Status WriteModel(const Graph& graph, const SaveOptions& options,
                        Packer packer);

}  // namespace opforge::native_format

#endif  // OPFORGE_PARSER_NATIVE_WRITE_MODEL_H_
