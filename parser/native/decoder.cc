#include "parser/native/decoder.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "graph/dims/dim_table.h"
#include "graph/evaluation/reasoner.h"
#include "parser/tensors/elements.h"

namespace opforge::native_format {
namespace {

template <typename T>
absl::string_view BytesOf(const google::protobuf::RepeatedField<T>& items) {
  return {reinterpret_cast<const char*>(items.data()),
          items.size() * sizeof(T)};
}

Sizes SizesOf(const stored::Tensor& proto) {
  return {proto.dims().begin(), proto.dims().end()};
}

absl::Status CheckLength(const stored::Tensor& proto, DataType dtype,
                         uint64_t wanted, uint64_t found, const char* unit) {
  if (wanted == found) return absl::OkStatus();
  return Invalid("its data has the wrong length: ", DataTypeName(dtype),
                 SizesToString(SizesOf(proto)), " takes ", wanted, " ", unit,
                 ", but ", found, " are stored");
}

absl::StatusOr<Tensor> CopyElements(DataType dtype, const Sizes& dims,
                                    absl::string_view raw) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor,
                           Tensor::Copy(dtype, dims, raw.data(), raw.size()));
  NormalizeBools(tensor);
  return tensor;
}

absl::StatusOr<Tensor> ReadStrings(const stored::Tensor& proto) {
  OPFORGE_ASSIGN_OR_RETURN(const int64_t count, CountElements(SizesOf(proto)));
  OPFORGE_RETURN_IF_ERROR(
      CheckLength(proto, DT_STRING, count, proto.strings_size(), "strings"));
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor,
                           Tensor::Allocate(DT_STRING, SizesOf(proto)));
  std::copy(proto.strings().begin(), proto.strings().end(),
            tensor.mutable_data<std::string>());
  return tensor;
}

std::vector<float> ReadFloats(const stored::AttrValue& proto) {
  std::vector<float> values(proto.floats().begin(), proto.floats().end());
  for (const uint32_t bits : proto.float_bits()) {
    values.push_back(std::bit_cast<float>(bits));
  }
  return values;
}

int CountItems(const stored::AttrValue& proto) {
  return proto.ints_size() + proto.floats_size() + proto.float_bits_size() +
         proto.strings_size() + proto.elements_size() + proto.tensors_size() +
         proto.groups_size() + proto.rows_size() + proto.types_size();
}

}  // namespace

template <typename Items>
auto Decoder::ReadAll(const Items& protos) {
  std::vector<decltype(Read(protos[0]))> items;
  for (const auto& proto : protos) items.push_back(Read(proto));
  return items;
}

template <typename Items>
typename Items::value_type Decoder::Only(const Items& items) {
  if (items.size() == 1) return items[0];
  Fail("its kind takes one item, but it has ", items.size());
  return {};
}

Dim Decoder::ReadSymbol(const stored::NamedDim& proto, DimTable& table) {
  const stored::Symbol& symbol = proto.symbol();
  const Interval nature = {
      symbol.least(), symbol.has_most() ? symbol.most() : Interval::kNoUpper};
  if (nature.lower > nature.upper) Fail("its least size is above its most");
  if (symbol.loop_depth() < 0) Fail("its loop depth is negative");
  const std::string& name = symbol.has_name() ? symbol.name() : proto.id();
  if (!symbol.retired() && table.FindSymbol(name).is_symbolic()) {
    Fail("duplicate name: another symbol is '", name, "' too");
  }
  if (!ok()) return Dim::Unknown();
  return table.RestoreSymbol({.name = name,
                              .nature = nature,
                              .loop_depth = symbol.loop_depth(),
                              .invented = symbol.invented(),
                              .retired = symbol.retired()});
}

// By arithmetic, which makes any formula canonical.
Dim Decoder::ReadFormula(const stored::Formula& proto) {
  DimExpr expr;
  expr.kind = Enum(kFormulas, proto.kind());
  const bool is_sum = expr.kind == DimExpr::Kind::kSum;
  if (proto.operands().empty()) Fail("it has no operands");
  if (proto.coefficients_size() != (is_sum ? proto.operands_size() : 0)) {
    Fail("a sum has a coefficient for each operand, and nothing else has any");
  }
  CheckLimit("the number of operands", proto.operands_size(),
             DimTable::kMaxExprSize);
  if (!ok()) return Dim::Unknown();
  if (is_sum) expr.operands.push_back(0);
  for (int i = 0; i < proto.operands_size(); ++i) {
    if (is_sum) expr.operands.push_back(proto.coefficients(i));
    expr.operands.push_back(Read(proto.operands(i)));
  }
  const Dim dim = Rebuild(expr, [](Dim operand) { return operand; });
  if (dim == Dim::Overflow()) Fail("it overflows");
  return dim;
}

