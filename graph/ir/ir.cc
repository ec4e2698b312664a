#include "graph/ir.h"

#include <algorithm>
#include <array>
#include <list>

#include "absl/strings/str_cat.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/block_pool.h"
#include "graph/ir/input_contents.h"
#include "graph/ir/near_miss.h"
#include "graph/registry.h"
#include "graph/status.h"

namespace opforge {
namespace {

// Views of the names in the Op or Function that it leads to.
using QualifiedName = std::pair<absl::string_view, absl::string_view>;

uint8_t QuickHash(absl::string_view name) {
  if (name.empty()) return 0;
  return static_cast<uint8_t>(name.size() * 61 + name.front() * 29 +
                              name[name.size() / 2] * 7 + name.back());
}

}  // namespace

struct Graph::Opsets {
  std::map<std::string, int> versions;
  HashMap<QualifiedName, const Op*> found;
  // The op last found for each QuickHash of a name. A model asks for the same
  // few ops thousands of times, and this spares most of them the table above.
  std::array<const Op*, 256> recent = {};
};

struct Graph::Shared {
  // Turns "no such op" into a fault if the name is a misspelt one of ONNX's.
  absl::Status Explain(absl::Status lookup, absl::string_view domain,
                       absl::string_view name, std::optional<int> version) {
    const bool is_standard = domain == kOnnxDomain || domain == kOnnxMlDomain;
    // A newer opset may well have an op of that name.
    if (!is_standard || !absl::IsUnimplemented(lookup) ||
        version > registry->NewestVersion(domain)) {
      return lookup;
    }
    if (known_ops.empty()) known_ops = registry->ListOps();
    for (const Registry::OpName& known : known_ops) {
      if (known.domain == domain && IsNearMiss(name, known.name)) {
        return Invalid(lookup.message(), "; did you mean '", known.name, "'?");
      }
    }
    return lookup;
  }

  // These come first, so that they outlive the bodies of the functions.
  BlockPool value_blocks{sizeof(Value)};
  BlockPool node_blocks{sizeof(Node)};
  static_assert(alignof(Value) <= alignof(void*) &&
                alignof(Node) <= alignof(void*));

