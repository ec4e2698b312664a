#ifndef OPFORGE_GRAPH_SPECS_LINT_H_
#define OPFORGE_GRAPH_SPECS_LINT_H_

#include <string>
#include <vector>

#include "graph/registry.h"

#pragma GCC visibility push(default)

namespace opforge {

// What is wrong with an op's declaration, at any version that is known: a fault
// that fails its lookups, a type set that could not be read and so allows any
// type, or a default that is not among the allowed values.
std::vector<std::string> LintOp(const Registry& registry,
                                const Registry::OpName& op);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_SPECS_LINT_H_
