// Every node is put into a stage. The nodes of a stage have one label, and no
// edge leads to an earlier stage. So however the stages are split into pieces
// that share no edge, the pieces are convex and form no cycle.

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "graph/base/out_of_memory.h"
#include "graph/dims/dim_expr.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "passes/parts.h"
#include "passes/parts/boundary.h"

namespace opforge {
namespace {

// A guess at how many elements it has, for comparing with other such guesses.
double TypicalCount(const Value& value) {
  constexpr int64_t kTypicalSize = 256;
  double count = 1;
  for (const Dim dim : value.type().shape.dims()) {
    const Dim size =
        Substitute(dim, [](const DimExpr&) { return Dim(kTypicalSize); });
    count *= static_cast<double>(
        size.is_constant() && size.value() > 0 ? size.value() : kTypicalSize);
  }
  return count;
}

// It knows a node by its position in a topological order.
class Partitioner {
 public:
  Partitioner(const Graph& graph, absl::Span<Node* const> order,
              absl::FunctionRef<int(const Node&)> label_of)
      : positions_(graph.node_id_limit(), kNone) {
    for (Node* node : order) {
      if (IsLiteral(*node)) continue;
      const int position = positions_[node->id()] = size();
      Vertex vertex = {.node = node, .label = label_of(*node)};
      ForEachSource(*node, [&](const Node& source) {
        vertices_[positions_[source.id()]].users.push_back(position);
        ++vertex.num_waited_for;
      });
      vertices_.push_back(std::move(vertex));
    }
  }

  std::vector<Part> Run(bool connected) {
    PlaceEarly();
    SinkNodes();
    SinkPieces();
    return ToParts(connected ? Pieces() : Stages());
  }

 private:
  static constexpr int kNone = std::numeric_limits<int>::max();

  struct Vertex {
    Node* node;
    int label;
    int stage = 0;
    int num_waited_for = 0;
    std::vector<int> users;
  };
  // Lists of positions, each in rising order.
  using Groups = std::vector<std::vector<int>>;

  int size() const { return static_cast<int>(vertices_.size()); }

  // Each stage takes the label of the first node that is ready, and then every
  // node of that label that is ready or becomes so.
  void PlaceEarly() {
    std::set<int> ready;
    std::map<int, std::vector<int>> ready_by_label;
    const auto make_ready = [&](int position) {
      ready.insert(position);
      ready_by_label[vertices_[position].label].push_back(position);
    };
    for (int i = 0; i < size(); ++i) {
      if (vertices_[i].num_waited_for == 0) make_ready(i);
    }
    while (!ready.empty()) {
      stage_labels_.push_back(vertices_[*ready.begin()].label);
      std::vector<int>& queue = ready_by_label[stage_labels_.back()];
      while (!queue.empty()) {
        Vertex& vertex = vertices_[queue.back()];
        ready.erase(queue.back());
        queue.pop_back();
        vertex.stage = static_cast<int>(stage_labels_.size()) - 1;
        for (const int user : vertex.users) {
          if (--vertices_[user].num_waited_for == 0) make_ready(user);
        }
      }
    }
  }

  // The stage of the first user of `group`, if the group can join that user.
  // With `skips_own`, users in the group's own stage do not count.
  int StageToJoin(absl::Span<const int> group, bool skips_own) const {
    const Vertex& first = vertices_[group[0]];
    int stage = kNone;
    for (const int member : group) {
      for (const int user : vertices_[member].users) {
        if (skips_own && vertices_[user].stage == first.stage) continue;
        stage = std::min(stage, vertices_[user].stage);
      }
    }
    return stage != kNone && stage_labels_[stage] == first.label ? stage
                                                                 : first.stage;
  }

  // A node such as an Expand belongs with its user, however early it could run.
  void SinkNodes() {
    for (int i = size(); i-- > 0;) {
      Vertex& vertex = vertices_[i];
      const int stage = StageToJoin({i}, /*skips_own=*/false);
      if (stage != vertex.stage && !Shrinks(vertex)) vertex.stage = stage;
    }
  }

  // Whether it gives less data than it takes from its own stage.
  bool Shrinks(const Vertex& vertex) const {
    double taken = 0;
    for (const Value* value : ValuesReadBy(*vertex.node)) {
      const int source = value->producer() != nullptr
                             ? positions_[value->producer()->id()]
                             : kNone;
      if (source != kNone && vertices_[source].stage == vertex.stage) {
        taken += TypicalCount(*value);
      }
    }
    double given = 0;
    for (const Value* output : vertex.node->outputs()) {
      if (output != nullptr) given += TypicalCount(*output);
    }
    return given < taken;
  }

  // A whole piece that can join its first user is one part less. The last go
  // first, so that the others follow them.
  void SinkPieces() {
    const Groups pieces = Pieces();
    for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
      const int stage = StageToJoin(*piece, /*skips_own=*/true);
      for (const int member : *piece) vertices_[member].stage = stage;
    }
  }

  Groups Stages() const {
    Groups stages(stage_labels_.size());
    for (int i = 0; i < size(); ++i) stages[vertices_[i].stage].push_back(i);
    std::erase_if(stages, [](const auto& stage) { return stage.empty(); });
    return stages;
  }

  // The connected pieces of each stage, in the order of the stages.
  Groups Pieces() const {
    std::vector<int> parents(size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto root_of = [&](int i) {
      while (parents[i] != i) i = parents[i] = parents[parents[i]];
      return i;
    };
    for (int i = 0; i < size(); ++i) {
      for (const int user : vertices_[i].users) {
        if (vertices_[user].stage != vertices_[i].stage) continue;
        const int root = root_of(i);
        parents[root_of(user)] = root;
      }
    }
    Groups pieces;
    std::vector<int> pieces_by_root(size(), kNone);
    for (const std::vector<int>& stage : Stages()) {
      for (const int member : stage) {
        int& piece = pieces_by_root[root_of(member)];
        if (piece == kNone) {
          piece = static_cast<int>(pieces.size());
          pieces.emplace_back();
        }
        pieces[piece].push_back(member);
      }
    }
    return pieces;
  }

  std::vector<Part> ToParts(const Groups& groups) const {
    std::vector<Part> parts;
    for (const std::vector<int>& group : groups) {
      Part& part = parts.emplace_back();
      part.label = vertices_[group[0]].label;
      for (const int i : group) part.nodes.push_back(vertices_[i].node);
    }
    return parts;
  }

  std::vector<Vertex> vertices_;
  // By Node::id().
  std::vector<int> positions_;
  std::vector<int> stage_labels_;
};

}  // namespace

absl::StatusOr<std::vector<Part>> Partition(
    const Graph& graph, absl::FunctionRef<int(const Node&)> label_of,
    const PartitionOptions& options) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<std::vector<Part>> {
    OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> order,
                             TopologicalOrder(graph));
    std::vector<Part> parts =
        Partitioner(graph, order, label_of).Run(options.connected);
    FindBoundaries(graph, absl::MakeSpan(parts));
    return parts;
  });
}

}  // namespace opforge
