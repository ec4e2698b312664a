// Has libFuzzer change binary models field by field.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/fuzz/engine/mutate_message.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

absl::string_view AsText(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// All of an ONNX or TensorFlow file, and the Contents of a stored one.
absl::string_view MessageIn(absl::string_view file) {
  constexpr size_t kFooterBytes = 16;
  if (file.size() < kFooterBytes || !absl::EndsWith(file, "OPFORGE")) {
    return file;
  }
  file.remove_suffix(kFooterBytes);
  size_t begin = 0;
  std::memcpy(&begin, file.data() + file.size(), sizeof(begin));
  return absl::ClippedSubstr(file, begin);
}

size_t MutateFile(absl::string_view file, absl::string_view donor, uint8_t* out,
                  size_t max_size, unsigned seed) {
  std::mt19937 random(seed);
  const absl::string_view message = MessageIn(file);
  const size_t begin = message.data() - file.data();
  const std::string result = absl::StrCat(
      file.substr(0, begin),
      opforge::fuzz::MutateMessage(message, MessageIn(donor), random),
      file.substr(begin + message.size()));
  const size_t size = std::min(result.size(), max_size);
  std::copy_n(result.begin(), size, out);
  return size;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  // Broken framing has to be tried too.
  if (seed % 8 == 0) return LLVMFuzzerMutate(data, size, max_size);
  return MutateFile(AsText(data, size), AsText(data, size), data, max_size,
                    seed);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size,
                                            const uint8_t* donor,
                                            size_t donor_size, uint8_t* out,
                                            size_t max_size, unsigned seed) {
  return MutateFile(AsText(data, size), AsText(donor, donor_size), out,
                    max_size, seed);
}
