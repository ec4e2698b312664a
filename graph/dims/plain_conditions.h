#ifndef OPFORGE_GRAPH_DIMS_PLAIN_CONDITIONS_H_
#define OPFORGE_GRAPH_DIMS_PLAIN_CONDITIONS_H_

// Restates conditions as a person would write them. The results differ from the
// originals only at sizes that nobody means: where a tensor is empty, or a dim
// is near a billion. So they are for people to read, and not for inference. The
// table must hold no facts.

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "graph/dims/condition.h"

namespace opforge {

// Takes out the huge bounds that mean "to the end" in a slice:
// min(n, 1000000000) becomes n.
Condition WithoutHugeBounds(const Condition& condition);

// Divides an equality by what its terms share: 3*b*h*w == 588*b becomes
// h*w == 196.
Condition WithoutCommonFactors(const Condition& condition);

// Whether it multiplies two dims, or divides by one.
bool IsNonlinear(const Condition& condition);

// Gives conditions on the remainders of single sizes that say the same as all
// of `conditions`, if there are such: h*w == 16*(h//4)*(w//4) says that
// h % 4 == 0 and w % 4 == 0. That is only so where `context` holds.
std::optional<std::vector<Condition>> AsRemainders(
    absl::Span<const Condition> conditions,
    absl::Span<const Condition> context);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_DIMS_PLAIN_CONDITIONS_H_
