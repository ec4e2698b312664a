#ifndef OPFORGE_GRAPH_DIMS_ALTERNATIVES_H_
#define OPFORGE_GRAPH_DIMS_ALTERNATIVES_H_

// A condition that has alternatives, such as "n == 0 or m % 4 == 0" for a loop
// that runs n times. It is an ordinary Condition, `min(n, m % 4) <= 0`, so it
// is proved, stored and learned from like any other. Only its text differs.

#include <string>

#include "graph/dims/condition.h"

namespace opforge {

// Holds where `chance` is 0 or less, and elsewhere only if `need` does. For
// example, `chance` is a loop's trip count or a branch's flag.
Condition WherePositive(Dim chance, const Condition& need);

bool HasAlternatives(const Condition& condition);

// A Python expression for people to read: "k <= n" in place of "0 <= n - k",
// and alternatives joined by "or".
std::string ReadableText(const Condition& condition);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_DIMS_ALTERNATIVES_H_
