#include "passes/rewriter.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "graph/bind_types.h"
#include "graph/dims/dim_expr.h"
#include "graph/infer_context.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "shape_infer/shape_inference.h"

namespace opforge {
namespace {

// Gives `to` the uses that nodes make of `from`.
void MoveUses(Value& from, Value& to) {
  while (!from.uses().empty()) {
    const Use use = from.uses().back();
    use.node->SetInput(use.index, &to);
  }
}

// Whether the producer of `source` can give `output` in its place.
bool CanHandOver(const Value& source, const Value& output) {
  return source.producer() != nullptr && &source.graph() == &output.graph() &&
         !source.is_output() && !source.is_pinned();
}

// Whether `output` can be the constant that `source` is, with no second copy of
// a large tensor in the model.
bool CanTakeConstant(const Value& source, const Value& output) {
  const Tensor* tensor = MatchConstant(&source);
  return tensor != nullptr &&
         (tensor->num_elements() <= kMaxTrackedElements ||
          (&source.graph() == &output.graph() && !source.is_output()));
}

// Whether `node` is the Identity that replacing it would add.
bool IsNeededIdentity(const Node& node, const Value* source) {
  return IsOp(&node, "Identity") && source == node.input("input") &&
         IsUsed(node.output()) && node.output()->is_output() &&
         !CanHandOver(*source, *node.output()) &&
         !CanTakeConstant(*source, *node.output());
}

// Whether it is a number, or the size of an input's axis.
bool IsPlainSize(Dim dim) {
  return dim.is_constant() ||
         (IsKind(dim, DimExpr::Kind::kSymbol) && !IsInvented(dim));
}

// Two expressions that read differently may be equal all the same, so this
// looks only for differences that are sure to be mistakes.
bool ShapesConflict(const Dims& a, const Dims& b, bool in_subgraph) {
  if (a.size() != b.size()) return true;
  const bool is_reordered = std::is_permutation(a.begin(), a.end(), b.begin());
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i].is_unknown() || b[i].is_unknown() || SameDim(a[i], b[i])) continue;
    if (is_reordered || (a[i].is_constant() && b[i].is_constant())) return true;
    // A branch may have facts of its own, by which `n` is 4 there.
    if (!in_subgraph && IsPlainSize(a[i]) && IsPlainSize(b[i])) return true;
  }
  return false;
}

bool TypesConflict(const ValueType& a, const ValueType& b, bool in_subgraph) {
  if (a.has_dtype() && b.has_dtype() &&
      (a.dtype != b.dtype || a.form != b.form)) {
    return true;
  }
  return a.shape.has_rank() && b.shape.has_rank() &&
         ShapesConflict(a.shape.dims(), b.shape.dims(), in_subgraph);
}

}  // namespace

Rewriter::Rewriter(Graph& graph, const ShapeInference& inference)
    : inference_(inference), graph_(&graph) {
  Prepare(graph);
}

void Rewriter::Prepare(Graph& graph) {
  for (const auto& value : graph.values()) {
    if (value->is_pinned()) {
      pinned_.insert(value->producer());
      for (const Use& use : value->uses()) pinned_.insert(use.node);
    }
    // A stored type may be stale, and must not decide a rewrite.
    if (value->declared_type() == nullptr || value->is_constant()) continue;
    ValueType proved = KnowledgeOf(*value).type;
    if (proved.has_dtype() && proved.shape.has_rank()) continue;
    stored_types_.emplace_back(value.get(), value->type());
    value->set_type(std::move(proved));
  }
  for (const auto& node : graph.nodes()) {
    for (const Node* first : node->control_inputs()) pinned_.insert(first);
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      Prepare(*subgraph.graph);
    }
  }
}

Knowledge Rewriter::KnowledgeOf(const Value& value) const {
  return inference_.KnowledgeOf(value);
}

Value* Rewriter::AddConstant(Tensor tensor) {
  return graph_->AddConstant("", std::move(tensor));
}

Value* Rewriter::AddIntegers(absl::Span<const int64_t> integers) {
  absl::StatusOr<Tensor> tensor =
      Tensor::Copy(DT_INT64, {static_cast<int64_t>(integers.size())},
                   integers.data(), integers.size() * sizeof(int64_t));
  Fail(tensor.status());
  return tensor.ok() ? AddConstant(*std::move(tensor)) : graph_->AddValue("");
}

Node& Rewriter::AddNode(absl::string_view op, absl::Span<Value* const> inputs,
                        std::vector<Attribute> attrs, int num_outputs,
                        SourceLocation location) {
  const auto [domain, name] = SplitOpName(op);
  Node& node = *graph_->AddNode(domain, name, inputs, std::move(attrs),
                                num_outputs, location);
  if (node.op().is_declared()) {
    InferOutputs(node);
  } else if (graph_->FindFunction(domain, name) == nullptr) {
    Fail(node.op().lookup_status);
  }
  return node;
}

