#ifndef OPFORGE_GE_GE_API_H_
#define OPFORGE_GE_GE_API_H_

// GraphEngine's Session, over the one in runtime/session.h.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "graph/tensor.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace ge {

// GraphEngine's options are about its devices, and are ignored. opforge reads
// one of its own, "opforge.threads".
class Options {
 public:
  Options() = default;
  // NOLINTBEGIN(google-explicit-constructor): either kind of map will do.
  Options(std::map<std::string, std::string> values);
  Options(const std::map<AscendString, AscendString>& values);
  Options(
      std::initializer_list<std::pair<const std::string, std::string>> values);
  // NOLINTEND(google-explicit-constructor)

  const std::map<std::string, std::string>& values() const { return values_; }

 private:
  std::map<std::string, std::string> values_;
};

// The names of some options that are ignored.
// NOLINTBEGIN(readability-identifier-naming)
inline constexpr char OPTION_EXEC_DEVICE_ID[] = "ge.exec.deviceId";
inline constexpr char OPTION_GRAPH_RUN_MODE[] = "ge.graphRunMode";
inline constexpr char OO_LEVEL[] = "ge.oo.level";
inline constexpr char OO_CONSTANT_FOLDING[] = "ge.oo.constantFolding";
// NOLINTEND(readability-identifier-naming)

// There is nothing to set up or to tear down.
inline Status GEInitialize(const Options& /*options*/) { return SUCCESS; }
inline Status GEFinalize() { return SUCCESS; }

// The message of the last call that failed on this thread.
std::string GEGetErrorMsg();
AscendString GEGetErrorMsgV2();
// The warnings about the last file that a Graph loaded on this thread.
std::string GEGetWarningMsg();
AscendString GEGetWarningMsgV2();

// All methods are thread-safe.
class Session {
 public:
  explicit Session(Options options = {});
  ~Session();

  // Builds, checks and plans the graph. If an input has no description,
  // checking and planning wait for the first run. That run's tensor then gives
  // the input its element type and format.
  Status AddGraph(uint32_t id, const Graph& graph, const Options& options = {});
  Status RemoveGraph(uint32_t id);
  // Replaces `outputs` with the results. After a failure, it is unchanged.
  Status RunGraph(uint32_t id, const std::vector<Tensor>& inputs,
                  std::vector<Tensor>& outputs);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ge

#pragma GCC visibility pop

#endif  // OPFORGE_GE_GE_API_H_
