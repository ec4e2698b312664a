// The nodes at which opforge gains are the seeds. The claim grows from them to
// the nodes that feed them, and stops where ONNX Runtime's fusions begin.

#include "onnxruntime/claims.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/evaluation/reasoner.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "onnxruntime/op_kinds.h"

namespace opforge::ort {
namespace {

bool HasFloats(const Value* value) {
  return value != nullptr && IsFloating(value->type().dtype);
}

// Whether it is known to be as small as a shape tensor.
bool IsSmall(const Value* value) {
  if (value == nullptr) return true;
  const Dim count = value->type().shape.NumElements();
  return count.is_constant() && count.value() <= kMaxTrackedElements;
}

// The C API gives a kernel no sequences, and strings only as copies.
bool CanCross(const Value* value) {
  const ValueType& type = value->type();
  return type.has_dtype() && type.is_tensor() && type.dtype != DT_STRING;
}

class Chooser {
 public:
  Chooser(const Graph& graph, const RunnableNodes& runnable)
      : graph_(graph), by_id_(graph.node_id_limit()) {
    vertices_.reserve(graph.nodes().size());
    for (const auto& node : graph.nodes()) {
      Vertex& vertex =
          vertices_.emplace_back(Vertex{*node, runnable.Contains(*node)});
      by_id_[node->id()] = &vertex;
      vertex.is_hosts = !vertex.can_run || IsDense(*node);
      std::vector<Value*> values = CapturedValues(*node);
      values.insert(values.end(), node->inputs().begin(), node->inputs().end());
      for (const Value* value : values) {
        if (Vertex* source = SourceOf(value)) {
          vertex.sources.emplace_back(source, value);
          source->readers.push_back(&vertex);
        }
      }
    }
  }

  void ClaimAll() {
    for (Vertex& vertex : vertices_) {
      vertex.is_seed = vertex.is_claimed = vertex.can_run;
    }
  }

  void ClaimFaster() {
    FindConsumedRows();
    for (Vertex& vertex : vertices_) {
      FindSeed(vertex);
      FindHostsShadow(vertex);
    }
    if (IsAllIndexing()) return ClaimAll();
    std::for_each(vertices_.rbegin(), vertices_.rend(), GrowBack);
    absl::c_for_each(vertices_, GrowForward);
  }

  // A part that a sequence enters or leaves loses the nodes at that boundary,
  // which may move it to other sequences.
  absl::StatusOr<std::vector<Part>> ToParts() {
    while (true) {
      OPFORGE_ASSIGN_OR_RETURN(std::vector<Part> parts,
                               Partition(graph_, [&](const Node& node) {
                                 return by_id_[node.id()]->is_claimed;
                               }));
      std::erase_if(parts, [&](const Part& part) {
        return part.label == 0 || part.outputs.empty() ||
               absl::c_none_of(part.nodes, [&](const Node* node) {
                 return by_id_[node->id()]->is_seed;
               });
      });
      bool is_done = true;
      for (const Part& part : parts) {
        for (const auto* values : {&part.inputs, &part.outputs}) {
          for (const Value* value : *values) {
            if (CanCross(value)) continue;
            is_done = false;
            Release(*value);
          }
        }
      }
      if (is_done) return parts;
    }
  }

 private:
  struct Vertex {
    const Node& node;
    bool can_run;
    // Both count what its subgraphs read.
    std::vector<std::pair<Vertex*, const Value*>> sources;
    std::vector<Vertex*> readers;

    // Whether ONNX Runtime runs it in any case.
    bool is_hosts = false;
    // Whether such a node comes anywhere before it.
    bool is_after_hosts = false;
    // Whether it goes on with the result of such a node, so that ONNX Runtime
    // may fuse the two, as it does a Conv and a Relu.
    bool is_in_shadow = false;

    // Whether all its rows end up combined into fewer, and so need not be
    // stored.
    bool is_consumed = false;
    // A lookup whose rows it works on, or null.
    const Node* lookup = nullptr;
    // Whether they are the rows of a lookup that is consumed.
    bool is_in_region = false;

    bool is_seed = false;
    bool is_claimed = false;
    // Whether it computes with the sizes of a claimed tensor.
    bool is_sizing = false;
  };

  Vertex* SourceOf(const Value* value) const {
    return value != nullptr && value->producer() != nullptr
               ? by_id_[value->producer()->id()]
               : nullptr;
  }

  static bool IsSink(const Vertex& vertex) {
    return !vertex.is_hosts &&
           (IsReduction(vertex.node) || IsCombiningScatter(vertex.node));
  }

  static bool GivesGraphOutput(const Vertex& vertex) {
    return absl::c_any_of(vertex.node.outputs(), [](const Value* output) {
      return output != nullptr && output->is_output();
    });
  }

  void FindConsumedRows() {
    for (auto next = vertices_.rbegin(); next != vertices_.rend(); ++next) {
      Vertex& vertex = *next;
      if (vertex.is_hosts || GivesGraphOutput(vertex)) continue;
      bool is_read = false;
      bool is_stored = false;
      for (const Vertex* reader : vertex.readers) {
        if (IsMeasure(reader->node)) continue;
        is_read = true;
        // A lookup needs all the rows of its table at once.
        is_stored |= !(IsSink(*reader) || reader->is_consumed) ||
                     ((IsLookup(reader->node) || IsScatter(reader->node)) &&
                      SourceOf(reader->node.input(0)) == &vertex);
      }
      vertex.is_consumed = is_read && !is_stored &&
                           (IsLookup(vertex.node) || WorksByRows(vertex.node));
    }
  }

