#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graph/evaluation/reasoner.h"
#include "graph/status.h"
#include "parser/onnx/graph_reader.h"
#include "parser/onnx/names.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

constexpr size_t kMaxCachedAttributeBytes = 512;

bool HasSeveralDynamicPorts(const Op& op) {
  const auto several = [](const std::vector<Op::Port>& ports) {
    return std::count_if(ports.begin(), ports.end(), [](const Op::Port& port) {
             return port.arity == Arity::kDynamic;
           }) > 1;
  };
  return several(op.inputs) || several(op.outputs);
}

absl::StatusOr<std::vector<int>> ParseCounts(const EntryProto& entry,
                                             int total) {
  std::vector<int> counts;
  for (const absl::string_view text : absl::StrSplit(entry.value(), ',')) {
    int& count = counts.emplace_back();
    if (!absl::SimpleAtoi(text, &count) || count < 0 || count > total) {
      return Invalid("its metadata '", entry.key(), "' is '", entry.value(),
                     "', which does not count the values of its ports");
    }
    total -= count;
  }
  return counts;
}

absl::Status ReadDynamicCounts(absl::string_view message, Node& node) {
  ArenaMessage<NodeProto> proto;
  OPFORGE_RETURN_IF_ERROR(wire::Parse(message, *proto));
  std::vector<int> inputs;
  std::vector<int> outputs;
  for (const EntryProto& entry : proto->metadata_props()) {
    if (entry.key() == kDynamicInputsKey) {
      OPFORGE_ASSIGN_OR_RETURN(inputs, ParseCounts(entry, node.num_inputs()));
    } else if (entry.key() == kDynamicOutputsKey) {
      OPFORGE_ASSIGN_OR_RETURN(outputs, ParseCounts(entry, node.num_outputs()));
    }
  }
  node.SetDynamicCounts(std::move(inputs), std::move(outputs));
  return absl::OkStatus();
}

absl::Status DuplicateAttribute(absl::string_view name) {
  return Invalid("duplicate name: attribute '", name, "' is given twice");
}

