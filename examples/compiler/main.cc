// minicc: loads an ONNX model, fuses what it can, divides it between two
// devices, and runs the parts.

#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fuse.h"
#include "graph/ir/printer.h"
#include "graph/status.h"
#include "parser/model_file.h"
#include "parser/tensor_file.h"
#include "passes/parts.h"
#include "runtime/session.h"

namespace {

using Graphs = std::vector<std::unique_ptr<opforge::Graph>>;
using Tensors = std::map<std::string, opforge::Tensor>;

bool RunsOnAcme(const opforge::Node& node) {
  return node.op().domain == "com.acme" || opforge::IsOp(&node, "MatMul");
}

absl::StatusOr<Graphs> Compile(opforge::Graph& graph) {
  OPFORGE_RETURN_IF_ERROR(
      opforge::RunPasses(graph, {acme::FuseSumRelu()}).status());
  for (const auto& node : graph.nodes()) {
    node->metadata().Set("device", RunsOnAcme(*node) ? "acme" : "host");
  }
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<opforge::Part> parts,
                           opforge::Partition(graph, RunsOnAcme));
  return opforge::Extract(parts);
}

// Takes the part's inputs from `tensors`, and adds its outputs to them.
absl::Status RunPart(std::unique_ptr<opforge::Graph> part, Tensors& tensors) {
  Tensors inputs;
  for (const opforge::Value* input : part->inputs()) {
    inputs[input->name()] = tensors[input->name()];
  }
  OPFORGE_ASSIGN_OR_RETURN(const auto session,
                           opforge::Session::Create(std::move(part)));
  OPFORGE_ASSIGN_OR_RETURN(Tensors outputs, session->RunNamed(inputs));
  tensors.merge(outputs);
  return absl::OkStatus();
}

absl::Status CompileAndRun(const char* model, absl::Span<char* const> files) {
  OPFORGE_ASSIGN_OR_RETURN(const auto graph, opforge::LoadModel(model));
  Tensors tensors;
  for (size_t i = 0; i < files.size() && i < graph->inputs().size(); ++i) {
    OPFORGE_ASSIGN_OR_RETURN(tensors[graph->inputs()[i]->name()],
                             opforge::LoadTensor(files[i]));
  }
  OPFORGE_ASSIGN_OR_RETURN(Graphs parts, Compile(*graph));
  for (auto& part : parts) {
    std::cout << opforge::ToText(*part);
    OPFORGE_RETURN_IF_ERROR(RunPart(std::move(part), tensors));
  }
  return opforge::SaveNpy(tensors[graph->outputs()[0]->name()], "output.npy");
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
