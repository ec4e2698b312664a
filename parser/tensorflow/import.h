#ifndef OPFORGE_PARSER_TENSORFLOW_IMPORT_H_
#define OPFORGE_PARSER_TENSORFLOW_IMPORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "graph/ir.h"
#include "parser/model_file.h"
#include "parser/tensorflow/values.h"

namespace opforge::tensorflow_format {

// The result is not verified, and keeps no reference to `proto`.
absl::StatusOr<std::unique_ptr<Graph>> ImportGraphDef(
    const pb::GraphDef& proto, const LoadOptions& options);

}  // namespace opforge::tensorflow_format

#endif  // OPFORGE_PARSER_TENSORFLOW_IMPORT_H_
