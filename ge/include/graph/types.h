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
using float64_t = double;

using graphStatus = uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;

using Status = uint32_t;
inline constexpr Status SUCCESS = 0;
inline constexpr Status FAILED = 0xFFFFFFFF;

// GraphEngine's formats, which it numbers from 0 in this order.
#define OPFORGE_FORMATS                                                        \
  FORMAT_NCHW, FORMAT_NHWC, FORMAT_ND, FORMAT_NC1HWC0, FORMAT_FRACTAL_Z,       \
      FORMAT_NC1C0HWPAD, FORMAT_NHWC1C0, FORMAT_FSR_NCHW,                      \
      FORMAT_FRACTAL_DECONV, FORMAT_C1HWNC0, FORMAT_FRACTAL_DECONV_TRANSPOSE,  \
      FORMAT_FRACTAL_DECONV_SP_STRIDE_TRANS, FORMAT_NC1HWC0_C04,               \
      FORMAT_FRACTAL_Z_C04, FORMAT_CHWN,                                       \
      FORMAT_FRACTAL_DECONV_SP_STRIDE8_TRANS, FORMAT_HWCN, FORMAT_NC1KHKWHWC0, \
      FORMAT_BN_WEIGHT, FORMAT_FILTER_HWCK, FORMAT_HASHTABLE_LOOKUP_LOOKUPS,   \
      FORMAT_HASHTABLE_LOOKUP_KEYS, FORMAT_HASHTABLE_LOOKUP_VALUE,             \
      FORMAT_HASHTABLE_LOOKUP_OUTPUT, FORMAT_HASHTABLE_LOOKUP_HITS,            \
      FORMAT_C1HWNCoC0, FORMAT_MD, FORMAT_NDHWC, FORMAT_FRACTAL_ZZ,            \
      FORMAT_FRACTAL_NZ, FORMAT_NCDHW, FORMAT_DHWCN, FORMAT_NDC1HWC0,          \
      FORMAT_FRACTAL_Z_3D, FORMAT_CN, FORMAT_NC, FORMAT_DHWNC,                 \
      FORMAT_FRACTAL_Z_3D_TRANSPOSE, FORMAT_FRACTAL_ZN_LSTM,                   \
      FORMAT_FRACTAL_Z_G, FORMAT_RESERVED, FORMAT_ALL, FORMAT_NULL,            \
      FORMAT_ND_RNN_BIAS, FORMAT_FRACTAL_ZN_RNN, FORMAT_NYUV, FORMAT_NYUV_A,   \
      FORMAT_NCL, FORMAT_FRACTAL_Z_WINO, FORMAT_C1HWC0,                        \
      FORMAT_FRACTAL_NZ_C0_16, FORMAT_FRACTAL_NZ_C0_32,                        \
      FORMAT_FRACTAL_NZ_C0_2, FORMAT_FRACTAL_NZ_C0_4, FORMAT_FRACTAL_NZ_C0_8,  \
      FORMAT_END

// Tells a shape function what the axes of a tensor mean. It never changes how
// elements are stored, which is always dense and row-major.
enum Format : int32_t { OPFORGE_FORMATS, FORMAT_MAX = 255 };

// GraphEngine keeps a format's variant in the bits above the lowest eight.
constexpr int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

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
