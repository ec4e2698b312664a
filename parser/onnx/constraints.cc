#include "parser/onnx/constraints.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/input_sizes.h"

namespace opforge::onnx_format {

std::string StoredConstraints(const Graph& graph) {
  const std::vector<Condition>& constraints = graph.dim_table().constraints();
  if (constraints.empty()) return "";
  const auto named = NamedInputDims(graph);
  std::vector<std::string> texts;
  for (const Condition& constraint : constraints) {
    bool can_be_read = constraint.relation <= Condition::Relation::kLessEqual;
    for (const DimExpr* symbol :
         SymbolsOf({constraint.left, constraint.right})) {
      const auto found = named.find(symbol->identifier);
      can_be_read &= found != named.end() && found->second.expr() == symbol;
    }
    if (can_be_read) texts.push_back(constraint.ToString());
  }
  return absl::StrJoin(texts, " and ");
}

}  // namespace opforge::onnx_format
