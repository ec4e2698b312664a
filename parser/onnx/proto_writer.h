#ifndef OPFORGE_PARSER_ONNX_PROTO_WRITER_H_
#define OPFORGE_PARSER_ONNX_PROTO_WRITER_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "graph/specs/attr_value.h"
#include "graph/tensors/dense_tensor.h"
#include "parser/onnx/external_writer.h"
#include "parser/onnx/schema.pb.h"

namespace opforge::onnx_format {

// Writes the tensors and attributes of one model. Each method adds to the
// foreign fields that `proto` holds already.
class ProtoWriter {
 public:
  // With no `data` file, all elements go inside the model.
  explicit ProtoWriter(ExternalWriter* data) : data_(data) {}

  absl::Status WriteTensor(const Tensor& tensor, TensorProto& proto);
  absl::Status WriteAttribute(const AttrValue& value, AttributeProto& proto);

 private:
  absl::Status WriteTensorAttribute(const Tensor& tensor,
                                    AttributeProto& proto);
  absl::Status WriteTensorList(const std::vector<Tensor>& tensors,
                               AttributeProto& proto);
  absl::Status WriteAllAsSparse(const Tensor& tensor, SparseTensorProto& proto);

  ExternalWriter* data_;
  uint64_t bytes_inside_ = 0;
};

// Whether `proto` stands for `tensor`, with no external data.
bool SparseEquals(const SparseTensorProto& proto, const Tensor& tensor);

// The type that ONNX stores an attribute of this kind as.
AttributeProto::Kind StoredKind(AttrKind kind);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_PROTO_WRITER_H_
