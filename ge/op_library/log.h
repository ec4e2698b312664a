#ifndef OPFORGE_GE_OP_LIBRARY_LOG_H_
#define OPFORGE_GE_OP_LIBRARY_LOG_H_

// The logging and check macros of GraphEngine's op libraries. An error goes
// into the ErrorLog of the running function, and other levels are dropped. The
// first argument names the node, which opforge's errors do already.

#include <string>
#include <vector>

// The libraries' sources count on getting these from this header.
#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "exe_graph/runtime/runtime_types.h"
#include "ge/error_log.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace opforge::op_library {

std::string ToString(ge::DataType type);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);

// The name in a node's context, or a name itself.
inline std::string GetOpInfo(const std::string& name) { return name; }
inline const char* GetOpInfo(const char* name) {
  return name == nullptr ? "" : name;
}
template <typename Context>
auto GetOpInfo(const Context* context) -> decltype(context->GetNodeName()) {
  return context == nullptr ? "" : context->GetNodeName();
}
inline const char* GetSafeStr(const char* text) { return text; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }

// Logs "<what> has the <aspect> <given><link><rest>".
void LogInvalid(const char* aspect, const std::string& what,
                const std::string& given, const char* link,
                const std::string& rest);

}  // namespace opforge::op_library

#pragma GCC visibility pop

// The helpers are not defined in this namespace, so that they never clash with
// a program's own definitions of them.
// NOLINTBEGIN(readability-identifier-naming, google-build-using-namespace)
namespace Ops::Base {
using namespace ::opforge::op_library;
}  // namespace Ops::Base
// NOLINTEND(readability-identifier-naming, google-build-using-namespace)

#define OP_LOGD(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define OP_LOGI(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define OP_LOGW(...) OPFORGE_DROP_LOG(__VA_ARGS__)
#define OPFORGE_LOG_FOR(node, call) \
  do {                              \
    OPFORGE_DROP_LOG(node);         \
    call;                           \
  } while (false)
#define OP_LOGE(node, ...) OPFORGE_LOG_FOR(node, ::ge::LogError(__VA_ARGS__))

#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGE OP_LOGE
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
// Its first argument is a code in GraphEngine's catalog of errors.
#define REPORT_INNER_ERR_MSG OP_LOGE

// NOLINTBEGIN(readability-identifier-naming)
#ifndef unlikely
#define unlikely(condition) __builtin_expect(static_cast<bool>(condition), 0)
#define likely(condition) __builtin_expect(static_cast<bool>(condition), 1)
#endif
// NOLINTEND(readability-identifier-naming)

#define OP_CHECK_IF(condition, log, action) \
  do {                                      \
    if (condition) {                        \
      log;                                  \
      action;                               \
    }                                       \
  } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                          \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ::ge::GRAPH_FAILED)

// The rest say what is wrong with an input or an attribute, and then either
// what was expected or why it is refused.
#define OPFORGE_LOG_UNEXPECTED(aspect, node, what, given, expected) \
  OPFORGE_LOG_FOR(node, ::opforge::op_library::LogInvalid(          \
                            aspect, what, given, ", but needs ", expected))
#define OPFORGE_LOG_REFUSED(aspect, node, what, given, reason)                 \
  OPFORGE_LOG_FOR(node, ::opforge::op_library::LogInvalid(aspect, what, given, \
                                                          ": ", reason))

#define OP_LOGE_FOR_INVALID_SHAPE(...) \
  OPFORGE_LOG_UNEXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) \
  OPFORGE_LOG_UNEXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) \
  OPFORGE_LOG_UNEXPECTED("element count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("element count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("element counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) \
  OPFORGE_LOG_UNEXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) \
  OPFORGE_LOG_UNEXPECTED("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("types", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) \
  OPFORGE_LOG_UNEXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) \
  OPFORGE_LOG_UNEXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(node, what, given, expected)            \
  OPFORGE_LOG_UNEXPECTED("tensor count", node, what, ::std::to_string(given), \
                         expected)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) \
  OPFORGE_LOG_REFUSED("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(node, what, reason) \
  OP_LOGE(node, "%s is invalid: %s", ::std::string(what).c_str(),    \
          ::std::string(reason).c_str())

#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(node, index, ...)            \
  OP_LOGE_FOR_INVALID_SHAPE(node, "input " + ::std::to_string(index), \
                            __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(node, what) \
  OP_LOGE(node, "%s is missing", ::std::string(what).c_str())

#endif  // OPFORGE_GE_OP_LIBRARY_LOG_H_
