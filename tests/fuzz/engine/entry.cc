// Hands libFuzzer the target that OPFORGE_FUZZ_TARGET names.

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = opforge::fuzz::OPFORGE_FUZZ_TARGET(
      {reinterpret_cast<const char*>(data), size});
  if (status.ok()) return 0;
  std::cerr << status << "\n";
  std::abort();
}
