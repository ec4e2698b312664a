#ifndef OPFORGE_GE_INCLUDE_GRAPH_TYPES_H_
#define OPFORGE_GE_INCLUDE_GRAPH_TYPES_H_

// GraphEngine's enums, constants and strings; see docs/graphengine.md. Like the
// other headers that declare namespace ge, it is implemented in ge/.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "graph/tensors/data_type.h"

#pragma GCC visibility push(default)

// NOLINTBEGIN(readability-identifier-naming, misc-unused-using-decls)
namespace ge {

using ::opforge::DataType;
using enum ::opforge::DataType;
using ::std::function;
using ::std::shared_ptr;
using ::std::string;
using ::std::vector;

using char_t = char;
using float32_t = float;

using graphStatus = uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;

using Status = uint32_t;
inline constexpr Status SUCCESS = 0;
inline constexpr Status FAILED = 0xFFFFFFFF;

// Tells a shape function what the axes of a tensor mean. It never changes how
// elements are stored, which is always dense and row-major.
enum Format : int32_t {
  FORMAT_NCHW = 0,
  FORMAT_NHWC = 1,
  FORMAT_ND = 2,
  FORMAT_NC1HWC0 = 3,
  FORMAT_FRACTAL_Z = 4,
  FORMAT_CHWN = 14,
  FORMAT_HWCN = 16,
  FORMAT_NDHWC = 27,
  FORMAT_FRACTAL_NZ = 29,
  FORMAT_NCDHW = 30,
  FORMAT_DHWCN = 31,
  FORMAT_NDC1HWC0 = 32,
  FORMAT_FRACTAL_Z_3D = 33,
  FORMAT_RESERVED = 40,
  FORMAT_ALL = 41,
  FORMAT_NULL = 42,
  FORMAT_NCL = 47,
  FORMAT_END = 55,
  FORMAT_MAX = 255,
};

enum Placement : int32_t { kPlacementHost = 0, kPlacementDevice = 1 };

inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;
// These are {-1}, {-2} and {-3}.
extern const std::vector<int64_t> UNKNOWN_SHAPE;
extern const std::vector<int64_t> UNKNOWN_RANK;
extern const std::vector<int64_t> DUMMY_SHAPE;

// The size of one element in bytes. For a type of fewer than 8 bits, it is 1000
// plus the number of bits. For a type with no fixed size, it is -1.
int GetSizeByDataType(DataType type);

class AscendString {
 public:
  AscendString() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): as in GraphEngine.
  AscendString(const char* text);

  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 sees a 0 here.
  friend auto operator<=>(const AscendString&, const AscendString&) = default;

 private:
  std::string text_;
};

}  // namespace ge
// NOLINTEND(readability-identifier-naming, misc-unused-using-decls)

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_GRAPH_TYPES_H_
