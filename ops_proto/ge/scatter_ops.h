#ifndef OPFORGE_OPS_PROTO_GE_SCATTER_OPS_H_
#define OPFORGE_OPS_PROTO_GE_SCATTER_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/ge/indexing_clauses.h"

#define OPFORGE_SCATTER_ND_SHAPE(data, output)                                            \
#data                                                                                   \
      "[*picked(k), *slice], indices[*lookups, k], updates[*lookups, *slice] -> " #output \
      "[*picked, *slice]"

namespace opforge::ge_ops {

REG_OP(ScatterNd)
    .DOC(
        "Starts from zeros of the given `shape`, and adds one slice of `x` at "
        "each index tuple.")
    .TRAITS(pure)
    .INPUT(indices, "Tindices")
    .INPUT(x, "T")
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, "T")
    .DATATYPE(T, kAddableTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(
        "indices[*lookups, k], x[*lookups, *slice], shape=[*picked(k), *slice] "
        "-> y[*picked, *slice]")
    .EXAMPLE(
        "indices=[[2], [0], [2]], x=[1, 7, 3], shape=[4] -> y=[7, 0, 4, 0]")
    .FLOPS("size(x)")
    .OP_END_FACTORY_REG(ScatterNd);

REG_OP(ScatterElements)
    .DOC(
        "Copies `data`, and writes each update at its own position, except "
        "along `axis`, where its index says. Updates to one element are "
        "applied in order, combined by `reduction`.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, kAddableTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .ATTR(axis, Int, 0)
    .ATTR(reduction, String, "none")
    .ALLOWED("none", "add", "mul", "max", "min")
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(
        "data[*shape(r)], indices[*lookups(r)], updates[*lookups] "
        "-> y[*shape] where drop(lookups, axis) <= drop(shape, axis): "
        "'off the axis, the indices must not exceed the data'")
    .EXAMPLE(
        "data=[[1, 2, 3]], indices=[[2, 0]], updates=[[10, 20]], axis=1, "
        "reduction='mul' -> y=[[20, 2, 30]]")
    .FLOPS("0 if reduction == 'none' else size(updates)")
    .OP_END_FACTORY_REG(ScatterElements);

REG_OP(TensorScatterUpdate)
    .DOC(
        "Copies `x`, and writes one slice of `updates` at each index tuple; "
        "the last of repeated tuples wins.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, kValueTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(x, y))
    .EXAMPLE(
        "x=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> y=[7, 5, "
        "3]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(TensorScatterUpdate);

REG_OP(TensorScatterAdd)
    .DOC("Copies `x`, and adds one slice of `updates` at each index tuple.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, kAddableTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(x, y))
    .EXAMPLE(
        "x=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> y=[12, 5, "
        "9]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(TensorScatterAdd);

REG_OP(TensorScatterSub)
    .DOC(
        "Copies `x`, and subtracts one slice of `updates` at each index tuple.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, kNumberTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(x, y))
    .EXAMPLE(
        "x=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> y=[-2, 5, "
        "1]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(TensorScatterSub);

REG_OP(TensorScatterMin)
    .DOC(
        "Copies `input`, and at each index tuple keeps the minimum of it and "
        "one slice of `updates`.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kOrderedTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(input, output))
    .EXAMPLE(
        "input=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> "
        "output=[5, 5, 1]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(TensorScatterMin);

REG_OP(TensorScatterMax)
    .DOC(
        "Copies `input`, and at each index tuple keeps the maximum of it and "
        "one slice of `updates`.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kOrderedTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(input, output))
    .EXAMPLE(
        "input=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> "
        "output=[7, 5, 5]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(TensorScatterMax);

// In GraphEngine these update a variable. Here the output is the new value, and
// it takes over the input's memory only where nothing else needs that. So
// `use_locking` has no effect.

REG_OP(ScatterNdUpdate)
    .DOC("TensorScatterUpdate, under the name that it has for a variable.")
    .TRAITS(pure)
    .INPUT(var, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(var, "T")
    .DATATYPE(T, kValueTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .ATTR(use_locking, Bool, false)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(var, var))
    .EXAMPLE(
        "var=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> var=[7, "
        "5, 3]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(ScatterNdUpdate);

REG_OP(ScatterNdAdd)
    .DOC("TensorScatterAdd, under the name that it has for a variable.")
    .TRAITS(pure)
    .INPUT(var, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(var, "T")
    .DATATYPE(T, kAddableTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .ATTR(use_locking, Bool, false)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(var, var))
    .EXAMPLE(
        "var=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> var=[12, "
        "5, 9]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(ScatterNdAdd);

REG_OP(ScatterNdSub)
    .DOC("TensorScatterSub, under the name that it has for a variable.")
    .TRAITS(pure)
    .INPUT(var, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(var, "T")
    .DATATYPE(T, kNumberTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .ATTR(use_locking, Bool, false)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(var, var))
    .EXAMPLE(
        "var=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> var=[-2, "
        "5, 1]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(ScatterNdSub);

REG_OP(ScatterNdMin)
    .DOC("TensorScatterMin, under the name that it has for a variable.")
    .TRAITS(pure)
    .INPUT(var, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(var, "T")
    .DATATYPE(T, kOrderedTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .ATTR(use_locking, Bool, false)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(var, var))
    .EXAMPLE(
        "var=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> var=[5, "
        "5, 1]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(ScatterNdMin);

REG_OP(ScatterNdMax)
    .DOC("TensorScatterMax, under the name that it has for a variable.")
    .TRAITS(pure)
    .INPUT(var, "T")
    .INPUT(indices, "Tindices")
    .INPUT(updates, "T")
    .OUTPUT(var, "T")
    .DATATYPE(T, kOrderedTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .ATTR(use_locking, Bool, false)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(OPFORGE_SCATTER_ND_SHAPE(var, var))
    .EXAMPLE(
        "var=[5, 5, 5], indices=[[2], [0], [2]], updates=[1, 7, 3] -> var=[7, "
        "5, 5]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(ScatterNdMax);

}  // namespace opforge::ge_ops

#endif  // OPFORGE_OPS_PROTO_GE_SCATTER_OPS_H_
