#include "python/ir/builder.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/bind_types.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "passes/match.h"
#include "python/arrays.h"
#include "python/ir/conversions.h"
#include "python/op_graph.h"

namespace opforge::python {
namespace {

// Adds to a graph, directly or through the Rewriter of a pass.
class Builder {
 public:
  explicit Builder(const GraphRef& ref)
      : access_(ref.model, Access::To::kOwn),
        graph_(&access_.Get(ref)),
        has_dtypes_(ref.model->dtypes_revision == graph_->revision()) {}
  explicit Builder(const RewriterRef& ref)
      : access_(ref.model, Access::To::kRewrite),
        rewriter_(&access_.rewriter()),
        graph_(ref.model->visited_graph) {}

  ~Builder() {
    if (has_dtypes_) access_.model().dtypes_revision = graph_->revision();
  }

  const Access& access() const { return access_; }

  nb::object AddConstant(nb::handle array, nb::handle dtype, nb::handle name) {
    const DataType wanted =
        dtype.is_none() ? DT_UNDEFINED : Unwrap(ParseElementType(dtype));
    Tensor tensor = ReadConstant(array, wanted);
    if (wanted != DT_UNDEFINED && tensor.dtype() != wanted) {
      Raise(Invalid("the array is of ", DataTypeName(tensor.dtype()), ", not ",
                    DataTypeName(wanted)));
    }
    return access_.Wrap(graph_->AddConstant(ReadText(name), std::move(tensor)));
  }

  // Everything is read before the first edit, so that an error leaves none.
  Node& AddNode(nb::handle op_name, const nb::list& inputs,
                const nb::dict& attrs, nb::handle outputs) {
    const std::string name = ReadText(op_name);
    const Op& op = FindOp(name);
    std::vector<Attribute> attributes;
    for (const nb::handle item : attrs.items()) {
      if (item[1].is_none()) continue;
      attributes.push_back(ReadAttribute(op, item[0], item[1]));
    }
    const std::vector<std::string> names = ReadOutputs(op, outputs);
    const int count = static_cast<int>(names.size());
    const std::vector<Value*> values = AddOperands(op, inputs);
    Node& node =
        rewriter_ != nullptr
            ? rewriter_->AddNode(name, values, std::move(attributes), count, {})
            : *graph_->AddNode(op.domain, op.name, values,
                               std::move(attributes), count, {});
    for (int i = 0; i < count; ++i) {
      if (!names[i].empty()) node.output(i)->set_name(names[i]);
    }
    if (!dynamic_counts_.empty()) node.SetDynamicCounts(dynamic_counts_, {});
    // A node gets its subgraphs later.
    if (rewriter_ == nullptr && op.subgraphs.empty()) KeepIfValid(node);
    return node;
  }

 private:
  struct Operand {
    nb::object object;
    // Null past the op's last input.
    const Op::Port* port;
    Value* value = nullptr;
    Tensor tensor;
  };

  // The registry is asked first. The graph would remember that an op is
  // unknown, even once it has been declared.
  const Op& FindOp(const std::string& qualified) const {
    const auto [domain, name] = SplitOpName(qualified);
    if (graph_->FindFunction(domain, name) == nullptr) {
      const auto set = graph_->opsets().find(std::string(domain));
      std::optional<int> version;
      if (set != graph_->opsets().end()) version = set->second;
      Check(graph_->registry().Find(domain, name, version).status());
    }
    return graph_->FindOp(domain, name);
  }

  // Gives a name for each output, which is empty if it is to be generated.
  static std::vector<std::string> ReadOutputs(const Op& op, nb::handle given) {
    std::vector<std::string> names;
    int count = 0;
    if (given.is_none()) {
      for (const Op::Port& port : op.outputs) {
        count += port.arity == Arity::kSingle ? 1 : port.min_count;
      }
      names.resize(op.is_declared() && op.outputs.empty() ? 0
                                                          : std::max(count, 1));
    } else if (!nb::isinstance<nb::int_>(given)) {
      for (const nb::handle name : ItemsOf(given, "outputs")) {
        names.push_back(ReadText(name));
      }
    } else if (nb::try_cast(given, count) && count >= 0 &&
               count <= kMaxDynamicOutputs) {
      names.resize(count);
    } else {
      RaiseUsage(absl::StrCat("a node has from 0 to ", kMaxDynamicOutputs,
                              " outputs"));
    }
    return names;
  }

  // A dynamic input is one list, as it is for the functions of opforge.ops.
  std::vector<Operand> MatchPorts(const Op& op, const nb::list& inputs) {
    std::vector<Operand> operands;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Op::Port* port = i < op.inputs.size() ? &op.inputs[i] : nullptr;
      if (port == nullptr || port->arity != Arity::kDynamic) {
        operands.push_back({inputs[i], port});
        continue;
      }
      const nb::list instances = ItemsOf(inputs[i], port->name.c_str());
      dynamic_counts_.push_back(static_cast<int>(instances.size()));
      for (const nb::handle item : instances) {
        operands.push_back({nb::borrow(item), port});
      }
    }
    if (dynamic_counts_.size() == 1) dynamic_counts_.clear();
    return operands;
  }

  // An array, a list or a scalar becomes a constant.
  std::vector<Value*> AddOperands(const Op& op, const nb::list& inputs) {
    std::vector<Operand> operands = MatchPorts(op, inputs);
    for (Operand& operand : operands) {
      if (operand.object.is_none() || IsLiteral(operand.object)) continue;
      if (nb::isinstance<ValueRef>(operand.object) ||
          nb::isinstance<NodeRef>(operand.object)) {
        operand.value = &access_.ToValue(operand.object, *graph_);
      } else {
        operand.tensor = ReadConstant(operand.object);
      }
    }
    for (Operand& operand : operands) {
      if (!IsLiteral(operand.object)) continue;
      operand.tensor =
          ReadConstant(operand.object, LiteralType(operand, operands));
    }
    std::vector<Value*> values;
    for (Operand& operand : operands) {
      if (operand.tensor.has_value()) {
        operand.value = graph_->AddConstant("", std::move(operand.tensor));
        new_constants_.push_back(operand.value);
      }
      values.push_back(operand.value);
    }
    return values;
  }

