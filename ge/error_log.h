#ifndef OPFORGE_GE_ERROR_LOG_H_
#define OPFORGE_GE_ERROR_LOG_H_

// GraphEngine's functions log why they fail, and return only a code. This turns
// the two into one status.
//
//   ErrorLog log;
//   const ErrorLog::Scope scope(log);
//   return log.StatusOf(function(context), "shape function");

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace ge {

// The errors that one call has logged. Several threads may log into it at once.
class ErrorLog {
 public:
  // While this lives, LogError() on its thread goes into `log`.
  class Scope {
   public:
    explicit Scope(ErrorLog& log);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    ErrorLog* outer_;
  };

  // Keeps the first few lines that differ.
  void Add(absl::string_view line);

  // OK if `code` is 0. Otherwise the message is "its <what> failed: " and the
  // lines, or the code if there are none.
  absl::Status StatusOf(uint32_t code, absl::string_view what) const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
};

// Formats as printf does. Outside any Scope, the text becomes the message that
// GEGetErrorMsg() gives.
[[gnu::format(printf, 1, 2)]] void LogError(const char* format, ...);

}  // namespace ge

#pragma GCC visibility pop

// For a log line below the level of an error. Its arguments count as used, but
// are never evaluated.
#define OPFORGE_DROP_LOG(...)                      \
  do {                                             \
    if (false) [](const auto&...) {}(__VA_ARGS__); \
  } while (false)

#endif  // OPFORGE_GE_ERROR_LOG_H_
