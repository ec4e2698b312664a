#ifndef OPFORGE_SHAPE_INFER_SHAPE_INFERENCE_H_
#define OPFORGE_SHAPE_INFER_SHAPE_INFERENCE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "graph/base/diagnostic.h"
#include "graph/dims/condition.h"
#include "graph/evaluation/reasoner.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// Which part of a node's result differs from one runtime to another.
enum class Dispute : uint8_t {
  kNone,
  // Runtimes agree on the shapes of the outputs, but not on their elements.
  kElements,
  // They agree only on the ranks and the element types.
  kSizes,
};

struct InferenceOptions {
  // Sizes for named dims. A name that no shape has is an error.
  std::map<std::string, int64_t> dims;
  // Whether an input's default counts as its value. If this is not set, it
  // counts only where no caller may feed another tensor, as in ONNX before IR
  // version 4.
  std::optional<bool> trust_input_defaults;
  // Requires only what a run cannot do without, as a rewrite needs. Otherwise
  // shapes are kept short by ruling out sizes that no author means: a 0 in a
  // Reshape's target, no indices at all, a size too large for a float.
  bool exact = false;
  // Whether the outputs of an op without a shape rule have the shapes that the
  // model stores. Their stored element types are believed either way.
  bool trust_stored_shapes = true;
  // Whether input axes that have one name have one size. If not, each axis gets
  // a symbol of its own, which is still printed under the declared name.
  bool trust_axis_names = true;
  // A graph output that is declared with the wrong element type is a fault. Any
  // other value gets a warning and the right type, unless this is set. A
  // checker sets it, because runtimes refuse the model as it stands.
  bool check_stored_element_types = false;
  // Whether to fill in InferenceReport::upper_bounds.
  bool find_upper_bounds = false;
  // If set, this is asked about each node after its shape rule, and what it
  // disputes stays unknown. Passes set it, as they write results into models.
  Dispute (*find_dispute)(InferContext&) = nullptr;
};

// Something that a node needs of the sizes and that could not be proved.
struct Requirement {
  Condition condition;
  const Node* node;
  // Why: "the inner dims must agree".
  const char* rule;
};

struct InferenceReport {
  // OK unless a diagnostic is an error.
  absl::Status status() const { return ErrorsToStatus(diagnostics); }
  // "2 nodes not checked (acme::Twice)", or empty if all were checked.
  std::string DescribeUnchecked() const;
  // The shape with each dim at its upper bound, or unknown if it has none. It
  // needs InferenceOptions::find_upper_bounds.
  Shape MaxShape(Shape shape) const;

  // Every independent fault, in graph order.
  std::vector<Diagnostic> diagnostics;
  // In graph order, without exact repeats. SummarizeRequirements, in
  // shape_infer/run_conditions.h, words them for people.
  std::vector<Requirement> requirements;
  // The nodes whose op is unknown or has no shape rule, with the nodes of their
  // subgraphs. A graph that has some may fail though no fault was found.
  std::vector<const Node*> unchecked_nodes;
  // For the dims of the inferred shapes that have one. They hold wherever the
  // graph's constraints and the requirements do.
  std::unordered_map<Dim, int64_t, absl::Hash<Dim>> upper_bounds;
  // How many nodes this run had to look at.
  int64_t nodes_inferred = 0;
  // Whether InferenceOptions::dims has a negative size, or a name that cannot
  // be given a size. The last diagnostic then says which.
  bool has_bad_dim_name = false;
};

// Verifies a graph and sets Value::type() throughout it.
class ShapeInference {
 public:
  // `graph` outlives this. A graph has one inference at a time: a newer one
  // makes an older one start afresh, and reuses the symbols that it made up.
  explicit ShapeInference(Graph& graph, InferenceOptions options = {});
  ~ShapeInference();

  // After an edit, another call infers only what depends on the edit. The
  // report is of the whole graph either way.
  InferenceReport Run();

  // What the last run proved of `value`, its elements included. Unlike
  // Value::type(), it is never filled in from a stored type.
  Knowledge KnowledgeOf(const Value& value) const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

inline InferenceReport InferShapes(Graph& graph,
                                   InferenceOptions options = {}) {
  return ShapeInference(graph, std::move(options)).Run();
}

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_SHAPE_INFER_SHAPE_INFERENCE_H_
