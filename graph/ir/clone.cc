#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir.h"
#include "graph/ir/graph_copier.h"

namespace opforge {
namespace {

class Cloner final : public GraphCopier {
 public:
  explicit Cloner(const Graph& original)
      : clone_(std::make_unique<Graph>(original.name(), original.registry())) {
    CopySymbols(original);
    // A function starts with the graph's opsets, and must get only its own.
    for (const auto& function : original.functions()) {
      Function& copy = clone_->AddFunction(function->domain, function->name);
      for (const auto& [name, value] : function->attrs) {
        copy.attrs.push_back({name, CopyAttr(value)});
      }
      CopyWithOpsets(*function->body, *copy.body);
    }
    CopyWithOpsets(original, *clone_);
    SetNextIds(*clone_, original.value_id_limit(), original.node_id_limit());
  }

  std::unique_ptr<Graph> Take() { return std::move(clone_); }

 private:
  void CopyWithOpsets(const Graph& from, Graph& to) {
    for (const auto& [domain, version] : from.opsets()) {
      to.SetOpset(domain, version);
    }
    Copy(from, to);
  }

  // Oldest first, since the age of symbols decides how sums are written and
  // which of two equal sizes gives its name to the other.
  void CopySymbols(const Graph& original) {
    std::map<int, const DimExpr*> by_age;
    const auto note = [&](const ValueType& type) {
      for (const Dim dim : type.shape.dims()) {
        ForEachSymbol(
            dim, [&](const DimExpr& symbol) { by_age[symbol.id] = &symbol; });
      }
    };
    for (const Value* input : original.inputs()) {
      if (input->declared_type() != nullptr) note(*input->declared_type());
    }
    for (const auto& [id, symbol] : by_age) CopyDim(Dim::FromExpr(symbol));
  }

  Dim CopySymbol(const DimExpr& symbol) {
    const bool retired =
        symbol.table->FindSymbol(symbol.name) != Dim::FromExpr(&symbol);
    return clone_->dim_table().RestoreSymbol({.name = symbol.name,
                                              .nature = symbol.nature,
                                              .loop_depth = symbol.loop_depth,
                                              .invented = symbol.invented,
                                              .retired = retired});
  }

  Dim CopyDim(Dim dim) {
    if (!dim.is_symbolic()) return dim;
    if (const auto found = dims_.find(dim); found != dims_.end()) {
      return found->second;
    }
    const Dim copy =
        IsKind(dim, DimExpr::Kind::kSymbol)
            ? CopySymbol(*dim.expr())
            : Rebuild(*dim.expr(), [&](Dim part) { return CopyDim(part); });
    return dims_[dim] = copy;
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
    SetNextIds(to, value.id(), 0);
    Value& copy = *to.AddValue(value.name());
    copy.set_foreign_fields(value.foreign_fields());
    if (value.is_pinned()) copy.Pin();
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
    SetNextIds(to, 0, node.id());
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
    for (const auto& node : from.nodes()) {
      for (const Node* first : node->control_inputs()) {
        const auto found = nodes_.find(first);
        if (found == nodes_.end()) continue;
        Node* copy = found->second;
        nodes_[node.get()]->AddControlInput(copy);
      }
    }
  }

  std::unique_ptr<Graph> clone_;
  HashMap<Dim, Dim> dims_;
  HashMap<const Op*, const Op*> stand_ins_;
  HashMap<const Node*, Node*> nodes_;
};

}  // namespace

std::unique_ptr<Graph> Graph::Clone() const { return Cloner(*this).Take(); }

}  // namespace opforge
