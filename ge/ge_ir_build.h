#ifndef OPFORGE_GE_GE_IR_BUILD_H_
#define OPFORGE_GE_GE_IR_BUILD_H_

// The calls of GraphEngine's offline compiler. Only the dump has a meaning
// here.

#include <cstddef>
#include <cstdint>
#include <memory>

#include "ge/ge_api.h"
#include "graph/graph.h"

#pragma GCC visibility push(default)

// NOLINTBEGIN(readability-identifier-naming)
namespace ge {

// Writes the stored format as text. It adds ".txt" to a path that lacks it.
graphStatus aclgrphDumpGraph(const Graph& graph, const char* path,
                             size_t length);

// There is nothing to set up or to tear down.
inline graphStatus aclgrphBuildInitialize(const Options& /*options*/) {
  return GRAPH_SUCCESS;
}
inline void aclgrphBuildFinalize() {}

struct ModelBufferData {
  std::shared_ptr<uint8_t> data;
  uint64_t length = 0;
};

// These two always fail, and GEGetErrorMsg() says what to do instead.
graphStatus aclgrphBuildModel(const Graph& graph, const Options& options,
                              ModelBufferData& model);
graphStatus aclgrphSaveModel(const NameArg& path, const ModelBufferData& model);

}  // namespace ge
// NOLINTEND(readability-identifier-naming)

#pragma GCC visibility pop

#endif  // OPFORGE_GE_GE_IR_BUILD_H_
