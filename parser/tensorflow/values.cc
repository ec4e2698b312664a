#include "parser/tensorflow/values.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "google/protobuf/io/coded_stream.h"
#include "graph/status.h"
#include "parser/tensors/elements.h"

namespace opforge::tensorflow_format {
namespace {

// By TensorFlow's number.
constexpr std::array kElementTypes = {
    DT_UNDEFINED,   DT_FLOAT,          DT_DOUBLE,
    DT_INT32,       DT_UINT8,          DT_INT16,
    DT_INT8,        DT_STRING,         DT_COMPLEX64,
    DT_INT64,       DT_BOOL,           DT_QINT8,
    DT_QUINT8,      DT_QINT32,         DT_BF16,
    DT_QINT16,      DT_QUINT16,        DT_UINT16,
    DT_COMPLEX128,  DT_FLOAT16,        DT_RESOURCE,
    DT_VARIANT,     DT_UINT32,         DT_UINT64,
    DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN,  DT_FLOAT8_E4M3FNUZ,
    DT_UNDEFINED,   DT_FLOAT8_E5M2FNUZ};

absl::StatusOr<DataType> ReadElementType(int type) {
  // A reference to a variable has its type's number plus 100.
  const size_t number = type % 100;
  if (number < kElementTypes.size() && kElementTypes[number] != DT_UNDEFINED) {
    return kElementTypes[number];
  }
  return absl::UnimplementedError(absl::StrCat(
      "element type ", pb::ElementType_Name(static_cast<pb::ElementType>(type)),
      " is not supported"));
}

absl::StatusOr<Shape> ReadShape(const pb::TensorShape& shape) {
  if (shape.unknown_rank()) return Shape();
  if (shape.dim_size() > kMaxRank) {
    return Invalid("rank ", shape.dim_size(), " is above ", kMaxRank);
  }
  Dims dims;
  for (const pb::TensorShape::Dim& dim : shape.dim()) {
    if (dim.size() < -1) return Invalid("a dim has size ", dim.size());
    dims.push_back(dim.size() == -1 ? Dim::Unknown() : Dim(dim.size()));
  }
  return Shape(std::move(dims));
}

absl::StatusOr<ValueType> ReadTensorType(const pb::TensorData& data) {
  OPFORGE_ASSIGN_OR_RETURN(const DataType type, ReadElementType(data.dtype()));
  if (type == DT_RESOURCE || type == DT_VARIANT) {
    return absl::UnimplementedError(
        absl::StrCat("a ", DataTypeName(type), " tensor is not supported"));
  }
  OPFORGE_ASSIGN_OR_RETURN(Shape shape, ReadShape(data.tensor_shape()));
  if (!shape.is_static()) return Invalid("a tensor has an unknown dim");
  OPFORGE_RETURN_IF_ERROR(CountElements(shape.ToSizes()).status());
  return ValueType(type, std::move(shape));
}

// The last element repeats to the end, and no elements mean zeros. A complex
// element has two `parts`.
template <typename T, typename List>
absl::Status FillFromList(const List& list, Tensor& tensor, int parts = 1) {
  const auto listed = static_cast<int64_t>(list.size());
  const int64_t wanted = tensor.num_elements() * parts;
  if (listed % parts != 0 || listed > wanted) {
    return Invalid("a tensor of ", tensor.type().ToString(), " lists ", listed,
                   " values");
  }
  T* out = tensor.mutable_data<T>();
  std::copy(list.begin(), list.end(), out);
  for (int64_t i = listed; i < wanted; ++i) {
    out[i] = listed == 0 ? T() : out[i - parts];
  }
  return absl::OkStatus();
}

absl::Status FillFromLists(const pb::TensorData& data, Tensor& tensor) {
  switch (tensor.dtype()) {
    case DT_FLOAT:
      return FillFromList<float>(data.float_val(), tensor);
    case DT_DOUBLE:
      return FillFromList<double>(data.double_val(), tensor);
    case DT_COMPLEX64:
      return FillFromList<float>(data.scomplex_val(), tensor, 2);
    case DT_COMPLEX128:
      return FillFromList<double>(data.dcomplex_val(), tensor, 2);
    case DT_INT64:
      return FillFromList<int64_t>(data.int64_val(), tensor);
    case DT_UINT64:
      return FillFromList<uint64_t>(data.uint64_val(), tensor);
    case DT_UINT32:
      return FillFromList<uint32_t>(data.uint32_val(), tensor);
    case DT_BOOL:
      return FillFromList<bool>(data.bool_val(), tensor);
    case DT_STRING:
      return FillFromList<std::string>(data.string_val(), tensor);
    case DT_FLOAT16:
    case DT_BF16:
      return FillFromList<uint16_t>(data.half_val(), tensor);
    case DT_INT32:
    case DT_QINT32:
      return FillFromList<int32_t>(data.int_val(), tensor);
    default:
      if (ElementBytes(tensor.dtype()) == 2) {
        return FillFromList<uint16_t>(data.int_val(), tensor);
      }
      return data.has_float8_val()
                 ? FillFromList<char>(data.float8_val(), tensor)
                 : FillFromList<uint8_t>(data.int_val(), tensor);
  }
}

// All the lengths come first, as varints.
bool ReadPackedStrings(absl::string_view content, Tensor& tensor) {
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(content.data()),
      static_cast<int>(content.size()));
  std::vector<uint32_t> lengths(tensor.num_elements());
  for (uint32_t& length : lengths) {
    if (!stream.ReadVarint32(&length)) return false;
  }
  content.remove_prefix(stream.CurrentPosition());
  auto* out = tensor.mutable_data<std::string>();
  for (const uint32_t length : lengths) {
    if (length > content.size()) return false;
    (out++)->assign(content.data(), length);
    content.remove_prefix(length);
  }
  return content.empty();
}

absl::StatusOr<Tensor> ReadContent(const std::string& content,
                                   const ValueType& type) {
  const auto misfit = [&] {
    return Invalid("a tensor of ", type.ToString(), " has ", content.size(),
                   " bytes of content");
  };
  const Sizes dims = type.shape.ToSizes();
  OPFORGE_ASSIGN_OR_RETURN(const size_t count, CountElements(dims));
  if (count > content.size()) return misfit();
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype, dims));
  if (type.dtype == DT_STRING) {
    if (!ReadPackedStrings(content, tensor)) return misfit();
    return tensor;
  }
  if (tensor.num_bytes() != content.size()) return misfit();
  std::memcpy(tensor.mutable_data(), content.data(), content.size());
  NormalizeBools(tensor);
  return tensor;
}

