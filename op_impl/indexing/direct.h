#ifndef OPFORGE_OP_IMPL_INDEXING_DIRECT_H_
#define OPFORGE_OP_IMPL_INDEXING_DIRECT_H_

// Where single elements move within a table that is in the cache, resolving the
// indices is much of the work. These check and move each in one step instead.
//
// Both do the first lookups of `range`, and return how many: none where they do
// not apply. They may stop at a negative or bad index.

#include <cstddef>
#include <cstdint>

#include "graph/tensors/data_type.h"
#include "op_impl/common/combine.h"
#include "op_impl/common/parallel.h"
#include "op_impl/indexing/lookups.h"

namespace opforge::indexing {

int64_t GatherDirectly(const Lookups& lookups, Range range, int64_t width,
                       const std::byte* table, std::byte* output);

int64_t ScatterDirectly(const Lookups& lookups, Range range, DataType dtype,
                        Reduction reduction, const std::byte* updates,
                        std::byte* table);

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_DIRECT_H_
