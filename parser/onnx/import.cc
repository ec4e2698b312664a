#include "parser/onnx/import.h"

#include <optional>
#include <vector>

#include "graph/ir/input_sizes.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "parser/onnx/constraints.h"
#include "parser/onnx/function_attrs.h"
#include "parser/onnx/graph_reader.h"
#include "parser/onnx/metadata.h"
#include "parser/onnx/names.h"
#include "parser/onnx/training_info.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

// A ModelProto.
struct ModelParts {
  int64_t ir_version = 0;
  std::optional<absl::string_view> graph;
  std::vector<absl::string_view> opsets;
  std::vector<absl::string_view> functions;
  std::vector<absl::string_view> foreign_fields;
  // Whole fields, like those above.
  std::vector<absl::string_view> training_infos;
  // An EntryProto, or empty.
  absl::string_view constraints;
};

absl::StatusOr<ModelParts> ScanModel(absl::string_view bytes) {
  if (bytes.size() > wire::kMaxMessageBytes) {
    return absl::DataLossError(
        "it is above Protobuf's limit of 2 GiB; larger models keep their "
        "weights in external data");
  }
  ModelParts parts;
  wire::FieldReader field(bytes);
  while (field.Next()) {
    switch (field.tag()) {
      case wire::BytesTag(ModelProto::kGraphFieldNumber):
        if (parts.graph) return absl::DataLossError("it holds two graphs");
        parts.graph = field.bytes();
        continue;
      case wire::BytesTag(ModelProto::kFunctionsFieldNumber):
        parts.functions.push_back(field.bytes());
        continue;
      case wire::BytesTag(kTrainingInfoField):
        parts.training_infos.push_back(field.whole());
        continue;
      case wire::BytesTag(ModelProto::kMetadataPropsFieldNumber):
        if (wire::LastBytes(field.bytes(), EntryProto::kKeyFieldNumber) !=
            kConstraintsKey) {
          break;
        }
        parts.constraints = field.bytes();
        continue;
      case wire::VarintTag(ModelProto::kIrVersionFieldNumber):
        parts.ir_version = field.integer();
        break;
      case wire::BytesTag(ModelProto::kOpsetImportFieldNumber):
        parts.opsets.push_back(field.bytes());
        break;
      default:
        break;
    }
    parts.foreign_fields.push_back(field.whole());
  }
  OPFORGE_RETURN_IF_ERROR(field.status());
  if (!parts.graph) {
    return absl::DataLossError(
        "it holds no graph, so it is cut off or of another format");
  }
  // Opsets came with IR version 3, and are written after the graph.
  if (parts.opsets.empty() && parts.ir_version != 1 && parts.ir_version != 2) {
    return absl::DataLossError("it lists no opset, so it may be cut off");
  }
  return parts;
}

absl::Status SetOpsets(const std::vector<absl::string_view>& opsets,
                       Graph& graph, const ImportContext& context) {
  OpsetProto opset;
  HashMap<std::string, int64_t> listed;
  for (const absl::string_view message : opsets) {
    OPFORGE_RETURN_IF_ERROR(wire::Parse(message, opset));
    const absl::string_view domain = ImportedDomain(opset.domain());
    if (opset.version() < 0 || opset.version() >= VersionRange::kOpen) {
      return Invalid("the opset of '", domain, "' is ", opset.version(),
                     ", which is no version");
    }
    const int64_t first =
        listed.try_emplace(std::string(domain), opset.version()).first->second;
    if (first != opset.version()) {
      // ONNX says the highest, but ONNX Runtime takes the last.
      context.Warn(absl::StrCat("'", domain, "' is listed at opset ", first,
                                " and then at ", opset.version(),
                                "; the last is used"));
    }
    graph.SetOpset(domain, static_cast<int>(opset.version()));
  }
  return absl::OkStatus();
}

void WarnOfNewerVersions(int64_t ir_version, const Graph& graph,
                         ImportContext& context) {
  if (ir_version > kNewestIrVersion) {
    context.types.AllowUnknownElements();
    context.Warn(absl::StrCat("the model has IR version ", ir_version,
                              ", and the newest known is ", kNewestIrVersion));
  }
  for (const auto& [domain, version] : graph.opsets()) {
    const std::optional<int> newest = graph.registry().NewestVersion(domain);
    if (!newest || version <= *newest) continue;
    context.Warn(absl::StrCat("the model uses opset ", version, " of '", domain,
                              "', and the newest known is ", *newest));
  }
}

