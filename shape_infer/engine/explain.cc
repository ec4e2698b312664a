// Rules do not say which dims they used, so this finds out by experiment: it
// puts a tracer symbol in place of one input dim and runs the rule again. That
// dim takes part in a fault if the fault goes away, and feeds an output dim if
// the tracer shows up there.

#include "shape_infer/engine/explain.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/bind_types.h"
#include "graph/infer_context.h"
#include "graph/verify.h"
#include "shape_infer/engine/fold.h"
#include "shape_infer/engine/passive_reasoner.h"
#include "shape_infer/equations/equation.h"

namespace opforge {
namespace {

// Bounds on the work for one fault.
constexpr int kMaxCulprits = 8;
constexpr int kMaxSuspects = 64;
constexpr int kMaxTraceSteps = 2000;
constexpr size_t kMaxOrigins = 3;

// A dim of a node's input or output, or one of its elements.
struct Spot {
  int index;
  int position;
  bool is_element;
};

// One run of a node's rules on copies of its inputs, which learns nothing.
class Experiment final : public PassiveReasoner {
 public:
  Experiment(const Node& node, ValueStates& states, DimTable& table)
      : PassiveReasoner(table), node_(node) {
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

  absl::Status Run(absl::Span<const Spot> traced, Dim tracer) {
    const std::vector<Knowledge> original = inputs_;
    for (const Spot spot : traced) {
      Knowledge& input = inputs_[spot.index];
      if (!spot.is_element) {
        input = {.type = input.type};
        input.type.shape[spot.position] = tracer;
      } else if (std::optional<Dims> elements = ElementsAsDims(input, table_)) {
        (*elements)[spot.position] = tracer;
        StoreElements(*elements, input);
      }
    }
    absl::Status status = RunRules();
    inputs_ = original;
    return status;
  }

  absl::Status RunWithoutElements(int index) {
    const Knowledge original =
        std::exchange(inputs_[index], {.type = inputs_[index].type});
    absl::Status status = RunRules();
    inputs_[index] = original;
    return status;
  }

  const Knowledge& Input(int index) override { return inputs_[index]; }
  void SetElements(int output, absl::Span<const Dim> elements) override {
    StoreElements(elements, outputs_[output]);
  }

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
  std::vector<Knowledge> inputs_;
  std::vector<Knowledge> outputs_;
};

// A dim or an element of a value.
struct Place {
  friend bool operator==(const Place&, const Place&) = default;

  const Value* value;
  int position;
  bool is_element;
};

std::string DescribePosition(int position, bool is_element) {
  return absl::StrCat(is_element ? "element " : "dim ", position);
}

class Tracer {
 public:
  Tracer(ValueStates& states, DimTable& table)
      : states_(states), table_(table), symbol_(table.Symbol("traced size")) {}

  Dim symbol() const { return symbol_; }

  // "comes from dim 0 of constant 'w'", or "is computed by ... from ...".
  std::string Describe(Place place) {
    steps_ = kMaxTraceSteps;
    Feeders feeders = FollowCopies(place);
    if (feeders.places.empty()) return "comes from " + DescribeOrigin(place);

    std::vector<std::string> origins;
    std::vector<Place> seen = feeders.places;
    std::vector<Place> stack(seen.rbegin(), seen.rend());
    while (!stack.empty() && origins.size() <= kMaxOrigins) {
      Place next = stack.back();
      stack.pop_back();
      feeders = FollowCopies(next);
      if (feeders.places.empty()) AppendNew(origins, DescribeOrigin(next));
      for (const Place& feeder : feeders.places) {
        if (AppendNew(seen, feeder)) stack.push_back(feeder);
      }
    }
    if (origins.size() > kMaxOrigins) origins.back() = "more";
    return absl::StrCat("is computed by ", place.value->producer()->Describe(),
                        origins.empty() ? "" : " from ",
                        absl::StrJoin(origins, " and "));
  }

 private:
  struct Feeders {
    std::vector<Place> places;
    // The one place is passed on as it is.
    bool copied = false;
  };

