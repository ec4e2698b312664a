// A Switch passes its first input on to output 1 if its second, the predicate,
// is true, and to output 0 if not. Nodes that depend on the other output do not
// run. A Merge gives whichever of its inputs was computed.

#include "parser/tensorflow/conditionals.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "parser/protobuf/arena_message.h"
#include "parser/tensorflow/wiring.h"

namespace opforge::tensorflow_format {
namespace {

// Where a node or an edge lies among the conditionals.
struct Place {
  // How many conditionals are around it. The next two describe the outermost.
  int depth = 0;
  // The node and the output that give the predicate.
  std::pair<int, int> predicate;
  bool side = false;
  // The longest chain of outermost conditionals that it waits for. Merges with
  // one predicate and one stage cannot depend on each other, so they can be
  // the outputs of one If.
  int stage = 0;
};

// What becomes one If.
struct Conditional {
  std::vector<int> merges;
  // The If's inputs, as its node lists them.
  std::string predicate;
  std::vector<std::string> arguments;
  std::set<std::string> controls;
  HashMap<std::string, int> argument_numbers;
};

// Restores the outermost conditionals in one list of nodes. Those inside them
// end up in the new functions, which get their own turn.
class ConditionalRestorer {
 public:
  // `budget` limits the copies, since branches may share nodes.
  ConditionalRestorer(const NodeDefs& nodes, Wiring wiring, int64_t& budget)
      : nodes_(nodes),
        wiring_(std::move(wiring)),
        budget_(budget),
        places_(nodes.size()),
        is_copied_(nodes.size()) {}

  // Gives the new nodes and the new functions, whose names start with `prefix`.
  // False if the nodes must stay as they are.
  bool Restore(const std::string& prefix, pb::GraphDef& out) {
    for (const int node : wiring_.order()) {
      if (!FindPlace(node)) return false;
    }
    for (auto& [key, conditional] : conditionals_) {
      if (!WriteIf(conditional, prefix, out)) return false;
    }
    for (int node = 0; node < nodes_.size(); ++node) {
      if (IsInside(node) && !is_copied_[node] && !MayBeDropped(node)) {
        return false;
      }
    }
    // In the file's order, which is that of the graph's inputs and outputs.
    std::vector<int> kept = wiring_.order();
    std::sort(kept.begin(), kept.end());
    for (const int node : kept) {
      if (IsInside(node)) continue;
      pb::NodeDef& copy = *out.add_node() = nodes_[node];
      if (!results_.contains(node)) continue;
      copy.set_op("Identity");
      copy.clear_input();
      copy.add_input(results_[node]);
    }
    return true;
  }

 private:
  bool IsSwitch(int node) const { return nodes_[node].op() == "Switch"; }
  bool IsInside(int node) const {
    return places_[node].depth > 0 || IsSwitch(node);
  }

  // Whether nothing is lost if no Merge needs this node of a branch.
  bool MayBeDropped(int node) const {
    const std::string& op = nodes_[node].op();
    return IsSwitch(node) || op == "Identity" || op == "NoOp" || op == "Const";
  }

  Place PlaceOf(const Edge& edge) const {
    if (edge.is_argument()) return {};
    Place place = places_[edge.node];
    if (!IsSwitch(edge.node) || edge.is_control) return place;
    if (place.depth++ == 0) {
      const Edge& predicate = wiring_.inputs(edge.node)[1];
      place.predicate = {predicate.node, predicate.index};
      place.side = edge.index == 1;
    }
    return place;
  }

  // Whether the node has two data inputs, and they come first.
  bool HasTwoOperands(int node) const {
    const std::vector<Edge>& inputs = wiring_.inputs(node);
    const auto is_data = [](const Edge& edge) { return !edge.is_control; };
    return std::count_if(inputs.begin(), inputs.end(), is_data) == 2 &&
           is_data(inputs[0]) && is_data(inputs[1]);
  }

