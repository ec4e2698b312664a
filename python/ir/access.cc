#include "python/ir/access.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "graph/status.h"
#include "passes/match.h"

namespace opforge::python {
namespace {

void ListAddressesIn(const Graph& graph, Model& model) {
  for (const auto& value : graph.values()) {
    model.values[value->id()] = value.get();
  }
  for (const auto& node : graph.nodes()) {
    model.nodes[node->id()] = node.get();
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      ListAddressesIn(*subgraph.graph, model);
    }
  }
}

// Keeps a list that is up to date so, without another walk of the graph.
template <typename Item>
void NoteAddress(const Item& item, std::vector<Item*>& by_id) {
  if (by_id.empty()) return;
  if (item.id() >= std::ssize(by_id)) by_id.resize(item.id() + 1);
  by_id[item.id()] = const_cast<Item*>(&item);
}

template <typename Item>
Item& Present(Item* item, const char* noun) {
  if (item == nullptr) Raise(Invalid("this ", noun, " was removed"));
  return *item;
}

template <typename Ref>
const Ref& RefIn(const Model& model, nb::handle object, const char* name) {
  if (!nb::isinstance<Ref>(object) || !nb::inst_ready(object)) {
    RaiseUsage(absl::StrCat("expected a ", name, ", not ", TypeNameOf(object)));
  }
  const Ref& ref = *nb::inst_ptr<Ref>(object);
  if (ref.model.get() != &model) {
    Raise(Invalid("the ", name, " belongs to another graph"));
  }
  return ref;
}

}  // namespace

GraphRef Adopt(std::unique_ptr<Graph> graph) {
  auto model = std::make_shared<Model>();
  model->graph = std::move(graph);
  return {std::move(model)};
}

const GraphRef& TopLevel(nb::handle object) {
  if (!nb::isinstance<GraphRef>(object) || !nb::inst_ready(object)) {
    RaiseUsage(absl::StrCat("expected a Graph, as from opforge.load, not ",
                            TypeNameOf(object)));
  }
  const GraphRef& ref = *nb::inst_ptr<GraphRef>(object);
  if (ref.index >= 0) {
    RaiseUsage("this takes a top-level graph, not a subgraph or a function");
  }
  return ref;
}

Access::Access(std::shared_ptr<Model> model, To purpose)
    : model_(std::move(model)), lock_(model_->mutex, std::defer_lock) {
  Lock();
  const bool in_pass = model_->rewriter != nullptr;
  if (purpose == To::kOwn && in_pass) {
    RaiseUsage(
        "a pass is running on this graph; edit it through the pass's Rewriter, "
        "or wait until the pass has ended");
  }
  // A finalizer, a signal handler or the conversion of an argument gets here.
  if (purpose != To::kRead && model_->accesses > (in_pass ? 1 : 0)) {
    RaiseUsage("the graph can only be read until the call that uses it ends");
  }
  ++model_->accesses;
}

Access::~Access() { --model_->accesses; }

