#ifndef OPFORGE_SHAPE_INFER_ENGINE_STORED_TYPES_H_
#define OPFORGE_SHAPE_INFER_ENGINE_STORED_TYPES_H_

// Compares inferred types with those that a model stores, and publishes them.

#include <string>

#include "graph/dims/dim_table.h"
#include "graph/ir.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge {

// Whether the two cannot both be right.
bool Contradicts(const ValueType& a, const ValueType& b);

// Whether the two contradict each other, or `stored` has a number where the
// size follows the inputs. A stored [1, 4] is stale beside an inferred [batch,
// 4].
bool IsStale(const ValueType& stored, const ValueType& inferred);

std::string DescribeStaleType(const Value& value, const ValueType& inferred);

// Fails if `value` is declared with another element type than the inferred one.
absl::Status CheckElementType(const Value& value, const ValueType& inferred);

// Sets Value::type() throughout `graph`, but not in its subgraphs, under the
// facts as they stand. Leaves a top-level graph's inputs alone.
void PublishTypes(const Graph& graph, ValueStates& states, DimTable& table);

// Where the author named a size of a graph output that depends on the data,
// such as "detections", makes that the name of inference's symbol for it.
// `trusted` are the dims whose names mean something else already.
void AdoptOutputNames(const Graph& graph, ValueStates& states, DimTable& table,
                      absl::Span<const Dim> trusted);

// The stored dims whose names keep their meaning in inference: those of the
// graph's inputs and constraints, and of the outputs of ops without a rule.
Dims TrustedDims(const Graph& graph);

// Visits the values of `graph` and of its subgraphs.
void ForEachValue(const Graph& graph, absl::FunctionRef<void(Value&)> visit);

// Whether `graph` is a subgraph with inputs, as a loop's body is, or lies in
// one. A size that it stores may differ each time that it runs.
bool IsInBody(const Graph& graph);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_STORED_TYPES_H_
