#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/input_contents.h"
#include "graph/registry.h"
#include "parser/files/output_file.h"
#include "parser/models/model_reader.h"
#include "parser/native/container.h"
#include "parser/native/decoder.h"
#include "parser/native/specs.h"
#include "parser/onnx/metadata.h"
#include "parser/protobuf/arena_message.h"

namespace opforge::native_format {
namespace {

// A graph only points at its source files' names and at its registry. So each
// distinct one lives as long as the process.
class Lasting {
 public:
  static Lasting& Get() {
    static auto* const lasting = new Lasting;
    return *lasting;
  }

  const char* FileName(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    return file_names_.insert(name).first->c_str();
  }

  // A layer of `specs` above Registry::Global(). `key` stands for them.
  const Registry& Layer(const std::string& key, std::vector<OpSpec> specs) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Registry>& layer = layers_[key];
    if (layer != nullptr) return *layer;
    auto made = std::make_unique<Registry>(&Registry::Global());
    for (OpSpec& spec : specs) made->Declare(std::move(spec), SourceLocation());
    return *(layer = std::move(made));
  }

 private:
  std::mutex mutex_;
  std::unordered_set<std::string> file_names_;
  HashMap<std::string, std::unique_ptr<Registry>> layers_;
};

// A file never redeclares an op, since kernels rely on their declarations.
const Registry& RegistryFor(const Repeated<stored::Spec>& carried,
                            Decoder& decoder) {
  const Registry& global = Registry::Global();
  if (carried.empty()) return global;
  const std::vector<Registry::OpName> names = global.ListOps();
  HashSet<std::pair<absl::string_view, absl::string_view>> known;
  for (const Registry::OpName& op : names) known.insert({op.domain, op.name});
  std::vector<OpSpec> specs;
  // Written anew, since the file may have a large default outside its spec.
  std::string key;
  Packer packer(/*is_text=*/false, [&](absl::string_view bytes) {
    absl::StrAppend(&key, bytes);
    return absl::OkStatus();
  });
  Encoder encoder(packer);
  ArenaMessage<stored::Contents> message;
  stored::Contents& contents = *message;
  for (const stored::Spec& proto : carried) {
    if (!known.insert({proto.domain(), proto.name()}).second) continue;
    specs.push_back(ReadSpec(proto, decoder));
    WriteSpec(specs.back(), encoder, *contents.add_specs());
  }
  decoder.Check(encoder.Finish(contents));
  if (specs.empty() || !decoder.ok()) return global;
  return Lasting::Get().Layer(key, std::move(specs));
}

Metadata ReadMetadata(const Repeated<stored::MetadataEntry>& protos) {
  std::vector<Metadata::Entry> entries;
  for (const stored::MetadataEntry& proto : protos) {
    entries.push_back({proto.key(), proto.text()});
  }
  return Metadata(std::move(entries));
}

class ContentsReader {
 public:
  ContentsReader(absl::string_view data, bool in_place)
      : decoder_(data), in_place_(in_place) {}

  absl::StatusOr<std::unique_ptr<Graph>> Read(const stored::Contents& contents,
                                              const LoadOptions& options) {
    auto graph = std::make_unique<Graph>(
        "", options.registry != nullptr
                ? *options.registry
                : RegistryFor(contents.specs(), decoder_));
    decoder_.DefineDims(contents.dims(), graph->dim_table());
    // Before the graph has opsets, which their bodies would start with.
    for (const stored::Function& proto : contents.functions()) {
      decoder_.Within("function", proto.name(),
                      [&] { AddFunction(proto, *graph); });
    }
    if (decoder_.ok()) ReadTopGraph(contents.graph(), *graph);
    for (int i = 0; i < contents.functions_size(); ++i) {
      decoder_.Within("function", contents.functions(i).name(), [&] {
        ReadTopGraph(contents.functions(i).body(),
                     *graph->functions()[i]->body);
      });
    }
    ReadConditions(contents.conditions(), nullptr);
    for (const stored::Condition& proto : contents.constraints()) {
      graph->dim_table().constraints().push_back(ReadCondition(proto));
    }
    OPFORGE_RETURN_IF_ERROR(decoder_.status());
    if (options.conditions != nullptr) {
      *options.conditions = std::move(conditions_);
    }
    return graph;
  }

 private:
  void AddFunction(const stored::Function& proto, Graph& graph) {
    if (graph.FindFunction(proto.domain(), proto.name()) != nullptr) {
      return decoder_.Fail("duplicate name: it is defined twice");
    }
    graph.AddFunction(proto.domain(), proto.name()).attrs =
        decoder_.Read(proto.attrs());
  }

