#include "runtime/input_checker.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluate.h"
#include "graph/status.h"

namespace opforge {
namespace {

// `form` is the nesting that is left of `type`.
bool HasType(const Tensor& tensor, Form form, const ValueType& type) {
  if (tensor.dtype() != type.dtype || tensor.form() != form) return false;
  if (tensor.is_array()) return Fits(tensor, type);
  const Form inner =
      form == Form::kOptionalSequence ? Form::kSequence : Form::kTensor;
  return (form == Form::kSequence || tensor.items().size() <= 1) &&
         std::all_of(
             tensor.items().begin(), tensor.items().end(),
             [&](const Tensor& item) { return HasType(item, inner, type); });
}

}  // namespace

absl::StatusOr<InputChecker> InputChecker::Create(const Graph& graph) {
  InputChecker checker;
  for (const Value* value : graph.inputs()) {
    const ValueType& type = value->declared_type() != nullptr
                                ? *value->declared_type()
                                : value->type();
    if (!type.has_dtype()) {
      return Invalid("input '", value->name(), "' has no element type");
    }
    if (type.form > Form::kOptionalSequence) {
      return absl::UnimplementedError(absl::StrCat(
          "input '", value->name(), "' is ", type.ToString(),
          ", but a Session takes only tensors, sequences and optionals"));
    }
    const int index = static_cast<int>(checker.inputs_.size());
    checker.inputs_.push_back({value, type});
    for (int axis = 0; type.is_tensor() && axis < type.shape.rank(); ++axis) {
      checker.NoteDim({index, axis});
    }
  }
  checker.constraints_ = graph.dim_table().constraints();
  return checker;
}

void InputChecker::NoteDim(Place place) {
  const Dim dim = Declared(place);
  if (!dim.is_symbolic()) return;
  // An expression is interned, so its repeats are found as a symbol's are.
  const auto [first, is_new] = symbols_.try_emplace(dim.expr(), place);
  if (!is_new) {
    repeats_.push_back({place, first->second});
  } else if (!IsKind(dim, DimExpr::Kind::kSymbol)) {
    formulas_.push_back(place);
  }
}

absl::Status InputChecker::Check(absl::Span<const Tensor> tensors) const {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    OPFORGE_RETURN_IF_ERROR(CheckType(static_cast<int>(i), tensors[i]));
  }
  for (const auto& [place, first] : repeats_) {
    const int64_t size = tensors[first.input].dim(first.axis);
    if (tensors[place.input].dim(place.axis) != size) {
      return Invalid(Describe(place.input, tensors[place.input]), ", and ",
                     Declared(place).ToString(), " is ", size, " in dim ",
                     first.axis, " of input '",
                     inputs_[first.input].value->name(), "'");
    }
  }
  for (const Place place : formulas_) {
    OPFORGE_RETURN_IF_ERROR(CheckFormula(place, tensors));
  }
  for (const Condition& constraint : constraints_) {
    OPFORGE_RETURN_IF_ERROR(CheckConstraint(constraint, tensors));
  }
  return absl::OkStatus();
}

absl::Status InputChecker::CheckType(int index, const Tensor& tensor) const {
  const ValueType& type = inputs_[index].type;
  if (!tensor.has_value()) {
    return Invalid("input '", inputs_[index].value->name(), "' (",
                   type.ToString(), ") is missing");
  }
  if (HasType(tensor, type.form, type)) return absl::OkStatus();
  return Invalid(Describe(index, tensor));
}

Dim InputChecker::SizeOf(Dim dim, absl::Span<const Tensor> tensors) const {
  return Substitute(dim, [&](const DimExpr& symbol) {
    const auto found = symbols_.find(&symbol);
    if (found == symbols_.end()) return Dim::Unknown();
    return Dim(tensors[found->second.input].dim(found->second.axis));
  });
}

absl::Status InputChecker::CheckConstraint(
    const Condition& constraint, absl::Span<const Tensor> tensors) const {
  if (Holds({constraint.relation, SizeOf(constraint.left, tensors),
             SizeOf(constraint.right, tensors)})) {
    return absl::OkStatus();
  }
  std::set<std::string> sizes;
  for (const DimExpr* symbol : SymbolsOf({constraint.left, constraint.right})) {
    const auto found = symbols_.find(symbol);
    // No axis of an input tells this size.
    if (found == symbols_.end()) return absl::OkStatus();
    const auto [input, axis] = found->second;
    sizes.insert(absl::StrCat(
        symbol->identifier, " is ", tensors[input].dim(axis), " in dim ", axis,
        " of input '", inputs_[input].value->name(), "'"));
  }
  return Invalid("the graph has the constraint ", constraint.ToString(),
                 ", but ", absl::StrJoin(sizes, ", and "));
}

absl::Status InputChecker::CheckFormula(
    Place place, absl::Span<const Tensor> tensors) const {
  const Dim size = SizeOf(Declared(place), tensors);
  if (!size.is_constant() || size == tensors[place.input].dim(place.axis)) {
    return absl::OkStatus();
  }
  return Invalid(Describe(place.input, tensors[place.input]), ", and ",
                 Declared(place).ToString(), " is ", size.value());
}

std::string InputChecker::Describe(int index, const Tensor& tensor) const {
  return absl::StrCat("input '", inputs_[index].value->name(), "' is ",
                      tensor.type().ToString(), ", but the graph takes ",
                      inputs_[index].type.ToString());
}

}  // namespace opforge
