// minicc: loads an ONNX model, fuses what it can, and runs it.

#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "fuse.h"
#include "graph/status.h"
#include "parser/model_file.h"
#include "parser/tensor_file.h"
#include "passes/pass.h"
#include "runtime/session.h"

namespace {

absl::StatusOr<std::unique_ptr<opforge::Session>> Compile(const char* path) {
  OPFORGE_ASSIGN_OR_RETURN(const std::shared_ptr<opforge::Graph> graph,
                           opforge::LoadModel(path));
  const opforge::Pass fuse = {"fuse-sum-relu", {"Relu"}, acme::FuseSumRelu};
  OPFORGE_ASSIGN_OR_RETURN(const opforge::PassReport report,
                           opforge::RunPasses(*graph, {fuse}));
  std::cout << report.nodes_before << " nodes became " << report.nodes_after
            << "\n";
  return opforge::Session::Create(graph);
}

absl::Status CompileAndRun(const char* model, absl::Span<char* const> files) {
  OPFORGE_ASSIGN_OR_RETURN(const auto session, Compile(model));
  for (const auto& node : session->graph().nodes()) {
    if (node->output() == nullptr) continue;
    std::cout << "  " << node->op().QualifiedName() << ": "
              << node->output()->type().ToString() << "\n";
  }
  std::vector<opforge::Tensor> inputs;
  for (const char* file : files) {
    OPFORGE_ASSIGN_OR_RETURN(inputs.emplace_back(), opforge::LoadTensor(file));
  }
  OPFORGE_ASSIGN_OR_RETURN(const auto outputs, session->Run(inputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string file = absl::StrCat("output", i, ".npy");
    OPFORGE_RETURN_IF_ERROR(opforge::SaveNpy(outputs[i], file));
    std::cout << "wrote " << file << ", " << outputs[i].type().ToString()
              << "\n";
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: minicc MODEL.onnx [INPUT.npy]...\n";
    return 2;
  }
  const absl::Status status =
      CompileAndRun(argv[1], absl::MakeSpan(argv + 2, argv + argc));
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
