#include "shape_infer/costs.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "graph/base/out_of_memory.h"
#include "graph/dims/constraints.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/ir/instantiate.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "shape_infer/costs/amounts.h"
#include "shape_infer/costs/flop_counter.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {
namespace {

// Exporters give a loop that has no limit one near the end of int32 or int64.
constexpr int64_t kEndlessTrips = std::numeric_limits<int32_t>::max();

Dim BytesOfElements(Dim count, DataType dtype) {
  const int bits = ElementBits(dtype);
  if (bits == 0 || dtype == DT_STRING) return Dim::Unknown();
  return bits % 8 == 0 ? count * (bits / 8) : CeilDiv(count * bits, 8);
}

// Scalars, shapes, indices and masks are not learned.
int64_t CountWeights(const ValueType& type) {
  const bool is_weight = type.is_tensor() && type.shape.is_static() &&
                         type.shape.rank() > 0 && type.dtype != DT_INT64 &&
                         type.dtype != DT_BOOL && type.dtype != DT_STRING;
  const Dim count = type.shape.NumElements();
  return is_weight && count.is_constant() ? count.value() : 0;
}

// Inference gives no types to a branch that is never taken.
bool WasInferred(const Graph& graph) {
  return absl::c_any_of(graph.values(), [](const auto& value) {
    return value->producer() != nullptr && value->type().has_dtype();
  });
}

std::vector<const Value*> ValuesReadBy(const Node& node) {
  const std::vector<Value*> captured = CapturedValues(node);
  std::vector<const Value*> values(captured.begin(), captured.end());
  for (const Value* input : node.inputs()) {
    if (input != nullptr) values.push_back(input);
  }
  return values;
}

struct NodeSums {
  const Node* node;
  Polynomial flops;
  int64_t parameters = 0;
  Polynomial output_bytes;
};

struct GraphSums {
  std::vector<NodeSums> nodes;
  Polynomial flops;
  int64_t parameters = 0;
  Peak peak;
};

// Adds up the costs of an inferred graph, as if its nodes ran one at a time.
class CostWalker {
 public:
  // Without `bounds`, the sums are formulas.
  CostWalker(const Graph& graph, const ShapeInference& inference,
             ProductBounds* bounds, Costs& costs)
      : inference_(inference),
        counter_(inference),
        bounds_(bounds),
        costs_(costs),
        is_fixed_(graph.value_id_limit()) {}

  absl::StatusOr<GraphSums> Walk(const Graph& graph) {
    OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> order,
                             TopologicalOrder(graph));
    HashMap<const Value*, const Node*> last_readers;
    for (const Node* node : order) {
      for (const Value* value : ValuesReadBy(*node)) last_readers[value] = node;
    }
    GraphSums sums;
    HashMap<const Value*, Polynomial> held;
    Polynomial live;
    for (const auto& value : graph.values()) {
      const bool is_used = value->is_output() || !value->uses().empty();
      if (value->is_constant()) {
        is_fixed_[value->id()] = true;
        if (is_used) AddParameters(value->constant_type());
      } else if (value->is_input() && is_used) {
        live.Add(held[value.get()] = BytesOf(*value));
      }
    }
    if (order.empty()) sums.peak.Add(live, nullptr);

    for (const Node* node : order) {
      NodeSums& own = sums.nodes.emplace_back(NodeSums{node});
      std::vector<const Value*> touched = ValuesReadBy(*node);
      const bool is_fixed = NoteFixedOutputs(*node, touched);
      for (const Value* input : node->inputs()) {
        if (!is_fixed && input != nullptr && is_fixed_[input->id()]) {
          own.parameters += CountWeights(input->type());
        }
      }
      for (const Value* output : node->outputs()) {
        if (is_fixed || output == nullptr) continue;
        own.output_bytes.Add(held[output] = BytesOf(*output));
        touched.push_back(output);
      }
      OPFORGE_RETURN_IF_ERROR(node->subgraphs().empty()
                                  ? CountOwnFlops(own)
                                  : CountSubgraphs(own, live, sums.peak));
      sums.flops.Add(own.flops);
      sums.parameters += own.parameters;
      live.Add(own.output_bytes);
      if (!is_fixed) sums.peak.Add(live, node);
      for (const Value* value : touched) {
        const auto last = last_readers.find(value);
        const bool is_done = last == last_readers.end() || last->second == node;
        if (!is_done || value->is_output()) continue;
        if (const auto freed = held.extract(value))
          live.Add(freed.mapped(), -1);
      }
    }
    return sums;
  }

