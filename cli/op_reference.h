#ifndef OPFORGE_CLI_OP_REFERENCE_H_
#define OPFORGE_CLI_OP_REFERENCE_H_

#include <vector>

#include "graph/specs/op.h"

namespace opforge::cli {

// An index, and each op's page of the manual, as Markdown. `ops` are sorted by
// domain.
void PrintOpReference(const std::vector<const Op*>& ops);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_OP_REFERENCE_H_
