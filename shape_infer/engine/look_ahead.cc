#include "shape_infer/engine/look_ahead.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "shape_infer/engine/node_reasoner.h"
#include "shape_infer/engine/walker.h"

namespace opforge {
namespace {

// These keep the cost of one look constant.
constexpr size_t kMaxNodesAhead = 512;
constexpr size_t kMaxReadersAhead = 24;

using ValueSet = HashSet<const Value*>;

bool HasAnyOf(const ValueSet& set, absl::Span<Value* const> values) {
  return std::any_of(values.begin(), values.end(),
                     [&](const Value* value) { return set.contains(value); });
}

void AddAllTo(ValueSet& set, absl::Span<Value* const> values) {
  for (const Value* value : values) {
    if (value != nullptr) set.insert(value);
  }
}

// The first readers of `node` among the nodes `ahead`, with the nodes that
// compute their other inputs, in order.
std::vector<Node*> ReadersAndSources(const Node& node,
                                     absl::Span<Node* const> ahead) {
  ValueSet reached;
  AddAllTo(reached, node.outputs());
  size_t end = 0;
  for (size_t readers = 0; end < std::min(ahead.size(), kMaxNodesAhead) &&
                           readers < kMaxReadersAhead;
       ++end) {
    if (!HasAnyOf(reached, ahead[end]->inputs())) continue;
    AddAllTo(reached, ahead[end]->outputs());
    ++readers;
  }
  std::vector<Node*> nodes;
  while (end-- > 0) {
    if (!HasAnyOf(reached, ahead[end]->outputs())) continue;
    AddAllTo(reached, ahead[end]->inputs());
    nodes.push_back(ahead[end]);
  }
  std::reverse(nodes.begin(), nodes.end());
  return nodes;
}

}  // namespace

bool ReadersRefuse(Reasoner& reasoner, absl::Span<const Knowledge> outputs,
                   const Condition& given) {
  const auto* engine = dynamic_cast<const NodeReasoner*>(&reasoner);
  if (engine == nullptr) return false;
  Walker& walker = engine->walker();
  const Node& node = engine->node();

  std::vector<std::pair<const Value*, ValueState>> saved;
  const auto replace = [&](const Value* value, const Knowledge& knowledge) {
    if (value == nullptr) return;
    saved.emplace_back(value, std::exchange(walker.states()[*value], {}));
    walker.Store(*value, knowledge);
  };
  const Walker::Checkpoint checkpoint = walker.checkpoint();
  const FaultLog::Position log_start = walker.log().position();
  walker.log().BeginTrial();
  if (Prove(given) == Truth::kUnknown) walker.table().Assume(given);
  for (int i = 0; i < node.num_outputs(); ++i)
    replace(node.output(i), outputs[i]);

  bool refused = false;
  for (Node* next : ReadersAndSources(node, walker.LookAhead())) {
    for (const Value* output : next->outputs()) replace(output, {});
    // Going into subgraphs and calls would multiply the cost at each level.
    if (!next->subgraphs().empty() || !next->op().is_declared()) continue;
    refused = !NodeReasoner(walker, *next).Infer();
    if (refused) break;
  }

  walker.log().EndTrial(log_start);
  walker.Rollback(checkpoint);
  for (auto& [value, state] : saved) walker.states()[*value] = std::move(state);
  return refused;
}

}  // namespace opforge
