#ifndef OPFORGE_PASSES_CHOICES_INPUT_EDITS_H_
#define OPFORGE_PASSES_CHOICES_INPUT_EDITS_H_

// The steps that InputChoices::ApplyTo takes.

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir.h"
#include "passes/input_choices.h"

namespace opforge {

using SizeReplacements = HashMap<const DimExpr*, Dim>;
using NewShapes = HashMap<const Value*, Shape>;

// Replaces symbols in all types and in the constraints. If that breaks a
// constraint, it fails and changes nothing.
absl::Status ReplaceSymbols(Graph& graph, const SizeReplacements& replacements);

// The inputs' types, with the names that a new inference would give their dims.
std::vector<ValueType> NamedInputTypes(Graph& graph);

// The error for a name that no input has.
absl::Status NoSuchInput(const Graph& graph, absl::string_view name);

// Reads the text of `shapes`. A formula such as `past + seq` becomes a name,
// and adds the constraint that ties the two, since ONNX has only names.
absl::StatusOr<NewShapes> ReadNewShapes(
    Graph& graph, absl::Span<const InputChoices::NewShape> shapes,
    std::vector<std::string>& constraints);

// Declares the inputs with these shapes. The stored shapes of other values and
// the constraints follow a dim that is only renamed or made static, and are
// otherwise dropped where they may no longer hold.
absl::Status DeclareInputShapes(Graph& graph, const NewShapes& shapes);

// Drops the stored shapes of all that depends on `changed`. If `same_ranks`,
// the outputs of an op without a shape rule keep their ranks.
void ForgetShapesAfter(std::vector<const Value*> changed, bool same_ranks);

// Makes the input a constant.
absl::Status FixInputValue(Graph& graph, absl::string_view name,
                           const Tensor& tensor);

}  // namespace opforge

#endif  // OPFORGE_PASSES_CHOICES_INPUT_EDITS_H_
