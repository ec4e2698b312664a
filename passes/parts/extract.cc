#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/base/out_of_memory.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/copy_part.h"
#include "graph/ir/input_contents.h"
#include "graph/status.h"
#include "passes/parts.h"
#include "passes/parts/boundary.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge {
namespace {

// Finds the facts of an inference that bear on some sizes.
class FactIndex {
 public:
  // `facts` are in the order in which they were learned.
  FactIndex(std::vector<Condition> facts,
            absl::Span<const Requirement> requirements)
      : facts_(std::move(facts)) {
    for (size_t i = 0; i < facts_.size(); ++i) {
      // That an invented size has a limit says nothing of the limit.
      const auto [relation, left, right] = facts_[i];
      const bool is_limit = relation == Condition::Relation::kLessEqual &&
                            IsKind(left, DimExpr::Kind::kSymbol) &&
                            IsInvented(left);
      for (const DimExpr* symbol : SymbolsOf({left, is_limit ? left : right})) {
        facts_by_symbol_[symbol].push_back(i);
      }
    }
    for (const Requirement& requirement : requirements) {
      required_by_.try_emplace(requirement.condition, requirement.node);
    }
  }

  // Those that `nodes` require are left out, since they will do so again.
  std::vector<Condition> About(Dims dims, absl::Span<Node* const> nodes) const {
    HashSet<const Node*> own;
    for (const Node* node : nodes) own.insert(node);
    HashSet<const DimExpr*> seen;
    std::set<size_t> found;
    const auto follow = [&](const DimExpr& symbol) {
      const auto entry = facts_by_symbol_.find(&symbol);
      if (entry == facts_by_symbol_.end() || !seen.insert(&symbol).second) {
        return;
      }
      for (const size_t i : entry->second) {
        if (!found.insert(i).second) continue;
        dims.insert(dims.end(), {facts_[i].left, facts_[i].right});
      }
    };
    while (!dims.empty()) {
      const Dim dim = dims.back();
      dims.pop_back();
      ForEachSymbol(dim, follow);
    }

    std::vector<Condition> conditions;
    for (const size_t i : found) {
      const auto source = required_by_.find(facts_[i]);
      if (source == required_by_.end() || !own.contains(source->second)) {
        conditions.push_back(facts_[i]);
      }
    }
    return conditions;
  }

 private:
  std::vector<Condition> facts_;
  HashMap<const DimExpr*, std::vector<size_t>> facts_by_symbol_;
  HashMap<Condition, const Node*> required_by_;
};

// Works on a clone of the whole, so that it may infer and declare freely.
class Extractor {
 public:
  Extractor(const Graph& whole, const InferenceOptions& options)
      : clone_(whole.Clone()),
        inference_(*clone_, options),
        report_(inference_.Run()),
        // The facts of a graph that has a fault may contradict each other.
        facts_(report_.status().ok() ? clone_->dim_table().Assumptions()
                                     : std::vector<Condition>(),
               report_.requirements),
        nodes_(whole.node_id_limit()),
        values_(whole.value_id_limit()),
        num_waits_(whole.node_id_limit()) {
    Index(*clone_);
  }

  absl::StatusOr<std::unique_ptr<Graph>> Extract(const Graph& graph,
                                                 const Part& part) {
    for (const Diagnostic& diagnostic : report_.diagnostics) {
      if (diagnostic.is_limit) return ErrorsToStatus({&diagnostic, 1});
    }
    std::vector<Node*> nodes;
    for (const Node* node : part.nodes) nodes.push_back(nodes_[node->id()]);
    const std::vector<Value*> inputs = InClone(part.inputs);
    Dims dims;
    for (Value* input : inputs) {
      const Knowledge known = inference_.KnowledgeOf(*input);
      ForEachDim(known, [&](Dim dim) { dims.push_back(dim); });
      // Of a type that the model only stores, just the element type is
      // believed.
      input->set_type(
          known.type.has_dtype()
              ? known.type
              : ValueType(input->type().dtype, Shape(), input->type().form));
      // Whoever makes an input of a constant means to feed other tensors.
      if (!input->is_constant() && !IsGivenByLiteral(*input)) {
        input->DeclareContents(ContentsOf(known));
      }
    }
    const std::vector<Value*> outputs = InClone(part.outputs);
    std::unique_ptr<Graph> copy =
        CopyPart(InClone(graph), nodes, inputs, outputs,
                 facts_.About(std::move(dims), nodes));
    // In another part, a node may give what this one is fed.
    for (Value* input : inputs) input->DeclareContents(nullptr);
    KeepAwaitedNodes(nodes, *copy);
    return copy;
  }

