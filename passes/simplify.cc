#include "passes/simplify.h"

#include "graph/base/out_of_memory.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/status.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/shape_inference.h"

namespace opforge {
namespace {

using BoundDims = std::map<std::string, int64_t>;

Dim WithSizes(Dim dim, const BoundDims& dims) {
  return Substitute(dim, [&](const DimExpr& symbol) {
    auto found = dims.find(symbol.name);
    if (found == dims.end() &&
        !symbol.table->FindSymbol(symbol.identifier).is_symbolic()) {
      found = dims.find(symbol.identifier);
    }
    return found != dims.end() ? Dim(found->second) : Dim::FromExpr(&symbol);
  });
}

void DeclareSizes(Graph& graph, const BoundDims& dims) {
  for (const auto& value : graph.values()) {
    if (value->declared_type() == nullptr) continue;
    value->DeclareType(MapDims(*value->declared_type(),
                               [&](Dim dim) { return WithSizes(dim, dims); }));
  }
  for (const auto& node : graph.nodes()) {
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      DeclareSizes(*subgraph.graph, dims);
    }
  }
}

// Callers know an output's axes by the names that the model gave them.
void KeepAxisNames(Value& output, bool keep_dynamic) {
  const ValueType* declared = output.declared_type();
  ValueType type = output.type();
  if (declared == nullptr || output.producer() == nullptr ||
      declared->shape.rank() != type.shape.rank()) {
    return;
  }
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    if (declared->shape[axis].is_symbolic() &&
        (keep_dynamic || !type.shape[axis].is_constant())) {
      type.shape[axis] = declared->shape[axis];
    }
  }
  output.set_type(std::move(type));
}

std::vector<Pass> PassesFor(const SimplifyOptions& options) {
  // What erases a node comes before what rewrites it, and duplicates are sought
  // once its inputs are final. What needs only a constant's type comes before
  // what would read it.
  std::vector<Pass> passes = {
      RemoveNoOpsPass(),       FoldSizesPass(),
      ResolveCastLikePass(),   FoldConstantsPass(options.max_folded_bytes),
      InlineBranchesPass(),    MergeReshapesPass(),
      ConstantArgumentsPass(), MergeTransposesPass(),
      MergeCastsPass(),        MergeSlicesPass(),
      MergeConcatsPass(),      ShareSizesPass(),
      MergeConstantsPass(),    MergeDuplicatesPass()};
  passes.insert(passes.end(), options.extra_passes.begin(),
                options.extra_passes.end());
  return passes;
}

absl::StatusOr<PassReport> BindAndRewrite(Graph& graph,
                                          const SimplifyOptions& options) {
  if (options.max_folded_bytes < 0) {
    return Invalid("the limit on folding must not be negative, but is ",
                   options.max_folded_bytes);
  }
  if (graph.lists_constants_as_inputs()) graph.FreezeInputDefaults();
  if (!options.dims.empty()) {
    OPFORGE_RETURN_IF_ERROR(InferShapes(graph, {.dims = options.dims,
                                                .trust_input_defaults = false,
                                                .exact = true})
                                .status());
    graph.dim_table().Rollback(0);
    DeclareSizes(graph, options.dims);
  }
  OPFORGE_ASSIGN_OR_RETURN(PassReport report,
                           RunPasses(graph, PassesFor(options)));
  for (Value* output : graph.outputs())
    KeepAxisNames(*output, options.dims.empty());
  return report;
}

}  // namespace

absl::StatusOr<PassReport> Simplify(Graph& graph,
                                    const SimplifyOptions& options) {
  return CatchOutOfMemory([&] { return BindAndRewrite(graph, options); });
}

}  // namespace opforge
