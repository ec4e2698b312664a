#include "runtime/execution/planner.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "passes/match.h"
#include "runtime/execution/frame.h"

namespace opforge {
namespace {

// "MatMul", or where other types have kernels, "Add on string" or "Cast on
// float32 giving float8_e5m2".
std::string DescribeNeed(const Node& node) {
  std::string text = node.op().QualifiedName();
  if (node.op().kernels.empty()) return text;
  std::vector<std::string> named;
  const auto add_types = [&](const char* word,
                             absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (value == nullptr) continue;
      std::string type = TypeName(value->type().form, value->type().dtype);
      if (std::find(named.begin(), named.end(), type) != named.end()) continue;
      absl::StrAppend(&text, std::exchange(word, " and "), type);
      named.push_back(std::move(type));
    }
  };
  add_types(" on ", node.inputs());
  add_types(" giving ", node.outputs());
  return text;
}

// Inference gives no types in a branch that cannot run, nor to a node whose
// fault only some branch meets. Such a node fails if a run does reach it.
bool IsUntypedInBranch(const Node& node) {
  const auto is_untyped = [](const Value* value) {
    return value != nullptr && !value->type().has_dtype();
  };
  return node.graph().parent() != nullptr && node.op().is_declared() &&
         (std::any_of(node.inputs().begin(), node.inputs().end(), is_untyped) ||
          std::any_of(node.outputs().begin(), node.outputs().end(),
                      is_untyped));
}

using MissingKernels = std::map<std::string, std::vector<const Node*>>;

absl::Status FindMissingKernels(const Graph& graph, const KernelFilter& filter,
                                MissingKernels& missing) {
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> nodes, LiveNodes(graph));
  for (const Node* node : nodes) {
    if (IsUntypedInBranch(*node)) continue;
    const Kernel* kernel = KernelFor(*node, filter);
    if (kernel == nullptr) missing[DescribeNeed(*node)].push_back(node);
    if (kernel == nullptr || !kernel->runs_subgraphs) continue;
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      OPFORGE_RETURN_IF_ERROR(
          FindMissingKernels(*subgraph.graph, filter, missing));
    }
  }
  return absl::OkStatus();
}

// A large fill is as quick to make as to copy, so it is not worth keeping.
bool IsLargeFill(const Node& node) {
  constexpr int64_t kLargeFill = int64_t{1} << 16;
  return (IsOp(&node, "ConstantOfShape") || IsOp(&node, "Expand")) &&
         BoundsOf(node.output()->type().shape.NumElements()).lower >=
             kLargeFill;
}

class Planner {
 public:
  Planner(const PlannerOptions& options, Constants& constants)
      : options_(options), constants_(constants) {}

