#ifndef OPFORGE_PARSER_ONNX_NAMES_H_
#define OPFORGE_PARSER_ONNX_NAMES_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "graph/specs/op.h"

// Names on which import and export agree.

namespace opforge::onnx_format {

inline constexpr int kNewestIrVersion = 14;

// Of a ModelProto. The schema leaves it out, so that it travels unparsed.
inline constexpr int kTrainingInfoField = 20;

// A node's metadata holds its dynamic counts under these keys, as in "2,3".
inline constexpr char kDynamicInputsKey[] = "opforge.dynamic_inputs";
inline constexpr char kDynamicOutputsKey[] = "opforge.dynamic_outputs";

inline absl::string_view ImportedDomain(absl::string_view stored) {
  return stored.empty() ? kOnnxDomain : stored;
}

// The IR knows an overload of a function as "name:overload".
inline std::string OverloadSuffix(absl::string_view overload) {
  return overload.empty() ? "" : absl::StrCat(":", overload);
}

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_NAMES_H_
