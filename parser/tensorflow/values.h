#ifndef OPFORGE_PARSER_TENSORFLOW_VALUES_H_
#define OPFORGE_PARSER_TENSORFLOW_VALUES_H_

#include "absl/status/statusor.h"
#include "graph/ir.h"
#include "graph/specs/attr_value.h"
#include "parser/tensorflow/schema.pb.h"

// Attributes and tensors. What opforge has no counterpart of is Unimplemented.

namespace opforge::tensorflow_format {

namespace pb = ::opforge::tensorflow_schema;

// As TensorFlowNode::attr describes. An empty list has no kind, so it is empty.
absl::StatusOr<AttrValue> ReadAttr(const pb::Attr& attr);

// A large tensor that the file stores as a few elements, the last of which
// repeats, is filled only when it is needed.
absl::StatusOr<Value*> ReadConstant(const pb::TensorData& data, Graph& graph);

}  // namespace opforge::tensorflow_format

#endif  // OPFORGE_PARSER_TENSORFLOW_VALUES_H_
