// Saving and loading a ge::Graph, and the calls of GraphEngine's offline
// compiler.

#include <cstring>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "ge/builder/operator_state.h"
#include "ge/builder/read_graph.h"
#include "ge/ge_ir_build.h"
#include "ge/last_error.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "parser/model_file.h"

namespace ge {
namespace {

absl::Status SaveGraph(const Graph& graph, const std::string& path) {
  OPFORGE_ASSIGN_OR_RETURN(const auto ir, graph.Build());
  return opforge::SaveModel(*ir, path,
                            {.format = opforge::FormatOfPath(path).value_or(
                                 opforge::ModelFormat::kNative)});
}

absl::Status LoadGraph(const std::string& path, GraphState& into) {
  std::vector<opforge::Diagnostic> warnings;
  // An operator can only be of an op that the global registry declares.
  OPFORGE_ASSIGN_OR_RETURN(
      const auto ir,
      opforge::LoadModel(path, {.registry = &opforge::Registry::Global(),
                                .warnings = &warnings}));
  SetLastWarning(
      absl::StrJoin(warnings, "\n",
                    [](std::string* text, const opforge::Diagnostic& warning) {
                      text->append(warning.ToString());
                    }));
  OPFORGE_ASSIGN_OR_RETURN(const Graph read, ReadGraph(*ir));
  OPFORGE_RETURN_IF_ERROR(read.Build().status());
  into.Become(GraphState::Of(read));
  return absl::OkStatus();
}

graphStatus RefuseOfflineModel(const char* function) {
  return ReportStatus(absl::UnimplementedError(absl::StrCat(
      function,
      " is for an accelerator's offline models, which opforge does not make; "
      "use Graph::SaveToFile, or run the graph in a Session")));
}

}  // namespace

graphStatus Graph::SaveToFile(const NameArg& path) const {
  return ReportStatus(SaveGraph(*this, std::string(path.text)));
}

graphStatus Graph::LoadFromFile(const NameArg& path) {
  return ReportStatus(LoadGraph(std::string(path.text), *state_));
}

// NOLINTBEGIN(readability-identifier-naming)
graphStatus aclgrphDumpGraph(const Graph& graph, const char* path,
                             size_t length) {
  if (path == nullptr || length == 0) {
    return ReportStatus(opforge::Invalid("the path of the dump is empty"));
  }
  std::string file(path, strnlen(path, length));
  if (!absl::EndsWith(file, ".txt")) file += ".txt";
  return graph.SaveToFile(file);
}

graphStatus aclgrphBuildModel(const Graph& /*graph*/,
                              const Options& /*options*/,
                              ModelBufferData& /*model*/) {
  return RefuseOfflineModel("aclgrphBuildModel");
}

graphStatus aclgrphSaveModel(const NameArg& /*path*/,
                             const ModelBufferData& /*model*/) {
  return RefuseOfflineModel("aclgrphSaveModel");
}
// NOLINTEND(readability-identifier-naming)

}  // namespace ge
