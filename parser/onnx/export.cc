#include "parser/onnx/export.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "graph/base/hash_table.h"
#include "graph/base/out_of_memory.h"
#include "graph/ir/topological_order.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "parser/onnx/constraints.h"
#include "parser/onnx/function_attrs.h"
#include "parser/onnx/metadata.h"
#include "parser/onnx/names.h"
#include "parser/onnx/proto_writer.h"
#include "parser/onnx/types.h"
#include "parser/protobuf/arena_message.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;
using Opsets = std::map<std::string, int>;

// The first release that had the opset, but none so old that it lacks functions
// with defaults, overloads or metadata on nodes.
int IrVersionFor(const Opsets& opsets) {
  const auto onnx = opsets.find(kOnnxDomain);
  if (onnx == opsets.end()) return 10;
  return onnx->second >= 28 ? kNewestIrVersion
                            : std::clamp(onnx->second - 12, 10, 13);
}

// Keeps the order and the spelling of those that are there.
void WriteOpsets(const Opsets& opsets, Repeated<OpsetProto>& protos) {
  Opsets missing = opsets;
  for (OpsetProto& proto : protos) {
    const std::string domain(ImportedDomain(proto.domain()));
    if (opsets.contains(domain)) proto.set_version(opsets.at(domain));
    missing.erase(domain);
  }
  for (const auto& [domain, version] : missing) {
    OpsetProto& proto = *protos.Add();
    proto.set_domain(domain == kOnnxDomain ? "" : domain);
    proto.set_version(version);
  }
}

void WriteCounts(const char* key, absl::Span<const int> counts,
                 NodeProto& proto) {
  if (counts.size() < 2) return;
  Entries& entries = *proto.mutable_metadata_props();
  const auto found =
      std::find_if(entries.begin(), entries.end(),
                   [&](const auto& e) { return e.key() == key; });
  EntryProto& entry = found != entries.end() ? *found : *entries.Add();
  entry.set_key(key);
  entry.set_value(absl::StrJoin(counts, ","));
}

// Gives `proto` the foreign fields of the attribute `name`, or just its name.
AttributeProto& StartAttribute(const Repeated<AttributeProto>& foreign,
                               const std::string& name, AttributeProto* proto) {
  for (const AttributeProto& attr : foreign) {
    if (attr.name() == name) return *proto = attr;
  }
  proto->set_name(name);
  return *proto;
}

// What inference found for a node's output, and otherwise what was declared.
const ValueType& TypeToWrite(const Value& value) {
  const bool inferred = value.producer() != nullptr && value.type().has_dtype();
  return inferred || value.declared_type() == nullptr ? value.type()
                                                      : *value.declared_type();
}

// Whether a node of one is also a node of the other, as far as specs can tell.
bool HaveSameSignature(const Op& a, const Op& b) {
  const auto same_port = [](const Op::Port& x, const Op::Port& y) {
    return x.arity == y.arity;
  };
  const auto same_attr = [](const Op::Attr& x, const Op::Attr& y) {
    return x.name == y.name && x.default_value == y.default_value;
  };
  return std::ranges::equal(a.inputs, b.inputs, same_port) &&
         std::ranges::equal(a.outputs, b.outputs, same_port) &&
         std::ranges::equal(a.attrs, b.attrs, same_attr);
}

class Exporter {
 public:
  Exporter(const Graph& graph, ExternalWriter* data)
      : writer_(data), names_(graph.value_id_limit()) {}

