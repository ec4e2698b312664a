#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/str_format.h"
#include "graph/ir/printer.h"

namespace opforge {
namespace {

// Takes a character off `text`, or else one byte that begins no UTF-8.
std::optional<uint32_t> ConsumeCharacter(absl::string_view& text) {
  const auto first = static_cast<uint8_t>(text[0]);
  text.remove_prefix(1);
  if (first < 0x80) return first;
  const size_t more = std::countl_one(first) - 1;
  if (more < 1 || more > std::min<size_t>(3, text.size())) return std::nullopt;
  uint32_t code = first & (0x3f >> more);
  for (const char next : text.substr(0, more)) {
    if ((next & 0xc0) != 0x80) return std::nullopt;
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<uint32_t, 4> kLeast = {0, 0x80, 0x800, 0x10000};
  if (code < kLeast[more] || code > 0x10ffff || code >> 11 == 0xd800 >> 11) {
    return std::nullopt;
  }
  text.remove_prefix(more);
  return code;
}

// The controls, line separators, and marks that reorder text.
bool ActsOnTerminal(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
         (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string Printable(absl::string_view text) {
  constexpr absl::string_view kControls = "\b\f\n\r\t";
  constexpr absl::string_view kLetters = "bfnrt";
  std::string safe;
  while (!text.empty()) {
    const char* const start = text.data();
    const std::optional<uint32_t> code = ConsumeCharacter(text);
    if (!code) {
      safe += "\ufffd";
    } else if (!ActsOnTerminal(*code)) {
      safe.append(start, text.data());
    } else if (const size_t i = kControls.find(*start); i < kControls.size()) {
      safe += {'\\', kLetters[i]};
    } else {
      absl::StrAppendFormat(&safe, "\\u%04x", *code);
    }
  }
  return safe;
}

}  // namespace opforge
