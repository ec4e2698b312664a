// Kernels that choose elements by a mask: Where, NonZero and Compress.

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <string>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/element_loop.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/vectorized.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::plumbing {
namespace {

template <typename Word>
void SelectWords(const RowInputs& inputs, void* output, int64_t count) {
  const auto* condition = static_cast<const uint8_t*>(inputs[0]);
  const void* const if_true = inputs[1];
  const void* const if_false = inputs[2];
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) {
    const auto x = LoadWord<Word>(if_true, i);
    const auto y = LoadWord<Word>(if_false, i);
    StoreWord(condition[i] != 0 ? x : y, output, i);
  }
}

void SelectStrings(const RowInputs& inputs, void* output, int64_t count) {
  const auto* condition = static_cast<const uint8_t*>(inputs[0]);
  for (int64_t i = 0; i < count; ++i) {
    static_cast<std::string*>(output)[i] =
        static_cast<const std::string*>(inputs[condition[i] != 0 ? 1 : 2])[i];
  }
}

Kernel::Function PrepareWhere(PrepareContext& context) {
  const DataType type = context.dtype("X");
  const RowLoop row =
      type == DT_STRING
          ? SelectStrings
          : VisitWord(ElementBytes(type), []<typename Word>(Word) {
              return Vectorize<SelectWords<Word>>();
            });
  return PrepareStoredRows(context, {0, 1, 2}, row);
}

int64_t CountTrue(const uint8_t* mask, int64_t size) {
  // Few enough to count in a byte, and a whole number of vectors.
  constexpr int64_t kRun = 192;
  int64_t count = 0;
  for (int64_t first = 0; first < size; first += kRun) {
    const int64_t end = std::min(first + kRun, size);
    uint8_t in_run = 0;
    for (int64_t i = first; i < end; ++i) in_run += mask[i] != 0 ? 1 : 0;
    count += in_run;
  }
  return count;
}

// A bit for each of 64 bytes that is not 0.
uint64_t TrueBits(const uint8_t* mask) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kLowSevens = 0x7f7f7f7f7f7f7f7f;
  // Multiplying by it gathers the top bit of each byte in the top byte.
  constexpr uint64_t kGather = 0x0002040810204081;
  uint64_t any = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) any |= LoadWord<uint64_t>(mask, i);
  if (any == 0) return 0;
  uint64_t bits = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    const auto word = LoadWord<uint64_t>(mask, i);
    const uint64_t tops =
        (((word & kLowSevens) + kLowSevens) | word) & ~kLowSevens;
    bits |= (tops * kGather >> 56) << (8 * i);
  }
  return bits;
}

// Writes where `mask` is true, but never more than `capacity` positions.
void ListTrue(const uint8_t* mask, int64_t size, int64_t* positions,
              int64_t capacity) {
  int64_t* const end = positions + capacity;
  int64_t first = 0;
  for (; first + 64 <= size; first += 64) {
    uint64_t bits = TrueBits(mask + first);
    for (int64_t found =
             std::min<int64_t>(std::popcount(bits), end - positions);
         found > 0; --found) {
      *positions++ = first + std::countr_zero(bits);
      bits &= bits - 1;
    }
  }
  for (; first < size && positions < end; ++first) {
    *positions = first;
    positions += mask[first] != 0 ? 1 : 0;
  }
  // Only if another thread changes the input meanwhile.
  std::fill(positions, end, 0);
}

template <typename Part>
void MarkNonzeroComplex(const Tensor& input, uint8_t* mask) {
  const auto* parts = reinterpret_cast<const Part*>(input.data());
  for (int64_t i = 0; i < input.num_elements(); ++i) {
    mask[i] = parts[2 * i] != 0 || parts[2 * i + 1] != 0 ? 1 : 0;
  }
}

// A byte for each element, which is 0 where the element is.
absl::StatusOr<Tensor> NonzeroMask(const Tensor& input,
                                   const KernelContext& context) {
  if (ElementBytes(input.dtype()) == 1) return input;
  if (kComputedTypes.Contains(input.dtype()))
    return Converted(input, DT_BOOL, context);
  OPFORGE_ASSIGN_OR_RETURN(Tensor mask, Tensor::Allocate(DT_BOOL, input.dims(),
                                                         context.allocator()));
  auto* bytes = mask.mutable_data<uint8_t>();
  if (input.dtype() == DT_COMPLEX64) {
    MarkNonzeroComplex<float>(input, bytes);
  } else if (input.dtype() == DT_COMPLEX128) {
    MarkNonzeroComplex<double>(input, bytes);
  } else {
    for (const std::string& text : input.elements<std::string>())
      *bytes++ = text.empty() ? 0 : 1;
  }
  return mask;
}