  void ReadTopGraph(const stored::Graph& proto, Graph& graph) {
    for (const stored::Graph::Opset& opset : proto.opsets()) {
      if (opset.version() < 0 || opset.version() == VersionRange::kOpen) {
        return decoder_.Fail("the opset of '", opset.domain(), "' is ",
                             opset.version(), ", which is no version");
      }
      graph.SetOpset(opset.domain(), opset.version());
    }
    ReadGraph(proto, graph);
    values_.clear();
  }

  void ReadGraph(const stored::Graph& proto, Graph& graph) {
    if (!decoder_.CheckDepth(graph)) return;
    graph.set_name(proto.name());
    graph.set_lists_constants_as_inputs(proto.lists_constants_as_inputs());
    graph.set_foreign_fields(proto.foreign());
    graph.metadata() = ReadMetadata(proto.metadata());
    values_.reserve(values_.size() + proto.values_size());
    for (const stored::Value& value : proto.values()) {
      decoder_.Within("value", value.id(), [&] { AddValue(value, graph); });
    }
    decoder_.Within("the inputs of graph", graph.name(),
                    [&] { MarkInputs(proto, graph); });
    for (const stored::Node& node : proto.nodes()) {
      decoder_.Within("node", node.name().empty() ? node.op() : node.name(),
                      [&] { AddNode(node, graph); });
    }
    decoder_.Within("the outputs of graph", graph.name(), [&] {
      for (const std::string& id : proto.outputs()) {
        if (Value* output = Find(id)) graph.AddOutput(output);
      }
    });
    if (!decoder_.ok()) return;
    AddControlInputs(proto, graph);
    for (int i = 0; i < proto.values_size(); ++i) {
      const stored::Value& value = proto.values(i);
      if (graph.depth() > 0) values_.erase(value.id());
      if (!value.has_inferred()) continue;
      decoder_.Within("value", value.id(), [&] {
        graph.values()[i]->set_type(decoder_.Read(value.inferred()));
      });
    }
  }

  void AddValue(const stored::Value& proto, Graph& graph) {
    if (proto.id().empty()) return decoder_.Fail("it has no id");
    Value& value = *graph.AddValue(proto.id());
    if (!values_.try_emplace(proto.id(), &value).second) {
      return decoder_.Fail("duplicate name: it is listed twice");
    }
    if (proto.has_name()) value.set_name(proto.name());
    if (proto.has_declared())
      value.DeclareType(decoder_.Read(proto.declared()));
    if (proto.has_constant()) {
      decoder_.ReadConstant(proto.constant(), in_place_, value);
    }
    value.set_foreign_fields(proto.foreign());
    value.metadata() = ReadMetadata(proto.metadata());
    if (proto.has_contents()) {
      value.DeclareContents(ReadInputContents(proto.contents()));
    }
  }

  std::unique_ptr<InputContents> ReadInputContents(
      const stored::InputContents& proto) {
    auto contents = std::make_unique<InputContents>();
    if (proto.has_constant()) {
      contents->constant = decoder_.Read(proto.constant());
    }
    for (const stored::Dim& element : proto.elements()) {
      contents->elements.push_back(decoder_.Read(element));
    }
    contents->least = decoder_.Read(proto.range().least());
    contents->greatest = decoder_.Read(proto.range().greatest());
    for (const stored::InputContents::Range& column : proto.columns()) {
      contents->column_extremes.emplace_back(decoder_.Read(column.least()),
                                             decoder_.Read(column.greatest()));
    }
    return contents;
  }

  // Null after a fault.
  Value* Find(const std::string& id) {
    const auto found = values_.find(id);
    if (found != values_.end()) return found->second;
    decoder_.Fail("no value in scope has the id '", id, "'");
    return nullptr;
  }

  // One that `graph` may define, or null after a fault.
  Value* FindOwn(const std::string& id, const Graph& graph) {
    Value* value = Find(id);
    if (value == nullptr || &value->graph() == &graph) return value;
    decoder_.Fail("value '", id, "' belongs to an outer graph");
    return nullptr;
  }

  void MarkInputs(const stored::Graph& proto, Graph& graph) {
    for (const std::string& id : proto.inputs()) {
      Value* input = FindOwn(id, graph);
      if (input == nullptr) return;
      if (input->is_input()) return decoder_.FailAsDefinedTwice(*input);
      graph.MarkInput(input);
    }
  }

  const Op& FindOp(const stored::Node& proto, Graph& graph) {
    if (proto.has_version()) {
      const absl::StatusOr<const Op*> op =
          graph.registry().Find(proto.domain(), proto.op(), proto.version());
      if (op.ok()) return **op;
    }
    const Op& op = graph.FindOp(proto.domain(), proto.op());
    if (proto.has_version() && op.is_declared()) {
      decoder_.Fail("its op has no version ", proto.version());
    }
    return op;
  }

