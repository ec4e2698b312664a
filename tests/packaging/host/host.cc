// Checks and runs the lookup model of examples/, in the current folder, and
// loads a plugin.

#include <fstream>
#include <iostream>
#include <memory>

#include "graph/registry.h"
#include "graph/status.h"
#include "parser/model_file.h"
#include "parser/tensor_file.h"
#include "runtime/plugin.h"
#include "runtime/session.h"
#include "shape_infer/shape_inference.h"

#ifdef WITH_LIBONNX
#include "onnx/defs/schema.h"
#include "onnx/onnx_pb.h"
#endif

namespace {

absl::Status UseLibonnx() {
#ifdef WITH_LIBONNX
  onnx::ModelProto model;
  std::ifstream file("lookup.onnx", std::ios::binary);
  if (!model.ParseFromIstream(&file) || model.graph().node_size() != 3 ||
      onnx::OpSchemaRegistry::Schema("GatherND") == nullptr) {
    return absl::InternalError("libonnx does not work beside opforge");
  }
#endif
  return absl::OkStatus();
}

absl::Status CheckAndRun(const char* plugin) {
  OPFORGE_RETURN_IF_ERROR(UseLibonnx());
  OPFORGE_RETURN_IF_ERROR(opforge::LoadPlugin(plugin));
  OPFORGE_RETURN_IF_ERROR(
      opforge::Registry::Global().Find("ge", "FromPlugin").status());

  OPFORGE_ASSIGN_OR_RETURN(const std::shared_ptr<opforge::Graph> graph,
                           opforge::LoadModel("lookup.onnx"));
  OPFORGE_RETURN_IF_ERROR(opforge::InferShapes(*graph).status());
  OPFORGE_ASSIGN_OR_RETURN(const auto session, opforge::Session::Create(graph));
  OPFORGE_ASSIGN_OR_RETURN(const auto table, opforge::LoadTensor("table.npy"));
  OPFORGE_ASSIGN_OR_RETURN(const auto sentences,
                           opforge::LoadTensor("sentences.npy"));
  OPFORGE_ASSIGN_OR_RETURN(const auto outputs,
                           session->Run({table, sentences}));
  return opforge::SaveNpy(outputs[1], "embeddings.npy");
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? CheckAndRun(argv[1]) : opforge::Invalid("usage: host PLUGIN");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
