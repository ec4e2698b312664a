// Exporters write `x[:, i] = u` as a ScatterND: either between two transposes
// of all of x, or with a tuple for each element. Both become one
// ScatterElements, which works a row of x at a time.

#include <optional>
#include <utility>
#include <vector>

#include "passes/indexing/patterns.h"
#include "passes/indexing_passes.h"
#include "passes/pattern.h"

namespace opforge {
namespace {

Value* AddColumnScatter(const Node& scatter, Value* data, Value* indices,
                        Value* updates, Rewriter& rewriter) {
  std::vector<Attribute> attrs(scatter.attrs().begin(), scatter.attrs().end());
  attrs.push_back({"axis", AttrValue::OfInt(1)});
  Value* result = rewriter.Add("ScatterElements", {data, indices, updates},
                               std::move(attrs));
  result->producer()->set_name(scatter.name());
  return result;
}

Value* ScatterThroughTransposes(const PatternMatch& match, Rewriter& rewriter) {
  const Shape& tuples = match["tuples"]->type().shape;
  const Shape& data = match["data"]->type().shape;
  // With no rows, no index would be checked.
  if (!HasOneUse(match["scattered"]) || tuples.rank() != 2 || tuples[1] != 1 ||
      data.rank() != 2 || !data[0].is_constant() || data[0] == 0) {
    return nullptr;
  }
  Value* indices =
      rewriter.Add("Expand", {AddReshape(match["tuples"], {1, -1}, rewriter),
                              rewriter.AddIntegers({data[0].value(), 1})});
  Value* updates = rewriter.Add("Transpose", {match["updates"]},
                                {{"perm", AttrValue::OfListInt({1, 0})}});
  return AddColumnScatter(*match.node("scattered"), match["data"], indices,
                          updates, rewriter);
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

Value* ScatterWithinRows(const PatternMatch& match, Rewriter& rewriter) {
  const Shape& data = match["data"]->type().shape;
  const Shape& tuples = match["tuples"]->type().shape;
  if (data.rank() != 2 || tuples.rank() != 3 || tuples[2] != 2 ||
      !SameDim(tuples[0], data[0])) {
    return nullptr;
  }
  Value* columns = MatrixOf(match["columns"]);
  if (columns == nullptr || match["columns"]->type().shape[2] != 1 ||
      !CountsRows(MatrixOf(match["rows"]), data[0])) {
    return nullptr;
  }
  return AddColumnScatter(*match.nodes.front(), match["data"], columns,
                          match["updates"], rewriter);
}

}  // namespace

Pass ColumnScattersPass() {
  // A Transpose with no order reverses the axes.
  return PatternPass(
      "column-scatters",
      "Transpose(scattered: ScatterND("
      "    Transpose(data, perm=[1, 0] | []), tuples, updates), perm=[1, 0] | "
      "[])"
      "| ScatterND(data, tuples: Concat(rows, columns), updates)",
      [](const PatternMatch& match, Rewriter& rewriter) {
        return match["scattered"] != nullptr
                   ? ScatterThroughTransposes(match, rewriter)
                   : ScatterWithinRows(match, rewriter);
      });
}

}  // namespace opforge
