#ifndef OPFORGE_PARSER_NATIVE_DECODER_H_
#define OPFORGE_PARSER_NATIVE_DECODER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/specs/attr_value.h"
#include "graph/tensors/dense_tensor.h"
#include "parser/native/codec.h"
#include "parser/native/enums.h"

namespace opforge::native_format {

// Reads the dims, types, tensors and attributes of one file.
class Decoder : public Codec {
 public:
  // `data` is what Unpack gave.
  explicit Decoder(absl::string_view data)
      : data_(data), unclaimed_bytes_(data.size()) {}

  template <typename Ours, typename Stored, size_t kSize>
  Ours Enum(const EnumTable<Ours, Stored, kSize>& table, int number) {
    const std::optional<Ours> value = table.FromStored(number);
    if (!value) Fail("there is no ", table.noun, " ", number);
    return value.value_or(Ours{});
  }

  // Until then, every id of a dim is a fault. `protos` outlives this.
  void DefineDims(const Repeated<stored::NamedDim>& protos, DimTable& table);

  Dim Read(const stored::Dim& proto);
  ValueType Read(const stored::Type& proto);
  Tensor Read(const stored::Tensor& proto);
  AttrValue Read(const stored::AttrValue& proto);
  std::vector<Attribute> Read(const Repeated<stored::Attribute>& protos);

  // If `in_place`, a large tensor is left in the data until it is needed.
  void ReadConstant(const stored::Tensor& proto, bool in_place, Value& value);

 private:
  Shape Read(const stored::Shape& proto);
  NamedAttrs Read(const stored::AttrValue::Group& proto);
  Dim ReadSymbol(const stored::NamedDim& proto, DimTable& table);
  Dim ReadFormula(const stored::Formula& proto);
  // The elements as they lie in memory, for any type but strings.
  absl::StatusOr<absl::string_view> FindElements(const stored::Tensor& proto,
                                                 DataType dtype);
  absl::StatusOr<Tensor> ReadTensor(const stored::Tensor& proto);

  template <typename Items>
  auto ReadAll(const Items& protos);
  template <typename Items>
  typename Items::value_type Only(const Items& items);

  absl::string_view data_;
  // No two tensors share bytes, so a small file cannot fill the memory.
  uint64_t unclaimed_bytes_;
  HashMap<absl::string_view, Dim> dims_;
  int group_depth_ = 0;
};

}  // namespace opforge::native_format

#endif  // OPFORGE_PARSER_NATIVE_DECODER_H_
