#ifndef OPFORGE_PARSER_NATIVE_ENUMS_H_
#define OPFORGE_PARSER_NATIVE_ENUMS_H_

#include <array>
#include <optional>
#include <utility>

#include "graph/dims/condition.h"
#include "graph/dims/dim_expr.h"
#include "graph/op_spec.h"
#include "graph/specs/attr_value.h"
#include "graph/tensors/value_type.h"
#include "parser/native/schema.pb.h"

// What each enumerator is stored as, so that no file depends on C++ numbers.

namespace opforge::native_format {

template <typename Ours, typename Stored, size_t kSize>
struct EnumTable {
  std::optional<Stored> ToStored(Ours value) const {
    for (const auto& [ours, theirs] : pairs) {
      if (ours == value) return theirs;
    }
    return std::nullopt;
  }
  std::optional<Ours> FromStored(int number) const {
    for (const auto& [ours, theirs] : pairs) {
      if (theirs == number) return ours;
    }
    return std::nullopt;
  }

  // For messages.
  const char* noun;
  std::array<std::pair<Ours, Stored>, kSize> pairs;
};

inline constexpr EnumTable<DataType, stored::Element, 46> kElements = {
    "element type",
    {{{DT_FLOAT, stored::FLOAT32},
      {DT_INT64, stored::INT64},
      {DT_UNDEFINED, stored::UNDEFINED},
      {DT_BOOL, stored::BOOL},
      {DT_STRING, stored::STRING},
      {DT_INT8, stored::INT8},
      {DT_INT16, stored::INT16},
      {DT_INT32, stored::INT32},
      {DT_UINT8, stored::UINT8},
      {DT_UINT16, stored::UINT16},
      {DT_UINT32, stored::UINT32},
      {DT_UINT64, stored::UINT64},
      {DT_FLOAT16, stored::FLOAT16},
      {DT_BF16, stored::BFLOAT16},
      {DT_DOUBLE, stored::FLOAT64},
      {DT_COMPLEX32, stored::COMPLEX32},
      {DT_COMPLEX64, stored::COMPLEX64},
      {DT_COMPLEX128, stored::COMPLEX128},
      {DT_INT2, stored::INT2},
      {DT_INT4, stored::INT4},
      {DT_UINT1, stored::UINT1},
      {DT_UINT2, stored::UINT2},
      {DT_UINT4, stored::UINT4},
      {DT_FLOAT4_E1M2, stored::FLOAT4_E1M2},
      {DT_FLOAT4_E2M1, stored::FLOAT4_E2M1},
      {DT_FLOAT6_E2M3, stored::FLOAT6_E2M3},
      {DT_FLOAT6_E3M2, stored::FLOAT6_E3M2},
      {DT_FLOAT8_E4M3FN, stored::FLOAT8_E4M3FN},
      {DT_FLOAT8_E4M3FNUZ, stored::FLOAT8_E4M3FNUZ},
      {DT_FLOAT8_E5M2, stored::FLOAT8_E5M2},
      {DT_FLOAT8_E5M2FNUZ, stored::FLOAT8_E5M2FNUZ},
      {DT_FLOAT8_E8M0, stored::FLOAT8_E8M0},
      {DT_HIFLOAT4, stored::HIFLOAT4},
      {DT_HIFLOAT8, stored::HIFLOAT8},
      {DT_QINT8, stored::QINT8},
      {DT_QINT16, stored::QINT16},
      {DT_QINT32, stored::QINT32},
      {DT_QUINT8, stored::QUINT8},
      {DT_QUINT16, stored::QUINT16},
      {DT_DUAL, stored::DUAL},
      {DT_DUAL_SUB_INT8, stored::DUAL_SUB_INT8},
      {DT_DUAL_SUB_UINT8, stored::DUAL_SUB_UINT8},
      {DT_RESOURCE, stored::RESOURCE},
      {DT_STRING_REF, stored::STRING_REF},
      {DT_VARIANT, stored::VARIANT},
      {DT_MAX, stored::GE_DT_MAX}}}};

inline constexpr EnumTable<Form, stored::Type::Form, kNumForms> kForms = {
    "form",
    {{{Form::kTensor, stored::Type::TENSOR},
      {Form::kSequence, stored::Type::SEQUENCE},
      {Form::kOptional, stored::Type::OPTIONAL_TENSOR},
      {Form::kOptionalSequence, stored::Type::OPTIONAL_SEQUENCE},
      {Form::kStringMap, stored::Type::STRING_MAP},
      {Form::kInt64Map, stored::Type::INT64_MAP},
      {Form::kStringMapSequence, stored::Type::STRING_MAP_SEQUENCE},
      {Form::kInt64MapSequence, stored::Type::INT64_MAP_SEQUENCE},
      {Form::kOther, stored::Type::OTHER}}}};

inline constexpr EnumTable<AttrKind, stored::AttrValue::Kind, 19> kAttrKinds = {
    "attribute kind",
    {{{AttrKind::kNone, stored::AttrValue::NONE},
      {AttrKind::kInt, stored::AttrValue::INT},
      {AttrKind::kListInt, stored::AttrValue::LIST_INT},
      {AttrKind::kBool, stored::AttrValue::BOOL},
      {AttrKind::kListBool, stored::AttrValue::LIST_BOOL},
      {AttrKind::kFloat, stored::AttrValue::FLOAT},
      {AttrKind::kListFloat, stored::AttrValue::LIST_FLOAT},
      {AttrKind::kString, stored::AttrValue::STRING},
      {AttrKind::kListString, stored::AttrValue::LIST_STRING},
      {AttrKind::kType, stored::AttrValue::TYPE},
      {AttrKind::kListType, stored::AttrValue::LIST_TYPE},
      {AttrKind::kTensor, stored::AttrValue::TENSOR},
      {AttrKind::kListTensor, stored::AttrValue::LIST_TENSOR},
      {AttrKind::kNamedAttrs, stored::AttrValue::NAMED_ATTRS},
      {AttrKind::kListNamedAttrs, stored::AttrValue::LIST_NAMED_ATTRS},
      {AttrKind::kListListInt, stored::AttrValue::LIST_LIST_INT},
      {AttrKind::kBytes, stored::AttrValue::BYTES},
      {AttrKind::kValueType, stored::AttrValue::VALUE_TYPE},
      {AttrKind::kReference, stored::AttrValue::REFERENCE}}}};

inline constexpr EnumTable<DimExpr::Kind, stored::Formula::Kind, 6> kFormulas =
    {"kind of formula",
     {{{DimExpr::Kind::kSum, stored::Formula::SUM},
       {DimExpr::Kind::kProduct, stored::Formula::PRODUCT},
       {DimExpr::Kind::kFloorDiv, stored::Formula::FLOOR_DIV},
       {DimExpr::Kind::kMin, stored::Formula::MINIMUM},
       {DimExpr::Kind::kMax, stored::Formula::MAXIMUM},
       {DimExpr::Kind::kBroadcast, stored::Formula::BROADCAST}}}};

inline constexpr EnumTable<Condition::Relation, stored::Condition::Relation, 5>
    kRelations = {
        "relation",
        {{{Condition::Relation::kEqual, stored::Condition::EQUAL},
          {Condition::Relation::kNotEqual, stored::Condition::NOT_EQUAL},
          {Condition::Relation::kLessEqual, stored::Condition::LESS_EQUAL},
          {Condition::Relation::kBroadcastable,
           stored::Condition::BROADCASTABLE},
          {Condition::Relation::kBroadcastsTo,
           stored::Condition::BROADCASTS_TO}}}};

inline constexpr EnumTable<Arity, stored::Spec::Port::Arity, 3> kArities = {
    "arity",
    {{{Arity::kSingle, stored::Spec::Port::SINGLE},
      {Arity::kOptional, stored::Spec::Port::OMISSIBLE},
      {Arity::kDynamic, stored::Spec::Port::DYNAMIC}}}};

}  // namespace opforge::native_format

#endif  // OPFORGE_PARSER_NATIVE_ENUMS_H_
