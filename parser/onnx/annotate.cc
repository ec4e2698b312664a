#include "parser/onnx/annotate.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/status.h"
#include "parser/onnx/constraints.h"
#include "parser/onnx/proto_writer.h"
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
  // A value was edited if its revision is above `loaded_revision`.
  Annotator(const Graph& graph, int64_t loaded_revision, wire::Splice& splice)
      : splice_(splice),
        loaded_revision_(loaded_revision),
        has_info_(graph.value_id_limit()) {}

  // `added` are further fields for the graph.
  absl::Status Annotate(const GraphLayout& layout, std::string added) {
    for (const auto* infos : {&layout.value_infos, &layout.outputs}) {
      for (const StoredInfo& info : *infos) {
        if (info.value == nullptr) continue;
        OPFORGE_RETURN_IF_ERROR(Update(info));
        if (&info.value->graph() == layout.graph) {
          has_info_[info.value->id()] = true;
        }
      }
    }
    for (const StoredInfo& input : layout.inputs) {
      if (layout.graph->parent() != nullptr && WasEdited(*input.value)) {
        OPFORGE_RETURN_IF_ERROR(Write(*input.value->declared_type(), input));
      }
    }
    added.reserve(added.size() + 96 * layout.node_outputs.size());
    for (const Value* value : layout.node_outputs) {
      if (value != nullptr && !has_info_[value->id()])
        AppendInfo(*value, added);
    }
    splice_.Append(layout.message, std::move(added));
    return absl::OkStatus();
  }

  // Writes `type` over the one that is stored.
  absl::Status Write(const ValueType& type, const StoredInfo& info) {
    OPFORGE_RETURN_IF_ERROR(wire::Parse(info.type, *scratch_));
    if (WasEdited(*info.value)) ClearWhatIsUnknown(type.shape, *scratch_);
    OPFORGE_RETURN_IF_ERROR(MergeType(type, *scratch_));
    std::string field;
    wire::AppendBytes(ValueInfoProto::kTypeFieldNumber,
                      scratch_->SerializeAsString(), field);
    splice_.Replace(info.message,
                    wire::ReplaceField(
                        info.message, ValueInfoProto::kTypeFieldNumber, field));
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
    return Write(info.value->type(), info);
  }

  bool WasEdited(const Value& value) const {
    return value.revision() > loaded_revision_ &&
           value.declared_type() != nullptr;
  }

  wire::Splice& splice_;
  int64_t loaded_revision_;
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

// Adds `value` to the fields of a GraphProto, in place of any default.
absl::Status StoreAsInitializer(const Value& value, absl::string_view graph,
                                wire::Splice& splice, std::string& added) {
  for (wire::FieldReader field(graph); field.Next();) {
    absl::string_view tensor;
    if (field.tag() == wire::BytesTag(GraphProto::kInitializerFieldNumber)) {
      tensor = field.bytes();
    } else if (field.tag() ==
               wire::BytesTag(GraphProto::kSparseInitializerFieldNumber)) {
      tensor =
          wire::LastBytes(field.bytes(), SparseTensorProto::kValuesFieldNumber);
    }
    if (wire::LastBytes(tensor, TensorProto::kNameFieldNumber) ==
        value.name()) {
      splice.Remove(field.bytes());
    }
  }
  ArenaMessage<TensorProto> proto;
  proto->set_name(value.name());
  OPFORGE_RETURN_IF_ERROR(
      ProtoWriter(nullptr).WriteTensor(*value.loaded_constant(), *proto));
  wire::AppendBytes(GraphProto::kInitializerFieldNumber,
                    proto->SerializeAsString(), added);
  return absl::OkStatus();
}

// Appends to `added` the fields that the main graph gains.
absl::Status SpliceInputs(const ModelLayout& layout, Annotator& annotator,
                          wire::Splice& splice, std::string& added) {
  const GraphLayout& main = layout.graphs.front();
  for (size_t i = 0; i < main.inputs.size(); ++i) {
    const Value& value = *main.inputs[i].value;
    const ModelLayout::Input& loaded = layout.inputs[i];
    const Tensor* constant = value.loaded_constant();
    if (constant != nullptr && *constant != loaded.small_default) {
      OPFORGE_RETURN_IF_ERROR(
          StoreAsInitializer(value, main.message, splice, added));
    }
    if (!value.is_input() && !main.graph->lists_constants_as_inputs()) {
      // It became a constant, and the shapes hold for no other tensor.
      splice.Remove(main.inputs[i].message);
    } else if (value.declared_type() != nullptr &&
               value.declared_type()->shape != loaded.shape) {
      OPFORGE_RETURN_IF_ERROR(
          annotator.Write(*value.declared_type(), main.inputs[i]));
    }
  }
  return absl::OkStatus();
}

void SpliceConstraints(const ModelLayout& layout, wire::Splice& splice) {
  const std::string text = StoredConstraints(*layout.graphs.front().graph);
  if (text == layout.constraints) return;
  if (!layout.constraints_entry.empty())
    splice.Remove(layout.constraints_entry);
  if (text.empty()) return;
  std::string entry;
  wire::AppendBytes(EntryProto::kKeyFieldNumber, kConstraintsKey, entry);
  wire::AppendBytes(EntryProto::kValueFieldNumber, text, entry);
  std::string field;
  wire::AppendBytes(ModelProto::kMetadataPropsFieldNumber, entry, field);
  splice.AppendToWhole(field);
}

}  // namespace

absl::Status SpliceTypes(const ModelLayout& layout, wire::Splice& splice) {
  Annotator annotator(*layout.graphs.front().graph, layout.revision, splice);
  std::string added;
  OPFORGE_RETURN_IF_ERROR(SpliceInputs(layout, annotator, splice, added));
  for (const GraphLayout& graph : layout.graphs) {
    OPFORGE_RETURN_IF_ERROR(
        annotator.Annotate(graph, std::exchange(added, {})));
  }
  SpliceConstraints(layout, splice);
  return absl::OkStatus();
}

absl::Status MoveExternalData(const ModelLayout& layout, ExternalWriter& writer,
                              wire::Splice& splice) {
  for (const ExternalTensor& tensor : layout.external_tensors) {
    // What is missing here is missing there, under the same name.
    if (!tensor.range.file.ok() || splice.Removes(tensor.message)) continue;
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
