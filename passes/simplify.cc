#include "passes/simplify.h"

#include <algorithm>

#include "graph/base/out_of_memory.h"
#include "graph/dims/dim_expr.h"
#include "graph/status.h"
#include "passes/input_dims.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {
namespace {

// The declared type, put right by the inferred one. An axis keeps its name
// unless it has a static size, and an axis that was left open stays so.
ValueType Corrected(const ValueType& declared, const ValueType& inferred) {
  ValueType type(inferred.dtype, inferred.shape, inferred.form);
  const bool same_rank = declared.shape.rank() == type.shape.rank();
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    Dim& dim = type.shape[axis];
    const Dim stored = same_rank ? declared.shape[axis] : Dim::Unknown();
    if (!dim.is_constant() && (!stored.is_constant() || IsInvented(dim))) {
      dim = stored;
    }
  }
  return type;
}

// A runtime sees more constants in the simplified model, so it may now notice a
// stale stored type, or act on it.
void CorrectIfStale(Value& value) {
  const ValueType* declared = value.declared_type();
  // Tools differ on whether a value is optional, so that is left as it is.
  if (declared != nullptr && !value.is_input() &&
      declared->form == value.type().form && IsStale(*declared, value.type())) {
    value.DeclareType(Corrected(*declared, value.type()));
  }
}

// ONNX wants a shape for each output. Sizes that the caller has fixed show
// there too.
void CompleteOutputType(Value& output, bool has_new_sizes) {
  const ValueType declared =
      output.declared_type() != nullptr ? *output.declared_type() : ValueType();
  const bool same_form =
      !declared.has_dtype() || declared.form == output.type().form;
  if (!output.is_input() && output.type().has_dtype() && same_form &&
      (has_new_sizes || !declared.shape.has_rank())) {
    output.DeclareType(Corrected(declared, output.type()));
  }
}

// Writers store Value::type() for each computed value, so this decides what the
// model will say of them.
void SettleTypes(Graph& graph, const SimplifyOptions& options) {
  const auto forget_inferred_type = [](Value& value) {
    if (value.producer() == nullptr) return;
    const ValueType* declared = value.declared_type();
    value.set_type(declared != nullptr ? *declared : ValueType());
  };
  ForEachValue(graph, CorrectIfStale);
  for (Value* output : graph.outputs()) {
    CompleteOutputType(*output, !options.dims.empty());
    forget_inferred_type(*output);
  }
  if (!options.store_shapes) ForEachValue(graph, forget_inferred_type);
}

absl::StatusOr<PassReport> BindAndRewrite(Graph& graph,
                                          const SimplifyOptions& options) {
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Pass> passes,
                           SimplifyPasses(options));
  if (graph.lists_constants_as_inputs()) graph.FreezeInputDefaults();
  OPFORGE_RETURN_IF_ERROR(DeclareInputSizes(graph, options.dims));
  OPFORGE_ASSIGN_OR_RETURN(
      PassReport report,
      RunPasses(graph, passes,
                {.trust_axis_names = options.trust_axis_names,
                 .printing = options.printing}));
  SettleTypes(graph, options);
  return report;
}

}  // namespace

absl::StatusOr<std::vector<Pass>> SimplifyPasses(
    const SimplifyOptions& options) {
  if (options.max_folded_bytes.value_or(0) < 0) {
    return Invalid("the limit on folding must not be negative, but is ",
                   *options.max_folded_bytes);
  }
  // A pass that erases a node comes before one that rewrites it, and a pass
  // that needs only a constant's type comes before one that would read it.
  // Duplicates are sought last, when the node's inputs are final.
  std::vector<Pass> passes = {
      RemoveNoOpsPass(),
      FoldSizesPass(),
      ResolveCastLikePass(),
      FoldConstantsPass(options.max_folded_bytes, options.fold_policy),
      InlineBranchesPass(),
      MergeReshapesPass(),
      ConstantArgumentsPass(),
      MergeTransposesPass(),
      MergeCastsPass(),
      MergeSlicesPass(),
      MergeConcatsPass(),
      ShareSizesPass(),
      MergeConstantsPass(),
      MergeDuplicatesPass()};
  passes.insert(passes.end(), options.extra_passes.begin(),
                options.extra_passes.end());

  OPFORGE_RETURN_IF_ERROR(CheckPassNames(passes, options.skip));
  for (const std::string& skipped : options.skip) {
    std::erase_if(passes,
                  [&](const Pass& pass) { return pass.name == skipped; });
  }
  OPFORGE_RETURN_IF_ERROR(CheckPassNames(passes, options.printing.passes));
  return passes;
}

absl::StatusOr<PassReport> Simplify(Graph& graph,
                                    const SimplifyOptions& options) {
  return CatchOutOfMemory([&] { return BindAndRewrite(graph, options); });
}

}  // namespace opforge
