#include "parser/native/encoder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "graph/dims/dim_table.h"

namespace opforge::native_format {
namespace {

// Smaller tensors stay in the message.
constexpr size_t kMinPlacedBytes = 256;
// A byte takes up to four characters, and Protobuf parses 2 GiB.
constexpr uint64_t kMaxBytesAsText = uint64_t{256} << 20;

// Protobuf's text has one NaN, and some releases read the largest float back as
// infinity.
bool SurviveText(absl::Span<const float> values) {
  return std::none_of(values.begin(), values.end(), [](float value) {
    return std::isnan(value) ||
           std::abs(value) == std::numeric_limits<float>::max();
  });
}

void WriteFloats(absl::Span<const float> values, stored::AttrValue& proto) {
  if (SurviveText(values)) {
    proto.mutable_floats()->Add(values.begin(), values.end());
    return;
  }
  for (const float value : values) {
    proto.add_float_bits(std::bit_cast<uint32_t>(value));
  }
}

void WriteSymbol(const DimExpr& symbol, const std::string& id,
                 stored::Symbol& proto) {
  if (symbol.name != id) proto.set_name(symbol.name);
  proto.set_invented(symbol.invented);
  proto.set_retired(symbol.table->FindSymbol(symbol.name) !=
                    Dim::FromExpr(&symbol));
  proto.set_least(symbol.nature.lower);
  if (symbol.nature.upper != Interval::kNoUpper) {
    proto.set_most(symbol.nature.upper);
  }
  proto.set_loop_depth(symbol.loop_depth);
}

}  // namespace

std::string Ids::Take(const std::string& name) {
  std::string id = name;
  while (id.empty() || !taken_.insert(id).second) {
    id = absl::StrCat(name, "#", ++suffixes_);
  }
  return id;
}

const std::string& Encoder::IdOf(const DimExpr& expr) {
  if (const auto found = dim_ids_.find(&expr); found != dim_ids_.end()) {
    return found->second;
  }
  for (const Dim operand : expr.operands) {
    if (operand.is_symbolic()) IdOf(*operand.expr());
  }
  return dim_ids_[&expr] = ids_.Take(Dim::FromExpr(&expr).ToString());
}

void Encoder::Write(Dim dim, stored::Dim& proto) {
  if (dim.is_constant()) proto.set_size(dim.value());
  if (dim.is_symbolic() && !IsKind(dim, DimExpr::Kind::kFraction)) {
    proto.set_id(IdOf(*dim.expr()));
  }
}

void Encoder::WriteFormula(const DimExpr& expr, stored::Formula& proto) {
  proto.set_kind(Enum(kFormulas, expr.kind));
  if (expr.kind != DimExpr::Kind::kSum) {
    for (const Dim operand : expr.operands) {
      Write(operand, *proto.add_operands());
    }
    return;
  }
  const Polynomial sum(Dim::FromExpr(&expr));
  for (const Polynomial::Term& term : sum.terms) {
    Write(Dim::FromExpr(term.monomial), *proto.add_operands());
    proto.add_coefficients(term.coefficient);
  }
  if (sum.constant == 0) return;
  proto.add_operands()->set_size(sum.constant);
  proto.add_coefficients(1);
}

void Encoder::Write(const Shape& shape, stored::Shape& proto) {
  CheckShape(shape);
  proto.set_unknown_rank(!shape.has_rank());
  for (const Dim dim : shape.dims()) Write(dim, *proto.add_dims());
}

void Encoder::Write(const ValueType& type, stored::Type& proto) {
  proto.set_form(Enum(kForms, type.form));
  proto.set_element(Enum(kElements, type.dtype));
  if (type.shape.has_rank()) Write(type.shape, *proto.mutable_shape());
  if (!type.length.is_unknown()) Write(type.length, *proto.mutable_length());
  if (type.items == nullptr) return;
  proto.set_lists_items(true);
  for (const Shape& item : *type.items) Write(item, *proto.add_items());
}

void Encoder::Write(const Tensor& tensor, stored::Tensor& proto) {
  proto.set_element(Enum(kElements, tensor.dtype()));
  proto.mutable_dims()->Add(tensor.dims().begin(), tensor.dims().end());
  if (tensor.num_elements() == 0) return;
  const absl::string_view raw(tensor.data<char>(), tensor.num_bytes());
  if (tensor.dtype() == DT_STRING) {
    for (const std::string& text : tensor.elements<std::string>()) {
      proto.add_strings(text);
    }
  } else if (packer_.is_text()) {
    WriteAsText(tensor, proto);
  } else if (raw.size() < kMinPlacedBytes) {
    proto.set_raw(raw.data(), raw.size());
  } else if (const auto offset = packer_.AddElements(raw);
             Check(offset.status())) {
    proto.set_offset(*offset);
  }
}

void Encoder::WriteAsText(const Tensor& tensor, stored::Tensor& proto) {
  bytes_as_text_ += tensor.num_bytes();
  if (bytes_as_text_ > kMaxBytesAsText) {
    Check(absl::ResourceExhaustedError(
        absl::StrCat("a text file holds at most ", kMaxBytesAsText >> 20,
                     " MiB of weights; write a binary file")));
  } else if (tensor.dtype() == DT_INT64) {
    const auto ints = tensor.elements<int64_t>();
    proto.mutable_ints()->Add(ints.begin(), ints.end());
  } else if (tensor.dtype() == DT_FLOAT &&
             SurviveText(tensor.elements<float>())) {
    const auto floats = tensor.elements<float>();
    proto.mutable_floats()->Add(floats.begin(), floats.end());
  } else {
    proto.set_raw(tensor.data<char>(), tensor.num_bytes());
  }
}

void Encoder::Write(const NamedAttrs& group, stored::AttrValue::Group& proto) {
  proto.set_name(group.name);
  ++group_depth_;
  Write(group.attrs, *proto.mutable_attrs());
  --group_depth_;
}

void Encoder::Write(const AttrValue& value, stored::AttrValue& proto) {
  proto.set_kind(Enum(kAttrKinds, value.kind()));
  switch (value.kind()) {
    case AttrKind::kNone:
      return;
    case AttrKind::kInt:
    case AttrKind::kBool:
      return proto.add_ints(value.AsInt());
    case AttrKind::kFloat:
      return WriteFloats({value.AsFloat()}, proto);
    case AttrKind::kString:
    case AttrKind::kReference:
      return proto.add_strings(value.AsString());
    case AttrKind::kBytes:
      proto.add_strings()->assign(value.AsBytes().begin(),
                                  value.AsBytes().end());
      return;
    case AttrKind::kType:
      return proto.add_elements(Enum(kElements, value.AsType()));
    case AttrKind::kTensor:
      return Write(value.AsTensor(), *proto.add_tensors());
    case AttrKind::kNamedAttrs:
      return Write(value.AsNamedAttrs(), *proto.add_groups());
    case AttrKind::kValueType:
      return Write(value.AsValueType(), *proto.add_types());
    case AttrKind::kListInt:
      for (const int64_t item : value.AsListInt()) proto.add_ints(item);
      return;
    case AttrKind::kListBool:
      for (const bool item : value.AsListBool()) proto.add_ints(item ? 1 : 0);
      return;
    case AttrKind::kListFloat:
      return WriteFloats(value.AsListFloat(), proto);
    case AttrKind::kListString:
      for (const auto& item : value.AsListString()) proto.add_strings(item);
      return;
    case AttrKind::kListType:
      for (const DataType item : value.AsListType()) {
        proto.add_elements(Enum(kElements, item));
      }
      return;
    case AttrKind::kListTensor:
      for (const Tensor& item : value.AsListTensor()) {
        Write(item, *proto.add_tensors());
      }
      return;
    case AttrKind::kListListInt:
      for (const auto& row : value.AsListListInt()) {
        proto.add_rows()->mutable_ints()->Add(row.begin(), row.end());
      }
      return;
    case AttrKind::kListNamedAttrs:
      for (const NamedAttrs& item : value.AsListNamedAttrs()) {
        Write(item, *proto.add_groups());
      }
      return;
  }
}

void Encoder::Write(absl::Span<const Attribute> attrs,
                    Repeated<stored::Attribute>& protos) {
  if (!CheckAttributes(attrs.size(), group_depth_)) return;
  for (const Attribute& attr : attrs) {
    stored::Attribute& proto = *protos.Add();
    proto.set_name(attr.name);
    Within("attribute", attr.name,
           [&] { Write(attr.value, *proto.mutable_value()); });
  }
}

absl::Status Encoder::Finish(stored::Contents& contents) {
  // By age, which puts operands first and keeps the order of terms.
  std::vector<const DimExpr*> exprs;
  for (const auto& [expr, id] : dim_ids_) exprs.push_back(expr);
  std::sort(exprs.begin(), exprs.end(),
            [](const DimExpr* a, const DimExpr* b) { return a->id < b->id; });
  for (const DimExpr* expr : exprs) {
    stored::NamedDim& proto = *contents.add_dims();
    proto.set_id(IdOf(*expr));
    if (expr->kind == DimExpr::Kind::kSymbol) {
      WriteSymbol(*expr, proto.id(), *proto.mutable_symbol());
    } else {
      WriteFormula(*expr, *proto.mutable_formula());
    }
  }
  return ok() ? packer_.Finish(contents) : status();
}

}  // namespace opforge::native_format