absl::Status ImportFunction(absl::string_view message, Graph& graph,
                            ImportContext& context) {
  absl::string_view domain;
  absl::string_view stem;
  absl::string_view overload;
  std::vector<absl::string_view> opsets;
  for (wire::FieldReader field(message); field.Next();) {
    if (!field.has_bytes()) continue;
    const int number = field.number();
    if (number == FunctionProto::kDomainFieldNumber) domain = field.bytes();
    if (number == FunctionProto::kNameFieldNumber) stem = field.bytes();
    if (number == FunctionProto::kOverloadFieldNumber) overload = field.bytes();
    if (number == FunctionProto::kOpsetImportFieldNumber) {
      opsets.push_back(field.bytes());
    }
  }
  domain = ImportedDomain(domain);
  const std::string name = absl::StrCat(stem, OverloadSuffix(overload));
  if (graph.FindFunction(domain, name) != nullptr) {
    return Invalid("duplicate name: function '", domain, "::", name,
                   "' is defined twice");
  }
  Function& function = graph.AddFunction(std::string(domain), name);
  absl::Status status = SetOpsets(opsets, *function.body, context);
  if (status.ok()) {
    status =
        GraphReader(context, *function.body).ReadFunction(message, function);
  }
  if (status.ok()) return status;
  return WithContext(absl::StrCat("function '", name, "'"), status);
}

// Another tool may have edited the inputs, and left the metadata as it was.
void ReadConstraints(absl::string_view entry, Graph& graph,
                     const ImportContext& context) {
  const absl::Status status = AddConstraints(
      graph, wire::LastBytes(entry, EntryProto::kValueFieldNumber));
  if (status.ok()) return;
  context.Warn(absl::StrCat("the metadata '", kConstraintsKey,
                            "' is ignored: ", status.message()));
}

void NoteStateAsLoaded(const ModelParts& parts, const Graph& graph,
                       ModelLayout& layout) {
  layout.revision = graph.revision();
  layout.constraints_entry = parts.constraints;
  layout.constraints = StoredConstraints(graph);
  for (const StoredInfo& input : layout.graphs.front().inputs) {
    const Value& value = *input.value;
    layout.inputs.push_back(
        {value.declared_type() != nullptr ? value.declared_type()->shape
                                          : Shape(),
         value.loaded_constant() != nullptr ? *value.loaded_constant()
                                            : Tensor()});
  }
}

void KeepModelFields(const ModelParts& parts, ExternalFiles& files,
                     Graph& graph) {
  std::string fields;
  for (const absl::string_view field : parts.foreign_fields) {
    absl::StrAppend(&fields, field);
  }
  for (const absl::string_view field : parts.training_infos) {
    fields += WithTrainingDataInside(field, files);
  }
  std::string foreign;
  wire::AppendBytes(Foreign::kModelFieldNumber, fields, foreign);
  graph.set_foreign_fields(std::move(foreign));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Graph>> ImportModel(const ModelSource& source,
                                                   const LoadOptions& options,
                                                   ModelLayout* layout) {
  OPFORGE_ASSIGN_OR_RETURN(const ModelParts parts, ScanModel(source.bytes));
  auto graph = std::make_unique<Graph>(
      "", options.registry != nullptr ? *options.registry : Registry::Global());
  ImportContext context{source, options, layout,
                        TypeReader(graph->dim_table())};
  if (parts.opsets.empty()) graph->SetOpset(kOnnxDomain, 1);
  OPFORGE_RETURN_IF_ERROR(SetOpsets(parts.opsets, *graph, context));
  WarnOfNewerVersions(parts.ir_version, *graph, context);
  graph->set_lists_constants_as_inputs(parts.ir_version > 0 &&
                                       parts.ir_version < 4);
  if (context.in_place()) {
    for (const absl::string_view field : parts.training_infos) {
      OPFORGE_RETURN_IF_ERROR(
          NoteTrainingData(field, *source.external_files, *layout));
    }
  } else {
    KeepModelFields(parts, *source.external_files, *graph);
  }
  OPFORGE_RETURN_IF_ERROR(GraphReader(context, *graph).ReadGraph(*parts.graph));
  for (const absl::string_view function : parts.functions) {
    OPFORGE_RETURN_IF_ERROR(ImportFunction(function, *graph, context));
  }
  AddTwinAttributes(*graph);
  if (context.keeps_foreign()) LiftMetadata(*graph);
  if (!parts.constraints.empty()) {
    ReadConstraints(parts.constraints, *graph, context);
  }
  for (const absl::Status& absence : source.external_files->absences()) {
    context.Warn(
        absl::StrCat("external data is missing, so only its types are "
                     "known: ",
                     absence.message()));
  }
  if (layout != nullptr) NoteStateAsLoaded(parts, *graph, *layout);
  return graph;
}

}  // namespace opforge::onnx_format