  const Registry* registry = nullptr;
  DimTable dim_table;
  int num_values = 0;
  int num_nodes = 0;
  int64_t revision = 0;
  std::list<Op> stand_ins;
  // Listed when the first op is not found.
  std::vector<Registry::OpName> known_ops;
  std::vector<std::unique_ptr<Function>> functions;
  HashMap<QualifiedName, const Function*> functions_by_name;
};

Graph::Graph(std::string name) : Graph(std::move(name), Registry::Global()) {}

Graph::Graph(std::string name, const Registry& registry)
    : owned_shared_(std::make_unique<Shared>()),
      shared_(owned_shared_.get()),
      opsets_(std::make_shared<Opsets>()),
      name_(std::move(name)) {
  shared_->registry = &registry;
}

Graph::Graph(std::string name, const Graph& relative, Node* parent)
    : shared_(relative.shared_),
      opsets_(parent != nullptr
                  ? relative.opsets_
                  : std::make_shared<Opsets>(Opsets{relative.opsets()})),
      name_(std::move(name)),
      parent_(parent),
      depth_(parent != nullptr ? relative.depth_ + 1 : 0) {}

Graph::~Graph() = default;

const Registry& Graph::registry() const { return *shared_->registry; }
DimTable& Graph::dim_table() const { return shared_->dim_table; }
int Graph::value_id_limit() const { return shared_->num_values; }
int Graph::node_id_limit() const { return shared_->num_nodes; }
int64_t Graph::revision() const { return shared_->revision; }

void Graph::SetNextIds(int value, int node) {
  shared_->num_values = value;
  shared_->num_nodes = node;
}

const Op& Graph::KeepOp(Op stand_in) {
  return shared_->stand_ins.emplace_back(std::move(stand_in));
}

int64_t Graph::Touch() {
  ++shared_->revision;
  for (Node* node = parent_; node != nullptr; node = node->graph_->parent_) {
    node->revision_ = shared_->revision;
  }
  return shared_->revision;
}

Function& Graph::AddFunction(std::string domain, std::string name) {
  Function& function =
      *shared_->functions.emplace_back(std::make_unique<Function>());
  function.body.reset(new Graph(name, *this, nullptr));
  function.domain = std::move(domain);
  function.name = std::move(name);
  shared_->functions_by_name[{function.domain, function.name}] = &function;
  return function;
}

const Function* Graph::FindFunction(absl::string_view domain,
                                    absl::string_view name) const {
  const auto found = shared_->functions_by_name.find({domain, name});
  return found == shared_->functions_by_name.end() ? nullptr : found->second;
}

absl::Span<const std::unique_ptr<Function>> Graph::functions() const {
  return shared_->functions;
}

void Graph::SetOpset(absl::string_view domain, int version) {
  opsets_->versions[std::string(domain)] = version;
  opsets_->found.clear();
  opsets_->recent = {};
}

const std::map<std::string, int>& Graph::opsets() const {
  return opsets_->versions;
}

const Op& Graph::FindOp(absl::string_view domain, absl::string_view name) {
  const Op*& recent = opsets_->recent[QuickHash(name)];
  if (recent != nullptr && recent->name == name && recent->domain == domain) {
    return *recent;
  }
  if (const auto found = opsets_->found.find({domain, name});
      found != opsets_->found.end()) {
    recent = found->second;
    return *recent;
  }
  std::optional<int> version;
  if (const auto set = opsets().find(std::string(domain));
      set != opsets().end()) {
    version = set->second;
  }
  absl::StatusOr<const Op*> op = registry().Find(domain, name, version);
  if (!op.ok()) {
    op = &KeepOp({.domain = std::string(domain),
                  .name = std::string(name),
                  .version = version.value_or(1),
                  .lookup_status =
                      shared_->Explain(op.status(), domain, name, version)});
  }
  opsets_->found[{(*op)->domain, (*op)->name}] = *op;
  recent = *op;
  return *recent;
}

Value* Graph::AddValue(std::string name) {
  const int id = shared_->num_values++;
  if (name.empty()) name = absl::StrCat("value#", id);
  std::unique_ptr<Value> value(::new (shared_->value_blocks.Allocate())
                                   Value(this, id, std::move(name)));
  return values_.emplace_back(std::move(value)).get();
}

Value* Graph::AddInput(std::string name, ValueType type) {
  Value* value = AddValue(std::move(name));
  MarkInput(value);
  value->DeclareType(std::move(type));
  return value;
}

Value* Graph::AddConstant(std::string name, Tensor tensor) {
  Value* value = AddValue(std::move(name));
  value->SetConstant(std::move(tensor));
  return value;
}

Value* Graph::AddConstant(std::string name, ValueType type, TensorLoader load) {
  Value* value = AddValue(std::move(name));
  value->SetConstant(std::move(type), std::move(load));
  return value;
}

void Graph::MarkInput(Value* value) {
  value->is_input_ = true;
  if (value->declared_type() != nullptr) value->type_ = *value->declared_type();
  value->Touch();
  inputs_.push_back(value);
}

void Graph::AddOutput(Value* value) {
  ++value->output_count_;
  outputs_.push_back(value);
  Touch();
}

void Graph::SetInputs(const std::vector<Value*>& inputs) {
  const std::vector<Value*> before = std::exchange(inputs_, {});
  for (Value* input : before) input->is_input_ = false;
  for (Value* input : inputs) MarkInput(input);
  for (Value* input : before) {
    if (input->is_input()) continue;
    if (input->is_constant()) input->type_ = input->constant_type();
    input->DeclareContents(nullptr);
  }
}

void Graph::SetOutputs(std::vector<Value*> outputs) {
  for (Value* output : outputs_) --output->output_count_;
  outputs_ = std::move(outputs);
  for (Value* output : outputs_) ++output->output_count_;
  Touch();
}

void Graph::RemoveInput(const Value* input) {
  std::vector<Value*> kept = inputs_;
  if (std::erase(kept, input) > 0) SetInputs(kept);
}

void Graph::RemoveOutput(const Value* output) {
  std::vector<Value*> kept = outputs_;
  if (std::erase(kept, output) > 0) SetOutputs(std::move(kept));
}

void Graph::FreezeInputDefaults() {
  std::vector<Value*> kept = inputs_;
  if (std::erase_if(kept, std::mem_fn(&Value::is_constant)) > 0) {
    SetInputs(kept);
  }
}

void Graph::RemoveUnusedValues() {
  const auto is_unused = [](const std::unique_ptr<Value>& value) {
    return value->producer() == nullptr && value->uses().empty() &&
           !value->is_input() && !value->is_output() && !value->is_pinned();
  };
  if (std::erase_if(values_, is_unused) > 0) Touch();
}

Value* Graph::FindValue(absl::string_view name) const {
  for (const auto& value : values_) {
    if (value->name() == name) return value.get();
  }
  return nullptr;
}

void Graph::ReplaceOutput(Value* from, Value* to) {
  for (Value*& output : outputs_) {
    if (output != from) continue;
    output = to;
    --from->output_count_;
    ++to->output_count_;
    Touch();
  }
  for (size_t i = 0; from->is_output() && i < nodes_.size(); ++i) {
    for (const Node::Subgraph& subgraph : nodes_[i]->subgraphs()) {
      subgraph.graph->ReplaceOutput(from, to);
    }
  }
}

void Graph::ReplaceAllUses(Value* from, Value* to) {
  if (from == to) return;
  while (!from->uses_.empty()) {
    const Use use = from->uses_.back();
    use.node->SetInput(use.index, to);
  }
  if (from->is_output()) from->graph().ReplaceOutput(from, to);
}

Node* Graph::AddNode(const Op& op, absl::Span<Value* const> inputs,
                     absl::Span<Value* const> outputs, std::string name,
                     SourceLocation location) {
  Node& node = *nodes_.emplace_back(std::unique_ptr<Node>(
      ::new (shared_->node_blocks.Allocate())
          Node(this, shared_->num_nodes++, &op, std::move(name), location)));
  node.Touch();
  for (int i = 0; i < std::ssize(inputs); ++i) {
    node.inputs_.push_back(nullptr);
    node.use_slots_.push_back(0);
    node.Link(i, inputs[i]);
  }
  for (int i = 0; i < std::ssize(outputs); ++i) {
    node.outputs_.push_back(outputs[i]);
    if (outputs[i] == nullptr) continue;
    outputs[i]->producer_ = &node;
    outputs[i]->output_index_ = i;
    outputs[i]->revision_ = node.revision_;
  }
  return &node;
}

Node* Graph::AddNode(absl::string_view domain, absl::string_view op_name,
                     absl::Span<Value* const> inputs,
                     std::vector<Attribute> attrs, int num_outputs,
                     SourceLocation location) {
  absl::InlinedVector<Value*, 2> outputs(num_outputs);
  for (Value*& output : outputs) output = AddValue("");
  Node* node = AddNode(FindOp(domain, op_name), inputs, outputs, "", location);
  for (Attribute& attr : attrs) ImportDims(dim_table(), attr.value);
  node->attrs_ = std::move(attrs);
  node->UpdateAttrInputs();
  return node;
}

void Graph::RemoveNodes(absl::Span<Node* const> nodes) {
  HashSet<const Node*> doomed;
  doomed.reserve(nodes.size());
  for (const Node* node : nodes) doomed.insert(node);
  const auto is_doomed = [&](const Node* node) {
    return doomed.contains(node);
  };
  for (const auto& node : nodes_) {
    node->DropControlInputs(is_doomed);
    if (!is_doomed(node.get())) continue;
    node->UnlinkAll();
    for (Value* output : node->outputs()) {
      if (output == nullptr || output->producer_ != node.get()) continue;
      output->producer_ = nullptr;
      output->Touch();
    }
  }
  std::erase_if(nodes_,
                [&](const auto& node) { return is_doomed(node.get()); });
  Touch();
}

void Graph::Absorb(Graph& subgraph) {
  for (Value* output : std::exchange(subgraph.outputs_, {})) {
    --output->output_count_;
  }
  for (auto& value : std::exchange(subgraph.values_, {})) {
    value->graph_ = this;
    value->Touch();
    values_.push_back(std::move(value));
  }
  for (auto& node : std::exchange(subgraph.nodes_, {})) {
    node->graph_ = this;
    node->Touch();
    SetDepthBelow(*node);
    nodes_.push_back(std::move(node));
  }
  subgraph.Touch();
}

void Graph::SetDepthBelow(const Node& node) {
  for (const Node::Subgraph& subgraph : node.subgraphs()) {
    Graph& inner = *subgraph.graph;
    inner.depth_ = depth_ + 1;
    for (const auto& each : inner.nodes_) inner.SetDepthBelow(*each);
  }
}

Node* Graph::FindNode(absl::string_view name) const {
  for (const auto& node : nodes_) {
    if (node->name() == name) return node.get();
  }
  return nullptr;
}

}  // namespace opforge
