#include "parser/onnx/tensors.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/numbers.h"
#include "graph/status.h"
#include "parser/onnx/schema.pb.h"
#include "parser/onnx/types.h"
#include "parser/protobuf/wire.h"
#include "parser/tensors/elements.h"

namespace opforge::onnx_format {
namespace {

uint64_t PayloadBytes(const StoredTensor& tensor) {
  return (static_cast<uint64_t>(tensor.num_elements) *
              ElementBits(tensor.dtype) +
          7) /
         8;
}

// The typed field that holds a type, and the bytes that each entry gives.
struct TypedField {
  int number;
  int entry_bytes;
};

TypedField TypedFieldOf(DataType dtype) {
  switch (dtype) {
    case DT_FLOAT:
    case DT_COMPLEX64:
      return {TensorProto::kFloatDataFieldNumber, 4};
    case DT_DOUBLE:
    case DT_COMPLEX128:
      return {TensorProto::kDoubleDataFieldNumber, 8};
    case DT_STRING:
      return {TensorProto::kStringDataFieldNumber, ElementBytes(dtype)};
    case DT_INT64:
      return {TensorProto::kInt64DataFieldNumber, 8};
    case DT_UINT32:
    case DT_UINT64:
      return {TensorProto::kUint64DataFieldNumber, ElementBytes(dtype)};
    default:  // An entry holds a whole byte of a packed type.
      return {TensorProto::kInt32DataFieldNumber,
              std::max(1, ElementBytes(dtype))};
  }
}

// Other packed types put a whole byte of elements in each entry.
bool HasEntryForEachElement(DataType dtype) { return ElementBits(dtype) == 6; }

absl::Status WrongLength(const StoredTensor& tensor, uint64_t wanted,
                         uint64_t found, const char* unit) {
  return Invalid("its data has the wrong length: ", tensor.type().ToString(),
                 " takes ", wanted, " ", unit, ", but ", found, " are stored");
}

// Only packed varints have to be read to be counted. Large runs of them are
// left until the tensor is loaded.
absl::Status CheckTypedLength(const StoredTensor& tensor, bool thorough) {
  const TypedField typed = TypedFieldOf(tensor.dtype);
  const bool is_fixed = typed.number == TensorProto::kFloatDataFieldNumber ||
                        typed.number == TensorProto::kDoubleDataFieldNumber;
  uint64_t found = 0;
  for (wire::FieldReader field(tensor.message); field.Next();) {
    if (field.number() != typed.number) continue;
    if (!field.has_bytes() || tensor.dtype == DT_STRING) {
      ++found;
    } else if (const absl::string_view run = field.bytes(); is_fixed) {
      found += run.size() / typed.entry_bytes;
    } else if (thorough || run.size() < (1 << 16)) {
      found += std::count_if(run.begin(), run.end(),
                             [](char byte) { return (byte & 0x80) == 0; });
    } else {
      return absl::OkStatus();
    }
  }
  const uint64_t wanted = HasEntryForEachElement(tensor.dtype)
                              ? tensor.num_elements
                              : PayloadBytes(tensor) / typed.entry_bytes;
  return found == wanted ? absl::OkStatus()
                         : WrongLength(tensor, wanted, found, "values");
}

absl::StatusOr<ExternalRange> FindExternal(const StoredTensor& tensor,
                                           ExternalFiles& files) {
  std::string location;
  uint64_t offset = 0;
  uint64_t length = PayloadBytes(tensor);
  EntryProto entry;
  for (wire::FieldReader field(tensor.message); field.Next();) {
    if (field.tag() != wire::BytesTag(TensorProto::kExternalDataFieldNumber)) {
      continue;
    }
    OPFORGE_RETURN_IF_ERROR(wire::Parse(field.bytes(), entry));
    if (entry.key() == "location") location = entry.value();
    if ((entry.key() == "offset" &&
         !absl::SimpleAtoi(entry.value(), &offset)) ||
        (entry.key() == "length" &&
         !absl::SimpleAtoi(entry.value(), &length))) {
      return Invalid("the ", entry.key(), " of its external data is '",
                     entry.value(), "', which is no number of bytes");
    }
  }
  if (location.empty()) return Invalid("its external data has no location");
  if (length != PayloadBytes(tensor)) {
    return WrongLength(tensor, PayloadBytes(tensor), length, "bytes");
  }
  return files.Find(location, offset, length);
}

absl::Status CheckPayload(StoredTensor& tensor, bool is_external,
                          ExternalFiles& files) {
  if (tensor.raw && tensor.raw->empty()) tensor.raw.reset();
  if (!is_external && !tensor.raw) return CheckTypedLength(tensor, false);
  if (tensor.dtype == DT_STRING) {
    return Invalid("strings cannot be stored as raw or external data");
  }
  if (is_external) {
    OPFORGE_ASSIGN_OR_RETURN(tensor.external, FindExternal(tensor, files));
  } else if (tensor.raw->size() != PayloadBytes(tensor)) {
    return WrongLength(tensor, PayloadBytes(tensor), tensor.raw->size(),
                       "bytes");
  }
  return absl::OkStatus();
}

// Keeps the low bytes of each entry.
template <typename Entries>
void CopyEntries(const Entries& entries, int entry_bytes, Tensor& tensor) {
  std::byte* out = tensor.mutable_data();
  const size_t count =
      std::min<size_t>(entries.size(), tensor.num_bytes() / entry_bytes);
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(out + i * entry_bytes, entries.data() + i, entry_bytes);
  }
}

absl::Status PackEntries(absl::Span<const int32_t> entries, Tensor& tensor) {
  if (std::ssize(entries) != tensor.num_elements()) return wire::Damaged();
  std::fill_n(tensor.mutable_data(), tensor.num_bytes(), std::byte{0});
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    SetPackedElement(tensor, i, static_cast<uint8_t>(entries[i]));
  }
  return absl::OkStatus();
}

