#include "parser/tensorflow/import.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "graph/registry.h"
#include "parser/tensorflow/wiring.h"
#include "parser/tensorflow_hook.h"

namespace opforge::tensorflow_format {
namespace {

// The first in which Mod floors floats too.
constexpr int kHelperOpset = 28;

// What all the scopes of one import share.
struct GraphDefImport {
  const pb::GraphDef& proto;
  const LoadOptions& options;
  HashMap<absl::string_view, const pb::FunctionDef*> functions;
  // Calls within calls could otherwise make a small file grow without bound.
  int64_t budget = 500'000;
};

// What a node of the file became.
struct ImportedNode {
  std::vector<Value*> outputs;
  // Where each port's outputs begin. A lone port need not be listed.
  std::map<absl::string_view, int> ports;
  // What a control edge from it waits for.
  Node* last = nullptr;
};

// Reads the nodes of the graph, or those of one call of a function.
class Scope {
 public:
  Scope(GraphDefImport& import, Graph& graph, std::string prefix, int depth)
      : import_(import),
        graph_(graph),
        prefix_(std::move(prefix)),
        depth_(depth) {}

  absl::Status ReadGraph() {
    OPFORGE_RETURN_IF_ERROR(ReadNodes(import_.proto.node(), nullptr));
    MarkOutputs();
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Value*>> ReadCall(
      const pb::FunctionDef& function, absl::Span<Value* const> arguments);

 private:
  class NodeReader;

  absl::Status ReadNodes(const NodeDefs& nodes,
                         const pb::FunctionDef* function);
  absl::Status Spend(int64_t amount);
  absl::Status Follow(absl::Span<const Edge> edges, std::vector<Value*>& values,
                      std::vector<Node*>& controls) const;
  void MarkOutputs();

  GraphDefImport& import_;
  Graph& graph_;
  std::string prefix_;
  int depth_;
  absl::Span<Value* const> arguments_;
  Wiring wiring_;
  std::vector<ImportedNode> imported_;
};

class Scope::NodeReader : public TensorFlowNode {
 public:
  NodeReader(Scope& scope, const pb::NodeDef& def, int position)
      : scope_(scope),
        def_(def),
        position_(position),
        name_(scope.prefix_ + def.name()),
        first_node_(graph().nodes().size()),
        first_node_id_(graph().node_id_limit()),
        first_value_(graph().value_id_limit()) {}

  absl::Status Read() {
    if (def_.attr_size() > static_cast<int>(kMaxAttributes)) {
      return absl::ResourceExhaustedError(
          absl::StrCat("it has more than ", kMaxAttributes, " attributes"));
    }
    OPFORGE_RETURN_IF_ERROR(
        scope_.Follow(scope_.wiring_.inputs(position_), inputs_, controls_));
    Translate();
    OPFORGE_RETURN_IF_ERROR(status());
    InheritControlsOfConstants();
    NameOutputs();
    FinishNodes();
    OPFORGE_RETURN_IF_ERROR(status());
    // Each call copies names and constants.
    const size_t bytes = def_.ByteSizeLong() + name_.size() * outputs().size();
    return scope_.Spend(static_cast<int64_t>(1 + outputs().size() +
                                             inputs_.size() + bytes / 1024));
  }

  // In place of a node that Read() found unsupported.
  absl::Status ReadAsUnknown(absl::string_view reason) {
    if (auto* warnings = scope_.import_.options.warnings) {
      warnings->push_back({.severity = Diagnostic::Severity::kWarning,
                           .node = name_,
                           .op = def_.op(),
                           .message = std::string(reason)});
    }
    unsupported_ = true;
    return Read();
  }

  absl::string_view op() const override { return def_.op(); }
  const std::string& name() const override { return name_; }
  Graph& graph() const override { return scope_.graph_; }
  int producer_version() const override {
    return scope_.import_.proto.versions().producer();
  }
  absl::Span<Value* const> inputs() const override { return inputs_; }

  AttrValue attr(absl::string_view name) override {
    const pb::Attr* stored = FindAttr(name);
    if (stored == nullptr) return {};
    const absl::StatusOr<AttrValue> value = ReadAttr(*stored);
    if (value.ok()) return *value;
    Fail(WithContext(absl::StrCat("attribute '", name, "'"), value.status()));
    return {};
  }

