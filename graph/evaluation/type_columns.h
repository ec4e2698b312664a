#ifndef OPFORGE_GRAPH_EVALUATION_TYPE_COLUMNS_H_
#define OPFORGE_GRAPH_EVALUATION_TYPE_COLUMNS_H_

// An op whose ports have their types by column takes only the combinations that
// stand in one column. These functions are for such an op alone.

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/infer_context.h"
#include "graph/ir/node.h"
#include "graph/tensors/value_type.h"

namespace opforge {

// Checks that a column has all the types that are known. An output of unknown
// type gets the one that those columns leave it, if they leave only one.
absl::Status BindColumns(const Node& node,
                         absl::Span<const ValueType* const> inputs,
                         absl::Span<ValueType> outputs);

// The same once the rules have run, since a rule may choose an output's type.
// If none did, the columns that name one type decide over those that name many.
absl::Status SettleColumns(InferContext& context);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_EVALUATION_TYPE_COLUMNS_H_
