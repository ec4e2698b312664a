#include "ge/op_library/type_utils.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "graph/specs/clauses.h"

#define OPFORGE_EXPANDED_TEXT(...) OPFORGE_TEXT(__VA_ARGS__)

namespace ge {
namespace {

// GraphEngine prints DT_BF16 by this name.
constexpr char kBfloat16Name[] = "DT_BFLOAT16";

const std::vector<std::string>& FormatNames() {
  static const auto* const names = [] {
    auto* list = new std::vector<std::string>;
    for (const absl::string_view name :
         absl::StrSplit(OPFORGE_EXPANDED_TEXT(OPFORGE_FORMATS), ", ")) {
      list->emplace_back(absl::StripPrefix(name, "FORMAT_"));
    }
    return list;
  }();
  return *names;
}

}  // namespace

std::string TypeUtils::DataTypeToSerialString(DataType type) {
  return type == DT_BF16 ? kBfloat16Name
                         : std::string(opforge::DataTypeEnumerator(type));
}

DataType TypeUtils::SerialStringToDataType(const std::string& name) {
  if (name == kBfloat16Name) return DT_BF16;
  return opforge::DataTypeFromEnumerator(name).value_or(DT_UNDEFINED);
}

std::string TypeUtils::FormatToSerialString(Format format) {
  const int32_t primary = GetPrimaryFormat(format);
  return FormatNames()[primary <= FORMAT_END ? primary : FORMAT_RESERVED];
}

Format TypeUtils::SerialStringToFormat(const std::string& name) {
  const std::vector<std::string>& names = FormatNames();
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? FORMAT_RESERVED
                              : static_cast<Format>(found - names.begin());
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& length) {
  const int size = GetSizeByDataType(type);
  if (size > 0) length = size;
  return size > 0;
}

}  // namespace ge
