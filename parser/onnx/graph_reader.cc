#include "parser/onnx/graph_reader.h"

#include <algorithm>
#include <memory>

#include "graph/evaluation/reasoner.h"
#include "graph/status.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

using wire::BytesTag;

absl::Status ReadInfo(absl::string_view message,
                      std::vector<StoredInfo>& infos) {
  StoredInfo& info = infos.emplace_back(StoredInfo{.message = message});
  wire::FieldReader field(message);
  while (field.Next()) {
    if (field.tag() == BytesTag(ValueInfoProto::kNameFieldNumber)) {
      info.name = field.bytes();
    } else if (field.tag() == BytesTag(ValueInfoProto::kTypeFieldNumber)) {
      if (!info.type.empty()) return wire::InParts("a value's type");
      info.type = field.bytes();
    }
  }
  return field.status();
}

// `Holder` is a graph or a value, and `number` a field of Foreign.
template <typename Holder>
void SetForeign(Holder& holder, int number, absl::string_view bytes) {
  std::string field;
  wire::AppendBytes(number, bytes, field);
  holder.set_foreign_fields(
      wire::ReplaceField(holder.foreign_fields(), number, field));
}

// With its own copy of the message, which is small.
absl::StatusOr<TensorLoader> DetachedLoader(const StoredTensor& tensor,
                                            ExternalFiles& files) {
  auto message = std::make_shared<const std::string>(tensor.message);
  OPFORGE_ASSIGN_OR_RETURN(StoredTensor copy,
                           tensor.is_sparse()
                               ? StoredTensor::Sparse(*message, files)
                               : StoredTensor::Dense(*message, files));
  return [message, copy = std::move(copy)] { return copy.Load(); };
}

}  // namespace

void ImportContext::Warn(std::string message) const {
  if (options.warnings == nullptr) return;
  options.warnings->push_back({.severity = Diagnostic::Severity::kWarning,
                               .message = std::move(message)});
}

absl::Status GraphReader::ReadGraph(absl::string_view message) {
  layout_.graph = &graph_;
  layout_.message = message;
  std::string foreign;
  OPFORGE_RETURN_IF_ERROR(ScanGraph(message, foreign));
  if (outer_ == nullptr) {
    for (const StoredInfo& input : layout_.inputs) {
      OPFORGE_RETURN_IF_ERROR(context_.types.NoteInputSymbols(input.type));
    }
  }
  OPFORGE_RETURN_IF_ERROR(ReadBody());
  if (context_.keeps_foreign()) {
    SetForeign(graph_, Foreign::kGraphFieldNumber, foreign + unused_infos_);
  }
  if (context_.in_place() && !in_function_) {
    context_.layout->graphs.push_front(std::move(layout_));
  }
  return absl::OkStatus();
}

absl::Status GraphReader::ScanGraph(absl::string_view message,
                                    std::string& foreign) {
  ExternalFiles& files = *context_.source.external_files;
  wire::FieldReader field(message);
  while (field.Next()) {
    absl::Status status;
    switch (field.tag()) {
      case BytesTag(GraphProto::kNodeFieldNumber):
        nodes_.push_back(field.bytes());
        break;
      case BytesTag(GraphProto::kNameFieldNumber):
        graph_.set_name(std::string(field.bytes()));
        break;
      case BytesTag(GraphProto::kInitializerFieldNumber):
        status = AddInitializer(StoredTensor::Dense(field.bytes(), files));
        break;
      case BytesTag(GraphProto::kSparseInitializerFieldNumber):
        status = AddInitializer(StoredTensor::Sparse(field.bytes(), files));
        break;
      case BytesTag(GraphProto::kInputFieldNumber):
        status = ReadInfo(field.bytes(), layout_.inputs);
        break;
      case BytesTag(GraphProto::kOutputFieldNumber):
        status = ReadInfo(field.bytes(), layout_.outputs);
        break;
      case BytesTag(GraphProto::kValueInfoFieldNumber):
        status = ReadInfo(field.bytes(), layout_.value_infos);
        break;
      default:
        if (context_.keeps_foreign()) absl::StrAppend(&foreign, field.whole());
    }
    if (!status.ok()) return status;
    context_.Pass(field.whole());
  }
  return field.status();
}

