#include "tests/support/tensors.h"

#include <algorithm>
#include <ostream>

#include "graph/dim_formula.h"

namespace opforge {

Tensor Int64s(const Sizes& dims, const std::vector<int64_t>& elements) {
  return MakeTensor(DT_INT64, dims, elements);
}

Tensor Floats(const Sizes& dims, const std::vector<float>& elements) {
  return MakeTensor(DT_FLOAT, dims, elements);
}

ValueType ParseType(absl::string_view text, DimTable& table) {
  ValueType type;
  type.dtype = DataTypeFromName(ConsumeName(text)).value();
  if (ConsumeToken(text, "[...]")) return type;
  ConsumeToken(text, "[");
  Dims dims;
  while (!ConsumeToken(text, "]")) {
    ConsumeToken(text, ",");
    if (ConsumeToken(text, "?")) {
      dims.push_back(Dim::Unknown());
      continue;
    }
    Dims symbols;
    const auto slot_of = [&](absl::string_view, absl::string_view name) {
      symbols.push_back(table.Symbol(name));
      return absl::StatusOr<int>(static_cast<int>(symbols.size()) - 1);
    };
    dims.push_back(
        DimFormula::Consume(text, slot_of).value().Evaluate([&](int slot) {
          return symbols[slot];
        }));
  }
  type.shape = dims;
  return type;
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
