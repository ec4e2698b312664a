#include "runtime/fusion/fused_graph.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "passes/indexing_passes.h"
#include "passes/simplify.h"
#include "runtime/fusion/regions.h"

namespace opforge {
namespace {

template <typename Visit>
void ForEachNodeWithin(const Graph& graph, const Visit& visit) {
  for (const auto& node : graph.nodes()) {
    visit(*node);
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      ForEachNodeWithin(*subgraph.graph, visit);
    }
  }
}

// Inference takes a named dim to hold for all the items of a sequence, but
// nothing checks that of an input.
bool NamesDimsOfItems(const Value* input) {
  return !input->type().is_tensor() &&
         absl::c_any_of(input->type().shape.dims(),
                        [](Dim dim) { return dim.is_symbolic(); });
}

bool TakesIndices(const Node& node) {
  return absl::c_any_of(node.op().inputs, [](const Op::Port& port) {
    return port.name == "indices" || port.name == "index";
  });
}

// A lookup whose result is only measured would be dropped with its check of the
// indices, so it becomes an output.
void KeepMeasuredLookups(Graph& graph, absl::Span<Node* const> live) {
  HashSet<const Value*> read;
  for (const Value* output : graph.outputs()) read.insert(output);
  for (auto next = live.rbegin(); next != live.rend(); ++next) {
    const Node& node = **next;
    if (IsOp(&node, "Shape") || IsOp(&node, "Size")) continue;
    if (absl::c_none_of(node.outputs(),
                        [&](Value* output) { return read.contains(output); })) {
      if (!TakesIndices(node) || node.output() == nullptr ||
          MatchProducer(node.input(0), "Shape") != nullptr) {
        continue;
      }
      graph.AddOutput(node.output());
    }
    for (const Value* input : node.inputs()) {
      if (input != nullptr) read.insert(input);
    }
    for (const Value* captured : CapturedValues(node)) read.insert(captured);
  }
}

// For each axis of a node that broadcasts, the sizes that meet there.
std::vector<Dims> SizesThatMeet(const Node& node) {
  const bool expands = IsOp(&node, "Expand");
  if (node.output() == nullptr ||
      !(expands || (node.op().traits.elementwise && node.num_inputs() > 1))) {
    return {};
  }
  std::vector<Dims> from_last_axis(node.output()->type().shape.dims().size());
  const auto add = [&](const Value* value) {
    if (value == nullptr) return;
    const Dims& dims = value->type().shape.dims();
    for (size_t i = 0; i < std::min(dims.size(), from_last_axis.size()); ++i) {
      const Dim dim = dims[dims.size() - 1 - i];
      const Dims sizes = IsKind(dim, DimExpr::Kind::kBroadcast)
                             ? dim.expr()->operands
                             : Dims{dim};
      from_last_axis[i].insert(from_last_axis[i].end(), sizes.begin(),
                               sizes.end());
    }
  };
  add(node.output());
  absl::c_for_each(node.inputs().first(expands ? 1 : node.num_inputs()), add);
  return from_last_axis;
}

absl::StatusOr<PassReport> RewriteForFusion(Graph& graph,
                                            bool may_be_stricter) {
  SimplifyOptions options;
  options.extra_passes = {WholeRowsPass(), PlainLookupsPass(),
                          ColumnScattersPass(), ImplicitBroadcastsPass(),
                          InputSizesPass()};
  if (may_be_stricter) options.extra_passes.push_back(BagsPass());
  options.fold_policy = {.only_where_runtimes_agree = false,
                         .keep_weights_as_stored = false};
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Pass> passes,
                           SimplifyPasses(options));
  return RunPasses(graph, passes);
}

}  // namespace

std::unique_ptr<FusedGraph> FusedGraph::Create(
    const Graph& graph, absl::Span<const Requirement> requirements,
    PlannerOptions options) {
  if (absl::c_any_of(graph.inputs(), NamesDimsOfItems)) return nullptr;
  auto fused = std::make_unique<FusedGraph>();
  fused->graph_ = graph.Clone();
  Graph& copy = *fused->graph_;
  int num_nodes = 0;
  ForEachNodeWithin(copy, [&](const Node& node) {
    ++num_nodes;
    const Kernel* kernel = KernelFor(node, options.kernel_filter);
    if (kernel == nullptr || (kernel->is_builtin && node.op().base == nullptr))
      return;
    fused->is_pure_ &= kernel->pure;
    // No rewrite may get round a kernel or a declaration of the host's.
    for (Value* output : node.outputs()) {
      if (output != nullptr) output->Pin();
    }
  });
  const absl::StatusOr<std::vector<Node*>> live = LiveNodes(copy);
  if (num_nodes < 2 || !live.ok()) return nullptr;
  KeepMeasuredLookups(copy, *live);
  fused->KeepCheckable(graph, requirements);
  fused->ExpectEqualAxes(graph);

  // Whatever fails here, the graph itself either runs or tells why not.
  const absl::StatusOr<PassReport> report =
      RewriteForFusion(copy, fused->is_pure_);
  if (!report.ok()) return nullptr;
  fused->is_stricter_ = report->rewrites.contains("bags");
  options.fuse = FuseRegions;
  absl::StatusOr<std::unique_ptr<Executable>> planned =
      PlanGraph(copy, options);
  if (!planned.ok()) return nullptr;
  fused->executable_ = *std::move(planned);
  return fused;
}

