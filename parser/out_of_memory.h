#ifndef OPFORGE_PARSER_OUT_OF_MEMORY_H_
#define OPFORGE_PARSER_OUT_OF_MEMORY_H_

#include <new>

#include "absl/status/status.h"

namespace opforge {

// Runs `parse`, whose input decides how much memory it takes.
template <typename Parse>
auto CatchOutOfMemory(Parse parse) -> decltype(parse()) {
  try {
    return parse();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

}  // namespace opforge

#endif  // OPFORGE_PARSER_OUT_OF_MEMORY_H_
