#ifndef OPFORGE_GE_INCLUDE_GRAPH_TENSOR_H_
#define OPFORGE_GE_INCLUDE_GRAPH_TENSOR_H_

// GraphEngine's Shape, TensorDesc and Tensor. opforge's own tensor is in
// graph/tensors/dense_tensor.h.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace opforge {
class Tensor;
}  // namespace opforge

namespace ge {

// An empty list of dims is a scalar. -1 is an unknown dim, and the list {-2} is
// an unknown rank.
class Shape {
 public:
  Shape() = default;
  explicit Shape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}

  std::vector<int64_t> GetDims() const { return dims_; }
  // Gives 0 for an unknown rank, as it does for a scalar.
  size_t GetDimNum() const;
  // Gives 0 if there is no such axis.
  int64_t GetDim(size_t axis) const;
  graphStatus SetDim(size_t axis, int64_t value);
  // The number of elements. As in GraphEngine, it is 0 for a scalar and on
  // overflow, and -1 if any dim is unknown.
  int64_t GetShapeSize() const;

 private:
  std::vector<int64_t> dims_;
};

// Describes a tensor. The type, the shape and the names of its dims go into the
// IR, and shape functions see the format. The rest is only kept for the caller
// to read back.
class TensorDesc {
 public:
  using ShapeRange = std::vector<std::pair<int64_t, int64_t>>;

  TensorDesc();
  explicit TensorDesc(const Shape& shape, Format format = FORMAT_ND,
                      DataType type = DT_FLOAT);
  TensorDesc(const TensorDesc&);
  TensorDesc& operator=(const TensorDesc&);
  ~TensorDesc();

  void Update(const Shape& shape, Format format = FORMAT_ND,
              DataType type = DT_FLOAT);

  Shape GetShape() const { return shape_; }
  void SetShape(const Shape& shape);
  DataType GetDataType() const { return type_; }
  void SetDataType(DataType type) { type_ = type; }

  // opforge's addition: makes an unknown dim the symbol `name`.
  TensorDesc& SetDimName(size_t axis, const std::string& name);
  // Gives an empty string if the dim has no name.
  std::string GetDimName(size_t axis) const;

  Format GetFormat() const { return format_; }
  void SetFormat(Format format) { format_ = format; }
  Format GetOriginFormat() const { return origin_format_; }
  void SetOriginFormat(Format format) { origin_format_ = format; }
  Shape GetOriginShape() const { return origin_shape_; }
  void SetOriginShape(const Shape& shape);
  graphStatus GetShapeRange(ShapeRange& range) const;
  graphStatus SetShapeRange(const ShapeRange& range);
  Placement GetPlacement() const { return placement_; }
  void SetPlacement(Placement placement) { placement_ = placement; }
  int64_t GetRealDimCnt() const { return real_dim_count_; }
  void SetRealDimCnt(int64_t count) { real_dim_count_ = count; }
  int64_t GetSize() const { return size_; }
  void SetSize(int64_t bytes) { size_ = bytes; }
  std::string GetName() const { return name_; }
  void SetName(const std::string& name) { name_ = name; }

 private:
  Shape shape_;
  DataType type_ = DT_FLOAT;
  std::vector<std::pair<size_t, std::string>> dim_names_;
  Format format_ = FORMAT_ND;
  Format origin_format_ = FORMAT_ND;
  Shape origin_shape_;
  ShapeRange range_;
  Placement placement_ = kPlacementHost;
  int64_t real_dim_count_ = 0;
  int64_t size_ = 0;
  std::string name_;
};

// A description and some bytes. This class is a handle, so all copies refer to
// the same tensor. Whether the bytes fit the description is checked only when
// the tensor is used.
class Tensor {
 public:
  using DeleteFunc = std::function<void(uint8_t*)>;

  Tensor();
  explicit Tensor(const TensorDesc& desc);
  Tensor(const TensorDesc& desc, const uint8_t* data, size_t bytes);
  Tensor(const TensorDesc& desc, const std::vector<uint8_t>& data);
  // Takes over the elements if nothing else shares them, and otherwise copies
  // them.
  explicit Tensor(opforge::Tensor dense);
  // Moving copies the handle, so that no handle is ever left empty.
  Tensor(const Tensor&);
  Tensor& operator=(const Tensor&);
  ~Tensor();

  TensorDesc GetTensorDesc() const;
  graphStatus SetTensorDesc(const TensorDesc& desc);
  DataType GetDataType() const;

  // For a tensor of strings, these give null and 0. Read it with ToDense().
  const uint8_t* GetData() const;
  uint8_t* GetData();
  size_t GetSize() const;
  // These copy the data.
  graphStatus SetData(const uint8_t* data, size_t bytes);
  graphStatus SetData(const std::vector<uint8_t>& data);
  graphStatus SetData(const std::vector<std::string>& strings);
  // This one uses `data` in place, and calls `deleter` once nothing needs it.
  // If it fails, `data` is still the caller's.
  graphStatus SetData(uint8_t* data, size_t bytes, const DeleteFunc& deleter);

  Tensor Clone() const;

  // A view of the same elements. Fails if they do not fit the description.
  absl::StatusOr<opforge::Tensor> ToDense() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace ge

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_GRAPH_TENSOR_H_
