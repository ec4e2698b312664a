#include "onnxruntime/repeats.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "graph/evaluation/reasoner.h"
#include "graph/status.h"
#include "passes/match.h"

namespace opforge::ort {
namespace {

// How many of the last dims of `value` an Expand or a Tile has made out of 1.
int CountExpandedDims(const Value& value) {
  const Node* repeat = value.producer();
  if (!IsOp(repeat, "Expand") && !IsOp(repeat, "Tile")) return 0;
  const Shape& from = repeat->input(0)->type().shape;
  if (!from.has_rank()) return 0;
  const int rank = value.type().shape.rank();
  int count = 0;
  while (count < rank &&
         (count >= from.rank() || from[from.rank() - 1 - count] == 1)) {
    ++count;
  }
  return count;
}

// Whether each run of `length` elements repeats its first.
bool IsMadeOfRuns(const Tensor& tensor, int64_t length) {
  const size_t element = ElementBytes(tensor.dtype());
  const size_t run = length * element;
  for (size_t start = 0; start < tensor.num_bytes(); start += run) {
    const std::byte* first = tensor.data() + start;
    if (std::memcmp(first, first + element, run - element) != 0) return false;
  }
  return true;
}

// The tensor's dims, with 1 for each of the last ones along which it repeats.
Sizes DimsWithoutRepeats(const Tensor& tensor) {
  Sizes dims(tensor.dims().begin(), tensor.dims().end());
  if (tensor.num_elements() == 0 || ElementBytes(tensor.dtype()) == 0) {
    return dims;
  }
  int64_t length = 1;
  for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
    length *= *dim;
    if (*dim > 1 && !IsMadeOfRuns(tensor, length)) break;
    *dim = 1;
  }
  return dims;
}

bool IsIndexingOperand(const Value& value) {
  return absl::c_any_of(value.uses(), [](const Use& use) {
    return IsOp(use.node, "ScatterElements") || IsOp(use.node, "ScatterND") ||
           IsOp(use.node, "GatherElements");
  });
}

absl::StatusOr<Value*> AddIntegers(Graph& graph, const Sizes& integers) {
  OPFORGE_ASSIGN_OR_RETURN(
      Tensor list,
      Tensor::Copy(DT_INT64, {static_cast<int64_t>(integers.size())},
                   integers.data(), integers.size() * sizeof(int64_t)));
  return graph.AddConstant("", std::move(list));
}

Value* Add(Graph& graph, const char* op, absl::Span<Value* const> inputs) {
  return graph.AddNode(kOnnxDomain, op, inputs)->output();
}

absl::Status RestoreInConstant(Value& constant, Graph& graph) {
  OPFORGE_ASSIGN_OR_RETURN(const Tensor whole, constant.LoadConstant());
  if (whole.num_elements() <= kMaxTrackedElements) return absl::OkStatus();
  const Sizes dims = DimsWithoutRepeats(whole);
  if (absl::c_equal(dims, whole.dims())) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(Tensor firsts,
                           Tensor::Allocate(whole.dtype(), dims));
  const size_t element = ElementBytes(whole.dtype());
  const size_t run = whole.num_bytes() / firsts.num_elements();
  for (int64_t i = 0; i < firsts.num_elements(); ++i) {
    std::copy_n(whole.data() + i * run, element,
                firsts.mutable_data() + i * element);
  }
  OPFORGE_ASSIGN_OR_RETURN(
      Value * shape,
      AddIntegers(graph, Sizes(whole.dims().begin(), whole.dims().end())));
  Graph::ReplaceAllUses(
      &constant,
      Add(graph, "Expand", {graph.AddConstant("", std::move(firsts)), shape}));
  return absl::OkStatus();
}

// Expands the first entry along each of the last `count` dims of `input`.
absl::Status RestoreInInput(Value& input, int count, Graph& graph) {
  const std::vector<Use> uses(input.uses().begin(), input.uses().end());
  Sizes axes;
  for (int axis = -count; axis < 0; ++axis) axes.push_back(axis);
  std::vector<Value*> slice = {&input};
  for (const Sizes& list : {Sizes(count, 0), Sizes(count, 1), axes}) {
    OPFORGE_ASSIGN_OR_RETURN(slice.emplace_back(), AddIntegers(graph, list));
  }
  Value* expanded =
      Add(graph, "Expand",
          {Add(graph, "Slice", slice), Add(graph, "Shape", {&input})});
  for (const Use& use : uses) use.node->SetInput(use.index, expanded);
  return absl::OkStatus();
}

}  // namespace

bool RepeatsAlongRows(const Value& value) {
  const Shape& shape = value.type().shape;
  if (shape.rank() < 2 || shape.dims().back() == 1) return false;
  if (!IsFixed(&value)) return CountExpandedDims(value) > 0;
  const absl::StatusOr<Tensor> tensor = value.LoadConstant();
  return tensor.ok() && DimsWithoutRepeats(*tensor).back() == 1;
}

absl::Status RestoreRepeats(const Part& part, Graph& graph) {
  for (size_t i = 0; i < part.inputs.size(); ++i) {
    const int count = CountExpandedDims(*part.inputs[i]);
    Value& input = *graph.inputs()[i];
    if (count > 0 && IsInteger(part.inputs[i]->type().dtype) &&
        IsIndexingOperand(input)) {
      OPFORGE_RETURN_IF_ERROR(RestoreInInput(input, count, graph));
    }
  }
  for (size_t i = 0, end = graph.values().size(); i < end; ++i) {
    Value& value = *graph.values()[i];
    if (IsFixed(&value) && IsIndexingOperand(value)) {
      OPFORGE_RETURN_IF_ERROR(RestoreInConstant(value, graph));
    }
  }
  graph.RemoveUnusedValues();
  return absl::OkStatus();
}

}  // namespace opforge::ort
