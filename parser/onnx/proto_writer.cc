#include "parser/onnx/proto_writer.h"

#include <numeric>

#include "graph/evaluation/reasoner.h"
#include "graph/status.h"
#include "parser/onnx/tensors.h"
#include "parser/onnx/types.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

// Leaves a quarter of a message for the graph itself.
constexpr uint64_t kMaxBytesInside = wire::kMaxMessageBytes / 4 * 3;

absl::Status AddTypeNumbers(absl::Span<const DataType> types,
                            AttributeProto& proto) {
  for (const DataType type : types) {
    OPFORGE_ASSIGN_OR_RETURN(const int number, NumberOfType(type));
    proto.add_ints(number);
  }
  return absl::OkStatus();
}

void AddIntLists(const std::vector<std::vector<int64_t>>& lists,
                 AttributeProto& proto) {
  proto.clear_tensors();
  for (const std::vector<int64_t>& list : lists) {
    TensorProto& tensor = *proto.add_tensors();
    tensor.set_data_type(*NumberOfType(DT_INT64));
    tensor.add_dims(static_cast<int64_t>(list.size()));
    tensor.mutable_int64_data()->Add(list.begin(), list.end());
  }
}

template <typename List, typename Field>
void AddAll(const List& list, Field* field) {
  for (const auto& item : list) *field->Add() = item;
}

}  // namespace

AttributeProto::Kind StoredKind(AttrKind kind) {
  switch (kind) {
    case AttrKind::kInt:
    case AttrKind::kBool:
    case AttrKind::kType:
      return AttributeProto::INT;
    case AttrKind::kFloat:
      return AttributeProto::FLOAT;
    case AttrKind::kString:
    case AttrKind::kBytes:
      return AttributeProto::STRING;
    case AttrKind::kTensor:
      return AttributeProto::TENSOR;
    case AttrKind::kValueType:
      return AttributeProto::TYPE;
    case AttrKind::kListInt:
    case AttrKind::kListBool:
    case AttrKind::kListType:
      return AttributeProto::INTS;
    case AttrKind::kListFloat:
      return AttributeProto::FLOATS;
    case AttrKind::kListString:
      return AttributeProto::STRINGS;
    case AttrKind::kListTensor:
    case AttrKind::kListListInt:
      return AttributeProto::TENSORS;
    default:
      return AttributeProto::UNDEFINED;
  }
}

bool SparseEquals(const SparseTensorProto& proto, const Tensor& tensor) {
  const std::string message = proto.SerializeAsString();
  ExternalFiles none(std::nullopt);
  const absl::StatusOr<StoredTensor> stored =
      StoredTensor::Sparse(message, none);
  if (!stored.ok()) return false;
  const absl::StatusOr<Tensor> dense = stored->Load();
  return dense.ok() && *dense == tensor;
}

absl::Status ProtoWriter::WriteTensor(const Tensor& tensor,
                                      TensorProto& proto) {
  OPFORGE_ASSIGN_OR_RETURN(const int number, NumberOfType(tensor.dtype()));
  proto.set_data_type(number);
  AddAll(tensor.dims(), proto.mutable_dims());
  const bool was_external = proto.data_location() == TensorProto::EXTERNAL;
  if (was_external) proto.clear_data_location();
  if (tensor.dtype() == DT_STRING) {
    AddAll(tensor.elements<std::string>(), proto.mutable_string_data());
    return absl::OkStatus();
  }
  const absl::string_view bytes(tensor.data<char>(), tensor.num_bytes());
  const bool fits = tensor.num_elements() <= kMaxTrackedElements ||
                    bytes_inside_ + bytes.size() <= kMaxBytesInside;
  if (data_ != nullptr && (was_external || !fits)) {
    OPFORGE_ASSIGN_OR_RETURN(const std::string entries,
                             data_->Begin(bytes.size()));
    if (!proto.MergeFromString(entries)) return wire::Damaged();
    proto.set_data_location(TensorProto::EXTERNAL);
    return data_->Write(bytes);
  }
  bytes_inside_ += bytes.size();
  if (bytes_inside_ > wire::kMaxMessageBytes) return wire::TooLarge();
  proto.set_raw_data(bytes.data(), bytes.size());
  return absl::OkStatus();
}