// It waits in short turns, so that Ctrl-C and a fork can come in between.
void Access::Lock() {
  constexpr std::chrono::milliseconds kTurn(20);
  while (true) {
    fork_delay_.emplace();
    if (lock_.try_lock()) return;
    if (WithoutGil([&] { return lock_.try_lock_for(kTurn); })) return;
    fork_delay_.reset();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

void Access::ListAddresses() const {
  if (!model_->nodes.empty()) return;
  // One more of each, so that neither is empty.
  model_->values.resize(graph().value_id_limit() + 1);
  model_->nodes.resize(graph().node_id_limit() + 1);
  ListAddressesIn(graph(), *model_);
  for (const auto& function : graph().functions()) {
    ListAddressesIn(*function->body, *model_);
  }
}

void Access::ForgetAddresses() const {
  model_->nodes.clear();
  model_->values.clear();
}

bool Access::IsRemoved(const Node& node) const {
  return model_->rewriter != nullptr && model_->rewriter->IsErased(node);
}

// A Rewriter leaves values undefined, and empties constants, before it frees
// them.
bool Access::IsRemoved(const Value& value) const {
  if (model_->rewriter == nullptr) return false;
  const Node* parent = value.graph().parent();
  if (parent != nullptr && IsRemoved(*parent)) return true;
  return value.is_constant() ? !value.constant_type().has_dtype()
                             : !value.is_defined();
}

Node* Access::Find(const NodeRef& ref) const {
  ListAddresses();
  Node* node =
      ref.id < std::ssize(model_->nodes) ? model_->nodes[ref.id] : nullptr;
  return node == nullptr || IsRemoved(*node) ? nullptr : node;
}

Value* Access::Find(const ValueRef& ref) const {
  ListAddresses();
  Value* value =
      ref.id < std::ssize(model_->values) ? model_->values[ref.id] : nullptr;
  return value == nullptr || IsRemoved(*value) ? nullptr : value;
}

Graph* Access::Find(const GraphRef& ref) const {
  if (ref.index < 0) return &graph();
  if (ref.id < 0) return graph().functions()[ref.index]->body.get();
  const Node* parent = Find(NodeRef{model_, ref.id});
  return parent != nullptr ? parent->subgraphs()[ref.index].graph.get()
                           : nullptr;
}

Graph& Access::Get(const GraphRef& ref) const {
  return Present(Find(ref), "subgraph");
}

Node& Access::Get(const NodeRef& ref) const {
  return Present(Find(ref), "node");
}

Value& Access::Get(const ValueRef& ref) const {
  return Present(Find(ref), "value");
}

Rewriter& Access::rewriter() const {
  if (model_->rewriter == nullptr) {
    RaiseUsage("a Rewriter works only while its pass runs");
  }
  return *model_->rewriter;
}

Node& Access::ToNode(nb::handle object) const {
  return Get(RefIn<NodeRef>(*model_, object, "Node"));
}

Value& Access::ToValue(nb::handle object) const {
  return Get(RefIn<ValueRef>(*model_, object, "Value"));
}

Value& Access::ToValue(nb::handle object, const Graph& user) const {
  Value& value = ToValue(object);
  if (!IsVisible(value, user)) {
    Raise(Invalid("'", value.name(), "' is not defined in graph '", user.name(),
                  "' or in one around it"));
  }
  return value;
}

std::vector<Node*> Access::ToNodes(const nb::list& objects) const {
  std::vector<Node*> nodes;
  for (const nb::handle object : objects) nodes.push_back(&ToNode(object));
  return nodes;
}

std::vector<Value*> Access::ToValues(const nb::list& objects) const {
  std::vector<Value*> values;
  for (const nb::handle object : objects) values.push_back(&ToValue(object));
  return values;
}

nb::object Access::Wrap(const Node* node) const {
  if (node == nullptr || IsRemoved(*node)) return nb::none();
  NoteAddress(*node, model_->nodes);
  return nb::cast(NodeRef{model_, node->id()});
}

nb::object Access::Wrap(const Value* value) const {
  if (value == nullptr || IsRemoved(*value)) return nb::none();
  NoteAddress(*value, model_->values);
  return nb::cast(ValueRef{model_, value->id()});
}

nb::object Access::Wrap(const Graph* graph) const {
  if (graph == nullptr) return nb::none();
  GraphRef ref{model_};
  if (const Node* parent = graph->parent()) {
    NoteAddress(*parent, model_->nodes);
    ref.id = parent->id();
    do ++ref.index;
    while (parent->subgraphs()[ref.index].graph.get() != graph);
  } else if (graph != model_->graph.get()) {
    do ++ref.index;
    while (graph->functions()[ref.index]->body.get() != graph);
  }
  return nb::cast(std::move(ref));
}

void Access::UpdateTypes() const {
  Model& model = *model_;
  if (model.accesses > 1 || model.settled_revision == graph().revision())
    return;
  const ReleasedGil released;
  if (model.inference == nullptr) {
    model.inference = std::make_unique<ShapeInference>(graph());
  }
  model.conditions = ToStoredConditions(model.inference->Run().requirements);
  model.MarkSettled();
  model.was_inferred = true;
}

void Access::RequireTypes() const {
  if (!model_->was_inferred && model_->accesses == 1)
    model_->settled_revision = -1;
  UpdateTypes();
}

nb::list ItemsOf(nb::handle iterable, const char* argument) {
  if (nb::isinstance<nb::str>(iterable) ||
      !nb::isinstance<nb::iterable>(iterable)) {
    RaiseUsage(absl::StrCat("`", argument, "` must be a list, not ",
                            TypeNameOf(iterable)));
  }
  // This is always a new list, so no other code can change it.
  return nb::steal<nb::list>(Own(PySequence_List(iterable.ptr())).release());
}

nb::list OneOrMore(nb::handle objects, const char* argument) {
  const bool is_one =
      nb::isinstance<NodeRef>(objects) || nb::isinstance<ValueRef>(objects);
  return is_one ? nb::list(nb::make_tuple(objects))
                : ItemsOf(objects, argument);
}

}  // namespace opforge::python
