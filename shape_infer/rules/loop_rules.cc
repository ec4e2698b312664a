// Loop, Scan and SequenceMap. Where a subgraph has a fault, that is
// reported at its own node, and the outputs here stay unknown.

#include <algorithm>
#include <optional>
#include <vector>

#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "ops_proto/domains.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/engine/stored_types.h"
#include "shape_infer/rules/join.h"
#include "shape_infer/rules/loop_count.h"
#include "shape_infer/rules/subgraphs.h"

namespace opforge::onnx {
namespace {

// The element of a tensor that has just one, or unknown.
Dim OnlyElementOf(const Knowledge& knowledge, Reasoner& reasoner) {
  const std::optional<Dims> elements =
      ElementsAsDims(knowledge, reasoner.dim_table());
  return elements && elements->size() == 1 ? elements->front() : Dim::Unknown();
}

Knowledge ScalarOf(DataType dtype, Dim value, Shape shape = Shape::Scalar()) {
  Knowledge scalar = {.type = {dtype, std::move(shape)}};
  if (!value.is_unknown()) StoreElements({value}, scalar);
  return scalar;
}

// A body that runs many times, and feeds some of its outputs back as inputs.
class LoopBody {
 public:
  struct Carried {
    int first_input;
    int first_output;
    int count;
  };

  // `iteration` is the symbol by which the body knows the iteration's number.
  LoopBody(Reasoner& reasoner, Graph& graph, std::vector<Knowledge> inputs,
           Carried carried, Dim iteration = Dim::Unknown())
      : reasoner_(reasoner),
        graph_(graph),
        initial_(std::move(inputs)),
        general_(initial_),
        steps_(carried.count),
        carried_(carried),
        iteration_(iteration) {}

  // Forgets what the body changes about the carried values until all that is
  // left holds in every iteration that meets `given`. False if the body has a
  // fault. Nothing is reported.
  absl::StatusOr<bool> Settle(absl::Span<const Condition> given) {
    for (bool widened = true; widened;) {
      const bool sound = Run(Visit::kTrial, given);
      widened = false;
      for (int i = 0; i < carried_.count; ++i) {
        // A fault may come of a wrong guess at a counter.
        OPFORGE_ASSIGN_OR_RETURN(
            const bool changed,
            sound ? Widen(i) : absl::StatusOr<bool>(ForgetCounter(i)));
        widened |= changed;
      }
    }
    settled_under_.emplace(given.begin(), given.end());
    return results_.has_value();
  }

  // The same, and then it infers the body for good.
  absl::StatusOr<bool> Infer(absl::Span<const Condition> given) {
    if (carried_.count > 0 &&
        !(settled_under_ && std::ranges::equal(*settled_under_, given))) {
      OPFORGE_RETURN_IF_ERROR(Settle(given).status());
    }
    return Run(Visit::kLoop, given);
  }

  // What the iteration with this `number` needs.
  Needs NeedsOfIteration(Dim number) const {
    HashMap<Dim, Dim> known;
    known[iteration_] = number;
    for (int i = 0; i < carried_.count; ++i) {
      const int input = carried_.first_input + i;
      const ValueType& named = named_[input];
      const ValueType then =
          number == 0 ? initial_[input].type : Final(i, number).type;
      if (general_[input].type.length.is_unknown()) {
        known[named.length] = then.length;
      }
      for (int axis = 0; axis < named.shape.rank(); ++axis) {
        if (general_[input].type.shape[axis].is_unknown() &&
            named.is_tensor()) {
          known[named.shape[axis]] = then.shape[axis];
        }
      }
    }
    const auto value_of = [&](const DimExpr& symbol) {
      const auto found = known.find(Dim::FromExpr(&symbol));
      return found != known.end() ? found->second : Dim::FromExpr(&symbol);
    };
    Needs needs = needs_;
    for (Reasoner::Need& need : needs) {
      need.condition.left = Substitute(need.condition.left, value_of);
      need.condition.right = Substitute(need.condition.right, value_of);
    }
    return needs;
  }

  const Knowledge& result(int index) const { return (*results_)[index]; }

  // The type of an output, without the dims that change between iterations.
  ValueType Invariant(int index) const {
    return MapDims(result(index).type, [this](Dim dim) {
      return reasoner_.VariesInLoop(dim) ? Dim::Unknown() : dim;
    });
  }