void Rewriter::InferOutputs(Node& node) {
  absl::InlinedVector<const ValueType*, 4> types;
  absl::InlinedVector<const Tensor*, 4> constants;
  for (const Value* input : node.inputs()) {
    types.push_back(input != nullptr ? &input->type() : nullptr);
    constants.push_back(MatchConstant(input));
  }
  absl::InlinedVector<ValueType, 2> outputs(node.num_outputs());
  absl::Status status = VerifyStructure(node);
  if (status.ok()) status = BindTypes(node, types, absl::MakeSpan(outputs));
  if (!status.ok()) return Fail(WithContext(node.Describe(), status));
  // A fault in the sizes is left to the next inference, which knows whether the
  // node can be reached.
  InferContext context(node, types, constants, absl::MakeSpan(outputs));
  const bool has_shapes = ApplyShapeRules(context).ok();
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (!has_shapes) outputs[i].shape = Shape();
    node.output(i)->set_type(std::move(outputs[i]));
  }
}

absl::Status Rewriter::CheckReplacement(const Node& node,
                                        absl::Span<Value* const> values) const {
  if (IsErased(node)) return Invalid("it is erased already");
  for (int i = 0; i < node.num_outputs(); ++i) {
    const Value* from = node.output(i);
    const Value* to = i < static_cast<int>(values.size()) ? values[i] : nullptr;
    if (!IsUsed(from)) continue;
    if (to == nullptr || from->is_pinned()) {
      return Invalid("'", from->name(), "' is still in use");
    }
    if (to->producer() == &node || !IsVisible(*to, node.graph())) {
      return Invalid("'", to->name(), "' is not defined without it");
    }
    const bool in_subgraph =
        node.graph().parent() != nullptr || !node.subgraphs().empty();
    if (TypesConflict(from->type(), to->type(), in_subgraph)) {
      return Invalid("'", from->name(), "' is ", from->type().ToString(),
                     ", but its replacement is ", to->type().ToString());
    }
  }
  return absl::OkStatus();
}

void Rewriter::Replace(Node& node, absl::Span<Value* const> values) {
  if (const absl::Status status = CheckReplacement(node, values);
      !status.ok()) {
    return Fail(
        WithContext(absl::StrCat("cannot remove ", node.Describe()), status));
  }
  if (!values.empty() && IsNeededIdentity(node, values[0])) return;
  // They may be a view of a node that is about to change.
  const absl::InlinedVector<Value*, 2> sources(values.begin(), values.end());
  for (int i = 0; i < node.num_outputs(); ++i) {
    Value* from = node.output(i);
    if (!IsUsed(from)) continue;
    const auto moved = moved_.find(sources[i]);
    node.SetOutput(i, nullptr);
    Redirect(node, *from, moved != moved_.end() ? *moved->second : *sources[i]);
  }
  moved_.clear();
  PassOnMetadata(node);
  for (Value* source : sources) released_.push_back(source);
  Unlink(node);
  EraseUnwanted();
}

void Rewriter::Redirect(const Node& node, Value& from, Value& to) {
  const bool is_new = to.id() >= first_new_value_;
  Node* producer = to.producer();
  if (is_new && producer != nullptr && to.output_index() == 0 &&
      from.output_index() == 0) {
    producer->set_name(node.given_name());
  }
  if (from.is_output()) return DefineOutput(from, to);
  if (is_new) {
    to.set_name(from.name());
    to.metadata().Inherit(from.metadata());
  }
  if (is_new && producer != nullptr) {
    // The new value takes the old one's place in the model.
    if (from.type().shape.has_rank()) to.set_type(from.type());
    if (from.declared_type() != nullptr) to.DeclareType(*from.declared_type());
    to.set_foreign_fields(from.foreign_fields());
  }
  MoveUses(from, to);
}

void Rewriter::PassOnMetadata(const Node& node) {
  const auto nodes = node.graph().nodes();
  for (auto last = nodes.rbegin();
       last != nodes.rend() && (*last)->id() >= first_bare_node_; ++last) {
    (*last)->metadata().Inherit(node.metadata());
  }
  first_bare_node_ = node.graph().node_id_limit();
}

