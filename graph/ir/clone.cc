#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir.h"
#include "graph/ir/copy_part.h"
#include "graph/ir/graph_copier.h"
#include "graph/ir/input_contents.h"
#include "graph/ir/topological_order.h"

namespace opforge {
namespace {

// Copies into a new top-level graph, which shares nothing with the original.
class DeepCopier : public GraphCopier {
 public:
  std::unique_ptr<Graph> Take() { return std::move(clone_); }

 protected:
  explicit DeepCopier(const Graph& original)
      : clone_(std::make_unique<Graph>(original.name(), original.registry())) {}

  Graph& top() const { return *clone_; }

  // A function starts with the graph's opsets, and must get only its own. So
  // call this before the graph has any.
  void CopyFunction(const Function& function) {
    Function& copy = clone_->AddFunction(function.domain, function.name);
    for (const auto& [name, value] : function.attrs) {
      copy.attrs.push_back({name, CopyAttr(value)});
    }
    CopyOpsets(*function.body, *copy.body);
    Copy(*function.body, *copy.body);
  }

  static void CopyOpsets(const Graph& from, Graph& to) {
    for (const auto& [domain, version] : from.opsets()) {
      to.SetOpset(domain, version);
    }
  }

  // Copies the constraints, and the symbols that they and the inputs have. The
  // oldest go first, since the age of symbols decides how sums are written and
  // which of two equal sizes gives its name to the other.
  void CopySizes(absl::Span<Value* const> inputs,
                 const ValueType* (*type_of)(const Value&),
                 absl::Span<const Condition> constraints) {
    std::map<int, const DimExpr*> by_age;
    const auto note = [&](Dim dim) {
      ForEachSymbol(
          dim, [&](const DimExpr& symbol) { by_age[symbol.id] = &symbol; });
    };
    for (const Value* input : inputs) {
      if (const ValueType* type = type_of(*input)) {
        for (const Dim dim : type->shape.dims()) note(dim);
      }
      if (input->contents() != nullptr) {
        InputContents(*input->contents()).ForEachDim(note);
      }
    }
    for (const Condition& constraint : constraints) {
      note(constraint.left);
      note(constraint.right);
    }
    for (const auto& [id, symbol] : by_age) CopyDim(Dim::FromExpr(symbol));
    for (const auto& [relation, a, b] : constraints) {
      clone_->dim_table().constraints().push_back(
          {relation, CopyDim(a), CopyDim(b)});
    }
  }

  virtual Dim CopySymbol(const DimExpr& symbol) {
    return RestoreSymbol(symbol, symbol.loop_depth);
  }

  Dim RestoreSymbol(const DimExpr& symbol, int loop_depth) {
    const bool retired =
        symbol.table->FindSymbol(symbol.name) != Dim::FromExpr(&symbol);
    return clone_->dim_table().RestoreSymbol({.name = symbol.name,
                                              .nature = symbol.nature,
                                              .loop_depth = loop_depth,
                                              .invented = symbol.invented,
                                              .retired = retired});
  }

  Dim CopyDim(Dim dim) {
    if (!dim.is_symbolic()) return dim;
    if (const auto found = dims_.find(dim); found != dims_.end()) {
      return found->second;
    }
    const Dim copy = CopyExpr(*dim.expr());
    return dims_[dim] = copy;
  }

  Dim CopyExpr(const DimExpr& expr) {
    if (expr.kind == DimExpr::Kind::kSymbol) return CopySymbol(expr);
    if (expr.kind != DimExpr::Kind::kFraction) {
      return Rebuild(expr, [&](Dim operand) { return CopyDim(operand); });
    }
    Dims operands = expr.operands;
    for (Dim& operand : operands) operand = CopyDim(operand);
    return clone_->dim_table().Intern(expr.kind, operands);
  }

  Shape CopyShape(Shape shape) {
    for (Dim& dim : shape.dims()) dim = CopyDim(dim);
    return shape;
  }