  // A carried value after `trips` iterations.
  Knowledge Final(int index, Dim trips) const {
    const int input = carried_.first_input + index;
    const ValueType& first = initial_[input].type;
    const ValueType& before = seen_[input].type;
    const ValueType& after = result(carried_.first_output + index).type;
    const auto settle = [&](Dim start, Dim from, Dim to) {
      // The size either grows by the same step in each iteration, or is set to
      // the same value in each.
      const Dim step = to - from;
      if (!reasoner_.VariesInLoop(step)) return start + trips * step;
      const bool is_set =
          !reasoner_.VariesInLoop(to) && Holds(LessEqual(1, trips));
      return is_set ? to : Dim::Unknown();
    };
    if (!steps_[index].is_unknown()) return CounterAt(index, trips);
    Knowledge last = general_[input];
    ValueType& type = last.type;
    if (type.form != after.form && Holds(LessEqual(1, trips)))
      type.form = after.form;
    if (type.length.is_unknown()) {
      type.length = settle(first.length, before.length, after.length);
    }
    for (int axis = 0; type.is_tensor() && axis < type.shape.rank(); ++axis) {
      if (!type.shape[axis].is_unknown()) continue;
      type.shape[axis] =
          settle(first.shape[axis], before.shape[axis], after.shape[axis]);
    }
    return last;
  }

 private:
  bool Run(Visit visit, absl::Span<const Condition> given) {
    seen_ = general_;
    named_.clear();
    for (Knowledge& input : seen_) {
      NameUnknownSizes(input.type);
      named_.push_back(input.type);
    }
    results_ =
        reasoner_.InferSubgraph(graph_, absl::MakeSpan(seen_), visit, given);
    needs_ = reasoner_.TakeSubgraphNeeds();
    return results_.has_value();
  }

  void NameUnknownSizes(ValueType& type) {
    if (type.form == Form::kSequence && type.length.is_unknown()) {
      type.length = reasoner_.NewLoopSize();
    }
    for (Dim& dim : type.shape.dims()) {
      if (type.is_tensor() && dim.is_unknown()) dim = reasoner_.NewLoopSize();
    }
  }

  // A carried value that counts, as the iteration with this `number` finds it.
  Knowledge CounterAt(int index, Dim number) const {
    const Knowledge& first = initial_[carried_.first_input + index];
    return ScalarOf(first.type.dtype,
                    OnlyElementOf(first, reasoner_) + number * steps_[index],
                    first.type.shape);
  }

  // What the latest run added to a carried integer, or unknown.
  Dim StepOf(int index) const {
    const Knowledge& before = seen_[carried_.first_input + index];
    const Knowledge& after = result(carried_.first_output + index);
    const DataType dtype = before.type.dtype;
    return (dtype == DT_INT64 || dtype == DT_INT32) && before.type == after.type
               ? OnlyElementOf(after, reasoner_) -
                     OnlyElementOf(before, reasoner_)
               : Dim::Unknown();
  }

  // Guesses that each iteration adds as much as the first. The next run proves
  // that by induction, or refutes it.
  bool GuessCounter(int index) {
    const Dim step = AtIteration(StepOf(index), iteration_, 0);
    if (step.is_unknown() || reasoner_.VariesInLoop(step)) return false;
    steps_[index] = step;
    general_[carried_.first_input + index] = CounterAt(index, iteration_);
    return true;
  }

  bool ForgetCounter(int index) {
    if (std::exchange(steps_[index], Dim::Unknown()).is_unknown()) return false;
    Knowledge& general = general_[carried_.first_input + index];
    general = {.type = general.type};
    return true;
  }

