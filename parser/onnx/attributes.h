#ifndef OPFORGE_PARSER_ONNX_ATTRIBUTES_H_
#define OPFORGE_PARSER_ONNX_ATTRIBUTES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/specs/attr_value.h"
#include "parser/onnx/schema.pb.h"
#include "parser/onnx/tensors.h"
#include "parser/onnx/types.h"

namespace opforge::onnx_format {

// An AttributeProto, with its tensors, types and graphs still serialized. A
// single value is a list of one.
struct StoredAttribute {
  static absl::StatusOr<StoredAttribute> Read(absl::string_view message,
                                              ExternalFiles& files);

  bool holds_graphs() const {
    return kind == AttributeProto::GRAPH || kind == AttributeProto::GRAPHS;
  }
  // As ONNX types it. Not for graphs.
  absl::StatusOr<AttrValue> ToValue(TypeReader& type_reader) const;
  // An AttributeProto with all that ToValue() drops, or empty.
  std::string ForeignFields() const;

  absl::string_view name;
  absl::string_view reference;
  // An AttributeProto::Kind. Old files do not say, and it goes by the fields.
  int64_t kind = AttributeProto::UNDEFINED;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  // Strings, types or graphs.
  std::vector<absl::string_view> items;
  std::vector<StoredTensor> tensors;
  std::string other_fields;
};

// Unimplemented.
absl::Status GraphAsFunctionAttribute(absl::string_view name);

// ONNX has fewer kinds of attribute than specs do. Gives `value` as `kind` if
// that is how ONNX stores one, and otherwise as it is, for verification to
// report.
AttrValue ToSpecKind(const AttrValue& value, AttrKind kind);

// Whether ONNX stores it as another kind.
bool IsStoredAsOtherKind(AttrKind kind);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_ATTRIBUTES_H_
