#ifndef OPFORGE_GRAPH_IR_SOURCE_FILE_H_
#define OPFORGE_GRAPH_IR_SOURCE_FILE_H_

#include <cstdint>
#include <string>

#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// A file that a graph or a tensor was read from. Writers take care not to
// destroy it, and let nobody read the output who could not read this file.
struct SourceFile {
  // Absolute, so that it stays right when the working folder changes.
  std::string path;
  // What it holds, as a message says it: "an ONNX model".
  std::string contents;
  // The file's permission bits and group at the time that it was read.
  uint32_t permissions = 0777;
  uint32_t group = 0;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_SOURCE_FILE_H_