// The others bear on sizes that only a run can tell. A node that meets such a
// size still checks it.
void FusedGraph::KeepCheckable(const Graph& graph,
                               absl::Span<const Requirement> requirements) {
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    const ValueType& type = graph.inputs()[i]->type();
    for (int axis = 0; type.is_tensor() && axis < type.shape.rank(); ++axis) {
      if (!IsKind(type.shape[axis], DimExpr::Kind::kSymbol)) continue;
      symbols_[type.shape[axis].expr()] = {static_cast<int>(i), axis};
    }
  }
  for (const Requirement& requirement : requirements) {
    const Condition& condition = requirement.condition;
    if (FollowsFromInputs(condition.left) && FollowsFromInputs(condition.right))
      conditions_.push_back(condition);
  }
}

// Input axes that are broadcast against each other nearly always have one size,
// whatever their names. The rewrites need to know that, so each run checks it.
void FusedGraph::ExpectEqualAxes(const Graph& graph) {
  HashSet<Condition> expected;
  ForEachNodeWithin(graph, [&](const Node& node) {
    for (Dims& sizes : SizesThatMeet(node)) {
      sizes.erase(std::remove_if(sizes.begin(), sizes.end(),
                                 [&](Dim size) { return !IsInputAxis(size); }),
                  sizes.end());
      for (const Dim size : sizes) {
        const Condition same = Equal(sizes[0], size);
        if (size == sizes[0] || !expected.insert(same).second) continue;
        conditions_.push_back(same);
        const Dim first = NameInCopy(sizes[0]);
        graph_->dim_table().constraints().push_back(
            Equal(first, NameInCopy(size)));
      }
    }
  });
}

bool FusedGraph::IsInputAxis(Dim dim) const {
  const auto found =
      dim.is_symbolic() ? symbols_.find(dim.expr()) : symbols_.end();
  if (found == symbols_.end()) return false;
  const ValueType* type =
      graph_->inputs()[found->second.input]->declared_type();
  if (type == nullptr || found->second.axis >= type->shape.rank()) return false;
  const Dim declared = type->shape[found->second.axis];
  return declared.is_unknown() || IsKind(declared, DimExpr::Kind::kSymbol);
}

// What the copy calls an input axis. One that has no name is given one.
Dim FusedGraph::NameInCopy(Dim size) {
  const auto [index, axis] = symbols_.find(size.expr())->second;
  Value& input = *graph_->inputs()[index];
  ValueType type = *input.declared_type();
  if (type.shape[axis].is_unknown()) {
    DimTable& table = graph_->dim_table();
    std::string name = absl::StrCat("input", index, "_", axis);
    while (!table.FindSymbol(name).is_unknown()) name += '_';
    type.shape[axis] = table.Symbol(name);
    input.DeclareType(type);
  }
  return type.shape[axis];
}

bool FusedGraph::FollowsFromInputs(Dim dim) const {
  bool follows = true;
  ForEachSymbol(dim, [&](const DimExpr& symbol) {
    follows &= symbols_.contains(&symbol);
  });
  return follows;
}

// With a number for every symbol, this writes to no table of dims.
Dim FusedGraph::ValueOf(Dim dim, absl::Span<const Tensor> inputs) const {
  return Substitute(dim, [&](const DimExpr& symbol) -> Dim {
    const auto [input, axis] = symbols_.find(&symbol)->second;
    return inputs[input].dim(axis);
  });
}

bool FusedGraph::Accepts(absl::Span<const Tensor> inputs) const {
  return absl::c_all_of(conditions_, [&](const Condition& condition) {
    return Holds({condition.relation, ValueOf(condition.left, inputs),
                  ValueOf(condition.right, inputs)});
  });
}

std::optional<Sizes> FusedGraph::Measure(
    const Shape& shape, absl::Span<const Tensor> inputs) const {
  if (!shape.has_rank()) return std::nullopt;
  Sizes sizes;
  for (const Dim dim : shape.dims()) {
    if (!FollowsFromInputs(dim)) return std::nullopt;
    const Dim size = ValueOf(dim, inputs);
    if (!size.is_constant() || size.value() < 0) return std::nullopt;
    sizes.push_back(size.value());
  }
  return sizes;
}

}  // namespace opforge
