// Exporters write `x[:, i] = u` as a ScatterND: either between two transposes
// of all of x, or with a tuple for each element. Both become one
// ScatterElements, which works a row of x at a time.

#include <optional>
#include <utility>
#include <vector>

#include "passes/arguments.h"
#include "passes/indexing/patterns.h"
#include "passes/indexing_passes.h"

namespace opforge {
namespace {

bool SwapsTwoAxes(const Node* node) {
  return IsOp(node, "Transpose") && PermutationOf(*node) == Sizes{1, 0};
}

Value* AddColumnScatter(const Node& scatter, Value* data, Value* indices,
                        Value* updates, Rewriter& rewriter) {
  std::vector<Attribute> attrs(scatter.attrs().begin(), scatter.attrs().end());
  attrs.push_back({"axis", AttrValue::OfInt(1)});
  Value* result = rewriter.Add("ScatterElements", {data, indices, updates},
                               std::move(attrs));
  result->producer()->set_name(scatter.name());
  return result;
}

void ScatterThroughTransposes(Node& outer, Rewriter& rewriter) {
  const Node* scatter = MatchFusable(outer.input(0), "ScatterND");
  if (scatter == nullptr || !SwapsTwoAxes(&outer)) return;
  const Node* inner = scatter->input("data")->producer();
  const Shape& tuples = scatter->input("indices")->type().shape;
  const Dim rows = outer.output()->type().shape[0];
  // With no rows, no index would be checked.
  if (!SwapsTwoAxes(inner) || tuples.rank() != 2 || tuples[1] != 1 ||
      !rows.is_constant() || rows == 0) {
    return;
  }
  Value* indices = rewriter.Add(
      "Expand", {AddReshape(scatter->input("indices"), {1, -1}, rewriter),
                 rewriter.AddIntegers({rows.value(), 1})});
  Value* updates = rewriter.Add("Transpose", {scatter->input("updates")},
                                {{"perm", AttrValue::OfListInt({1, 0})}});
  rewriter.Replace(outer, AddColumnScatter(*scatter, inner->input(0), indices,
                                           updates, rewriter));
}

// The matrix of which `coordinates` is a copy with one more dim, or null.
Value* MatrixOf(Value* coordinates) {
  const Shape& shape = coordinates->type().shape;
  Value* matrix = BeforeReshapes(coordinates);
  return shape.rank() == 3 &&
                 SameShape(matrix->type().shape, {shape[0], shape[1]})
             ? matrix
             : nullptr;
}

// Whether each element of `matrix` is the number of its row.
bool CountsRows(const Value* matrix, Dim rows) {
  const Node* expand = MatchProducer(matrix, "Expand");
  if (expand == nullptr ||
      !SameShape(expand->input("input")->type().shape, {rows, 1})) {
    return false;
  }
  Value* column = BeforeReshapes(expand->input("input"));
  if (const Node* range = MatchProducer(column, "Range")) {
    return MatchIntegers(range->input("start")) == Sizes{0} &&
           MatchIntegers(range->input("delta")) == Sizes{1};
  }
  const std::optional<Sizes> numbers = MatchIntegers(column);
  for (size_t i = 0; numbers && i < numbers->size(); ++i) {
    if ((*numbers)[i] != static_cast<int64_t>(i)) return false;
  }
  return numbers.has_value();
}

void ScatterWithinRows(Node& scatter, Rewriter& rewriter) {
  const Node* join = MatchProducer(scatter.input("indices"), "Concat");
  const Shape& data = scatter.input("data")->type().shape;
  const Shape& tuples = scatter.input("indices")->type().shape;
  if (join == nullptr || join->num_inputs() != 2 || data.rank() != 2 ||
      tuples.rank() != 3 || tuples[2] != 2 || !SameDim(tuples[0], data[0])) {
    return;
  }
  Value* columns = MatrixOf(join->input(1));
  if (columns == nullptr || join->input(1)->type().shape[2] != 1 ||
      !CountsRows(MatrixOf(join->input(0)), data[0])) {
    return;
  }
  rewriter.Replace(scatter,
                   AddColumnScatter(scatter, scatter.input("data"), columns,
                                    scatter.input("updates"), rewriter));
}

void ScatterColumns(Node& node, Rewriter& rewriter) {
  if (IsOp(&node, "Transpose")) return ScatterThroughTransposes(node, rewriter);
  ScatterWithinRows(node, rewriter);
}

}  // namespace

Pass ColumnScattersPass() {
  return {"column-scatters", {"Transpose", "ScatterND"}, ScatterColumns};
}

}  // namespace opforge
