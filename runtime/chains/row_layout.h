#ifndef OPFORGE_RUNTIME_CHAINS_ROW_LAYOUT_H_
#define OPFORGE_RUNTIME_CHAINS_ROW_LAYOUT_H_

// How a chain sees the tensors of a block. All start with the same leading
// dims, and have a row of constant size for each position in those. A column is
// a flat position in a row.

#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "graph/tensors/shape.h"
#include "runtime/execution/placement.h"

namespace opforge {

// A chain has code for each column, so it takes no rows with more than this.
inline constexpr int64_t kMaxChainColumns = 1024;

inline int64_t CountOf(absl::Span<const int64_t> dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

inline const Shape& ShapeOf(TensorKey key) { return key.value->type().shape; }
inline DataType TypeOf(TensorKey key) { return key.value->type().dtype; }
inline bool IsChainType(DataType type) {
  return type == DT_FLOAT || type == DT_INT64 || type == DT_INT32;
}

// The dims of `shape` from `first` on, if they are constant and make a row.
std::optional<Sizes> DimsOfRow(const Shape& shape, int first);

// Where an element comes from, among the inputs of a step.
struct ColumnOrigin {
  int input;
  int column;
};
// It has an entry for each column of an output.
using ColumnMap = std::vector<ColumnOrigin>;

class RowLayout {
 public:
  // The leading dims are the first of `shape`, which outlives this.
  RowLayout(const Shape& shape, int num_leading)
      : shape_(shape), num_leading_(num_leading) {}

  int num_leading() const { return num_leading_; }

  // The dims of a row of `key`, if it has the chain's rows.
  std::optional<Sizes> RowDims(TensorKey key) const;
  // The same as a number of columns, which is 0 if it does not.
  int Width(TensorKey key) const;

  // How a step's input is broadcast to its first output. The input has the
  // chain's rows, or is the same for all.
  std::optional<ColumnMap> Broadcast(const UnplacedStep& step, int input) const;

  // What each output copies, for a step that only moves elements within a row.
  std::optional<std::vector<ColumnMap>> Moves(const UnplacedStep& step) const;

 private:
  std::optional<std::vector<ColumnMap>> TraceKernel(
      const UnplacedStep& step) const;

  const Shape& shape_;
  int num_leading_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_ROW_LAYOUT_H_
