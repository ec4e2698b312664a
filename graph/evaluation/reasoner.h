#ifndef OPFORGE_GRAPH_EVALUATION_REASONER_H_
#define OPFORGE_GRAPH_EVALUATION_REASONER_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/value_type.h"

#pragma GCC visibility push(default)

namespace opforge {

class DimTable;
class Graph;

// Inference follows the elements of tensors up to this size.
inline constexpr int64_t kMaxTrackedElements = 1024;

// What inference knows of a value.
struct Knowledge {
  ValueType type;
  // The elements, or no tensor.
  Tensor elements;
  // If so, `elements` is an int64 tensor of Dim words, whatever the type.
  bool symbolic = false;
  // Of an integer tensor whose elements are not listed: the least and the
  // greatest of them, should it have any.
  Dim least;
  Dim greatest;
  // The same two for each position of its last axis, or nothing. The index
  // tuples of a GatherND need this, as each position indexes another dim.
  std::vector<std::pair<Dim, Dim>> column_extremes;
};

// The inference engine as a rule sees it, for the node at hand.
class Reasoner {
 public:
  virtual ~Reasoner() = default;

  virtual DimTable& dim_table() = 0;
  // Records a condition that is neither proved nor refuted, and learns from it.
  virtual void Require(const Condition& condition, const char* rule) = 0;
  virtual Dim NewSize(Dim at_most) = 0;
  // See InferenceOptions::exact.
  virtual bool is_exact() const { return false; }

  // --- For value rules, which run where no kernel gave the elements.

  virtual const Knowledge& Input(int index) = 0;
  // Of an input that is not constant. With `invent`, a small integer tensor
  // gets a symbol for each element that is not known.
  virtual std::optional<Dims> Elements(int index, bool invent) = 0;
  // Flattened. In a float tensor, an element may be a fraction. Does nothing
  // unless the output has a static shape that holds as many.
  virtual void SetElements(int output, absl::Span<const Dim> elements) = 0;

  // See Knowledge::least.
  virtual void SetExtremes(int output, Dim least, Dim greatest) = 0;

  // --- For control flow.

  enum class Visit : uint8_t {
    kCertain,  // It runs once: its facts and faults are the node's.
    kBranch,   // It may run once: what is learned stays inside.
    kLoop,     // It may run many times, with other sizes in each.
    kTrial,    // As kLoop, but nothing is reported.
  };
  // Infers a subgraph of the node, and gives its outputs; nothing if it has a
  // fault. `given` holds inside it. Unknown dims of `inputs` get symbols, and
  // `inputs` are written back as the subgraph knew them.
  virtual std::optional<std::vector<Knowledge>> InferSubgraph(
      Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
      absl::Span<const Condition> given) = 0;
  // What a node of a subgraph requires of the sizes, should it run.
  struct Need {
    Condition condition;
    const char* rule;
  };
  // The needs that the latest InferSubgraph found and kept from the graph
  // around it. There are none after a certain visit, which keeps nothing back.
  virtual std::vector<Need> TakeSubgraphNeeds() = 0;
  // Turns the faults that this node's subgraphs have shown so far into
  // warnings.
  virtual void ExcuseFaults() = 0;
  // A size that may change with each iteration of this node's subgraph.
  virtual Dim NewLoopSize() = 0;
  // Whether `dim` may change between iterations of this node's subgraphs.
  virtual bool VariesInLoop(Dim dim) = 0;
  // Gives an output's type and elements at once.
  virtual void SetOutput(int output, const Knowledge& knowledge) = 0;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_EVALUATION_REASONER_H_
