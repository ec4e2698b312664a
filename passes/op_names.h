#ifndef OPFORGE_PASSES_OP_NAMES_H_
#define OPFORGE_PASSES_OP_NAMES_H_

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "graph/registry.h"
#include "passes/match.h"

namespace opforge {

// Fails on what must be a slip: an op that is missing from a declared domain. A
// graph may well have nodes of a domain that nobody has declared.
inline absl::Status CheckOpName(absl::string_view op,
                                const Registry& registry) {
  const auto [domain, name] = SplitOpName(op);
  const absl::Status status = registry.Find(domain, name).status();
  const auto is_in_domain = [wanted = domain](const Registry::OpName& other) {
    return other.domain == wanted;
  };
  return absl::IsUnimplemented(status) &&
                 absl::c_any_of(registry.ListOps(), is_in_domain)
             ? status
             : absl::OkStatus();
}

}  // namespace opforge

#endif  // OPFORGE_PASSES_OP_NAMES_H_