 private:
  Dim Measure(Dim dim) {
    return bounds_ != nullptr ? bounds_->UpperBound(dim) : dim;
  }

  void AddParameters(const ValueType& type) {
    const int64_t count = CountWeights(type);
    const Dim bytes = BytesOfElements(count, type.dtype);
    costs_.parameters += count;
    if (bytes.is_constant()) costs_.parameter_bytes += bytes.value();
  }

  // Says whether the node works on constants alone. Its outputs are then no
  // activations, since they need not be computed in each run.
  bool NoteFixedOutputs(const Node& node,
                        absl::Span<const Value* const> values_read) {
    if (!node.op().traits.pure || !node.subgraphs().empty() ||
        !absl::c_all_of(values_read, [&](const Value* value) {
          return is_fixed_[value->id()];
        })) {
      return false;
    }
    for (const Value* output : node.outputs()) {
      if (output == nullptr) continue;
      is_fixed_[output->id()] = true;
      if (values_read.empty()) AddParameters(output->type());
    }
    return true;
  }

  Dim ElementsOf(const Shape& shape) {
    const Dim whole = Measure(shape.NumElements());
    if (bounds_ == nullptr || !shape.has_rank()) return whole;
    Dim product = 1;
    for (const Dim dim : shape.dims()) product = product * Measure(dim);
    return product.is_constant() && whole.is_constant() ? Min(product, whole)
                                                        : whole;
  }

  Polynomial BytesOf(const Value& value) {
    const ValueType& type = value.type();
    Dim count = ElementsOf(type.shape);
    if (type.items != nullptr) {
      count = 0;
      for (const Shape& item : *type.items) count = count + ElementsOf(item);
    } else if (!type.is_tensor() && type.form != Form::kOptional) {
      count = count * Measure(type.length);
    }
    const Dim bytes = BytesOfElements(count, type.dtype);
    if (bytes != Dim::Unknown()) return Polynomial(bytes);
    costs_.unsized.push_back(value.name());
    return {};
  }

  void LeaveOut(const Node& node, absl::string_view reason) {
    costs_.uncounted.push_back(
        {node.name(), node.op().QualifiedName(), std::string(reason)});
  }

  absl::Status CountOwnFlops(NodeSums& own) {
    const absl::StatusOr<Dim> flops = counter_.Count(*own.node);
    if (flops.ok()) own.flops = Polynomial(Measure(*flops));
    if (!absl::IsUnimplemented(flops.status())) return flops.status();
    LeaveOut(*own.node, flops.status().message());
    return absl::OkStatus();
  }

  // A subgraph without inputs is a branch, and the costliest branch counts.
  // `live` is what the graph around it holds as the node starts.
  absl::Status CountSubgraphs(NodeSums& own, const Polynomial& live,
                              Peak& peak) {
    const Node& node = *own.node;
    Dim flops = node.op().is_declared() ? 0 : Dim::Unknown();
    for (const Node::Subgraph& subgraph : node.subgraphs()) {
      if (!WasInferred(*subgraph.graph)) continue;
      OPFORGE_ASSIGN_OR_RETURN(const GraphSums inner, Walk(*subgraph.graph));
      const bool is_branch = subgraph.graph->inputs().empty();
      const Dim times = is_branch ? 1 : Measure(TripsOf(node));
      flops = Max(flops, inner.flops.ToDim() * times);
      own.parameters += inner.parameters;
      for (Peak::Candidate candidate : inner.peak.candidates()) {
        candidate.sum.Add(live);
        // A branch's own outputs are those of the node.
        if (!is_branch) candidate.sum.Add(own.output_bytes);
        peak.Add(candidate.sum, candidate.node);
      }
    }
    if (flops.is_unknown()) {
      LeaveOut(node, "it is not known how much its subgraphs do");
    } else {
      own.flops = Polynomial(flops);
    }
    return absl::OkStatus();
  }