// `limit` is on the bytes of a tensor whose last element repeats.
absl::StatusOr<Tensor> ReadTensorData(const pb::TensorData& data,
                                      uint64_t limit = kMaxExpandedBytes) {
  OPFORGE_ASSIGN_OR_RETURN(const ValueType type, ReadTensorType(data));
  if (!data.tensor_content().empty()) {
    return ReadContent(data.tensor_content(), type);
  }
  OPFORGE_ASSIGN_OR_RETURN(const int64_t count,
                           CountElements(type.shape.ToSizes()));
  const auto& strings = data.string_val();
  const size_t length = strings.empty() ? 0 : strings.rbegin()->size();
  if (absl::Status status = CheckExpansion(type, count, limit, length);
      !status.ok()) {
    // One that the file lists in full has no limit.
    const int64_t most_listed = type.dtype == DT_STRING
                                    ? strings.size()
                                    : static_cast<int64_t>(data.ByteSizeLong());
    if (count > most_listed) return status;
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor,
                           Tensor::Allocate(type.dtype, type.shape.ToSizes()));
  // TensorFlow reads no list of an empty tensor, and writes one at times.
  if (tensor.num_elements() == 0) return tensor;
  OPFORGE_RETURN_IF_ERROR(FillFromLists(data, tensor));
  return tensor;
}

absl::StatusOr<AttrValue> ReadAttrList(const pb::AttrList& list) {
  if (list.i_size() > 0) return AttrValue::OfListInt(list.i());
  if (list.f_size() > 0) return AttrValue::OfListFloat(list.f());
  if (list.b_size() > 0) {
    return AttrValue::OfListBool({list.b().begin(), list.b().end()});
  }
  if (list.s_size() > 0) {
    return AttrValue::OfListString(
        std::vector<std::string>(list.s().begin(), list.s().end()));
  }
  if (list.shape_size() + list.tensor_size() + list.func_size() > 0) {
    return absl::UnimplementedError(
        "a list of shapes, tensors or functions is not supported");
  }
  std::vector<DataType> types;
  for (const int type : list.type()) {
    OPFORGE_ASSIGN_OR_RETURN(types.emplace_back(), ReadElementType(type));
  }
  return types.empty() ? AttrValue() : AttrValue::OfListType(types);
}

}  // namespace

absl::StatusOr<AttrValue> ReadAttr(const pb::Attr& attr) {
  if (attr.has_i()) return AttrValue::OfInt(attr.i());
  if (attr.has_f()) return AttrValue::OfFloat(attr.f());
  if (attr.has_b()) return AttrValue::OfBool(attr.b());
  if (attr.has_s()) return AttrValue::OfString(attr.s());
  if (attr.has_func()) return AttrValue::OfString(attr.func().name());
  if (attr.has_list()) return ReadAttrList(attr.list());
  if (attr.has_type()) {
    OPFORGE_ASSIGN_OR_RETURN(const DataType type, ReadElementType(attr.type()));
    return AttrValue::OfType(type);
  }
  if (attr.has_shape()) {
    OPFORGE_ASSIGN_OR_RETURN(Shape shape, ReadShape(attr.shape()));
    return AttrValue::OfValueType({DT_UNDEFINED, std::move(shape)});
  }
  if (attr.has_tensor()) {
    // Unlike a constant, it is filled whether or not the job needs it.
    constexpr uint64_t kMaxBytes = 1 << 20;
    OPFORGE_ASSIGN_OR_RETURN(const Tensor tensor,
                             ReadTensorData(attr.tensor(), kMaxBytes));
    return AttrValue::OfTensor(tensor);
  }
  return absl::UnimplementedError("its kind of value is not supported");
}

absl::StatusOr<Value*> ReadConstant(const pb::TensorData& data, Graph& graph) {
  constexpr size_t kAlwaysFilled = 1024;
  OPFORGE_ASSIGN_OR_RETURN(ValueType type, ReadTensorType(data));
  OPFORGE_ASSIGN_OR_RETURN(const size_t count,
                           CountElements(type.shape.ToSizes()));
  if (data.tensor_content().empty() &&
      count > std::max(kAlwaysFilled, data.ByteSizeLong())) {
    return graph.AddConstant("", std::move(type),
                             [data] { return ReadTensorData(data); });
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor, ReadTensorData(data));
  return graph.AddConstant("", std::move(tensor));
}

}  // namespace opforge::tensorflow_format
