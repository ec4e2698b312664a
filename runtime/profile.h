#ifndef OPFORGE_RUNTIME_PROFILE_H_
#define OPFORGE_RUNTIME_PROFILE_H_

#include <chrono>
#include <string>
#include <vector>

#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

class Node;
struct Kernel;

// The time that one node took in one run, with its shape rule and allocations.
// `node` belongs to the Session, and lives as long as that does.
struct NodeTime {
  const Node* node;
  const Kernel* kernel;
  // The nodes of a fused region run together, so the last of them has the time
  // of them all.
  std::chrono::nanoseconds elapsed{0};
  // The number of its fused region, from 1. It is 0 for a node that ran alone.
  int region = 0;
  // Why it ran alone. It is empty for a fused node, and where fusion is off.
  std::string unfused_because;
};

// The entries are in the order in which the nodes ran.
using Profile = std::vector<NodeTime>;

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_RUNTIME_PROFILE_H_
