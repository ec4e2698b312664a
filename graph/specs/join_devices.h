#ifndef OPFORGE_GRAPH_SPECS_JOIN_DEVICES_H_
#define OPFORGE_GRAPH_SPECS_JOIN_DEVICES_H_

#include "absl/types/span.h"
#include "graph/op_spec.h"

namespace opforge {

// Makes one spec of an op's own declaration, which may be null, and those for
// its devices, of which there is at least one. See Registry::DeclareForDevice.
OpSpec JoinDevices(const OpSpec* own, absl::Span<const OpSpec* const> devices);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_SPECS_JOIN_DEVICES_H_