  Node* AddCounterpart(absl::string_view domain, absl::string_view op_name,
                       int num_outputs) override {
    const Op& counterpart = graph().FindOp(domain, op_name);
    std::vector<Attribute> attrs;
    for (const Op::Attr& declared : counterpart.attrs) {
      AttrValue value = attr(declared.name);
      if (value.has_value()) attrs.push_back({declared.name, std::move(value)});
    }
    if (!counterpart.is_declared()) attrs = PlainAttrs();
    Node* node = graph().AddNode(domain, op_name, inputs_, std::move(attrs),
                                 num_outputs, {});
    for (int i = 0; i < std::ssize(counterpart.outputs); ++i) {
      result().ports[counterpart.outputs[i].name] = node->OutputRange(i).begin;
    }
    return node;
  }

  Value* ConstantOfAttr(absl::string_view name) override {
    const pb::Attr* stored = FindAttr(name);
    const absl::StatusOr<Value*> value =
        stored != nullptr && stored->has_tensor()
            ? ReadConstant(stored->tensor(), graph())
            : Invalid("it needs attribute '", name, "', as a tensor");
    return value.ok() ? *value : AddConstant(value.status());
  }

  std::vector<Value*> Call(absl::string_view function,
                           absl::Span<Value* const> arguments, Graph& target,
                           absl::string_view scope) override {
    const auto found = scope_.import_.functions.find(function);
    if (found == scope_.import_.functions.end()) {
      Fail(Invalid("the graph's library has no function '", function, "'"));
      return {};
    }
    absl::StatusOr<std::vector<Value*>> results =
        Scope(scope_.import_, target, absl::StrCat(name_, "/", scope),
              scope_.depth_ + 1)
            .ReadCall(*found->second, arguments);
    Fail(results.status());
    return std::move(results).value_or(std::vector<Value*>());
  }

 private:
  ImportedNode& result() { return scope_.imported_[position_]; }

  const pb::Attr* FindAttr(absl::string_view name) const {
    // As in any map, the last entry of a key counts.
    for (int i = def_.attr_size() - 1; i >= 0; --i) {
      if (def_.attr(i).key() == name) return &def_.attr(i).value();
    }
    return nullptr;
  }

  // What an unknown op keeps.
  std::vector<Attribute> PlainAttrs() const {
    std::vector<Attribute> attrs;
    for (const pb::AttrEntry& entry : def_.attr()) {
      if (absl::StartsWith(entry.key(), "_") || entry.value().has_tensor() ||
          FindAttr(entry.key()) != &entry.value()) {
        continue;
      }
      const AttrValue value = ReadAttr(entry.value()).value_or(AttrValue());
      if (value.has_value()) attrs.push_back({entry.key(), value});
    }
    return attrs;
  }

  void Translate() {
    if (unsupported_) return AddAsItIs();
    if (scope_.import_.functions.contains(op())) {
      return SetOutputs(Call(op(), inputs_, graph(), ""));
    }
    const TensorFlowImportHook hook = FindTensorFlowImportHook(def_.op());
    if (!hook.import) return AddAsItIs();
    if (hook.num_inputs >= 0 && hook.num_inputs != std::ssize(inputs_)) {
      return Fail(Invalid("it has ", inputs_.size(),
                          " input(s), but the op takes ", hook.num_inputs));
    }
    hook.import(*this);
  }

  // A hook may read a constant input's elements and leave the input unused. The
  // node must still wait for what that input waited for.
  void InheritControlsOfConstants() {
    const bool passes_inputs_on = outputs() == inputs_;
    if (passes_inputs_on) return;
    for (const Value* input : inputs_) {
      if (IsReadHere(*input)) continue;
      const Value& source = WithoutIdentities(*input);
      if (FixedInts(source) == nullptr) continue;
      for (; input != &source; input = input->producer()->input(0)) {
        const auto controls = input->producer()->control_inputs();
        controls_.insert(controls_.end(), controls.begin(), controls.end());
      }
    }
  }

  // The import only adds uses, so the last one is the newest.
  bool IsReadHere(const Value& value) const {
    return !value.uses().empty() &&
           value.uses().back().node->id() >= first_node_id_;
  }

