#ifndef OPFORGE_GRAPH_SPECS_OP_DOMAIN_H_
#define OPFORGE_GRAPH_SPECS_OP_DOMAIN_H_

#include <cstdint>

#include "graph/tensors/data_type.h"
#include "graph/tensors/type_set.h"

#pragma GCC visibility push(default)

namespace opforge {

// The layers of Registry::Global(), from the lowest. The numbers between these
// two are for the releases of an op library; see OPFORGE_RELEASE below.
enum class Layer : uint8_t { kBuiltin = 0, kUser = 5 };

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

// As in GraphEngine, a bare REG_OP declares into "ge". Source files may differ
// in their release, so each has its own copy of this constant.
#ifdef OPFORGE_RELEASE
static_assert(OPFORGE_RELEASE >= 1 &&
                  OPFORGE_RELEASE < static_cast<int>(opforge::Layer::kUser),
              "OPFORGE_RELEASE must be 1, 2, 3 or 4");
constexpr opforge::OpDomain kOpforgeDomain{"ge", 0,
                                           opforge::Layer{OPFORGE_RELEASE}};
#else
constexpr opforge::OpDomain kOpforgeDomain{"ge"};
#endif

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