// The Value of an output stays, since callers know it by name.
void Rewriter::DefineOutput(Value& output, Value& source) {
  Graph& graph = output.graph();
  if (source.id() >= first_new_value_) {
    // What the pass has set wins, as it does for any other value.
    source.metadata().Inherit(output.metadata());
    output.metadata() = source.metadata();
  }
  if (CanHandOver(source, output)) {
    output.metadata().Inherit(source.metadata());
    source.producer()->SetOutput(source.output_index(), &output);
    MoveUses(source, output);
    moved_[&source] = &output;
  } else if (CanTakeConstant(source, output)) {
    const Tensor& tensor = *source.loaded_constant();
    output.SetConstant(tensor);
    if (tensor.num_elements() > kMaxTrackedElements) {
      MoveUses(source, output);
      moved_[&source] = &output;
    }
  } else {
    graph.AddNode(graph.FindOp(kOnnxDomain, "Identity"), {&source}, {&output});
  }
}

void Rewriter::Inline(Node& node, Graph& subgraph) {
  if (subgraph.parent() != &node || !subgraph.inputs().empty()) {
    return Fail(Invalid("cannot inline '", subgraph.name(), "' in place of ",
                        node.Describe(), ": it has inputs or another owner"));
  }
  const std::vector<Value*> results(subgraph.outputs().begin(),
                                    subgraph.outputs().end());
  // A subgraph declares the types of its outputs, and other values need none.
  for (Value* result : results) {
    const Node* producer = result->producer();
    if (&result->graph() == &subgraph && producer != nullptr &&
        !producer->op().shape_rules.empty()) {
      result->DeclareType({});
    }
  }
  for (const auto& inner : subgraph.nodes()) {
    inner->metadata().Inherit(node.metadata());
  }
  KeepNodeNamesUnique(node.graph(), subgraph);
  node.graph().Absorb(subgraph);
  Replace(node, results);
}

// ONNX Runtime refuses a graph in which two nodes share a name.
void Rewriter::KeepNodeNamesUnique(const Graph& graph, const Graph& subgraph) {
  auto& names = node_names_[&graph];
  if (names.empty()) {
    names.insert("");
    for (const auto& node : graph.nodes()) names.insert(node->given_name());
  }
  for (const auto& node : subgraph.nodes()) {
    if (!names.insert(node->given_name()).second) node->set_name("");
  }
}

void Rewriter::Erase(Node& node) { Replace(node, absl::Span<Value* const>()); }

void Rewriter::SetInput(Node& node, int index, Value* value) {
  if (node.input(index) == value) return;
  released_.push_back(node.input(index));
  node.SetInput(index, value);
  EraseUnwanted();
}

void Rewriter::SetAttr(Node& node, absl::string_view name, AttrValue value) {
  value.has_value() ? node.SetAttr(name, std::move(value))
                    : node.RemoveAttr(name);
}

bool Rewriter::IsPinned(const Node& node) const {
  return !node.control_inputs().empty() || pinned_.contains(&node);
}

bool Rewriter::IsUnwanted(const Node& node) const {
  return std::none_of(node.outputs().begin(), node.outputs().end(), IsUsed) &&
         !IsErased(node) && !IsPinned(node) && IsRemovable(node);
}

void Rewriter::Unlink(Node& node) {
  erased_.insert(&node);
  for (int i = 0; i < node.num_inputs(); ++i) {
    released_.push_back(node.input(i));
    node.SetInput(i, nullptr);
  }
  for (int i = 0; i < node.num_outputs(); ++i) node.SetOutput(i, nullptr);
  for (const Node::Subgraph& subgraph : node.subgraphs()) {
    for (const auto& inner : subgraph.graph->nodes()) Unlink(*inner);
  }
}

// This works from a list, since a chain of dead nodes may be longer than the
// stack.
void Rewriter::EraseUnwanted() {
  while (!released_.empty()) {
    Value* value = released_.back();
    released_.pop_back();
    if (value == nullptr || IsUsed(value)) continue;
    if (IsFixed(value)) unused_constants_.push_back(value);
    Node* producer = value->producer();
    if (producer != nullptr && IsUnwanted(*producer)) Unlink(*producer);
  }
}

// Without this, a chain of folds would hold all its tensors until the round
// ends.
void Rewriter::ReleaseUnusedConstants() {
  for (Value* constant : unused_constants_) {
    if (!IsUsed(constant)) constant->SetConstant(Tensor());
  }
  unused_constants_.clear();
}

void Rewriter::Finish(Graph& graph) {
  for (auto& [value, type] : stored_types_) value->set_type(std::move(type));
  Sweep(graph);
}

void Rewriter::Sweep(Graph& graph) {
  std::vector<Node*> erased;
  for (const auto& node : graph.nodes()) {
    if (IsErased(*node)) {
      erased.push_back(node.get());
      continue;
    }
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      Sweep(*subgraph.graph);
    }
  }
  if (!erased.empty()) graph.RemoveNodes(erased);
  graph.RemoveUnusedValues();
}

}  // namespace opforge