  // The file does not say how many outputs a node has, so its uses must.
  void AddAsItIs() {
    const Op& as_it_is = graph().FindOp(kTensorFlowDomain, op());
    std::map<absl::string_view, int> counts;
    for (const Edge& use : scope_.wiring_.uses(position_)) {
      if (use.is_control) continue;
      counts[use.port] = std::max(counts[use.port], use.index + 1);
    }
    int total = 0;
    for (const auto& [port, count] : counts) {
      result().ports[port] = std::exchange(total, total + count);
      if (total > kMaxOutputs) return Fail(Invalid("it has too many outputs"));
    }
    const int least =
        as_it_is.is_declared() ? static_cast<int>(as_it_is.outputs.size()) : 1;
    SetOutputs(AddCounterpart(kTensorFlowDomain, op(), std::max(total, least))
                   ->outputs());
  }

  void NameOutputs() {
    result().outputs = outputs();
    int index = 0;
    int newest = first_value_ - 1;
    for (Value*& output : result().outputs) {
      // Each output needs a value of its own, and a control edge needs a node.
      if (output->id() <= newest ||
          (output->is_constant() && !controls_.empty())) {
        output = Onnx("Identity", {output});
      } else {
        newest = output->id();
      }
      output->set_name(index == 0 ? name_ : absl::StrCat(name_, ":", index));
      ++index;
    }
  }

  void FinishNodes() {
    if (graph().nodes().size() == first_node_ && !controls_.empty()) {
      graph().AddNode(kTensorFlowDomain, "NoOp", {}, {}, 0, {});
    }
    const auto added = graph().nodes().subspan(first_node_);
    for (size_t i = 0; i < added.size(); ++i) {
      Node& node = *added[i];
      for (Node* control : controls_) node.AddControlInput(control);
      Fail(scope_.Spend(std::ssize(controls_)));
      if (!status().ok()) return;
      if (!node.given_name().empty()) continue;
      // No name in TensorFlow has a '#'.
      node.set_name(i + 1 == added.size() ? name_
                                          : absl::StrCat(name_, "#", i));
      for (Value* output : node.outputs()) {
        if (absl::StartsWith(output->name(), "value#")) {
          output->set_name(
              absl::StrCat(name_, "#", output->id() - first_value_));
        }
      }
    }
    if (!added.empty()) result().last = added.back().get();
  }

