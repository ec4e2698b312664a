#ifndef OPFORGE_PYTHON_ATTRS_H_
#define OPFORGE_PYTHON_ATTRS_H_

#include "absl/status/statusor.h"
#include "graph/specs/attr_value.h"
#include "python/bindings.h"

namespace opforge::python {

// An element type is given by its name or its NumPy type.
absl::StatusOr<AttrValue> ParseAttr(AttrKind kind, nb::handle object);

// None for an empty value, and text for a kind that Python has no form for.
nb::object AttrToPython(const AttrValue& value);

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_ATTRS_H_
