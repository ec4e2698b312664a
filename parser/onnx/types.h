#ifndef OPFORGE_PARSER_ONNX_TYPES_H_
#define OPFORGE_PARSER_ONNX_TYPES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/tensors/value_type.h"
#include "parser/onnx/schema.pb.h"
#include "parser/protobuf/arena_message.h"

namespace opforge::onnx_format {

// 0 is DT_UNDEFINED.
std::optional<DataType> TypeFromNumber(int64_t number);
// Fails on a type that ONNX lacks.
absl::StatusOr<int> NumberOfType(DataType type);
// Names the numbers that are allowed.
absl::Status UnknownTypeNumber(int64_t number);

// Reads serialized TypeProtos, which outlive it.
class TypeReader {
 public:
  explicit TypeReader(DimTable& dims) : dims_(dims) {}

  // For a newer IR version, whose element types may be valid.
  void AllowUnknownElements() { allow_unknown_elements_ = true; }
  // Takes the labels of an input's axes for names, even one such as "past + 1".
  // A label elsewhere may then be an expression over those names.
  absl::Status NoteInputSymbols(absl::string_view type);

  absl::StatusOr<ValueType> Read(absl::string_view type);

 private:
  absl::StatusOr<ValueType> Convert(TypeProto& proto);
  absl::StatusOr<Dim> ConvertDim(const DimProto& proto);
  Dim ConvertParam(const std::string& text);

  DimTable& dims_;
  bool allow_unknown_elements_ = false;
  ArenaMessage<TypeProto> scratch_;
  HashSet<std::string> input_symbols_;
  HashMap<absl::string_view, ValueType> seen_;
};

// Writes what `type` knows over `proto`, and keeps the rest. Fails on an
// element type that ONNX lacks.
absl::Status MergeType(const ValueType& type, TypeProto& proto);

// Takes out of `proto` the rank or the dims that `shape` leaves unknown. After
// an edit of the declared type, they may no longer hold.
void ClearWhatIsUnknown(const Shape& shape, TypeProto& proto);

void SetDim(Dim dim, DimProto& proto);

// Of the tensor that `proto` is, or wraps. Null if there is none.
TensorTypeProto* InnerTensor(TypeProto& proto);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_TYPES_H_
