#ifndef OPFORGE_GE_LAST_ERROR_H_
#define OPFORGE_GE_LAST_ERROR_H_

#include <string>

#include "absl/status/status.h"
#include "graph/types.h"

namespace ge {

// Gives GraphEngine's code for `status`. If that is an error, it is also kept
// for LastError() to give on this thread.
graphStatus ReportStatus(const absl::Status& status);

const absl::Status& LastError();

// What GEGetWarningMsg() gives on this thread.
void SetLastWarning(std::string text);
const std::string& LastWarning();

}  // namespace ge

#endif  // OPFORGE_GE_LAST_ERROR_H_