 private:
  static bool IsGivenByLiteral(const Value& value) {
    return value.producer() != nullptr && IsLiteral(*value.producer());
  }

  // A Session runs only what its outputs need. So an Assert that a node of
  // another part waits for gets an output of its own.
  void KeepAwaitedNodes(absl::Span<Node* const> nodes, Graph& copy) const {
    HashMap<const Node*, int> num_own_waits;
    for (const Node* node : nodes) {
      for (const Node* first : node->control_inputs()) ++num_own_waits[first];
    }
    HashSet<std::string> names;
    for (const Node* node : nodes) {
      if (node->output() == nullptr &&
          num_waits_[node->id()] > num_own_waits[node]) {
        names.insert(node->name());
      }
    }
    if (names.empty()) return;
    Value* nothing = copy.AddConstant(
        "", Tensor::Allocate(DT_FLOAT, {0}).value_or(Tensor()));
    Node* done = copy.AddNode(kOnnxDomain, "Identity", {nothing});
    for (const auto& node : copy.nodes()) {
      if (names.contains(node->name())) done->AddControlInput(node.get());
    }
    copy.AddOutput(done->output());
  }

  void Index(const Graph& graph) {
    for (const auto& value : graph.values()) values_[value->id()] = value.get();
    for (const auto& node : graph.nodes()) {
      nodes_[node->id()] = node.get();
      for (const Node* first : node->control_inputs()) {
        ++num_waits_[first->id()];
      }
      for (const Node::Subgraph& subgraph : node->subgraphs()) {
        Index(*subgraph.graph);
      }
    }
  }

  const Graph& InClone(const Graph& graph) const {
    const Node* holder = graph.parent();
    if (holder == nullptr) return *clone_;
    size_t i = 0;
    while (holder->subgraphs()[i].graph.get() != &graph) ++i;
    return *nodes_[holder->id()]->subgraphs()[i].graph;
  }

  std::vector<Value*> InClone(std::vector<Value*> values) const {
    for (Value*& value : values) value = values_[value->id()];
    return values;
  }

  std::unique_ptr<Graph> clone_;
  ShapeInference inference_;
  InferenceReport report_;
  FactIndex facts_;
  // The clone's, by their ids.
  std::vector<Node*> nodes_;
  std::vector<Value*> values_;
  // By Node::id(): how many control edges leave the node.
  std::vector<int> num_waits_;
};

absl::StatusOr<std::vector<std::unique_ptr<Graph>>> ExtractAll(
    absl::Span<const Part> parts, const InferenceOptions& options) {
  std::vector<const Graph*> homes;
  for (const Part& part : parts) {
    OPFORGE_ASSIGN_OR_RETURN(homes.emplace_back(), CheckPart(part));
    if (&OutermostOf(*homes.back()) != &OutermostOf(*homes[0])) {
      return Invalid("the parts are of different graphs");
    }
  }
  std::vector<std::unique_ptr<Graph>> graphs;
  if (parts.empty()) return graphs;
  const Graph& whole = OutermostOf(*homes[0]);
  for (const auto& function : whole.functions()) {
    if (function->body.get() != &whole) continue;
    return Invalid("the body of function '", function->name,
                   "' has no types of its own, so no part can be made of it");
  }
  Extractor extractor(whole, options);
  for (size_t i = 0; i < parts.size(); ++i) {
    OPFORGE_ASSIGN_OR_RETURN(graphs.emplace_back(),
                             extractor.Extract(*homes[i], parts[i]));
  }
  return graphs;
}

}  // namespace

absl::StatusOr<std::vector<std::unique_ptr<Graph>>> Extract(
    absl::Span<const Part> parts, const InferenceOptions& options) {
  return CatchOutOfMemory([&] { return ExtractAll(parts, options); });
}

absl::StatusOr<std::unique_ptr<Graph>> Extract(
    absl::Span<Value* const> inputs, absl::Span<Value* const> outputs,
    const InferenceOptions& options) {
  OPFORGE_ASSIGN_OR_RETURN(const Part part, PartBetween(inputs, outputs));
  OPFORGE_ASSIGN_OR_RETURN(auto graphs, Extract({&part, 1}, options));
  return std::move(graphs[0]);
}

}  // namespace opforge
