#ifndef OPFORGE_GRAPH_IR_INPUT_CONTENTS_H_
#define OPFORGE_GRAPH_IR_INPUT_CONTENTS_H_

#include <utility>
#include <vector>

#include "graph/dims/dim.h"
#include "graph/tensors/dense_tensor.h"

#pragma GCC visibility push(default)

namespace opforge {

// What every tensor that is fed to a graph input holds, as a shape tensor holds
// [batch, seq, 64]. Inference and passes rely on it, and a Session checks it.
struct InputContents {
  // `visit` may change the dims.
  template <typename Visit>
  void ForEachDim(Visit visit) {
    for (Dim& element : elements) visit(element);
    visit(least);
    visit(greatest);
    for (auto& [column_least, column_greatest] : column_extremes) {
      visit(column_least);
      visit(column_greatest);
    }
  }

  // The elements, if they never change. Otherwise no tensor.
  Tensor constant;
  // Or else the elements as a flat list, of which some may be unknown.
  Dims elements;
  // Or else, of an integer tensor, the least and the greatest element, should
  // it have any. Either may be unknown.
  Dim least;
  Dim greatest;
  // The same two for each position of its last axis, or nothing.
  std::vector<std::pair<Dim, Dim>> column_extremes;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_INPUT_CONTENTS_H_
