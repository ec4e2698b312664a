#include "parser/onnx/external_references.h"

#include <array>
#include <cstdint>
#include <utility>

#include "parser/onnx/names.h"
#include "parser/onnx/schema.pb.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

enum class Part : uint8_t {
  kModel,
  kTraining,
  kFunction,
  kGraph,
  kNode,
  kAttribute,
  kSparse,
  kTensor
};

struct Nesting {
  Part outer;
  int field;
  Part inner;
};

// Every field that can lead to a tensor.
constexpr auto kNestings = std::to_array<Nesting>({
    {Part::kModel, ModelProto::kGraphFieldNumber, Part::kGraph},
    {Part::kModel, ModelProto::kFunctionsFieldNumber, Part::kFunction},
    {Part::kModel, kTrainingInfoField, Part::kTraining},
    {Part::kTraining, /*initialization*/ 1, Part::kGraph},
    {Part::kTraining, /*algorithm*/ 2, Part::kGraph},
    {Part::kFunction, FunctionProto::kNodeFieldNumber, Part::kNode},
    {Part::kFunction, FunctionProto::kAttributeProtoFieldNumber,
     Part::kAttribute},
    {Part::kGraph, GraphProto::kNodeFieldNumber, Part::kNode},
    {Part::kGraph, GraphProto::kInitializerFieldNumber, Part::kTensor},
    {Part::kGraph, GraphProto::kSparseInitializerFieldNumber, Part::kSparse},
    {Part::kNode, NodeProto::kAttributeFieldNumber, Part::kAttribute},
    {Part::kAttribute, AttributeProto::kTFieldNumber, Part::kTensor},
    {Part::kAttribute, AttributeProto::kTensorsFieldNumber, Part::kTensor},
    {Part::kAttribute, AttributeProto::kGFieldNumber, Part::kGraph},
    {Part::kAttribute, AttributeProto::kGraphsFieldNumber, Part::kGraph},
    {Part::kAttribute, AttributeProto::kSparseTensorFieldNumber, Part::kSparse},
    {Part::kAttribute, AttributeProto::kSparseTensorsFieldNumber,
     Part::kSparse},
    {Part::kSparse, SparseTensorProto::kValuesFieldNumber, Part::kTensor},
    {Part::kSparse, SparseTensorProto::kIndicesFieldNumber, Part::kTensor},
});

// Empty for a tensor that holds its own elements.
absl::string_view LocationOf(absl::string_view tensor) {
  absl::string_view location;
  bool is_external = false;
  for (wire::FieldReader field(tensor); field.Next();) {
    if (field.tag() == wire::VarintTag(TensorProto::kDataLocationFieldNumber)) {
      is_external = field.integer() == TensorProto::EXTERNAL;
    } else if (field.tag() ==
                   wire::BytesTag(TensorProto::kExternalDataFieldNumber) &&
               wire::LastBytes(field.bytes(), EntryProto::kKeyFieldNumber) ==
                   "location") {
      location = wire::LastBytes(field.bytes(), EntryProto::kValueFieldNumber);
    }
  }
  return is_external ? location : "";
}

}  // namespace

std::vector<ExternalReference> FindExternalReferences(absl::string_view model) {
  std::vector<ExternalReference> found;
  if (model.size() > wire::kMaxMessageBytes) return found;
  std::vector<std::pair<Part, absl::string_view>> queue = {
      {Part::kModel, model}};
  for (size_t next = 0; next < queue.size(); ++next) {
    const auto [part, message] = queue[next];
    if (part == Part::kTensor) {
      const absl::string_view location = LocationOf(message);
      if (!location.empty()) found.push_back({message, location});
      continue;
    }
    for (wire::FieldReader field(message); field.Next();) {
      for (const Nesting& nesting : kNestings) {
        if (nesting.outer == part &&
            field.tag() == wire::BytesTag(nesting.field)) {
          queue.emplace_back(nesting.inner, field.bytes());
        }
      }
    }
  }
  return found;
}

}  // namespace opforge::onnx_format
