#include "graph/gnode.h"

#include "ge/builder/operator_state.h"
#include "ge/last_error.h"
#include "graph/base/hash_table.h"

namespace ge {
namespace {

GNodePtr NodeOf(OperatorState& op) {
  return std::make_shared<GNode>(op.Handle());
}

// Each once. It may include some that have since been connected elsewhere.
std::vector<OperatorState*> ConsumersOf(const OperatorState& op) {
  opforge::HashSet<const OperatorState*> seen;
  std::vector<OperatorState*> consumers;
  for (OperatorState* consumer : op.consumers) {
    if (seen.insert(consumer).second) consumers.push_back(consumer);
  }
  return consumers;
}

}  // namespace

GNode::End GNode::GetInDataNodesAndPortIndexs(int32_t input) const {
  const OperatorState& op = OperatorState::Of(*this);
  const absl::StatusOr<Position> at = op.inputs.Find(input);
  ReportStatus(op.InContext(at.status()));
  if (!at.ok() || op.inputs.at(*at).source.op == nullptr) return {nullptr, -1};
  const Source& source = op.inputs.at(*at).source;
  return {NodeOf(*source.op), source.op->outputs.IndexOf(source.output)};
}

std::vector<GNode::End> GNode::GetOutDataNodesAndPortIndexs(
    int32_t output) const {
  const OperatorState& op = OperatorState::Of(*this);
  std::vector<End> ends;
  for (OperatorState* consumer : ConsumersOf(op)) {
    int32_t input = 0;
    for (const Position at : consumer->inputs.All()) {
      const Source& source = consumer->inputs.at(at).source;
      if (source.op == &op && op.outputs.IndexOf(source.output) == output) {
        ends.emplace_back(NodeOf(*consumer), input);
      }
      ++input;
    }
  }
  return ends;
}

std::vector<GNodePtr> GNode::GetInControlNodes() const {
  std::vector<GNodePtr> nodes;
  for (const Source& source : OperatorState::Of(*this).control_inputs) {
    nodes.push_back(NodeOf(*source.op));
  }
  return nodes;
}

std::vector<GNodePtr> GNode::GetOutControlNodes() const {
  const OperatorState& op = OperatorState::Of(*this);
  std::vector<GNodePtr> nodes;
  for (OperatorState* consumer : ConsumersOf(op)) {
    for (const Source& source : consumer->control_inputs) {
      if (source.op == &op) nodes.push_back(NodeOf(*consumer));
    }
  }
  return nodes;
}

graphStatus GNode::GetOutputDesc(int32_t output, TensorDesc& desc) const {
  const OperatorState& op = OperatorState::Of(*this);
  const absl::Status found = op.outputs.Find(output).status();
  if (found.ok()) desc = GetOutputDesc(output);
  return ReportStatus(op.InContext(found));
}

bool GNode::HasAttr(const NameArg& name) const {
  return OperatorState::Of(*this).attr(name.text).has_value();
}

graphStatus GNode::ReportError() const {
  return ReportStatus(OperatorState::Of(*this).error());
}

}  // namespace ge
