#ifndef OPFORGE_TESTS_SUPPORT_TENSORS_H_
#define OPFORGE_TESTS_SUPPORT_TENSORS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/dims/dim_table.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/value_type.h"

namespace opforge {

// `T` has the size of `dtype`.
template <typename T>
Tensor MakeTensor(DataType dtype, const Sizes& dims,
                  const std::vector<T>& elements) {
  return Tensor::Copy(dtype, dims, elements.data(), elements.size() * sizeof(T))
      .value();
}

Tensor Int64s(const Sizes& dims, const std::vector<int64_t>& elements);
Tensor Floats(const Sizes& dims, const std::vector<float>& elements);

// From "float32[batch, 2*n, ?]", "int64[]" or "bool[...]".
ValueType ParseType(absl::string_view text, DimTable& table);

// For GoogleTest's messages.
void PrintTo(const Tensor& tensor, std::ostream* out);
void PrintTo(Dim dim, std::ostream* out);

}  // namespace opforge

#endif  // OPFORGE_TESTS_SUPPORT_TENSORS_H_