  absl::StatusOr<bool> Widen(int index) {
    if (!steps_[index].is_unknown()) {
      return StepOf(index) != steps_[index] && ForgetCounter(index);
    }
    Knowledge& general = general_[carried_.first_input + index];
    const Knowledge& seen = seen_[carried_.first_input + index];
    const int output = carried_.first_output + index;
    if (SameKnowledge(seen, result(output))) return false;
    if (general.elements.has_value() && GuessCounter(index)) return true;
    absl::StatusOr<ValueType> type = JoinTypes(seen.type, Invariant(output));
    if (!type.ok()) {
      return Invalid("carried value ", index, " must keep its type, but is ",
                     type.status().message());
    }
    // Only the body may know that a sequence starts empty.
    if (seen.type.length == 0 && general.type.length != 0) {
      type->shape = JoinShapes(general.type.shape, type->shape);
    }
    // The body knew the dims that stay by other names.
    if (type->shape.rank() == general.type.shape.rank() &&
        general.type.length != 0) {
      for (int axis = 0; axis < type->shape.rank(); ++axis) {
        if (!type->shape[axis].is_unknown())
          type->shape[axis] = general.type.shape[axis];
      }
    }
    if (!type->length.is_unknown()) type->length = general.type.length;
    type->items = nullptr;
    Knowledge wider = {.type = *std::move(type)};
    return !SameKnowledge(wider, std::exchange(general, wider));
  }

