#include "graph/bind_types.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "graph/evaluation/type_columns.h"
#include "graph/ir/value.h"
#include "graph/status.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {
namespace {

struct Binding {
  Form form = Form::kTensor;
  DataType dtype = DT_UNDEFINED;
  // The input that gave it, or -1.
  int input = -1;
  // An input has the variable, but its type is not known.
  bool hidden = false;
};
using Bindings = absl::InlinedVector<Binding, 4>;

std::string DescribeInput(const Node& node, int index) {
  return absl::StrCat("input ", node.InputName(index), " ('",
                      node.input(index)->name(), "')");
}

// Orders bool, integers, floats and complex numbers, and then by width.
std::pair<int, int> PromotionRank(DataType type) {
  int category = 3;
  if (type == DT_BOOL) category = 0;
  if (IsInteger(type)) category = 1;
  if (IsFloating(type)) category = 2;
  return {category, ElementBits(type)};
}

// Unknown where neither type holds the other, as with int8 and uint8.
DataType Promoted(DataType a, DataType b) {
  if (a == DT_UNDEFINED || b == DT_UNDEFINED) return DT_UNDEFINED;
  if (a == b) return a;
  if (PromotionRank(a) < PromotionRank(b)) std::swap(a, b);
  const bool holds =
      PromotionRank(a) != PromotionRank(b) &&
      !(IsUnsignedInteger(a) && IsSignedInteger(b)) &&
      (IsInteger(b) || ElementBits(a) > ElementBits(b) || b == DT_BOOL);
  return holds ? a : DT_UNDEFINED;
}

DataType TypeInAttr(const AttrValue& attr) {
  if (attr.kind() == AttrKind::kTensor) return attr.AsTensor().dtype();
  if (attr.kind() == AttrKind::kString) {
    // The first version of ONNX's Cast spelled the type out, as in "FLOAT".
    return DataTypeFromEnumerator("DT_" + attr.AsString())
        .value_or(DT_UNDEFINED);
  }
  const bool is_number =
      attr.kind() == AttrKind::kType || attr.kind() == AttrKind::kInt;
  return is_number ? attr.AsType() : DT_UNDEFINED;
}

absl::Status BindInputs(const Node& node,
                        absl::Span<const ValueType* const> inputs,
                        Bindings& bindings) {
  const std::vector<Op::Port>& ports = node.op().inputs;
  int index = 0;
  for (size_t i = 0; i < ports.size(); ++i) {
    const Op::Port& port = ports[i];
    const int end = port.arity == Arity::kDynamic
                        ? node.InputRange(static_cast<int>(i)).end()
                        : std::min(index + 1, node.num_inputs());
    for (; index < end; ++index) {
      const ValueType* type = inputs[index];
      if (type == nullptr) continue;
      if (!type->has_dtype()) {
        if (port.variable >= 0) bindings[port.variable].hidden = true;
        continue;
      }
      if (!port.types.Contains(type->form, type->dtype)) {
        return Invalid(DescribeInput(node, index), " is ",
                       TypeName(type->form, type->dtype),
                       ", but must be one of: ", port.types.ToString());
      }
      if (port.variable < 0) continue;
      Binding& bound = bindings[port.variable];
      if (bound.input < 0) {
        bound = {type->form, type->dtype, index};
      } else if (bound.form != type->form || bound.dtype != type->dtype) {
        return Invalid(DescribeInput(node, index), " is ",
                       TypeName(type->form, type->dtype), ", but must be ",
                       TypeName(bound.form, bound.dtype), " like ",
                       DescribeInput(node, bound.input));
      }
    }
  }
  return absl::OkStatus();
}

// An attribute that was set must agree with the inputs.
absl::Status CheckAttr(const Node& node, const std::string& name,
                       const Binding& bound) {
  for (const Attribute& attr : node.attrs()) {
    if (attr.name != name) continue;
    const DataType stated = TypeInAttr(attr.value);
    if (stated != DT_UNDEFINED && stated != bound.dtype) {
      return Invalid("attribute '", name, "' says ", DataTypeName(stated),
                     ", but ", DescribeInput(node, bound.input), " is ",
                     DataTypeName(bound.dtype));
    }
  }
  return absl::OkStatus();
}

// A negative number is left alone: GraphEngine's ops take -1 for no type.
absl::Status CheckTypeNumber(const Node& node, const std::string& name) {
  const AttrValue& attr = node.attr(name);
  const bool is_number =
      attr.kind() == AttrKind::kType || attr.kind() == AttrKind::kInt;
  if (!is_number || attr.AsInt() < kDataTypeLimit) return absl::OkStatus();
  return Invalid("attribute '", name, "' is ", attr.AsInt(),
                 ", which is not the number of a type");
}

DataType DeriveType(const Node& node, const Op::TypeVariable& variable,
                    const Bindings& bindings, bool hidden) {
  if (!variable.attr.empty()) {
    const DataType stated = TypeInAttr(node.attr(variable.attr));
    if (stated != DT_UNDEFINED) return stated;
  }
  if (hidden) return DT_UNDEFINED;
  const auto is_left_out = [&](int source) {
    const Binding& bound = bindings[source];
    return bound.dtype == DT_UNDEFINED && !bound.hidden;
  };
  if (std::ranges::all_of(variable.promoted_from, is_left_out)) {
    return variable.fallback;
  }
  DataType type = bindings[variable.promoted_from[0]].dtype;
  for (const int source : variable.promoted_from) {
    type = Promoted(type, bindings[source].dtype);
  }
  return type;
}

}  // namespace

absl::Status BindTypes(const Node& node,
                       absl::Span<const ValueType* const> inputs,
                       absl::Span<ValueType> outputs) {
  const Op& op = node.op();
  Bindings bindings(op.type_variables.size());
  OPFORGE_RETURN_IF_ERROR(BindInputs(node, inputs, bindings));
  for (size_t i = 0; i < bindings.size(); ++i) {
    const Op::TypeVariable& variable = op.type_variables[i];
    if (bindings[i].input < 0) {
      bindings[i].dtype =
          DeriveType(node, variable, bindings, bindings[i].hidden);
      if (bindings[i].dtype == DT_UNDEFINED && !variable.attr.empty()) {
        OPFORGE_RETURN_IF_ERROR(CheckTypeNumber(node, variable.attr));
      }
    } else if (!variable.attr.empty()) {
      OPFORGE_RETURN_IF_ERROR(CheckAttr(node, variable.attr, bindings[i]));
    }
  }

  for (size_t i = 0; i < op.outputs.size(); ++i) {
    const Op::Port& port = op.outputs[i];
    const PortRange range = node.OutputRange(static_cast<int>(i));
    Binding bound = port.variable < 0 ? Binding() : bindings[port.variable];
    if (bound.dtype == DT_UNDEFINED) {
      const auto only = port.types.OnlyMember();
      if (!only) continue;
      bound = {only->first, only->second};
    } else if (range.count > 0 &&
               !port.types.Contains(bound.form, bound.dtype)) {
      return Invalid("output ", port.name, " would be ",
                     TypeName(bound.form, bound.dtype),
                     ", but must be one of: ", port.types.ToString());
    }
    for (int index = range.begin; index < range.end(); ++index) {
      outputs[index].form = bound.form;
      outputs[index].dtype = bound.dtype;
    }
  }
  return op.num_columns > 0 ? BindColumns(node, inputs, outputs)
                            : absl::OkStatus();
}

}  // namespace opforge
