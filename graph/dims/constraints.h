#ifndef OPFORGE_GRAPH_DIMS_CONSTRAINTS_H_
#define OPFORGE_GRAPH_DIMS_CONSTRAINTS_H_

// Ranges and relations that a user states of a graph's input sizes, such as
// `seq <= 2048`. DimTable::constraints() holds them.

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim_table.h"

#pragma GCC visibility push(default)

namespace opforge {

// Reads comparisons of dims that are joined by `and`, as in
// "1 <= seq <= 2048 and total == past + seq". Those that hold at every size are
// left out. It forgets the facts of `table`, which must not shorten the text.
absl::StatusOr<std::vector<Condition>> ParseConstraints(
    absl::string_view text, DimTable& table,
    absl::FunctionRef<absl::StatusOr<Dim>(absl::string_view name)> find);

// Takes the table's constraints as facts, with the bounds that follow for each
// symbol. Fails on one that the others, or the facts so far, rule out.
absl::Status AssumeConstraints(DimTable& table);

// Replaces the symbols in the table's constraints, and forgets its facts. Drops
// a constraint that then holds at every size or has an unknown dim. If one then
// holds at no size, this fails and changes none.
absl::Status SubstituteInConstraints(
    DimTable& table, absl::FunctionRef<Dim(const DimExpr&)> value_of);

// What `constraints` say of `symbols` alone. Of `past + seq <= 512`, that is
// `seq <= 512` where only `seq` is left. It forgets the facts of `table`.
std::vector<Condition> ConstraintsOn(const HashSet<const DimExpr*>& symbols,
                                     absl::Span<const Condition> constraints,
                                     DimTable& table);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_DIMS_CONSTRAINTS_H_