absl::Status SetKnownAttribute(const ImportContext::KnownAttribute& attr,
                               Node& node, std::string& foreign) {
  const size_t before = node.attrs().size();
  node.SetAttr(attr.name, attr.value);
  if (node.attrs().size() == before) return DuplicateAttribute(attr.name);
  if (!attr.foreign_fields.empty()) {
    wire::AppendBytes(NodeProto::kAttributeFieldNumber, attr.foreign_fields,
                      foreign);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status GraphReader::DefineNodeOutputs(absl::string_view message) {
  wire::FieldReader field(message);
  while (field.Next()) {
    if (field.tag() != wire::BytesTag(NodeProto::kOutputFieldNumber)) continue;
    Value*& output = layout_.node_outputs.emplace_back();
    if (field.bytes().empty()) continue;
    OPFORGE_ASSIGN_OR_RETURN(output, Define(field.bytes(), "a node's output"));
    if (outer_ != nullptr) WarnIfShadowing(field.bytes());
  }
  return field.status();
}

// A name that the graphs around define only later is free.
void GraphReader::WarnIfShadowing(absl::string_view name) const {
  for (const GraphReader* inner = this; inner->outer_ != nullptr;
       inner = inner->outer_) {
    const auto found = inner->outer_->values_.find(name);
    if (found == inner->outer_->values_.end() || !found->second->is_defined() ||
        found->second->producer() == inner->graph_.parent()) {
      continue;
    }
    return context_.Warn(
        absl::StrCat("subgraph '", graph_.name(), "' defines '", name,
                     "', which hides a value of an outer graph; ONNX forbids "
                     "that, so rename one"));
  }
}

void GraphReader::ScanNode(absl::string_view message, StoredNode& stored) {
  for (wire::FieldReader field(message); field.Next();) {
    switch (field.tag()) {
      case wire::BytesTag(NodeProto::kInputFieldNumber):
        stored.inputs.push_back(field.bytes().empty() ? nullptr
                                                      : Find(field.bytes()));
        continue;
      case wire::BytesTag(NodeProto::kOutputFieldNumber):
        ++stored.num_outputs;
        continue;
      case wire::BytesTag(NodeProto::kNameFieldNumber):
        stored.name = field.bytes();
        continue;
      case wire::BytesTag(NodeProto::kOpTypeFieldNumber):
        stored.op_type = field.bytes();
        continue;
      case wire::BytesTag(NodeProto::kAttributeFieldNumber):
        stored.attributes.push_back(field.bytes());
        continue;
      case wire::BytesTag(NodeProto::kDomainFieldNumber):
        stored.domain = field.bytes();
        if (stored.domain != kOnnxDomain) continue;
        break;  // Its rarer spelling is kept.
      case wire::BytesTag(NodeProto::kOverloadFieldNumber):
        stored.overload = field.bytes();
        break;
      default:
        break;
    }
    if (context_.keeps_foreign()) {
      absl::StrAppend(&stored.foreign_fields, field.whole());
    }
  }
}

absl::Status GraphReader::AddNode(absl::string_view message) {
  StoredNode stored;
  stored.message = message;
  ScanNode(message, stored);
  const absl::Span<Value* const> outputs(
      layout_.node_outputs.data() + next_output_, stored.num_outputs);
  next_output_ += stored.num_outputs;
  if (stored.op_type.empty()) {
    return Invalid("node '", stored.name, "' has no op type");
  }
  if (stored.op_type == "Constant" && outputs.size() == 1) {
    OPFORGE_ASSIGN_OR_RETURN(const bool added,
                             AddLazyConstant(stored, outputs[0]));
    if (added) return absl::OkStatus();
  }
  const absl::string_view domain = ImportedDomain(stored.domain);
  const Op& op =
      stored.overload.empty()
          ? graph_.FindOp(domain, stored.op_type)
          : graph_.FindOp(
                domain,
                absl::StrCat(stored.op_type, OverloadSuffix(stored.overload)));
  Node& node = *graph_.AddNode(op, stored.inputs, outputs,
                               std::string(stored.name), SourceLocation());
  absl::Status status = FinishNode(stored, node);
  if (status.ok()) return status;
  // Most Constant nodes have no name of their own.
  const bool names_output = stored.name.empty() && node.output() != nullptr;
  return WithContext(names_output
                         ? absl::StrCat(node.Describe(), ", which gives '",
                                        node.output()->name(), "'")
                         : node.Describe(),
                     status);
}

// An attribute holds its tensor loaded. So where weights are to stay in place,
// or are not there, a Constant node becomes a constant value.
absl::StatusOr<bool> GraphReader::AddLazyConstant(StoredNode& stored,
                                                  Value* output) {
  if (output == nullptr || ImportedDomain(stored.domain) != kOnnxDomain ||
      !stored.inputs.empty() || stored.attributes.size() != 1) {
    return false;
  }
  const absl::string_view message = stored.attributes[0];
  if (message.size() <= kMaxCachedAttributeBytes && stored.overload.empty()) {
    const auto found = context_.attributes.find(
        {&graph_.FindOp(kOnnxDomain, stored.op_type), message});
    if (found != context_.attributes.end()) {
      stored.known_value = &found->second;
      return false;
    }
  }
  const absl::StatusOr<StoredAttribute> attr =
      StoredAttribute::Read(message, *context_.source.external_files);
  if (!attr.ok() || attr->tensors.size() != 1 ||
      (attr->name != "value" && attr->name != "sparse_value")) {
    return false;
  }
  const StoredTensor& tensor = attr->tensors[0];
  // Should a pass turn the node into a constant, that is external too.
  if (tensor.external && !context_.in_place()) {
    std::string foreign;
    wire::AppendBytes(Foreign::kTensorFieldNumber,
                      DescriptiveFields(tensor.message), foreign);
    output->set_foreign_fields(std::move(foreign));
  }
  const bool stays_in_place =
      context_.in_place() && tensor.num_elements > kMaxTrackedElements;
  if (!stays_in_place && tensor.is_available()) return false;
  NoteExternal(tensor);
  OPFORGE_RETURN_IF_ERROR(SetConstant(tensor, *output));
  return true;
}

absl::Status GraphReader::FinishNode(StoredNode& stored, Node& node) {
  if (stored.attributes.size() > kMaxAttributes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("it has more than ", kMaxAttributes, " attributes"));
  }
  for (const absl::string_view attribute : stored.attributes) {
    OPFORGE_RETURN_IF_ERROR(
        stored.known_value != nullptr
            ? SetKnownAttribute(*stored.known_value, node,
                                stored.foreign_fields)
            : AddAttribute(attribute, node, stored.foreign_fields));
  }
  if (!stored.foreign_fields.empty()) {
    std::string foreign;
    wire::AppendBytes(Foreign::kNodeFieldNumber, stored.foreign_fields,
                      foreign);
    node.set_foreign_fields(std::move(foreign));
  }
  const ImportContext::KnownOp& known = Know(node.op());
  if (known.needs_counts) {
    OPFORGE_RETURN_IF_ERROR(ReadDynamicCounts(stored.message, node));
  }
  return known.hook ? known.hook(node) : absl::OkStatus();
}

const ImportContext::KnownOp& GraphReader::Know(const Op& op) {
  const auto [entry, is_new] = context_.ops.try_emplace(&op);
  if (!is_new) return entry->second;
  if (op.is_declared() && !graph_.opsets().contains(op.domain) &&
      context_.unlisted_domains.insert(op.domain).second) {
    context_.Warn(absl::StrCat("the model does not say which version of '",
                               op.domain, "' it uses; the newest is assumed"));
  }
  return entry->second = {FindOnnxImportHook(op), HasSeveralDynamicPorts(op)};
}

absl::Status GraphReader::AddAttribute(absl::string_view message, Node& node,
                                       std::string& foreign) {
  const auto key = std::make_pair(&node.op(), message);
  bool is_cacheable = message.size() <= kMaxCachedAttributeBytes;
  if (is_cacheable) {
    const auto found = context_.attributes.find(key);
    if (found != context_.attributes.end()) {
      return SetKnownAttribute(found->second, node, foreign);
    }
  }
  OPFORGE_ASSIGN_OR_RETURN(
      const StoredAttribute attr,
      StoredAttribute::Read(message, *context_.source.external_files));
  ImportContext::KnownAttribute known{.name = attr.name};
  if (!context_.in_place()) known.foreign_fields = attr.ForeignFields();
  if (attr.holds_graphs()) {
    if (!attr.reference.empty())
      return GraphAsFunctionAttribute(attr.reference);
    if (!known.foreign_fields.empty()) {
      wire::AppendBytes(NodeProto::kAttributeFieldNumber, known.foreign_fields,
                        foreign);
    }
    return AddSubgraphs(attr, node);
  }
  for (const StoredTensor& tensor : attr.tensors) {
    NoteExternal(tensor);
    is_cacheable &= !tensor.external && !tensor.is_sparse();
  }
  absl::StatusOr<AttrValue> value = attr.ToValue(context_.types);
  if (!value.ok()) {
    return WithContext(absl::StrCat("attribute '", attr.name, "'"),
                       value.status());
  }
  const Op::Attr* declared = node.op().FindAttr(attr.name);
  known.value = declared != nullptr ? ToSpecKind(*value, declared->kind)
                                    : *std::move(value);
  OPFORGE_RETURN_IF_ERROR(SetKnownAttribute(known, node, foreign));
  if (is_cacheable) context_.attributes.try_emplace(key, std::move(known));
  return absl::OkStatus();
}

absl::Status GraphReader::AddSubgraphs(const StoredAttribute& attr,
                                       Node& node) {
  if (graph_.depth() >= kMaxNesting) {
    return absl::ResourceExhaustedError(
        absl::StrCat("subgraphs nest more than ", kMaxNesting, " deep"));
  }
  if (node.subgraph(attr.name) != nullptr) return DuplicateAttribute(attr.name);
  for (const absl::string_view message : attr.items) {
    Graph& subgraph = node.AddSubgraph(std::string(attr.name));
    OPFORGE_RETURN_IF_ERROR(
        GraphReader(context_, subgraph, this).ReadGraph(message));
  }
  return absl::OkStatus();
}

}  // namespace opforge::onnx_format