// Leaves in `positions`, which are below `limit`, their remainders by `dim`.
void SplitOffDim(int64_t* positions, int64_t* quotients, int64_t count,
                 int64_t dim, int64_t limit) {
  // For 32-bit operands, this reciprocal gives the exact quotient.
  const bool is_narrow =
      dim > 1 && limit <= std::numeric_limits<uint32_t>::max();
  const __uint128_t reciprocal = std::numeric_limits<uint64_t>::max() / dim + 1;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t position = positions[i];
    const int64_t quotient =
        is_narrow ? static_cast<int64_t>(
                        reciprocal * static_cast<uint64_t>(position) >> 64)
                  : position / dim;
    quotients[i] = quotient;
    positions[i] = position - quotient * dim;
  }
}

absl::Status RunNonZero(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Tensor mask,
                           NonzeroMask(context.input(0), context));
  const int64_t size = mask.num_elements();
  const int64_t count = Vectorize<CountTrue>()(mask.data<uint8_t>(), size);
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output,
                           context.Allocate(0, {mask.rank(), count}));
  if (output->num_elements() == 0) return absl::OkStatus();
  const auto coordinates = [&](int axis) {
    return output->mutable_data<int64_t>() + axis * count;
  };
  Vectorize<ListTrue>()(mask.data<uint8_t>(), size,
                        coordinates(mask.rank() - 1), count);
  for (int axis = mask.rank() - 1; axis > 0; --axis) {
    ForEachRange(count, context.threads(), 3 * sizeof(int64_t),
                 [&](int64_t begin, int64_t end) {
                   SplitOffDim(coordinates(axis) + begin,
                               coordinates(axis - 1) + begin, end - begin,
                               mask.dim(axis), size);
                 });
  }
  return absl::OkStatus();
}

// Copies the slices at `positions`, each of `bytes`, one after another.
void CopySlicesAt(DataType dtype, const std::byte* from,
                  const int64_t* positions, int64_t count, int64_t bytes,
                  std::byte* to) {
  if (dtype == DT_STRING) {
    for (int64_t i = 0; i < count; ++i) {
      std::copy_n(
          reinterpret_cast<const std::string*>(from + positions[i] * bytes),
          bytes / sizeof(std::string),
          reinterpret_cast<std::string*>(to + i * bytes));
    }
  } else if (IsWord(bytes)) {
    VisitWord(bytes, [=]<typename Word>(Word) {
      for (int64_t i = 0; i < count; ++i)
        StoreWord(LoadWord<Word>(from, positions[i]), to, i);
    });
  } else {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + i * bytes, from + positions[i] * bytes, bytes);
  }
}

absl::Status RunCompress(KernelContext& context) {
  const Tensor& input = context.input("input");
  const Tensor& mask = context.input("condition");
  const AttrValue& attr = context.attr("axis");
  Sizes dims = attr.has_value()
                   ? Sizes(input.dims().begin(), input.dims().end())
                   : Sizes{input.num_elements()};
  const int axis = WrapAxis(attr.AsInt(), input.rank());
  const int64_t length = dims[axis];
  const int64_t considered = std::min(length, mask.num_elements());
  const int64_t count = dims[axis] =
      Vectorize<CountTrue>()(mask.data<uint8_t>(), considered);
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0, dims));
  if (output->num_elements() == 0) return absl::OkStatus();

  OPFORGE_ASSIGN_OR_RETURN(
      Tensor positions,
      Tensor::Allocate(DT_INT64, {count}, context.allocator()));
  Vectorize<ListTrue>()(mask.data<uint8_t>(), considered,
                        positions.mutable_data<int64_t>(), count);
  const int64_t bytes = DenseStrides(dims, ElementBytes(input.dtype()))[axis];
  const LoopNest nest = {
      {ProductOf(output->dims().first(axis)), {count * bytes, length * bytes}},
      {count, {bytes, 0, 1}}};
  ThreadPool& threads =
      input.dtype() == DT_STRING ? ThreadPool::Inline() : context.threads();
  ForEachBlock(nest, threads, 2 * bytes, [&](const Block& block) {
    for (int64_t row = 0; row < block.rows.size; ++row) {
      const Offsets at = block.rows.Advance(block.origin, row);
      CopySlicesAt(input.dtype(), input.data() + at[1],
                   positions.data<int64_t>() + at[2], block.columns.size, bytes,
                   output->mutable_data() + at[0]);
    }
  });
  return absl::OkStatus();
}

}  // namespace

REG_KERNEL(Where, Elementwise(PrepareWhere).Moves({"X", "Y"}));
REG_KERNEL(NonZero, Kernel("mask", RunNonZero));
REG_KERNEL(Compress, Kernel("mask", RunCompress).Moves({"input"}));

}  // namespace opforge::onnx::plumbing
