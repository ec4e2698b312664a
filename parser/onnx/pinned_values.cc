#include "parser/onnx/pinned_values.h"

#include "absl/functional/function_ref.h"
#include "graph/base/hash_table.h"
#include "parser/onnx/schema.pb.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

// Views of foreign fields and attributes.
using NameSet = HashSet<absl::string_view>;

// ONNX's numbers for the fields that our schema leaves out.
constexpr int kTrainingInfoOfModel = 20;
constexpr int kInitializationOfTraining = 1;
constexpr int kAlgorithmOfTraining = 2;
constexpr int kInitializationBindingOfTraining = 3;
constexpr int kUpdateBindingOfTraining = 4;
constexpr int kAnnotationOfGraph = 14;
constexpr int kTensorOfAnnotation = 1;
constexpr int kParametersOfAnnotation = 2;
constexpr int kDeviceConfigurationOfNode = 10;
constexpr int kShardingOfConfiguration = 2;
constexpr int kTensorOfSharding = 1;

// Visits each field that the numbers in `path` lead to, from `message` inward.
void ForEachFieldAt(absl::string_view message, absl::Span<const int> path,
                    absl::FunctionRef<void(absl::string_view)> visit) {
  if (path.empty()) return visit(message);
  for (wire::FieldReader field(message); field.Next();) {
    if (field.tag() == wire::BytesTag(path.front())) {
      ForEachFieldAt(field.bytes(), path.subspan(1), visit);
    }
  }
}

void AddNamesAt(absl::string_view message, absl::Span<const int> path,
                NameSet& names) {
  ForEachFieldAt(message, path,
                 [&](absl::string_view name) { names.insert(name); });
}

// A training graph may read any value of the model's own graph.
void AddNamesReadBy(absl::string_view graph, int depth, NameSet& names) {
  if (depth > kMaxNesting) return;
  constexpr int kNode = GraphProto::kNodeFieldNumber;
  AddNamesAt(graph, {kNode, NodeProto::kInputFieldNumber}, names);
  AddNamesAt(graph,
             {GraphProto::kOutputFieldNumber, ValueInfoProto::kNameFieldNumber},
             names);
  for (const int held :
       {AttributeProto::kGFieldNumber, AttributeProto::kGraphsFieldNumber}) {
    ForEachFieldAt(graph, {kNode, NodeProto::kAttributeFieldNumber, held},
                   [&](absl::string_view inner) {
                     AddNamesReadBy(inner, depth + 1, names);
                   });
  }
}

void AddTrainedNames(absl::string_view training, NameSet& names) {
  for (const int step : {kInitializationOfTraining, kAlgorithmOfTraining}) {
    ForEachFieldAt(training, {step}, [&](absl::string_view graph) {
      AddNamesReadBy(graph, 0, names);
    });
  }
  for (const int binding :
       {kInitializationBindingOfTraining, kUpdateBindingOfTraining}) {
    AddNamesAt(training, {binding, EntryProto::kKeyFieldNumber}, names);
    AddNamesAt(training, {binding, EntryProto::kValueFieldNumber}, names);
  }
}

// A Gradient node names the values that it differentiates.
void AddDifferentiatedNames(const Node& gradient, NameSet& names) {
  names.insert(gradient.attr_or_empty("y").AsString());
  for (const char* list : {"xs", "zs"}) {
    for (const std::string& name :
         gradient.attr_or_empty(list).AsListString()) {
      names.insert(name);
    }
  }
}

// A subgraph may name the values of the graphs around it, so it adds to `names`
// before they are looked up.
void PinNamedValuesIn(Graph& graph, NameSet& names) {
  ForEachFieldAt(
      graph.foreign_fields(), {Foreign::kGraphFieldNumber, kAnnotationOfGraph},
      [&](absl::string_view annotation) {
        AddNamesAt(annotation, {kTensorOfAnnotation}, names);
        AddNamesAt(annotation,
                   {kParametersOfAnnotation, EntryProto::kValueFieldNumber},
                   names);
      });
  for (const auto& node : graph.nodes()) {
    if (!node->foreign_fields().empty()) {
      AddNamesAt(node->foreign_fields(),
                 {Foreign::kNodeFieldNumber, kDeviceConfigurationOfNode,
                  kShardingOfConfiguration, kTensorOfSharding},
                 names);
    }
    if (const Op& op = node->op(); absl::string_view(op.name) == "Gradient" &&
                                   op.domain == "ai.onnx.preview.training") {
      AddDifferentiatedNames(*node, names);
    }
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      PinNamedValuesIn(*subgraph.graph, names);
    }
  }
  if (names.empty()) return;
  for (const auto& value : graph.values()) {
    if (names.contains(value->name())) value->Pin();
  }
}

}  // namespace

void PinNamedValues(Graph& graph) {
  NameSet names;
  ForEachFieldAt(
      graph.foreign_fields(),
      {Foreign::kModelFieldNumber, kTrainingInfoOfModel},
      [&](absl::string_view training) { AddTrainedNames(training, names); });
  PinNamedValuesIn(graph, names);
}

}  // namespace opforge::onnx_format
