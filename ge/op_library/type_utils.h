#ifndef OPFORGE_GE_OP_LIBRARY_TYPE_UTILS_H_
#define OPFORGE_GE_OP_LIBRARY_TYPE_UTILS_H_

#include <cstdint>
#include <string>

#include "graph/types.h"

#pragma GCC visibility push(default)

namespace ge {

// GraphEngine's names for types and formats, such as "DT_FLOAT" and "NCHW".
class TypeUtils {
 public:
  static std::string DataTypeToSerialString(DataType type);
  static std::string FormatToSerialString(Format format);
  // An unknown name gives DT_UNDEFINED, or FORMAT_RESERVED.
  static DataType SerialStringToDataType(const std::string& name);
  static Format SerialStringToFormat(const std::string& name);

  static AscendString DataTypeToAscendString(DataType type) {
    return DataTypeToSerialString(type).c_str();
  }
  static AscendString FormatToAscendString(Format format) {
    return FormatToSerialString(format).c_str();
  }
  static DataType AscendStringToDataType(const AscendString& name) {
    return SerialStringToDataType(name.GetString());
  }
  static Format AscendStringToFormat(const AscendString& name) {
    return SerialStringToFormat(name.GetString());
  }

  // As GetSizeByDataType(). Gives false for a type with no fixed size.
  static bool GetDataTypeLength(DataType type, uint32_t& length);
};

}  // namespace ge

#pragma GCC visibility pop

#endif  // OPFORGE_GE_OP_LIBRARY_TYPE_UTILS_H_
