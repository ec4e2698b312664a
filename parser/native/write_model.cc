#include "parser/native/write_model.h"

#include <map>
#include <string>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/input_contents.h"
#include "graph/registry.h"
#include "parser/native/encoder.h"
#include "parser/native/specs.h"
#include "parser/protobuf/arena_message.h"

namespace opforge::native_format {
namespace {

// Of an op whose domain has no newest version and no opset.
constexpr int kNoVersion = VersionRange::kOpen - 1;

// What Value::type() is before inference.
ValueType OwnType(const Value& value) {
  if (value.is_input() && value.declared_type() != nullptr) {
    return *value.declared_type();
  }
  return value.is_constant() ? value.constant_type() : ValueType();
}

bool IsBuiltin(const Op& op) {
  const absl::StatusOr<const Op*> builtin =
      Registry::Builtin().Find(op.domain, op.name, op.version);
  return builtin.ok() && (*builtin)->spec == op.spec;
}

void WriteMetadata(const Metadata& metadata,
                   Repeated<stored::MetadataEntry>& protos) {
  for (const auto& [key, text] : metadata.entries()) {
    stored::MetadataEntry& proto = *protos.Add();
    proto.set_key(key);
    proto.set_text(text);
  }
}

class ModelWriter {
 public:
  ModelWriter(const SaveOptions& options, Packer& packer)
      : options_(options), encoder_(packer) {}

  absl::Status Write(const Graph& graph) {
    value_ids_.resize(graph.value_id_limit());
    for (const StoredCondition& each : options_.conditions) {
      conditions_[each.node].push_back(&each);
    }
    WriteTopGraph(graph, *contents_.mutable_graph());
    for (const auto& function : graph.functions()) {
      encoder_.Within("function", function->name, [&] {
        WriteFunction(*function, *contents_.add_functions());
      });
    }
    for (const StoredCondition& each : options_.conditions) {
      if (conditions_.contains(each.node)) {
        WriteCondition(each, *contents_.add_conditions());
      }
    }
    for (const Condition& each : graph.dim_table().constraints()) {
      WriteCondition({each}, *contents_.add_constraints());
    }
    return encoder_.Finish(contents_);
  }

 private:
  void WriteFunction(const Function& function, stored::Function& proto) {
    proto.set_domain(function.domain);
    proto.set_name(function.name);
    encoder_.Write(function.attrs, *proto.mutable_attrs());
    WriteTopGraph(*function.body, *proto.mutable_body());
  }

  void WriteTopGraph(const Graph& graph, stored::Graph& proto) {
    opsets_ = graph.opsets();
    ids_ = Ids();
    WriteGraph(graph, proto);
    for (const auto& [domain, version] : opsets_) {
      stored::Graph::Opset& opset = *proto.add_opsets();
      opset.set_domain(domain);
      opset.set_version(version);
    }
  }

  void WriteGraph(const Graph& graph, stored::Graph& proto) {
    proto.set_name(graph.name());
    proto.set_lists_constants_as_inputs(graph.lists_constants_as_inputs());
    proto.set_foreign(graph.foreign_fields());
    WriteMetadata(graph.metadata(), *proto.mutable_metadata());
    for (const auto& value : graph.values()) {
      encoder_.Within("value", value->name(),
                      [&] { WriteValue(*value, *proto.add_values()); });
    }
    if (!encoder_.ok()) return;
    WriteIds(graph.inputs(), *proto.mutable_inputs());
    WriteIds(graph.outputs(), *proto.mutable_outputs());
    for (const auto& node : graph.nodes()) {
      encoder_.Within("node", node->name(),
                      [&] { WriteNode(*node, *proto.add_nodes()); });
    }
    if (encoder_.ok()) WriteControlInputs(graph, proto);
    for (const auto& value : graph.values()) {
      const std::string* id = std::exchange(value_ids_[value->id()], nullptr);
      if (id != nullptr && graph.depth() > 0) ids_.Free(*id);
    }
  }

  void WriteValue(const Value& value, stored::Value& proto) {
    proto.set_id(ids_.Take(value.name()));
    value_ids_[value.id()] = &proto.id();
    if (proto.id() != value.name()) proto.set_name(value.name());
    if (value.declared_type() != nullptr) {
      encoder_.Write(*value.declared_type(), *proto.mutable_declared());
    }
    if (value.type() != OwnType(value)) {
      encoder_.Write(value.type(), *proto.mutable_inferred());
    }
    WriteMetadata(value.metadata(), *proto.mutable_metadata());
    if (value.contents() != nullptr) {
      WriteContents(*value.contents(), *proto.mutable_contents());
    }
    // Setting an empty string would allocate one.
    if (!value.foreign_fields().empty()) {
      proto.set_foreign(value.foreign_fields());
    }
    if (!value.is_constant()) return;
    const absl::StatusOr<Tensor> tensor = value.LoadConstant();
    if (!encoder_.Check(tensor.status())) return;
    if (!tensor->has_value()) encoder_.Fail("its loader gave no tensor");
    encoder_.Write(*tensor, *proto.mutable_constant());
  }

