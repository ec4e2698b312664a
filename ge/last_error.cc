#include "ge/last_error.h"

namespace ge {
namespace {

thread_local absl::Status last_error;
thread_local std::string last_warning;

}  // namespace

graphStatus ReportStatus(const absl::Status& status) {
  if (status.ok()) return GRAPH_SUCCESS;
  last_error = status;
  return GRAPH_FAILED;
}

const absl::Status& LastError() { return last_error; }

void SetLastWarning(std::string text) { last_warning = std::move(text); }
const std::string& LastWarning() { return last_warning; }

}  // namespace ge
