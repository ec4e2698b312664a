// onnx_round_trip [IN OUT]...: imports each model and exports it again.

#include <iostream>

#include "parser/model_file.h"

int main(int argc, char** argv) {
  int failures = 0;
  for (int i = 1; i + 1 < argc; i += 2) {
    const auto graph = opforge::LoadModel(argv[i]);
    const absl::Status status =
        graph.ok() ? opforge::SaveOnnx(**graph, argv[i + 1]) : graph.status();
    if (status.ok()) continue;
    std::cerr << argv[i] << ": " << status.message() << "\n";
    ++failures;
  }
  return failures == 0 ? 0 : 1;
}