  void WriteContents(const InputContents& from, stored::InputContents& proto) {
    const auto write_range = [&](Dim least, Dim greatest, auto* range) {
      encoder_.Write(least, *range->mutable_least());
      encoder_.Write(greatest, *range->mutable_greatest());
    };
    if (from.constant.has_value()) {
      encoder_.Write(from.constant, *proto.mutable_constant());
    }
    for (const Dim dim : from.elements) {
      encoder_.Write(dim, *proto.add_elements());
    }
    write_range(from.least, from.greatest, proto.mutable_range());
    for (const auto& [least, greatest] : from.column_extremes) {
      write_range(least, greatest, proto.add_columns());
    }
  }

  void WriteIds(absl::Span<Value* const> values, Repeated<std::string>& ids) {
    for (const Value* value : values) {
      std::string& id = *ids.Add();
      if (value != nullptr) id = *value_ids_[value->id()];
    }
  }

  void WriteOp(const Op& op, stored::Node& proto) {
    proto.set_domain(op.domain);
    proto.set_op(op.name);
    if (!op.is_declared()) return;
    // "The newest" would mean another version to a later release.
    if (op.version != kNoVersion) opsets_.try_emplace(op.domain, op.version);
    const auto opset = opsets_.find(op.domain);
    if (opset != opsets_.end() && opset->second != op.version) {
      proto.set_version(op.version);
    }
    if (options_.carry_specs && specs_.insert(op.spec).second &&
        !IsBuiltin(op)) {
      WriteSpec(*op.spec, encoder_, *contents_.add_specs());
    }
  }

  void WriteNode(const Node& node, stored::Node& proto) {
    if (!node.given_name().empty()) proto.set_name(node.given_name());
    WriteOp(node.op(), proto);
    WriteIds(node.inputs(), *proto.mutable_inputs());
    WriteIds(node.outputs(), *proto.mutable_outputs());
    for (const int count : node.dynamic_input_counts()) {
      proto.add_dynamic_input_counts(count);
    }
    for (const int count : node.dynamic_output_counts()) {
      proto.add_dynamic_output_counts(count);
    }
    encoder_.Write(node.attrs(), *proto.mutable_attrs());
    for (const Node::Subgraph& subgraph : node.subgraphs()) {
      stored::Node::Subgraph& inner = *proto.add_subgraphs();
      inner.set_name(subgraph.name);
      WriteGraph(*subgraph.graph, *inner.mutable_graph());
    }
    if (const auto own = conditions_.extract(&node)) {
      for (const StoredCondition* each : own.mapped()) {
        WriteCondition(*each, *proto.add_conditions());
      }
    }
    if (node.location().known()) {
      proto.set_source_file(node.location().shown_file());
      proto.set_source_line(node.location().line);
    }
    WriteMetadata(node.metadata(), *proto.mutable_metadata());
    if (!node.foreign_fields().empty()) {
      proto.set_foreign(std::string(node.foreign_fields()));
    }
  }

  void WriteControlInputs(const Graph& graph, stored::Graph& proto) {
    HashMap<const Node*, int> positions;
    for (int i = 0; i < proto.nodes_size(); ++i) {
      for (const Node* first : graph.nodes()[i]->control_inputs()) {
        if (positions.empty()) {
          for (int k = 0; k < proto.nodes_size(); ++k) {
            positions[graph.nodes()[k].get()] = k;
          }
        }
        proto.mutable_nodes(i)->add_control_inputs(positions[first]);
      }
    }
  }

  void WriteCondition(const StoredCondition& from, stored::Condition& proto) {
    encoder_.Write(from.condition.left, *proto.mutable_left());
    proto.set_relation(encoder_.Enum(kRelations, from.condition.relation));
    encoder_.Write(from.condition.right, *proto.mutable_right());
    proto.set_rule(from.rule);
  }

  const SaveOptions& options_;
  Encoder encoder_;
  ArenaMessage<stored::Contents> message_;
  stored::Contents& contents_ = *message_;
  // Of the values that are in scope.
  Ids ids_;
  // By Value::id().
  std::vector<const std::string*> value_ids_;
  // Of the model or the function that is being written.
  std::map<std::string, int> opsets_;
  HashSet<const OpSpec*> specs_;
  // Those that are still to write.
  HashMap<const Node*, std::vector<const StoredCondition*>> conditions_;
};

}  // namespace

absl::Status WriteModel(const Graph& graph, const SaveOptions& options,
                        Packer packer) {
  return ModelWriter(options, packer).Write(graph);
}

}  // namespace opforge::native_format
