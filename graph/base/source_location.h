#ifndef OPFORGE_GRAPH_BASE_SOURCE_LOCATION_H_
#define OPFORGE_GRAPH_BASE_SOURCE_LOCATION_H_

#include <cstring>
#include <string>

#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// A place in C++ source. As a default argument, Current() is the caller's.
struct SourceLocation {
  static constexpr SourceLocation Current(const char* file = __builtin_FILE(),
                                          int line = __builtin_LINE()) {
    return {file, line};
  }

  bool known() const { return file != nullptr; }
  // What messages and stored files show. An absolute path would only tell where
  // someone built the program, so its folders are left out.
  const char* shown_file() const {
    return file[0] == '/' ? std::strrchr(file, '/') + 1 : file;
  }
  std::string ToString() const {
    return known() ? std::string(shown_file()) + ":" + std::to_string(line)
                   : "an unknown place";
  }

  const char* file = nullptr;
  int line = 0;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_SOURCE_LOCATION_H_
