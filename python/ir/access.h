#ifndef OPFORGE_PYTHON_IR_ACCESS_H_
#define OPFORGE_PYTHON_IR_ACCESS_H_

// How Python reaches the IR. Its objects hold ids and never addresses, and each
// call looks them up while it has the graph to itself. So a node that is gone
// gives an error, and so does an edit from code that interrupts another call.

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "graph/base/diagnostic.h"
#include "graph/ir.h"
#include "parser/model_file.h"
#include "passes/rewriter.h"
#include "python/bindings.h"
#include "python/fork_delay.h"
#include "shape_infer/shape_inference.h"

namespace opforge::python {

// A top-level graph, and what is known of it. Use it only through an Access.
struct Model {
  // Takes the types and the conditions to be those of the graph as it is now.
  void MarkSettled() { settled_revision = graph->revision(); }

  std::shared_ptr<Graph> graph;
  // What loading warned of.
  std::vector<Diagnostic> warnings;
  // These come from the file, or else from the latest inference. After an edit
  // they may point at freed nodes, until Access::UpdateTypes.
  std::vector<StoredCondition> conditions;
  int64_t settled_revision = -1;
  bool was_inferred = false;
  // The revision at which each element type was last right, if it was known.
  // Unlike inference, adding a node keeps that so in constant time.
  int64_t dtypes_revision = -1;
  // It is kept, so as to infer only what an edit changed.
  std::unique_ptr<ShapeInference> inference;

  // These are set while a pass in Python visits a node.
  Rewriter* rewriter = nullptr;
  Graph* visited_graph = nullptr;

  // By id. Each is null where there is none, and both are empty if outdated.
  std::vector<Node*> nodes;
  std::vector<Value*> values;

  std::recursive_timed_mutex mutex;
  // How many Accesses the thread that holds the mutex has.
  int accesses = 0;
};

// What opforge.Graph, Node, Value and Rewriter hold.
struct GraphRef {
  friend bool operator==(const GraphRef&, const GraphRef&) = default;

  std::shared_ptr<Model> model;
  // The id of the node that holds it, or -1.
  int id = -1;
  // Its place among that node's subgraphs, or else among the functions. It is
  // -1 for the top-level graph.
  int index = -1;
};
struct NodeRef {
  friend bool operator==(const NodeRef&, const NodeRef&) = default;

  std::shared_ptr<Model> model;
  int id;
};
struct ValueRef {
  friend bool operator==(const ValueRef&, const ValueRef&) = default;

  std::shared_ptr<Model> model;
  int id;
};
struct RewriterRef {
  std::shared_ptr<Model> model;
};

// Makes a graph an opforge.Graph. It is inferred once its types are needed.
GraphRef Adopt(std::unique_ptr<Graph> graph);
// The opforge.Graph that `object` is. It must be a top-level one.
const GraphRef& TopLevel(nb::handle object);

// Keeps other threads away from a model while it lives. Make and destroy it
// with the GIL. The addresses that it gives are good until it edits the graph.
class Access {
 public:
  enum class To : uint8_t {
    kRead,
    // An edit that a pass may make.
    kRewrite,
    // Any other edit, or work on the whole of a graph that no pass is changing.
    kOwn,
  };

  Access(std::shared_ptr<Model> model, To purpose);
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access();

  Model& model() const { return *model_; }
  const std::shared_ptr<Model>& shared_model() const { return model_; }
  Graph& graph() const { return *model_->graph; }

  // These give null for what was removed.
  Graph* Find(const GraphRef& ref) const;
  Node* Find(const NodeRef& ref) const;
  Value* Find(const ValueRef& ref) const;
  // These raise an error instead.
  Graph& Get(const GraphRef& ref) const;
  Node& Get(const NodeRef& ref) const;
  Value& Get(const ValueRef& ref) const;
  Rewriter& rewriter() const;

  // These read an argument, which must belong to this model.
  Node& ToNode(nb::handle object) const;
  Value& ToValue(nb::handle object) const;
  // The same, for a value that the nodes of `user` may read.
  Value& ToValue(nb::handle object, const Graph& user) const;
  std::vector<Node*> ToNodes(const nb::list& objects) const;
  std::vector<Value*> ToValues(const nb::list& objects) const;

  // These give None for null, and for what was removed.
  nb::object Wrap(const Graph* graph) const;
  nb::object Wrap(const Node* node) const;
  nb::object Wrap(const Value* value) const;
  template <typename Items>
  nb::tuple WrapAll(const Items& items) const {
    return nb::tuple(
        ListOf(items, [&](const auto* item) { return Wrap(item); }));
  }

  bool IsRemoved(const Node& node) const;
  bool IsRemoved(const Value& value) const;

  // Infers the types and the conditions again, if the graph was edited. In a
  // pass it does nothing, since the Rewriter keeps the types.
  void UpdateTypes() const;
  // The same, but it also infers a graph that has only been loaded.
  void RequireTypes() const;
  // Call it whenever nodes or values may have been freed.
  void ForgetAddresses() const;

 private:
  void Lock();
  void ListAddresses() const;

  const std::shared_ptr<Model> model_;
  std::optional<ForkDelay> fork_delay_;
  std::unique_lock<std::recursive_timed_mutex> lock_;
};

// The items of an iterable. Call it before making an Access, since a generator
// may itself edit the graph.
nb::list ItemsOf(nb::handle iterable, const char* argument);
// The same, but a lone Node or Value stands for a list of one.
nb::list OneOrMore(nb::handle objects, const char* argument);

// Makes a property's getter from a function of an Access and what `Ref` names.
template <typename Ref, typename Read>
auto Getter(Read read) {
  return [read](const Ref& self) {
    const Access access(self.model, Access::To::kRead);
    return read(access, access.Get(self));
  };
}

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_IR_ACCESS_H_
