#include "op_impl/indexing/lookups.h"

#include "graph/status.h"

namespace opforge::indexing {
namespace {

// Wraps `loop` around the others. Loops that can be one become one, so that the
// innermost is as long as possible.
void AddOuterLoop(const Lookups::Loop& loop, Lookups& lookups) {
  lookups.count *= loop.size;
  Lookups::Loop& inner = lookups.loops.back();
  if (loop.size == 1) return;
  if (inner.size == 1 && loop.tuple_step == 1) {
    inner = loop;
  } else if (loop.slice_step == inner.slice_step * inner.size &&
             loop.tuple_step == inner.tuple_step * inner.size) {
    inner.size *= loop.size;
  } else {
    lookups.loops.push_back(loop);
  }
}

// Sets all that follows from the indexed axes, given how many tuples each batch
// has.
void DescribeSlices(int batch_dims, int64_t tuples, Lookups& lookups) {
  const absl::Span<const int64_t> dims = lookups.data_dims;
  lookups.slice_size =
      ProductOf(dims.subspan(lookups.first_axis + lookups.depth));
  lookups.strides.resize(lookups.depth);
  int64_t picked = 1;
  for (int i = lookups.depth - 1; i >= 0; --i) {
    lookups.strides[i] = picked;
    picked *= lookups.bound(i);
  }
  const int64_t batches = ProductOf(dims.first(batch_dims));
  const int64_t outer =
      ProductOf(dims.subspan(batch_dims, lookups.first_axis - batch_dims));
  lookups.num_slices = batches * outer * picked;
  AddOuterLoop({tuples, 0, 1}, lookups);
  AddOuterLoop({outer, picked, 0}, lookups);
  AddOuterLoop({batches, outer * picked, tuples}, lookups);
}

absl::Status BadTuple(const Lookups& lookups, int64_t tuple, int coordinate) {
  Sizes values;
  for (int i = 0; i < lookups.depth; ++i) {
    values.push_back(lookups.indices->IntAt(tuple * lookups.depth + i));
  }
  absl::Span<const int64_t> dims = lookups.indices->dims();
  if (lookups.has_tuple_dim) dims.remove_suffix(1);
  const int64_t size = lookups.bound(coordinate);
  return Invalid(
      NameElement("indices", dims, tuple), " = ",
      lookups.has_tuple_dim ? SizesToString(values) : absl::StrCat(values[0]),
      " is out of range for shape ", SizesToString(lookups.data_dims),
      ": axis ", lookups.first_axis + coordinate,
      size == 0 ? " is empty"
                : absl::StrCat(" takes ", lookups.policy.wraps ? -size : 0,
                               " to ", size - 1));
}

}  // namespace

Lookups TupleLookups(absl::Span<const int64_t> data_dims, const Tensor& indices,
                     int batch_dims, IndexPolicy policy) {
  absl::Span<const int64_t> dims = indices.dims();
  Lookups lookups = {.indices = &indices,
                     .data_dims = data_dims,
                     .policy = policy,
                     .first_axis = batch_dims,
                     .depth = static_cast<int>(dims.back()),
                     .has_tuple_dim = true};
  dims.remove_suffix(1);
  DescribeSlices(batch_dims, ProductOf(dims.subspan(batch_dims)), lookups);
  return lookups;
}

Lookups AxisLookups(absl::Span<const int64_t> data_dims, const Tensor& indices,
                    int axis, int batch_dims, IndexPolicy policy) {
  Lookups lookups = {.indices = &indices,
                     .data_dims = data_dims,
                     .policy = policy,
                     .first_axis = axis};
  DescribeSlices(batch_dims, ProductOf(indices.dims().subspan(batch_dims)),
                 lookups);
  return lookups;
}

Lookups ElementLookups(absl::Span<const int64_t> data_dims,
                       const Tensor& indices, int axis, IndexPolicy policy) {
  Lookups lookups = {.indices = &indices,
                     .data_dims = data_dims,
                     .policy = policy,
                     .first_axis = axis};
  for (int i = indices.rank() - 1; i >= 0; --i) {
    if (i == axis) lookups.strides.push_back(lookups.num_slices);
    AddOuterLoop(
        {indices.dim(i), i == axis ? 0 : lookups.num_slices, lookups.count},
        lookups);
    lookups.num_slices *= data_dims[i];
  }
  return lookups;
}

int64_t SliceOf(const Lookups& lookups, int64_t position) {
  int64_t slice = 0;
  int64_t tuple = 0;
  for (const Lookups::Loop& loop : lookups.loops) {
    slice += position % loop.size * loop.slice_step;
    tuple += position % loop.size * loop.tuple_step;
    position /= loop.size;
  }
  for (int i = 0; i < lookups.depth; ++i) {
    const int64_t entry =
        ResolveIndex(lookups.indices->IntAt(tuple * lookups.depth + i),
                     lookups.bound(i), lookups.policy.wraps);
    if (entry == kNoSlice) return kNoSlice;
    slice += entry * lookups.strides[i];
  }
  return slice;
}

absl::Status CheckIndices(const Lookups& lookups) {
  if (lookups.policy.ignores_bad) return absl::OkStatus();
  for (int64_t i = 0; i < lookups.indices->num_elements(); ++i) {
    const int coordinate = static_cast<int>(i % lookups.depth);
    if (ResolveIndex(lookups.indices->IntAt(i), lookups.bound(coordinate),
                     lookups.policy.wraps) == kNoSlice) {
      return BadTuple(lookups, i / lookups.depth, coordinate);
    }
  }
  return absl::OkStatus();
}

absl::Status ExplainFailure(absl::Status check) {
  if (!check.ok()) return check;
  return Invalid("an input was changed while the op was reading it");
}

std::string NameElement(absl::string_view name, absl::Span<const int64_t> dims,
                        int64_t position) {
  if (dims.empty()) return std::string(name);
  Sizes coordinates(dims.size());
  for (size_t i = dims.size(); i-- > 0;) {
    coordinates[i] = position % dims[i];
    position /= dims[i];
  }
  return absl::StrCat(name, SizesToString(coordinates));
}

}  // namespace opforge::indexing
