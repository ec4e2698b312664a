#ifndef OPFORGE_GRAPH_EVALUATION_INPUT_SET_H_
#define OPFORGE_GRAPH_EVALUATION_INPUT_SET_H_

#include <algorithm>
#include <cstdint>

#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// Some of a node's inputs, by position. Those from the 64th on count as one, so
// the set may hold more than was added, but never less.
class InputSet {
 public:
  void Add(int index) { bits_ |= Bit(index); }
  void Add(InputSet others) { bits_ |= others.bits_; }
  bool Contains(int index) const { return (bits_ & Bit(index)) != 0; }

 private:
  static uint64_t Bit(int index) { return uint64_t{1} << std::min(index, 63); }

  uint64_t bits_ = 0;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_EVALUATION_INPUT_SET_H_