  absl::Status WriteModel(const Graph& graph, ModelProto& proto) {
    proto = ForeignOf(graph.foreign_fields()).model();
    const bool is_new = proto.ByteSizeLong() == 0;
    opsets_ = graph.opsets();
    OPFORGE_RETURN_IF_ERROR(WriteGraph(graph, *proto.mutable_graph()));
    OPFORGE_RETURN_IF_ERROR(CheckOpVersions());
    Opsets opsets = opsets_;
    for (const auto& function : graph.functions()) {
      OPFORGE_RETURN_IF_ERROR(WriteFunction(*function, *proto.add_functions()));
    }
    if (opsets.empty()) opsets[kOnnxDomain] = kFallbackOpset;
    WriteOpsets(opsets, *proto.mutable_opset_import());
    if (std::string text = StoredConstraints(graph); !text.empty()) {
      EntryProto& entry = *proto.add_metadata_props();
      entry.set_key(kConstraintsKey);
      entry.set_value(std::move(text));
    }
    if (is_new) {
      proto.set_ir_version(IrVersionFor(opsets));
      proto.set_producer_name("opforge");
    }
    // Earlier versions want every initializer listed as an input.
    if (has_plain_initializer_ && proto.ir_version() < 4)
      proto.set_ir_version(4);
    return absl::OkStatus();
  }

 private:
  // For a graph with no nodes: a model must list some opset.
  static constexpr int kFallbackOpset = 18;

  // Empty for the fields of another parser.
  const Foreign& ForeignOf(absl::string_view fields) {
    const Foreign& none = Foreign::default_instance();
    if (fields.empty()) return none;
    Foreign& foreign = *none.New(&arena_);
    return wire::Parse(fields, foreign).ok() ? foreign : none;
  }

  // The IR allows two values one name; ONNX does not.
  void NameValues(const Graph& graph) {
    for (const auto values : {graph.inputs(), graph.outputs()}) {
      for (const Value* value : values) NameValue(*value);
    }
    for (const auto& value : graph.values()) NameValue(*value);
  }

  void NameValue(const Value& value) {
    std::string& name = names_[value.id()];
    if (!name.empty()) return;
    name = value.name();
    while (name.empty() || !visible_.insert(name).second) {
      absl::StrAppend(&name, "#", value.id());
    }
  }

  void ForgetNames(const Graph& graph) {
    for (const auto& value : graph.values())
      visible_.erase(NameOf(value.get()));
  }

  const std::string& NameOf(const Value* value) const {
    return value != nullptr ? names_[value->id()] : no_name_;
  }

  absl::Status WriteGraph(const Graph& graph, GraphProto& proto) {
    const GraphProto& kept = ForeignOf(graph.foreign_fields()).graph();
    proto = kept;
    proto.set_name(graph.name().empty() ? "main" : graph.name());
    AppendMetadata(graph.metadata(), *proto.mutable_metadata_props());
    NameValues(graph);
    OPFORGE_RETURN_IF_ERROR(WritePorts(graph, kept.output(), proto));
    for (const auto& value : graph.values()) {
      const absl::Status status = WriteValue(*value, proto);
      if (status.ok()) continue;
      return WithContext(absl::StrCat("value '", value->name(), "'"), status);
    }
    OPFORGE_RETURN_IF_ERROR(WriteNodes(graph, *proto.mutable_node()));
    ForgetNames(graph);
    return absl::OkStatus();
  }

  // `outer` has, in order, the outputs that are values of an outer graph.
  absl::Status WritePorts(const Graph& graph,
                          const Repeated<ValueInfoProto>& outer,
                          GraphProto& proto) {
    for (const Value* input : graph.inputs()) {
      const Foreign& foreign = ForeignOf(input->foreign_fields());
      OPFORGE_RETURN_IF_ERROR(
          WriteInfo(*input, foreign, *proto.add_input() = foreign.input()));
    }

    proto.clear_output();
    auto next_outer = outer.begin();
    for (const Value* output : graph.outputs()) {
      const Foreign& foreign = ForeignOf(output->foreign_fields());
      if (next_outer != outer.end() && next_outer->name() == NameOf(output)) {
        *proto.add_output() = *next_outer++;
        continue;
      }
      OPFORGE_RETURN_IF_ERROR(
          WriteInfo(*output, foreign, *proto.add_output() = foreign.output()));
    }
    return absl::OkStatus();
  }

