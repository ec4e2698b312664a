#include "testing/opcheck/example.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "graph/dims/dim_formula.h"
#include "graph/status.h"

namespace opforge::opcheck {
namespace {

// A Python literal.
struct Literal {
  // DT_BOOL, DT_INT64, DT_FLOAT or DT_STRING, or DT_UNDEFINED for a list.
  DataType kind = DT_UNDEFINED;
  double number = 0;
  std::string text;
  std::vector<Literal> items;
};

absl::StatusOr<Literal> ConsumeScalar(absl::string_view& text) {
  if (ConsumeToken(text, "True")) return Literal{DT_BOOL, 1};
  if (ConsumeToken(text, "False")) return Literal{DT_BOOL, 0};
  text = absl::StripLeadingAsciiWhitespace(text);
  if (absl::StartsWith(text, "'") || absl::StartsWith(text, "\"")) {
    const size_t end = text.find(text[0], 1);
    if (end == text.npos) return Invalid("a string is not closed");
    Literal literal = {DT_STRING, 0, std::string(text.substr(1, end - 1))};
    text.remove_prefix(end + 1);
    return literal;
  }
  Literal literal;
  const size_t length =
      absl::from_chars(text.begin(), text.end(), literal.number).ptr -
      text.begin();
  if (length == 0) return Invalid("expected a value at '", text, "'");
  literal.kind =
      text.find_first_not_of("-0123456789") < length ? DT_FLOAT : DT_INT64;
  text.remove_prefix(length);
  return literal;
}

absl::StatusOr<Literal> ConsumeLiteral(absl::string_view& text, int depth = 0) {
  if (depth > kMaxRank || !ConsumeToken(text, "[")) return ConsumeScalar(text);
  Literal list;
  while (!ConsumeToken(text, "]")) {
    OPFORGE_ASSIGN_OR_RETURN(list.items.emplace_back(),
                             ConsumeLiteral(text, depth + 1));
    ConsumeToken(text, ",");
  }
  return list;
}

absl::Status AppendLeaves(const Literal& literal, int depth, Operand& operand) {
  const bool is_list = literal.kind == DT_UNDEFINED;
  if (is_list != (depth < operand.rank()) ||
      (is_list &&
       operand.dims[depth] != static_cast<int64_t>(literal.items.size()))) {
    return Invalid("its lists are not of one length");
  }
  for (const Literal& item : literal.items) {
    OPFORGE_RETURN_IF_ERROR(AppendLeaves(item, depth + 1, operand));
  }
  if (is_list) return absl::OkStatus();
  if (operand.dtype != DT_FLOAT) operand.dtype = literal.kind;
  if (literal.kind == DT_STRING) {
    operand.values.push_back(static_cast<double>(operand.texts.size()));
    operand.texts.push_back(literal.text);
  } else {
    operand.values.push_back(literal.number);
  }
  return absl::OkStatus();
}

absl::StatusOr<Operand> ToOperand(const Literal& literal) {
  Operand operand = {.dtype = DT_INT64};
  for (const Literal* level = &literal; level->kind == DT_UNDEFINED;) {
    operand.dims.push_back(static_cast<int64_t>(level->items.size()));
    if (level->items.empty()) break;
    level = level->items.data();
  }
  OPFORGE_RETURN_IF_ERROR(AppendLeaves(literal, 0, operand));
  return operand;
}

absl::Status ReadPort(const Op::Port& port, const Literal& literal,
                      std::vector<Operand>& operands) {
  const bool is_dynamic = port.arity == Arity::kDynamic;
  for (const Literal& item :
       is_dynamic ? literal.items : std::vector{literal}) {
    OPFORGE_ASSIGN_OR_RETURN(operands.emplace_back(), ToOperand(item));
  }
  return absl::OkStatus();
}

absl::StatusOr<AttrValue> ToAttr(AttrKind kind, const Literal& literal) {
  OPFORGE_ASSIGN_OR_RETURN(const Operand operand, ToOperand(literal));
  const std::vector<double>& values = operand.values;
  switch (kind) {
    case AttrKind::kInt:
      return AttrValue::OfInt(static_cast<int64_t>(literal.number));
    case AttrKind::kFloat:
      return AttrValue::OfFloat(static_cast<float>(literal.number));
    case AttrKind::kBool:
      return AttrValue::OfBool(literal.number != 0);
    case AttrKind::kString:
      return AttrValue::OfString(literal.text);
    case AttrKind::kType:
      if (const auto type = DataTypeFromName(literal.text)) {
        return AttrValue::OfType(*type);
      }
      return Invalid("no type is named '", literal.text, "'");
    case AttrKind::kTensor:
      return AttrValue::OfTensor(operand.ToTensor());
    case AttrKind::kListInt:
      return AttrValue::OfListInt(Sizes(values.begin(), values.end()));
    case AttrKind::kListFloat:
      return AttrValue::OfListFloat(
          std::vector<float>(values.begin(), values.end()));
    case AttrKind::kListBool:
      return AttrValue::OfListBool({values.begin(), values.end()});
    case AttrKind::kListString:
      return AttrValue::OfListString(operand.texts);
    default:
      return absl::UnimplementedError(
          absl::StrCat("a ", AttrKindName(kind), " cannot be written here"));
  }
}

absl::Status ReadArgument(absl::string_view name, const Literal& literal,
                          bool is_output, Example& example) {
  const Op& op = *example.given.op;
  if (is_output) {
    const int port = op.FindOutput(name);
    if (port < 0) return Invalid("the op has no such output");
    std::vector<Operand>& expected = example.expected[port];
    OPFORGE_RETURN_IF_ERROR(ReadPort(op.outputs[port], literal, expected));
    example.given.output_counts[port] = static_cast<int>(expected.size());
    return absl::OkStatus();
  }
  if (const int port = op.FindInput(name); port >= 0) {
    return ReadPort(op.inputs[port], literal, example.given.inputs[port]);
  }
  const Op::Attr* attr = op.FindAttr(name);
  if (attr == nullptr) return Invalid("the op has no such input or attribute");
  OPFORGE_ASSIGN_OR_RETURN(AttrValue value, ToAttr(attr->kind, literal));
  example.given.SetAttr(attr->name, std::move(value));
  return absl::OkStatus();
}

// The type that `port` takes that is most like the literals' `kind`.
ValueType NearestType(const Op::Port& port, DataType kind) {
  for (const DataType dtype : {kind, kind == DT_FLOAT ? DT_DOUBLE : DT_INT32,
                               DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_BF16}) {
    if (port.types.Contains(dtype)) return {dtype, {}};
  }
  const std::vector<ValueType> usable = UsableTypes(port.types);
  return usable.empty() ? ValueType(kind, {}) : usable[0];
}

// Ports of one type variable get one type, a float if any literal is.
void ChooseExampleTypes(OpCase& given) {
  const std::vector<Op::Port>& ports = given.op->inputs;
  const auto literals = given.inputs;
  for (size_t port = 0; port < ports.size(); ++port) {
    DataType kind = DT_UNDEFINED;
    for (size_t other = 0; other < ports.size(); ++other) {
      if (other != port && (ports[port].variable < 0 ||
                            ports[port].variable != ports[other].variable)) {
        continue;
      }
      for (const Operand& literal : literals[other]) {
        if (kind != DT_FLOAT &&
            (kind == DT_UNDEFINED || !literal.values.empty())) {
          kind = literal.dtype;
        }
      }
    }
    for (Operand& operand : given.inputs[port]) {
      const ValueType type = NearestType(ports[port], kind);
      operand.dtype = type.dtype;
      operand.form = type.form;
    }
  }
}

}  // namespace

absl::StatusOr<Example> ParseExample(const Op& op, absl::string_view text) {
  Example example = {OpCase(op), {}};
  example.expected.resize(op.outputs.size());
  bool is_output = false;
  while (!absl::StripAsciiWhitespace(text).empty()) {
    is_output = is_output || ConsumeToken(text, "->");
    const absl::string_view name = ConsumeName(text);
    if (name.empty() || !ConsumeToken(text, "=")) {
      return Invalid("expected name=value at '", text, "'");
    }
    const absl::StatusOr<Literal> literal = ConsumeLiteral(text);
    const absl::Status status =
        literal.ok() ? ReadArgument(name, *literal, is_output, example)
                     : literal.status();
    if (!status.ok()) return WithContext(name, status);
    ConsumeToken(text, ",");
  }
  ChooseExampleTypes(example.given);
  return example;
}

}  // namespace opforge::opcheck