void Decoder::DefineDims(const Repeated<stored::NamedDim>& protos,
                         DimTable& table) {
  for (const stored::NamedDim& proto : protos) {
    Within("dim", proto.id(), [&] {
      const Dim dim = proto.has_symbol() ? ReadSymbol(proto, table)
                                         : ReadFormula(proto.formula());
      if (!dims_.try_emplace(proto.id(), dim).second) {
        Fail("duplicate name: it is defined twice");
      }
    });
  }
}

Dim Decoder::Read(const stored::Dim& proto) {
  if (proto.value_case() == stored::Dim::kSize) return proto.size();
  if (proto.value_case() != stored::Dim::kId) return Dim::Unknown();
  const auto found = dims_.find(proto.id());
  if (found != dims_.end()) return found->second;
  Fail("dim '", proto.id(), "' is not defined before it is used");
  return Dim::Unknown();
}

Shape Decoder::Read(const stored::Shape& proto) {
  if (proto.unknown_rank()) return {};
  Shape shape = Shape::Scalar();
  for (const stored::Dim& dim : proto.dims()) shape.dims().push_back(Read(dim));
  CheckShape(shape);
  return shape;
}

ValueType Decoder::Read(const stored::Type& proto) {
  ValueType type;
  type.form = Enum(kForms, proto.form());
  type.dtype = Enum(kElements, proto.element());
  if (proto.has_shape()) type.shape = Read(proto.shape());
  type.length = Read(proto.length());
  if (proto.lists_items()) {
    type.items = std::make_shared<std::vector<Shape>>(ReadAll(proto.items()));
    if (type.length.is_constant() && type.length != proto.items_size()) {
      Fail("its length is ", type.length.value(), ", but it lists ",
           proto.items_size(), " items");
    }
  }
  return type;
}

absl::StatusOr<absl::string_view> Decoder::FindElements(
    const stored::Tensor& proto, DataType dtype) {
  OPFORGE_ASSIGN_OR_RETURN(const uint64_t count, CountElements(SizesOf(proto)));
  const uint64_t size = (count * ElementBits(dtype) + 7) / 8;
  if (!proto.has_offset()) {
    absl::string_view raw = proto.raw();
    if (raw.empty() && dtype == DT_INT64) raw = BytesOf(proto.ints());
    if (raw.empty() && dtype == DT_FLOAT) raw = BytesOf(proto.floats());
    OPFORGE_RETURN_IF_ERROR(
        CheckLength(proto, dtype, size, raw.size(), "bytes"));
    return raw;
  }
  if (proto.offset() > data_.size() || size > data_.size() - proto.offset()) {
    return absl::DataLossError("its elements lie outside the file");
  }
  if (size > unclaimed_bytes_) {
    return absl::DataLossError("its elements overlap those of other tensors");
  }
  unclaimed_bytes_ -= size;
  return data_.substr(proto.offset(), size);
}

absl::StatusOr<Tensor> Decoder::ReadTensor(const stored::Tensor& proto) {
  const DataType dtype = Enum(kElements, proto.element());
  if (dtype == DT_STRING) return ReadStrings(proto);
  OPFORGE_ASSIGN_OR_RETURN(const absl::string_view raw,
                           FindElements(proto, dtype));
  return CopyElements(dtype, SizesOf(proto), raw);
}

Tensor Decoder::Read(const stored::Tensor& proto) {
  if (proto.ByteSizeLong() == 0) return {};
  absl::StatusOr<Tensor> tensor = ReadTensor(proto);
  return Check(tensor.status()) ? *std::move(tensor) : Tensor();
}

