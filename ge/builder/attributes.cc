// Operator's attributes, and their conversion from and to the IR's.

#include <optional>
#include <utility>

#include "ge/builder/operator_state.h"
#include "ge/last_error.h"
#include "ge/tensors/convert.h"
#include "graph/operator_reg.h"
#include "graph/status.h"

namespace ge {
namespace {

using opforge::AttrKind;
using opforge::AttrValue;

// Each C++ type has a canonical one, which an AttrValue holds. Convert() goes
// either way between the two, and fails where a value does not fit.
template <typename T>
struct Canonical {
  using Type =
      std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool> &&
                             !std::is_same_v<T, uint8_t>,
                         int64_t, T>;
};
template <>
struct Canonical<double> : Canonical<float> {};
template <>
struct Canonical<AscendString> : Canonical<std::string> {};
template <>
struct Canonical<Tensor> : Canonical<opforge::Tensor> {};
template <typename T>
struct Canonical<std::vector<T>> {
  using Type = std::vector<typename Canonical<T>::Type>;
};

absl::Status Convert(const AscendString& from, std::string& to) {
  to = from.GetString();
  return absl::OkStatus();
}
absl::Status Convert(const std::string& from, AscendString& to) {
  to = from.c_str();
  return absl::OkStatus();
}
absl::Status Convert(const opforge::Tensor& from, Tensor& to) {
  to = Tensor(from);
  return absl::OkStatus();
}
absl::Status Convert(const Tensor& from, opforge::Tensor& to) {
  const absl::StatusOr<opforge::Tensor> view = from.ToDense();
  // Tensor() stands for none.
  if (!view.ok() && from.GetData() == nullptr &&
      from.GetDataType() == DT_FLOAT &&
      from.GetTensorDesc().GetShape().GetDims().empty()) {
    return absl::OkStatus();
  }
  if (!view.ok()) return view.status();
  OPFORGE_ASSIGN_OR_RETURN(to, view->Clone());
  return absl::OkStatus();
}

template <typename From, typename To>
absl::Status Convert(const From& from, To& to) {
  if constexpr (std::is_same_v<From, To>) {
    to = from;
  } else if constexpr (std::is_integral_v<To>) {
    if (!std::in_range<To>(from))
      return opforge::Invalid(from, " is out of range");
    to = static_cast<To>(from);
  } else if constexpr (std::is_floating_point_v<To>) {
    to = static_cast<To>(from);
  } else {
    to.resize(from.size());
    for (size_t i = 0; i < from.size(); ++i) {
      OPFORGE_RETURN_IF_ERROR(Convert(from[i], to[i]));
    }
  }
  return absl::OkStatus();
}

// How an AttrValue holds a canonical type.
template <typename T>
struct Held;
#define OPFORGE_HELD(kind, Type)                         \
  template <>                                            \
  struct Held<Type> {                                    \
    static constexpr AttrKind kKind = AttrKind::k##kind; \
    static constexpr auto kMake = &AttrValue::Of##kind;  \
    static constexpr auto kRead = &AttrValue::As##kind;  \
  }
OPFORGE_HELD(Int, int64_t);
OPFORGE_HELD(Float, float);
OPFORGE_HELD(Bool, bool);
OPFORGE_HELD(String, std::string);
OPFORGE_HELD(Type, DataType);
OPFORGE_HELD(Tensor, opforge::Tensor);
OPFORGE_HELD(Bytes, std::vector<uint8_t>);
OPFORGE_HELD(NamedAttrs, NamedAttrs);
OPFORGE_HELD(ValueType, opforge::ValueType);
OPFORGE_HELD(ListInt, std::vector<int64_t>);
OPFORGE_HELD(ListFloat, std::vector<float>);
OPFORGE_HELD(ListBool, std::vector<bool>);
OPFORGE_HELD(ListString, std::vector<std::string>);
OPFORGE_HELD(ListType, std::vector<DataType>);
OPFORGE_HELD(ListTensor, std::vector<opforge::Tensor>);
OPFORGE_HELD(ListListInt, std::vector<std::vector<int64_t>>);
OPFORGE_HELD(ListNamedAttrs, std::vector<NamedAttrs>);
#undef OPFORGE_HELD

template <typename T>
absl::StatusOr<AttrValue> ToAttrValue(const T& value) {
  using Type = typename Canonical<T>::Type;
  Type canonical{};
  OPFORGE_RETURN_IF_ERROR(Convert(value, canonical));
  return Held<Type>::kMake(canonical);
}

// C++ code writes 1 for 1.0, for true and for a type's number.
absl::StatusOr<AttrValue> AsKind(const AttrValue& value, AttrKind kind) {
  const AttrKind given = value.kind();
  if (given == kind) return value;
  if (given == AttrKind::kInt) {
    const int64_t number = value.AsInt();
    if (kind == AttrKind::kFloat) {
      return AttrValue::OfFloat(static_cast<float>(number));
    }
    if (kind == AttrKind::kBool && (number == 0 || number == 1)) {
      return AttrValue::OfBool(number == 1);
    }
    if (kind == AttrKind::kType && value.AsType() == number) {
      return AttrValue::OfType(value.AsType());
    }
  }
  if (kind == AttrKind::kInt &&
      (given == AttrKind::kBool || given == AttrKind::kType)) {
    return AttrValue::OfInt(value.AsInt());
  }
  if (kind == AttrKind::kListFloat && given == AttrKind::kListInt) {
    const std::vector<int64_t>& numbers = value.AsListInt();
    return AttrValue::OfListFloat(
        std::vector<float>(numbers.begin(), numbers.end()));
  }
  return opforge::Invalid("it must be of kind ", AttrKindName(kind),
                          ", but is the ", AttrKindName(given), " ",
                          value.ToString());
}

absl::Status OfAttribute(absl::string_view name, const absl::Status& status) {
  return opforge::WithContext(absl::StrCat("attribute '", name, "'"), status);
}

// A name that the op lacks is refused with the graph, which knows the version.
void StoreValue(OperatorState& state, const NameArg& name,
                absl::StatusOr<AttrValue> value, Format format) {
  if (value.ok() && state.op != nullptr) {
    for (const opforge::AttrSpec& declared : state.op->spec->attrs) {
      if (declared.name == name.text) value = AsKind(*value, declared.kind);
    }
  }
  if (value.ok()) {
    state.attrs[std::string(name.text)] = {*value, name.where, format};
  } else {
    state.Refuse(name.where, OfAttribute(name.text, value.status()));
  }
}

template <typename T>
absl::Status LoadValue(const AttrValue& stored, T& value) {
  using Type = typename Canonical<T>::Type;
  if (!stored.has_value()) return opforge::Invalid("it has no value");
  OPFORGE_ASSIGN_OR_RETURN(const AttrValue fit,
                           AsKind(stored, Held<Type>::kKind));
  return Convert((fit.*Held<Type>::kRead)(), value);
}

}  // namespace

template <AttrType T>
Operator& Operator::SetAttr(const NameArg& name, const T& value) {
  Format format = FORMAT_ND;
  if constexpr (std::is_same_v<T, Tensor>) {
    format = FormatOf(value.GetTensorDesc());
  }
  StoreValue(*state_, name, ToAttrValue(value), format);
  return *this;
}

Operator& Operator::SetAttr(const NameArg& name, const char* value) {
  return SetAttr(name, AscendString(value));
}

Operator& Operator::SetAttr(const NameArg& name,
                            std::initializer_list<int64_t> value) {
  return SetAttr(name, OpListInt(value));
}

template <AttrType T>
graphStatus Operator::GetAttr(const NameArg& name, T& value) const {
  const absl::Status status = LoadValue(state_->attr(name.text), value);
  return status.ok() ? GRAPH_SUCCESS
                     : ReportStatus(OfAttribute(name.text, status));
}

template <typename T>
void Operator::StoreAttr(const char* name, const T& value) {
  SetAttr({name, state_->where}, value);
}

template <typename T>
T Operator::LoadAttr(const char* name) const {
  T value{};
  if constexpr (std::is_same_v<T, DataType>) value = DT_UNDEFINED;
  GetAttr(name, value);
  return value;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define OPFORGE_INSTANTIATE(T)                                         \
  template Operator& Operator::SetAttr<T>(const NameArg&, const T&);   \
  template graphStatus Operator::GetAttr<T>(const NameArg&, T&) const; \
  template void Operator::StoreAttr<T>(const char*, const T&);         \
  template T Operator::LoadAttr<T>(const char*) const;
// NOLINTEND(bugprone-macro-parentheses)
OPFORGE_FOR_EACH_ATTR_TYPE(OPFORGE_INSTANTIATE)
#undef OPFORGE_INSTANTIATE

}  // namespace ge

namespace opforge::attr_clause {
namespace {

// A default that cannot be converted is no default.
template <typename T>
void AddConverted(Spec& spec, const char* name, AttrKind kind, const T& value) {
  const absl::StatusOr<AttrValue> converted = ge::ToAttrValue(value);
  converted.ok() ? spec.Attr(name, *converted) : spec.RequiredAttr(name, kind);
}

}  // namespace

void AddAscendString(Spec& spec, const char* name,
                     const ge::AscendString& value) {
  AddConverted(spec, name, AttrKind::kString, value);
}
void AddListAscendString(Spec& spec, const char* name,
                         const std::vector<ge::AscendString>& value) {
  AddConverted(spec, name, AttrKind::kListString, value);
}
void AddTensor(Spec& spec, const char* name, const ge::Tensor& value) {
  AddConverted(spec, name, AttrKind::kTensor, value);
}
void AddListTensor(Spec& spec, const char* name,
                   const std::vector<ge::Tensor>& value) {
  AddConverted(spec, name, AttrKind::kListTensor, value);
}

}  // namespace opforge::attr_clause
