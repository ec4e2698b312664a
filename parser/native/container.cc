#include "parser/native/container.h"

#include <cstring>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/text_format.h"
#include "graph/ir.h"
#include "graph/status.h"
#include "parser/protobuf/arena_message.h"
#include "parser/protobuf/text_message.h"
#include "parser/protobuf/wire.h"

namespace opforge::native_format {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr absl::string_view kMagic = "\x89OPFORGE";
constexpr absl::string_view kVersionKey = "opforge_version";
// The magic and the version; the offset of the Contents and the magic.
constexpr size_t kHeaderBytes = 16;
constexpr size_t kFooterBytes = 16;
constexpr uint64_t kElementAlignment = 64;
// A subgraph takes three messages, and so does a group of attributes.
constexpr int kMaxMessageDepth = 7 * kMaxNesting;

// Little-endian, as wire.cc requires the machine to be.
uint64_t ReadWord(absl::string_view bytes, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof(word));
  return word;
}

std::string WordBytes(uint64_t word) {
  return {reinterpret_cast<const char*>(&word), sizeof(word)};
}

absl::Status CheckFileVersion(uint64_t version) {
  if (version == 0) return absl::DataLossError("it states no format version");
  if (version <= kVersion) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(
      "it has format version ", version, ", but this opforge reads up to ",
      "version ", kVersion, "; use a newer release"));
}

absl::Status CutOff() {
  return absl::DataLossError("it is cut off: its closing bytes are missing");
}

absl::Status UnpackBinary(absl::string_view& bytes,
                          stored::Contents& contents) {
  if (bytes.size() < kHeaderBytes) return CutOff();
  OPFORGE_RETURN_IF_ERROR(CheckFileVersion(ReadWord(bytes, kMagic.size())));
  if (bytes.size() < kHeaderBytes + kFooterBytes ||
      !absl::EndsWith(bytes, kMagic)) {
    return CutOff();
  }
  const size_t end = bytes.size() - kFooterBytes;
  const uint64_t begin = ReadWord(bytes, end);
  if (begin < kHeaderBytes || begin > end ||
      end - begin > wire::kMaxMessageBytes) {
    return wire::Damaged();
  }
  CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(bytes.data()) + begin,
      static_cast<int>(end - begin));
  stream.SetRecursionLimit(kMaxMessageDepth);
  bytes = bytes.substr(0, begin);
  return contents.ParseFromCodedStream(&stream) &&
                 stream.ConsumedEntireMessage()
             ? absl::OkStatus()
             : wire::Damaged();
}

// Before the rest is parsed, since a newer file may have other fields.
uint64_t VersionOfText(absl::string_view text) {
  text = SkipComments(absl::StripPrefix(SkipComments(text), kVersionKey));
  text = SkipComments(absl::StripPrefix(text, ":"));
  uint64_t version = 0;
  return absl::SimpleAtoi(text.substr(0, text.find_first_not_of("0123456789")),
                          &version)
             ? version
             : 0;
}

absl::Status UnpackText(absl::string_view text, stored::Contents& contents) {
  OPFORGE_RETURN_IF_ERROR(CheckFileVersion(VersionOfText(text)));
  ArenaMessage<stored::TextFile> message;
  stored::TextFile& file = *message;
  OPFORGE_RETURN_IF_ERROR(ParseTextMessage(text, file, kMaxMessageDepth));
  if (!file.has_contents()) return CutOff();
  contents = file.contents();
  return absl::OkStatus();
}

absl::StatusOr<std::string> PrintText(const stored::Contents& contents) {
  ArenaMessage<stored::TextFile> message;
  stored::TextFile& file = *message;
  file.set_opforge_version(kVersion);
  *file.mutable_contents() = contents;
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);
  std::string text;
  if (printer.PrintToString(file, &text) &&
      text.size() <= wire::kMaxMessageBytes) {
    return text;
  }
  return absl::ResourceExhaustedError(
      "the text is above Protobuf's limit of 2 GiB; write a binary file");
}

}  // namespace

bool IsBinary(absl::string_view bytes) {
  return bytes.size() >= 2 &&
         absl::StartsWith(kMagic, bytes.substr(0, kMagic.size()));
}

bool IsText(absl::string_view bytes) {
  return absl::StartsWith(SkipComments(WithoutByteOrderMark(bytes)),
                          kVersionKey);
}

uint64_t VersionOf(absl::string_view bytes) {
  return IsBinary(bytes) ? ReadWord(bytes, kMagic.size())
                         : VersionOfText(WithoutByteOrderMark(bytes));
}

absl::StatusOr<absl::string_view> Unpack(absl::string_view bytes,
                                         stored::Contents& contents) {
  if (IsBinary(bytes)) {
    OPFORGE_RETURN_IF_ERROR(UnpackBinary(bytes, contents));
    return bytes;
  }
  if (!IsText(bytes)) return absl::DataLossError("it is of another format");
  OPFORGE_RETURN_IF_ERROR(UnpackText(WithoutByteOrderMark(bytes), contents));
  return absl::string_view();
}

absl::Status Packer::Write(absl::string_view bytes) {
  size_ += bytes.size();
  return sink_(bytes);
}

absl::Status Packer::PadTo(uint64_t alignment) {
  if (size_ == 0) {
    OPFORGE_RETURN_IF_ERROR(Write(absl::StrCat(kMagic, WordBytes(kVersion))));
  }
  return Write(std::string(-size_ % alignment, '\0'));
}

absl::StatusOr<uint64_t> Packer::AddElements(absl::string_view raw) {
  OPFORGE_RETURN_IF_ERROR(PadTo(kElementAlignment));
  const uint64_t offset = size_;
  OPFORGE_RETURN_IF_ERROR(Write(raw));
  return offset;
}

absl::Status Packer::Finish(const stored::Contents& contents) {
  if (is_text_) {
    OPFORGE_ASSIGN_OR_RETURN(const std::string text, PrintText(contents));
    return Write(text);
  }
  if (contents.ByteSizeLong() > wire::kMaxMessageBytes) {
    return absl::ResourceExhaustedError(
        "the graph and its strings are above Protobuf's limit of 2 GiB");
  }
  OPFORGE_RETURN_IF_ERROR(PadTo(1));
  const uint64_t offset = size_;
  OPFORGE_RETURN_IF_ERROR(Write(contents.SerializeAsString()));
  return Write(absl::StrCat(WordBytes(offset), kMagic));
}

}  // namespace opforge::native_format
