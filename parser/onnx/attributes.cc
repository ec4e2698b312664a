#include "parser/onnx/attributes.h"

#include "graph/status.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

using Attr = AttributeProto;

Attr::Kind KindOfField(int number) {
  switch (number) {
    case Attr::kFFieldNumber:
      return Attr::FLOAT;
    case Attr::kIFieldNumber:
      return Attr::INT;
    case Attr::kSFieldNumber:
      return Attr::STRING;
    case Attr::kTFieldNumber:
      return Attr::TENSOR;
    case Attr::kGFieldNumber:
      return Attr::GRAPH;
    case Attr::kTpFieldNumber:
      return Attr::TYPE;
    case Attr::kSparseTensorFieldNumber:
      return Attr::SPARSE_TENSOR;
    case Attr::kFloatsFieldNumber:
      return Attr::FLOATS;
    case Attr::kIntsFieldNumber:
      return Attr::INTS;
    case Attr::kStringsFieldNumber:
      return Attr::STRINGS;
    case Attr::kTensorsFieldNumber:
      return Attr::TENSORS;
    case Attr::kGraphsFieldNumber:
      return Attr::GRAPHS;
    case Attr::kTypeProtosFieldNumber:
      return Attr::TYPES;
    case Attr::kSparseTensorsFieldNumber:
      return Attr::SPARSE_TENSORS;
    default:
      return Attr::UNDEFINED;
  }
}

absl::Status ReadAttributeHead(absl::string_view message,
                               StoredAttribute& attr) {
  Attr::Kind kind_by_fields = Attr::UNDEFINED;
  wire::FieldReader field(message);
  while (field.Next()) {
    if (field.tag() == wire::BytesTag(Attr::kNameFieldNumber)) {
      attr.name = field.bytes();
    } else if (field.tag() == wire::BytesTag(Attr::kRefAttrNameFieldNumber)) {
      attr.reference = field.bytes();
    } else if (field.tag() == wire::VarintTag(Attr::kTypeFieldNumber)) {
      attr.kind = field.integer();
    } else if (const Attr::Kind kind = KindOfField(field.number());
               kind != Attr::UNDEFINED) {
      kind_by_fields = kind;
    } else {
      absl::StrAppend(&attr.other_fields, field.whole());
    }
  }
  if (attr.kind == Attr::UNDEFINED) attr.kind = kind_by_fields;
  return field.status();
}

absl::Status ReadAttributeItem(const wire::FieldReader& field,
                               ExternalFiles& files, StoredAttribute& attr) {
  if (attr.kind == Attr::INT || attr.kind == Attr::INTS) {
    return field.AppendTo(attr.ints);
  }
  if (attr.kind == Attr::FLOAT || attr.kind == Attr::FLOATS) {
    return field.AppendTo(attr.floats);
  }
  if (!field.has_bytes()) return wire::Damaged();
  if (attr.kind == Attr::TENSOR || attr.kind == Attr::TENSORS) {
    OPFORGE_ASSIGN_OR_RETURN(attr.tensors.emplace_back(),
                             StoredTensor::Dense(field.bytes(), files));
  } else if (attr.kind == Attr::SPARSE_TENSOR ||
             attr.kind == Attr::SPARSE_TENSORS) {
    OPFORGE_ASSIGN_OR_RETURN(attr.tensors.emplace_back(),
                             StoredTensor::Sparse(field.bytes(), files));
  } else {
    attr.items.push_back(field.bytes());
  }
  return absl::OkStatus();
}

// Writers that follow proto3 leave out a zero or an empty string.
template <typename T>
T LastOrZero(const std::vector<T>& values) {
  return values.empty() ? T() : values.back();
}

absl::StatusOr<AttrValue> LoadTensorList(
    const std::vector<StoredTensor>& stored) {
  std::vector<Tensor> tensors;
  for (const StoredTensor& tensor : stored) {
    OPFORGE_ASSIGN_OR_RETURN(tensors.emplace_back(), tensor.Load());
  }
  return AttrValue::OfListTensor(tensors);
}

