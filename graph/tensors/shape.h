#ifndef OPFORGE_GRAPH_TENSORS_SHAPE_H_
#define OPFORGE_GRAPH_TENSORS_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "graph/dims/dim.h"

#pragma GCC visibility push(default)

namespace opforge {

// The highest rank of any value. NumPy stops at the same.
inline constexpr int kMaxRank = 64;

// The dims of a tensor that exists.
using Sizes = absl::InlinedVector<int64_t, 6>;

// What is known of a tensor's dims, which may be nothing, not even the rank.
class Shape {
 public:
  // A shape whose rank is unknown.
  Shape() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): rules build Dims.
  Shape(Dims dims) : dims_(std::move(dims)), has_rank_(true) {}
  Shape(std::initializer_list<Dim> dims) : dims_(dims), has_rank_(true) {}

  static Shape Scalar() { return {Dims()}; }
  static Shape OfRank(int rank) { return {Dims(rank, Dim::Unknown())}; }
  static Shape OfSizes(absl::Span<const int64_t> sizes) {
    return {Dims(sizes.begin(), sizes.end())};
  }

  bool has_rank() const { return has_rank_; }
  // With no rank, there are no dims.
  int rank() const { return static_cast<int>(dims_.size()); }
  const Dims& dims() const { return dims_; }
  Dims& dims() { return dims_; }
  Dim operator[](int axis) const { return dims_[axis]; }
  Dim& operator[](int axis) { return dims_[axis]; }

  // Whether the rank is known and every dim is a constant.
  bool is_static() const;
  // Call it only if is_static().
  Sizes ToSizes() const;
  Dim NumElements() const {
    return has_rank_ ? Product(dims_) : Dim::Unknown();
  }

  // "[batch, 3]", or "[...]" with no rank.
  std::string ToString() const;

  friend bool operator==(const Shape&, const Shape&) = default;

 private:
  Dims dims_;
  bool has_rank_ = false;
};

// "[2, 3]".
std::string SizesToString(absl::Span<const int64_t> sizes);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_TENSORS_SHAPE_H_
