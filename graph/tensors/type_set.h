#ifndef OPFORGE_GRAPH_TENSORS_TYPE_SET_H_
#define OPFORGE_GRAPH_TENSORS_TYPE_SET_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "graph/tensors/data_type.h"
#include "graph/tensors/value_type.h"

#pragma GCC visibility push(default)

namespace opforge {

// The versions of a domain from `first` up to, but not including, `end`.
struct VersionRange {
  static constexpr int kOpen = std::numeric_limits<int>::max();

  constexpr bool Contains(int version) const {
    return first <= version && version < end;
  }
  friend bool operator==(const VersionRange&, const VersionRange&) = default;

  int first = 0;
  int end = kOpen;
};

// The types that a port or a kernel takes.
class TypeSet {
 public:
  constexpr TypeSet() = default;
  // Tensors of these types.
  constexpr TypeSet(std::initializer_list<DataType> types) {
    for (const DataType type : types) Add(Form::kTensor, type);
  }
  static constexpr TypeSet Any() {
    TypeSet set;
    set.masks_.fill(~uint64_t{0});
    return set;
  }

  constexpr void Add(Form form, DataType type) {
    masks_[static_cast<int>(form)] |= uint64_t{1} << type;
  }
  constexpr bool Contains(Form form, DataType type) const {
    return static_cast<uint32_t>(type) < kDataTypeLimit &&
           ((masks_[static_cast<int>(form)] >> type) & 1) != 0;
  }
  constexpr bool Contains(DataType type) const {
    return Contains(Form::kTensor, type);
  }
  // These tensor types, wrapped in `form`.
  constexpr TypeSet As(Form form) const {
    TypeSet set;
    set.masks_[static_cast<int>(form)] = masks_[0];
    return set;
  }
  friend constexpr TypeSet operator|(TypeSet a, const TypeSet& b) {
    for (int i = 0; i < kNumForms; ++i) a.masks_[i] |= b.masks_[i];
    return a;
  }
  friend bool operator==(const TypeSet&, const TypeSet&) = default;

  // Gives nothing unless the set has exactly one member.
  std::optional<std::pair<Form, DataType>> OnlyMember() const;
  // The members have no shapes. They are sorted by form and then by type
  // number.
  std::vector<ValueType> Members() const;
  // "int32, int64", or "any type".
  std::string ToString() const;

 private:
  std::array<uint64_t, kNumForms> masks_{};
};

// A type set as DATATYPE declares it: members may come and go with the version.
//   TensorType({DT_FLOAT}) | TensorType({DT_BF16}).Since(13)
class TensorType {
 public:
  TensorType(std::initializer_list<DataType> types)
      : TensorType(TypeSet(types)) {}
  explicit TensorType(DataType type) : TensorType(TypeSet({type})) {}
  // NOLINTNEXTLINE(google-explicit-constructor): DATATYPE takes either.
  TensorType(const TypeSet& types);
  TensorType(const TensorType&);
  TensorType& operator=(const TensorType&);
  ~TensorType();

  // The same members, none of them before `version`.
  TensorType Since(int version) const;
  // The same members, none of them from `version` on.
  TensorType Before(int version) const;
  TensorType As(Form form) const;
  friend TensorType operator|(const TensorType& a, const TensorType& b);

  TypeSet At(int version) const;

  // GraphEngine's named sets.
  static TensorType ALL();
  static TensorType BasicType();
  static TensorType ComplexDataType();
  static TensorType FLOAT();
  static TensorType FloatingDataType();
  static TensorType IndexNumberType();
  static TensorType IntegerDataType();
  static TensorType NumberType();
  static TensorType OrdinaryType();
  static TensorType QuantifiedType();
  static TensorType RealNumberType();
  static TensorType SignedDataType();
  static TensorType UnaryDataType();
  static TensorType UnsignedDataType();

  friend bool operator==(const TensorType&, const TensorType&) = default;

 private:
  struct Part {
    friend bool operator==(const Part&, const Part&) = default;

    TypeSet types;
    VersionRange versions;
  };

  std::vector<Part> parts_;
};

// NOLINTNEXTLINE(readability-redundant-declaration): this one exports it.
TensorType operator|(const TensorType& a, const TensorType& b);

// A port's type argument, read from its source text.
struct PortTypes {
  // The name of a DATATYPE, if the text is one in quotes.
  std::string variable;
  // Any type, if there is only a variable, or a word that could not be read.
  TypeSet types;
  // The arguments of a ByColumn, whose union is `types`.
  std::vector<TypeSet> columns;
  std::vector<std::string> unread_words;
};

// Reads the type and set names in `text` and ignores the punctuation, which in
// real GraphEngine headers is often not C++.
PortTypes ParsePortTypes(absl::string_view text);

// The text that reads as these columns of tensor types, and as this variable
// unless it is empty: `"T" ByColumn(float32, int32 | int64)`.
std::string SpellColumns(const std::vector<TypeSet>& columns,
                         absl::string_view variable = "");

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_TENSORS_TYPE_SET_H_