AttrValue IntsToSpecKind(const AttrValue& value, AttrKind kind) {
  const std::vector<int64_t>& ints = value.AsListInt();
  if (kind == AttrKind::kListBool) {
    return AttrValue::OfListBool({ints.begin(), ints.end()});
  }
  if (kind != AttrKind::kListType) return value;
  std::vector<DataType> types;
  for (const int64_t number : ints) {
    const std::optional<DataType> type = TypeFromNumber(number);
    if (!type) return value;
    types.push_back(*type);
  }
  return AttrValue::OfListType(types);
}

AttrValue TensorsToIntLists(const AttrValue& value) {
  std::vector<std::vector<int64_t>> lists;
  for (const Tensor& tensor : value.AsListTensor()) {
    if (tensor.dtype() != DT_INT64 || tensor.rank() != 1) return value;
    const absl::Span<const int64_t> ints = tensor.elements<int64_t>();
    lists.emplace_back(ints.begin(), ints.end());
  }
  return AttrValue::OfListListInt(lists);
}

bool IsEmptyList(const AttrValue& value) {
  switch (value.kind()) {
    case AttrKind::kListInt:
      return value.AsListInt().empty();
    case AttrKind::kListFloat:
      return value.AsListFloat().empty();
    case AttrKind::kListString:
      return value.AsListString().empty();
    case AttrKind::kListTensor:
      return value.AsListTensor().empty();
    default:
      return false;
  }
}

// An empty list has no element to tell its kind by, so writers guess.
AttrValue EmptyListToSpecKind(const AttrValue& value, AttrKind kind) {
  switch (kind) {
    case AttrKind::kListInt:
      return AttrValue::OfListInt({});
    case AttrKind::kListFloat:
      return AttrValue::OfListFloat({});
    case AttrKind::kListBool:
      return AttrValue::OfListBool({});
    case AttrKind::kListString:
      return AttrValue::OfListString({});
    case AttrKind::kListType:
      return AttrValue::OfListType({});
    case AttrKind::kListTensor:
      return AttrValue::OfListTensor({});
    case AttrKind::kListListInt:
      return AttrValue::OfListListInt({});
    case AttrKind::kListNamedAttrs:
      return AttrValue::OfListNamedAttrs({});
    default:
      return value;
  }
}

}  // namespace

absl::StatusOr<StoredAttribute> StoredAttribute::Read(absl::string_view message,
                                                      ExternalFiles& files) {
  StoredAttribute attr;
  OPFORGE_RETURN_IF_ERROR(ReadAttributeHead(message, attr));
  if (attr.kind == Attr::UNDEFINED) return attr;
  for (wire::FieldReader field(message); field.Next();) {
    if (KindOfField(field.number()) != attr.kind) continue;
    const absl::Status status = ReadAttributeItem(field, files, attr);
    if (!status.ok()) {
      return WithContext(absl::StrCat("attribute '", attr.name, "'"), status);
    }
  }
  const bool is_one_message =
      attr.kind == Attr::TENSOR || attr.kind == Attr::SPARSE_TENSOR ||
      attr.kind == Attr::GRAPH || attr.kind == Attr::TYPE;
  if (is_one_message && attr.items.size() + attr.tensors.size() > 1) {
    return wire::InParts(absl::StrCat("attribute '", attr.name, "'"));
  }
  return attr;
}

absl::Status GraphAsFunctionAttribute(absl::string_view name) {
  return absl::UnimplementedError(
      absl::StrCat("attribute '", name,
                   "' of a function is a graph, which is not supported; inline "
                   "the function"));
}

