#ifndef OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_RUNTIME_TYPES_H_
#define OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_RUNTIME_TYPES_H_

// The shapes, tensors and attributes that an IMPL_OP_INFERSHAPE function sees.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <vector>

#include "graph/specs/attr_value.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace gert {

// -1 is an unknown dim, and {-2} an unknown rank.
class Shape {
 public:
  // A shape that is given more dims is refused once the function returns.
  static constexpr size_t kMaxDimNum = 64;
  static constexpr int64_t kInvalidDimValue =
      std::numeric_limits<int64_t>::min();

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) {
    for (const int64_t dim : dims) AppendDim(dim);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }

  // A function may set a dim first, and raise the rank with SetDimNum() later.
  int64_t GetDim(size_t axis) const {
    return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue;
  }
  void SetDim(size_t axis, int64_t dim) { (*this)[axis] = dim; }
  int64_t operator[](size_t axis) const { return GetDim(axis); }
  int64_t& operator[](size_t axis) {
    return dims_[axis < kMaxDimNum ? axis : kMaxDimNum];
  }
  Shape& AppendDim(int64_t dim) {
    SetDim(rank_++, dim);
    return *this;
  }

  // The product of the dims, in which -1 counts as an ordinary number. On
  // overflow it is kInvalidDimValue.
  int64_t GetShapeSize() const;

 private:
  size_t rank_ = 0;
  // The extra element absorbs writes to an axis that is out of range.
  std::array<int64_t, kMaxDimNum + 1> dims_{};
};

bool operator==(const Shape& a, const Shape& b);

// Elements are stored as their shape says, so the two formats are the same.
class StorageFormat {
 public:
  explicit StorageFormat(ge::Format format) : format_(format) {}

  ge::Format GetOriginFormat() const { return format_; }
  ge::Format GetStorageFormat() const { return format_; }

 private:
  ge::Format format_;
};

// An input as a function sees it. Its elements are null if they are not known.
class Tensor {
 public:
  // If the function asks for elements that are not known, `*asked` is set.
  Tensor(ge::DataType dtype, ge::Format format, const Shape& shape,
         const opforge::Tensor* elements = nullptr, bool* asked = nullptr)
      : dtype_(dtype),
        format_(format),
        shape_(shape),
        elements_(elements),
        asked_(asked) {}

  ge::DataType GetDataType() const { return dtype_; }
  const StorageFormat& GetFormat() const { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
  const Shape& GetOriginShape() const { return shape_; }
  const Shape& GetStorageShape() const { return shape_; }
  int64_t GetShapeSize() const { return shape_.GetShapeSize(); }

  const Tensor& GetTensorData() const { return *this; }
  const void* GetAddr() const;
  template <typename T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }
  // In bytes.
  size_t GetSize() const;

 private:
  ge::DataType dtype_;
  StorageFormat format_;
  Shape shape_;
  const opforge::Tensor* elements_;
  bool* asked_;
};

using CompileTimeTensorDesc = Tensor;

// A list attribute.
class ContinuousVector {
 public:
  ContinuousVector(const void* data, size_t size) : data_(data), size_(size) {}

  size_t GetSize() const { return size_; }
  const void* GetData() const { return data_; }

 private:
  const void* data_;
  size_t size_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
 public:
  using ContinuousVector::ContinuousVector;

  const T* GetData() const {
    return static_cast<const T*>(ContinuousVector::GetData());
  }
};

class ContinuousVectorVector {
 public:
  explicit ContinuousVectorVector(
      const std::vector<std::vector<int64_t>>& lists);

  size_t GetSize() const { return lists_.size(); }
  const ContinuousVector* Get(size_t index) const {
    return index < lists_.size() ? &lists_[index] : nullptr;
  }

 private:
  std::vector<ContinuousVector> lists_;
};

// A node's attributes, in the order of their declaration. A getter gives null
// if the index is too large, if the attribute has no value, or if its kind has
// no counterpart in this file.
class RuntimeAttrs {
 public:
  explicit RuntimeAttrs(std::vector<opforge::AttrValue> values);

  size_t GetAttrNum() const { return values_.size(); }

  // As in GraphEngine, `T` is not checked.
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    return index < views_.size() ? static_cast<const T*>(views_[index].get())
                                 : nullptr;
  }
  const int64_t* GetInt(size_t index) const {
    return GetAttrPointer<int64_t>(index);
  }
  const float* GetFloat(size_t index) const {
    return GetAttrPointer<float>(index);
  }
  const bool* GetBool(size_t index) const {
    return GetAttrPointer<bool>(index);
  }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const Tensor* GetTensor(size_t index) const {
    return GetAttrPointer<Tensor>(index);
  }
  const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
  }
  const TypedContinuousVector<float>* GetListFloat(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  const ContinuousVectorVector* GetListListInt(size_t index) const {
    return GetAttrPointer<ContinuousVectorVector>(index);
  }

 private:
  std::vector<opforge::AttrValue> values_;
  // These point into the values.
  std::vector<std::shared_ptr<const void>> views_;
};

// These convert between a Shape and a plain list. A shape with too many dims
// still has too many afterwards, so that it can be refused.
Shape ShapeOf(absl::Span<const int64_t> dims);
std::vector<int64_t> DimsOf(const Shape& shape);

}  // namespace gert

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_EXE_GRAPH_RUNTIME_RUNTIME_TYPES_H_