  ValueType CopyType(const ValueType& type) override {
    ValueType copy(type.dtype, CopyShape(type.shape), type.form);
    copy.length = CopyDim(type.length);
    if (type.items == nullptr) return copy;
    std::vector<Shape> items;
    for (const Shape& item : *type.items) items.push_back(CopyShape(item));
    copy.items = std::make_shared<std::vector<Shape>>(std::move(items));
    return copy;
  }

  NamedAttrs CopyGroup(NamedAttrs group) {
    for (Attribute& attr : group.attrs) attr.value = CopyAttr(attr.value);
    return group;
  }

  // Only a type holds dims, but it may lie in a group of attributes.
  AttrValue CopyAttr(const AttrValue& value) override {
    if (value.kind() == AttrKind::kValueType) {
      return AttrValue::OfValueType(CopyType(value.AsValueType()));
    }
    if (value.kind() == AttrKind::kNamedAttrs) {
      return AttrValue::OfNamedAttrs(CopyGroup(value.AsNamedAttrs()));
    }
    if (value.kind() != AttrKind::kListNamedAttrs) return value;
    std::vector<NamedAttrs> groups;
    for (const NamedAttrs& group : value.AsListNamedAttrs()) {
      groups.push_back(CopyGroup(group));
    }
    return AttrValue::OfListNamedAttrs(groups);
  }

  Value& AddValue(const Value& value, Graph& to) override {
    Value& copy = *to.AddValue(value.name());
    copy.set_foreign_fields(value.foreign_fields());
    if (value.is_pinned()) copy.Pin();
    if (value.contents() != nullptr) {
      auto contents = std::make_unique<InputContents>(*value.contents());
      contents->ForEachDim([&](Dim& dim) { dim = CopyDim(dim); });
      copy.DeclareContents(std::move(contents));
    }
    return copy;
  }

  Node& AddNode(const Node& node, absl::Span<Value* const> inputs,
                absl::Span<Value* const> outputs, Graph& to) override {
    // A registry owns the declared ops, but each graph owns its stand-ins.
    const Op* op = &node.op();
    if (!op->is_declared()) {
      const Op*& kept = stand_ins_[op];
      if (kept == nullptr) kept = &KeepOp(to, *op);
      op = kept;
    }
    Node& copy =
        *to.AddNode(*op, inputs, outputs, node.given_name(), node.location());
    copy.set_foreign_fields(std::string(node.foreign_fields()));
    nodes_[&node] = &copy;
    return copy;
  }

  void Finish(const Graph& from, Graph& to) override {
    to.set_name(from.name());
    to.set_foreign_fields(from.foreign_fields());
    to.set_source_files(
        {from.source_files().begin(), from.source_files().end()});
    to.set_lists_constants_as_inputs(from.lists_constants_as_inputs());
    for (const auto& value : from.values()) {
      CopyOf(value.get(), to)->set_type(CopyType(value->type()));
    }
    for (const auto& node : from.nodes()) CopyControlInputs(*node);
  }

  // Leaves out those that have not been copied.
  void CopyControlInputs(const Node& node) {
    for (const Node* first : node.control_inputs()) {
      const auto found = nodes_.find(first);
      if (found == nodes_.end()) continue;
      Node* copy = found->second;
      nodes_[&node]->AddControlInput(copy);
    }
  }

 private:
  std::unique_ptr<Graph> clone_;
  HashMap<Dim, Dim> dims_;
  HashMap<const Op*, const Op*> stand_ins_;
  HashMap<const Node*, Node*> nodes_;
};

// Keeps the ids.
class Cloner final : public DeepCopier {
 public:
  explicit Cloner(const Graph& original) : DeepCopier(original) {
    CopySizes(
        original.inputs(),
        [](const Value& input) { return input.declared_type(); },
        original.dim_table().constraints());
    for (const auto& function : original.functions()) CopyFunction(*function);
    CopyOpsets(original, top());
    Copy(original, top());
    SetNextIds(top(), original.value_id_limit(), original.node_id_limit());
  }

 private:
  Value& AddValue(const Value& value, Graph& to) override {
    SetNextIds(to, value.id(), 0);
    return DeepCopier::AddValue(value, to);
  }