  template <typename T>
  static bool AppendNew(std::vector<T>& items, const T& item) {
    if (std::find(items.begin(), items.end(), item) != items.end())
      return false;
    items.push_back(item);
    return true;
  }

  static std::string DescribeOrigin(const Place& place) {
    const Value& value = *place.value;
    if (value.producer() != nullptr && value.producer()->num_inputs() > 0) {
      return value.producer()->Describe();
    }
    return absl::StrCat(
        DescribePosition(place.position, place.is_element), " of ",
        value.is_input() && !value.is_constant() ? "input" : "constant", " '",
        value.name(), "'");
  }

  // Moves `place` back as far as it is only copied, and gives its feeders
  // there.
  Feeders FollowCopies(Place& place) {
    Feeders feeders = FindFeeders(place);
    while (feeders.copied) feeders = FindFeeders(place = feeders.places[0]);
    return feeders;
  }

  Feeders FindFeeders(const Place& place) {
    const Node* node = place.value->producer();
    if (node == nullptr || steps_-- <= 0 || !node->op().is_declared() ||
        !VerifyStructure(*node).ok()) {
      return {};
    }
    Experiment experiment(*node, states_, table_);
    if (!experiment.Run({}, symbol_).ok()) return {};
    const Spot output = {place.value->output_index(), place.position,
                         place.is_element};
    const Dim size = experiment.OutputAt(output);
    const auto traced = [&](absl::Span<const Spot> spots) {
      return experiment.Run(spots, symbol_).ok() ? experiment.OutputAt(output)
                                                 : Dim();
    };
    const auto place_of = [&](Spot spot) {
      return Place{node->input(spot.index), spot.position, spot.is_element};
    };
    Feeders feeders;
    std::vector<Spot> twins;
    for (const Spot spot : experiment.InputSpots()) {
      const Dim result = traced({spot});
      const bool same = experiment.InputAt(spot) == size;
      if (Mentions(result, symbol_)) {
        if (same && result == symbol_) return {{place_of(spot)}, true};
        feeders.places.push_back(place_of(spot));
      }
      if (same) twins.push_back(spot);
    }
    if (feeders.places.size() == 1 && twins.size() == 1 &&
        feeders.places[0] == place_of(twins[0])) {
      feeders.copied = true;
    }
    if (!feeders.places.empty() || traced(twins) != symbol_) return feeders;
    // Dims that must agree stand in for each other. One that is needed is the
    // source; the last input is the likeliest to be a weight.
    for (size_t i = twins.size(); i-- > 0;) {
      std::vector<Spot> others = twins;
      others.erase(others.begin() + static_cast<ptrdiff_t>(i));
      if (traced(others) != symbol_) return {{place_of(twins[i])}, true};
    }
    return feeders;
  }

  ValueStates& states_;
  DimTable& table_;
  Dim symbol_;
  int steps_ = 0;
};

}  // namespace

std::vector<std::string> ExplainFault(const Node& node, ValueStates& states,
                                      DimTable& table) {
  std::vector<std::string> notes;
  Experiment experiment(node, states, table);
  Tracer tracer(states, table);
  const absl::Status fault = experiment.Run({}, tracer.symbol());
  if (fault.ok()) return notes;
  for (const Spot spot : experiment.InputSpots()) {
    if (notes.size() == kMaxCulprits) break;
    if (experiment.Run({spot}, tracer.symbol()) == fault) continue;
    // Tracing a list's length hides its elements, which may be what matters.
    if (!spot.is_element && experiment.RunWithoutElements(spot.index) != fault)
      continue;
    notes.push_back(
        absl::StrCat(DescribePosition(spot.position, spot.is_element), " of ",
                     node.InputName(spot.index), ", ",
                     experiment.InputAt(spot).ToString(), ", ",
                     tracer.Describe({node.input(spot.index), spot.position,
                                      spot.is_element})));
  }
  if (std::optional<std::string> note = EquationNote(node.op(), fault)) {
    notes.push_back(*std::move(note));
  }
  return notes;
}

}  // namespace opforge
