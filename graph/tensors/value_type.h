#ifndef OPFORGE_GRAPH_TENSORS_VALUE_TYPE_H_
#define OPFORGE_GRAPH_TENSORS_VALUE_TYPE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/dims/dim.h"
#include "graph/tensors/data_type.h"
#include "graph/tensors/shape.h"

#pragma GCC visibility push(default)

namespace opforge {

class DimTable;

// How tensors are wrapped in a value: the nestings that some op accepts.
enum class Form : uint8_t {
  kTensor,
  kSequence,
  kOptional,
  kOptionalSequence,
  kStringMap,
  kInt64Map,
  kStringMapSequence,
  kInt64MapSequence,
  kOther,  // Any other nesting, or a sparse or opaque value.
};
inline constexpr int kNumForms = static_cast<int>(Form::kOther) + 1;

// What is known of a value before it is computed. The default knows nothing.
struct ValueType {
  ValueType() = default;
  ValueType(DataType dtype, Shape shape, Form form = Form::kTensor)
      : form(form), dtype(dtype), shape(std::move(shape)) {}

  bool is_tensor() const { return form == Form::kTensor; }
  // Until this is true, `form` means nothing.
  bool has_dtype() const { return dtype != DT_UNDEFINED; }

  // "float32[batch, 3]", "sequence<int64[...]>".
  std::string ToString() const;

  friend bool operator==(const ValueType& a, const ValueType& b);

  Form form = Form::kTensor;
  // Of the tensor, or of every tensor inside.
  DataType dtype = DT_UNDEFINED;
  Shape shape;
  // Of a sequence: its length, and each item's own shape where that is known.
  Dim length;
  std::shared_ptr<const std::vector<Shape>> items;
};

// NOLINTNEXTLINE(readability-redundant-declaration): this one exports it.
bool operator==(const ValueType& a, const ValueType& b);

// Makes every dim of `type` one of `table`'s; see DimTable::Import.
void ImportDims(DimTable& table, ValueType& type);

// "float32", "sequence<int64>", "map<string, float32>".
std::string TypeName(Form form, DataType dtype);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_TENSORS_VALUE_TYPE_H_