  Node& AddNode(const Node& node, absl::Span<Value* const> inputs,
                absl::Span<Value* const> outputs, Graph& to) override {
    SetNextIds(to, 0, node.id());
    return DeepCopier::AddNode(node, inputs, outputs, to);
  }
};

// Gives new ids, so that work on a part takes time by the part's own size.
class PartCopier final : public DeepCopier {
 public:
  explicit PartCopier(const Graph& graph) : DeepCopier(graph), graph_(graph) {}

  void Run(absl::Span<const Node* const> nodes, absl::Span<Value* const> inputs,
           absl::Span<Value* const> outputs,
           absl::Span<const Condition> conditions) {
    CopySizes(
        inputs, [](const Value& input) { return &input.type(); }, conditions);
    for (const Node* node : nodes) CopyFunctionsOf(*node);
    CopyOpsets(graph_, top());
    const absl::Span<const SourceFile> files =
        OutermostOf(graph_).source_files();
    top().set_source_files({files.begin(), files.end()});
    top().metadata() = graph_.metadata();

    for (const Value* input : inputs) AddInput(*input);
    for (const Node* node : nodes) {
      CopyIfMissing(node->inputs());
      CopyIfMissing(CapturedValues(*node));
      CopyTypedNode(*node);
      CopyControlInputs(*node);
    }
    CopyIfMissing(outputs);
    for (const Value* output : outputs) top().AddOutput(CopyOf(output, top()));
  }

 private:
  void CopyFunctionsOf(const Node& caller) {
    std::vector<const Node*> unvisited = {&caller};
    const auto visit_later = [&](const Graph& graph) {
      for (const auto& node : graph.nodes()) unvisited.push_back(node.get());
    };
    while (!unvisited.empty()) {
      const Node& node = *unvisited.back();
      unvisited.pop_back();
      for (const Node::Subgraph& subgraph : node.subgraphs()) {
        visit_later(*subgraph.graph);
      }
      const Op& op = node.op();
      const Function* function = graph_.FindFunction(op.domain, op.name);
      if (function != nullptr && !top().FindFunction(op.domain, op.name)) {
        CopyFunction(*function);
        visit_later(*function->body);
      }
    }
  }

  void AddInput(const Value& input) {
    Value& copy = AddValue(input, top());
    Bind(input, &copy);
    top().MarkInput(&copy);
    copy.DeclareType(CopyType(input.type()));
    copy.metadata() = input.metadata();
    if (input.is_input() && input.is_constant()) copy.ShareConstant(input);
  }

  void CopyIfMissing(absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (value == nullptr || IsBound(*value)) continue;
      if (value->producer() != nullptr) CopyTypedNode(*value->producer());
      CopyOf(value, top());
    }
  }

  void CopyTypedNode(const Node& node) {
    CopyNode(node, top());
    for (const Value* output : node.outputs()) {
      if (output == nullptr) continue;
      CopyOf(output, top())->set_type(CopyType(output->type()));
    }
  }

  // Each run of the part may give its sizes anew, whatever loop it came from.
  Dim CopySymbol(const DimExpr& symbol) override {
    return RestoreSymbol(symbol, /*loop_depth=*/0);
  }

  Node& AddNode(const Node& node, absl::Span<Value* const> inputs,
                absl::Span<Value* const> outputs, Graph& to) override {
    // Of a node with several outputs, one may be fed while another is needed.
    std::vector<Value*> own(outputs.begin(), outputs.end());
    for (Value*& output : own) {
      if (output != nullptr && output->is_input()) output = to.AddValue("");
    }
    Node& copy = DeepCopier::AddNode(node, inputs, own, to);
    // Errors then name the node as the whole does, though its id is new.
    copy.set_name(node.name());
    return copy;
  }

  const Graph& graph_;
};

}  // namespace

std::unique_ptr<Graph> Graph::Clone() const { return Cloner(*this).Take(); }

std::unique_ptr<Graph> CopyPart(const Graph& graph,
                                absl::Span<const Node* const> nodes,
                                absl::Span<Value* const> inputs,
                                absl::Span<Value* const> outputs,
                                absl::Span<const Condition> conditions) {
  PartCopier copier(graph);
  copier.Run(nodes, inputs, outputs, conditions);
  return copier.Take();
}

}  // namespace opforge