absl::Status LoadTyped(const StoredTensor& stored, Tensor& tensor) {
  TensorProto proto;
  OPFORGE_RETURN_IF_ERROR(wire::Parse(stored.message, proto));
  const TypedField typed = TypedFieldOf(stored.dtype);
  const auto copy = [&](const auto& entries) {
    // Entries of the wrong wire type were counted, but not parsed.
    if (entries.size() * uint64_t(typed.entry_bytes) != tensor.num_bytes()) {
      return wire::Damaged();
    }
    CopyEntries(entries, typed.entry_bytes, tensor);
    return absl::OkStatus();
  };
  switch (typed.number) {
    case TensorProto::kFloatDataFieldNumber:
      return copy(proto.float_data());
    case TensorProto::kDoubleDataFieldNumber:
      return copy(proto.double_data());
    case TensorProto::kInt32DataFieldNumber:
      return HasEntryForEachElement(stored.dtype)
                 ? PackEntries(proto.int32_data(), tensor)
                 : copy(proto.int32_data());
    case TensorProto::kInt64DataFieldNumber:
      return copy(proto.int64_data());
    case TensorProto::kUint64DataFieldNumber:
      return copy(proto.uint64_data());
    default:
      std::move(proto.mutable_string_data()->begin(),
                proto.mutable_string_data()->end(),
                tensor.mutable_data<std::string>());
      return absl::OkStatus();
  }
}

// The flat position of the `row`th stored value.
absl::StatusOr<int64_t> SparsePosition(const StoredTensor& sparse,
                                       const Tensor& indices, int64_t row) {
  const absl::Span<const int64_t> limits =
      indices.rank() == 1 ? absl::MakeConstSpan(&sparse.num_elements, 1)
                          : sparse.dims;
  int64_t position = 0;
  int64_t next = row * static_cast<int64_t>(limits.size());
  for (const int64_t limit : limits) {
    const int64_t index = indices.IntAt(next++);
    if (index < 0 || index >= limit) {
      return Invalid("sparse index ", index, " of value ", row,
                     " is out of range for shape ", SizesToString(sparse.dims));
    }
    position = position * limit + index;
  }
  return position;
}