  // How often the body runs, or at most runs.
  Dim TripsOf(const Node& node) const {
    const auto dim_of = [](const Value* value, int64_t axis) {
      const Shape shape = value != nullptr ? value->type().shape : Shape();
      if (axis < 0) axis += shape.rank();
      return axis >= 0 && axis < shape.rank() ? shape[static_cast<int>(axis)]
                                              : Dim::Unknown();
    };
    const std::string op = node.op().QualifiedName();
    if (op == "Scan" && node.op().version >= 9) {
      const std::vector<int64_t>& axes =
          node.attr("scan_input_axes").AsListInt();
      return dim_of(node.inputs().back(), axes.empty() ? 0 : axes.back());
    }
    if (op == "SequenceMap") return node.input(0)->type().length;
    if (op != "Loop") return Dim::Unknown();
    const int num_carried = std::max(0, node.num_inputs() - 2);
    const Dim stacked = dim_of(node.output(num_carried), 0);
    if (!stacked.is_unknown() || node.input("M") == nullptr) return stacked;
    const std::optional<Dims> limit = ElementsAsDims(
        inference_.KnowledgeOf(*node.input("M")), node.graph().dim_table());
    return limit && limit->size() == 1 &&
                   BoundsOf(limit->front()).lower < kEndlessTrips
               ? Max(limit->front(), 0)
               : Dim::Unknown();
  }

  const ShapeInference& inference_;
  FlopCounter counter_;
  ProductBounds* bounds_;
  Costs& costs_;
  // By Value::id(): whether it follows from the constants alone.
  std::vector<bool> is_fixed_;
};

// Sorts `items` by what `weigh` gives, the greatest first.
template <typename Item, typename Weigh>
std::vector<const Item*> Ranked(const std::vector<Item>& items, Weigh weigh) {
  std::vector<std::pair<double, const Item*>> weighed;
  weighed.reserve(items.size());
  for (const Item& item : items) weighed.emplace_back(-weigh(item), &item);
  absl::c_sort(weighed);
  std::vector<const Item*> ranked;
  for (const auto& [weight, item] : weighed) {
    if (weight != 0) ranked.push_back(item);
  }
  return ranked;
}

void ListCostliestNodes(const std::vector<NodeSums>& nodes,
                        const CostOptions& options, Costs& costs) {
  const auto weigh = [&](const NodeSums& sums) {
    return options.by == CostOptions::Order::kParameters
               ? static_cast<double>(sums.parameters)
               : TypicalValue(options.by == CostOptions::Order::kFlops
                                  ? sums.flops
                                  : sums.output_bytes);
  };
  for (const NodeSums* sums : Ranked(nodes, weigh)) {
    if (std::ssize(costs.nodes) >= options.top) break;
    costs.nodes.push_back({sums->node->name(), sums->node->op().QualifiedName(),
                           ToAmount(sums->flops), sums->parameters,
                           ToAmount(sums->output_bytes)});
  }
}

void ListCostliestOps(const std::vector<NodeSums>& nodes, Costs& costs) {
  struct OpSums {
    std::string op;
    int64_t count = 0;
    Polynomial flops;
  };
  std::vector<OpSums> ops;
  HashMap<std::string, size_t> positions;
  for (const NodeSums& sums : nodes) {
    const std::string op = sums.node->op().QualifiedName();
    const auto [entry, is_new] = positions.try_emplace(op, ops.size());
    if (is_new) ops.push_back({op});
    ++ops[entry->second].count;
    ops[entry->second].flops.Add(sums.flops);
  }
  const auto weigh = [](const OpSums& op) { return TypicalValue(op.flops); };
  for (const OpSums* sums : Ranked(ops, weigh)) {
    costs.ops.push_back({sums->op, sums->count, ToAmount(sums->flops)});
  }
}

