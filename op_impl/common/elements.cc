#include "op_impl/common/elements.h"

#include <algorithm>
#include <cstddef>
#include <string>

namespace opforge {
inline namespace kernels {
namespace {

// Packed elements fill each byte from its low bits up.
void CopyBits(const std::byte* from, int64_t from_bit, std::byte* to,
              int64_t to_bit, int64_t count) {
  for (; count > 0; --count, ++from_bit, ++to_bit) {
    const std::byte bit = (from[from_bit / 8] >> from_bit % 8) & std::byte{1};
    to[to_bit / 8] &= ~(std::byte{1} << to_bit % 8);
    to[to_bit / 8] |= bit << to_bit % 8;
  }
}

}  // namespace

void CopyElements(const Tensor& from, int64_t from_position, Tensor& to,
                  int64_t to_position, int64_t count) {
  if (from.dtype() == DT_STRING) {
    std::copy_n(from.data<std::string>() + from_position, count,
                to.mutable_data<std::string>() + to_position);
    return;
  }
  const int bits = ElementBits(from.dtype());
  const int64_t from_bit = from_position * bits;
  const int64_t to_bit = to_position * bits;
  const int64_t bytes = (from_bit | to_bit) % 8 == 0 ? count * bits / 8 : 0;
  std::copy_n(from.data() + from_bit / 8, bytes,
              to.mutable_data() + to_bit / 8);
  CopyBits(from.data(), from_bit + bytes * 8, to.mutable_data(),
           to_bit + bytes * 8, count * bits - bytes * 8);
}

void ClearElements(Tensor& tensor, int64_t position, int64_t count) {
  if (tensor.dtype() == DT_STRING) {
    std::fill_n(tensor.mutable_data<std::string>() + position, count, "");
    return;
  }
  const int bytes = ElementBytes(tensor.dtype());
  std::fill_n(tensor.mutable_data() + position * bytes, count * bytes,
              std::byte{0});
}

}  // namespace kernels
}  // namespace opforge
