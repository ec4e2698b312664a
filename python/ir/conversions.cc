#include "python/ir/conversions.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "graph/dims/dim_formula.h"
#include "graph/dims/dim_table.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "python/arrays.h"
#include "python/attrs.h"
#include "python/ir/access.h"

namespace opforge::python {
namespace {

// Text is an expression if it reads as one over the sizes that the graph has.
Dim ReadDim(nb::handle dim, DimTable& table) {
  if (dim.is_none()) return {};
  if (nb::isinstance<nb::str>(dim)) {
    const std::string text = ReadName(dim);
    const absl::StatusOr<Dim> parsed = ParseDim(text, table);
    return parsed.ok() && parsed->is_symbolic() ? *parsed : table.Symbol(text);
  }
  int64_t size = -1;
  if (!nb::try_cast(dim, size) || size < 0) {
    RaiseUsage(absl::StrCat("a dim is a size, a name or None, not ",
                            nb::repr(dim).c_str()));
  }
  return size;
}

// Reads what TypeName writes.
ValueType ReadDtype(nb::handle dtype) {
  if (dtype.is_none()) return {};
  if (nb::isinstance<nb::str>(dtype)) {
    const std::string text = ReadText(dtype);
    const size_t begin = text.find_last_of("< ") + 1;
    const std::optional<DataType> element =
        DataTypeFromName(text.substr(begin, text.find('>') - begin));
    for (int i = 0; element && i < kNumForms; ++i) {
      const auto form = static_cast<Form>(i);
      if (TypeName(form, *element) == text) return {*element, Shape(), form};
    }
  }
  return {Unwrap(ParseElementType(dtype)), Shape()};
}

// The kind that ONNX would give it, for an attribute that no spec describes.
AttrKind GuessKind(nb::handle value) {
  const auto is_text = [](nb::handle item) {
    return nb::isinstance<nb::str>(item) || nb::isinstance<nb::bytes>(item);
  };
  if (is_text(value)) return AttrKind::kString;
  if (nb::isinstance<nb::int_>(value)) return AttrKind::kInt;
  if (nb::isinstance<nb::float_>(value)) return AttrKind::kFloat;
  if (!IsLiteral(value)) return AttrKind::kTensor;
  AttrKind kind = AttrKind::kListInt;
  for (const nb::handle item : ItemsOf(value, "value")) {
    if (is_text(item)) return AttrKind::kListString;
    if (!IsLiteral(item)) return AttrKind::kListTensor;
    if (nb::isinstance<nb::float_>(item)) kind = AttrKind::kListFloat;
  }
  return kind;
}

}  // namespace

std::string ReadText(nb::handle text) {
  nb::object spill;
  return std::string(ViewText(text, spill));
}

std::string ReadName(nb::handle name) {
  std::string text = ReadText(name);
  if (text.empty()) RaiseUsage("a name cannot be empty");
  return text;
}

nb::object DimToPython(Dim dim) {
  if (dim.is_constant()) return nb::int_(dim.value());
  return dim.is_symbolic() ? nb::object(ToStr(dim.ToString())) : nb::none();
}

nb::object DtypeToPython(const ValueType& type) {
  if (!type.has_dtype()) return nb::none();
  return ToStr(TypeName(type.form, type.dtype));
}

nb::object ShapeToPython(const ValueType& type) {
  if (!type.shape.has_rank()) return nb::none();
  return nb::tuple(ListOf(type.shape.dims(), DimToPython));
}

nb::object DescribeValue(const Value& value, const ValueType& type,
                         const InferenceReport& report, nb::handle record) {
  const nb::object shape = ShapeToPython(type);
  return record(ToStr(value.name()), DtypeToPython(type), shape,
                value.is_constant(),
                type.shape.is_static()
                    ? shape
                    : ShapeToPython({type.dtype, report.MaxShape(type.shape)}));
}

ValueType ReadType(nb::handle dtype, nb::handle shape, DimTable& table) {
  ValueType type = ReadDtype(dtype);
  if (shape.is_none()) return type;
  const nb::list given = ItemsOf(shape, "shape");
  if (given.size() > kMaxRank) {
    Raise(absl::ResourceExhaustedError(
        absl::StrCat("a shape has at most ", kMaxRank, " axes")));
  }
  Dims dims;
  for (const nb::handle dim : given) dims.push_back(ReadDim(dim, table));
  type.shape = Shape(std::move(dims));
  return type;
}

Tensor ReadConstant(nb::handle array, DataType literal_type) {
  ArrayScope arrays;
  return Unwrap(Unwrap(arrays.Read(array, literal_type)).Clone());
}

Attribute ReadAttribute(const Op& op, nb::handle name, nb::handle value) {
  Attribute attr{.name = ReadName(name)};
  const Op::Attr* declared = op.FindAttr(attr.name);
  absl::StatusOr<AttrValue> parsed =
      ParseAttr(declared != nullptr ? declared->kind : GuessKind(value), value);
  Check(WithContext(
      absl::StrCat(op.QualifiedName(), ": attribute '", attr.name, "'"),
      parsed.status()));
  attr.value = *std::move(parsed);
  if (op.is_declared()) {
    Check(WithContext(op.QualifiedName(), VerifyAttribute(op, attr)));
  }
  return attr;
}

nb::object AttrToObject(const AttrValue& value) {
  const auto group = [](const NamedAttrs& named) {
    return AttrsToDict(named.attrs);
  };
  switch (value.kind()) {
    case AttrKind::kTensor:
      return ToReadOnlyArray(value.AsTensor());
    case AttrKind::kBytes:
      return nb::bytes(value.AsBytes().data(), value.AsBytes().size());
    case AttrKind::kNamedAttrs:
      return group(value.AsNamedAttrs());
    case AttrKind::kListBool:
      return ListOf(value.AsListBool(), [](bool item) { return item; });
    case AttrKind::kListTensor:
      return ListOf(value.AsListTensor(), ToReadOnlyArray);
    case AttrKind::kListListInt:
      return ListOf(value.AsListListInt(), [](const std::vector<int64_t>& row) {
        return AttrToPython(AttrValue::OfListInt(row));
      });
    case AttrKind::kListNamedAttrs:
      return ListOf(value.AsListNamedAttrs(), group);
    default:
      return AttrToPython(value);
  }
}

nb::dict AttrsToDict(absl::Span<const Attribute> attrs) {
  nb::dict dict;
  for (const auto& [name, value] : attrs) {
    dict[ToStr(name)] = AttrToObject(value);
  }
  return dict;
}

}  // namespace opforge::python
