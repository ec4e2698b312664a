#ifndef OPFORGE_RUNTIME_PROFILE_H_
#define OPFORGE_RUNTIME_PROFILE_H_

#include <chrono>
#include <vector>

#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

class Node;
struct Kernel;

// What one node took in one run, its shape rule and allocations included.
struct NodeTime {
  const Node* node;
  const Kernel* kernel;
  std::chrono::nanoseconds elapsed;
};

// In the order that the nodes ran.
using Profile = std::vector<NodeTime>;

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_RUNTIME_PROFILE_H_
