#include "graph/tensors/value_type.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

std::string Wrap(Form form, absl::string_view inner) {
  using Ends = std::pair<const char*, const char*>;
  constexpr std::array<Ends, kNumForms> kEnds = {{
      {"", ""},
      {"sequence<", ">"},
      {"optional<", ">"},
      {"optional<sequence<", ">>"},
      {"map<string, ", ">"},
      {"map<int64, ", ">"},
      {"sequence<map<string, ", ">>"},
      {"sequence<map<int64, ", ">>"},
      {"other<", ">"},
  }};
  const auto& [open, close] = kEnds[static_cast<int>(form)];
  return absl::StrCat(open, inner, close);
}

}  // namespace

void ImportDims(DimTable& table, ValueType& type) {
  const auto import_shape = [&](Shape& shape) {
    for (Dim& dim : shape.dims()) {
      if (table.IsForeign(dim)) dim = table.Import(dim);
    }
  };
  import_shape(type.shape);
  if (table.IsForeign(type.length)) type.length = table.Import(type.length);
  if (type.items == nullptr) return;
  std::vector<Shape> items = *type.items;
  for (Shape& item : items) import_shape(item);
  if (items != *type.items) {
    type.items = std::make_shared<std::vector<Shape>>(std::move(items));
  }
}

std::string TypeName(Form form, DataType dtype) {
  return Wrap(form, DataTypeName(dtype));
}

std::string ValueType::ToString() const {
  return Wrap(form, absl::StrCat(DataTypeName(dtype), shape.ToString()));
}

bool operator==(const ValueType& a, const ValueType& b) {
  return a.form == b.form && a.dtype == b.dtype && a.shape == b.shape &&
         a.length == b.length &&
         (a.items == b.items || (a.items && b.items && *a.items == *b.items));
}

}  // namespace opforge
