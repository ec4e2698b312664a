// Each step from building a graph to running it, on chains of growing length.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "benchmark/benchmark.h"
#include "parser/model_file.h"
#include "passes/simplify.h"
#include "runtime/session.h"
#include "shape_infer/shape_inference.h"

namespace opforge {
namespace {

Tensor SwappedRows() {
  const std::vector<int64_t> rows = {1, 0};
  return Tensor::Copy(DT_INT64, {2}, rows.data(), 2 * sizeof(int64_t)).value();
}

// As `chain` in scale_graphs.py.
std::shared_ptr<Graph> Chain(int64_t num_nodes) {
  auto graph = std::make_shared<Graph>("chain");
  graph->SetOpset(kOnnxDomain, 21);
  Value* first = graph->AddInput("v0", {DT_FLOAT, Shape({2, 4})});
  Value* order = graph->AddConstant("order", SwappedRows());
  Value* last = first;
  for (int64_t i = 0; i < num_nodes; i += 4) {
    last = graph->AddNode(kOnnxDomain, "Add", {last, first})->output();
    last = graph->AddNode(kOnnxDomain, "Gather", {last, order})->output();
    last = graph->AddNode(kOnnxDomain, "Transpose", {last})->output();
    last = graph->AddNode(kOnnxDomain, "Transpose", {last})->output();
  }
  graph->AddOutput(last);
  return graph;
}

// `step` gives a Status or a StatusOr.
template <typename Step>
void TimeStep(benchmark::State& state, Step step) {
  while (state.KeepRunning()) {
    if (!step().ok()) state.SkipWithError("the step failed");
  }
  state.counters["a_node"] =
      benchmark::Counter(static_cast<double>(state.range()),
                         benchmark::Counter::kIsIterationInvariantRate |
                             benchmark::Counter::kInvert);
}

void BuildChain(benchmark::State& state) {
  TimeStep(state, [&] {
    return absl::StatusOr<std::shared_ptr<Graph>>(Chain(state.range()));
  });
}

void SaveChain(benchmark::State& state, ModelFormat format) {
  const auto graph = Chain(state.range());
  TimeStep(state, [&] { return SerializeModel(*graph, {.format = format}); });
}

void LoadChain(benchmark::State& state, ModelFormat format) {
  const std::string bytes =
      SerializeModel(*Chain(state.range()), {.format = format}).value();
  TimeStep(state, [&] { return ParseModel(bytes); });
}

void InferChain(benchmark::State& state) {
  const auto graph = Chain(state.range());
  TimeStep(state, [&] { return InferShapes(*graph).status(); });
}

void BuildAndSimplifyChain(benchmark::State& state) {
  TimeStep(state, [&] { return Simplify(*Chain(state.range())); });
}

void CreateChainSession(benchmark::State& state) {
  const auto graph = Chain(state.range());
  TimeStep(state, [&] { return Session::Create(graph); });
}

void RunChain(benchmark::State& state) {
  const auto session = Session::Create(Chain(state.range())).value();
  const std::vector<float> zeros(8);
  const Tensor input = Tensor::View(DT_FLOAT, {2, 4}, zeros.data()).value();
  TimeStep(state, [&] { return session->Run({input}); });
}

constexpr int kShortest = 100;
constexpr int kLongest = 1'000'000;
#define OVER_LENGTHS RangeMultiplier(100)->Range(kShortest, kLongest)

BENCHMARK(BuildChain)->OVER_LENGTHS;
BENCHMARK_CAPTURE(SaveChain, onnx, ModelFormat::kOnnx)->OVER_LENGTHS;
BENCHMARK_CAPTURE(SaveChain, stored, ModelFormat::kNative)->OVER_LENGTHS;
BENCHMARK_CAPTURE(LoadChain, onnx, ModelFormat::kOnnx)->OVER_LENGTHS;
BENCHMARK_CAPTURE(LoadChain, stored, ModelFormat::kNative)->OVER_LENGTHS;
BENCHMARK(InferChain)->OVER_LENGTHS;
BENCHMARK(BuildAndSimplifyChain)->OVER_LENGTHS;
BENCHMARK(CreateChainSession)->OVER_LENGTHS;
BENCHMARK(RunChain)->OVER_LENGTHS;

}  // namespace
}  // namespace opforge
