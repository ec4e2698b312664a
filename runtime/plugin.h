#ifndef OPFORGE_RUNTIME_PLUGIN_H_
#define OPFORGE_RUNTIME_PLUGIN_H_

#include <string>

#include "absl/status/status.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// Loads a shared library, and adds its ops, rules, kernels and parser hooks to
// Registry::Global() for good. Graphs that exist already keep the ops that they
// have, so load plugins first. Loading one again does nothing.
//
// Fails with NotFound or DataLoss for a file that is missing, is not a plugin
// or was built for another version. None of its code has run in that case.
absl::Status LoadPlugin(const std::string& path);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_RUNTIME_PLUGIN_H_
