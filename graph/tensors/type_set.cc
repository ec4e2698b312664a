#include "graph/tensors/type_set.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace opforge {
namespace {

constexpr TypeSet kSigned = {DT_INT8, DT_INT16, DT_INT32, DT_INT64};
constexpr TypeSet kUnsigned = {DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64};
constexpr TypeSet kFloating = {DT_FLOAT16, DT_FLOAT, DT_DOUBLE};
constexpr TypeSet kComplex = {DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128};
constexpr TypeSet kQuantized = {DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8,
                                DT_QUINT16};
constexpr TypeSet kReal = kSigned | kUnsigned | kFloating | TypeSet{DT_BF16};
constexpr TypeSet kBasic = kReal | kComplex | kQuantized;

constexpr auto kIsNever = [](const auto& part) {
  return part.versions.first >= part.versions.end;
};

struct NamedSet {
  const char* name;
  TensorType (*get)();
};

constexpr std::array<NamedSet, 14> kNamedSets = {{
    {"ALL", TensorType::ALL},
    {"BasicType", TensorType::BasicType},
    {"ComplexDataType", TensorType::ComplexDataType},
    {"FLOAT", TensorType::FLOAT},
    {"FloatingDataType", TensorType::FloatingDataType},
    {"IndexNumberType", TensorType::IndexNumberType},
    {"IntegerDataType", TensorType::IntegerDataType},
    {"NumberType", TensorType::NumberType},
    {"OrdinaryType", TensorType::OrdinaryType},
    {"QuantifiedType", TensorType::QuantifiedType},
    {"RealNumberType", TensorType::RealNumberType},
    {"SignedDataType", TensorType::SignedDataType},
    {"UnaryDataType", TensorType::UnaryDataType},
    {"UnsignedDataType", TensorType::UnsignedDataType},
}};

// Names that real headers use, though they are no enumerators.
constexpr std::array<std::pair<const char*, DataType>, 8> kOtherSpellings = {{
    {"DT_FLOAT32", DT_FLOAT},
    {"DT_FLOAT64", DT_DOUBLE},
    {"DT_BFLOAT16", DT_BF16},
    {"DT_FP8_E5M2", DT_FLOAT8_E5M2},
    {"DT_FP8_E4M3FN", DT_FLOAT8_E4M3FN},
    {"DT_FLOAT8_E4M3_FN", DT_FLOAT8_E4M3FN},
    {"DT_FP4X2_E2M1", DT_FLOAT4_E2M1},
    {"DT_FP4X2_E1M2", DT_FLOAT4_E1M2},
}};

std::optional<TypeSet> TypesNamed(absl::string_view word) {
  const std::string upper = absl::AsciiStrToUpper(word);
  if (const auto type = DataTypeFromEnumerator(upper)) return TypeSet{*type};
  if (const auto type = DataTypeFromName(word)) return TypeSet{*type};
  for (const auto& [spelling, type] : kOtherSpellings) {
    if (upper == spelling) return TypeSet{type};
  }
  for (const NamedSet& set : kNamedSets) {
    if (absl::EqualsIgnoreCase(word, set.name)) return set.get().At(0);
  }
  return std::nullopt;
}

constexpr absl::string_view kByColumn = "ByColumn(";

TypeSet ReadTypeSet(absl::string_view text,
                    std::vector<std::string>& unread_words) {
  std::string words(text);
  std::replace_if(
      words.begin(), words.end(),
      [](char c) { return !absl::ascii_isalnum(c) && c != '_'; }, ' ');
  TypeSet set;
  for (const absl::string_view word :
       absl::StrSplit(words, ' ', absl::SkipEmpty())) {
    if (word == "TensorType" || word == "ge" || word == "opforge") continue;
    if (const std::optional<TypeSet> types = TypesNamed(word)) {
      set = set | *types;
    } else {
      unread_words.emplace_back(word);
      set = TypeSet::Any();
    }
  }
  return set == TypeSet() ? TypeSet::Any() : set;
}

}  // namespace

std::optional<std::pair<Form, DataType>> TypeSet::OnlyMember() const {
  std::optional<std::pair<Form, DataType>> member;
  for (int form = 0; form < kNumForms; ++form) {
    const uint64_t mask = masks_[form];
    if (mask == 0) continue;
    if (member || (mask & (mask - 1)) != 0) return std::nullopt;
    member = {static_cast<Form>(form),
              static_cast<DataType>(std::countr_zero(mask))};
  }
  return member;
}

std::vector<ValueType> TypeSet::Members() const {
  std::vector<ValueType> members;
  for (int form = 0; form < kNumForms; ++form) {
    for (int number = 0; number < kDataTypeLimit; ++number) {
      const ValueType type(static_cast<DataType>(number), {},
                           static_cast<Form>(form));
      if (Contains(type.form, type.dtype) &&
          DataTypeName(type.dtype) != DataTypeName(DT_UNDEFINED)) {
        members.push_back(type);
      }
    }
  }
  return members;
}

