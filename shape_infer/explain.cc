// Rules do not say which dims they compared, so this finds out by experiment:
// it hides one input dim at a time and runs the rule again. A dim takes part in
// a fault if the fault goes away, and feeds an output dim if that changes.

#include "shape_infer/explain.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/bind_types.h"
#include "graph/infer_context.h"
#include "graph/verify.h"
#include "shape_infer/fold.h"

namespace opforge {
namespace {

// Bounds on the work for one fault.
constexpr int kMaxCulprits = 4;
constexpr int kMaxSuspects = 64;
constexpr int kMaxTraceSteps = 2000;
constexpr size_t kMaxChangesShown = 3;

// A dim of a node's input or output, or one of its elements.
struct Spot {
  int index;
  int position;
  bool is_element;
};

// One run of a node's rules on copies of its inputs, which learns nothing.
class Experiment final : public Reasoner {
 public:
  Experiment(const Node& node, ValueStates& states, DimTable& table)
      : node_(node), table_(table) {
    for (const Value* value : node.inputs()) {
      inputs_.push_back(value == nullptr
                            ? Knowledge()
                            : Resolved(states[*value].knowledge, table));
    }
  }

  Dim At(const Knowledge& knowledge, Spot spot) const {
    const std::optional<Dims> dims = spot.is_element
                                         ? ElementsAsDims(knowledge, table_)
                                         : knowledge.type.shape.dims();
    return dims && spot.position < static_cast<int>(dims->size())
               ? (*dims)[spot.position]
               : Dim::Unknown();
  }
  Dim InputAt(Spot spot) const { return At(inputs_[spot.index], spot); }
  Dim OutputAt(Spot spot) const { return At(outputs_[spot.index], spot); }

  std::vector<Spot> InputSpots() const {
    std::vector<Spot> spots;
    for (int i = 0; i < node_.num_inputs(); ++i) {
      const Knowledge& input = inputs_[i];
      for (int axis = 0; axis < input.type.shape.rank(); ++axis) {
        spots.push_back({i, axis, false});
      }
      const int64_t count = input.elements.num_elements();
      for (int k = 0; count <= kMaxRank && k < count; ++k) {
        if (!InputAt({i, k, true}).is_unknown()) spots.push_back({i, k, true});
      }
      if (spots.size() > kMaxSuspects) break;
    }
    return spots;
  }

  absl::Status Run(std::optional<Spot> hidden) {
    if (!hidden) return RunRules();
    Knowledge& input = inputs_[hidden->index];
    const Knowledge original = input;
    if (hidden->is_element) {
      Dims elements = *ElementsAsDims(input, table_);
      elements[hidden->position] = Dim::Unknown();
      StoreElements(elements, input);
    } else {
      input = {.type = original.type};
      input.type.shape[hidden->position] = Dim::Unknown();
    }
    absl::Status status = RunRules();
    input = original;
    return status;
  }

  DimTable& dim_table() override { return table_; }
  void Require(const Condition&, const char*) override {}
  Dim NewSize(Dim) override { return {}; }
  const Knowledge& Input(int index) override { return inputs_[index]; }
  std::optional<Dims> Elements(int index, bool) override {
    return ElementsAsDims(inputs_[index], table_);
  }
  void SetElements(int output, absl::Span<const Dim> elements) override {
    StoreElements(elements, outputs_[output]);
  }
  void SetExtremes(int, Dim, Dim) override {}
  std::optional<std::vector<Knowledge>> InferSubgraph(
      Graph&, absl::Span<Knowledge>, Visit,
      absl::Span<const Condition>) override {
    return std::nullopt;
  }
  void ExcuseFaults() override {}
  Dim NewLoopSize() override { return {}; }
  bool VariesInLoop(Dim) override { return true; }
  void SetOutput(int, const Knowledge&) override {}

 private:
  absl::Status RunRules() {
    std::vector<const ValueType*> types;
    std::vector<const Tensor*> constants;
    for (int i = 0; i < node_.num_inputs(); ++i) {
      const Knowledge& input = inputs_[i];
      types.push_back(node_.input(i) != nullptr ? &input.type : nullptr);
      constants.push_back(input.elements.has_value() && !input.symbolic
                              ? &input.elements
                              : nullptr);
    }
    outputs_.assign(node_.num_outputs(), Knowledge());
    std::vector<ValueType> results(node_.num_outputs());
    InferContext context(node_, types, constants, absl::MakeSpan(results),
                         this);
    OPFORGE_RETURN_IF_ERROR(BindTypes(node_, types, absl::MakeSpan(results)));
    OPFORGE_RETURN_IF_ERROR(ApplyShapeRules(context));
    std::vector<Knowledge*> wanted;
    for (size_t i = 0; i < results.size(); ++i) {
      outputs_[i].type = results[i];
      wanted.push_back(&outputs_[i]);
    }
    return InferElements({context, types, constants, results}, wanted);
  }