absl::Status GraphReader::ReadFunction(absl::string_view message,
                                       Function& function) {
  in_function_ = true;
  std::string foreign;
  wire::FieldReader field(message);
  while (field.Next()) {
    absl::Status status;
    switch (field.tag()) {
      case BytesTag(FunctionProto::kNodeFieldNumber):
        nodes_.push_back(field.bytes());
        break;
      case BytesTag(FunctionProto::kInputFieldNumber):
        layout_.inputs.push_back({.name = field.bytes()});
        break;
      case BytesTag(FunctionProto::kOutputFieldNumber):
        layout_.outputs.push_back({.name = field.bytes()});
        break;
      case BytesTag(FunctionProto::kAttributeFieldNumber):
        function.attrs.push_back({.name = std::string(field.bytes())});
        break;
      case BytesTag(FunctionProto::kAttributeProtoFieldNumber):
        status = AddFunctionAttribute(field.bytes(), function, foreign);
        break;
      default:  // value_info too: types differ from call to call.
        if (context_.keeps_foreign()) absl::StrAppend(&foreign, field.whole());
    }
    if (!status.ok()) return status;
  }
  OPFORGE_RETURN_IF_ERROR(field.status());
  SetForeign(graph_, Foreign::kFunctionFieldNumber, foreign);
  return ReadBody();
}

absl::Status GraphReader::AddFunctionAttribute(absl::string_view message,
                                               Function& function,
                                               std::string& foreign) {
  OPFORGE_ASSIGN_OR_RETURN(
      const StoredAttribute attr,
      StoredAttribute::Read(message, *context_.source.external_files));
  if (attr.holds_graphs()) return GraphAsFunctionAttribute(attr.name);
  for (const StoredTensor& tensor : attr.tensors) NoteExternal(tensor);
  OPFORGE_ASSIGN_OR_RETURN(AttrValue value, attr.ToValue(context_.types));
  function.attrs.push_back({std::string(attr.name), std::move(value)});
  wire::AppendBytes(FunctionProto::kAttributeProtoFieldNumber,
                    attr.ForeignFields(), foreign);
  return absl::OkStatus();
}

// Every name is defined before any is looked up, so nodes may be in any order.
absl::Status GraphReader::ReadBody() {
  values_.reserve(values_.size() + layout_.inputs.size() +
                  nodes_.size() * 9 / 8);
  layout_.node_outputs.reserve(nodes_.size() * 9 / 8);
  OPFORGE_RETURN_IF_ERROR(AddInputs());
  for (const absl::string_view node : nodes_) {
    OPFORGE_RETURN_IF_ERROR(DefineNodeOutputs(node));
    context_.Pass(node);
  }
  for (const absl::string_view node : nodes_) {
    OPFORGE_RETURN_IF_ERROR(AddNode(node));
    context_.Pass(node);
  }
  OPFORGE_RETURN_IF_ERROR(AddValueInfos());
  return AddOutputs();
}

absl::StatusOr<Value*> GraphReader::Define(absl::string_view name,
                                           const char* role) {
  if (name.empty()) {
    return Invalid(role, " of graph '", graph_.name(), "' has no name");
  }
  Value* value = graph_.AddValue(std::string(name));
  if (values_.try_emplace(value->name(), value).second) return value;
  return Invalid("duplicate name: '", name, "' is defined twice in graph '",
                 graph_.name(), "', the second time as ", role);
}

// What nothing defines becomes an undefined value, for verification to report.
Value* GraphReader::Find(absl::string_view name) {
  // Half of all inputs come from the node before, and in a large graph a lookup
  // misses the cache.
  Value* latest =
      next_output_ > 0 ? layout_.node_outputs[next_output_ - 1] : nullptr;
  if (latest != nullptr && latest->name() == name) return latest;
  for (const GraphReader* scope = this; scope != nullptr;
       scope = scope->outer_) {
    const auto found = scope->values_.find(name);
    if (found != scope->values_.end()) return found->second;
  }
  Value* value = graph_.AddValue(std::string(name));
  return values_[value->name()] = value;
}

