#ifndef OPFORGE_PYTHON_IR_CONVERSIONS_H_
#define OPFORGE_PYTHON_IR_CONVERSIONS_H_

// Names, types, constants and attributes, between Python and the IR.

#include <string>

#include "graph/ir.h"
#include "python/bindings.h"
#include "shape_infer/shape_inference.h"

namespace opforge::python {

std::string ReadText(nb::handle text);
// The same, but it may not be empty.
std::string ReadName(nb::handle name);

// An int, an expression as a str, or None.
nb::object DimToPython(Dim dim);
// These give None for what is not known.
nb::object DtypeToPython(const ValueType& type);
nb::object ShapeToPython(const ValueType& type);
// Makes an opforge.ValueInfo, which `record` is. `report` has the upper bounds.
nb::object DescribeValue(const Value& value, const ValueType& type,
                         const InferenceReport& report, nb::handle record);
// Takes what those give, and NumPy's types too.
ValueType ReadType(nb::handle dtype, nb::handle shape, DimTable& table);

// Copies an array. A list or a scalar is converted to `literal_type`, if given.
Tensor ReadConstant(nb::handle array, DataType literal_type = DT_UNDEFINED);

// Checks it against the op's spec, if there is one.
Attribute ReadAttribute(const Op& op, nb::handle name, nb::handle value);
// Unlike AttrToPython, this gives tensors, nested lists and groups whole.
nb::object AttrToObject(const AttrValue& value);
nb::dict AttrsToDict(absl::Span<const Attribute> attrs);

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_IR_CONVERSIONS_H_