  bool FindPlace(int node) {
    const bool is_merge = nodes_[node].op() == "Merge";
    if ((is_merge || IsSwitch(node)) && !HasTwoOperands(node)) return false;
    Place& place = places_[node];
    bool sides_differ = false;
    for (const Edge& edge : wiring_.inputs(node)) {
      // Named ports occur only in functions that opforge did not make.
      if (!edge.port.empty()) return false;
      if (edge.is_control && !edge.is_argument() && IsSwitch(edge.node))
        return false;
      const Place from = PlaceOf(edge);
      place.stage = std::max(place.stage, from.stage);
      if (from.depth == 0) continue;
      if (place.depth > 0 && from.predicate != place.predicate) return false;
      sides_differ |= place.depth > 0 && from.side != place.side;
      place.predicate = from.predicate;
      place.side = from.side;
      // A Merge runs whether or not its control inputs did.
      place.depth =
          std::max(place.depth, is_merge && edge.is_control ? 1 : from.depth);
    }
    if (!is_merge) return !sides_differ;
    if (--place.depth != 0) return place.depth > 0 && !sides_differ;
    return NoteOutermostMerge(node);
  }

  bool NoteOutermostMerge(int merge) {
    const Place first = PlaceOf(wiring_.inputs(merge)[0]);
    const Place second = PlaceOf(wiring_.inputs(merge)[1]);
    if (first.depth != second.depth || first.side == second.side) return false;
    // Its second output, which tells the side, is not supported.
    for (const Edge& use : wiring_.uses(merge)) {
      if (use.index > 0) return false;
    }
    const int stage = ++places_[merge].stage;
    conditionals_[{stage, first.predicate}].merges.push_back(merge);
    return true;
  }

  bool WriteIf(Conditional& conditional, const std::string& prefix,
               pb::GraphDef& out) {
    // No name in TensorFlow has a '#'.
    const std::string name = nodes_[conditional.merges[0]].name() + "#if";
    pb::NodeDef& choice = *out.add_node();
    choice.set_name(name);
    choice.set_op("If");
    std::vector<pb::FunctionDef*> branches;
    for (const bool side : {true, false}) {
      pb::FunctionDef& branch = *out.mutable_library()->add_function();
      branches.push_back(&branch);
      branch.mutable_signature()->set_name(
          absl::StrCat(prefix, out.library().function_size()));
      pb::AttrEntry& attr = *choice.add_attr();
      attr.set_key(side ? "then_branch" : "else_branch");
      attr.mutable_value()->mutable_func()->set_name(branch.signature().name());
      if (!WriteBranch(conditional, side, branch)) return false;
    }
    choice.add_input(conditional.predicate);
    for (const std::string& argument : conditional.arguments) {
      for (pb::FunctionDef* branch : branches) {
        branch->mutable_signature()->add_input_arg()->set_name(
            absl::StrCat("#", choice.input_size() - 1));
      }
      choice.add_input(argument);
    }
    for (const std::string& control : conditional.controls) {
      choice.add_input(control);
    }
    // The import needs only the number of these types.
    pb::AttrEntry& types = *choice.add_attr();
    types.set_key("Tout");
    for (size_t i = 0; i < conditional.merges.size(); ++i) {
      types.mutable_value()->mutable_list()->add_type(pb::DT_BOOL);
      results_[conditional.merges[i]] = absl::StrCat(name, ":", i);
    }
    return true;
  }

