#include "tests/support/tensors.h"

#include <algorithm>
#include <ostream>

#include "testing/node_case.h"

namespace opforge {

Tensor Int64s(const Sizes& dims, const std::vector<int64_t>& elements) {
  return MakeTensor(DT_INT64, dims, elements);
}

Tensor Floats(const Sizes& dims, const std::vector<float>& elements) {
  return MakeTensor(DT_FLOAT, dims, elements);
}

ValueType ParseType(absl::string_view text, DimTable& table) {
  return ParseTensorType(text, table).value();
}

void PrintTo(const Tensor& tensor, std::ostream* out) {
  *out << tensor.type().ToString();
  for (int64_t i = 0; i < std::min<int64_t>(tensor.num_elements(), 32); ++i) {
    if (tensor.dtype() == DT_STRING) {
      *out << " '" << tensor.data<std::string>()[i] << "'";
    } else {
      *out << " " << tensor.DoubleAt(i);
    }
  }
}

void PrintTo(Dim dim, std::ostream* out) { *out << dim.ToString(); }

}  // namespace opforge
