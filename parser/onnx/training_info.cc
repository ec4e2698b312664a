#include "parser/onnx/training_info.h"

#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "graph/status.h"
#include "parser/onnx/external_references.h"
#include "parser/onnx/schema.pb.h"
#include "parser/onnx/tensors.h"
#include "parser/protobuf/splice.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {

std::string WithTrainingDataInside(absl::string_view field,
                                   ExternalFiles& files) {
  // Half of a message is left for the rest of the model.
  uint64_t room = wire::kMaxMessageBytes / 2;
  wire::Splice splice(nullptr);
  for (const ExternalReference& each : FindExternalReferences(field)) {
    const auto tensor = StoredTensor::Dense(each.message, files);
    if (!tensor.ok() || tensor->external->size > room) continue;
    std::string elements(tensor->external->size, '\0');
    if (!tensor->external->Read(0, elements.size(), elements.data()).ok()) {
      continue;
    }
    room -= elements.size();
    std::string message = wire::ReplaceField(
        wire::ReplaceField(each.message, TensorProto::kExternalDataFieldNumber,
                           ""),
        TensorProto::kDataLocationFieldNumber, "");
    wire::AppendBytes(TensorProto::kRawDataFieldNumber, elements, message);
    splice.Replace(each.message, std::move(message));
  }
  return absl::StrJoin(splice.Apply(field), "");
}

absl::Status NoteTrainingData(absl::string_view field, ExternalFiles& files,
                              ModelLayout& layout) {
  for (const ExternalReference& each : FindExternalReferences(field)) {
    const auto tensor = StoredTensor::Dense(each.message, files);
    if (!tensor.ok()) return WithContext("training_info", tensor.status());
    layout.external_tensors.push_back({each.message, *tensor->external});
  }
  return absl::OkStatus();
}

absl::Status CheckTrainingDataIsInside(const Graph& graph) {
  const std::vector<ExternalReference> left = FindExternalReferences(
      wire::LastBytes(graph.foreign_fields(), Foreign::kModelFieldNumber));
  if (left.empty()) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat(
      "the model's training_info would lose its external data '",
      left[0].location, "', which could not be read or is above 1 GiB"));
}

}  // namespace opforge::onnx_format