  // Copies the nodes that the merges need from one side.
  bool WriteBranch(Conditional& conditional, bool side,
                   pb::FunctionDef& branch) {
    std::vector<int> wanted;
    for (const int merge : conditional.merges) {
      for (int i = 0; i < nodes_[merge].input_size(); ++i) {
        const Edge& edge = wiring_.inputs(merge)[i];
        const Place from = PlaceOf(edge);
        if (from.depth == 0)
          conditional.controls.insert(nodes_[merge].input(i));
        if (from.depth == 0 || from.side != side) continue;
        wanted.push_back(edge.node);
        auto& entry =
            edge.is_control ? *branch.add_control_ret() : *branch.add_ret();
        entry.set_key(nodes_[merge].name());
        entry.set_value(edge.is_control ? nodes_[edge.node].name()
                                        : nodes_[merge].input(i));
      }
      branch.mutable_signature()->add_output_arg()->set_name(
          nodes_[merge].name());
    }
    HashSet<int> seen;
    while (!wanted.empty()) {
      const int node = wanted.back();
      wanted.pop_back();
      if (!seen.insert(node).second) continue;
      budget_ -= 1 + static_cast<int64_t>(nodes_[node].ByteSizeLong() / 1024);
      if (budget_ < 0) return false;
      CopyNode(node, conditional, *branch.add_node_def(), wanted);
    }
    return true;
  }

  // What the node reads from outside its branch becomes an argument. What it
  // reads from inside is added to `wanted`.
  void CopyNode(int node, Conditional& conditional, pb::NodeDef& copy,
                std::vector<int>& wanted) {
    is_copied_[node] = true;
    copy = nodes_[node];
    copy.clear_input();
    const bool is_entrance = places_[node].depth == 0;
    if (is_entrance) {
      // Both outputs of an outermost Switch stand for its first input.
      copy.set_op("IdentityN");
      conditional.predicate = nodes_[node].input(1);
    }
    for (int i = 0; i < nodes_[node].input_size(); ++i) {
      const Edge& edge = wiring_.inputs(node)[i];
      const std::string& input =
          nodes_[node].input(is_entrance && i == 1 ? 0 : i);
      if (PlaceOf(edge).depth > 0) {
        wanted.push_back(edge.node);
        copy.add_input(input);
      } else if (edge.is_control) {
        conditional.controls.insert(input);
      } else {
        const auto [entry, is_new] = conditional.argument_numbers.try_emplace(
            input, conditional.arguments.size());
        if (is_new) conditional.arguments.push_back(input);
        copy.add_input(absl::StrCat("#", entry->second));
      }
    }
  }

  const NodeDefs& nodes_;
  Wiring wiring_;
  int64_t& budget_;
  std::vector<Place> places_;
  std::vector<bool> is_copied_;
  // By stage and predicate.
  std::map<std::pair<int, std::pair<int, int>>, Conditional> conditionals_;
  // For each outermost Merge, the output of an If that takes its place.
  HashMap<int, std::string> results_;
};

// `function` is the one that `nodes` belong to, or null for the graph's own.
void RestoreIn(NodeDefs& nodes, const pb::FunctionDef* function,
               pb::GraphDef& graph, int64_t& budget) {
  if (std::none_of(nodes.begin(), nodes.end(), [](const pb::NodeDef& node) {
        return node.op() == "Merge";
      })) {
    return;
  }
  // The import reports a fault in the wiring.
  absl::StatusOr<Wiring> wiring = Wiring::Of(nodes, function);
  if (!wiring.ok()) return;
  const std::string prefix =
      absl::StrCat("#", graph.library().function_size(), ".");
  ArenaMessage<pb::GraphDef> restored;
  if (!ConditionalRestorer(nodes, *std::move(wiring), budget)
           .Restore(prefix, *restored)) {
    return;
  }
  nodes = restored->node();
  graph.mutable_library()->MergeFrom(restored->library());
}

}  // namespace

void RestoreConditionals(pb::GraphDef& graph) {
  int64_t budget = 500'000 + 4 * int64_t{graph.node_size()};
  int next = graph.library().function_size();
  RestoreIn(*graph.mutable_node(), nullptr, graph, budget);
  for (; next < graph.library().function_size(); ++next) {
    pb::FunctionDef& branch = *graph.mutable_library()->mutable_function(next);
    RestoreIn(*branch.mutable_node_def(), &branch, graph, budget);
  }
}

}  // namespace opforge::tensorflow_format
