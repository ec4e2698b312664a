#include "parser/tensorflow/wiring.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "graph/status.h"

namespace opforge::tensorflow_format {

absl::StatusOr<Wiring> Wiring::Of(const NodeDefs& nodes,
                                  const pb::FunctionDef* function) {
  Wiring wiring;
  wiring.inputs_.resize(nodes.size());
  wiring.uses_.resize(nodes.size());
  for (int i = 0; i < nodes.size(); ++i) {
    if (nodes[i].name().empty() || nodes[i].op().empty()) {
      return Invalid("node ", i, " lacks a name or an op");
    }
    if (!wiring.nodes_.try_emplace(nodes[i].name(), i).second) {
      return Invalid("two nodes are named '", nodes[i].name(), "'");
    }
  }
  if (function != nullptr) {
    int position = 0;
    for (const auto& argument : function->signature().input_arg()) {
      wiring.arguments_[argument.name()] = position++;
    }
    OPFORGE_RETURN_IF_ERROR(wiring.ConnectResults(*function));
  }
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& input : nodes[i].input()) {
      const absl::StatusOr<Edge> edge = wiring.Connect(input);
      if (!edge.ok()) {
        return WithContext(absl::StrCat("node '", nodes[i].name(), "'"),
                           edge.status());
      }
      wiring.inputs_[i].push_back(*edge);
    }
  }
  OPFORGE_RETURN_IF_ERROR(wiring.Sort(nodes));
  if (function != nullptr) wiring.DropUnneeded();
  return wiring;
}

absl::StatusOr<Edge> Wiring::Connect(absl::string_view text) {
  Edge edge;
  absl::string_view rest = text;
  edge.is_control = absl::ConsumePrefix(&rest, "^");
  const auto argument = arguments_.find(rest);
  if (argument != arguments_.end() &&
      !(edge.is_control && nodes_.contains(rest))) {
    edge.index = argument->second;
    return edge;
  }
  const std::vector<absl::string_view> parts =
      absl::StrSplit(rest, absl::MaxSplits(':', 2));
  const auto node = nodes_.find(parts[0]);
  if (node == nodes_.end()) return Invalid("'", text, "' names no node");
  edge.node = node->second;
  if (parts.size() == 3) edge.port = parts[1];
  if (parts.size() > 1 && (!absl::SimpleAtoi(parts.back(), &edge.index) ||
                           edge.index < 0 || edge.index >= kMaxOutputs)) {
    return Invalid("'", text, "' must end in an output's number, below ",
                   kMaxOutputs);
  }
  uses_[edge.node].push_back(edge);
  return edge;
}

absl::Status Wiring::ConnectResults(const pb::FunctionDef& function) {
  HashMap<absl::string_view, absl::string_view> sources;
  for (const auto& entry : function.ret()) sources[entry.key()] = entry.value();
  for (const auto& output : function.signature().output_arg()) {
    const auto source = sources.find(output.name());
    if (source == sources.end())
      return Invalid("the function gives no value for '", output.name(), "'");
    OPFORGE_ASSIGN_OR_RETURN(const Edge edge, Connect(source->second));
    if (edge.is_control) return Invalid("a result is a control edge");
    results_.push_back(edge);
  }
  for (const auto& entry : function.control_ret()) {
    const auto node = nodes_.find(entry.value());
    if (node == nodes_.end()) {
      return Invalid("'", entry.value(), "' names no node");
    }
    results_.push_back({.node = node->second, .is_control = true});
  }
  return absl::OkStatus();
}

absl::Status Wiring::Sort(const NodeDefs& nodes) {
  std::vector<int> waiting(nodes.size());
  std::vector<std::vector<int>> readers(nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const Edge& edge : inputs_[i]) {
      if (edge.is_argument()) continue;
      readers[edge.node].push_back(i);
      ++waiting[i];
    }
    if (waiting[i] == 0) ready.push(i);
  }
  while (!ready.empty()) {
    order_.push_back(ready.top());
    ready.pop();
    for (const int reader : readers[order_.back()]) {
      if (--waiting[reader] == 0) ready.push(reader);
    }
  }
  const auto stuck = std::find_if(waiting.begin(), waiting.end(),
                                  [](int count) { return count > 0; });
  if (stuck == waiting.end()) return absl::OkStatus();
  return Invalid(
      "node '", nodes[static_cast<int>(stuck - waiting.begin())].name(),
      "' depends on a cycle; TensorFlow 1's loops are not supported");
}

void Wiring::DropUnneeded() {
  std::vector<bool> needed(inputs_.size());
  const auto need = [&](const std::vector<Edge>& edges) {
    for (const Edge& edge : edges) {
      if (!edge.is_argument()) needed[edge.node] = true;
    }
  };
  need(results_);
  for (auto node = order_.rbegin(); node != order_.rend(); ++node) {
    if (needed[*node]) need(inputs_[*node]);
  }
  std::erase_if(order_, [&](int node) { return !needed[node]; });
}

}  // namespace opforge::tensorflow_format