absl::Status GraphReader::AddInitializer(absl::StatusOr<StoredTensor> tensor) {
  OPFORGE_RETURN_IF_ERROR(tensor.status());
  OPFORGE_ASSIGN_OR_RETURN(Value * value,
                           Define(tensor->name, "an initializer"));
  NoteExternal(*tensor);
  if (!context_.keeps_foreign()) return SetConstant(*tensor, *value);
  if (tensor->is_sparse()) {
    SetForeign(*value, Foreign::kSparseTensorFieldNumber, tensor->message);
  } else {
    SetForeign(*value, Foreign::kTensorFieldNumber,
               DescriptiveFields(tensor->message));
  }
  return SetConstant(*tensor, *value);
}

absl::Status GraphReader::SetConstant(const StoredTensor& tensor,
                                      Value& value) {
  const bool is_small = tensor.num_elements <= kMaxTrackedElements;
  const bool must_copy =
      !context_.in_place() && !tensor.external && !tensor.is_sparse();
  if (must_copy || (is_small && tensor.is_available())) {
    OPFORGE_ASSIGN_OR_RETURN(Tensor loaded, tensor.Load());
    value.SetConstant(std::move(loaded));
  } else if (context_.in_place()) {
    value.SetConstant(tensor.type(), [tensor] { return tensor.Load(); });
  } else {
    OPFORGE_ASSIGN_OR_RETURN(
        TensorLoader load,
        DetachedLoader(tensor, *context_.source.external_files));
    value.SetConstant(tensor.type(), std::move(load));
  }
  return absl::OkStatus();
}

void GraphReader::NoteExternal(const StoredTensor& tensor) {
  if (context_.in_place() && tensor.external) {
    context_.layout->external_tensors.push_back(
        {tensor.message, *tensor.external});
  }
  for (const StoredTensor& part : tensor.parts) NoteExternal(part);
}

absl::Status GraphReader::AddInputs() {
  for (StoredInfo& input : layout_.inputs) {
    const auto found = values_.find(input.name);
    if (found != values_.end() && !found->second->is_input()) {
      input.value = found->second;  // An initializer is its default.
    } else {
      OPFORGE_ASSIGN_OR_RETURN(input.value, Define(input.name, "an input"));
    }
    OPFORGE_RETURN_IF_ERROR(Declare(input, Foreign::kInputFieldNumber));
    graph_.MarkInput(input.value);
  }
  return absl::OkStatus();
}

absl::Status GraphReader::AddValueInfos() {
  for (StoredInfo& info : layout_.value_infos) {
    const auto found = values_.find(info.name);
    if (found != values_.end()) {
      info.value = found->second;
      OPFORGE_RETURN_IF_ERROR(Declare(info, Foreign::kValueInfoFieldNumber));
    } else if (!context_.in_place()) {
      wire::AppendBytes(GraphProto::kValueInfoFieldNumber, info.message,
                        unused_infos_);
    }
  }
  return absl::OkStatus();
}

absl::Status GraphReader::AddOutputs() {
  for (StoredInfo& output : layout_.outputs) {
    if (output.name.empty()) {
      return Invalid("an output of graph '", graph_.name(), "' has no name");
    }
    output.value = Find(output.name);
    graph_.AddOutput(output.value);
    if (&output.value->graph() == &graph_) {
      OPFORGE_RETURN_IF_ERROR(Declare(output, Foreign::kOutputFieldNumber));
    } else if (!context_.in_place()) {
      wire::AppendBytes(GraphProto::kOutputFieldNumber, output.message,
                        unused_infos_);
    }
  }
  return absl::OkStatus();
}

absl::Status GraphReader::Declare(StoredInfo& info, int foreign_field) {
  if (info.message.empty()) return absl::OkStatus();
  Value& value = *info.value;
  absl::StatusOr<ValueType> type = context_.types.Read(info.type);
  if (!type.ok()) {
    return WithContext(absl::StrCat("the type of '", info.name, "'"),
                       type.status());
  }
  // An input's own word stands. Of two others, the later stands unless it
  // lacks a shape.
  const bool says_more =
      type->shape.has_rank() ||
      (type->has_dtype() && value.declared_type() == nullptr);
  const bool declares = says_more && !value.is_input();
  if (declares) value.DeclareType(*std::move(type));
  if (!context_.keeps_foreign()) return absl::OkStatus();
  SetForeign(value, foreign_field, info.message);
  if (declares) {
    SetForeign(value, Foreign::kDeclaredTypeFieldNumber,
               value.declared_type()->ToString());
  }
  return absl::OkStatus();
}

}  // namespace opforge::onnx_format
