#include "ge/last_error.h"

namespace ge {
namespace {

thread_local absl::Status last_error;

}  // namespace

graphStatus ReportStatus(const absl::Status& status) {
  if (status.ok()) return GRAPH_SUCCESS;
  last_error = status;
  return GRAPH_FAILED;
}

const absl::Status& LastError() { return last_error; }

}  // namespace ge
