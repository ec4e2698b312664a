#include "shape_infer/engine/node_reasoner.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "graph/bind_types.h"
#include "graph/evaluate.h"
#include "graph/infer_context.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "shape_infer/engine/explain.h"
#include "shape_infer/engine/fold.h"
#include "shape_infer/engine/stored_types.h"

namespace opforge {
namespace {

// An integer vector of up to this length may be a shape that a run computes.
constexpr int64_t kMaxInventedElements = 16;

// Tracing a fault takes time, and nobody reads more than this many.
constexpr size_t kMaxExplained = 200;
// Tracing runs the rule once for each input dim, so it skips very wide nodes.
constexpr int kMaxInputsExplained = 1000;

// Copying this is quicker than making a new one, which clears every byte.
const Knowledge& NoKnowledge() {
  static const auto* const none = new Knowledge;
  return *none;
}

// A call replaces each reference to a function's attribute with its value, so a
// node that still has one lies outside any function.
absl::Status RefuseReferences(const Node& node) {
  for (const Attribute& attr : node.attrs()) {
    if (attr.value.kind() != AttrKind::kReference) continue;
    return Invalid("attribute '", attr.name,
                   "' refers to a function's attribute '",
                   attr.value.AsString(), "', but the node is in no function");
  }
  return absl::OkStatus();
}

}  // namespace

NodeReasoner::NodeReasoner(Walker& walker, Node& node)
    : walker_(walker),
      node_(node),
      log_(walker.log()),
      log_start_(log_.position()),
      inputs_(node.num_inputs()),
      input_types_(node.num_inputs()),
      constants_(node.num_inputs()),
      output_types_(node.num_outputs(), NoKnowledge().type),
      outputs_(node.num_outputs(), NoKnowledge()) {
  for (int i = 0; i < node.num_inputs(); ++i) ReadInput(i);
}

void NodeReasoner::ReadInput(int index) {
  const Value* value = node_.input(index);
  if (value == nullptr) return;
  ValueState& state = walker_.states()[*value];
  const Knowledge* input = &state.knowledge;
  DimTable& table = walker_.table();
  if (state.resolved_in_epoch == table.epoch() || IsResolved(*input, table)) {
    state.resolved_in_epoch = table.epoch();
  } else {
    input = &refined_.emplace_front(Resolved(*input, table));
  }
  inputs_[index] = input;
  input_types_[index] = &input->type;
  const bool is_constant = input->elements.has_value() && !input->symbolic;
  constants_[index] = is_constant ? &input->elements : nullptr;
}

bool NodeReasoner::Infer() {
  const Walker::Checkpoint checkpoint = walker_.checkpoint();
  const Op& op = node_.op();
  absl::Status status = VerifyStructure(node_);
  const bool is_well_formed = status.ok();
  if (is_well_formed) {
    const Function* function =
        op.is_declared() ? nullptr
                         : node_.graph().FindFunction(op.domain, op.name);
    if (function != nullptr) {
      status = InferCall(*function);
    } else if (op.is_declared()) {
      status = InferDeclared();
    } else {
      UseStoredTypes();
    }
  }
  if (!status.ok()) {
    // Nothing is concluded from a fault, so that it causes no others.
    walker_.Rollback(checkpoint);
    ReportFault(status);
    std::fill(outputs_.begin(), outputs_.end(), Knowledge());
  }
  if (is_well_formed) VerifySkippedSubgraphs();
  for (int i = 0; i < node_.num_outputs(); ++i) {
    const Value* value = node_.output(i);
    if (value == nullptr) continue;
    if (value->declared_type() != nullptr && !walker_.is_in_call()) {
      CompareWithStored(*value, outputs_[i].type);
    }
    walker_.Store(*value, std::move(outputs_[i]));
  }
  return status.ok();
}

void NodeReasoner::CompareWithStored(const Value& output,
                                     const ValueType& inferred) {
  if (!IsStale(*output.declared_type(), inferred)) return;
  // Callers rely on the type of a graph output. GraphEngine is the exception:
  // there an output's description is a placeholder that inference overwrites.
  const bool is_promised = output.is_output() &&
                           node_.graph().parent() == nullptr &&
                           node_.op().domain != kGeDomain;
  const absl::Status status = CheckElementType(output, inferred);
  if (!status.ok() &&
      (is_promised || walker_.options().check_stored_element_types)) {
    log_.ReportMalformed(&node_, status);
  } else {
    log_.Warn(&node_, DescribeStaleType(output, inferred));
  }
}

absl::Status NodeReasoner::InferDeclared() {
  const Op& op = node_.op();
  if (op.is_deprecated() && log_.ShouldWarnOf(op)) {
    log_.Warn(&node_, absl::StrCat(op.name, " is deprecated; use ",
                                   op.spec->deprecation->replacement));
  }
  OPFORGE_RETURN_IF_ERROR(RefuseReferences(node_));
  OPFORGE_RETURN_IF_ERROR(
      BindTypes(node_, input_types_, absl::MakeSpan(output_types_)));
  types_are_bound_ = true;
  InferContext context(node_, input_types_, constants_,
                       absl::MakeSpan(output_types_), this);
  OPFORGE_RETURN_IF_ERROR(ApplyShapeRules(context));
  if (op.shape_rules.empty()) UseStoredTypes();
  SettleOutputs();

  if (const auto find_dispute = walker_.options().find_dispute) {
    const Dispute dispute = find_dispute(context);
    for (int i = 0; dispute == Dispute::kSizes && i < node_.num_outputs();
         ++i) {
      if (node_.output(i) == nullptr) continue;
      for (Dim& dim : outputs_[i].type.shape.dims()) dim = context.NewSize();
    }
    if (dispute != Dispute::kNone) return absl::OkStatus();
  }
  absl::InlinedVector<Knowledge*, 2> wanted;
  for (int i = 0; i < node_.num_outputs(); ++i) {
    wanted.push_back(node_.output(i) != nullptr ? &outputs_[i] : nullptr);
  }
  return InferElements({context, input_types_, constants_, output_types_},
                       wanted);
}

void NodeReasoner::SettleOutputs() {
  for (int i = 0; i < node_.num_outputs(); ++i) {
    ValueType& type = output_types_[i];
    for (Dim& dim : type.shape.dims()) dim = dim_table().Resolve(dim);
    if (node_.output(i) != nullptr) walker_.NameUnknownDims(node_, type);
    outputs_[i].type = type;
  }
}

// A dead branch, or an unknown op's body, must still be well formed. In a
// function, a dead branch may use an input that the call leaves out.
void NodeReasoner::VerifySkippedSubgraphs() {
  if (walker_.is_in_call()) return;
  for (const Node::Subgraph& subgraph : node_.subgraphs()) {
    const Graph& graph = *subgraph.graph;
    if (std::count(visited_.begin(), visited_.end(), &graph) > 0) continue;
    if (const absl::Status status = VerifyStructure(graph); !status.ok()) {
      log_.ReportMalformed(
          &node_, {status.code(),
                   absl::StrCat("in ", subgraph.name, ", ", status.message())});
    }
  }
}

// For an op with no rule, only the model says what its outputs are.
void NodeReasoner::UseStoredTypes() {
  const Op& op = node_.op();
  if (!op.is_declared() && log_.ShouldWarnOf(op)) {
    log_.Warn(&node_,
              absl::StrCat("unknown op: ", op.lookup_status.message(),
                           walker_.options().trust_stored_shapes
                               ? "; stored shapes are used for its outputs"
                               : ""));
  }
  for (int i = 0; i < node_.num_outputs(); ++i) {
    const Value* value = node_.output(i);
    if (value == nullptr || value->declared_type() == nullptr) continue;
    ValueType& type = output_types_[i];
    const DataType bound = type.dtype;
    type = walker_.AdoptStored(node_, *value->declared_type());
    if (bound != DT_UNDEFINED) type.dtype = bound;
  }
  if (!op.is_declared()) SettleOutputs();
}

absl::Status NodeReasoner::InferCall(const Function& function) {
  std::vector<Knowledge> arguments;
  for (int i = 0; i < node_.num_inputs(); ++i) {
    if (inputs_[i] == nullptr) continue;
    InventElements(i);
    arguments.push_back(*inputs_[i]);
  }
  return walker_.InferCall(node_, function, absl::MakeSpan(arguments),
                           absl::MakeSpan(outputs_));
}

void NodeReasoner::ReportFault(const absl::Status& status) {
  if (!types_are_bound_) return log_.ReportMalformed(&node_, status);
  if (walker_.is_top_level() && log_.NoteEcho(node_, status.message())) return;
  std::vector<std::string> notes;
  if (node_.num_inputs() > 0) {
    if (log_.num_reported() < kMaxExplained &&
        node_.num_inputs() <= kMaxInputsExplained) {
      notes = ExplainFault(node_, walker_.states(), dim_table());
    }
    notes.insert(notes.begin(), DescribeInputs(node_, input_types_));
  }
  log_.Report(&node_, status, std::move(notes));
}

void NodeReasoner::Require(const Condition& condition, const char* rule) {
  walker_.AddFact(condition, node_, rule);
}

Dim NodeReasoner::NewSize(Dim at_most) {
  const Dim size = walker_.NewSymbol(node_, walker_.loop_depth());
  if (!at_most.is_unknown() && BoundsOf(at_most).upper >= 0) {
    walker_.AddFact(LessEqual(size, at_most), node_, nullptr);
  }
  return size;
}

Dim NodeReasoner::NewLoopSize() {
  return walker_.NewSymbol(node_, walker_.loop_depth() + 1);
}

bool NodeReasoner::VariesInLoop(Dim dim) {
  return dim.is_symbolic() && dim.expr()->loop_depth > walker_.loop_depth();
}

// Gives a symbol to each unknown element of a short integer input. The symbols
// go on the value itself, so that all its users agree.
void NodeReasoner::InventElements(int index) {
  const Value& value = *node_.input(index);
  ValueState& state = walker_.states()[value];
  Knowledge& knowledge = state.knowledge;
  const DataType dtype = knowledge.type.dtype;
  const std::optional<int64_t> count = TrackedCount(knowledge.type);
  if (constants_[index] != nullptr ||
      (dtype != DT_INT64 && dtype != DT_INT32) || !count ||
      *count > kMaxInventedElements || knowledge.type.shape.rank() > 1) {
    return;
  }
  Dims elements = ElementsAsDims(knowledge, dim_table()).value_or(Dims(*count));
  if (std::none_of(elements.begin(), elements.end(),
                   [](Dim dim) { return dim.is_unknown(); })) {
    return;
  }
  state.symbols.resize(*count);
  const std::string stem = absl::AsciiStrToLower(
      value.producer() != nullptr ? value.producer()->op().name : value.name());
  for (int64_t i = 0; i < *count; ++i) {
    if (!elements[i].is_unknown()) continue;
    if (state.symbols[i].is_unknown()) {
      state.symbols[i] = dim_table().InventSymbol(stem, {}, state.loop_depth);
    }
    elements[i] = state.symbols[i];
  }
  // The rule may hold on to the type, so that stays where it is.
  StoreElements(elements, knowledge);
  state.resolved_in_epoch = -1;
  if (inputs_[index] != &knowledge) {
    inputs_[index] = &refined_.emplace_front(Resolved(knowledge, dim_table()));
  }
}

std::optional<Dims> NodeReasoner::Elements(int index, bool invent) {
  if (inputs_[index] == nullptr) return std::nullopt;
  if (invent) InventElements(index);
  return ElementsAsDims(*inputs_[index], dim_table());
}

void NodeReasoner::SetElements(int output, absl::Span<const Dim> elements) {
  StoreElements(elements, outputs_[output]);
}

void NodeReasoner::SetExtremes(int output, Dim least, Dim greatest) {
  outputs_[output].least = least;
  outputs_[output].greatest = greatest;
}

void NodeReasoner::SetOutput(int output, const Knowledge& knowledge) {
  output_types_[output] = knowledge.type;
  outputs_[output] = knowledge;
}

std::optional<std::vector<Knowledge>> NodeReasoner::InferSubgraph(
    Graph& graph, absl::Span<Knowledge> inputs, Visit visit,
    absl::Span<const Condition> given) {
  visited_.push_back(&graph);
  return walker_.InferSubgraph(node_, graph, inputs, visit, given);
}

}  // namespace opforge
