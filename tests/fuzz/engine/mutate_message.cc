#include "tests/fuzz/engine/mutate_message.h"

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace opforge::fuzz {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

constexpr std::array<int64_t, 14> kEdges = {
    0,
    1,
    -1,
    -2,
    65,
    1025,
    1 << 24,
    std::numeric_limits<int32_t>::max(),
    std::numeric_limits<int32_t>::min(),
    int64_t{1} << 32,
    int64_t{1} << 53,
    int64_t{1} << 62,
    std::numeric_limits<int64_t>::max(),
    std::numeric_limits<int64_t>::min()};

bool Split(absl::string_view bytes, UnknownFieldSet& fields) {
  return fields.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
         !fields.empty();
}

bool HasBytes(const UnknownField& field) {
  return field.type() == UnknownField::TYPE_LENGTH_DELIMITED;
}

class Mutator {
 public:
  explicit Mutator(std::mt19937& random) : random_(random) {}

  std::string Message(absl::string_view message, absl::string_view donor) {
    UnknownFieldSet fields;
    if (!Split(message, fields)) return Bytes(std::string(message));
    UnknownFieldSet others;
    Split(donor, others);
    const int index = Pick(fields);
    UnknownField& field = *fields.mutable_field(index);
    const UnknownField& other = Counterpart(field, others);
    switch (Below(24)) {
      case 0:
        fields.DeleteSubrange(index, 1);
        break;
      case 1:
        fields.AddField(UnknownField(other));
        break;
      case 2:
        if (!others.empty()) fields.AddField(others.field(Pick(others)));
        break;
      case 3:
        fields.AddVarint(1 + Below(24), Number());
        break;
      default:
        Change(field, other);
    }
    std::string result;
    fields.SerializeToString(&result);
    return result;
  }

 private:
  int Below(size_t end) { return static_cast<int>(random_() % end); }

  int64_t Number() {
    return Below(2) == 0 ? Below(30) - 4 : kEdges.at(Below(kEdges.size()));
  }

  // The larger of two, since that is where the graph is.
  int Pick(const UnknownFieldSet& fields) {
    const auto weight = [&](int index) {
      const UnknownField& field = fields.field(index);
      return HasBytes(field) ? field.length_delimited().size() : 8;
    };
    const int first = Below(fields.field_count());
    const int second = Below(fields.field_count());
    return weight(first) >= weight(second) ? first : second;
  }

  // A field like `field` among `others`, or else itself.
  const UnknownField& Counterpart(const UnknownField& field,
                                  const UnknownFieldSet& others) {
    std::vector<const UnknownField*> alike;
    for (int i = 0; i < others.field_count(); ++i) {
      const UnknownField& other = others.field(i);
      if (other.number() == field.number() && other.type() == field.type()) {
        alike.push_back(&other);
      }
    }
    return alike.empty() ? field : *alike[Below(alike.size())];
  }

  void Change(UnknownField& field, const UnknownField& other) {
    if (field.type() == UnknownField::TYPE_VARINT) field.set_varint(Number());
    if (field.type() == UnknownField::TYPE_FIXED32) {
      field.set_fixed32(static_cast<uint32_t>(random_()) << Below(24));
    }
    if (!HasBytes(field)) return;
    field.set_length_delimited(
        Below(10) == 0
            ? absl::StrCat(other.length_delimited())
            : Message(field.length_delimited(), other.length_delimited()));
  }

  std::string Bytes(std::string bytes) {
    const size_t words = bytes.size() / sizeof(int64_t);
    if (words > 0 && bytes.size() % sizeof(int64_t) == 0 && Below(2) == 0) {
      const int64_t number = Number();  // As an element of a shape tensor.
      return bytes.replace(Below(words) * sizeof(number), sizeof(number),
                           reinterpret_cast<const char*>(&number),
                           sizeof(number));
    }
    const size_t size = bytes.size();
    bytes.resize(size + 32);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()),
                                  size, bytes.size()));
    return bytes;
  }

  std::mt19937& random_;
};

}  // namespace

std::string MutateMessage(absl::string_view message, absl::string_view donor,
                          std::mt19937& random) {
  return Mutator(random).Message(message, donor);
}

}  // namespace opforge::fuzz
