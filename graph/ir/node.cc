#include "graph/ir/node.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "graph/base/mistake.h"
#include "graph/ir.h"
#include "graph/ir/block_pool.h"
#include "graph/ir/value.h"
#include "graph/specs/list_names.h"

namespace opforge {
namespace {

PortRange RangeOf(const std::vector<Op::Port>& ports, int port, int total,
                  absl::Span<const int> dynamic_counts) {
  const int num_ports = static_cast<int>(ports.size());
  PortRange range;
  size_t num_dynamic = 0;
  for (int i = 0; i <= port; ++i) {
    range.begin += range.count;
    range.count = 1;
    if (ports[i].arity != Arity::kDynamic) continue;
    range.count = num_dynamic < dynamic_counts.size()
                      ? dynamic_counts[num_dynamic]
                      : std::max(0, total - (num_ports - 1));
    ++num_dynamic;
  }
  // Optional ports at the end need no placeholders.
  range.begin = std::min(range.begin, total);
  range.count = std::min(range.count, total - range.begin);
  return range;
}

const AttrValue& NoAttrValue() {
  static const auto* const none = new AttrValue;
  return *none;
}

// Returns -1 if this version of the op lacks the port.
int FindPort(const Op& op, const std::vector<Op::PortKey>& keys,
             PortName name) {
  if (const Op::PortKey* key = Op::FindKey(keys, name)) return key->port;
  if (!op.is_declared()) return -1;
  const bool is_input = &keys == &op.input_keys;
  const char* noun = is_input ? "input" : "output";
  ReportMistake(absl::StrCat(
      op.QualifiedName(), " has no ", noun, " '", name.text(), "'; its ", noun,
      "s are: ", ListNames(is_input ? op.spec->inputs : op.spec->outputs)));
  return -1;
}

template <typename T>
Tensor TensorOf(DataType dtype, absl::Span<const int64_t> dims, const T* data,
                size_t count) {
  return Tensor::Copy(dtype, dims, data, count * sizeof(T)).value_or(Tensor());
}

// Gives no tensor for a value that is missing or of a kind that no input had.
Tensor AttrAsTensor(const AttrValue& value) {
  switch (value.kind()) {
    case AttrKind::kInt: {
      const int64_t number = value.AsInt();
      return TensorOf(DT_INT64, {}, &number, 1);
    }
    case AttrKind::kFloat: {
      const float number = value.AsFloat();
      return TensorOf(DT_FLOAT, {}, &number, 1);
    }
    case AttrKind::kListInt: {
      const std::vector<int64_t>& list = value.AsListInt();
      return TensorOf(DT_INT64, {std::ssize(list)}, list.data(), list.size());
    }
    case AttrKind::kListFloat: {
      const std::vector<float>& list = value.AsListFloat();
      return TensorOf(DT_FLOAT, {std::ssize(list)}, list.data(), list.size());
    }
    default:
      return {};
  }
}

}  // namespace

struct Node::Extras {
  std::vector<int> dynamic_input_counts;
  std::vector<int> dynamic_output_counts;
  std::vector<Subgraph> subgraphs;
  std::vector<Node*> control_inputs;
  std::string foreign_fields;
  std::vector<AttrInput> attr_inputs;
};

Node::Node(Graph* graph, int id, const Op* op, std::string name,
           SourceLocation location)
    : graph_(graph),
      op_(op),
      id_(id),
      name_(std::move(name)),
      location_(location) {}

Node::~Node() = default;

// NOLINTNEXTLINE(misc-new-delete-overloads)
void Node::operator delete(void* block) { BlockPool::Free(block); }

Node::Extras& Node::extras() {
  if (extras_ == nullptr) extras_ = std::make_unique<Extras>();
  return *extras_;
}

void Node::Touch() { revision_ = graph_->Touch(); }

std::string Node::name() const {
  return name_.empty() ? absl::StrCat(op_->name, "#", id_) : name_;
}

std::string Node::Describe() const {
  return absl::StrCat("node '", name(), "' (", op_->QualifiedName(), ")");
}

void Node::Link(int index, Value* value) {
  inputs_[index] = value;
  if (value == nullptr) return;
  use_slots_[index] = static_cast<int>(value->uses_.size());
  value->uses_.push_back({this, index});
}

void Node::Unlink(int index) {
  Value* value = std::exchange(inputs_[index], nullptr);
  if (value == nullptr) return;
  const Use last = value->uses_.back();
  value->uses_[use_slots_[index]] = last;
  last.node->use_slots_[last.index] = use_slots_[index];
  value->uses_.pop_back();
}

void Node::UnlinkAll() {
  for (int i = 0; i < num_inputs(); ++i) Unlink(i);
  for (const Subgraph& subgraph : subgraphs()) {
    for (const auto& node : subgraph.graph->nodes()) node->UnlinkAll();
    for (Value* output : subgraph.graph->outputs()) --output->output_count_;
  }
}

void Node::SetInput(int index, Value* value) {
  if (index >= num_inputs()) {
    inputs_.resize(index + 1);
    use_slots_.resize(index + 1);
  }
  Unlink(index);
  Link(index, value);
  Touch();
}

void Node::SetOutput(int index, Value* value) {
  Touch();
  if (Value* before = std::exchange(outputs_[index], value)) {
    before->producer_ = nullptr;
    before->revision_ = revision_;
  }
  if (value == nullptr) return;
  value->producer_ = this;
  value->output_index_ = index;
  value->revision_ = revision_;
}

PortRange Node::InputRange(int port) const {
  return RangeOf(op_->inputs, port, num_inputs(), dynamic_input_counts());
}

PortRange Node::OutputRange(int port) const {
  return RangeOf(op_->outputs, port, num_outputs(), dynamic_output_counts());
}

PortRange Node::InputRange(PortName name) const {
  const int port = FindPort(*op_, op_->input_keys, name);
  return port < 0 ? PortRange() : InputRange(port);
}

PortRange Node::OutputRange(PortName name) const {
  const int port = FindPort(*op_, op_->output_keys, name);
  return port < 0 ? PortRange() : OutputRange(port);
}

const Tensor* Node::constant(PortName name) const {
  if (const Value* value = input(name)) {
    return value->is_input() ? nullptr : value->loaded_constant();
  }
  const AttrInput* attr = attr_input(name);
  return attr == nullptr ? nullptr : &attr->tensor;
}

const Node::AttrInput* Node::attr_input(PortName name) const {
  if (extras_ == nullptr) return nullptr;
  for (const AttrInput& attr : extras_->attr_inputs) {
    if (attr.name_hash == name.hash()) return &attr;
  }
  return nullptr;
}

// The tensors are made whenever an attribute changes, so that no run has to.
void Node::UpdateAttrInputs() {
  if (extras_ != nullptr) extras_->attr_inputs.clear();
  for (const Op* op = op_; op != nullptr; op = op->base) {
    for (const Op::Attr& attr : op->attrs) {
      if (attr.input.empty()) continue;
      Tensor tensor = AttrAsTensor(attr_or_empty(attr.name));
      if (!tensor.has_value()) continue;
      ValueType type = tensor.type();
      extras().attr_inputs.push_back(
          {PortName(attr.input).hash(), std::move(tensor), std::move(type)});
    }
  }
}

std::string Node::InputName(int index) const {
  for (size_t i = 0; i < op_->inputs.size(); ++i) {
    const Op::Port& port = op_->inputs[i];
    const PortRange range = InputRange(static_cast<int>(i));
    if (index >= range.end()) continue;
    return port.arity == Arity::kDynamic
               ? absl::StrCat(port.name, "[", index - range.begin, "]")
               : port.name;
  }
  return absl::StrCat("#", index);
}

void Node::SetDynamicCounts(std::vector<int> inputs, std::vector<int> outputs) {
  extras().dynamic_input_counts = std::move(inputs);
  extras().dynamic_output_counts = std::move(outputs);
  Touch();
}

absl::Span<const int> Node::dynamic_input_counts() const {
  return extras_ ? extras_->dynamic_input_counts : absl::Span<const int>();
}

absl::Span<const int> Node::dynamic_output_counts() const {
  return extras_ ? extras_->dynamic_output_counts : absl::Span<const int>();
}

const AttrValue* Node::FindAttr(absl::string_view name) const {
  for (const Attribute& attr : attrs_) {
    if (attr.name == name) return &attr.value;
  }
  for (const Op* op = op_; op != nullptr; op = op->base) {
    if (const Op::Attr* attr = op->FindAttr(name)) return &attr->default_value;
  }
  return nullptr;
}

const AttrValue& Node::attr(absl::string_view name) const {
  if (const AttrValue* value = FindAttr(name)) return *value;
  if (op_->is_declared() && !op_->HasAttrInAnyVersion(name)) {
    ReportMistake(
        absl::StrCat(op_->QualifiedName(), " has no attribute '", name,
                     "'; its attributes are: ", ListNames(op_->spec->attrs)));
  }
  return NoAttrValue();
}

const AttrValue& Node::attr_or_empty(absl::string_view name) const {
  const AttrValue* value = FindAttr(name);
  return value != nullptr ? *value : NoAttrValue();
}

void Node::SetAttr(absl::string_view name, AttrValue value) {
  Touch();
  ImportDims(graph_->dim_table(), value);
  const auto found =
      std::find_if(attrs_.begin(), attrs_.end(),
                   [name](const Attribute& attr) { return attr.name == name; });
  if (found == attrs_.end()) {
    // Most nodes have one attribute, and the others tend to set them all.
    if (attrs_.size() == 1) attrs_.reserve(op_->attrs.size());
    attrs_.push_back({std::string(name), std::move(value)});
  } else {
    found->value = std::move(value);
  }
  UpdateAttrInputs();
}

void Node::RemoveAttr(absl::string_view name) {
  std::erase_if(attrs_,
                [name](const Attribute& attr) { return attr.name == name; });
  UpdateAttrInputs();
  Touch();
}

absl::Span<const Node::Subgraph> Node::subgraphs() const {
  return extras_ ? extras_->subgraphs : absl::Span<const Subgraph>();
}

Graph* Node::subgraph(absl::string_view name) const {
  for (const Subgraph& subgraph : subgraphs()) {
    if (subgraph.name == name) return subgraph.graph.get();
  }
  return nullptr;
}

Graph& Node::AddSubgraph(std::string name) {
  Touch();
  std::unique_ptr<Graph> graph(new Graph(name, *graph_, this));
  extras().subgraphs.push_back({std::move(name), std::move(graph)});
  return *extras_->subgraphs.back().graph;
}

absl::Span<Node* const> Node::control_inputs() const {
  return extras_ ? extras_->control_inputs : absl::Span<Node* const>();
}

void Node::AddControlInput(Node* node) {
  extras().control_inputs.push_back(node);
  Touch();
}

void Node::DropControlInputs(absl::FunctionRef<bool(const Node*)> drop) {
  if (extras_) std::erase_if(extras_->control_inputs, drop);
}

absl::string_view Node::foreign_fields() const {
  return extras_ ? absl::string_view(extras_->foreign_fields) : "";
}

void Node::set_foreign_fields(std::string bytes) {
  if (extras_ || !bytes.empty()) extras().foreign_fields = std::move(bytes);
}

}  // namespace opforge
