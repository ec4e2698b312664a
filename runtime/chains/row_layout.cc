#include "runtime/chains/row_layout.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "graph/evaluate.h"
#include "passes/match.h"

namespace opforge {
namespace {

// Integers are computed one at a time, which pays only for a few.
constexpr int64_t kMaxIntegerColumns = 8;

bool IsMovedInput(const Step& step, int input) {
  return absl::c_any_of(
      step.kernel().moved_ports, [&](const std::string& port) {
        const auto [first, count] = step.node().InputRange(port);
        return input >= first && input < first + count;
      });
}

// One row, whose elements say where they are. None is 0, which a kernel may
// write of its own accord.
absl::StatusOr<Tensor> LabelledRow(int input, Sizes row_dims) {
  row_dims.insert(row_dims.begin(), 1);
  OPFORGE_ASSIGN_OR_RETURN(Tensor row, Tensor::Allocate(DT_INT64, row_dims));
  std::iota(row.mutable_data<int64_t>(),
            row.mutable_data<int64_t>() + row.num_elements(),
            (input + 1) * kMaxChainColumns);
  return row;
}

}  // namespace

std::optional<Sizes> DimsOfRow(const Shape& shape, int first) {
  if (!shape.has_rank() || shape.rank() < first) return std::nullopt;
  Sizes dims;
  int64_t room = kMaxChainColumns;
  for (int axis = first; axis < shape.rank(); ++axis) {
    const Dim dim = shape[axis];
    if (!dim.is_constant() || dim == 0 || dim.value() > room)
      return std::nullopt;
    room /= dims.emplace_back(dim.value());
  }
  return dims;
}

std::optional<Sizes> RowLayout::RowDims(TensorKey key) const {
  if (key.value == nullptr || key.variant != 0) return std::nullopt;
  std::optional<Sizes> dims = DimsOfRow(ShapeOf(key), num_leading_);
  if (!dims) return std::nullopt;
  // A region has checked that all its rows are as many, whatever their names.
  for (int axis = 1; axis < num_leading_; ++axis) {
    if (!SameDim(ShapeOf(key)[axis], shape_[axis])) return std::nullopt;
  }
  const DataType type = TypeOf(key);
  const bool is_computed =
      type == DT_FLOAT ||
      (IsChainType(type) && CountOf(*dims) <= kMaxIntegerColumns);
  return is_computed ? dims : std::nullopt;
}

int RowLayout::Width(TensorKey key) const {
  const std::optional<Sizes> dims = RowDims(key);
  return dims ? static_cast<int>(CountOf(*dims)) : 0;
}

std::optional<ColumnMap> RowLayout::Broadcast(const UnplacedStep& step,
                                              int input) const {
  const TensorKey key = step.inputs[input];
  const std::optional<Sizes> to = RowDims(step.outputs[0]);
  std::optional<Sizes> from =
      key.variant == 0 ? RowDims(key) : DimsOfRow(ShapeOf(key), 0);
  if (!to || !from || (key.variant == 0 && from->size() != to->size())) {
    return std::nullopt;
  }
  while (from->size() > to->size() && from->front() == 1) {
    from->erase(from->begin());
  }
  if (from->size() > to->size()) return std::nullopt;
  from->insert(from->begin(), to->size() - from->size(), 1);

  ColumnMap map = {{input, 0}};
  for (size_t axis = 0; axis < to->size(); ++axis) {
    const auto size = static_cast<int>((*from)[axis]);
    if (size != 1 && size != (*to)[axis]) return std::nullopt;
    ColumnMap finer;
    for (const ColumnOrigin origin : map) {
      for (int i = 0; i < (*to)[axis]; ++i) {
        finer.push_back({input, origin.column * size + i % size});
      }
    }
    map = std::move(finer);
  }
  return map;
}

std::optional<std::vector<ColumnMap>> RowLayout::Moves(
    const UnplacedStep& step) const {
  const Node& node = step.step.node();
  if (IsOp(&node, "Expand")) {
    std::optional<ColumnMap> map = Broadcast(step, 0);
    if (!map) return std::nullopt;
    return std::vector<ColumnMap>{*std::move(map)};
  }
  if (!OnlyChangesDims(&node)) return TraceKernel(step);
  const int width = Width(step.outputs[0]);
  if (width == 0 || Width(step.inputs[0]) != width) return std::nullopt;
  ColumnMap map;
  for (int column = 0; column < width; ++column) map.push_back({0, column});
  return std::vector<ColumnMap>{std::move(map)};
}

// Runs the step's own kernel on labelled elements, to see where they end up.
std::optional<std::vector<ColumnMap>> RowLayout::TraceKernel(
    const UnplacedStep& step) const {
  // A row rule says nothing of the dims after the first.
  if (num_leading_ != 1 || step.step.kernel().moved_ports.empty()) {
    return std::nullopt;
  }
  std::vector<Tensor> rows(step.inputs.size());
  std::vector<const Tensor*> inputs;
  for (int i = 0; i < std::ssize(rows); ++i) {
    const TensorKey key = step.inputs[i];
    if (IsMovedInput(step.step, i)) {
      const std::optional<Sizes> dims = RowDims(key);
      if (dims) rows[i] = LabelledRow(i, *dims).value_or(Tensor());
      if (!rows[i].has_value()) return std::nullopt;
      inputs.push_back(&rows[i]);
    } else if (key.value == nullptr) {
      inputs.push_back(nullptr);
    } else {
      inputs.push_back(MatchConstant(key.value));
      if (key.variant == 0 || inputs.back() == nullptr) return std::nullopt;
    }
  }
  std::vector<Tensor> outputs(step.outputs.size());
  if (absl::c_any_of(step.outputs,
                     [&](const Value* output) { return Width(output) == 0; }) ||
      !EvaluateNode(step.step.node(), step.step.kernel(), inputs,
                    std::vector(outputs.size(), DT_INT64),
                    absl::MakeSpan(outputs))
           .ok()) {
    return std::nullopt;
  }
  std::vector<ColumnMap> maps(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    for (const int64_t label : outputs[i].elements<int64_t>()) {
      if (label == 0) return std::nullopt;
      maps[i].push_back({static_cast<int>(label / kMaxChainColumns - 1),
                         static_cast<int>(label % kMaxChainColumns)});
    }
    if (std::ssize(maps[i]) != Width(step.outputs[i])) return std::nullopt;
  }
  return maps;
}

}  // namespace opforge
