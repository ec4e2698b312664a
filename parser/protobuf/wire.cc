#include "parser/protobuf/wire.h"

#include <bit>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"

namespace opforge::wire {
namespace {

using google::protobuf::io::CodedInputStream;

CodedInputStream StreamOver(absl::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Sets `value` to the field's number, or to the length of its bytes.
bool ReadFieldValue(uint32_t tag, CodedInputStream& stream, uint64_t& value) {
  switch (tag & 7) {
    case kVarint:
      return stream.ReadVarint64(&value);
    case kBytes:
      return stream.ReadVarint64(&value) && value <= kMaxMessageBytes &&
             stream.Skip(static_cast<int>(value));
    case kFixed64:
      return stream.ReadLittleEndian64(&value);
    case kFixed32: {
      uint32_t word = 0;
      const bool is_read = stream.ReadLittleEndian32(&word);
      value = word;
      return is_read;
    }
    default:
      return false;
  }
}

}  // namespace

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

bool FieldReader::ReadAnyField() {
  // Next most common is a length of two bytes, as most nodes have.
  if (const absl::string_view rest = message_.substr(begin_); rest.size() > 2) {
    const auto low = static_cast<uint8_t>(rest[1]);
    const auto high = static_cast<uint8_t>(rest[2]);
    tag_ = static_cast<uint8_t>(rest[0]);
    integer_ = (low & 0x7fU) | high << 7U;
    end_ = begin_ + 3 + integer_;
    if ((tag_ | high) < 0x80 && low >= 0x80 && has_bytes() && number() != 0 &&
        end_ <= message_.size()) {
      return true;
    }
  }
  CodedInputStream stream = StreamOver(message_.substr(begin_));
  tag_ = stream.ReadTagNoLastTag();
  damaged_ = number() == 0 || !ReadFieldValue(tag_, stream, integer_);
  end_ = begin_ + stream.CurrentPosition();
  return !damaged_;
}

absl::Status FieldReader::AppendTo(std::vector<int64_t>& values) const {
  if (!has_bytes()) {
    values.push_back(integer());
    return absl::OkStatus();
  }
  CodedInputStream packed = StreamOver(bytes());
  while (packed.CurrentPosition() < integer()) {
    uint64_t value = 0;
    if (!packed.ReadVarint64(&value)) return Damaged();
    values.push_back(static_cast<int64_t>(value));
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