void Decoder::ReadConstant(const stored::Tensor& proto, bool in_place,
                           Value& value) {
  const DataType dtype = Enum(kElements, proto.element());
  const Sizes dims = SizesOf(proto);
  if (in_place && proto.has_offset() && dtype != DT_STRING &&
      CountElements(dims).value_or(0) > kMaxTrackedElements) {
    const absl::StatusOr<absl::string_view> raw = FindElements(proto, dtype);
    if (!Check(raw.status())) return;
    value.SetConstant({dtype, Shape::OfSizes(dims)}, [dtype, dims, raw] {
      return CopyElements(dtype, dims, *raw);
    });
  } else if (auto tensor = ReadTensor(proto); Check(tensor.status())) {
    value.SetConstant(*std::move(tensor));
  }
}

NamedAttrs Decoder::Read(const stored::AttrValue::Group& proto) {
  ++group_depth_;
  NamedAttrs group = {proto.name(), Read(proto.attrs())};
  --group_depth_;
  return group;
}

AttrValue Decoder::Read(const stored::AttrValue& proto) {
  // All items must be in the one field that the kind reads.
  const auto all = [&](const auto& items) -> const auto& {
    if (static_cast<int>(items.size()) != CountItems(proto)) {
      Fail("it has items that its kind does not take");
    }
    return items;
  };
  const auto types = [&] {
    std::vector<DataType> items;
    for (const int item : all(proto.elements())) {
      items.push_back(Enum(kElements, item));
    }
    return items;
  };
  switch (Enum(kAttrKinds, proto.kind())) {
    case AttrKind::kNone:
      if (CountItems(proto) > 0) Fail("it has items but no kind");
      break;
    case AttrKind::kInt:
      return AttrValue::OfInt(Only(all(proto.ints())));
    case AttrKind::kBool:
      return AttrValue::OfBool(Only(all(proto.ints())) != 0);
    case AttrKind::kFloat:
      return AttrValue::OfFloat(Only(all(ReadFloats(proto))));
    case AttrKind::kString:
      return AttrValue::OfString(Only(all(proto.strings())));
    case AttrKind::kReference:
      return AttrValue::OfReference(Only(all(proto.strings())));
    case AttrKind::kBytes: {
      const std::string bytes = Only(all(proto.strings()));
      return AttrValue::OfBytes(
          std::vector<uint8_t>(bytes.begin(), bytes.end()));
    }
    case AttrKind::kType:
      return AttrValue::OfType(Only(types()));
    case AttrKind::kTensor:
      return AttrValue::OfTensor(Only(ReadAll(all(proto.tensors()))));
    case AttrKind::kNamedAttrs:
      return AttrValue::OfNamedAttrs(Only(ReadAll(all(proto.groups()))));
    case AttrKind::kValueType:
      return AttrValue::OfValueType(Only(ReadAll(all(proto.types()))));
    case AttrKind::kListInt:
      return AttrValue::OfListInt(all(proto.ints()));
    case AttrKind::kListBool:
      return AttrValue::OfListBool(
          std::vector<bool>(all(proto.ints()).begin(), proto.ints().end()));
    case AttrKind::kListFloat:
      return AttrValue::OfListFloat(all(ReadFloats(proto)));
    case AttrKind::kListString:
      return AttrValue::OfListString(std::vector<std::string>(
          all(proto.strings()).begin(), proto.strings().end()));
    case AttrKind::kListType:
      return AttrValue::OfListType(types());
    case AttrKind::kListTensor:
      return AttrValue::OfListTensor(ReadAll(all(proto.tensors())));
    case AttrKind::kListNamedAttrs:
      return AttrValue::OfListNamedAttrs(ReadAll(all(proto.groups())));
    case AttrKind::kListListInt: {
      std::vector<std::vector<int64_t>> rows;
      for (const stored::AttrValue::Row& row : all(proto.rows())) {
        rows.emplace_back(row.ints().begin(), row.ints().end());
      }
      return AttrValue::OfListListInt(rows);
    }
  }
  return {};
}

std::vector<Attribute> Decoder::Read(
    const Repeated<stored::Attribute>& protos) {
  std::vector<Attribute> attrs;
  if (!CheckAttributes(protos.size(), group_depth_)) return attrs;
  for (const stored::Attribute& proto : protos) {
    Within("attribute", proto.name(), [&] {
      attrs.push_back({proto.name(), Read(proto.value())});
    });
  }
  return attrs;
}

}  // namespace opforge::native_format
