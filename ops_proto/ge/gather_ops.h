#ifndef OPFORGE_OPS_PROTO_GE_GATHER_OPS_H_
#define OPFORGE_OPS_PROTO_GE_GATHER_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/ge/indexing_clauses.h"

namespace opforge::ge_ops {

REG_OP(Gather)
    .DOC(
        "Picks slices of `x` along the axis after the batch dims, one for each "
        "index. Indices are always checked, whatever `validate_indices` says.")
    .TRAITS(pure)
    .INPUT(x, "Tparams")
    .INPUT(indices, "Tindices")
    .OUTPUT(y, "Tparams")
    .DATATYPE(Tparams, kValueTypes)
    .DATATYPE(Tindices, kGatherIndexTypes)
    .ATTR(validate_indices, Bool, true)
    .ATTR(batch_dims, Int, 0)
    .ATTR(is_preprocessed, Bool, false)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(
        "indices[*batch(batch_dims), *lookups], x[*batch, _, *inner] -> "
        "y[*batch, *lookups, *inner]")
    .EXAMPLE("x=[[1, 2], [3, 4], [5, 6]], indices=[2, 0] -> y=[[5, 6], [1, 2]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Gather);

REG_OP(GatherV2)
    .DOC(
        "Picks slices of `x` along `axis`, one for each index. The first "
        "`batch_dims` dims pair each batch of `x` with its own indices; a "
        "negative count starts from the rank of `indices`. The output's shape "
        "is x[:axis] + indices[batch_dims:] + x[axis + 1:].")
    .TRAITS(pure)
    .INPUT(x, "Tparams")
    .INPUT(indices, "Tindices")
    .INPUT(axis, "Taxis")
    .OUTPUT(y, "Tparams")
    .DATATYPE(Tparams, kValueTypes)
    .DATATYPE(Tindices, kGatherIndexTypes)
    .DATATYPE(Taxis, kIndexTypes)
    .ATTR(batch_dims, Int, 0)
    .ATTR(is_preprocessed, Bool, false)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(
        "indices[*batch(batch_dims), *lookups], axis=[a], "
        "x[*batch, _, *others]: 'the batch dims must agree', "
        "x[*outer(a), _, *inner] -> y[*outer, *lookups, *inner] if constant(a) "
        "else [*batch, *_(len(others) + len(lookups))] "
        "where len(outer) >= len(batch): 'axis must come after the batch dims'")
    .EXAMPLE(
        "x=[[1, 2, 3], [4, 5, 6]], indices=[[2, 0], [1, 1]], axis=1, "
        "batch_dims=1 -> y=[[3, 1], [5, 5]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(GatherV2);

REG_OP(GatherNd)
    .DOC("Picks one slice of `x` for each index tuple.")
    .TRAITS(pure)
    .INPUT(x, "Tparams")
    .INPUT(indices, "Tindices")
    .OUTPUT(y, "Tparams")
    .DATATYPE(Tparams, kValueTypes)
    .DATATYPE(Tindices, kGatherIndexTypes)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE("x[*picked(k), *slice], indices[*lookups, k] -> y[*lookups, *slice]")
    .EXAMPLE("x=[[1, 2], [3, 4]], indices=[[1, 0], [0, 1]] -> y=[3, 2]")
    .EXAMPLE(
        "x=[[1, 2], [3, 4]], indices=[[1], [7]], bad_indices_policy='IGNORE' "
        "-> y=[[3, 4], [0, 0]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(GatherNd);

REG_OP(GatherElements)
    .DOC(
        "Picks one element of `x` for each index: the one at the index's own "
        "position, except along `dim`.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .INPUT(index, "Tindices")
    .OUTPUT(y, "T")
    .DATATYPE(T, kValueTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .ATTR(dim, Int, 0)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(
        "x[*shape(r)], index[*lookups(r)] -> y[*lookups] "
        "where drop(lookups, dim) <= drop(shape, dim): "
        "'off the axis, the indices must not exceed the data'")
    .EXAMPLE(
        "x=[[1, 2], [3, 4]], index=[[0, 0], [1, 0]], dim=1 -> y=[[1, 1], [4, "
        "3]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(GatherElements);

}  // namespace opforge::ge_ops

#endif  // OPFORGE_OPS_PROTO_GE_GATHER_OPS_H_
