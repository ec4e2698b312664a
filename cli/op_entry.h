#ifndef OPFORGE_CLI_OP_ENTRY_H_
#define OPFORGE_CLI_OP_ENTRY_H_

#include "cli/output.h"
#include "graph/specs/op.h"

namespace opforge::cli {

// All that the registry says of a declared op, as `ops --json` prints it.
Json OpToJson(const Op& op);

// The same entry as a page of the manual.
void PrintOpEntry(const Json& entry);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_OP_ENTRY_H_
