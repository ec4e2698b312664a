#include "ge/error_log.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "ge/last_error.h"
#include "graph/status.h"

namespace ge {
namespace {

// A function may log once for each element of a tensor.
constexpr size_t kMaxLogLines = 8;
constexpr size_t kMaxLogLineBytes = 1024;

thread_local ErrorLog* current_log = nullptr;

}  // namespace

ErrorLog::Scope::Scope(ErrorLog& log)
    : outer_(std::exchange(current_log, &log)) {}

ErrorLog::Scope::~Scope() { current_log = outer_; }

void ErrorLog::Add(absl::string_view line) {
  line = absl::StripSuffix(absl::StripAsciiWhitespace(line), ".");
  const std::scoped_lock lock(mutex_);
  if (!line.empty() && lines_.size() < kMaxLogLines &&
      std::find(lines_.begin(), lines_.end(), line) == lines_.end()) {
    lines_.emplace_back(line);
  }
}

absl::Status ErrorLog::StatusOf(uint32_t code, absl::string_view what) const {
  if (code == GRAPH_SUCCESS) return absl::OkStatus();
  const std::scoped_lock lock(mutex_);
  if (!lines_.empty()) {
    return opforge::Invalid("its ", what,
                            " failed: ", absl::StrJoin(lines_, "; "));
  }
  if (code == GRAPH_FAILED) return opforge::Invalid("its ", what, " failed");
  return opforge::Invalid("its ", what, " failed with code ", code);
}

void LogError(const char* format, ...) {
  char line[kMaxLogLineBytes] = "";
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line, sizeof(line), format, arguments);
  va_end(arguments);
  if (current_log == nullptr) {
    ReportStatus(opforge::Invalid(line));
  } else {
    current_log->Add(line);
  }
}

}  // namespace ge