  Scope& scope_;
  const pb::NodeDef& def_;
  int position_;
  std::string name_;
  size_t first_node_;
  int first_node_id_;
  int first_value_;
  bool unsupported_ = false;
  std::vector<Value*> inputs_;
  std::vector<Node*> controls_;
};

absl::Status Scope::Spend(int64_t amount) {
  import_.budget -= amount;
  if (import_.budget >= 0) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "the graph grows too large once its calls are expanded");
}

absl::Status Scope::Follow(absl::Span<const Edge> edges,
                           std::vector<Value*>& values,
                           std::vector<Node*>& controls) const {
  for (const Edge& edge : edges) {
    if (edge.is_argument()) {
      if (!edge.is_control) values.push_back(arguments_[edge.index]);
      continue;
    }
    const ImportedNode& source = imported_[edge.node];
    if (edge.is_control) {
      if (source.last != nullptr) controls.push_back(source.last);
      continue;
    }
    const auto port = source.ports.find(edge.port);
    const size_t index =
        edge.index + (port != source.ports.end() ? port->second : 0);
    if (index >= source.outputs.size()) {
      return Invalid("it reads output ", index, " of a node that has ",
                     source.outputs.size());
    }
    values.push_back(source.outputs[index]);
  }
  return absl::OkStatus();
}

absl::Status Scope::ReadNodes(const NodeDefs& nodes,
                              const pb::FunctionDef* function) {
  OPFORGE_RETURN_IF_ERROR(Spend(1 + nodes.size()));
  OPFORGE_ASSIGN_OR_RETURN(wiring_, Wiring::Of(nodes, function));
  imported_.resize(nodes.size());
  for (const int position : wiring_.order()) {
    const pb::NodeDef& def = nodes[position];

    absl::Status status = NodeReader(*this, def, position).Read();
    if (absl::IsUnimplemented(status)) {
      status = NodeReader(*this, def, position).ReadAsUnknown(status.message());
    }
    if (!status.ok()) {
      return WithContext(
          absl::StrCat("node '", def.name(), "' (", def.op(), ")"), status);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Value*>> Scope::ReadCall(
    const pb::FunctionDef& function, absl::Span<Value* const> arguments) {
  const pb::Signature& signature = function.signature();
  if (depth_ >= kMaxNesting) {
    return Invalid("function '", signature.name(),
                   "' calls itself, or calls nest ", kMaxNesting, " deep");
  }
  if (signature.input_arg_size() != std::ssize(arguments)) {
    return Invalid("function '", signature.name(), "' takes ",
                   signature.input_arg_size(), " argument(s), but gets ",
                   arguments.size());
  }
  arguments_ = arguments;
  OPFORGE_RETURN_IF_ERROR(ReadNodes(function.node_def(), &function));
  std::vector<Value*> results;
  std::vector<Node*> effects;
  OPFORGE_RETURN_IF_ERROR(Follow(wiring_.results(), results, effects));
  // The results wait for the call's effects, and the last node for all of it.
  const auto add_join = [&](absl::Span<Node* const> before) {
    Node* join = graph_.AddNode(kTensorFlowDomain, "NoOp", {}, {}, 0, {});
    for (Node* node : before) join->AddControlInput(node);
    return join;
  };
  std::vector<Node*> ends;
  if (!effects.empty()) ends.push_back(add_join(effects));
  for (Value*& result : results) {
    Node* copy = graph_.AddNode(kOnnxDomain, "Identity", {result}, {}, 1, {});
    if (!effects.empty()) copy->AddControlInput(ends.front());
    ends.push_back(copy);
    result = copy->output();
  }
  if (results.size() > 1) add_join(ends);
  return results;
}

// Which result it is, of a node named as tf.function names them; else -1.
int TracedResultNumber(const pb::NodeDef& def) {
  absl::string_view name = def.name();
  if (def.op() != "Identity") return -1;
  if (name == "Identity") return 0;
  int number = 0;
  return absl::ConsumePrefix(&name, "Identity_") &&
                 absl::SimpleAtoi(name, &number)
             ? number
             : -1;
}

// For each node, whether it is read on the way to a node named as a result.
std::vector<bool> ReadForResults(const NodeDefs& nodes, const Wiring& wiring) {
  std::vector<bool> needed(nodes.size());
  std::vector<bool> read(nodes.size());
  for (auto it = wiring.order().rbegin(); it != wiring.order().rend(); ++it) {
    if (!needed[*it] && TracedResultNumber(nodes[*it]) < 0) continue;
    for (const Edge& edge : wiring.inputs(*it)) {
      needed[edge.node] = true;
      if (!edge.is_control) read[edge.node] = true;
    }
  }
  return read;
}

// A GraphDef lists no outputs. Nothing reads the first of tf.function's
// results, but it may leave nodes behind that read a later one, such as the
// Size of a ragged result's splits.
void Scope::MarkOutputs() {
  const NodeDefs& nodes = import_.proto.node();
  const std::vector<bool> read_for_results = ReadForResults(nodes, wiring_);
  std::multimap<int, Value*> traced;
  std::vector<Value*> unread;
  int64_t first_result = std::numeric_limits<int64_t>::max();
  for (int i = 0; i < nodes.size(); ++i) {
    if (read_for_results[i]) continue;
    const std::vector<Edge>& uses = wiring_.uses(i);
    const int number = TracedResultNumber(nodes[i]);
    if (number >= 0 && number < first_result &&
        std::all_of(uses.begin(), uses.end(),
                    [](const Edge& use) { return use.is_control; })) {
      first_result = number;
    }
    for (Value* output : imported_[i].outputs) {
      if (number >= 0) traced.emplace(number, output);
      if (uses.empty() && !output->is_input()) unread.push_back(output);
    }
  }
  for (const auto& [number, output] : traced) {
    if (number >= first_result) graph_.AddOutput(output);
  }
  if (!graph_.outputs().empty()) return;
  for (Value* output : unread) graph_.AddOutput(output);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Graph>> ImportGraphDef(
    const pb::GraphDef& proto, const LoadOptions& options) {
  GraphDefImport import{proto, options};
  for (const pb::FunctionDef& function : proto.library().function()) {
    import.functions[function.signature().name()] = &function;
  }
  import.budget += static_cast<int64_t>(proto.ByteSizeLong());
  auto graph = std::make_unique<Graph>("graph", options.registry != nullptr
                                                    ? *options.registry
                                                    : Registry::Global());
  graph->SetOpset(kOnnxDomain, kHelperOpset);
  OPFORGE_RETURN_IF_ERROR(Scope(import, *graph, "", 0).ReadGraph());
  graph->RemoveUnusedValues();
  return graph;
}

}  // namespace opforge::tensorflow_format
