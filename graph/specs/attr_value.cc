#include "graph/specs/attr_value.h"

#include <array>
#include <functional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "graph/base/mistake.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/value_type.h"

namespace opforge {
namespace {

template <typename T>
std::vector<T> ToVector(absl::Span<const T> items) {
  return {items.begin(), items.end()};
}

// Calls `visit` with the accessor for `kind`.
template <typename Visitor>
auto WithAccessor(AttrKind kind, Visitor visit) {
  switch (kind) {
    case AttrKind::kNone:
    case AttrKind::kInt:
      return visit(&AttrValue::AsInt);
    case AttrKind::kFloat:
      return visit(&AttrValue::AsFloat);
    case AttrKind::kBool:
      return visit(&AttrValue::AsBool);
    case AttrKind::kType:
      return visit(&AttrValue::AsType);
    case AttrKind::kTensor:
      return visit(&AttrValue::AsTensor);
    case AttrKind::kBytes:
      return visit(&AttrValue::AsBytes);
    case AttrKind::kNamedAttrs:
      return visit(&AttrValue::AsNamedAttrs);
    case AttrKind::kValueType:
      return visit(&AttrValue::AsValueType);
    case AttrKind::kListInt:
      return visit(&AttrValue::AsListInt);
    case AttrKind::kListFloat:
      return visit(&AttrValue::AsListFloat);
    case AttrKind::kListBool:
      return visit(&AttrValue::AsListBool);
    case AttrKind::kListString:
      return visit(&AttrValue::AsListString);
    case AttrKind::kListType:
      return visit(&AttrValue::AsListType);
    case AttrKind::kListTensor:
      return visit(&AttrValue::AsListTensor);
    case AttrKind::kListListInt:
      return visit(&AttrValue::AsListListInt);
    case AttrKind::kListNamedAttrs:
      return visit(&AttrValue::AsListNamedAttrs);
    case AttrKind::kString:
    case AttrKind::kReference:
      break;
  }
  return visit(&AttrValue::AsString);
}

std::string Show(int64_t value) { return absl::StrCat(value); }
std::string Show(uint8_t value) { return absl::StrCat(value); }
std::string Show(float value) { return absl::StrCat(value); }
std::string Show(bool value) { return value ? "true" : "false"; }
std::string Show(DataType value) { return std::string(DataTypeName(value)); }
std::string Show(const ValueType& value) { return value.ToString(); }
std::string Show(const Tensor& value) { return value.type().ToString(); }
std::string Show(const std::string& value) {
  return absl::StrCat("\"", absl::Utf8SafeCEscape(value), "\"");
}
std::string Show(const NamedAttrs& value);
std::string Show(const Attribute& attr) {
  return absl::StrCat(attr.name, "=", attr.value.ToString());
}

template <typename T>
std::string Show(const std::vector<T>& items) {
  std::string text;
  for (const T& item : items) {
    absl::StrAppend(&text, text.empty() ? "" : ", ", Show(item));
  }
  return absl::StrCat("[", text, "]");
}

std::string Show(const NamedAttrs& value) {
  return value.name + Show(value.attrs);
}

}  // namespace

absl::string_view AttrKindName(AttrKind kind) {
  constexpr std::array kNames = {
      "None",       "Int",         "Float",          "Bool",       "String",
      "Type",       "Tensor",      "Bytes",          "NamedAttrs", "ValueType",
      "ListInt",    "ListFloat",   "ListBool",       "ListString", "ListType",
      "ListTensor", "ListListInt", "ListNamedAttrs", "Reference"};
  static_assert(kNames.size() == static_cast<int>(AttrKind::kReference) + 1);
  return kNames[static_cast<int>(kind)];
}

AttrValue::~AttrValue() = default;

template <typename T>
AttrValue AttrValue::Boxed(AttrKind kind, T value) {
  AttrValue result;
  result.kind_ = kind;
  result.box_ = std::make_shared<T>(std::move(value));
  return result;
}

template <typename T>
const T& AttrValue::Unboxed(AttrKind kind) const {
  if (kind_ == kind && box_ != nullptr)
    return *static_cast<const T*>(box_.get());
  if (kind_ != kind) ReportMisread(kind);
  static const T* const empty = new T;
  return *empty;
}

void AttrValue::ReportMisread(AttrKind wanted) const {
  if (!has_value() || kind_ == AttrKind::kReference) return;
  ReportMistake(absl::StrCat("a value of kind ", AttrKindName(kind_),
                             " is read as ", AttrKindName(wanted)),
                this);
}

AttrValue AttrValue::OfInt(int64_t value) {
  AttrValue result;
  result.kind_ = AttrKind::kInt;
  result.integer_ = value;
  return result;
}
AttrValue AttrValue::OfFloat(float value) {
  AttrValue result;
  result.kind_ = AttrKind::kFloat;
  result.real_ = value;
  return result;
}
AttrValue AttrValue::OfBool(bool value) {
  AttrValue result = OfInt(value ? 1 : 0);
  result.kind_ = AttrKind::kBool;
  return result;
}
AttrValue AttrValue::OfType(DataType value) {
  AttrValue result = OfInt(value);
  result.kind_ = AttrKind::kType;
  return result;
}
AttrValue AttrValue::OfString(absl::string_view value) {
  return Boxed(AttrKind::kString, std::string(value));
}
AttrValue AttrValue::OfTensor(const Tensor& value) {
  return Boxed(AttrKind::kTensor, value);
}
AttrValue AttrValue::OfBytes(absl::Span<const uint8_t> value) {
  return Boxed(AttrKind::kBytes, ToVector(value));
}
AttrValue AttrValue::OfNamedAttrs(const NamedAttrs& value) {
  return Boxed(AttrKind::kNamedAttrs, value);
}
AttrValue AttrValue::OfValueType(const ValueType& value) {
  return Boxed(AttrKind::kValueType, value);
}
AttrValue AttrValue::OfListInt(absl::Span<const int64_t> value) {
  return Boxed(AttrKind::kListInt, ToVector(value));
}
AttrValue AttrValue::OfListFloat(absl::Span<const float> value) {
  return Boxed(AttrKind::kListFloat, ToVector(value));
}
AttrValue AttrValue::OfListBool(const std::vector<bool>& value) {
  return Boxed(AttrKind::kListBool, value);
}
AttrValue AttrValue::OfListString(absl::Span<const std::string> value) {
  return Boxed(AttrKind::kListString, ToVector(value));
}
AttrValue AttrValue::OfListType(absl::Span<const DataType> value) {
  return Boxed(AttrKind::kListType, ToVector(value));
}
AttrValue AttrValue::OfListTensor(const std::vector<Tensor>& value) {
  return Boxed(AttrKind::kListTensor, value);
}
AttrValue AttrValue::OfListListInt(
    absl::Span<const std::vector<int64_t>> value) {
  return Boxed(AttrKind::kListListInt, ToVector(value));
}
AttrValue AttrValue::OfListNamedAttrs(const std::vector<NamedAttrs>& value) {
  return Boxed(AttrKind::kListNamedAttrs, value);
}
AttrValue AttrValue::OfReference(absl::string_view attr_name) {
  return Boxed(AttrKind::kReference, std::string(attr_name));
}

DataType AttrValue::AsType() const {
  const bool is_number = kind_ == AttrKind::kType || kind_ == AttrKind::kInt;
  if (!is_number) ReportMisread(AttrKind::kType);
  return is_number && integer_ >= 0 && integer_ < kDataTypeLimit
             ? static_cast<DataType>(integer_)
             : DT_UNDEFINED;
}
const std::string& AttrValue::AsString() const {
  return Unboxed<std::string>(
      kind_ == AttrKind::kReference ? kind_ : AttrKind::kString);
}
const Tensor& AttrValue::AsTensor() const {
  return Unboxed<Tensor>(AttrKind::kTensor);
}
const std::vector<uint8_t>& AttrValue::AsBytes() const {
  return Unboxed<std::vector<uint8_t>>(AttrKind::kBytes);
}
const NamedAttrs& AttrValue::AsNamedAttrs() const {
  return Unboxed<NamedAttrs>(AttrKind::kNamedAttrs);
}
const ValueType& AttrValue::AsValueType() const {
  return Unboxed<ValueType>(AttrKind::kValueType);
}
const std::vector<int64_t>& AttrValue::AsListInt() const {
  return Unboxed<std::vector<int64_t>>(AttrKind::kListInt);
}
const std::vector<float>& AttrValue::AsListFloat() const {
  return Unboxed<std::vector<float>>(AttrKind::kListFloat);
}
const std::vector<bool>& AttrValue::AsListBool() const {
  return Unboxed<std::vector<bool>>(AttrKind::kListBool);
}
const std::vector<std::string>& AttrValue::AsListString() const {
  return Unboxed<std::vector<std::string>>(AttrKind::kListString);
}
const std::vector<DataType>& AttrValue::AsListType() const {
  return Unboxed<std::vector<DataType>>(AttrKind::kListType);
}
const std::vector<Tensor>& AttrValue::AsListTensor() const {
  return Unboxed<std::vector<Tensor>>(AttrKind::kListTensor);
}
const std::vector<std::vector<int64_t>>& AttrValue::AsListListInt() const {
  return Unboxed<std::vector<std::vector<int64_t>>>(AttrKind::kListListInt);
}
const std::vector<NamedAttrs>& AttrValue::AsListNamedAttrs() const {
  return Unboxed<std::vector<NamedAttrs>>(AttrKind::kListNamedAttrs);
}

std::string AttrValue::ToString() const {
  if (kind_ == AttrKind::kNone) return "none";
  if (kind_ == AttrKind::kReference) return "@" + AsString();
  return WithAccessor(kind_, [this](auto get) { return Show((this->*get)()); });
}

bool operator==(const AttrValue& a, const AttrValue& b) {
  return a.kind_ == b.kind_ && WithAccessor(a.kind_, [&](auto get) {
           return (a.*get)() == (b.*get)();
         });
}

void ImportDims(DimTable& table, AttrValue& value) {
  if (value.kind() != AttrKind::kValueType) return;
  ValueType type = value.AsValueType();
  ImportDims(table, type);
  value = AttrValue::OfValueType(type);
}

}  // namespace opforge