  const Node& node_;
  DimTable& table_;
  std::vector<Knowledge> inputs_;
  std::vector<Knowledge> outputs_;
};

// The input spot that gives the output spot: one of the same value if possible.
std::optional<Spot> FindFeeder(Experiment& experiment, Spot output) {
  if (!experiment.Run({}).ok()) return std::nullopt;
  const Dim value = experiment.OutputAt(output);
  std::optional<Spot> best;
  int best_score = 0;
  for (const Spot spot : experiment.InputSpots()) {
    const Dim candidate = experiment.InputAt(spot);
    const bool ran = experiment.Run(spot).ok();
    const bool feeds = ran && experiment.OutputAt(output) != value;
    // Equal dims that are unified or broadcast each make up for the other.
    const bool twin =
        candidate == value && spot.is_element == output.is_element;
    // Hiding a dim of a shape tensor hides its elements too, which says little.
    const bool same_kind = spot.is_element == output.is_element;
    const int score = feeds && candidate == value ? 8
                      : twin                      ? 4
                      : feeds                     ? (same_kind ? 2 : 1)
                                                  : 0;
    if (score > best_score) {
      best = spot;
      best_score = score;
    }
  }
  return best;
}

std::string DescribeSpot(Spot spot) {
  return absl::StrCat(spot.is_element ? "element " : "dim ", spot.position);
}

std::string DescribeOrigin(const Value& value, Spot spot) {
  const Node* producer = value.producer();
  if (producer != nullptr && producer->num_inputs() > 0) {
    return absl::StrCat(producer->Describe());
  }
  const bool is_input = value.is_input() && !value.is_constant();
  return absl::StrCat(DescribeSpot(spot), " of ",
                      is_input ? "input" : "constant", " '", value.name(), "'");
}

// "dim 0 of constant 'w', through node 'pool' (MaxPool)".
std::string TraceBack(const Value* value, Spot spot, ValueStates& states,
                      DimTable& table) {
  std::vector<std::string> changes;
  for (int step = 0; step < kMaxTraceSteps; ++step) {
    const Node* producer = value->producer();
    if (producer == nullptr || !producer->op().is_declared() ||
        !VerifyStructure(*producer).ok()) {
      break;
    }
    Experiment experiment(*producer, states, table);
    spot.index = value->output_index();
    const std::optional<Spot> feeder = FindFeeder(experiment, spot);
    if (!feeder) break;
    if (experiment.InputAt(*feeder) !=
        table.Resolve(experiment.At(states[*value].knowledge, spot))) {
      changes.push_back(producer->Describe());
    }
    value = producer->input(feeder->index);
    spot = *feeder;
  }
  std::string text = DescribeOrigin(*value, spot);
  if (changes.empty()) return text;
  const size_t hidden =
      changes.size() - std::min(changes.size(), kMaxChangesShown);
  changes.resize(changes.size() - hidden);
  return absl::StrCat(
      text, ", changed by ",
      hidden > 0 ? absl::StrCat(hidden, " node(s), then ") : "",
      absl::StrJoin(changes.rbegin(), changes.rend(), ", then "));
}

}  // namespace

std::vector<std::string> ExplainFault(const Node& node,
                                      const absl::Status& fault,
                                      ValueStates& states, DimTable& table) {
  std::vector<std::string> notes;
  Experiment experiment(node, states, table);
  const absl::Status again = experiment.Run({});
  if (again.code() != fault.code()) return notes;
  for (const Spot spot : experiment.InputSpots()) {
    if (notes.size() == kMaxCulprits) break;
    const Knowledge& input = experiment.Input(spot.index);
    const bool is_list =
        input.elements.has_value() && input.type.shape.rank() <= 1;
    if ((is_list && !spot.is_element && IsInteger(input.type.dtype)) ||
        experiment.Run(spot) == again) {
      continue;
    }
    notes.push_back(
        absl::StrCat(DescribeSpot(spot), " of ", node.InputName(spot.index),
                     ", ", experiment.InputAt(spot).ToString(), ", comes from ",
                     TraceBack(node.input(spot.index), spot, states, table)));
  }
  return notes;
}

}  // namespace opforge
