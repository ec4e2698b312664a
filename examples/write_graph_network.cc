// Builds one layer of a graph network in opforge's own IR, and saves it with
// sample inputs.
//
// Each node of a ring adds up the weighted features of its two neighbours. The
// layer is written as PyTorch exports it, with each target index repeated along
// its row. A Session fuses it into one pass over the edges.

#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "graph/dims/dim_table.h"
#include "graph/ir.h"
#include "graph/status.h"
#include "parser/model_file.h"
#include "parser/tensor_file.h"

namespace opforge {
namespace {

constexpr int64_t kRingNodes = 1000;
constexpr int64_t kFeatures = 32;

void BuildLayer(Graph& graph) {
  graph.SetOpset(kOnnxDomain, 18);
  const auto add = [&](const char* name, const char* op,
                       const std::vector<Value*>& inputs) {
    Value* output = graph.AddValue(name);
    graph.AddNode(graph.FindOp(kOnnxDomain, op), inputs, {output}, name);
    return output;
  };
  const Dim nodes = graph.dim_table().Symbol("nodes");
  const Dim edges = graph.dim_table().Symbol("edges");
  Value* x = graph.AddInput("x", {DT_FLOAT, {nodes, kFeatures}});
  Value* source = graph.AddInput("source", {DT_INT64, {edges}});
  Value* target = graph.AddInput("target", {DT_INT64, {edges, 1}});
  Value* weight = graph.AddInput("weight", {DT_FLOAT, {edges, 1}});

  Value* messages = add("messages", "Mul",
                        {add("neighbours", "Gather", {x, source}), weight});
  Value* index =
      add("index", "Expand", {target, add("size", "Shape", {messages})});
  Value* sums = add("sums", "ScatterElements", {x, index, messages});
  sums->producer()->SetAttr("reduction", AttrValue::OfString("add"));
  Value* y = add("y", "Relu", {sums});
  y->DeclareType(x->type());
  graph.AddOutput(y);
}

template <typename T>
absl::Status SaveArray(const std::string& path, DataType dtype,
                       const Sizes& dims, const std::vector<T>& elements) {
  OPFORGE_ASSIGN_OR_RETURN(
      const Tensor tensor,
      Tensor::Copy(dtype, dims, elements.data(), elements.size() * sizeof(T)));
  return SaveNpy(tensor, path);
}

absl::Status WriteNetwork(const std::string& folder) {
  Graph graph("network");
  BuildLayer(graph);
  OPFORGE_RETURN_IF_ERROR(SaveModel(graph, folder + "/network.onnx"));

  std::vector<float> x(kRingNodes * kFeatures);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 7) - 3;
  std::vector<int64_t> source;
  std::vector<int64_t> target;
  for (int64_t node = 0; node < kRingNodes; ++node) {
    for (const int64_t step : {int64_t{1}, kRingNodes - 1}) {
      source.push_back((node + step) % kRingNodes);
      target.push_back(node);
    }
  }
  const int64_t edges = std::ssize(source);
  OPFORGE_RETURN_IF_ERROR(
      SaveArray(folder + "/x.npy", DT_FLOAT, {kRingNodes, kFeatures}, x));
  OPFORGE_RETURN_IF_ERROR(
      SaveArray(folder + "/source.npy", DT_INT64, {edges}, source));
  OPFORGE_RETURN_IF_ERROR(
      SaveArray(folder + "/target.npy", DT_INT64, {edges, 1}, target));
  return SaveArray(folder + "/weight.npy", DT_FLOAT, {edges, 1},
                   std::vector(edges, 0.5F));
}

}  // namespace
}  // namespace opforge

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? opforge::WriteNetwork(argv[1])
                : opforge::Invalid("usage: write_graph_network FOLDER");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