  // `proto` holds what was stored, which stays if the type has not changed.
  absl::Status WriteInfo(const Value& value, const Foreign& foreign,
                         ValueInfoProto& proto) const {
    const ValueType& type = TypeToWrite(value);
    const bool is_unchanged =
        proto.has_name() && foreign.declared_type() == type.ToString();
    proto.set_name(NameOf(&value));
    UpdateMetadata(value, *proto.mutable_metadata_props());
    if (is_unchanged || !type.has_dtype()) return absl::OkStatus();
    if (value.declared_type() != nullptr &&
        foreign.declared_type() != value.declared_type()->ToString()) {
      ClearWhatIsUnknown(type.shape, *proto.mutable_type());
    }
    return MergeType(type, *proto.mutable_type());
  }

  absl::Status WriteValue(const Value& value, GraphProto& proto) {
    const Foreign& foreign = ForeignOf(value.foreign_fields());
    const ValueType& type = TypeToWrite(value);
    const bool has_type = type.has_dtype() && type.form != Form::kOther;
    const bool needs_info = value.producer() != nullptr && !value.is_output() &&
                            (has_type || !value.metadata().empty());
    if (needs_info || (foreign.has_value_info() && value.is_defined())) {
      OPFORGE_RETURN_IF_ERROR(WriteInfo(
          value, foreign, *proto.add_value_info() = foreign.value_info()));
    }
    if (!value.is_constant()) return absl::OkStatus();
    has_plain_initializer_ |= !value.is_input();
    OPFORGE_ASSIGN_OR_RETURN(const Tensor tensor, value.LoadConstant());
    if (foreign.has_sparse_tensor() &&
        SparseEquals(foreign.sparse_tensor(), tensor)) {
      auto& sparse = *proto.add_sparse_initializer() = foreign.sparse_tensor();
      sparse.mutable_values()->set_name(NameOf(&value));
      UpdateMetadata(value, *sparse.mutable_values()->mutable_metadata_props());
      return absl::OkStatus();
    }
    TensorProto& initializer = *proto.add_initializer() = foreign.tensor();
    initializer.set_name(NameOf(&value));
    Entries& entries = *initializer.mutable_metadata_props();
    // A sparse tensor that has become dense leaves its stored entries behind.
    foreign.has_sparse_tensor() ? AppendMetadata(value.metadata(), entries)
                                : UpdateMetadata(value, entries);
    return writer_.WriteTensor(tensor, initializer);
  }

