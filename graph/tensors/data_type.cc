#include "graph/tensors/data_type.h"

#include <array>
#include <string>

namespace opforge {
namespace {

struct TypeFacts {
  DataType type;
  const char* enumerator;
  const char* name;
  int bits;
};

#define OPFORGE_TYPE(type, name, bits) \
  TypeFacts { type, #type, name, bits }
constexpr std::array kTypeFacts = {
    OPFORGE_TYPE(DT_UNDEFINED, "?", 0),
    OPFORGE_TYPE(DT_FLOAT, "float32", 32),
    OPFORGE_TYPE(DT_FLOAT16, "float16", 16),
    OPFORGE_TYPE(DT_INT8, "int8", 8),
    OPFORGE_TYPE(DT_INT32, "int32", 32),
    OPFORGE_TYPE(DT_UINT8, "uint8", 8),
    OPFORGE_TYPE(DT_INT16, "int16", 16),
    OPFORGE_TYPE(DT_UINT16, "uint16", 16),
    OPFORGE_TYPE(DT_UINT32, "uint32", 32),
    OPFORGE_TYPE(DT_INT64, "int64", 64),
    OPFORGE_TYPE(DT_UINT64, "uint64", 64),
    OPFORGE_TYPE(DT_DOUBLE, "float64", 64),
    OPFORGE_TYPE(DT_BOOL, "bool", 8),
    OPFORGE_TYPE(DT_STRING, "string", 8 * sizeof(std::string)),
    OPFORGE_TYPE(DT_DUAL_SUB_INT8, "dual_sub_int8", 8),
    OPFORGE_TYPE(DT_DUAL_SUB_UINT8, "dual_sub_uint8", 8),
    OPFORGE_TYPE(DT_COMPLEX64, "complex64", 64),
    OPFORGE_TYPE(DT_COMPLEX128, "complex128", 128),
    OPFORGE_TYPE(DT_QINT8, "qint8", 8),
    OPFORGE_TYPE(DT_QINT16, "qint16", 16),
    OPFORGE_TYPE(DT_QINT32, "qint32", 32),
    OPFORGE_TYPE(DT_QUINT8, "quint8", 8),
    OPFORGE_TYPE(DT_QUINT16, "quint16", 16),
    OPFORGE_TYPE(DT_RESOURCE, "resource", 0),
    OPFORGE_TYPE(DT_STRING_REF, "string_ref", 0),
    OPFORGE_TYPE(DT_DUAL, "dual", 0),
    OPFORGE_TYPE(DT_VARIANT, "variant", 0),
    OPFORGE_TYPE(DT_BF16, "bfloat16", 16),
    OPFORGE_TYPE(DT_INT4, "int4", 4),
    OPFORGE_TYPE(DT_UINT1, "uint1", 1),
    OPFORGE_TYPE(DT_INT2, "int2", 2),
    OPFORGE_TYPE(DT_UINT2, "uint2", 2),
    OPFORGE_TYPE(DT_COMPLEX32, "complex32", 32),
    OPFORGE_TYPE(DT_HIFLOAT8, "hifloat8", 8),
    OPFORGE_TYPE(DT_FLOAT8_E5M2, "float8_e5m2", 8),
    OPFORGE_TYPE(DT_FLOAT8_E4M3FN, "float8_e4m3fn", 8),
    OPFORGE_TYPE(DT_FLOAT8_E8M0, "float8_e8m0fnu", 8),
    OPFORGE_TYPE(DT_FLOAT6_E3M2, "float6_e3m2fn", 6),
    OPFORGE_TYPE(DT_FLOAT6_E2M3, "float6_e2m3fn", 6),
    OPFORGE_TYPE(DT_FLOAT4_E2M1, "float4_e2m1fn", 4),
    OPFORGE_TYPE(DT_FLOAT4_E1M2, "float4_e1m2", 4),
    OPFORGE_TYPE(DT_HIFLOAT4, "hifloat4", 4),
    OPFORGE_TYPE(DT_FLOAT8_E4M3FNUZ, "float8_e4m3fnuz", 8),
    OPFORGE_TYPE(DT_FLOAT8_E5M2FNUZ, "float8_e5m2fnuz", 8),
    OPFORGE_TYPE(DT_UINT4, "uint4", 4),
};
#undef OPFORGE_TYPE

constexpr auto kFactsByNumber = [] {
  std::array<TypeFacts, kDataTypeLimit> table{};
  table.fill(kTypeFacts[0]);
  for (const TypeFacts& facts : kTypeFacts) table[facts.type] = facts;
  return table;
}();

const TypeFacts& FactsOf(DataType type) {
  return kFactsByNumber[static_cast<uint32_t>(type) < kDataTypeLimit
                            ? type
                            : DT_UNDEFINED];
}

std::optional<DataType> FindType(const char* TypeFacts::*field,
                                 absl::string_view text) {
  for (const TypeFacts& facts : kTypeFacts) {
    if (facts.*field == text) return facts.type;
  }
  return std::nullopt;
}

}  // namespace

absl::string_view DataTypeName(DataType type) { return FactsOf(type).name; }

std::optional<DataType> DataTypeFromName(absl::string_view name) {
  return FindType(&TypeFacts::name, name);
}

absl::string_view DataTypeEnumerator(DataType type) {
  return FactsOf(type).enumerator;
}

std::optional<DataType> DataTypeFromEnumerator(absl::string_view enumerator) {
  return FindType(&TypeFacts::enumerator, enumerator);
}

int ElementBits(DataType type) noexcept { return FactsOf(type).bits; }

}  // namespace opforge
