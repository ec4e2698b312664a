// The indexing kernels through a Session, swept over sizes, row widths, element
// sizes and patterns of indices. PlainCopy is the memory traffic to compare
// with.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "benchmark/benchmark.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"
#include "runtime/session.h"

namespace opforge {
namespace {

enum Pattern : uint8_t { kUniform, kSorted, kSkewed, kUniformInt32 };

Tensor Zeros(DataType dtype, const Sizes& dims) {
  Tensor tensor = Tensor::Allocate(dtype, dims).value();
  std::memset(tensor.mutable_data(), 0, tensor.num_bytes());
  return tensor;
}

template <typename T>
Tensor FromVector(DataType dtype, const Sizes& dims,
                  const std::vector<T>& values) {
  return Tensor::Copy(dtype, dims, values.data(), values.size() * sizeof(T))
      .value();
}

Tensor Scalar(int64_t value) {
  return FromVector<int64_t>(DT_INT64, {}, {value});
}

Tensor Indices(const Sizes& dims, int64_t bound, int64_t pattern = kUniform) {
  std::mt19937_64 engine(bound);
  std::uniform_real_distribution<double> unit;
  std::vector<int64_t> indices(CountElements(dims).value());
  for (int64_t& index : indices) {
    const double drawn =
        pattern == kSkewed ? std::pow(unit(engine), 8) : unit(engine);
    index = static_cast<int64_t>(drawn * static_cast<double>(bound));
  }
  if (pattern == kSorted) std::sort(indices.begin(), indices.end());
  if (pattern != kUniformInt32) return FromVector(DT_INT64, dims, indices);
  return FromVector<int32_t>(DT_INT32, dims, {indices.begin(), indices.end()});
}

// The splits and values of rows from 0 to twice `mean` long.
std::pair<Tensor, Tensor> Ragged(int64_t rows, int64_t mean) {
  Tensor splits = Indices({rows + 1}, 2 * mean + 1);
  auto* split = splits.mutable_data<int64_t>();
  split[0] = 0;
  for (int64_t i = 0; i < rows; ++i) split[i + 1] += split[i];
  return {splits, Zeros(DT_INT32, {split[rows]})};
}

struct Workload {
  std::string domain;
  std::string op;
  std::vector<Tensor> inputs;
  std::vector<Attribute> attrs;
  int num_outputs = 1;
  bool in_place = false;
};

// The first argument of every benchmark is the number of threads.
void Measure(benchmark::State& state, const Workload& workload) {
  const auto graph = std::make_shared<Graph>();
  std::vector<Value*> inputs;
  inputs.reserve(workload.inputs.size());
  for (const Tensor& input : workload.inputs) {
    inputs.push_back(graph->AddInput("", input.type()));
  }
  const Node* node = graph->AddNode(workload.domain, workload.op, inputs,
                                    workload.attrs, workload.num_outputs);
  for (Value* output : node->outputs()) graph->AddOutput(output);
  const auto session =
      Session::Create(graph, {.threads = static_cast<int>(state.range(0))});
  if (!session.ok())
    return state.SkipWithError(session.status().ToString().c_str());

  const std::vector<int> donated(workload.in_place ? 1 : 0, 0);
  size_t bytes = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    const auto outputs = (*session)->Run(workload.inputs, {.donate = donated});
    if (!outputs.ok())
      return state.SkipWithError(outputs.status().ToString().c_str());
    for (const Tensor& output : *outputs) bytes += output.num_bytes();
  }
  if (!workload.in_place) state.SetBytesProcessed(static_cast<int64_t>(bytes));
}

// Runs every combination of the arguments, on one thread and on two.
struct Sweep {
  Sweep(const char* name, void (*function)(benchmark::State&),
        std::vector<std::string> names,
        std::vector<std::vector<int64_t>> values) {
    names.insert(names.begin(), "threads");
    values.insert(values.begin(), {1, 2});
    benchmark::RegisterBenchmark(name, function)
        ->ArgNames(names)
        ->ArgsProduct(values)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }
};

std::vector<int64_t> ByteSizes() {
  return {40, 1 << 12, 1 << 18, 1 << 23, 1 << 27, 1 << 30};
}
std::vector<int64_t> Patterns() {
  return {kUniform, kSorted, kSkewed, kUniformInt32};
}

void PlainCopy(benchmark::State& state) {
  const Tensor from = Zeros(DT_UINT8, {state.range(0)});
  Tensor to = Zeros(DT_UINT8, {state.range(0)});
  for ([[maybe_unused]] const auto iteration : state) {
    std::memcpy(to.mutable_data(), from.data(), from.num_bytes());
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK(PlainCopy)
    ->ArgName("bytes")
    ->ArgsProduct({ByteSizes()})
    ->Unit(benchmark::kMicrosecond);

// As many lookups as rows.
Workload RowLookups(const char* op, int64_t bytes, int64_t width,
                    int64_t pattern) {
  const int64_t rows = bytes / width;
  const Tensor data = Zeros(DT_UINT8, {rows, width});
  Workload workload = {
      kGeDomain, op, {data, Indices({rows, 1}, rows, pattern)}};
  if (workload.op != "GatherNd")
    workload.inputs.push_back(Zeros(DT_UINT8, {rows, width}));
  return workload;
}

constexpr int64_t kTypicalBytes = 1 << 23;

template <bool kGathers>
struct RowSweeps {
  static constexpr const char* kOp =
      kGathers ? "GatherNd" : "TensorScatterUpdate";

  static void BySize(benchmark::State& state) {
    Measure(state, RowLookups(kOp, state.range(1),
                              state.range(1) < 256 ? 4 : 256, kUniform));
  }
  static void ByWidth(benchmark::State& state) {
    Measure(state, RowLookups(kOp, kTypicalBytes, state.range(1), kUniform));
  }
  static void ByPattern(benchmark::State& state) {
    Measure(state, RowLookups(kOp, kTypicalBytes, 64, state.range(1)));
  }

  Sweep sizes = {kGathers ? "Gather/size" : "Scatter/size",
                 BySize,
                 {"bytes"},
                 {ByteSizes()}};
  Sweep widths = {kGathers ? "Gather/width" : "Scatter/width",
                  ByWidth,
                  {"bytes"},
                  {{1, 2, 3, 4, 8, 12, 16, 28, 32, 64, 100, 256, 1001, 16384}}};
  Sweep patterns = {kGathers ? "Gather/indices" : "Scatter/indices",
                    ByPattern,
                    {"pattern"},
                    {Patterns()}};
};
const RowSweeps<true> kGatherSweeps;
const RowSweeps<false> kScatterSweeps;

template <DataType kType>
void Reduce(benchmark::State& state) {
  constexpr int64_t kRows = 20'000;
  constexpr int64_t kUpdates = 200'000;
  const int64_t width = state.range(1);
  Measure(state, {kGeDomain,
                  state.range(2) != 0 ? "TensorScatterMax" : "TensorScatterAdd",
                  {Zeros(kType, {kRows, width}), Indices({kUpdates, 1}, kRows),
                   Zeros(kType, {kUpdates, width})}});
}
const Sweep kReduceInt8("Reduce/int8", Reduce<DT_INT8>, {"width", "max"},
                        {{1, 13, 64}, {0, 1}});
const Sweep kReduceHalf("Reduce/float16", Reduce<DT_FLOAT16>, {"width", "max"},
                        {{1, 13, 64}, {0, 1}});
const Sweep kReduceFloat("Reduce/float32", Reduce<DT_FLOAT>, {"width", "max"},
                         {{1, 13, 64}, {0, 1}});
const Sweep kReduceInt64("Reduce/int64", Reduce<DT_INT64>, {"width", "max"},
                         {{1, 13, 64}, {0, 1}});

void AlongAxis(benchmark::State& state, const char* op,
               const Sizes& index_dims) {
  const Tensor data = Zeros(DT_FLOAT, {100, 100, 100});
  Workload workload = {kOnnxDomain,
                       op,
                       {data, Indices(index_dims, 100)},
                       {{"axis", AttrValue::OfInt(state.range(1))}}};
  if (workload.op == "ScatterElements") workload.inputs.push_back(data);
  Measure(state, workload);
}
const Sweep kGatherAxes("Gather/axis",
                        [](benchmark::State& state) {
                          AlongAxis(state, "Gather", {100});
                        },
                        {"axis"}, {{0, 1, 2}});
const Sweep kGatherElements(
    "GatherElements",
    [](benchmark::State& state) {
      AlongAxis(state, "GatherElements", {100, 100, 100});
    },
    {"axis"}, {{0, 1, 2}});
const Sweep kScatterElements(
    "ScatterElements",
    [](benchmark::State& state) {
      AlongAxis(state, "ScatterElements", {100, 100, 100});
    },
    {"axis"}, {{0, 1, 2}});

void CacheUpdate(benchmark::State& state) {
  Measure(state,
          {.domain = kOnnxDomain,
           .op = "TensorScatter",
           .inputs = {Zeros(DT_FLOAT16, {4, 8, 2048, 128}),
                      Zeros(DT_FLOAT16, {4, 8, 1, 128}), Indices({4}, 2048)},
           .in_place = state.range(1) != 0});
}
const Sweep kCacheUpdate("TensorScatter", CacheUpdate, {"in_place"}, {{0, 1}});

// Of about a million values.
int64_t RowsOf(const benchmark::State& state) {
  return 1'000'000 / state.range(1);
}

void RaggedGather(benchmark::State& state) {
  const auto [splits, values] = Ragged(RowsOf(state), state.range(1));
  Measure(state, {kGeDomain,
                  "RaggedGather",
                  {splits, values,
                   Indices({RowsOf(state)}, RowsOf(state), state.range(2))},
                  {},
                  2});
}

void RaggedRange(benchmark::State& state) {
  Measure(state, {kGeDomain,
                  "RaggedRange",
                  {Scalar(0), Indices({RowsOf(state)}, 2 * state.range(1) + 1),
                   Scalar(1)},
                  {},
                  2});
}

void RaggedToTensor(benchmark::State& state) {
  const auto [splits, values] = Ragged(RowsOf(state), state.range(1));
  const std::vector<std::string> types = {"ROW_SPLITS"};
  Measure(state, {kGeDomain,
                  "RaggedTensorToTensor",
                  {Scalar(-1), values, Zeros(DT_INT32, {}), splits},
                  {{"row_partition_types", AttrValue::OfListString(types)}}});
}

void RaggedToSparse(benchmark::State& state) {
  const auto [splits, values] = Ragged(RowsOf(state), state.range(1));
  Measure(state, {kGeDomain, "RaggedTensorToSparse", {splits, values}, {}, 3});
}

const Sweep kRaggedGather("RaggedGather", RaggedGather, {"length", "pattern"},
                          {{3, 30, 3000}, Patterns()});
const Sweep kRaggedRange("RaggedRange", RaggedRange, {"length"},
                         {{3, 30, 3000}});
const Sweep kRaggedToTensor("RaggedTensorToTensor", RaggedToTensor, {"length"},
                            {{3, 30, 3000}});
const Sweep kRaggedToSparse("RaggedTensorToSparse", RaggedToSparse, {"length"},
                            {{3, 30, 3000}});

}  // namespace
}  // namespace opforge
