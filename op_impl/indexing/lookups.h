#ifndef OPFORGE_OP_IMPL_INDEXING_LOOKUPS_H_
#define OPFORGE_OP_IMPL_INDEXING_LOOKUPS_H_

#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/shape.h"

namespace opforge::indexing {

// What a dialect makes of an index that is not in [0, size).
struct IndexPolicy {
  // Whether -1 means the last entry.
  bool wraps = true;
  // Whether a bad index gathers zeros and scatters nothing, instead of failing.
  bool ignores_bad = false;
};

// Stands for the slice of a bad index.
inline constexpr int64_t kNoSlice = -1;

// The entry that `index` names among `size`, or kNoSlice.
inline int64_t ResolveIndex(int64_t index, int64_t size, bool wraps) {
  if (wraps && index < 0) index += size;
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(size) ? index
                                                                    : kNoSlice;
}

// Every dense gather and scatter in one form. The data is a table of equal
// slices, and each lookup names one of them. A gather copies those slices out
// in order, and a scatter writes its updates to them in order.
struct Lookups {
  // Lookups are the steps of nested loops. Each step moves on in the data and
  // in the index tuples, and the tuple then adds its own offset.
  struct Loop {
    int64_t size;
    int64_t slice_step;
    int64_t tuple_step;
  };

  int64_t bound(int coordinate) const {
    return data_dims[first_axis + coordinate];
  }

  // Makes it serve another run, whose tensors have the same shapes.
  const Lookups& Rebind(absl::Span<const int64_t> dims, const Tensor& tuples) {
    data_dims = dims;
    indices = &tuples;
    return *this;
  }

  const Tensor* indices;
  absl::Span<const int64_t> data_dims;
  IndexPolicy policy;
  // A tuple has `depth` coordinates, for the data's axes from `first_axis` on.
  int first_axis = 0;
  int depth = 1;
  // Whether the last dim of `indices` holds the coordinates.
  bool has_tuple_dim = false;
  // Of each coordinate, in slices.
  Sizes strides;
  // Innermost first. That one always takes consecutive tuples.
  absl::InlinedVector<Loop, 4> loops = {{1, 0, 1}};

  int64_t count = 1;
  int64_t num_slices = 1;
  // In elements.
  int64_t slice_size = 1;
};

// The three kinds of indexing. The shapes have passed the op's rule, and the
// arguments outlive the result.

// As in GatherND: each tuple indexes the axes after the batch dims.
Lookups TupleLookups(absl::Span<const int64_t> data_dims, const Tensor& indices,
                     int batch_dims, IndexPolicy policy);
// As in Gather: each index picks along `axis`, for every position before it.
Lookups AxisLookups(absl::Span<const int64_t> data_dims, const Tensor& indices,
                    int axis, int batch_dims, IndexPolicy policy);
// As in GatherElements: each index replaces its own position along `axis`.
Lookups ElementLookups(absl::Span<const int64_t> data_dims,
                       const Tensor& indices, int axis, IndexPolicy policy);

// The slice that one lookup names, or kNoSlice. Plain and slow.
int64_t SliceOf(const Lookups& lookups, int64_t position);

// Names the lowest bad tuple, unless the policy ignores those. Plain and slow,
// so tuned kernels call it only to word an error.
absl::Status CheckIndices(const Lookups& lookups);

// What a tuned kernel returns when it has met bad input: the error of the plain
// `check`, which is the same however threads shared the work.
absl::Status ExplainFailure(absl::Status check);

// "indices[1, 0]", for a flat position among `dims`.
std::string NameElement(absl::string_view name, absl::Span<const int64_t> dims,
                        int64_t position);

inline int64_t ProductOf(absl::Span<const int64_t> dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product *= dim;
  return product;
}

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_LOOKUPS_H_
