#include "python/attrs.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "graph/status.h"
#include "python/arrays.h"

namespace opforge::python {
namespace {

absl::Status Expected(const char* what, nb::handle object) {
  PyErr_Clear();
  return Invalid("expected ", what, ", not ", TypeNameOf(object));
}

bool IsText(nb::handle object) {
  return PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr());
}

absl::StatusOr<int64_t> ParseInt(nb::handle object) {
  const int64_t value = PyLong_AsLongLong(object.ptr());
  if (PyErr_Occurred() != nullptr) return Expected("a 64-bit integer", object);
  return value;
}

absl::StatusOr<float> ParseFloat(nb::handle object) {
  const double value = PyFloat_AsDouble(object.ptr());
  if (PyErr_Occurred() != nullptr) return Expected("a number", object);
  return static_cast<float>(value);
}

absl::StatusOr<bool> ParseBool(nb::handle object) {
  const absl::StatusOr<float> number = ParseFloat(object);
  if (!number.ok()) return Expected("a bool", object);
  return *number != 0;
}

absl::StatusOr<std::string> ParseString(nb::handle object) {
  if (!IsText(object)) return Expected("a str", object);
  nb::object spill;
  return std::string(ViewText(object, spill));
}

absl::StatusOr<std::vector<uint8_t>> ParseBytes(nb::handle object) {
  OPFORGE_ASSIGN_OR_RETURN(const std::string text, ParseString(object));
  return std::vector<uint8_t>(text.begin(), text.end());
}

absl::StatusOr<Tensor> ParseTensor(nb::handle object) {
  ArrayScope arrays;
  OPFORGE_ASSIGN_OR_RETURN(const Tensor view, arrays.Read(object));
  return view.Clone();
}

template <typename T>
absl::StatusOr<std::vector<T>> ParseList(
    nb::handle object, absl::StatusOr<T> (*parse)(nb::handle)) {
  if (IsText(object)) return Expected("a list", object);
  const nb::object items = nb::steal(PySequence_Tuple(object.ptr()));
  if (!items.is_valid()) return Expected("a list", object);
  std::vector<T> values;
  for (const nb::handle item : nb::borrow<nb::tuple>(items)) {
    OPFORGE_ASSIGN_OR_RETURN(T value, parse(item));
    values.push_back(std::move(value));
  }
  return values;
}

absl::StatusOr<std::vector<int64_t>> ParseInts(nb::handle object) {
  return ParseList(object, ParseInt);
}

template <typename T, typename Argument>
absl::StatusOr<AttrValue> Box(AttrValue (*make)(Argument),
                              const absl::StatusOr<T>& value) {
  if (!value.ok()) return value.status();
  return make(*value);
}

nb::object TypeToPython(DataType dtype) {
  if (dtype == DT_UNDEFINED) return nb::none();
  return ToStr(DataTypeName(dtype));
}

}  // namespace

absl::StatusOr<AttrValue> ParseAttr(AttrKind kind, nb::handle object) {
  switch (kind) {
    case AttrKind::kInt:
      return Box(AttrValue::OfInt, ParseInt(object));
    case AttrKind::kFloat:
      return Box(AttrValue::OfFloat, ParseFloat(object));
    case AttrKind::kBool:
      return Box(AttrValue::OfBool, ParseBool(object));
    case AttrKind::kString:
      return Box(AttrValue::OfString, ParseString(object));
    case AttrKind::kType:
      return Box(AttrValue::OfType, ParseElementType(object));
    case AttrKind::kTensor:
      return Box(AttrValue::OfTensor, ParseTensor(object));
    case AttrKind::kBytes:
      return Box(AttrValue::OfBytes, ParseBytes(object));
    case AttrKind::kListInt:
      return Box(AttrValue::OfListInt, ParseInts(object));
    case AttrKind::kListFloat:
      return Box(AttrValue::OfListFloat, ParseList(object, ParseFloat));
    case AttrKind::kListBool:
      return Box(AttrValue::OfListBool, ParseList(object, ParseBool));
    case AttrKind::kListString:
      return Box(AttrValue::OfListString, ParseList(object, ParseString));
    case AttrKind::kListType:
      return Box(AttrValue::OfListType, ParseList(object, ParseElementType));
    case AttrKind::kListTensor:
      return Box(AttrValue::OfListTensor, ParseList(object, ParseTensor));
    case AttrKind::kListListInt:
      return Box(AttrValue::OfListListInt, ParseList(object, ParseInts));
    default:
      return absl::UnimplementedError(absl::StrCat(
          "a ", AttrKindName(kind), " cannot be given from Python"));
  }
}

nb::object AttrToPython(const AttrValue& value) {
  const auto same = [](auto item) { return item; };
  switch (value.kind()) {
    case AttrKind::kNone:
      return nb::none();
    case AttrKind::kInt:
      return nb::int_(value.AsInt());
    case AttrKind::kFloat:
      return nb::float_(value.AsFloat());
    case AttrKind::kBool:
      return nb::bool_(value.AsBool());
    case AttrKind::kString:
      return ToStr(value.AsString());
    case AttrKind::kType:
      return TypeToPython(value.AsType());
    case AttrKind::kListInt:
      return ListOf(value.AsListInt(), same);
    case AttrKind::kListFloat:
      return ListOf(value.AsListFloat(), same);
    case AttrKind::kListString:
      return ListOf(value.AsListString(), ToStr);
    case AttrKind::kListType:
      return ListOf(value.AsListType(), TypeToPython);
    default:
      return ToStr(value.ToString());
  }
}

}  // namespace opforge::python