  absl::StatusOr<Program> Plan(const Graph& graph) {
    OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> nodes, LiveNodes(graph));
    std::vector<UnplacedStep> steps;
    steps.reserve(nodes.size());
    for (const Node* node : nodes) {
      OPFORGE_ASSIGN_OR_RETURN(UnplacedStep step, PlanNode(*node));
      if (!IsConstantStep(step.step)) {
        steps.push_back(std::move(step));
        continue;
      }
      for (const Value* output : step.outputs) {
        if (output != nullptr) constants_.AddComputed(*output);
      }
      constant_steps_.push_back(std::move(step));
    }
    const std::vector<TensorKey> inputs(graph.inputs().begin(),
                                        graph.inputs().end());
    const std::vector<const Value*> results(graph.outputs().begin(),
                                            graph.outputs().end());
    if (options_.fuse) options_.fuse(steps, results, constants_);
    return PlaceSteps(std::move(steps), inputs, results, constants_);
  }

  // Loads or computes every constant that the programs read.
  absl::Status FillConstants(const Graph& graph) {
    // These are loaded apart, so that what only a folded node reads is freed.
    Constants loaded(graph);
    const absl::Span<const Value* const> wanted = constants_.wanted();
    const Program program =
        PlaceSteps(std::move(constant_steps_), {}, wanted, loaded);
    for (const Value* value : loaded.wanted()) {
      absl::StatusOr<Tensor> tensor = value->LoadConstant();
      if (!tensor.ok()) {
        return WithContext(absl::StrCat("constant '", value->name(), "'"),
                           tensor.status());
      }
      loaded.PlaceOf(*value) = *std::move(tensor);
    }
    Workspace workspace(*options_.allocator, *options_.threads, 0);
    std::vector<Tensor> tensors(wanted.size());
    OPFORGE_RETURN_IF_ERROR(
        Frame(program, workspace).Run(absl::MakeSpan(tensors)));
    for (size_t i = 0; i < wanted.size(); ++i) {
      constants_.PlaceOf(*wanted[i]) = std::move(tensors[i]);
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<UnplacedStep> PlanNode(const Node& node) {
    if (IsUntypedInBranch(node)) return UnplacedStep::OfNode({&node});
    const Kernel* kernel = KernelFor(node, options_.kernel_filter);
    if (kernel == nullptr) {
      return absl::UnimplementedError("no kernel for " + DescribeNeed(node));
    }
    UnplacedStep unplaced = UnplacedStep::OfNode({&node, kernel});
    if (!kernel->runs_subgraphs) return unplaced;
    for (const Node::Subgraph& subgraph : node.subgraphs()) {
      OPFORGE_ASSIGN_OR_RETURN(Program program, Plan(*subgraph.graph));
      unplaced.inputs.insert(unplaced.inputs.end(), program.captures.begin(),
                             program.captures.end());
      unplaced.step.subgraphs.push_back(
          std::make_shared<Program>(std::move(program)));
    }
    return unplaced;
  }

  // A subgraph may never run, so its nodes must not fail while planning.
  bool IsConstantStep(const Step& step) const {
    const Node& node = step.node();
    if (options_.fuse && IsLargeFill(node)) return false;
    return node.graph().parent() == nullptr && step.kernel().pure &&
           node.subgraphs().empty() &&
           std::all_of(node.inputs().begin(), node.inputs().end(),
                       [&](const Value* input) {
                         return input == nullptr || constants_.Contains(*input);
                       });
  }

  const PlannerOptions& options_;
  Constants& constants_;
  std::vector<UnplacedStep> constant_steps_;
};

}  // namespace

const Kernel* KernelFor(const Node& node, const KernelFilter& filter) {
  if (!node.op().is_declared()) return nullptr;
  return SelectKernel(node, InputTypesOf(node), OutputTypesOf(node), filter);
}

absl::StatusOr<std::vector<Node*>> LiveNodes(const Graph& graph) {
  OPFORGE_ASSIGN_OR_RETURN(std::vector<Node*> order, TopologicalOrder(graph));
  std::vector<bool> live(graph.node_id_limit());
  const auto need = [&](absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (value != nullptr && value->producer() != nullptr) {
        live[value->producer()->id()] = true;
      }
    }
  };
  need(graph.outputs());
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    const Node& node = **it;
    if (!live[node.id()]) continue;
    need(node.inputs());
    if (!node.subgraphs().empty()) need(CapturedValues(node));
    for (const Node* first : node.control_inputs()) live[first->id()] = true;
  }
  std::erase_if(order, [&](const Node* node) { return !live[node->id()]; });
  return order;
}

absl::Status RequireKernels(const Graph& graph, const KernelFilter& filter) {
  MissingKernels missing;
  OPFORGE_RETURN_IF_ERROR(FindMissingKernels(graph, filter, missing));
  if (missing.empty()) return absl::OkStatus();
  std::string text = "no kernel for these ops:";
  for (const auto& [need, nodes] : missing) {
    absl::StrAppend(&text, "\n  ", need, ": node '", nodes[0]->name(), "'");
    if (nodes.size() > 1) {
      absl::StrAppend(&text, " and ", nodes.size() - 1, " more");
    }
    if (const Op& op = nodes[0]->op(); !op.is_declared()) {
      absl::StrAppend(&text, " (", op.lookup_status.message(), ")");
    }
  }
  return absl::UnimplementedError(text);
}

absl::StatusOr<std::unique_ptr<Executable>> PlanGraph(
    const Graph& graph, const PlannerOptions& options) {
  auto executable = std::make_unique<Executable>(graph);
  Planner planner(options, executable->constants);
  OPFORGE_ASSIGN_OR_RETURN(executable->program, planner.Plan(graph));
  OPFORGE_RETURN_IF_ERROR(planner.FillConstants(graph));
  return executable;
}

}  // namespace opforge
