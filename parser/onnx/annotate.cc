#include "parser/onnx/annotate.h"

#include <algorithm>
#include <string>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/status.h"
#include "parser/onnx/types.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

struct TypeHash {
  size_t operator()(const ValueType* type) const {
    // This runs for every value, and hashing one word is the quickest.
    uint64_t word = type->dtype;
    for (const Dim dim : type->shape.dims()) {
      word = (word + 1) * 0x9e3779b97f4a7c15 + dim.word();
    }
    return absl::HashOf(word);
  }
};

struct SameStoredType {
  bool operator()(const ValueType* a, const ValueType* b) const {
    return a->dtype == b->dtype && a->form == b->form && a->shape == b->shape;
  }
};

// Serializes types. A model has few different ones, and fewer dims.
class TypeEncoder {
 public:
  // A TypeProto; empty for a type that ONNX cannot hold. `type` outlives this.
  absl::string_view Encode(const ValueType& type) {
    // Most nodes give the type that the node before them gave.
    if (latest_ != nullptr && SameStoredType()(latest_, &type))
      return latest_bytes_;
    const auto [entry, is_new] = types_.try_emplace(&type);
    if (is_new) entry->second = type.is_tensor() ? OfTensor(type) : Of(type);
    latest_ = &type;
    return latest_bytes_ = entry->second;
  }

 private:
  static std::string Of(const ValueType& type) {
    ArenaMessage<TypeProto> proto;
    MergeType(type, *proto).IgnoreError();
    return proto->SerializeAsString();
  }

  // Several times as fast as going through a TypeProto.
  std::string OfTensor(const ValueType& type) {
    std::string result;
    const int number = NumberOfType(type.dtype).value_or(0);
    if (number == 0) return result;
    tensor_.clear();
    wire::AppendInteger(TensorTypeProto::kElemTypeFieldNumber, number, tensor_);
    if (type.shape.has_rank()) {
      shape_.clear();
      for (const Dim dim : type.shape.dims()) shape_ += DimField(dim);
      wire::AppendBytes(TensorTypeProto::kShapeFieldNumber, shape_, tensor_);
    }
    wire::AppendBytes(TypeProto::kTensorTypeFieldNumber, tensor_, result);
    return result;
  }

  const std::string& DimField(Dim dim) {
    std::string& field = dims_[dim];
    if (field.empty()) {
      std::string message;
      if (dim.is_constant()) {
        wire::AppendInteger(DimProto::kDimValueFieldNumber, dim.value(),
                            message);
      } else if (dim.is_symbolic()) {
        wire::AppendBytes(DimProto::kDimParamFieldNumber, dim.ToString(),
                          message);
      }
      wire::AppendBytes(ShapeProto::kDimFieldNumber, message, field);
    }
    return field;
  }

  HashMap<const ValueType*, std::string, TypeHash, SameStoredType> types_;
  HashMap<Dim, std::string> dims_;
  const ValueType* latest_ = nullptr;
  absl::string_view latest_bytes_;
  std::string tensor_;
  std::string shape_;
};

// As wire::AppendHeader, into memory that is there already. Gives its end.
char* WriteHeader(int number, size_t size, char* to) {
  using google::protobuf::io::CodedOutputStream;
  uint8_t* end = CodedOutputStream::WriteTagToArray(
      wire::BytesTag(number), reinterpret_cast<uint8_t*>(to));
  return reinterpret_cast<char*>(
      CodedOutputStream::WriteVarint64ToArray(size, end));
}

class Annotator {
 public:
  Annotator(const Graph& graph, wire::Splice& splice)
      : splice_(splice), has_info_(graph.value_id_limit()) {}

  absl::Status Annotate(const GraphLayout& layout) {
    for (const auto* infos : {&layout.value_infos, &layout.outputs}) {
      for (const StoredInfo& info : *infos) {
        if (info.value == nullptr) continue;
        OPFORGE_RETURN_IF_ERROR(Update(info));
        if (&info.value->graph() == layout.graph) {
          has_info_[info.value->id()] = true;
        }
      }
    }
    std::string added;
    added.reserve(96 * layout.node_outputs.size());
    for (const Value* value : layout.node_outputs) {
      if (value != nullptr && !has_info_[value->id()])
        AppendInfo(*value, added);
    }
    splice_.Append(layout.message, std::move(added));
    return absl::OkStatus();
  }

