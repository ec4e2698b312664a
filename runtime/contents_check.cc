#include "runtime/contents_check.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/element_math.h"
#include "graph/ir/input_contents.h"
#include "graph/status.h"

namespace opforge {
namespace {

// Another runtime may have computed a float, and rounded it otherwise.
bool IsNear(double found, double declared) {
  constexpr double kTolerance = 0x1p-10;
  return found == declared || (std::isnan(found) && std::isnan(declared)) ||
         std::abs(found - declared) <=
             kTolerance * std::max(1.0, std::abs(found));
}

bool HoldsConstant(const Tensor& tensor, const Tensor& constant) {
  if (tensor == constant) return true;
  if (!IsFloating(tensor.dtype()) || tensor.dtype() != constant.dtype() ||
      tensor.dims() != constant.dims()) {
    return false;
  }
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    if (!IsNear(tensor.DoubleAt(i), constant.DoubleAt(i))) return false;
  }
  return true;
}

// Of the elements at `first`, `first + step` and so on, of which there is one.
std::pair<int64_t, int64_t> ExtremesAt(const Tensor& tensor, int64_t first,
                                       int64_t step) {
  const auto scan = [&](auto element_at) {
    int64_t least = element_at(first);
    int64_t greatest = least;
    for (int64_t i = first; i < tensor.num_elements(); i += step) {
      least = std::min(least, element_at(i));
      greatest = std::max(greatest, element_at(i));
    }
    return std::pair(least, greatest);
  };
  if (tensor.dtype() != DT_INT64) {
    return scan([&](int64_t i) { return tensor.IntAt(i); });
  }
  return scan([data = tensor.data<int64_t>()](int64_t i) { return data[i]; });
}

// Pairs each declared dim with the number that the tensors have in its place.
// The first lone symbol of a name gives its size to all the others.
class ContentsCheck {
 public:
  absl::Status Add(const Value& input, const Tensor& tensor) {
    input_ = &input;
    if (const ValueType* type = input.declared_type()) AddType(*type, tensor);
    const InputContents* contents = input.contents();
    if (contents == nullptr || !tensor.is_array()) return absl::OkStatus();
    if (contents->constant.has_value() &&
        !HoldsConstant(tensor, contents->constant)) {
      return Invalid("input '", input.name(),
                     "' does not hold the constant that it is declared with");
    }
    const bool is_float = IsFloating(tensor.dtype());
    if (!is_float && !IsInteger(tensor.dtype()) && tensor.dtype() != DT_BOOL) {
      return absl::OkStatus();
    }
    if (std::ssize(contents->elements) == tensor.num_elements()) {
      for (int64_t i = 0; i < tensor.num_elements(); ++i) {
        is_float
            ? AddFloat(contents->elements[i], tensor.DoubleAt(i))
            : AddWhole("an element", contents->elements[i], tensor.IntAt(i));
      }
    }
    if (!is_float && tensor.num_elements() > 0) AddExtremes(*contents, tensor);
    return absl::OkStatus();
  }

  // A constraint may be on sizes that only the contents tell.
  absl::Status Finish(absl::Span<const Condition> constraints) const {
    for (const Pair& pair : pairs_) {
      const auto [top, bottom] = Ratio(pair.declared);
      const Dim numerator = Evaluate(top);
      const Dim divisor = Evaluate(bottom);
      if (!numerator.is_constant() || !divisor.is_constant()) continue;
      const double wanted = static_cast<double>(numerator.value()) /
                            static_cast<double>(divisor.value());
      if (pair.is_float ? IsNear(pair.real, wanted) : numerator == pair.whole) {
        continue;
      }
      return Invalid(
          pair.what, " of input '", pair.input->name(), "' is ",
          pair.is_float ? absl::StrCat(pair.real) : absl::StrCat(pair.whole),
          ", but the graph takes ", pair.declared.ToString(),
          pair.declared.is_constant() ? ""
                                      : absl::StrCat(", which is ", wanted));
    }
    for (const Condition& constraint : constraints) {
      const Condition found = {constraint.relation, Evaluate(constraint.left),
                               Evaluate(constraint.right)};
      if (Prove(found) != Truth::kNo) continue;
      return Invalid("the graph has the constraint ", constraint.ToString(),
                     ", but its inputs make that ", found.ToString());
    }
    return absl::OkStatus();
  }

 private:
  struct Pair {
    const Value* input;
    const char* what;
    Dim declared;
    bool is_float = false;
    int64_t whole = 0;
    double real = 0;
  };

  void AddWhole(const char* what, Dim declared, int64_t found) {
    if (IsKind(declared, DimExpr::Kind::kSymbol) &&
        sizes_.try_emplace(declared.expr(), found).second) {
      return;
    }
    pairs_.push_back({input_, what, declared, /*is_float=*/false, found});
  }

  void AddFloat(Dim declared, double found) {
    pairs_.push_back({input_, "an element", declared, true, 0, found});
  }

  void AddShape(const Shape& shape, const Tensor& tensor) {
    for (int axis = 0; axis < std::min(shape.rank(), tensor.rank()); ++axis) {
      AddWhole("a dim", shape[axis], tensor.dim(axis));
    }
  }

  void AddType(const ValueType& type, const Tensor& tensor) {
    if (tensor.is_array()) return AddShape(type.shape, tensor);
    if (type.form != Form::kSequence) return;
    const std::vector<Tensor>& items = tensor.items();
    AddWhole("the length", type.length, std::ssize(items));
    if (type.items == nullptr || type.items->size() != items.size()) return;
    for (size_t i = 0; i < items.size(); ++i) {
      AddShape((*type.items)[i], items[i]);
    }
  }

  void AddExtremes(const InputContents& contents, const Tensor& tensor) {
    const auto add = [&](Dim least, Dim greatest, int64_t first, int64_t step) {
      if (least.is_unknown() && greatest.is_unknown()) return;
      const auto found = ExtremesAt(tensor, first, step);
      AddWhole("the least element", least, found.first);
      AddWhole("the greatest element", greatest, found.second);
    };
    add(contents.least, contents.greatest, 0, 1);
    const int64_t width = std::ssize(contents.column_extremes);
    if (tensor.rank() == 0 || tensor.dims().back() != width) return;
    for (int64_t column = 0; column < width; ++column) {
      const auto [least, greatest] = contents.column_extremes[column];
      add(least, greatest, column, width);
    }
  }

  Dim Evaluate(Dim dim) const {
    return Substitute(dim, [&](const DimExpr& symbol) {
      const auto found = sizes_.find(&symbol);
      return found != sizes_.end() ? Dim(found->second) : Dim::Unknown();
    });
  }

  const Value* input_ = nullptr;
  HashMap<const DimExpr*, int64_t> sizes_;
  absl::InlinedVector<Pair, 16> pairs_;
};

}  // namespace

bool DeclaresContents(const Graph& graph) {
  return absl::c_any_of(graph.inputs(), [](const Value* input) {
    const ValueType* type = input->declared_type();
    return input->contents() != nullptr ||
           (type != nullptr && !type->length.is_unknown());
  });
}

absl::Status CheckContents(const Graph& graph,
                           absl::Span<const Tensor> tensors) {
  ContentsCheck check;
  for (size_t i = 0; i < tensors.size(); ++i) {
    OPFORGE_RETURN_IF_ERROR(check.Add(*graph.inputs()[i], tensors[i]));
  }
  return check.Finish(graph.dim_table().constraints());
}

}  // namespace opforge
