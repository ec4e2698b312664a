#include "parser/protobuf/wire.h"

#include <bit>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"

namespace opforge::wire {

static_assert(std::endian::native == std::endian::little,
              "Elements are copied to and from files as they are.");

absl::Status Damaged() {
  return absl::DataLossError("it is cut off, damaged or of another format");
}

absl::Status TooLarge() {
  return absl::ResourceExhaustedError(
      "the result is above Protobuf's limit of 2 GiB");
}

absl::Status InParts(absl::string_view what) {
  return absl::DataLossError(
      absl::StrCat(what,
                   " is stored in several parts; load and save the file with "
                   "the onnx package to join them"));
}

bool FieldReader::ReadFixed() {
  if ((tag_ & 7) == kFixed64) return stream_.ReadLittleEndian64(&integer_);
  uint32_t word = 0;
  if ((tag_ & 7) != kFixed32 || !stream_.ReadLittleEndian32(&word)) {
    return false;
  }
  integer_ = word;
  return true;
}

absl::Status FieldReader::AppendTo(std::vector<int64_t>& values) const {
  if (!has_bytes()) {
    values.push_back(integer());
    return absl::OkStatus();
  }
  FieldReader packed(bytes());
  while (packed.stream_.CurrentPosition() < integer()) {
    if (!packed.stream_.ReadVarint64(&packed.integer_)) return Damaged();
    values.push_back(packed.integer());
  }
  return absl::OkStatus();
}

absl::Status FieldReader::AppendTo(std::vector<float>& values) const {
  if (!has_bytes()) {
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(integer_)));
    return absl::OkStatus();
  }
  const absl::string_view packed = bytes();
  if (packed.size() % sizeof(float) != 0) return Damaged();
  if (packed.empty()) return absl::OkStatus();
  const size_t first = values.size();
  values.resize(first + packed.size() / sizeof(float));
  std::memcpy(&values[first], packed.data(), packed.size());
  return absl::OkStatus();
}

absl::string_view LastBytes(absl::string_view message, int number) {
  absl::string_view bytes;
  for (FieldReader field(message); field.Next();) {
    if (field.tag() == BytesTag(number)) bytes = field.bytes();
  }
  return bytes;
}

std::string ReplaceField(absl::string_view message, int number,
                         absl::string_view fields) {
  std::string result;
  for (FieldReader field(message); field.Next();) {
    if (field.number() >= number) {
      absl::StrAppend(&result, std::exchange(fields, ""));
    }
    if (field.number() != number) absl::StrAppend(&result, field.whole());
  }
  absl::StrAppend(&result, fields);
  return result;
}

}  // namespace opforge::wire