void CopyElement(const Tensor& from, int64_t source, Tensor& to,
                 int64_t target) {
  const int bits = ElementBits(to.dtype());
  if (to.dtype() == DT_STRING) {
    to.mutable_data<std::string>()[target] = from.data<std::string>()[source];
  } else if (bits >= 8) {
    std::memcpy(to.mutable_data() + target * (bits / 8),
                from.data() + source * (bits / 8), bits / 8);
  } else {
    SetPackedElement(to, target, PackedElement(from, source));
  }
}

absl::StatusOr<Tensor> Densify(const StoredTensor& sparse) {
  OPFORGE_RETURN_IF_ERROR(
      CheckExpansion(sparse.type(), sparse.num_elements, kMaxExpandedBytes));
  OPFORGE_ASSIGN_OR_RETURN(const Tensor values, sparse.parts[0].Load());
  OPFORGE_ASSIGN_OR_RETURN(Tensor dense,
                           Tensor::Allocate(sparse.dtype, sparse.dims));
  if (sparse.dtype != DT_STRING) {
    std::fill_n(dense.mutable_data(), dense.num_bytes(), std::byte{0});
  }
  if (values.num_elements() == 0) return dense;
  OPFORGE_ASSIGN_OR_RETURN(const Tensor indices, sparse.parts[1].Load());
  for (int64_t row = 0; row < values.num_elements(); ++row) {
    OPFORGE_ASSIGN_OR_RETURN(const int64_t position,
                             SparsePosition(sparse, indices, row));
    CopyElement(values, row, dense, position);
  }
  return dense;
}

absl::Status CheckSparseParts(const StoredTensor& sparse) {
  const int64_t count = sparse.parts[0].num_elements;
  if (count == 0) return absl::OkStatus();
  if (sparse.parts.size() < 2) return Invalid("it has values but no indices");
  const StoredTensor& indices = sparse.parts[1];
  const auto rank = static_cast<int64_t>(sparse.dims.size());
  if (IsInteger(indices.dtype) &&
      (indices.dims == Sizes{count} || indices.dims == Sizes{count, rank})) {
    return absl::OkStatus();
  }
  return Invalid("its sparse indices are ", indices.type().ToString(),
                 ", but must be integers of shape [", count, "] or [", count,
                 ", ", rank, "]");
}

absl::Status NameTensor(const StoredTensor& tensor,
                        const absl::Status& status) {
  if (tensor.name.empty()) return status;
  return WithContext(absl::StrCat("tensor '", tensor.name, "'"), status);
}

absl::Status ReadDense(ExternalFiles& files, StoredTensor& tensor) {
  int64_t type_number = 0;
  bool is_external = false;
  wire::FieldReader field(tensor.message);
  while (field.Next()) {
    switch (field.tag()) {
      case wire::VarintTag(TensorProto::kDimsFieldNumber):
        tensor.dims.push_back(field.integer());
        break;
      case wire::BytesTag(TensorProto::kDimsFieldNumber): {
        std::vector<int64_t> packed;
        OPFORGE_RETURN_IF_ERROR(field.AppendTo(packed));
        tensor.dims.insert(tensor.dims.end(), packed.begin(), packed.end());
        break;
      }
      case wire::VarintTag(TensorProto::kDataTypeFieldNumber):
        type_number = field.integer();
        break;
      case wire::BytesTag(TensorProto::kNameFieldNumber):
        tensor.name = field.bytes();
        break;
      case wire::BytesTag(TensorProto::kRawDataFieldNumber):
        tensor.raw = field.bytes();
        break;
      case wire::VarintTag(TensorProto::kDataLocationFieldNumber):
        is_external = field.integer() == TensorProto::EXTERNAL;
        break;
      default:
        break;
    }
  }
  OPFORGE_RETURN_IF_ERROR(field.status());
  tensor.dtype = TypeFromNumber(type_number).value_or(DT_UNDEFINED);
  if (tensor.dtype == DT_UNDEFINED) return UnknownTypeNumber(type_number);
  OPFORGE_ASSIGN_OR_RETURN(tensor.num_elements, CountElements(tensor.dims));
  return CheckPayload(tensor, is_external, files);
}