absl::StatusOr<AttrValue> StoredAttribute::ToValue(
    TypeReader& type_reader) const {
  if (!reference.empty()) return AttrValue::OfReference(reference);
  switch (kind) {
    case Attr::INT:
      return AttrValue::OfInt(LastOrZero(ints));
    case Attr::FLOAT:
      return AttrValue::OfFloat(LastOrZero(floats));
    case Attr::STRING:
      return AttrValue::OfString(LastOrZero(items));
    case Attr::UNDEFINED:  // With no field at all, it is an empty list.
    case Attr::INTS:
      return AttrValue::OfListInt(ints);
    case Attr::FLOATS:
      return AttrValue::OfListFloat(floats);
    case Attr::STRINGS:
      return AttrValue::OfListString(
          std::vector<std::string>(items.begin(), items.end()));
    case Attr::TENSOR:
    case Attr::SPARSE_TENSOR: {
      if (tensors.empty()) return Invalid("it holds no tensor");
      OPFORGE_ASSIGN_OR_RETURN(const Tensor tensor, tensors.back().Load());
      return AttrValue::OfTensor(tensor);
    }
    case Attr::TENSORS:
    case Attr::SPARSE_TENSORS:
      return LoadTensorList(tensors);
    case Attr::TYPE: {
      OPFORGE_ASSIGN_OR_RETURN(const ValueType type,
                               type_reader.Read(LastOrZero(items)));
      return AttrValue::OfValueType(type);
    }
    default:
      return absl::UnimplementedError(absl::StrCat(
          "attributes of ONNX's type ", kind, " are not supported here"));
  }
}

std::string StoredAttribute::ForeignFields() const {
  std::string fields = other_fields;
  if (!reference.empty()) {
    wire::AppendInteger(Attr::kTypeFieldNumber, kind, fields);
  }
  for (const StoredTensor& tensor : tensors) {
    if (kind == Attr::SPARSE_TENSOR) {
      wire::AppendBytes(Attr::kSparseTensorFieldNumber, tensor.message, fields);
    } else if (kind == Attr::SPARSE_TENSORS) {
      wire::AppendBytes(Attr::kSparseTensorsFieldNumber, tensor.message,
                        fields);
    } else if (const std::string described = DescriptiveFields(tensor.message);
               kind == Attr::TENSORS) {
      wire::AppendBytes(Attr::kTensorsFieldNumber, described, fields);
    } else if (!described.empty()) {
      wire::AppendBytes(Attr::kTFieldNumber, described, fields);
    }
  }
  if (kind == Attr::TYPE && !items.empty()) {
    wire::AppendBytes(Attr::kTpFieldNumber, items.back(), fields);
  }
  if (!fields.empty()) wire::AppendBytes(Attr::kNameFieldNumber, name, fields);
  return fields;
}

AttrValue ToSpecKind(const AttrValue& value, AttrKind kind) {
  if (value.kind() == kind) return value;
  if (IsEmptyList(value)) return EmptyListToSpecKind(value, kind);
  if (value.kind() == AttrKind::kListInt) return IntsToSpecKind(value, kind);
  if (value.kind() == AttrKind::kListTensor && kind == AttrKind::kListListInt) {
    return TensorsToIntLists(value);
  }
  if (value.kind() == AttrKind::kString && kind == AttrKind::kBytes) {
    const std::string& text = value.AsString();
    return AttrValue::OfBytes(std::vector<uint8_t>(text.begin(), text.end()));
  }
  if (value.kind() != AttrKind::kInt) return value;
  if (kind == AttrKind::kBool) return AttrValue::OfBool(value.AsBool());
  const std::optional<DataType> type = TypeFromNumber(value.AsInt());
  return kind == AttrKind::kType && type ? AttrValue::OfType(*type) : value;
}

bool IsStoredAsOtherKind(AttrKind kind) {
  return kind == AttrKind::kBool || kind == AttrKind::kType ||
         kind == AttrKind::kBytes || kind == AttrKind::kListBool ||
         kind == AttrKind::kListType || kind == AttrKind::kListListInt;
}

}  // namespace opforge::onnx_format
