#include "shape_infer/equations/node_values.h"

#include <algorithm>

#include "graph/evaluation/element_math.h"

namespace opforge {
namespace {

// range() and repeat() make no list longer than this, or than the outputs.
constexpr int kMaxMadeLength = 4096;

int64_t CountEntries(const AttrValue& attr) {
  switch (attr.kind()) {
    case AttrKind::kNone:
      return 0;
    case AttrKind::kListInt:
      return std::ssize(attr.AsListInt());
    case AttrKind::kListFloat:
      return std::ssize(attr.AsListFloat());
    case AttrKind::kListBool:
      return std::ssize(attr.AsListBool());
    case AttrKind::kListString:
      return std::ssize(attr.AsListString());
    case AttrKind::kListType:
      return std::ssize(attr.AsListType());
    case AttrKind::kListTensor:
      return std::ssize(attr.AsListTensor());
    case AttrKind::kListListInt:
      return std::ssize(attr.AsListListInt());
    case AttrKind::kListNamedAttrs:
      return std::ssize(attr.AsListNamedAttrs());
    case AttrKind::kTensor:
      return attr.AsTensor().num_elements();
    default:
      return 1;
  }
}

}  // namespace

NodeValues::NodeValues(const Equation& equation, InferContext& context)
    : FormulaEvaluator(equation.start,
                       std::max(kMaxMadeLength, context.num_outputs())),
      equation_(equation),
      context_(context) {}

const AttrValue& NodeValues::AttrOf(const Equation::Name& name) const {
  const Node& node = context_.node();
  for (const Attribute& attr : node.attrs()) {
    if (attr.name == name.text && attr.value.has_value()) return attr.value;
  }
  // An op that inherits the equation may have a default of its own.
  if (node.op().base != nullptr) {
    const AttrValue& own = node.attr_or_empty(name.text);
    if (own.has_value()) return own;
  }
  return name.default_value;
}

Quantity NodeValues::Read(int slot) {
  const Equation::Name& name = equation_.names[slot];
  if (name.kind == Equation::Name::Kind::kInput) {
    const PortRange range = name.port.InputsOf(context_.node());
    const bool is_given = range.count > 0 && context_.has_input(range.begin);
    return is_given ? ElementsOf(range.begin) : Quantity();
  }
  const AttrValue& attr = AttrOf(name);
  if (!attr.has_value()) return {};
  if (attr.kind() == AttrKind::kInt || attr.kind() == AttrKind::kBool) {
    return Quantity::Of(DimOrLowest(attr.AsInt()));
  }
  if (attr.kind() != AttrKind::kListInt) return Quantity::Unknown();
  const std::vector<int64_t>& given = attr.AsListInt();
  const absl::Span<Dim> list = NewList(given.size());
  std::transform(given.begin(), given.end(), list.begin(), DimOrLowest);
  return Quantity::Of(list);
}

Quantity NodeValues::ElementsOf(int input) {
  if (const Tensor* tensor = context_.constant(input);
      tensor != nullptr && IsInteger(tensor->dtype())) {
    const absl::Span<Dim> list = NewList(tensor->num_elements());
    for (int64_t i = 0; i < std::ssize(list); ++i) {
      list[i] = DimOrLowest(tensor->IntAt(i));
    }
    return Quantity::Of(list);
  }
  if (const std::optional<Dims> elements = context_.values(input)) {
    return Copy(*elements);
  }
  const Dim count = context_.shape(input).NumElements();
  return IsRank(count) ? Quantity::Of(NewList(count.value()))
                       : Quantity::Unknown();
}

Quantity NodeValues::AskAbout(Formula::Function function, int slot) {
  using enum Formula::Function;
  const Equation::Name& name = equation_.names[slot];
  if (name.kind == Equation::Name::Kind::kAttr) {
    const AttrValue& attr = AttrOf(name);
    return Quantity::Of(function == kSize ? CountEntries(attr)
                                          : int64_t{attr.has_value()});
  }
  const Node& node = context_.node();
  const bool is_input = name.kind == Equation::Name::Kind::kInput;
  const PortRange range =
      is_input ? name.port.InputsOf(node) : name.port.OutputsOf(node);
  const bool is_given =
      range.count > 0 && (is_input ? context_.has_input(range.begin)
                                   : context_.has_output(range.begin));
  if (function == kCount && range.count > 1) return Quantity::Of(range.count);
  if (function == kGiven || function == kCount) return Quantity::Of(is_given);
  if (!is_given) return function == kSize ? Quantity::Of(0) : Quantity();
  const Shape& shape = is_input ? context_.shape(range.begin)
                                : context_.output(range.begin).shape;
  if (function == kSize) return Quantity::Of(shape.NumElements());
  return shape.has_rank() ? Quantity::Of(shape.rank()) : Quantity::Unknown();
}

}  // namespace opforge
