// If, Loop, Scan and SequenceMap. Where a subgraph has a fault, that is
// reported at its own node, and the outputs here stay unknown.

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "graph/dims/alternatives.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/dims/implication.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "ops_proto/domains.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/engine/look_ahead.h"
#include "shape_infer/engine/stored_types.h"
#include "shape_infer/rules/join.h"
#include "shape_infer/rules/loop_count.h"

namespace opforge::onnx {
namespace {

using Visit = Reasoner::Visit;
using Needs = std::vector<Reasoner::Need>;
using Results = std::optional<std::vector<Knowledge>>;

// These rules need the inference engine. A Session has none, so there they do
// nothing, and a host's kernel for one of these ops sizes its outputs itself.
Rule WithReasoner(absl::Status (*rule)(InferContext&, Reasoner&)) {
  return [rule](InferContext& context) {
    return context.reasoner() != nullptr ? rule(context, *context.reasoner())
                                         : absl::OkStatus();
  };
}

absl::Status CheckOutputCount(const Graph& graph, int expected) {
  if (static_cast<int>(graph.outputs().size()) == expected)
    return absl::OkStatus();
  return Invalid("its subgraph '", graph.name(), "' has ",
                 graph.outputs().size(), " output(s), but must have ",
                 expected);
}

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

bool HoldsGiven(Reasoner& reasoner, const Condition& premise,
                const Condition& conclusion) {
  const Supposition supposed(reasoner.dim_table(), {premise});
  return supposed.is_refuted() || Holds(conclusion);
}

// Makes what a subgraph needs into conditions of the graph around it. The
// subgraph runs where `chance` is positive.
void RequireWhereRun(InferContext& context, Dim chance, const Needs& needs) {
  const auto is_hidden = [](Dim dim) {
    return dim.is_unknown() || IsInvented(dim);
  };
  const Condition runs = LessEqual(1, chance);
  for (const auto& [condition, rule] : needs) {
    if (is_hidden(condition.left) || is_hidden(condition.right)) continue;
    if (IsRangeRule(rule)) {
      // The subgraph's shapes rest on this, even if only the data selects it.
      if (Prove(condition) != Truth::kNo) context.Require(condition, rule);
      continue;
    }
    if (is_hidden(chance) || Prove(runs) == Truth::kNo) continue;
    // A branch often needs just what selects it: it squeezes a dim if it is 1.
    if (HoldsGiven(*context.reasoner(), runs, condition)) continue;
    context.Require(WherePositive(chance, condition), rule);
  }
}

// Where the branches differ in a size, it is at most the larger of the two.
void BoundJoinedDims(const Shape& a, const Shape& b, ValueType& joined,
                     Reasoner& reasoner) {
  for (int axis = 0; joined.is_tensor() && axis < joined.shape.rank(); ++axis) {
    if (!joined.shape[axis].is_unknown()) continue;
    const int64_t most =
        std::max(BoundsOf(a[axis]).upper, BoundsOf(b[axis]).upper);
    joined.shape[axis] = reasoner.NewSize(
        most != Interval::kNoUpper ? Dim(most) : Dim::Unknown());
  }
}

absl::Status JoinBranches(const std::vector<Knowledge>& a,
                          const std::vector<Knowledge>& b, Reasoner& reasoner) {
  for (size_t i = 0; i < a.size(); ++i) {
    absl::StatusOr<ValueType> type = JoinTypes(a[i].type, b[i].type);
    if (!type.ok()) {
      return Invalid("the branches must give output ", i,
                     " one type, but give ", type.status().message());
    }
    BoundJoinedDims(a[i].type.shape, b[i].type.shape, *type, reasoner);
    reasoner.SetOutput(static_cast<int>(i), SameKnowledge(a[i], b[i])
                                                ? a[i]
                                                : Knowledge{.type = *type});
  }
  return absl::OkStatus();
}

// Exporters write an If for a squeeze that may do nothing, and go on as if they
// knew the rank. This drops the results of a branch that its readers refuse.
void DropUnreadableBranch(Dim condition, std::array<Results, 2>& results,
                          Reasoner& reasoner) {
  const auto agree = [](const Knowledge& a, const Knowledge& b) {
    return !Contradicts(a.type, b.type) || a.type.dtype != b.type.dtype ||
           a.type.form != b.type.form;
  };
  // A pass may remove the readers, so it must not rely on them.
  if (reasoner.is_exact() ||
      std::ranges::equal(*results[0], *results[1], agree))
    return;
  const bool refuse_else =
      ReadersRefuse(reasoner, *results[0], Equal(condition, 0));
  const bool refuse_then =
      ReadersRefuse(reasoner, *results[1], Equal(condition, 1));
  if (refuse_else != refuse_then) results[refuse_then ? 1 : 0].reset();
}

absl::Status InferIf(InferContext& context, Reasoner& reasoner) {
  // The value of the condition is the index into these arrays.
  const std::array<Graph*, 2> branches = {
      context.node().subgraph("else_branch"),
      context.node().subgraph("then_branch")};
  for (const Graph* branch : branches) {
    OPFORGE_RETURN_IF_ERROR(CheckOutputCount(*branch, context.num_outputs()));
  }
  const Dim condition = context.scalar("cond");
  std::array<Results, 2> results;
  std::array<Needs, 2> needs;
  for (const int taken : {1, 0}) {
    if (condition.is_constant() && condition != taken) continue;
    results[taken] = reasoner.InferSubgraph(
        *branches[taken], {},
        condition.is_constant() ? Visit::kCertain : Visit::kBranch, {});
    needs[taken] = reasoner.TakeSubgraphNeeds();
  }
  const bool both_sound = results[0] && results[1];
  if (both_sound) DropUnreadableBranch(condition, results, reasoner);
  if (results[0] && results[1]) {
    RequireWhereRun(context, condition, needs[1]);
    RequireWhereRun(context, 1 - condition, needs[0]);
    return JoinBranches(*results[1], *results[0], reasoner);
  }
  if (!results[0] && !results[1]) return absl::OkStatus();

  const int taken = results[1] ? 1 : 0;
  if (!condition.is_constant()) {
    if (!both_sound) {
      // Exporters write branches that fit only the sizes that select them.
      if (!condition.is_symbolic() || IsInvented(condition))
        return absl::OkStatus();
      reasoner.ExcuseFaults();
    }
    context.Require(Equal(condition, taken),
                    both_sound
                        ? "only one branch gives what later nodes can read"
                        : "only one branch can run");
    RequireWhereRun(context, 1, needs[taken]);
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    reasoner.SetOutput(i, (*results[taken])[i]);
  }
  return absl::OkStatus();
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

REG_SHAPE_RULE(If, WithReasoner(InferIf));
REG_SHAPE_RULE(Loop, WithReasoner(InferLoop));
REG_SHAPE_RULE(Scan, WithReasoner(InferScan));
REG_SHAPE_RULE(SequenceMap, WithReasoner(InferSequenceMap));

}  // namespace
}  // namespace opforge::onnx
