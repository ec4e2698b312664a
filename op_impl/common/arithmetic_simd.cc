#include <cstddef>
#include <cstdint>

#include "op_impl/common/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/common/arithmetic_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "op_impl/common/combine-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opforge {
inline namespace kernels {
namespace HWY_NAMESPACE {
namespace {

constexpr int kMostLanes = 16;
constexpr int64_t kFloatBytes = sizeof(float);
using Tag = hn::CappedTag<float, kMostLanes>;
using Vector = hn::Vec<Tag>;

template <Reduction kReduction>
struct Combining {
  static HWY_INLINE float One(float a, float b) {
    return Combine(kReduction, a, b);
  }
  static HWY_INLINE Vector Many(Vector a, Vector b) {
    return CombineLanes<kReduction>(a, b);
  }
};

struct Dividing {
  static HWY_INLINE float One(float a, float b) { return a / b; }
  static HWY_INLINE Vector Many(Vector a, Vector b) { return hn::Div(a, b); }
};

// One input of a block. Its strides count floats.
struct Matrix {
  Matrix(const RowInputs& inputs, const Block& block, int input)
      : first(static_cast<const float*>(inputs[input]) +
              block.origin[input + 1] / kFloatBytes),
        row_stride(block.rows.strides[input + 1] / kFloatBytes),
        column_stride(block.columns.strides[input + 1] / kFloatBytes) {}

  const float* Row(int64_t row) const { return first + row * row_stride; }

  const float* first;
  int64_t row_stride;
  int64_t column_stride;
};

float* OutputRow(void* output, const Block& block, int64_t row) {
  return static_cast<float*>(output) +
         (block.origin[0] + row * block.rows.strides[0]) / kFloatBytes;
}

template <typename Operation>
HWY_NOINLINE void OneByOne(const RowInputs& inputs, void* output,
                           const Block& block, int64_t first_row) {
  const Matrix a(inputs, block, 0);
  const Matrix b(inputs, block, 1);
  for (int64_t row = first_row; row < block.rows.size; ++row) {
    float* c = OutputRow(output, block, row);
    for (int64_t i = 0; i < block.columns.size; ++i) {
      c[i] = Operation::One(a.Row(row)[i * a.column_stride],
                            b.Row(row)[i * b.column_stride]);
    }
  }
}

// For rows of a vector or more. The input `kRepeated`, unless that is -1, has
// one element for each row.
template <typename Operation, int kRepeated>
HWY_FLATTEN void WideRows(const RowInputs& inputs, void* output,
                          const Block& block) {
  const Tag d;
  const int64_t n = hn::Lanes(d);
  const int64_t last = block.columns.size - n;
  if (last < 0) return OneByOne<Operation>(inputs, output, block, 0);
  const Matrix a(inputs, block, 0);
  const Matrix b(inputs, block, 1);
  const int64_t rows = block.rows.size;
  const int64_t stride = block.rows.strides[0] / kFloatBytes;
  float* c = OutputRow(output, block, 0);
  for (int64_t row = 0; row < rows; ++row, c += stride) {
    const float* left = a.Row(row);
    const float* right = b.Row(row);
    const Vector repeated = hn::Set(d, kRepeated == 0 ? *left : *right);
    const auto at = [&](int64_t i) HWY_ATTR {
      return Operation::Many(
          kRepeated == 0 ? repeated : hn::LoadU(d, left + i),
          kRepeated == 1 ? repeated : hn::LoadU(d, right + i));
    };
    // The last vector overlaps the one before. It is computed first, since the
    // output may be an input.
    const Vector tail = at(last);
    for (int64_t i = 0; i < last; i += n) hn::StoreU(at(i), d, c + i);
    hn::StoreU(tail, d, c + last);
  }
}

// For rows shorter than a vector, as many at a time as it has lanes. The input
// `kSpread` is one row or one column, and is spread over the lanes by a
// shuffle. The other input is dense.
template <typename Operation, int kSpread>
HWY_FLATTEN void NarrowRows(const RowInputs& inputs, void* output,
                            const Block& block) {
  const Tag d;
  const int64_t n = hn::Lanes(d);
  const int64_t rows = block.rows.size;
  const auto width = static_cast<int32_t>(block.columns.size);
  if (rows < n) return OneByOne<Operation>(inputs, output, block, 0);
  const Matrix spread(inputs, block, kSpread);
  const bool is_column = spread.column_stride == 0;
  HWY_ALIGN int32_t sources[kMostLanes * kMostLanes];
  const int32_t reciprocal = (1 << 16) / width + 1;
  for (int32_t i = 0; i < width * n; ++i) {
    const int32_t row = i * reciprocal >> 16;
    sources[i] = is_column ? row : i - row * width;
  }
  const float* dense = Matrix(inputs, block, 1 - kSpread).first;
  float* c = OutputRow(output, block, 0);
  Vector table = LoadFirst(d, spread.first, width);
  int64_t row = 0;
  for (; row + n <= rows; row += n, dense += width * n, c += width * n) {
    if (is_column) table = hn::LoadU(d, spread.first + row);
    for (int64_t i = 0; i < width * n; i += n) {
      const Vector x = hn::LoadU(d, dense + i);
      const Vector y =
          hn::TableLookupLanes(table, hn::SetTableIndices(d, sources + i));
      hn::StoreU(kSpread == 0 ? Operation::Many(y, x) : Operation::Many(x, y),
                 d, c + i);
    }
  }
  if (row < rows) OneByOne<Operation>(inputs, output, block, row);
}

template <typename Operation>
BlockLoop BlockLoopFor(const LoopNest& nest) {
  if (nest.empty()) return nullptr;
  const Loop& columns = nest.back();
  if (nest.size() == 1 ||
      columns.size >= static_cast<int64_t>(hn::Lanes(Tag()))) {
    if (columns.strides[1] == 0) {
      return columns.strides[2] == 0 ? nullptr : WideRows<Operation, 0>;
    }
    if (columns.strides[2] == 0) return WideRows<Operation, 1>;
    return WideRows<Operation, -1>;
  }
  if (nest.size() > 2) return nullptr;
  const auto is_dense = [&](int operand) {
    return columns.strides[operand] != 0 && nest[0].strides[operand] != 0;
  };
  if (is_dense(1)) return NarrowRows<Operation, 1>;
  if (is_dense(2)) return NarrowRows<Operation, 0>;
  return nullptr;
}

BlockLoop CombiningLoopHere(Reduction reduction, const LoopNest& nest) {
  return VisitReduction(reduction, [&](auto constant) HWY_ATTR {
    return BlockLoopFor<Combining<constant>>(nest);
  });
}

BlockLoop DividingLoopHere(const LoopNest& nest) {
  return BlockLoopFor<Dividing>(nest);
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace kernels
}  // namespace opforge
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge {
inline namespace kernels {

HWY_EXPORT(CombiningLoopHere);
HWY_EXPORT(DividingLoopHere);

BlockLoop FindCombiningBlockLoop(Reduction reduction, const LoopNest& nest) {
  return HWY_DYNAMIC_DISPATCH(CombiningLoopHere)(reduction, nest);
}

BlockLoop FindDividingBlockLoop(const LoopNest& nest) {
  return HWY_DYNAMIC_DISPATCH(DividingLoopHere)(nest);
}

}  // namespace kernels
}  // namespace opforge
#endif  // HWY_ONCE