  absl::Status WriteNodes(const Graph& graph, Repeated<NodeProto>& protos) {
    OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> order,
                             TopologicalOrder(graph));
    for (const Node* node : order) {
      const absl::Status status = WriteNode(*node, *protos.Add());
      if (!status.ok()) return WithContext(node->Describe(), status);
    }
    return absl::OkStatus();
  }

  void NoteOpset(const Node& node) {
    const Op& op = node.op();
    if (noted_ops_.insert(&op).second) first_users_.push_back(&node);
    // A domain that states no newest version is taken at the op's first.
    const bool is_open = op.version >= VersionRange::kOpen - 1;
    const int version =
        is_open ? std::max(1, op.spec->versions.first) : op.version;
    int& listed = opsets_[op.domain];
    listed = std::max(listed, version);
  }

  // A file has one version for each domain, and its nodes are read at that one.
  absl::Status CheckOpVersions() {
    noted_ops_.clear();
    for (const Node* node : std::exchange(first_users_, {})) {
      const Op& op = node->op();
      const int version = opsets_[op.domain];
      if (!op.is_declared() || op.version >= version) continue;
      const auto listed =
          node->graph().registry().Find(op.domain, op.name, version);
      if (listed.ok() && HaveSameSignature(op, **listed)) continue;
      return Invalid(node->Describe(), " is of version ", op.version, " of '",
                     op.domain, "', but the model would list version ", version,
                     ", where the op differs; call SetOpset before adding "
                     "nodes, or save the graph as .opforge");
    }
    return absl::OkStatus();
  }

  // The order of the nodes stands in for a control edge, but not for one that
  // alone makes a node run, as with an assertion.
  static absl::Status CheckControlInputs(const Node& node) {
    for (const Node* first : node.control_inputs()) {
      if (std::none_of(first->outputs().begin(), first->outputs().end(),
                       [](const Value* value) {
                         return value != nullptr &&
                                (value->is_output() || !value->uses().empty());
                       })) {
        return absl::UnimplementedError(
            absl::StrCat("ONNX has no control edges, so ", first->Describe(),
                         " would no longer run; save the graph as .opforge"));
      }
    }
    return absl::OkStatus();
  }

  absl::Status WriteNode(const Node& node, NodeProto& proto) {
    OPFORGE_RETURN_IF_ERROR(CheckControlInputs(node));
    const Op& op = node.op();
    NoteOpset(node);
    const NodeProto& kept = ForeignOf(node.foreign_fields()).node();
    proto = kept;
    for (const Value* input : node.inputs()) proto.add_input(NameOf(input));
    for (const Value* output : node.outputs()) proto.add_output(NameOf(output));
    if (!node.given_name().empty()) proto.set_name(node.given_name());
    proto.set_op_type(std::string(
        absl::StripSuffix(op.name, OverloadSuffix(proto.overload()))));
    if (op.domain != kOnnxDomain) proto.set_domain(op.domain);
    AppendMetadata(node.metadata(), *proto.mutable_metadata_props());
    WriteCounts(kDynamicInputsKey, node.dynamic_input_counts(), proto);
    WriteCounts(kDynamicOutputsKey, node.dynamic_output_counts(), proto);
    const Repeated<AttributeProto>& foreign = kept.attribute();
    proto.clear_attribute();
    const bool is_call =
        node.graph().FindFunction(op.domain, op.name) != nullptr;
    for (const Attribute& attr : node.attrs()) {
      if (is_call && WithoutTwinSuffix(attr.name) != attr.name) continue;
      OPFORGE_RETURN_IF_ERROR(WriteNodeAttribute(
          op, attr, StartAttribute(foreign, attr.name, proto.add_attribute())));
    }
    return WriteSubgraphs(node, foreign, proto);
  }

  absl::Status WriteNodeAttribute(const Op& op, const Attribute& attr,
                                  AttributeProto& proto) {
    const bool is_sparse =
        op.domain == kOnnxDomain && attr.name == "sparse_value";
    if (attr.value.kind() != AttrKind::kReference) {
      if (is_sparse) proto.mutable_sparse_tensor();
      absl::Status status = writer_.WriteAttribute(attr.value, proto);
      if (status.ok()) return status;
      return WithContext(absl::StrCat("attribute '", attr.name, "'"), status);
    }
    proto.set_ref_attr_name(
        std::string(WithoutTwinSuffix(attr.value.AsString())));
    const Op::Attr* declared = op.FindAttr(attr.name);
    if (!proto.has_type() && declared != nullptr) {
      proto.set_type(StoredKind(declared->kind));
    }
    return absl::OkStatus();
  }

  absl::Status WriteSubgraphs(const Node& node,
                              const Repeated<AttributeProto>& foreign,
                              NodeProto& proto) {
    std::map<std::string, AttributeProto*> attrs;
    for (const Node::Subgraph& subgraph : node.subgraphs()) {
      AttributeProto*& attr = attrs[subgraph.name];
      if (attr == nullptr) {
        attr = &StartAttribute(foreign, subgraph.name, proto.add_attribute());
        attr->set_type(IsGraphList(node, subgraph.name)
                           ? AttributeProto::GRAPHS
                           : AttributeProto::GRAPH);
      }
      OPFORGE_RETURN_IF_ERROR(
          WriteGraph(*subgraph.graph, attr->type() == AttributeProto::GRAPH
                                          ? *attr->mutable_g()
                                          : *attr->add_graphs()));
    }
    return absl::OkStatus();
  }

  static bool IsGraphList(const Node& node, const std::string& name) {
    for (const SubgraphSpec& spec : node.op().subgraphs) {
      if (spec.name == name && spec.dynamic) return true;
    }
    return std::count_if(node.subgraphs().begin(), node.subgraphs().end(),
                         [&](const auto& each) { return each.name == name; }) >
           1;
  }

  absl::Status WriteFunction(const Function& function, FunctionProto& proto) {
    const Graph& body = *function.body;
    const Foreign& foreign = ForeignOf(body.foreign_fields());
    proto = foreign.function();
    proto.set_name(std::string(
        absl::StripSuffix(function.name, OverloadSuffix(proto.overload()))));
    if (function.domain != kOnnxDomain) proto.set_domain(function.domain);
    proto.clear_attribute_proto();
    for (const Attribute& attr : function.attrs) {
      if (WithoutTwinSuffix(attr.name) != attr.name) continue;
      if (!attr.value.has_value()) {
        proto.add_attribute(attr.name);
        continue;
      }
      OPFORGE_RETURN_IF_ERROR(writer_.WriteAttribute(
          attr.value, StartAttribute(foreign.function().attribute_proto(),
                                     attr.name, proto.add_attribute_proto())));
    }
    // It lists only the domains that its nodes use.
    opsets_.clear();
    NameValues(body);
    for (const Value* input : body.inputs()) proto.add_input(NameOf(input));
    for (const Value* output : body.outputs()) proto.add_output(NameOf(output));
    OPFORGE_RETURN_IF_ERROR(WriteConstantNodes(body, *proto.mutable_node()));
    OPFORGE_RETURN_IF_ERROR(WriteNodes(body, *proto.mutable_node()));
    WriteFunctionMetadata(body, proto);
    ForgetNames(body);
    OPFORGE_RETURN_IF_ERROR(CheckOpVersions());
    WriteOpsets(opsets_, *proto.mutable_opset_import());
    return absl::OkStatus();
  }

  void WriteFunctionMetadata(const Graph& body, FunctionProto& proto) const {
    AppendMetadata(body.metadata(), *proto.mutable_metadata_props());
    HashMap<std::string, ValueInfoProto*> infos;
    for (ValueInfoProto& info : *proto.mutable_value_info()) {
      infos[info.name()] = &info;
    }
    for (const auto& value : body.values()) {
      ValueInfoProto* info = infos[NameOf(value.get())];
      if (info == nullptr && value->metadata().empty()) continue;
      if (info == nullptr) info = proto.add_value_info();
      info->set_name(NameOf(value.get()));
      info->clear_metadata_props();
      AppendMetadata(value->metadata(), *info->mutable_metadata_props());
    }
  }

  // A function has no initializers.
  absl::Status WriteConstantNodes(const Graph& body,
                                  Repeated<NodeProto>& protos) {
    for (const auto& value : body.values()) {
      if (!value->is_constant() || value->is_input()) continue;
      OPFORGE_ASSIGN_OR_RETURN(const Tensor tensor, value->LoadConstant());
      const auto listed = body.opsets().find(kOnnxDomain);
      opsets_[kOnnxDomain] = listed != body.opsets().end()
                                 ? listed->second
                                 : body.registry()
                                       .NewestVersion(kOnnxDomain)
                                       .value_or(kFallbackOpset);
      NodeProto& node = *protos.Add();
      node.set_op_type("Constant");
      node.add_output(NameOf(value.get()));
      AttributeProto& attr = StartAttribute({}, "value", node.add_attribute());
      OPFORGE_RETURN_IF_ERROR(
          writer_.WriteAttribute(AttrValue::OfTensor(tensor), attr));
    }
    return absl::OkStatus();
  }

  google::protobuf::Arena arena_;
  ProtoWriter writer_;
  // By Value::id().
  std::vector<std::string> names_;
  const std::string no_name_;
  HashSet<std::string> visible_;
  // Of the model or the function that is being written.
  Opsets opsets_;
  HashSet<const Op*> noted_ops_;
  std::vector<const Node*> first_users_;
  bool has_plain_initializer_ = false;
};

}  // namespace

absl::StatusOr<std::string> ExportModel(const Graph& graph,
                                        const SaveOptions& /*options*/,
                                        ExternalWriter* data) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<std::string> {
    ArenaMessage<ModelProto> message;
    ModelProto& model = *message;
    OPFORGE_RETURN_IF_ERROR(Exporter(graph, data).WriteModel(graph, model));
    if (model.ByteSizeLong() > wire::kMaxMessageBytes) return wire::TooLarge();
    return model.SerializeAsString();
  });
}

}  // namespace opforge::onnx_format