  // Writes the sizes that inference was given into the type of an input.
  absl::Status BindInput(const StoredInfo& input) {
    OPFORGE_RETURN_IF_ERROR(wire::Parse(input.type, *scratch_));
    TensorTypeProto* tensor = InnerTensor(*scratch_);
    const ValueType* declared = input.value->declared_type();
    const Shape shape = ShapeWithGivenSizes(*input.value);
    if (tensor == nullptr || declared == nullptr ||
        tensor->shape().dim_size() != shape.rank()) {
      return absl::OkStatus();
    }
    bool changed = false;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] != declared->shape[axis]) {
        SetDim(shape[axis], *tensor->mutable_shape()->mutable_dim(axis));
        changed = true;
      }
    }
    if (changed) ReplaceType(input, scratch_->SerializeAsString());
    return absl::OkStatus();
  }

 private:
  void AppendInfo(const Value& value, std::string& out) {
    const absl::string_view type = encoder_.Encode(value.type());
    if (type.empty()) return;
    const std::string& name = value.name();
    const size_t size =
        wire::FieldSize(ValueInfoProto::kNameFieldNumber, name.size()) +
        wire::FieldSize(ValueInfoProto::kTypeFieldNumber, type.size());
    const size_t start = out.size();
    out.resize(start +
               wire::FieldSize(GraphProto::kValueInfoFieldNumber, size));
    char* next =
        WriteHeader(GraphProto::kValueInfoFieldNumber, size, &out[start]);
    next = WriteHeader(ValueInfoProto::kNameFieldNumber, name.size(), next);
    next = std::copy(name.begin(), name.end(), next);
    next = WriteHeader(ValueInfoProto::kTypeFieldNumber, type.size(), next);
    std::copy(type.begin(), type.end(), next);
  }

  absl::Status Update(const StoredInfo& info) {
    const absl::string_view inferred = encoder_.Encode(info.value->type());
    if (inferred.empty() || inferred == info.type) return absl::OkStatus();
    OPFORGE_RETURN_IF_ERROR(wire::Parse(info.type, *scratch_));
    OPFORGE_RETURN_IF_ERROR(MergeType(info.value->type(), *scratch_));
    ReplaceType(info, scratch_->SerializeAsString());
    return absl::OkStatus();
  }

  void ReplaceType(const StoredInfo& info, absl::string_view type) {
    std::string field;
    wire::AppendBytes(ValueInfoProto::kTypeFieldNumber, type, field);
    splice_.Replace(info.message,
                    wire::ReplaceField(
                        info.message, ValueInfoProto::kTypeFieldNumber, field));
  }

  wire::Splice& splice_;
  // By Value::id().
  std::vector<bool> has_info_;
  TypeEncoder encoder_;
  ArenaMessage<TypeProto> scratch_;
};

absl::Status CopyRange(const ExternalRange& range, ExternalWriter& writer) {
  std::string block(std::min<uint64_t>(range.size, 1 << 20), '\0');
  for (uint64_t done = 0; done < range.size; done += block.size()) {
    block.resize(std::min<uint64_t>(block.size(), range.size - done));
    OPFORGE_RETURN_IF_ERROR(range.Read(done, block.size(), block.data()));
    OPFORGE_RETURN_IF_ERROR(writer.Write(block));
  }
  return absl::OkStatus();
}

}  // namespace

Shape ShapeWithGivenSizes(const Value& input) {
  if (input.declared_type() == nullptr) return {};
  Shape shape = input.declared_type()->shape;
  const Shape& inferred = input.type().shape;
  if (inferred.rank() != shape.rank()) return shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis].is_symbolic() || inferred[axis].is_constant()) {
      shape[axis] = inferred[axis];
    }
  }
  return shape;
}

absl::Status SpliceTypes(const ModelLayout& layout,
                         const StoredModel::BoundDims& dims,
                         wire::Splice& splice) {
  const GraphLayout& main = layout.graphs.front();
  Annotator annotator(*main.graph, splice);
  for (const GraphLayout& graph : layout.graphs) {
    OPFORGE_RETURN_IF_ERROR(annotator.Annotate(graph));
  }
  for (const StoredInfo& input : main.inputs) {
    if (input.value->is_input()) {
      if (!dims.empty()) OPFORGE_RETURN_IF_ERROR(annotator.BindInput(input));
    } else if (!main.graph->lists_constants_as_inputs()) {
      // Its default was frozen, and the shapes hold for no other tensor.
      splice.Remove(input.message);
    }
  }
  return absl::OkStatus();
}

absl::Status MoveExternalData(const ModelLayout& layout, ExternalWriter& writer,
                              wire::Splice& splice) {
  for (const ExternalTensor& tensor : layout.external_tensors) {
    // What is missing here is missing there, under the same name.
    if (!tensor.range.file.ok()) continue;
    OPFORGE_ASSIGN_OR_RETURN(const std::string entries,
                             writer.Begin(tensor.range.size));
    OPFORGE_RETURN_IF_ERROR(CopyRange(tensor.range, writer));
    splice.Replace(
        tensor.message,
        wire::ReplaceField(tensor.message,
                           TensorProto::kExternalDataFieldNumber, entries));
  }
  return absl::OkStatus();
}

}  // namespace opforge::onnx_format
