#ifndef OPFORGE_GE_AICPU_CPU_TENSOR_H_
#define OPFORGE_GE_AICPU_CPU_TENSOR_H_

// The tensors and attributes that an AICPU kernel sees.

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "graph/base/allocator.h"
#include "graph/specs/attr_value.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

// NOLINTBEGIN(readability-identifier-naming, misc-unused-using-decls)
namespace aicpu {

using ::ge::Format;
using ::opforge::DataType;
using enum ::ge::Format;
using enum ::opforge::DataType;
inline constexpr DataType DT_BFLOAT16 = DT_BF16;

// In bytes, rounded up. It is -1 for a type with no fixed size.
int GetSizeByDataType(DataType type);

class TensorShape {
 public:
  explicit TensorShape(std::vector<int64_t> dims, Format format = FORMAT_ND)
      : dims_(std::move(dims)), format_(format) {}

  // The rank.
  int32_t GetDims() const { return static_cast<int32_t>(dims_.size()); }
  // 0 past the rank.
  int64_t GetDimSize(int32_t axis) const {
    return axis >= 0 && axis < GetDims() ? dims_[axis] : 0;
  }
  // A copy, because kernels keep it while they set other sizes.
  std::vector<int64_t> GetDimSizes() const { return dims_; }
  void SetDimSizes(const std::vector<int64_t>& dims) { dims_ = dims; }
  bool GetUnknownRank() const { return dims_ == ge::UNKNOWN_RANK; }
  // -1 if a size is unknown.
  int64_t NumElements() const;
  Format GetFormat() const { return format_; }
  void SetFormat(Format format) { format_ = format; }

 private:
  std::vector<int64_t> dims_;
  Format format_;
};

class Tensor {
 public:
  Tensor(std::string name, opforge::Tensor elements, Format format = FORMAT_ND);
  // An output that only the kernel can size. It is allocated when its elements
  // are first asked for, with the shape that it has by then.
  Tensor(std::string name, DataType dtype, const TensorShape& shape,
         opforge::Allocator& allocator);

  DataType GetDataType() const { return dtype_; }
  // A change to the result changes this tensor's shape.
  std::shared_ptr<TensorShape> GetTensorShape() const { return shape_; }
  bool SetTensorShape(const TensorShape* shape);
  int64_t NumElements() const { return shape_->NumElements(); }
  int64_t CalcDataSizeByShape() const;
  // It is aligned to 16 bytes, and is not null even if there are no elements.
  void* GetData() const;
  uint64_t GetDataSize() const { return Elements().num_bytes(); }
  // This stops the kernel with an error, because opforge owns the memory.
  void SetData(void* address);

 private:
  friend class CpuKernelCall;
  friend class CpuKernelUtils;
  const opforge::Tensor& Elements() const;

  std::string name_;
  DataType dtype_;
  std::shared_ptr<TensorShape> shape_;
  // Null unless it is allocated late.
  opforge::Allocator* allocator_ = nullptr;
  mutable std::mutex allocating_;
  mutable opforge::Tensor elements_;
};

// To read it as another kind is a mistake; see graph/base/mistake.h.
class AttrValue {
 public:
  explicit AttrValue(const opforge::AttrValue& value) : value_(value) {}

  bool GetBool() const { return value_.AsBool(); }
  DataType GetDataType() const { return value_.AsType(); }
  float GetFloat() const { return value_.AsFloat(); }
  int64_t GetInt() const { return value_.AsInt(); }
  std::string GetString() const { return value_.AsString(); }
  std::shared_ptr<Tensor> GetTensor() const;
  std::vector<bool> GetListBool() const { return value_.AsListBool(); }
  std::vector<DataType> GetListDataType() const { return value_.AsListType(); }
  std::vector<float> GetListFloat() const { return value_.AsListFloat(); }
  std::vector<int64_t> GetListInt() const { return value_.AsListInt(); }
  std::vector<std::vector<int64_t>> GetListListInt() const {
    return value_.AsListListInt();
  }
  std::vector<std::string> GetListString() const {
    return value_.AsListString();
  }

 private:
  const opforge::AttrValue& value_;
};

}  // namespace aicpu
// NOLINTEND(readability-identifier-naming, misc-unused-using-decls)

#pragma GCC visibility pop

#endif  // OPFORGE_GE_AICPU_CPU_TENSOR_H_
