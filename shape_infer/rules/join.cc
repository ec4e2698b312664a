#include "shape_infer/rules/join.h"

#include "graph/dims/condition.h"
#include "graph/status.h"

namespace opforge {
namespace {

Dim JoinDims(Dim a, Dim b) { return Holds(Equal(a, b)) ? a : Dim::Unknown(); }

Form MadeOptional(Form form) {
  if (form == Form::kTensor) return Form::kOptional;
  return form == Form::kSequence ? Form::kOptionalSequence : form;
}

}  // namespace

Shape JoinShapes(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank() || a.rank() != b.rank()) return {};
  Shape joined = a;
  for (int i = 0; i < a.rank(); ++i) joined[i] = JoinDims(a[i], b[i]);
  return joined;
}

absl::StatusOr<ValueType> JoinTypes(const ValueType& a, const ValueType& b) {
  if (!a.has_dtype() || !b.has_dtype()) {
    const ValueType& known = a.has_dtype() ? a : b;
    return ValueType(known.dtype, {}, known.form);
  }
  if (a.dtype != b.dtype || MadeOptional(a.form) != MadeOptional(b.form)) {
    return Invalid(TypeName(a.form, a.dtype), " and ",
                   TypeName(b.form, b.dtype));
  }
  ValueType joined(a.dtype, JoinShapes(a.shape, b.shape),
                   a.form == b.form ? a.form : MadeOptional(a.form));
  // An empty sequence has no tensor to differ.
  if (a.length == 0) joined.shape = b.shape;
  if (b.length == 0) joined.shape = a.shape;
  joined.length = JoinDims(a.length, b.length);
  if (a == b) joined.items = a.items;
  return joined;
}

}  // namespace opforge