  static void FindSeed(Vertex& vertex) {
    const Node& node = vertex.node;
    if (vertex.is_hosts) return;
    vertex.is_seed = IsFasterAlone(node);
    if (IsLookup(node) && HasFloats(node.output())) {
      vertex.lookup = &node;
      vertex.is_in_region = vertex.is_consumed;
    } else if (!IsMeasure(node)) {
      FollowRows(vertex);
    }
    // The sinks of a region are claimed as seeds, and so is all before them.
    vertex.is_claimed = vertex.is_seed || vertex.is_in_region;
  }

  static void FollowRows(Vertex& vertex) {
    for (const auto& [source, value] : vertex.sources) {
      if (source->is_in_region) {
        (IsSink(vertex) ? vertex.is_seed : vertex.is_in_region) = true;
      }
      if (source->lookup == nullptr || !vertex.node.op().traits.elementwise) {
        continue;
      }
      // Lookups in one table meet where a model interpolates or takes
      // differences. Those in several are embeddings, which ONNX Runtime fuses.
      vertex.is_seed |= vertex.lookup != nullptr &&
                        vertex.lookup != source->lookup &&
                        vertex.lookup->input(0) == source->lookup->input(0);
      vertex.lookup = source->lookup;
    }
  }

  static void FindHostsShadow(Vertex& vertex) {
    for (const auto& [source, value] : vertex.sources) {
      vertex.is_after_hosts |= source->is_hosts || source->is_after_hosts;
      vertex.is_in_shadow |=
          HasFloats(value) && (source->is_hosts || source->is_in_shadow);
    }
    const Node& node = vertex.node;
    vertex.is_in_shadow |= vertex.is_after_hosts && IsFusedByHost(node);
    if (vertex.is_claimed || vertex.lookup != nullptr || IsMeasure(node) ||
        IsProduct(node) || node.op().name == "Expand") {
      vertex.is_in_shadow = false;
    }
  }

  // Whether the graph indexes, and has nothing that ONNX Runtime does better.
  bool IsAllIndexing() const {
    bool gains = false;
    for (const Vertex& vertex : vertices_) {
      const Node& node = vertex.node;
      if (vertex.is_hosts || IsFusedByHost(node)) return false;
      gains |= vertex.is_seed ||
               ((IsLookup(node) || IsScatter(node)) && !IsSmall(node.output()));
    }
    return gains;
  }

  // A node joins if only claimed nodes read it. Where ONNX Runtime has no work
  // before it, one is enough, which keeps a graph network in one part.
  static void GrowBack(Vertex& vertex) {
    if (vertex.is_hosts || vertex.is_in_shadow) return;
    bool is_wanted = false;
    bool is_shared = false;
    for (const Vertex* reader : vertex.readers) {
      if (IsMeasure(reader->node)) continue;
      (reader->is_claimed ? is_wanted : is_shared) = true;
    }
    const bool may_share =
        !vertex.is_after_hosts && HasFloats(vertex.node.output());
    vertex.is_claimed |= is_wanted && (may_share || !is_shared);
  }

  // A tensor that ONNX Runtime measures must be stored, and a sequence cannot
  // be handed over at all. So the nodes that read those join too.
  static void GrowForward(Vertex& vertex) {
    if (vertex.is_hosts) return;
    const auto is_size = [](const Value* value) {
      return IsSmall(value) && !HasFloats(value);
    };
    for (const auto& [source, value] : vertex.sources) {
      if (!source->is_claimed) continue;
      vertex.is_sizing |=
          IsMeasure(vertex.node)
              ? !IsStoredAnyway(*source)
              : source->is_sizing &&
                    absl::c_all_of(vertex.node.outputs(), is_size);
      vertex.is_claimed |= vertex.is_sizing || !CanCross(value);
    }
  }

  static bool IsStoredAnyway(const Vertex& vertex) {
    return GivesGraphOutput(vertex) ||
           absl::c_any_of(vertex.readers, [](const Vertex* reader) {
             return !reader->is_claimed && !IsMeasure(reader->node);
           });
  }

  // Leaves every node that gives or reads `value` to ONNX Runtime.
  void Release(const Value& value) {
    if (Vertex* source = SourceOf(&value)) source->is_claimed = false;
    for (const Use& use : value.uses()) {
      const Node* reader = use.node;
      while (&reader->graph() != &graph_) reader = reader->graph().parent();
      by_id_[reader->id()]->is_claimed = false;
    }
  }

  const Graph& graph_;
  std::vector<Vertex> vertices_;
  std::vector<Vertex*> by_id_;
};

}  // namespace

bool MayHaveClaims(const Graph& graph, Claim claim) {
  return claim == Claim::kAll ||
         absl::c_any_of(graph.nodes(), [](const auto& node) {
           return node->op().name.starts_with("Gather") || IsScatter(*node) ||
                  !node->subgraphs().empty();
         });
}

absl::StatusOr<std::vector<Part>> ChooseParts(const Graph& graph, Claim claim,
                                              const RunnableNodes& runnable) {
  Chooser chooser(graph, runnable);
  if (claim == Claim::kAll) {
    chooser.ClaimAll();
  } else {
    chooser.ClaimFaster();
  }
  return chooser.ToParts();
}

}  // namespace opforge::ort
