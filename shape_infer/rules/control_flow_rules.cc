// If, Loop, Scan and SequenceMap. Where a subgraph has a fault, that is
// reported at its own node, and the outputs here stay unknown.

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "graph/dims/alternatives.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "ops_proto/domains.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/engine/stored_types.h"
#include "shape_infer/rules/join.h"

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

// The value of a bool tensor with one element: 0, 1, a dim, or unknown.
Dim FlagOf(const Knowledge& knowledge, Reasoner& reasoner) {
  const std::optional<Dims> elements =
      ElementsAsDims(knowledge, reasoner.dim_table());
  return elements && elements->size() == 1 ? elements->front() : Dim::Unknown();
}

Knowledge ScalarOf(DataType dtype, Dim value, Shape shape = Shape::Scalar()) {
  Knowledge scalar = {.type = {dtype, std::move(shape)}};
  if (!value.is_unknown()) StoreElements({value}, scalar);
  return scalar;
}

// Makes what a subgraph needs into conditions of the graph around it. The
// subgraph runs where `chance` is positive.
void RequireWhereRun(InferContext& context, Dim chance, const Needs& needs) {
  const auto is_hidden = [](Dim dim) {
    return dim.is_unknown() || IsInvented(dim);
  };
  DimTable& table = context.reasoner()->dim_table();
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
    const size_t checkpoint = table.Checkpoint();
    if (!Holds(runs)) table.Assume(runs);
    const bool follows = Holds(condition);
    table.Rollback(checkpoint);
    if (!follows) context.Require(WherePositive(chance, condition), rule);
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
  if (results[0] && results[1]) {
    RequireWhereRun(context, condition, needs[1]);
    RequireWhereRun(context, 1 - condition, needs[0]);
    return JoinBranches(*results[1], *results[0], reasoner);
  }
  if (!results[0] && !results[1]) return absl::OkStatus();

  const int taken = results[1] ? 1 : 0;
  if (!condition.is_constant()) {
    // Exporters write branches that fit only the sizes that select them.
    if (!condition.is_symbolic() || IsInvented(condition))
      return absl::OkStatus();
    reasoner.ExcuseFaults();
    context.Require(Equal(condition, taken), "only one branch can run");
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

  LoopBody(Reasoner& reasoner, Graph& graph, std::vector<Knowledge> inputs,
           Carried carried)
      : reasoner_(reasoner),
        graph_(graph),
        initial_(std::move(inputs)),
        general_(initial_),
        carried_(carried) {}

  // Forgets what the body changes about the carried values until all that is
  // left holds in every iteration. False if the body has a fault.
  absl::StatusOr<bool> Infer(absl::Span<const Condition> given) {
    for (bool widened = carried_.count > 0; widened;) {
      if (!Run(Visit::kTrial, given)) break;
      widened = false;
      for (int i = 0; i < carried_.count; ++i) {
        OPFORGE_ASSIGN_OR_RETURN(const bool changed, Widen(i));
        widened |= changed;
      }
    }
    return Run(Visit::kLoop, given);
  }

  // What the iteration with this `number` needs. `counter` is the symbol by
  // which the body knew that number.
  Needs NeedsOfIteration(Dim number, Dim counter = Dim::Unknown()) const {
    HashMap<Dim, Dim> known;
    known[counter] = number;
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

  absl::StatusOr<bool> Widen(int index) {
    Knowledge& general = general_[carried_.first_input + index];
    const Knowledge& seen = seen_[carried_.first_input + index];
    const int output = carried_.first_output + index;
    if (SameKnowledge(seen, result(output))) return false;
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
  Carried carried_;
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

  LoopBody body(reasoner, graph, std::move(inputs), {2, 1, num_carried});
  OPFORGE_ASSIGN_OR_RETURN(const bool sound,
                           body.Infer({Less(iteration, limit)}));
  const bool never_runs = starts == 0 || Holds(LessEqual(limit, 0));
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
  RequireWhereRun(context, chance, body.NeedsOfIteration(0, iteration));
  Dim trips = Max(limit, 0);
  if (never_runs) {
    trips = 0;
  } else if (starts != 1 || FlagOf(body.result(0), reasoner) != 1 ||
             trips.is_unknown()) {
    trips = context.NewSize(trips);
  } else {
    // An index or a size that grows is at its greatest in the last iteration.
    RequireWhereRun(context, limit,
                    body.NeedsOfIteration(limit - 1, iteration));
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
