// Shape rules of the ops on ragged tensors.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"

namespace opforge::ge_ops {
namespace {

// An attribute that repeats a count. It is checked only if the node sets it:
// GraphEngine's declarations default to 1 however many ports there are.
absl::Status CheckStatedCount(const InferContext& context,
                              absl::string_view name, int count) {
  for (const Attribute& attr : context.node().attrs()) {
    if (attr.name != name) continue;
    const int64_t stated = attr.value.AsInt();
    if (stated != 0 && stated != count) {
      return Invalid(name, " is ", stated, ", but the inputs make it ", count);
    }
  }
  return absl::OkStatus();
}

// How many rows a vector of splits describes.
absl::StatusOr<Dim> CountRows(InferContext& context, int input) {
  OPFORGE_ASSIGN_OR_RETURN(const Shape splits, context.ShapeOfRank(input, 1));
  context.Require(LessEqual(1, splits[0]), "splits must have a first entry");
  return splits[0] - 1;
}

absl::Status CheckNestedSplits(InferContext& context, int levels,
                               absl::string_view rank_attr) {
  for (int i = 0; i < levels; ++i) {
    OPFORGE_RETURN_IF_ERROR(CountRows(context, i).status());
  }
  return CheckStatedCount(context, rank_attr, levels);
}

absl::Status RaggedGatherRule(InferContext& context) {
  const int levels = context.node().InputRange("params_nested_splits").count;
  const int outputs = context.node().OutputRange("output_nested_splits").count;
  OPFORGE_RETURN_IF_ERROR(
      CheckNestedSplits(context, levels, "PARAMS_RAGGED_RANK"));
  const Shape& given = context.shape("indices");
  const int rank =
      given.has_rank() ? given.rank() : std::max(outputs - levels + 1, 0);
  OPFORGE_RETURN_IF_ERROR(
      CheckStatedCount(context, "OUTPUT_RAGGED_RANK", levels + rank - 1));
  if (outputs != levels + rank - 1) {
    return Invalid("output_nested_splits must have ", levels + rank - 1,
                   " value(s), one for each ragged dim, but has ", outputs);
  }
  Dim rows = 1;
  for (int i = 0; i < outputs; ++i) {
    if (i >= rank) {
      rows = context.NewSize();
    } else {
      rows = rows * (given.has_rank() ? given[i] : Dim::Unknown());
    }
    context.SetShape(i, {rows + 1});
  }
  return absl::OkStatus();
}

// The bounding size of each partitioned dim, where it is known without the
// data.
absl::StatusOr<Dims> PartitionedDims(InferContext& context) {
  const std::vector<std::string>& types =
      context.attr("row_partition_types").AsListString();
  const auto [first, count] =
      context.node().InputRange("row_partition_tensors");
  OPFORGE_RETURN_IF_ERROR(
      CheckStatedCount(context, "num_row_partition_tensors", count));
  if (std::ssize(types) != count) {
    return Invalid("row_partition_types names ", types.size(),
                   " partition(s), but there are ", count);
  }
  Dims dims;
  for (int i = 0; i < count; ++i) {
    const int input = first + i;
    if (types[i] == "ROW_SPLITS") {
      OPFORGE_ASSIGN_OR_RETURN(const Dim rows, CountRows(context, input));
      if (i == 0) dims.push_back(rows);
      dims.push_back(Dim::Unknown());
    } else if (types[i] == "VALUE_ROWIDS" && i > 0) {
      OPFORGE_RETURN_IF_ERROR(context.ShapeOfRank(input, 1).status());
      dims.push_back(Dim::Unknown());
    } else if (types[i] == "FIRST_DIM_SIZE" && i == 0 && count > 1 &&
               types[1] == "VALUE_ROWIDS") {
      dims.push_back(context.scalar(input));
    } else {
      return Invalid(
          "row_partition_types[", i, "] cannot be \"", types[i],
          "\": it starts with ROW_SPLITS, or with FIRST_DIM_SIZE and "
          "VALUE_ROWIDS, and goes on with ROW_SPLITS or VALUE_ROWIDS");
    }
  }
  return dims;
}

// What the shape input asks of each of `rank` dims.
absl::StatusOr<Dims> RequestedDims(InferContext& context, int rank) {
  const Shape& shape = context.shape("shape");
  if (shape.rank() > 1) return Invalid("shape must be a scalar or a vector");
  if (shape.has_rank() && shape.rank() == 0) {
    context.Require(Equal(context.scalar("shape"), -1),
                    "a scalar shape must be -1");
    return Dims(rank, -1);
  }
  if (shape.has_rank()) {
    context.Require(Equal(shape[0], rank),
                    "shape must have an entry for each dim");
  }
  Dims requested = context.values("shape").value_or(Dims());
  requested.resize(rank, Dim::Unknown());
  return requested;
}

absl::Status RaggedToTensorRule(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(Dims dims, PartitionedDims(context));
  Shape inner = context.shape("values");
  if (!inner.has_rank()) return absl::OkStatus();
  if (inner.rank() == 0) return Invalid("values must have at least one dim");
  inner.dims().erase(inner.dims().begin());
  context.RequireBroadcastsTo(context.shape("default_value"), inner,
                              "default_value must broadcast to one value");
  const size_t partitioned = dims.size();
  dims.insert(dims.end(), inner.dims().begin(), inner.dims().end());
  OPFORGE_ASSIGN_OR_RETURN(
      const Dims requested,
      RequestedDims(context, static_cast<int>(dims.size())));
  for (size_t i = 0; i < dims.size(); ++i) {
    if (requested[i] == -1) continue;
    context.Require(LessEqual(-1, requested[i]), "a size must be -1 or more");
    const bool is_given = Holds(LessEqual(0, requested[i]));
    if (i < partitioned) {
      dims[i] = is_given ? requested[i] : Dim::Unknown();
    } else if (is_given) {
      dims[i] = context.Unify(dims[i], requested[i],
                              "shape must keep the inner dims of values");
    }
  }
  for (size_t i = 0; i < partitioned; ++i) {
    if (dims[i].is_unknown()) dims[i] = context.NewSize();
  }
  context.SetShape("result", std::move(dims));
  return absl::OkStatus();
}

absl::Status RaggedToSparseRule(InferContext& context) {
  const int levels = context.node().InputRange("rt_nested_splits").count;
  return CheckNestedSplits(context, levels, "RAGGED_RANK");
}

}  // namespace

REG_SHAPE_RULE(RaggedGather, RaggedGatherRule);
REG_SHAPE_RULE(RaggedTensorToSparse, RaggedToSparseRule);
REG_SHAPE_RULE(RaggedTensorToTensor, RaggedToTensorRule);

}  // namespace opforge::ge_ops
