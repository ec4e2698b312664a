#include "parser/onnx/types.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "graph/dims/dim_formula.h"
#include "graph/status.h"
#include "parser/protobuf/wire.h"

namespace opforge::onnx_format {
namespace {

constexpr std::array kTypesByNumber = {DT_UNDEFINED,
                                       DT_FLOAT,
                                       DT_UINT8,
                                       DT_INT8,
                                       DT_UINT16,
                                       DT_INT16,
                                       DT_INT32,
                                       DT_INT64,
                                       DT_STRING,
                                       DT_BOOL,
                                       DT_FLOAT16,
                                       DT_DOUBLE,
                                       DT_UINT32,
                                       DT_UINT64,
                                       DT_COMPLEX64,
                                       DT_COMPLEX128,
                                       DT_BF16,
                                       DT_FLOAT8_E4M3FN,
                                       DT_FLOAT8_E4M3FNUZ,
                                       DT_FLOAT8_E5M2,
                                       DT_FLOAT8_E5M2FNUZ,
                                       DT_UINT4,
                                       DT_INT4,
                                       DT_FLOAT4_E2M1,
                                       DT_FLOAT8_E8M0,
                                       DT_UINT2,
                                       DT_INT2,
                                       DT_FLOAT6_E2M3,
                                       DT_FLOAT6_E3M2};

// The wrappers of each Form, from the outside in: Sequence, Optional, and maps
// with Text or Integer keys.
constexpr std::array<absl::string_view, kNumForms - 1> kWrappersByForm = {
    "", "S", "O", "OS", "T", "I", "ST", "SI"};

char MapWrapper(int key_type) {
  const std::optional<DataType> key = TypeFromNumber(key_type);
  if (key == DT_STRING) return 'T';
  return key == DT_INT64 ? 'I' : '?';
}

// Also lists the wrappers that it passed.
TensorTypeProto* Unwrap(TypeProto* proto, std::string& wrappers) {
  while (true) {
    switch (proto->value_case()) {
      case TypeProto::kTensorType:
        return proto->mutable_tensor_type();
      case TypeProto::kSparseTensorType:
        wrappers += '?';
        return proto->mutable_sparse_tensor_type();
      case TypeProto::kSequenceType:
        wrappers += 'S';
        proto = proto->mutable_sequence_type()->mutable_elem_type();
        break;
      case TypeProto::kOptionalType:
        wrappers += 'O';
        proto = proto->mutable_optional_type()->mutable_elem_type();
        break;
      case TypeProto::kMapType:
        wrappers += MapWrapper(proto->map_type().key_type());
        proto = proto->mutable_map_type()->mutable_value_type();
        break;
      default:
        return nullptr;
    }
  }
}

TensorTypeProto& Wrap(Form form, TypeProto* proto) {
  for (const char wrapper : kWrappersByForm[static_cast<int>(form)]) {
    if (wrapper == 'S') {
      proto = proto->mutable_sequence_type()->mutable_elem_type();
    } else if (wrapper == 'O') {
      proto = proto->mutable_optional_type()->mutable_elem_type();
    } else {
      proto->mutable_map_type()->set_key_type(
          *NumberOfType(wrapper == 'T' ? DT_STRING : DT_INT64));
      proto = proto->mutable_map_type()->mutable_value_type();
    }
  }
  return *proto->mutable_tensor_type();
}

// The names in `text`, if it is an expression over them.
std::vector<absl::string_view> NamesInDim(absl::string_view text) {
  std::vector<absl::string_view> names;
  const auto note = [&](absl::string_view, absl::string_view name) {
    names.push_back(name);
    return absl::StatusOr<int>(0);
  };
  if (!DimFormula::Consume(text, note).ok() ||
      !absl::StripLeadingAsciiWhitespace(text).empty()) {
    names.clear();
  }
  return names;
}

}  // namespace

std::optional<DataType> TypeFromNumber(int64_t number) {
  if (static_cast<uint64_t>(number) >= kTypesByNumber.size()) return {};
  return kTypesByNumber[number];
}

absl::StatusOr<int> NumberOfType(DataType type) {
  const auto* found =
      std::find(kTypesByNumber.begin(), kTypesByNumber.end(), type);
  if (found == kTypesByNumber.end()) {
    return absl::UnimplementedError(
        absl::StrCat("ONNX has no element type ", DataTypeName(type)));
  }
  return static_cast<int>(found - kTypesByNumber.begin());
}

absl::Status UnknownTypeNumber(int64_t number) {
  return Invalid("element type ", number, " is not supported; ONNX's are 1 (",
                 DataTypeName(kTypesByNumber[1]), ") to ",
                 kTypesByNumber.size() - 1, " (",
                 DataTypeName(kTypesByNumber.back()), ")");
}

TensorTypeProto* InnerTensor(TypeProto& proto) {
  std::string wrappers;
  return Unwrap(&proto, wrappers);
}

absl::Status TypeReader::NoteInputSymbols(absl::string_view type) {
  OPFORGE_RETURN_IF_ERROR(wire::Parse(type, *scratch_));
  const TensorTypeProto* tensor = InnerTensor(*scratch_);
  if (tensor == nullptr) return absl::OkStatus();
  for (const DimProto& dim : tensor->shape().dim()) {
    input_symbols_.insert(dim.dim_param());
    if (IsDimIdentifier(dim.dim_param())) dims_.Symbol(dim.dim_param());
  }
  return absl::OkStatus();
}

absl::StatusOr<ValueType> TypeReader::Read(absl::string_view type) {
  if (const auto found = seen_.find(type); found != seen_.end()) {
    return found->second;
  }
  OPFORGE_RETURN_IF_ERROR(wire::Parse(type, *scratch_));
  OPFORGE_ASSIGN_OR_RETURN(ValueType result, Convert(*scratch_));
  return seen_[type] = std::move(result);
}

absl::StatusOr<ValueType> TypeReader::Convert(TypeProto& proto) {
  ValueType type;
  std::string wrappers;
  const TensorTypeProto* tensor = Unwrap(&proto, wrappers);
  if (tensor == nullptr) return type;
  type.form = static_cast<Form>(
      std::find(kWrappersByForm.begin(), kWrappersByForm.end(), wrappers) -
      kWrappersByForm.begin());
  const std::optional<DataType> dtype = TypeFromNumber(tensor->elem_type());
  if (!dtype && !allow_unknown_elements_) {
    return UnknownTypeNumber(tensor->elem_type());
  }
  type.dtype = dtype.value_or(DT_UNDEFINED);
  if (!tensor->has_shape()) return type;
  const int rank = tensor->shape().dim_size();
  if (rank > kMaxRank) {
    return absl::ResourceExhaustedError(
        absl::StrCat("rank ", rank, " is above the limit of ", kMaxRank));
  }
  type.shape = Shape::OfRank(rank);
  for (int axis = 0; axis < rank; ++axis) {
    OPFORGE_ASSIGN_OR_RETURN(type.shape[axis],
                             ConvertDim(tensor->shape().dim(axis)));
  }
  return type;
}

absl::StatusOr<Dim> TypeReader::ConvertDim(const DimProto& proto) {
  if (!proto.has_dim_value()) return ConvertParam(proto.dim_param());
  if (proto.dim_value() == -1) return Dim::Unknown();
  if (proto.dim_value() < 0) {
    return Invalid("dim ", proto.dim_value(),
                   " is negative; only -1 stands for an unknown size");
  }
  return Dim(proto.dim_value());
}

Dim TypeReader::ConvertParam(const std::string& text) {
  // Converters write these for every unknown size, equal or not.
  if (text.empty() || text == "?" || text == "-1" || text == "None") {
    return Dim::Unknown();
  }
  if (const Dim known = dims_.FindSymbol(text); known.is_symbolic()) {
    return known;
  }
  // Exporters write "past + 1" on an axis that callers feed with other sizes.
  if (input_symbols_.contains(text)) return dims_.Symbol(text);
  const std::vector<absl::string_view> names = NamesInDim(text);
  const auto is_input_symbol = [this](absl::string_view name) {
    return input_symbols_.contains(name);
  };
  if (!names.empty() &&
      std::all_of(names.begin(), names.end(), is_input_symbol)) {
    const absl::StatusOr<Dim> dim = ParseDim(text, dims_);
    if (dim.ok() && !dim->is_unknown() && BoundsOf(*dim).upper >= 0) {
      return *dim;
    }
  }
  return dims_.Symbol(text);
}

void SetDim(Dim dim, DimProto& proto) {
  if (dim.is_constant()) proto.set_dim_value(dim.value());
  if (dim.is_symbolic()) proto.set_dim_param(dim.ToString());
}

void ClearWhatIsUnknown(const Shape& shape, TypeProto& proto) {
  TensorTypeProto* tensor = InnerTensor(proto);
  if (tensor == nullptr) return;
  if (!shape.has_rank()) tensor->clear_shape();
  if (tensor->shape().dim_size() != shape.rank()) return;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis].is_unknown()) {
      tensor->mutable_shape()->mutable_dim(axis)->clear_value();
    }
  }
}

absl::Status MergeType(const ValueType& type, TypeProto& proto) {
  if (!type.has_dtype() || type.form == Form::kOther) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const int number, NumberOfType(type.dtype));
  TensorTypeProto& tensor = Wrap(type.form, &proto);
  tensor.set_elem_type(number);
  if (!type.shape.has_rank()) return absl::OkStatus();
  ShapeProto& shape = *tensor.mutable_shape();
  if (shape.dim_size() != type.shape.rank()) shape.clear_dim();
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    SetDim(type.shape[axis], axis < shape.dim_size() ? *shape.mutable_dim(axis)
                                                     : *shape.add_dim());
  }
  return absl::OkStatus();
}

}  // namespace opforge::onnx_format
