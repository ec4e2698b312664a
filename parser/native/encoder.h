#ifndef OPFORGE_PARSER_NATIVE_ENCODER_H_
#define OPFORGE_PARSER_NATIVE_ENCODER_H_

#include <cstdint>
#include <string>

#include "graph/base/hash_table.h"
#include "graph/specs/attr_value.h"
#include "graph/tensors/dense_tensor.h"
#include "parser/native/codec.h"
#include "parser/native/container.h"
#include "parser/native/enums.h"

namespace opforge::native_format {

// Gives out ids that read as names, though names may be empty or repeat.
class Ids {
 public:
  std::string Take(const std::string& name);
  void Free(const std::string& id) { taken_.erase(id); }

 private:
  HashSet<std::string> taken_;
  int64_t suffixes_ = 0;
};

// Writes the dims, types, tensors and attributes of one file.
class Encoder : public Codec {
 public:
  explicit Encoder(Packer& packer) : packer_(packer) {}

  template <typename Ours, typename Stored, size_t kSize>
  Stored Enum(const EnumTable<Ours, Stored, kSize>& table, Ours value) {
    const std::optional<Stored> number = table.ToStored(value);
    if (!number) Fail("there is no ", table.noun, " ", static_cast<int>(value));
    return number.value_or(Stored{});
  }

  void Write(Dim dim, stored::Dim& proto);
  void Write(const ValueType& type, stored::Type& proto);
  void Write(const Tensor& tensor, stored::Tensor& proto);
  void Write(const AttrValue& value, stored::AttrValue& proto);
  void Write(absl::Span<const Attribute> attrs,
             Repeated<stored::Attribute>& protos);

  // Adds the dims that were mentioned, and ends the file.
  absl::Status Finish(stored::Contents& contents);

 private:
  void Write(const Shape& shape, stored::Shape& proto);
  void Write(const NamedAttrs& group, stored::AttrValue::Group& proto);
  void WriteFormula(const DimExpr& expr, stored::Formula& proto);
  void WriteAsText(const Tensor& tensor, stored::Tensor& proto);
  const std::string& IdOf(const DimExpr& expr);

  Packer& packer_;
  Ids ids_;
  HashMap<const DimExpr*, std::string> dim_ids_;
  int group_depth_ = 0;
  uint64_t bytes_as_text_ = 0;
};

}  // namespace opforge::native_format

#endif  // OPFORGE_PARSER_NATIVE_ENCODER_H_