absl::Status ProtoWriter::WriteAllAsSparse(const Tensor& tensor,
                                           SparseTensorProto& proto) {
  proto.Clear();
  AddAll(tensor.dims(), proto.mutable_dims());
  OPFORGE_ASSIGN_OR_RETURN(const Tensor values,
                           tensor.Reshaped({tensor.num_elements()}));
  OPFORGE_ASSIGN_OR_RETURN(Tensor indices,
                           Tensor::Allocate(DT_INT64, values.dims()));
  auto* first = indices.mutable_data<int64_t>();
  std::iota(first, first + indices.num_elements(), int64_t{0});
  OPFORGE_RETURN_IF_ERROR(WriteTensor(values, *proto.mutable_values()));
  return WriteTensor(indices, *proto.mutable_indices());
}

absl::Status ProtoWriter::WriteTensorAttribute(const Tensor& tensor,
                                               AttributeProto& proto) {
  if (!proto.has_sparse_tensor())
    return WriteTensor(tensor, *proto.mutable_t());
  proto.set_type(AttributeProto::SPARSE_TENSOR);
  if (SparseEquals(proto.sparse_tensor(), tensor)) return absl::OkStatus();
  return WriteAllAsSparse(tensor, *proto.mutable_sparse_tensor());
}

absl::Status ProtoWriter::WriteTensorList(const std::vector<Tensor>& tensors,
                                          AttributeProto& proto) {
  const auto& sparse = proto.sparse_tensors();
  if (!sparse.empty() &&
      std::equal(sparse.begin(), sparse.end(), tensors.begin(), tensors.end(),
                 SparseEquals)) {
    proto.set_type(AttributeProto::SPARSE_TENSORS);
    return absl::OkStatus();
  }
  proto.clear_sparse_tensors();
  const int count = static_cast<int>(tensors.size());
  if (proto.tensors_size() != count) proto.clear_tensors();
  for (int i = 0; i < count; ++i) {
    if (i == proto.tensors_size()) proto.add_tensors();
    OPFORGE_RETURN_IF_ERROR(WriteTensor(tensors[i], *proto.mutable_tensors(i)));
  }
  return absl::OkStatus();
}

absl::Status ProtoWriter::WriteAttribute(const AttrValue& value,
                                         AttributeProto& proto) {
  proto.set_type(StoredKind(value.kind()));
  switch (value.kind()) {
    case AttrKind::kInt:
    case AttrKind::kBool:
      proto.set_i(value.AsInt());
      break;
    case AttrKind::kType: {
      OPFORGE_ASSIGN_OR_RETURN(const int number, NumberOfType(value.AsType()));
      proto.set_i(number);
      break;
    }
    case AttrKind::kFloat:
      proto.set_f(value.AsFloat());
      break;
    case AttrKind::kString:
      proto.set_s(value.AsString());
      break;
    case AttrKind::kBytes:
      proto.set_s(value.AsBytes().data(), value.AsBytes().size());
      break;
    case AttrKind::kListInt:
      AddAll(value.AsListInt(), proto.mutable_ints());
      break;
    case AttrKind::kListBool:
      AddAll(value.AsListBool(), proto.mutable_ints());
      break;
    case AttrKind::kListFloat:
      AddAll(value.AsListFloat(), proto.mutable_floats());
      break;
    case AttrKind::kListString:
      AddAll(value.AsListString(), proto.mutable_strings());
      break;
    case AttrKind::kListListInt:
      AddIntLists(value.AsListListInt(), proto);
      break;
    case AttrKind::kListType:
      return AddTypeNumbers(value.AsListType(), proto);
    case AttrKind::kTensor:
      return WriteTensorAttribute(value.AsTensor(), proto);
    case AttrKind::kListTensor:
      return WriteTensorList(value.AsListTensor(), proto);
    case AttrKind::kValueType:
      return MergeType(value.AsValueType(), *proto.mutable_tp());
    default:
      return absl::UnimplementedError(absl::StrCat(
          "ONNX has no attributes of kind ", AttrKindName(value.kind())));
  }
  return absl::OkStatus();
}

}  // namespace opforge::onnx_format