  // That of an operand which must have the same type, or else a usual one.
  DataType LiteralType(const Operand& literal,
                       const std::vector<Operand>& operands) {
    if (literal.port == nullptr) return DT_UNDEFINED;
    const int variable = literal.port->variable;
    DataType widest = WiderLiteralType(DT_UNDEFINED, literal.object);
    for (const Operand& other : operands) {
      if (variable < 0 || other.port == nullptr ||
          other.port->variable != variable) {
        continue;
      }
      if (other.tensor.has_value()) return other.tensor.dtype();
      if (other.value != nullptr) {
        if (!has_dtypes_ || !other.value->type().has_dtype())
          access_.RequireTypes();
        has_dtypes_ = rewriter_ == nullptr;
        if (other.value->type().has_dtype()) return other.value->type().dtype;
        Raise(Invalid("the type of '", other.value->name(),
                      "' is not known, so give an array beside it"));
      }
      if (IsLiteral(other.object))
        widest = WiderLiteralType(widest, other.object);
    }
    return UsualLiteralType(*literal.port, widest);
  }

  void KeepIfValid(Node& node) {
    const absl::Status status =
        WithContext(node.op().QualifiedName(), VerifyStructure(node));
    if (status.ok()) return BindOutputs(node);
    RemoveFromGraph(access_, *graph_, {&node}, new_constants_);
    Raise(status);
  }

  // A fault in the types is left to inference.
  void BindOutputs(Node& node) const {
    if (!has_dtypes_ || !node.op().is_declared()) return;
    std::vector<const ValueType*> inputs;
    for (const Value* input : node.inputs()) {
      inputs.push_back(input != nullptr ? &input->type() : nullptr);
    }
    std::vector<ValueType> outputs(node.num_outputs());
    if (!BindTypes(node, inputs, absl::MakeSpan(outputs)).ok()) return;
    for (int i = 0; i < node.num_outputs(); ++i) {
      node.output(i)->set_type(std::move(outputs[i]));
    }
  }

  const Access access_;
  Rewriter* rewriter_ = nullptr;
  Graph* graph_;
  // See Model::dtypes_revision.
  bool has_dtypes_ = false;
  std::vector<int> dynamic_counts_;
  std::vector<Value*> new_constants_;
};

// The instances of a dynamic input may come from a generator that adds nodes.
nb::list ReadInputs(nb::handle inputs) {
  return ListOf(ItemsOf(inputs, "inputs"), [](nb::handle input) {
    return PyIter_Check(input.ptr()) != 0 ? nb::object(ItemsOf(input, "inputs"))
                                          : nb::borrow(input);
  });
}

template <typename Ref>
void DefineBuilder(nb::class_<Ref>& type) {
  using nb::arg;
  type.def(
          "add",
          [](const Ref& self, nb::handle op, const nb::args& inputs,
             const nb::kwargs& attrs) {
            const nb::list operands = ReadInputs(inputs);
            Builder builder(self);
            return builder.access().Wrap(
                builder.AddNode(op, operands, attrs, nb::none()).output());
          },
          R"(Adds a node, and gives its first output. Attributes go by name.

An input is a Value, an array, a list or a scalar, or None if it is left out.)")
      .def(
          "add_node",
          [](const Ref& self, nb::handle op, nb::handle inputs,
             nb::handle attrs, nb::handle outputs, nb::handle name) {
            const nb::list operands = ReadInputs(inputs);
            const nb::dict named =
                attrs.is_none() ? nb::dict() : AsDict(attrs, "attrs");
            std::string node_name = ReadText(name);
            Builder builder(self);
            Node& node = builder.AddNode(op, operands, named, outputs);
            node.set_name(std::move(node_name));
            return builder.access().Wrap(&node);
          },
          arg("op"), arg("inputs") = nb::tuple(), arg("attrs") = nb::none(),
          nb::kw_only(), arg("outputs") = nb::none(), arg("name") = "",
          "Like `add`, but gives the node. `outputs` is a count or a list of "
          "names.")
      .def(
          "add_constant",
          [](const Ref& self, nb::handle array, nb::handle dtype,
             nb::handle name) {
            return Builder(self).AddConstant(array, dtype, name);
          },
          arg("array"), arg("dtype") = nb::none(), nb::kw_only(),
          arg("name") = "",
          "Adds a copy of `array`. A list or a scalar is converted to "
          "`dtype`.");
}

}  // namespace

void BindBuilder(nb::class_<GraphRef>& type) { DefineBuilder(type); }
void BindBuilder(nb::class_<RewriterRef>& type) { DefineBuilder(type); }

void RemoveFromGraph(const Access& access, Graph& graph,
                     absl::Span<Node* const> nodes,
                     absl::Span<Value* const> constants) {
  access.ForgetAddresses();
  graph.RemoveNodes(nodes);
  // The caller may yet use the other constants, so they pass for outputs here.
  std::vector<Value*> outputs(graph.outputs().begin(), graph.outputs().end());
  for (const auto& value : graph.values()) {
    if (value->is_constant() && std::find(constants.begin(), constants.end(),
                                          value.get()) == constants.end()) {
      graph.AddOutput(value.get());
    }
  }
  graph.RemoveUnusedValues();
  graph.SetOutputs(std::move(outputs));
}

}  // namespace opforge::python