std::string TypeSet::ToString() const {
  if (*this == Any()) return "any type";
  return absl::StrJoin(Members(), ", ",
                       [](std::string* out, const ValueType& type) {
                         out->append(TypeName(type.form, type.dtype));
                       });
}

// Parts are in order, apart and not empty, and those that touch differ. So two
// that have the same members at every version are equal.
TensorType::TensorType(const TypeSet& types) {
  if (types != TypeSet()) parts_.push_back({types, {}});
}
TensorType::TensorType(const TensorType&) = default;
TensorType& TensorType::operator=(const TensorType&) = default;
TensorType::~TensorType() = default;

TensorType TensorType::Since(int version) const {
  TensorType result = *this;
  for (Part& part : result.parts_) {
    part.versions.first = std::max(part.versions.first, version);
  }
  std::erase_if(result.parts_, kIsNever);
  return result;
}

TensorType TensorType::Before(int version) const {
  TensorType result = *this;
  for (Part& part : result.parts_) {
    part.versions.end = std::min(part.versions.end, version);
  }
  std::erase_if(result.parts_, kIsNever);
  return result;
}

TensorType TensorType::As(Form form) const {
  TensorType result = *this;
  for (Part& part : result.parts_) part.types = part.types.As(form);
  return result | TypeSet();
}

TensorType operator|(const TensorType& a, const TensorType& b) {
  std::vector<int> cuts;
  for (const TensorType* side : {&a, &b}) {
    for (const TensorType::Part& part : side->parts_) {
      cuts.insert(cuts.end(), {part.versions.first, part.versions.end});
    }
  }
  std::sort(cuts.begin(), cuts.end());
  TensorType result = TypeSet();
  auto& parts = result.parts_;
  for (size_t i = 1; i < cuts.size(); ++i) {
    const VersionRange run = {cuts[i - 1], cuts[i]};
    if (run.first == run.end) continue;
    const TypeSet types = a.At(run.first) | b.At(run.first);
    if (!parts.empty() && parts.back().versions.end == run.first &&
        parts.back().types == types) {
      parts.back().versions.end = run.end;
    } else if (types != TypeSet()) {
      parts.push_back({types, run});
    }
  }
  return result;
}

TypeSet TensorType::At(int version) const {
  TypeSet types;
  for (const Part& part : parts_) {
    if (part.versions.Contains(version)) types = types | part.types;
  }
  return types;
}

TensorType TensorType::ALL() {
  return kBasic | TypeSet{DT_BOOL, DT_STRING, DT_RESOURCE};
}
TensorType TensorType::BasicType() { return kBasic; }
TensorType TensorType::ComplexDataType() { return kComplex; }
TensorType TensorType::FLOAT() { return {DT_FLOAT16, DT_FLOAT, DT_BF16}; }
TensorType TensorType::FloatingDataType() { return kFloating; }
TensorType TensorType::IndexNumberType() { return {DT_INT32, DT_INT64}; }
TensorType TensorType::IntegerDataType() { return kSigned | kUnsigned; }
TensorType TensorType::NumberType() {
  return kReal | kComplex | TypeSet{DT_QINT8, DT_QINT32, DT_QUINT8};
}
TensorType TensorType::OrdinaryType() {
  return kReal | kComplex | TypeSet{DT_BOOL};
}
TensorType TensorType::QuantifiedType() { return kQuantized; }
TensorType TensorType::RealNumberType() { return kReal; }
TensorType TensorType::SignedDataType() { return kSigned; }
TensorType TensorType::UnaryDataType() {
  return kFloating | kComplex | TypeSet{DT_BF16};
}
TensorType TensorType::UnsignedDataType() { return kUnsigned; }

PortTypes ParsePortTypes(absl::string_view text) {
  PortTypes result;
  const size_t by_column = text.find(kByColumn);
  const absl::string_view head =
      absl::StripAsciiWhitespace(text.substr(0, by_column));
  if (head.size() > 2 && head.front() == '"' && head.back() == '"') {
    result.variable = std::string(head.substr(1, head.size() - 2));
  }
  if (by_column == absl::string_view::npos) {
    result.types = result.variable.empty()
                       ? ReadTypeSet(text, result.unread_words)
                       : TypeSet::Any();
    return result;
  }
  for (const absl::string_view column :
       absl::StrSplit(text.substr(by_column + kByColumn.size()), ',')) {
    result.columns.push_back(ReadTypeSet(column, result.unread_words));
    result.types = result.types | result.columns.back();
  }
  return result;
}

std::string SpellColumns(const std::vector<TypeSet>& columns,
                         absl::string_view variable) {
  const auto spell = [](std::string* out, const TypeSet& types) {
    if (types == TypeSet::Any()) return;
    out->append(absl::StrReplaceAll(types.ToString(), {{",", " |"}}));
  };
  return absl::StrCat(
      variable.empty() ? "" : absl::StrCat("\"", variable, "\" "), kByColumn,
      absl::StrJoin(columns, ", ", spell), ")");
}

}  // namespace opforge
