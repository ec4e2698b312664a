#ifndef OPFORGE_GRAPH_SPECS_ATTR_VALUE_H_
#define OPFORGE_GRAPH_SPECS_ATTR_VALUE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/tensors/data_type.h"

#pragma GCC visibility push(default)

namespace opforge {

class Tensor;
class DimTable;
struct ValueType;
struct NamedAttrs;

enum class AttrKind : uint8_t {
  kNone,
  kInt,
  kFloat,
  kBool,
  kString,
  kType,
  kTensor,
  kBytes,
  kNamedAttrs,
  kValueType,
  kListInt,
  kListFloat,
  kListBool,
  kListString,
  kListType,
  kListTensor,
  kListListInt,
  kListNamedAttrs,
  // Inside a function: stands for the caller's attribute named by AsString().
  kReference,
  // GraphEngine's other spellings.
  kAscendString = kString,
  kListAscendString = kListString,
};

// As ATTR spells it: "Int", "ListFloat".
absl::string_view AttrKindName(AttrKind kind);

// An attribute's value. Immutable and cheap to copy.
//
// Every accessor gives zero or an empty value where there is no value. In a
// rule, a kernel or a pass, an accessor of another kind than the value's is a
// mistake; see graph/base/mistake.h. Elsewhere it too gives zero or empty.
class AttrValue {
 public:
  AttrValue() = default;
  AttrValue(const AttrValue&) = default;
  AttrValue(AttrValue&&) = default;
  AttrValue& operator=(const AttrValue&) = default;
  AttrValue& operator=(AttrValue&&) = default;
  // Out of line, to keep a thousand declarations small.
  ~AttrValue();

  static AttrValue OfInt(int64_t value);
  static AttrValue OfFloat(float value);
  static AttrValue OfBool(bool value);
  static AttrValue OfString(absl::string_view value);
  static AttrValue OfType(DataType value);
  static AttrValue OfTensor(const Tensor& value);
  static AttrValue OfBytes(absl::Span<const uint8_t> value);
  static AttrValue OfNamedAttrs(const NamedAttrs& value);
  static AttrValue OfValueType(const ValueType& value);
  static AttrValue OfListInt(absl::Span<const int64_t> value);
  static AttrValue OfListFloat(absl::Span<const float> value);
  static AttrValue OfListBool(const std::vector<bool>& value);
  static AttrValue OfListString(absl::Span<const std::string> value);
  static AttrValue OfListType(absl::Span<const DataType> value);
  static AttrValue OfListTensor(const std::vector<Tensor>& value);
  static AttrValue OfListListInt(absl::Span<const std::vector<int64_t>> value);
  static AttrValue OfListNamedAttrs(const std::vector<NamedAttrs>& value);
  static AttrValue OfReference(absl::string_view attr_name);

  AttrKind kind() const { return kind_; }
  bool has_value() const { return kind_ != AttrKind::kNone; }

  // Also reads a Bool or a Type.
  int64_t AsInt() const {
    if (!IsInteger()) ReportMisread(AttrKind::kInt);
    return integer_;
  }
  // Also reads an Int, which is what ONNX has for flags.
  bool AsBool() const {
    if (!IsInteger()) ReportMisread(AttrKind::kBool);
    return integer_ != 0;
  }
  float AsFloat() const {
    if (kind_ != AttrKind::kFloat) ReportMisread(AttrKind::kFloat);
    return real_;
  }
  // Also reads an Int that holds a DataType. Otherwise DT_UNDEFINED.
  DataType AsType() const;
  const std::string& AsString() const;
  const Tensor& AsTensor() const;
  const std::vector<uint8_t>& AsBytes() const;
  const NamedAttrs& AsNamedAttrs() const;
  const ValueType& AsValueType() const;
  const std::vector<int64_t>& AsListInt() const;
  const std::vector<float>& AsListFloat() const;
  const std::vector<bool>& AsListBool() const;
  const std::vector<std::string>& AsListString() const;
  const std::vector<DataType>& AsListType() const;
  const std::vector<Tensor>& AsListTensor() const;
  const std::vector<std::vector<int64_t>>& AsListListInt() const;
  const std::vector<NamedAttrs>& AsListNamedAttrs() const;

  // For people: 3, "add", [1, 2], float32[2, 2].
  std::string ToString() const;

  friend bool operator==(const AttrValue& a, const AttrValue& b);

 private:
  template <typename T>
  static AttrValue Boxed(AttrKind kind, T value);
  template <typename T>
  const T& Unboxed(AttrKind kind) const;
  bool IsInteger() const {
    return kind_ == AttrKind::kInt || kind_ == AttrKind::kBool ||
           kind_ == AttrKind::kType;
  }
  // Does nothing where there is no value yet.
  void ReportMisread(AttrKind wanted) const;

  AttrKind kind_ = AttrKind::kNone;
  float real_ = 0;
  int64_t integer_ = 0;
  std::shared_ptr<const void> box_;
};

// NOLINTNEXTLINE(readability-redundant-declaration): this one exports it.
bool operator==(const AttrValue& a, const AttrValue& b);

// Makes every dim in `value` one of `table`'s; see DimTable::Import.
void ImportDims(DimTable& table, AttrValue& value);

struct Attribute {
  friend bool operator==(const Attribute&, const Attribute&) = default;

  std::string name;
  AttrValue value;
};

// A named group of attributes, as the value of one.
struct NamedAttrs {
  friend bool operator==(const NamedAttrs&, const NamedAttrs&) = default;

  std::string name;
  std::vector<Attribute> attrs;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_SPECS_ATTR_VALUE_H_
