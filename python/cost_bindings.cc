#include <optional>

#include "graph/status.h"
#include "python/bindings.h"
#include "python/fork_delay.h"
#include "python/ir/conversions.h"
#include "python/model_source.h"
#include "shape_infer/costs.h"

namespace opforge::python {
namespace {

nb::object AmountToPython(const Amount& amount) {
  if (amount.number) return nb::int_(*amount.number);
  return amount.text.empty() ? nb::none() : nb::object(ToStr(amount.text));
}

nb::object DescribeCosts(const Costs& costs) {
  nb::dict bounds;
  for (const auto& [name, bound] : costs.bounds) bounds[ToStr(name)] = bound;
  const auto describe_node = [](const NodeCost& node) {
    return RecordType("NodeCost")(ToStr(node.node), ToStr(node.op),
                                  AmountToPython(node.flops), node.parameters,
                                  AmountToPython(node.output_bytes));
  };
  const auto describe_op = [](const OpCost& op) {
    return RecordType("OpCost")(ToStr(op.op), op.count,
                                AmountToPython(op.flops));
  };
  const auto describe_uncounted = [](const UncountedNode& node) {
    return RecordType("UncountedNode")(ToStr(node.node), ToStr(node.op),
                                       ToStr(node.reason));
  };
  return RecordType("Costs")(
      costs.parameters, costs.parameter_bytes, AmountToPython(costs.flops),
      AmountToPython(costs.peak_bytes),
      costs.peak_node.empty() ? nb::none() : nb::object(ToStr(costs.peak_node)),
      bounds, ListOf(costs.nodes, describe_node),
      ListOf(costs.ops, describe_op),
      ListOf(costs.uncounted, describe_uncounted),
      ListOf(costs.unsized, ToStr));
}

nb::object CostsOfModel(nb::handle given, bool at_bounds, int top,
                        nb::handle by) {
  const auto order = CostOptions::OrderNamed(ReadText(by));
  if (!order.ok()) RaiseUsage(order.status().message());
  const ModelSource source(given);
  const ForkDelay fork_delay;
  return DescribeCosts(Unwrap(WithoutGil([&]() -> absl::StatusOr<Costs> {
    std::optional<StoredModel> stored;
    if (source.copy == nullptr) {
      OPFORGE_ASSIGN_OR_RETURN(stored, source.ReadInPlace());
    }
    Graph& graph = stored ? stored->graph() : *source.copy->graph;
    OPFORGE_RETURN_IF_ERROR(source.Choose(graph));
    return FindCosts(graph, {source.dims, at_bounds, top, *order});
  })));
}

}  // namespace

void BindCosts(nb::module_& module) { module.def("costs", &CostsOfModel); }

}  // namespace opforge::python