  Reasoner& reasoner_;
  Graph& graph_;
  const std::vector<Knowledge> initial_;
  // True at the start of every iteration.
  std::vector<Knowledge> general_;
  // The same types, with a symbol for each unknown size.
  std::vector<ValueType> named_;
  // The inputs as the body last saw them: named, and refined by its facts.
  std::vector<Knowledge> seen_;
  Needs needs_;
  Results results_;
  // What each iteration adds to each carried value; unknown unless it counts.
  Dims steps_;
  std::optional<std::vector<Condition>> settled_under_;
  Carried carried_;
  Dim iteration_;
};

// Gives `type` one more dim.
absl::Status Stack(ValueType& type, int64_t axis, Dim count) {
  if (type.form == Form::kSequence) {
    return Invalid("a scan output must be a tensor, but is ", type.ToString());
  }
  if (!type.shape.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const int at,
                           NormalizeAxis(axis, type.shape.rank() + 1));
  type.shape.dims().insert(type.shape.dims().begin() + at, count);
  return absl::OkStatus();
}

// Takes one dim from `type`, which must be `count`.
absl::Status Unstack(InferContext& context, ValueType& type, int64_t axis,
                     Dim& count) {
  if (!type.shape.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const int at,
                           NormalizeAxis(axis, type.shape.rank()));
  count = context.Unify(count, type.shape[at], "the scanned dims must agree");
  type.shape.dims().erase(type.shape.dims().begin() + at);
  return absl::OkStatus();
}

// The iteration number and the condition may be declared with one dim.
Shape ControlShape(const Graph& body, int index) {
  const ValueType* declared = index < static_cast<int>(body.inputs().size())
                                  ? body.inputs()[index]->declared_type()
                                  : nullptr;
  return declared != nullptr && declared->shape.rank() == 1 ? Shape{1}
                                                            : Shape::Scalar();
}

// The lesser of two limits on a loop's iterations. An unknown one is no limit,
// and nor is the huge number that exporters write for none.
Dim LesserLimit(Dim limit, Dim other) {
  return limit.is_unknown() || BoundsOf(limit).lower >= int64_t{1} << 56
             ? other
             : Min(limit, other);
}

// How often a loop runs that starts, if its own condition ends it after a known
// number of iterations. See IterationsAllowedBy.
absl::StatusOr<Dim> CountIterations(InferContext& context, LoopBody& body,
                                    Dim iteration, Dim limit) {
  Reasoner& reasoner = *context.reasoner();
  const auto count_under =
      [&](absl::Span<const Condition> given) -> absl::StatusOr<Dim> {
    OPFORGE_ASSIGN_OR_RETURN(const bool sound, body.Settle(given));
    return sound ? IterationsAllowedBy(OnlyElementOf(body.result(0), reasoner),
                                       iteration)
                 : Dim::Unknown();
  };
  // A counter in int32 is followed only while it cannot wrap, which the count
  // is yet to show. So the guess is made from the early iterations.
  constexpr int64_t kEarlyIterations = 1 << 22;
  std::vector<Condition> early = {LessEqual(iteration, limit - 1)};
  for (int i = 2; i < context.num_inputs(); ++i) {
    if (context.input(i).dtype == DT_INT32)
      early = {LessEqual(iteration, kEarlyIterations)};
  }
  OPFORGE_ASSIGN_OR_RETURN(const Dim guess, count_under(early));
  if (guess.is_unknown() || reasoner.VariesInLoop(guess)) return Dim::Unknown();
  // If the iterations within the guess end the loop, there are no others.
  const Condition within =
      LessEqual(iteration, LesserLimit(limit, Max(guess, 1)) - 1);
  OPFORGE_ASSIGN_OR_RETURN(const Dim count, count_under({within}));
  return HoldsGiven(reasoner, within, Equal(Max(count, 1), Max(guess, 1)))
             ? guess
             : Dim::Unknown();
}

// A loop that starts runs once, even if it counts to less.
Dim CountIfStarted(Dim count, Dim starts, Reasoner& reasoner) {
  return HoldsGiven(reasoner, LessEqual(1, starts), LessEqual(1, count))
             ? count
             : Max(count, 1);
}

absl::Status InferLoop(InferContext& context, Reasoner& reasoner) {
  Graph& graph = *context.node().subgraph("body");
  const int num_carried = std::max(0, context.num_inputs() - 2);
  if (context.num_outputs() < num_carried) {
    return Invalid("it carries ", num_carried, " values, but has only ",
                   context.num_outputs(), " output(s)");
  }
  OPFORGE_RETURN_IF_ERROR(CheckOutputCount(graph, context.num_outputs() + 1));
  const Dim limit = context.scalar("M");
  const Dim starts = context.has_input("cond") ? context.scalar("cond") : 1;
  const Dim iteration = reasoner.NewLoopSize();
  std::vector<Knowledge> inputs = {
      ScalarOf(DT_INT64, iteration, ControlShape(graph, 0)),
      ScalarOf(DT_BOOL, 1, ControlShape(graph, 1))};
  for (int i = 0; i < num_carried; ++i) inputs.push_back(reasoner.Input(2 + i));

  LoopBody body(reasoner, graph, std::move(inputs), {2, 1, num_carried},
                iteration);
  const bool never_runs = starts == 0 || Holds(LessEqual(limit, 0));
  // With no `cond`, ONNX ignores the body's condition and ONNX Runtime does
  // not.
  Dim count;
  if (context.has_input("cond") && !never_runs) {
    OPFORGE_ASSIGN_OR_RETURN(count,
                             CountIterations(context, body, iteration, limit));
  }
  const bool counts = !count.is_unknown();
  const Dim most =
      counts ? LesserLimit(limit, CountIfStarted(count, starts, reasoner))
             : limit;
  OPFORGE_ASSIGN_OR_RETURN(const bool sound,
                           body.Infer({LessEqual(iteration, most - 1)}));
  if (!sound) {
    if (!never_runs) return absl::OkStatus();
    reasoner.ExcuseFaults();
    for (int i = 0; i < num_carried; ++i) {
      reasoner.SetOutput(i, reasoner.Input(2 + i));
    }
    return absl::OkStatus();
  }
  const ValueType& goes_on = body.result(0).type;
  if (goes_on.has_dtype() && goes_on.dtype != DT_BOOL) {
    return Invalid(
        "its body's first output, the condition, must be bool, but is ",
        goes_on.ToString());
  }

  Dim chance = starts;
  if (context.has_input("M")) chance = starts == 1 ? limit : Min(limit, starts);
  RequireWhereRun(context, chance, body.NeedsOfIteration(0));
  Dim trips = Max(most, 0);
  const bool runs_to_the_end =
      (counts || OnlyElementOf(body.result(0), reasoner) == 1) &&
      (!context.has_input("M") || !limit.is_unknown());
  if (never_runs) {
    trips = 0;
  } else if (!runs_to_the_end || (trips * starts).is_unknown()) {
    trips = context.NewSize(trips);
  } else {
    if (!HoldsGiven(reasoner, LessEqual(starts, 0), LessEqual(most, 0)))
      trips = trips * starts;
    // An index or a size that grows is at its greatest in the last iteration.
    RequireWhereRun(context, chance, body.NeedsOfIteration(most - 1));
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    if (i < num_carried) {
      reasoner.SetOutput(i, body.Final(i, trips));
    } else {
      context.output(i) = body.Invariant(1 + i);
      OPFORGE_RETURN_IF_ERROR(Stack(context.output(i), 0, trips));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int64_t>> ScanAxes(InferContext& context,
                                              const char* name, int count) {
  std::vector<int64_t> axes = context.attr(name).AsListInt();
  if (axes.empty()) axes.resize(count);
  if (static_cast<int>(axes.size()) == count) return axes;
  return Invalid(name, " has ", axes.size(), " entries, but must have ", count);
}

absl::Status InferScan(InferContext& context, Reasoner& reasoner) {
  const bool batched = context.version() < 9;
  const int first = batched ? 1 : 0;
  const int64_t scanned = context.attr("num_scan_inputs").AsInt();
  const int num_inputs = context.num_inputs() - first;
  if (scanned < 1 || scanned > num_inputs ||
      num_inputs - scanned > context.num_outputs()) {
    return Invalid("num_scan_inputs, ", scanned, ", does not fit ", num_inputs,
                   " input(s) and ", context.num_outputs(), " output(s)");
  }
  const int num_state = num_inputs - static_cast<int>(scanned);
  Graph& graph = *context.node().subgraph("body");
  OPFORGE_RETURN_IF_ERROR(CheckOutputCount(graph, context.num_outputs()));
  OPFORGE_ASSIGN_OR_RETURN(
      const std::vector<int64_t> input_axes,
      ScanAxes(context, "scan_input_axes", num_inputs - num_state));
  OPFORGE_ASSIGN_OR_RETURN(
      const std::vector<int64_t> output_axes,
      ScanAxes(context, "scan_output_axes", context.num_outputs() - num_state));

  Dim batch;
  Dim trips;
  std::vector<Knowledge> inputs;
  for (int i = 0; i < num_inputs; ++i) {
    ValueType type = context.input(first + i);
    if (batched) OPFORGE_RETURN_IF_ERROR(Unstack(context, type, 0, batch));
    if (i >= num_state) {
      OPFORGE_RETURN_IF_ERROR(
          Unstack(context, type, input_axes[i - num_state], trips));
    }
    inputs.push_back({.type = std::move(type)});
  }
  OPFORGE_RETURN_IF_ERROR(context.status());
  // Unlike a Loop's, the state keeps its shape, so there is nothing to widen.
  LoopBody body(reasoner, graph, inputs, {0, 0, 0});
  OPFORGE_ASSIGN_OR_RETURN(const bool sound, body.Infer({}));
  // With a batch, the lengths that the data gives say whether the body runs.
  if (sound) {
    RequireWhereRun(context, batched ? Dim::Unknown() : trips,
                    body.NeedsOfIteration(0));
  }
  for (int i = 0; sound && i < context.num_outputs(); ++i) {
    ValueType& output = context.output(i);
    output = body.Invariant(i);
    if (i < num_state) {
      if (Contradicts(output, inputs[i].type)) {
        return Invalid("state ", i, " must stay ", inputs[i].type.ToString(),
                       ", but becomes ", output.ToString());
      }
      output = inputs[i].type;
    } else {
      OPFORGE_RETURN_IF_ERROR(Stack(output, output_axes[i - num_state], trips));
    }
    if (batched) OPFORGE_RETURN_IF_ERROR(Stack(output, 0, batch));
  }
  return absl::OkStatus();
}

absl::Status InferSequenceMap(InferContext& context, Reasoner& reasoner) {
  Graph& graph = *context.node().subgraph("body");
  OPFORGE_RETURN_IF_ERROR(CheckOutputCount(graph, context.num_outputs()));
  Dim length;
  std::vector<Knowledge> inputs;
  for (int i = 0; i < context.num_inputs(); ++i) {
    const ValueType& type = context.input(i);
    if (type.form == Form::kSequence) {
      length = context.Unify(length, type.length,
                             "the sequences must be equally long");
      inputs.push_back({.type = {type.dtype, type.shape}});
    } else {
      inputs.push_back(reasoner.Input(i));
    }
  }
  LoopBody body(reasoner, graph, std::move(inputs), {0, 0, 0});
  OPFORGE_ASSIGN_OR_RETURN(const bool sound, body.Infer({}));
  if (sound) RequireWhereRun(context, length, body.NeedsOfIteration(0));
  for (int i = 0; sound && i < context.num_outputs(); ++i) {
    ValueType& output = context.output(i) = body.Invariant(i);
    output.form = Form::kSequence;
    output.length = length;
  }
  return absl::OkStatus();
}

REG_SHAPE_RULE(Loop, WithReasoner(InferLoop));
REG_SHAPE_RULE(Scan, WithReasoner(InferScan));
REG_SHAPE_RULE(SequenceMap, WithReasoner(InferSequenceMap));

}  // namespace
}  // namespace opforge::onnx
