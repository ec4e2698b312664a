#ifndef OPFORGE_OPS_PROTO_GE_INDEXING_CLAUSES_H_
#define OPFORGE_OPS_PROTO_GE_INDEXING_CLAUSES_H_

#include "graph/operator_reg.h"
#include "graph/tensors/type_set.h"

// The ge ops have GraphEngine's ports and attributes, in its order, so that its
// own declarations inherit their rules and kernels. They take more types, and
// TensorFlow's attributes come last.

namespace opforge::ge_ops {

inline constexpr TypeSet kIndexTypes = {DT_INT32, DT_INT64};
inline constexpr TypeSet kGatherIndexTypes = kIndexTypes | TypeSet{DT_INT16};

// A quantized integer computes as the plain one of its size.
inline constexpr TypeSet kRealTypes = {
    DT_INT8,    DT_INT16,   DT_INT32, DT_INT64,  DT_UINT8,  DT_UINT16,
    DT_UINT32,  DT_UINT64,  DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8,
    DT_QUINT16, DT_FLOAT16, DT_BF16,  DT_FLOAT,  DT_DOUBLE};
inline constexpr TypeSet kOrderedTypes = kRealTypes | TypeSet{DT_BOOL};
inline constexpr TypeSet kNumberTypes =
    kRealTypes | TypeSet{DT_COMPLEX64, DT_COMPLEX128};
inline constexpr TypeSet kAddableTypes =
    kNumberTypes | TypeSet{DT_BOOL, DT_STRING};
// Every type whose elements are whole bytes.
inline constexpr TypeSet kValueTypes =
    kAddableTypes | TypeSet{DT_COMPLEX32,      DT_HIFLOAT8,
                            DT_FLOAT8_E5M2,    DT_FLOAT8_E4M3FN,
                            DT_FLOAT8_E8M0,    DT_FLOAT8_E4M3FNUZ,
                            DT_FLOAT8_E5M2FNUZ};

}  // namespace opforge::ge_ops

// A negative index is out of range unless the first is set. With "IGNORE", a
// bad index gathers zeros and scatters nothing.
#define OPFORGE_INDEX_POLICY_ATTRS()        \
  ATTR(negative_index_support, Bool, false) \
      .ATTR(bad_indices_policy, String, "") \
      .ALLOWED("", "DEFAULT", "ERROR", "IGNORE")

#endif  // OPFORGE_OPS_PROTO_GE_INDEXING_CLAUSES_H_
