#ifndef OPFORGE_GRAPH_SPECS_PORT_NAME_H_
#define OPFORGE_GRAPH_SPECS_PORT_NAME_H_

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// The name of an input or an output, as in `context.input("indices")`. The
// compiler hashes a literal, so finding a port compares numbers and no text.
// It refers to the text that it was made from.
class PortName {
 public:
  // NOLINTBEGIN(google-explicit-constructor,modernize-avoid-c-arrays)
  template <size_t kSize>
  consteval PortName(const char (&literal)[kSize])
      : text_(literal, kSize - 1), hash_(Hash(text_)) {}
  // For a name that is only known at run time.
  template <std::convertible_to<absl::string_view> Text>
  PortName(const Text& text) : text_(text), hash_(Hash(text_)) {}
  // NOLINTEND(google-explicit-constructor,modernize-avoid-c-arrays)

  absl::string_view text() const { return text_; }
  uint64_t hash() const { return hash_; }

 private:
  // This is 64-bit FNV-1a.
  static constexpr uint64_t Hash(absl::string_view text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char letter : text) {
      hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
    }
    return hash;
  }

  absl::string_view text_;
  uint64_t hash_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_SPECS_PORT_NAME_H_