  void AddNode(const stored::Node& proto, Graph& graph) {
    if (proto.op().empty()) return decoder_.Fail("it has no op");
    absl::InlinedVector<Value*, 8> inputs;
    for (const std::string& id : proto.inputs()) {
      inputs.push_back(id.empty() ? nullptr : Find(id));
    }
    SourceLocation location;
    if (proto.has_source_file()) {
      location = {Lasting::Get().FileName(proto.source_file()),
                  proto.source_line()};
    }
    const absl::InlinedVector<Value*, 8> no_outputs(proto.outputs_size());
    Node& node = *graph.AddNode(FindOp(proto, graph), inputs, no_outputs,
                                proto.name(), location);
    SetOutputs(proto, node);
    SetDynamicCounts(proto, node);
    SetAttributes(proto, node);
    node.set_foreign_fields(proto.foreign());
    node.metadata() = ReadMetadata(proto.metadata());
    for (const stored::Node::Subgraph& subgraph : proto.subgraphs()) {
      if (!decoder_.ok()) return;
      ReadGraph(subgraph.graph(), node.AddSubgraph(subgraph.name()));
    }
    ReadConditions(proto.conditions(), &node);
  }

  void SetOutputs(const stored::Node& proto, Node& node) {
    for (int i = 0; i < proto.outputs_size(); ++i) {
      if (proto.outputs(i).empty()) continue;
      Value* output = FindOwn(proto.outputs(i), node.graph());
      if (output == nullptr) return;
      if (output->is_defined()) return decoder_.FailAsDefinedTwice(*output);
      node.SetOutput(i, output);
    }
  }

  void SetDynamicCounts(const stored::Node& proto, Node& node) {
    const auto& inputs = proto.dynamic_input_counts();
    const auto& outputs = proto.dynamic_output_counts();
    if (inputs.empty() && outputs.empty()) return;
    node.SetDynamicCounts({inputs.begin(), inputs.end()},
                          {outputs.begin(), outputs.end()});
    decoder_.CheckDynamicCounts(node);
  }

  void SetAttributes(const stored::Node& proto, Node& node) {
    for (Attribute& attr : decoder_.Read(proto.attrs())) {
      const size_t before = node.attrs().size();
      node.SetAttr(attr.name, std::move(attr.value));
      if (node.attrs().size() > before) continue;
      decoder_.Fail("duplicate name: attribute '", attr.name,
                    "' is given twice");
    }
  }

  void AddControlInputs(const stored::Graph& proto, Graph& graph) {
    for (int i = 0; i < proto.nodes_size(); ++i) {
      Node& node = *graph.nodes()[i];
      for (const int position : proto.nodes(i).control_inputs()) {
        if (position < 0 || position >= proto.nodes_size()) {
          return decoder_.Fail(node.Describe(), " has control input ", position,
                               ", but its graph has ", proto.nodes_size(),
                               " node(s)");
        }
        node.AddControlInput(graph.nodes()[position].get());
      }
    }
  }

  Condition ReadCondition(const stored::Condition& proto) {
    return {decoder_.Enum(kRelations, proto.relation()),
            decoder_.Read(proto.left()), decoder_.Read(proto.right())};
  }

  void ReadConditions(const Repeated<stored::Condition>& protos,
                      const Node* node) {
    for (const stored::Condition& proto : protos) {
      conditions_.push_back({ReadCondition(proto), node, proto.rule()});
    }
  }

  Decoder decoder_;
  bool in_place_;
  // Those in scope, by id.
  HashMap<absl::string_view, Value*> values_;
  std::vector<StoredCondition> conditions_;
};

template <bool kInPlace>
absl::StatusOr<std::unique_ptr<Graph>> ReadModel(absl::string_view bytes,
                                                 const LoadOptions& options) {
  ArenaMessage<stored::Contents> message;
  stored::Contents& contents = *message;
  OPFORGE_ASSIGN_OR_RETURN(const absl::string_view data,
                           Unpack(bytes, contents));
  if (!contents.has_graph()) {
    return absl::DataLossError("it holds no graph, only specs");
  }
  OPFORGE_ASSIGN_OR_RETURN(
      std::unique_ptr<Graph> graph,
      ContentsReader(data, kInPlace).Read(contents, options));
  if (VersionOf(bytes) == 1) onnx_format::LiftMetadata(*graph);
  return graph;
}

[[maybe_unused]] const bool kReadsBinary =
    RegisterModelReader({.noun = kNativeModelContents,
                         .recognizes = IsBinary,
                         .read = ReadModel<false>,
                         .view = ReadModel<true>,
                         .saved_as = ModelFormat::kNative});
[[maybe_unused]] const bool kReadsText =
    RegisterModelReader({.noun = kNativeModelContents,
                         .recognizes = IsText,
                         .read = ReadModel<false>,
                         .saved_as = ModelFormat::kNativeText});

}  // namespace
}  // namespace opforge::native_format
