#ifndef OPFORGE_GRAPH_SPECS_OP_DOMAIN_H_
#define OPFORGE_GRAPH_SPECS_OP_DOMAIN_H_

#include <cstdint>

#include "graph/tensors/data_type.h"
#include "graph/tensors/type_set.h"

#pragma GCC visibility push(default)

namespace opforge {

enum class Layer : uint8_t { kBuiltin, kUser };

// Where the registration macros of a namespace put things. They find it by
// ordinary name lookup, as `kOpforgeDomain`.
struct OpDomain {
  const char* name;
  // A graph that asks for a later version finds no ops. 0 for no limit.
  int newest_version = 0;
  Layer layer = Layer::kUser;
};

}  // namespace opforge

#pragma GCC visibility pop

// As in GraphEngine, a bare REG_OP declares into "ge".
inline constexpr opforge::OpDomain kOpforgeDomain{"ge"};

// Gives the enclosing namespace a domain of its own. Write it once:
//   namespace acme { OPFORGE_DOMAIN("com.acme"); }
#define OPFORGE_DOMAIN(...)       \
  using enum ::opforge::DataType; \
  using ::opforge::TensorType;    \
  inline constexpr ::opforge::OpDomain kOpforgeDomain { __VA_ARGS__ }

// Only code that may end up in a plugin needs it.
#if !defined(OPFORGE_BUILDING_LIBRARY) && !defined(__PIE__)
#include "graph/base/plugin_stamp.h"
#endif

#endif  // OPFORGE_GRAPH_SPECS_OP_DOMAIN_H_
