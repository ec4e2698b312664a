#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "graph/dims/dim_expr.h"
#include "graph/status.h"
#include "parser/model_file.h"
#include "runtime/session.h"
#include "tests/fuzz/targets.h"

namespace opforge::fuzz {
namespace {

// These limits keep each run short.
constexpr size_t kMaxTensorBytes = 1 << 20;
constexpr int kMaxSteps = 2000;

class SmallAllocator : public Allocator {
 public:
  std::shared_ptr<void> Allocate(size_t bytes) override {
    return bytes > kMaxTensorBytes ? nullptr : Default().Allocate(bytes);
  }
};

// Small integers are valid indices more often than not.
void Fill(Tensor& tensor, std::mt19937& random) {
  if (tensor.dtype() != DT_STRING) {
    std::fill_n(tensor.mutable_data(), tensor.num_bytes(), std::byte{0});
  }
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const auto number = static_cast<int>(random() % 1000);
    switch (tensor.dtype()) {
      case DT_FLOAT:
        tensor.mutable_data<float>()[i] = static_cast<float>(number - 500) / 77;
        break;
      case DT_DOUBLE:
        tensor.mutable_data<double>()[i] = (number - 500) / 77.0;
        break;
      case DT_INT64:
        tensor.mutable_data<int64_t>()[i] = number % 3;
        break;
      case DT_INT32:
        tensor.mutable_data<int32_t>()[i] = number % 3;
        break;
      default:
        return;
    }
  }
}

absl::StatusOr<std::vector<Tensor>> MakeInputs(const Graph& graph,
                                               std::mt19937 random) {
  constexpr std::array<int64_t, 8> kSizes = {0, 1, 3, 3, 5, 40, 300, 2100};
  std::map<const DimExpr*, int64_t> sizes;
  const auto size_of = [&](const DimExpr& symbol) -> Dim {
    return sizes.try_emplace(&symbol, kSizes[random() % kSizes.size()])
        .first->second;
  };
  SmallAllocator allocator;
  std::vector<Tensor> inputs;
  for (const Value* input : graph.inputs()) {
    Tensor& tensor = inputs.emplace_back();
    if (input->is_constant()) continue;
    ValueType type = input->type();
    for (int axis = 0; axis < type.shape.rank(); ++axis) {
      type.shape[axis] = Substitute(type.shape[axis], size_of);
    }
    if (!type.is_tensor() || !type.shape.is_static()) return Invalid("no size");
    OPFORGE_ASSIGN_OR_RETURN(
        tensor, Tensor::Allocate(type.dtype, type.shape.ToSizes(), allocator));
    Fill(tensor, random);
  }
  return inputs;
}

absl::StatusOr<std::vector<Tensor>> RunModel(
    const std::shared_ptr<const Graph>& graph, uint32_t seed, bool fuse) {
  OPFORGE_ASSIGN_OR_RETURN(
      const auto session,
      Session::Create(graph, {.threads = 1,
                              .allocator = std::make_shared<SmallAllocator>(),
                              .fuse = fuse}));
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                           MakeInputs(session->graph(), std::mt19937(seed)));
  int steps = 0;
  return session->Run(inputs,
                      {.should_stop = [&] { return ++steps > kMaxSteps; }});
}

// The bits inside a NaN may differ.
bool AreAlike(const Tensor& a, const Tensor& b) {
  if (a == b) return true;
  if (a.type() != b.type() || !a.is_array() || !IsFloating(a.dtype())) {
    return false;
  }
  for (int64_t i = 0; i < a.num_elements(); ++i) {
    const double x = a.DoubleAt(i);
    const double y = b.DoubleAt(i);
    if (std::bit_cast<uint64_t>(x) != std::bit_cast<uint64_t>(y) &&
        !(std::isnan(x) && std::isnan(y))) {
      return false;
    }
  }
  return true;
}

}  // namespace

absl::Status CheckRun(absl::string_view bytes) {
  absl::StatusOr<std::unique_ptr<Graph>> loaded = ParseModel(bytes);
  if (!loaded.ok() || HasLargeConstant(**loaded)) return absl::OkStatus();
  const std::shared_ptr<const Graph> graph = *std::move(loaded);
  const auto seed = static_cast<uint32_t>(bytes.size());
  const auto plain = RunModel(graph, seed, /*fuse=*/false);
  if (!plain.ok()) return absl::OkStatus();
  const auto fused = RunModel(graph, seed, /*fuse=*/true);
  if (absl::IsResourceExhausted(fused.status()) ||
      absl::IsCancelled(fused.status())) {
    return absl::OkStatus();
  }
  OPFORGE_RETURN_IF_ERROR(WithContext("only when fused", fused.status()));
  for (size_t i = 0; i < plain->size(); ++i) {
    if (!AreAlike((*plain)[i], (*fused)[i])) {
      return Invalid("fusion changes output ", i);
    }
  }
  return absl::OkStatus();
}

}  // namespace opforge::fuzz