// In the order of the inputs.
Dims SymbolsOfInputs(const Graph& graph) {
  Dims symbols;
  HashSet<const DimExpr*> seen;
  for (const Value* input : graph.inputs()) {
    if (input->is_constant() || !input->type().is_tensor()) continue;
    for (const Dim dim : input->type().shape.dims()) {
      ForEachSymbol(dim, [&](const DimExpr& symbol) {
        if (seen.insert(&symbol).second) {
          symbols.push_back(Dim::FromExpr(&symbol));
        }
      });
    }
  }
  return symbols;
}

// The limit up to which a float counts exactly is no bound that a user means.
absl::Status RequireBoundedInputs(const Graph& graph,
                                  absl::Span<const Requirement> requirements) {
  DimTable& table = graph.dim_table();
  table.Rollback(0);
  OPFORGE_RETURN_IF_ERROR(AssumeConstraints(table));
  for (const auto& [condition, node, rule] : requirements) {
    if (!IsRangeRule(rule) && Prove(condition) == Truth::kUnknown) {
      table.Assume(condition);
    }
  }
  std::vector<std::string> unbounded;
  for (const Dim symbol : SymbolsOfInputs(graph)) {
    if (UpperBoundOf(symbol) == Interval::kNoUpper) {
      unbounded.push_back(symbol.ToOperand());
    }
  }
  if (unbounded.empty()) return absl::OkStatus();
  return Invalid("there is no upper bound on ", absl::StrJoin(unbounded, ", "),
                 "; give a size, or state a constraint such as '", unbounded[0],
                 " <= 64'");
}

absl::StatusOr<Costs> CostsOfCopy(Graph& graph, const CostOptions& options) {
  if (!graph.functions().empty()) {
    OPFORGE_RETURN_IF_ERROR(InferShapes(graph).status());
    InlineFunctions(graph);
  }
  ForEachValue(graph, [](Value& value) {
    if (value.producer() != nullptr) value.set_type({});
  });
  ShapeInference inference(graph, {.dims = options.dims});
  const InferenceReport report = inference.Run();
  OPFORGE_RETURN_IF_ERROR(report.status());

  Costs costs;
  DimTable& table = graph.dim_table();
  for (const Dim symbol : SymbolsOfInputs(graph)) {
    if (options.at_bounds)
      costs.bounds[symbol.ToString()] = UpperBoundOf(symbol);
    // Empty inputs would keep almost every step in the formula of the peak.
    const Condition has_elements = LessEqual(1, symbol);
    if (!options.at_bounds && Prove(has_elements) == Truth::kUnknown) {
      table.Assume(has_elements);
    }
  }
  std::vector<Condition> facts = table.constraints();
  for (const auto& [condition, node, rule] : report.requirements) {
    if (!IsRangeRule(rule)) facts.push_back(condition);
  }
  ProductBounds bounds(facts);
  CostWalker walker(graph, inference, options.at_bounds ? &bounds : nullptr,
                    costs);
  OPFORGE_ASSIGN_OR_RETURN(const GraphSums sums, walker.Walk(graph));
  costs.flops = ToAmount(sums.flops);
  costs.peak_bytes = sums.peak.ToAmount();
  const absl::Span<const Peak::Candidate> peaks = sums.peak.candidates();
  if (peaks.size() == 1 && peaks[0].node != nullptr) {
    costs.peak_node = peaks[0].node->name();
  }
  ListCostliestNodes(sums.nodes, options, costs);
  ListCostliestOps(sums.nodes, costs);
  if (options.at_bounds) {
    OPFORGE_RETURN_IF_ERROR(RequireBoundedInputs(graph, report.requirements));
  }
  return costs;
}

}  // namespace

absl::StatusOr<CostOptions::Order> CostOptions::OrderNamed(
    absl::string_view name) {
  if (name == "flops") return Order::kFlops;
  if (name == "parameters") return Order::kParameters;
  if (name == "output_bytes") return Order::kOutputBytes;
  return Invalid("nodes are ranked by flops, parameters or output_bytes, not '",
                 name, "'");
}

absl::StatusOr<Costs> FindCosts(const Graph& graph,
                                const CostOptions& options) {
  return CatchOutOfMemory([&] { return CostsOfCopy(*graph.Clone(), options); });
}

}  // namespace opforge
