#include "runtime/chains/chain_link.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "passes/arguments.h"
#include "passes/match.h"

namespace opforge {
namespace {

using LinkKind = ChainLink::Kind;

// Floats that cannot share a vector are computed one at a time, and so is all
// that follows from them. A row may have this many such pieces, and one more
// for every kColumnsPerPiece columns.
constexpr int kMaxPieces = 8;
constexpr int kColumnsPerPiece = 8;

// A chain does what opforge's own kernel does, and so stands for no other.
// Before version 7, ONNX broadcast by other rules.
bool HasOwnKernel(const Step& step) {
  return step.routine == nullptr && step.kernel().is_builtin &&
         step.kernel().priority > Kernel::kReferencePriority &&
         step.node().op().version >= 7 && step.node().output() != nullptr;
}

bool KeepsVectorsWhole(const ColumnMap& map) {
  int pieces = 1;
  for (size_t i = 1; i < map.size(); ++i) {
    const int step = map[i].column - map[i - 1].column;
    if (map[i].input != map[i - 1].input || step < 0 || step > 1) ++pieces;
  }
  return pieces <= kMaxPieces + std::ssize(map) / kColumnsPerPiece;
}

// How many of its table's dims the step indexes, or 0 if it takes no whole
// rows.
int TupleLength(const UnplacedStep& step, const Sizes& index_dims) {
  const Node* node = &step.step.node();
  if (IsOp(node, "GatherND") || IsOp(node, "ScatterND")) {
    return index_dims.empty() ? 0 : static_cast<int>(index_dims.back());
  }
  if (IsOp(node, "GatherElements") || IsOp(node, "ScatterElements")) {
    return static_cast<int>(CountOf(index_dims) == 1 &&
                            DimsOfRow(ShapeOf(step.inputs[0]), 1) ==
                                index_dims);
  }
  return static_cast<int>(IsOp(node, "Gather"));
}

std::optional<ChainLink> TableLink(const UnplacedStep& step,
                                   const RowLayout& layout) {
  if (step.inputs.size() < 2 || step.inputs[0].variant == 0)
    return std::nullopt;
  const std::optional<Sizes> index_dims = layout.RowDims(step.inputs[1]);
  const int depth = index_dims ? TupleLength(step, *index_dims) : 0;
  if (depth == 0) return std::nullopt;
  const std::optional<Sizes> row = DimsOfRow(ShapeOf(step.inputs[0]), depth);
  const bool scatters = step.inputs.size() > 2;
  if (!row || layout.Width(scatters ? step.inputs[2] : step.outputs[0]) !=
                  CountOf(*index_dims) / depth * CountOf(*row)) {
    return std::nullopt;
  }
  ChainLink link = {.kind = scatters ? LinkKind::kScatter : LinkKind::kLookup,
                    .step = &step,
                    .length = static_cast<int>(CountOf(*row)),
                    .depth = depth};
  if (scatters) {
    link.formula =
        ScatterFormula(step.step.node().attr_or_empty("reduction").AsString());
  }
  return link;
}

std::optional<ChainLink> ElementwiseLink(const UnplacedStep& step,
                                         const RowLayout& layout) {
  ChainLink link = {.kind = LinkKind::kElementwise,
                    .step = &step,
                    .formula = ElementwiseFormula(step.step.node())};
  if (!link.formula) return std::nullopt;
  // Pow's formula has its exponent built in.
  const bool is_pow = IsOp(&step.step.node(), "Pow");
  link.maps.resize(is_pow ? 1 : step.inputs.size());
  for (int i = 0; i < std::ssize(link.maps); ++i) {
    if (step.inputs[i].value == nullptr) continue;
    std::optional<ColumnMap> map = layout.Broadcast(step, i);
    if (!map || !IsChainType(TypeOf(step.inputs[i]))) return std::nullopt;
    link.maps[i] = *std::move(map);
  }
  return link;
}

std::optional<ChainLink> SumLink(const UnplacedStep& step,
                                 const RowLayout& layout) {
  const std::optional<Sizes> dims = layout.RowDims(step.inputs[0]);
  const int sums = layout.Width(step.outputs[0]);
  if (!dims || dims->empty() || TypeOf(step.outputs[0]) != DT_FLOAT ||
      sums > kMaxPieces || sums * dims->back() != CountOf(*dims)) {
    return std::nullopt;
  }
  const auto length = static_cast<int>(dims->back());
  std::optional<SumFormulas> formulas = SumFormulasOf(step.step.node(), length);
  if (!formulas || !ReducesLastAxisAlone(step.step.node())) return std::nullopt;
  return ChainLink{.kind = LinkKind::kSum,
                   .step = &step,
                   .formula = std::move(formulas->term),
                   .finish_sum = std::move(formulas->finish),
                   .length = length};
}

std::optional<ChainLink> MoveLink(const UnplacedStep& step,
                                  const RowLayout& layout) {
  std::optional<std::vector<ColumnMap>> maps = layout.Moves(step);
  if (!maps) return std::nullopt;
  return ChainLink{LinkKind::kMove, &step, *std::move(maps)};
}

}  // namespace

std::optional<ChainLink> ChainLink::Of(const UnplacedStep& step,
                                       const RowLayout& layout) {
  if (!HasOwnKernel(step.step)) return std::nullopt;
  for (const auto make : {TableLink, ElementwiseLink, SumLink, MoveLink}) {
    std::optional<ChainLink> link = make(step, layout);
    if (link && absl::c_all_of(link->maps, KeepsVectorsWhole)) return link;
  }
  return std::nullopt;
}

}  // namespace opforge
