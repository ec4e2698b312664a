#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "graph/dims/constraints.h"
#include "graph/dims/dim_formula.h"
#include "graph/dims/dim_table.h"
#include "graph/op_spec.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "graph/tensors/type_set.h"
#include "shape_infer/shape_inference.h"
#include "testing/node_case.h"
#include "tests/fuzz/targets.h"

namespace opforge::fuzz {
namespace {

using Point = std::array<int64_t, 3>;

constexpr std::array<Point, 6> kPoints = {
    {{0, 0, 0}, {1, 1, 1}, {0, 1, 2}, {7, 0, 3}, {5, 96, 1}, {1001, 8, 30}}};

// With plain integers in place of the names, so nothing is simplified.
Dim EvaluateText(absl::string_view text, const Point& point) {
  const auto slot_of = [](absl::string_view, absl::string_view name) {
    return absl::StatusOr<int>(name[0] - 'a');
  };
  const absl::StatusOr<DimFormula> formula = DimFormula::Consume(text, slot_of);
  if (!formula.ok()) return Dim::Unknown();
  return formula->Evaluate([&](int slot) { return Dim(point.at(slot)); });
}

absl::Status CheckAtPoint(absl::string_view text, Dim dim, const Point& point) {
  const Dim wanted = EvaluateText(text, point);
  const Dim found = EvaluateText(dim.ToString(), point);
  if (!wanted.is_constant() || !found.is_constant()) return absl::OkStatus();
  const Interval bounds = BoundsOf(dim);
  if (found == wanted && bounds.lower <= wanted.value() &&
      wanted.value() <= bounds.upper) {
    return absl::OkStatus();
  }
  return Invalid("at ", point[0], ", ", point[1], ", ", point[2], " it is ",
                 wanted.value(), ", but ", dim.ToString(), " is ",
                 found.value(), " and lies from ", bounds.lower, " to ",
                 bounds.upper);
}

// With plain integers in place of the names, as above.
bool HoldsAt(absl::string_view text, const Point& point) {
  DimTable table;
  const auto find = [&](absl::string_view name) {
    return absl::StatusOr<Dim>(point.at(name[0] - 'a'));
  };
  return ParseConstraints(text, table, find).ok();
}

OpSpec SpecWithEquation(const std::string& equation) {
  OpSpecBuilder builder("fuzz", "Op");
  builder.Input("a", "\"T\"")
      .Input("b", "", Arity::kOptional)
      .Input("c", "", Arity::kDynamic)
      .Output("y", "\"T\"")
      .Output("z", "\"T\"", Arity::kDynamic)
      .TypeVariable("T", TensorType::ALL())
      .Attr("axis", AttrValue::OfInt(-1))
      .Attr("keep", AttrValue::OfInt(1))
      .Attr("sizes", AttrValue::OfListInt({2, 0, 3}))
      .OptionalAttr("count", AttrKind::kInt)
      .Equation(equation.c_str());
  return builder.Build().value();
}

}  // namespace

absl::Status CheckDimExpression(absl::string_view text) {
  DimTable table;
  for (const char* name : {"a", "b", "c"}) table.Symbol(name);
  const absl::StatusOr<Dim> dim = ParseDim(text, table);
  // The value of broadcast() is defined only where its operands do broadcast.
  if (!dim.ok() || text.find("broadcast") != absl::string_view::npos) {
    return absl::OkStatus();
  }
  for (const Point& point : kPoints) {
    OPFORGE_RETURN_IF_ERROR(CheckAtPoint(text, *dim, point));
  }
  return absl::OkStatus();
}

absl::Status CheckConstraints(absl::string_view text) {
  DimTable table;
  const Dims sizes = {table.Symbol("a"), table.Symbol("b"), table.Symbol("c")};
  const auto find = [&](absl::string_view name) -> absl::StatusOr<Dim> {
    const Dim size = table.FindSymbol(name);
    if (size.is_unknown()) return Invalid("there is no such size");
    return size;
  };
  const auto constraints = ParseConstraints(text, table, find);
  if (!constraints.ok() || text.find("broadcast") != absl::string_view::npos) {
    return absl::OkStatus();
  }
  table.constraints() = *constraints;
  const absl::Status assumed = AssumeConstraints(table);
  // Nothing that follows from them may rule out a point at which they hold.
  for (const Point& point : kPoints) {
    if (!HoldsAt(text, point)) continue;
    OPFORGE_RETURN_IF_ERROR(assumed);
    for (size_t i = 0; i < point.size(); ++i) {
      if (Prove(Equal(sizes[i], point[i])) == Truth::kNo) {
        return Invalid(sizes[i].ToString(), " is said not to be ", point[i]);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckEquation(absl::string_view text) {
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  Registry registry(&Registry::Builtin());
  registry.Declare(SpecWithEquation(lines[0]));
  Graph graph("", registry);
  std::vector<Value*> inputs;
  for (size_t i = 1; i < lines.size(); ++i) {
    inputs.push_back(AddCaseInput(graph, lines[i]).value_or(nullptr));
  }
  const Node& node = *graph.AddNode("fuzz", "Op", inputs, {}, 3);
  if (!InferShapes(graph).status().ok()) return absl::OkStatus();
  for (const Value* output : node.outputs()) {
    for (const Dim dim : output->type().shape.dims()) {
      if (dim.is_constant() && dim.value() < 0) {
        return Invalid("an output is ", output->type().ToString());
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckTypeSet(absl::string_view text) {
  const PortTypes port = ParsePortTypes(text);
  if (port.types.Members().empty() || port.types.ToString().empty()) {
    return Invalid("the port takes no type");
  }
  if (!port.unread_words.empty() && port.types != TypeSet::Any()) {
    return Invalid("a word was not read, yet some types are refused");
  }
  return absl::OkStatus();
}

}  // namespace opforge::fuzz