absl::Status ReadSparse(ExternalFiles& files, StoredTensor& tensor) {
  std::vector<int64_t> dims;
  absl::string_view values;
  absl::string_view indices;
  wire::FieldReader field(tensor.message);
  while (field.Next()) {
    if (field.number() == SparseTensorProto::kDimsFieldNumber) {
      OPFORGE_RETURN_IF_ERROR(field.AppendTo(dims));
    } else if (field.tag() ==
               wire::BytesTag(SparseTensorProto::kValuesFieldNumber)) {
      if (!values.empty()) return wire::InParts("the list of values");
      values = field.bytes();
    } else if (field.tag() ==
               wire::BytesTag(SparseTensorProto::kIndicesFieldNumber)) {
      if (!indices.empty()) return wire::InParts("the list of indices");
      indices = field.bytes();
    }
  }
  OPFORGE_RETURN_IF_ERROR(field.status());
  if (values.empty()) return Invalid("a sparse tensor has no values");
  for (const absl::string_view part : {values, indices}) {
    if (part.empty()) continue;
    OPFORGE_ASSIGN_OR_RETURN(tensor.parts.emplace_back(),
                             StoredTensor::Dense(part, files));
    tensor.name = tensor.parts[0].name;
  }
  tensor.dtype = tensor.parts[0].dtype;
  OPFORGE_ASSIGN_OR_RETURN(tensor.num_elements, CountElements(dims));
  tensor.dims.assign(dims.begin(), dims.end());
  return CheckSparseParts(tensor);
}

absl::StatusOr<Tensor> LoadDense(const StoredTensor& stored) {
  if (stored.external) {
    OPFORGE_RETURN_IF_ERROR(stored.external->file.status());
  } else if (!stored.raw) {
    OPFORGE_RETURN_IF_ERROR(CheckTypedLength(stored, true));
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor,
                           Tensor::Allocate(stored.dtype, stored.dims));
  if (stored.external) {
    OPFORGE_RETURN_IF_ERROR(
        stored.external->Read(0, tensor.num_bytes(), tensor.mutable_data()));
  } else if (stored.raw) {
    std::memcpy(tensor.mutable_data(), stored.raw->data(), stored.raw->size());
  } else {
    OPFORGE_RETURN_IF_ERROR(LoadTyped(stored, tensor));
  }
  NormalizeBools(tensor);
  return tensor;
}

}  // namespace

absl::StatusOr<StoredTensor> StoredTensor::Dense(absl::string_view message,
                                                 ExternalFiles& files) {
  StoredTensor tensor{.message = message};
  const absl::Status status = ReadDense(files, tensor);
  if (!status.ok()) return NameTensor(tensor, status);
  return tensor;
}

absl::StatusOr<StoredTensor> StoredTensor::Sparse(absl::string_view message,
                                                  ExternalFiles& files) {
  StoredTensor tensor{.message = message};
  const absl::Status status = ReadSparse(files, tensor);
  if (!status.ok()) return NameTensor(tensor, status);
  return tensor;
}

bool StoredTensor::is_available() const {
  return (!external || external->file.ok()) &&
         std::all_of(parts.begin(), parts.end(),
                     [](const auto& part) { return part.is_available(); });
}

absl::StatusOr<Tensor> StoredTensor::Load() const {
  absl::StatusOr<Tensor> tensor =
      is_sparse() ? Densify(*this) : LoadDense(*this);
  if (!tensor.ok()) return NameTensor(*this, tensor.status());
  return tensor;
}

std::string DescriptiveFields(absl::string_view message) {
  std::string fields;
  for (wire::FieldReader field(message); field.Next();) {
    switch (field.number()) {
      case TensorProto::kDimsFieldNumber:
      case TensorProto::kDataTypeFieldNumber:
      case TensorProto::kFloatDataFieldNumber:
      case TensorProto::kInt32DataFieldNumber:
      case TensorProto::kStringDataFieldNumber:
      case TensorProto::kInt64DataFieldNumber:
      case TensorProto::kRawDataFieldNumber:
      case TensorProto::kDoubleDataFieldNumber:
      case TensorProto::kUint64DataFieldNumber:
      case TensorProto::kExternalDataFieldNumber:
        break;
      default:
        absl::StrAppend(&fields, field.whole());
    }
  }
  return fields;
}

}  // namespace opforge::onnx_format
