#ifndef OPFORGE_OPS_PROTO_TENSORFLOW_DOMAIN_H_
#define OPFORGE_OPS_PROTO_TENSORFLOW_DOMAIN_H_

#include "graph/specs/op_domain.h"

// What TensorFlow's graphs need and no other domain has.
namespace opforge::tensorflow_ops {
inline constexpr OpDomain kOpforgeDomain{"tensorflow", 0, Layer::kBuiltin};
}  // namespace opforge::tensorflow_ops

#endif  // OPFORGE_OPS_PROTO_TENSORFLOW_DOMAIN_H_
