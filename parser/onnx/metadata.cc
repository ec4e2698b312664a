#include "parser/onnx/metadata.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "parser/onnx/names.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

// Nothing for a field that is no entry, or one that counts a node's ports.
std::optional<Metadata::Entry> ReadEntry(const wire::FieldReader& field,
                                         int number) {
  if (field.tag() != wire::BytesTag(number)) return std::nullopt;
  const absl::string_view key =
      wire::LastBytes(field.bytes(), EntryProto::kKeyFieldNumber);
  if (key == kDynamicInputsKey || key == kDynamicOutputsKey) {
    return std::nullopt;
  }
  return Metadata::Entry{std::string(key),
                         std::string(wire::LastBytes(
                             field.bytes(), EntryProto::kValueFieldNumber))};
}

// The fields that are no metadata go to `rest`, if it is given.
Metadata ReadMetadata(absl::string_view message, int number,
                      std::string* rest = nullptr) {
  std::vector<Metadata::Entry> entries;
  wire::FieldReader field(message);
  while (field.Next()) {
    if (std::optional<Metadata::Entry> entry = ReadEntry(field, number)) {
      entries.push_back(*std::move(entry));
    } else if (rest != nullptr) {
      absl::StrAppend(rest, field.whole());
    }
  }
  return field.status().ok() ? Metadata(std::move(entries)) : Metadata();
}

// `Holder` is a graph or a node. `slot` is a field of Foreign, and `number` a
// field of the message there.
template <typename Holder>
void MoveMetadata(Holder& holder, int slot, int number) {
  std::string rest;
  const Metadata metadata = ReadMetadata(
      wire::LastBytes(holder.foreign_fields(), slot), number, &rest);
  if (metadata.empty()) return;
  holder.metadata().Inherit(metadata);
  std::string field;
  if (!rest.empty()) wire::AppendBytes(slot, rest, field);
  holder.set_foreign_fields(
      wire::ReplaceField(holder.foreign_fields(), slot, field));
}

// What is stored in the messages that the value has in its present roles.
Metadata StoredMetadata(const Value& value) {
  const auto message = [&](int slot) {
    return wire::LastBytes(value.foreign_fields(), slot);
  };
  Metadata metadata;
  const auto add_info = [&](int slot) {
    metadata.Inherit(
        ReadMetadata(message(slot), ValueInfoProto::kMetadataPropsFieldNumber));
  };
  if (value.foreign_fields().empty()) return metadata;
  if (value.is_input()) add_info(Foreign::kInputFieldNumber);
  if (value.is_output()) add_info(Foreign::kOutputFieldNumber);
  add_info(Foreign::kValueInfoFieldNumber);
  if (!value.is_constant()) return metadata;
  const absl::string_view sparse = message(Foreign::kSparseTensorFieldNumber);
  metadata.Inherit(ReadMetadata(
      sparse.empty()
          ? message(Foreign::kTensorFieldNumber)
          : wire::LastBytes(sparse, SparseTensorProto::kValuesFieldNumber),
      TensorProto::kMetadataPropsFieldNumber));
  return metadata;
}

// The value_info of a function is not taken apart, as its types do not count.
void LiftFromFunctionInfos(Graph& body) {
  HashMap<absl::string_view, Value*> values;
  for (const auto& value : body.values()) values[value->name()] = value.get();
  for (wire::FieldReader field(wire::LastBytes(body.foreign_fields(),
                                               Foreign::kFunctionFieldNumber));
       field.Next();) {
    if (field.tag() != wire::BytesTag(FunctionProto::kValueInfoFieldNumber)) {
      continue;
    }
    const auto found = values.find(
        wire::LastBytes(field.bytes(), ValueInfoProto::kNameFieldNumber));
    if (found == values.end()) continue;
    found->second->metadata().Inherit(
        ReadMetadata(field.bytes(), ValueInfoProto::kMetadataPropsFieldNumber));
  }
}

void LiftWithin(Graph& graph) {
  MoveMetadata(graph, Foreign::kGraphFieldNumber,
               GraphProto::kMetadataPropsFieldNumber);
  for (const auto& value : graph.values()) {
    value->metadata().Inherit(StoredMetadata(*value));
  }
  for (const auto& node : graph.nodes()) {
    MoveMetadata(*node, Foreign::kNodeFieldNumber,
                 NodeProto::kMetadataPropsFieldNumber);
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      LiftWithin(*subgraph.graph);
    }
  }
}

}  // namespace

void LiftMetadata(Graph& graph) {
  LiftWithin(graph);
  for (const auto& function : graph.functions()) {
    MoveMetadata(*function->body, Foreign::kFunctionFieldNumber,
                 FunctionProto::kMetadataPropsFieldNumber);
    LiftFromFunctionInfos(*function->body);
    LiftWithin(*function->body);
  }
}

void AppendMetadata(const Metadata& metadata, Entries& entries) {
  for (const auto& [key, text] : metadata.entries()) {
    EntryProto& entry = *entries.Add();
    entry.set_key(key);
    entry.set_value(text);
  }
}

void UpdateMetadata(const Value& value, Entries& entries) {
  if (StoredMetadata(value) == value.metadata()) return;
  entries.Clear();
  AppendMetadata(value.metadata(), entries);
}

}  // namespace opforge::onnx_format
