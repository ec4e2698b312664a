#ifndef OPFORGE_PARSER_PROTOBUF_WIRE_H_
#define OPFORGE_PARSER_PROTOBUF_WIRE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/io/coded_stream.h"

// Protobuf messages, read and written in place.

namespace opforge::wire {

// Protobuf's limit.
inline constexpr size_t kMaxMessageBytes = 0x7fffffff;

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

constexpr uint32_t VarintTag(int number) { return number << 3 | kVarint; }
constexpr uint32_t BytesTag(int number) { return number << 3 | kBytes; }

// DataLoss, for bytes that are no message.
absl::Status Damaged();
// ResourceExhausted, for a message that would pass the limit.
absl::Status TooLarge();

// DataLoss, for a single message that occurs twice. Protobuf would merge the
// parts, which cannot be done in place, and no serializer writes them.
absl::Status InParts(absl::string_view what);

// Steps through the fields of one message, and copies nothing.
class FieldReader {
 public:
  // `message` is no longer than kMaxMessageBytes.
  explicit FieldReader(absl::string_view message) : message_(message) {}

  // False at the end, or at damage: see status().
  bool Next() {
    begin_ = end_;
    if (begin_ == message_.size()) return false;
    return ReadShortField() || ReadAnyField();
  }
  absl::Status status() const {
    return damaged_ ? Damaged() : absl::OkStatus();
  }

  uint32_t tag() const { return tag_; }
  int number() const { return static_cast<int>(tag_ >> 3); }
  bool has_bytes() const { return (tag_ & 7) == kBytes; }
  // The value, by wire type.
  int64_t integer() const { return static_cast<int64_t>(integer_); }
  absl::string_view bytes() const {
    return {message_.data() + end_ - integer_, integer_};
  }
  // With its tag.
  absl::string_view whole() const {
    return {message_.data() + begin_, end_ - begin_};
  }

  // Appends what this field of a repeated one holds, packed or not.
  absl::Status AppendTo(std::vector<int64_t>& values) const;
  absl::Status AppendTo(std::vector<float>& values) const;

 private:
  // In nearly every field, the tag takes one byte, and so does the length or
  // the integer. This reads only such a field, and is false for any other.
  bool ReadShortField() {
    const size_t left = message_.size() - begin_;
    if (left < 2) return false;
    tag_ = static_cast<uint8_t>(message_[begin_]);
    integer_ = static_cast<uint8_t>(message_[begin_ + 1]);
    const size_t size = has_bytes() ? 2 + integer_ : 2;
    end_ = begin_ + size;
    return (tag_ | integer_) < 0x80 && number() != 0 && size <= left &&
           (has_bytes() || (tag_ & 7) == kVarint);
  }
  bool ReadAnyField();

  absl::string_view message_;
  size_t begin_ = 0;
  size_t end_ = 0;
  uint32_t tag_ = 0;
  uint64_t integer_ = 0;
  bool damaged_ = false;
};

// Fills a generated message.
template <typename Message>
absl::Status Parse(absl::string_view bytes, Message& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
             ? absl::OkStatus()
             : Damaged();
}

inline void AppendVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) {
    out.push_back(static_cast<char>(value | 0x80));
  }
  out.push_back(static_cast<char>(value));
}

inline void AppendInteger(int number, int64_t value, std::string& out) {
  AppendVarint(VarintTag(number), out);
  AppendVarint(value, out);
}

// What comes before `size` bytes in a field.
inline void AppendHeader(int number, size_t size, std::string& out) {
  AppendVarint(BytesTag(number), out);
  AppendVarint(size, out);
}

inline void AppendBytes(int number, absl::string_view bytes, std::string& out) {
  AppendHeader(number, bytes.size(), out);
  out.append(bytes.data(), bytes.size());
}

// What the last field `number` of `message` holds. Empty if there is none.
absl::string_view LastBytes(absl::string_view message, int number);

// `message` without field `number`, and with `fields` in its place.
std::string ReplaceField(absl::string_view message, int number,
                         absl::string_view fields);

// What AppendBytes writes for `size` bytes.
inline size_t FieldSize(int number, size_t size) {
  using google::protobuf::io::CodedOutputStream;
  return CodedOutputStream::VarintSize32(BytesTag(number)) +
         CodedOutputStream::VarintSize64(size) + size;
}

}  // namespace opforge::wire

#endif  // OPFORGE_PARSER_PROTOBUF_WIRE_H_
