#ifndef OPFORGE_GE_LAST_ERROR_H_
#define OPFORGE_GE_LAST_ERROR_H_

#include "absl/status/status.h"
#include "graph/types.h"

namespace ge {

// GraphEngine's code for `status`. An error becomes this thread's last one.
graphStatus ReportStatus(const absl::Status& status);

const absl::Status& LastError();

}  // namespace ge

#endif  // OPFORGE_GE_LAST_ERROR_H_
