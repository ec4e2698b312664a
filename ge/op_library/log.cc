#include "ge/op_library/log.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ge/op_library/type_utils.h"
#include "graph/tensors/shape.h"

namespace opforge::op_library {

std::string ToString(ge::DataType type) {
  return ge::TypeUtils::DataTypeToSerialString(type);
}

std::string ToString(ge::Format format) {
  return ge::TypeUtils::FormatToSerialString(format);
}

std::string ToString(const gert::Shape& shape) {
  return SizesToString(gert::DimsOf(shape));
}

std::string ToString(const std::vector<const gert::Shape*>& shapes) {
  const auto append = [](std::string* text, const gert::Shape* shape) {
    text->append(shape == nullptr ? "null" : ToString(*shape));
  };
  return absl::StrCat("[", absl::StrJoin(shapes, ", ", append), "]");
}

void LogInvalid(const char* aspect, const std::string& what,
                const std::string& given, const char* link,
                const std::string& rest) {
  ge::LogError("%s has the %s %s%s%s", what.c_str(), aspect, given.c_str(),
               link, rest.c_str());
}

}  // namespace opforge::op_library
