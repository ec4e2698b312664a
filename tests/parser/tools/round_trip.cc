// onnx_round_trip [IN OUT]...: loads each model and saves it in the format
// of OUT.

#include <iostream>

#include "parser/model_file.h"

int main(int argc, char** argv) {
  int failures = 0;
  for (int i = 1; i + 1 < argc; i += 2) {
    const auto graph = opforge::LoadModel(argv[i]);
    const absl::Status status =
        graph.ok() ? opforge::SaveModel(**graph, argv[i + 1]) : graph.status();
    if (status.ok()) continue;
    std::cerr << argv[i] << ": " << status.message() << "\n";
    ++failures;
  }
  return failures == 0 ? 0 : 1;
}
