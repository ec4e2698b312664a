#ifndef OPFORGE_CLI_PROFILE_REPORT_H_
#define OPFORGE_CLI_PROFILE_REPORT_H_

#include "cli/output.h"
#include "runtime/profile.h"

namespace opforge::cli {

// A table with a row for each node. The nodes of a fused region stand under a
// row that has the region's time.
void PrintProfile(const Profile& profile);

Json ProfileToJson(const Profile& profile);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_PROFILE_REPORT_H_
