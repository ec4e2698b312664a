#include "shape_infer/engine/dim_names.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/status.h"

namespace opforge {
namespace {

bool IsNameOfUnnamedDim(Dim dim) {
  return dim.is_symbolic() && dim.expr()->generated && !dim.expr()->invented;
}

}  // namespace

ValueType InputNamer::TypeOf(const Value& input, const ValueType& earlier) {
  ValueType type;
  if (input.declared_type() != nullptr) {
    type = *input.declared_type();
  } else if (input.is_constant()) {
    type.dtype = input.constant_type().dtype;
  }
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    Dim& dim = type.shape[axis];
    if (dim.is_constant() && dim.value() >= 0) continue;
    if (dim.is_symbolic()) {
      if (!trust_axis_names_) dim = SymbolOfItsOwn(dim);
    } else if (!type.is_tensor()) {
      // The tensors of a sequence may differ along this axis.
      dim = Dim::Unknown();
    } else if (axis < earlier.shape.rank() &&
               IsNameOfUnnamedDim(earlier.shape[axis])) {
      dim = earlier.shape[axis];
    } else {
      dim = table_.NameInputDim(input.name(), axis);
    }
  }
  if (!type.is_tensor() && !trust_axis_names_) {
    // Nor does one name make them agree.
    for (Dim& dim : type.shape.dims()) {
      if (dim.is_symbolic()) dim = Dim::Unknown();
    }
  }
  if (type.form == Form::kSequence && type.length.is_unknown()) {
    type.length = IsNameOfUnnamedDim(earlier.length)
                      ? earlier.length
                      : table_.NameInputDim(input.name() + "_length", 0);
  }
  return type;
}

Dim InputNamer::SymbolOfItsOwn(Dim declared) {
  if (IsKind(declared, DimExpr::Kind::kSymbol) &&
      seen_.insert(declared).second) {
    return declared;
  }
  return table_.Namesake(declared.ToString(), num_namesakes_++,
                         /*invented=*/false);
}

void NamedSymbols::Add(const ValueType& type) {
  const auto add = [&](const DimExpr& symbol) {
    if (!added_.insert(&symbol).second) return;
    by_name_[symbol.name].push_back(Dim::FromExpr(&symbol));
    names_by_identifier_.try_emplace(symbol.identifier, symbol.name);
  };
  for (const Dim dim : type.shape.dims()) ForEachSymbol(dim, add);
  ForEachSymbol(type.length, add);
}

absl::Span<const Dim> NamedSymbols::Find(absl::string_view name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    return found->second;
  }
  const auto found = names_by_identifier_.find(name);
  if (found == names_by_identifier_.end()) return {};
  return by_name_.at(found->second);
}

absl::Status NamedSymbols::NoSuchName(absl::string_view name) const {
  const std::string names =
      absl::StrJoin(by_name_, ", ", [](std::string* out, const auto& entry) {
        absl::StrAppend(out, entry.first);
      });
  return Invalid("no input has a dim named '", name,
                 "'; the names are: ", names.empty() ? "none" : names);
}

}  // namespace opforge
