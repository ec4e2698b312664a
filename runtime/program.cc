#include "runtime/program.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "graph/bind_types.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "runtime/frame.h"

namespace opforge {
namespace {

// The nodes that the outputs need, in order.
absl::StatusOr<std::vector<Node*>> LiveNodes(const Graph& graph) {
  OPFORGE_ASSIGN_OR_RETURN(std::vector<Node*> order, TopologicalOrder(graph));
  std::vector<bool> live(graph.node_id_limit());
  const auto need = [&](absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (value != nullptr && value->producer() != nullptr) {
        live[value->producer()->id()] = true;
      }
    }
  };
  need(graph.outputs());
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    const Node& node = **it;
    if (!live[node.id()]) continue;
    need(node.inputs());
    if (!node.subgraphs().empty()) need(CapturedValues(node));
    for (const Node* first : node.control_inputs()) live[first->id()] = true;
  }
  std::erase_if(order, [&](const Node* node) { return !live[node->id()]; });
  return order;
}

// Its kernel is null if there is none.
Step ChooseKernel(const Node& node, const KernelFilter& filter) {
  Step step{.node = &node, .kernel = nullptr};
  if (!node.op().is_declared()) return step;
  absl::InlinedVector<const ValueType*, 4> inputs;
  for (const Value* input : node.inputs()) {
    inputs.push_back(input != nullptr ? &input->type() : nullptr);
  }
  // This types the outputs that are left out. Inference has reported any fault.
  absl::InlinedVector<ValueType, 2> outputs(node.num_outputs());
  BindTypes(node, inputs, absl::MakeSpan(outputs)).IgnoreError();
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (node.output(i) != nullptr) outputs[i] = node.output(i)->type();
    if (!outputs[i].is_tensor()) return step;
    step.output_dtypes.push_back(outputs[i].dtype);
  }
  step.kernel = SelectKernel(node, inputs, outputs, filter);
  return step;
}

// "MatMul", or where other types have kernels, "Add on string" or "Cast on
// float32 giving float8_e5m2".
std::string DescribeNeed(const Node& node) {
  std::string text = node.op().QualifiedName();
  if (node.op().kernels.empty()) return text;
  std::vector<std::string> named;
  const auto add_types = [&](const char* word,
                             absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (value == nullptr) continue;
      std::string type = TypeName(value->type().form, value->type().dtype);
      if (std::find(named.begin(), named.end(), type) != named.end()) continue;
      absl::StrAppend(&text, std::exchange(word, " and "), type);
      named.push_back(std::move(type));
    }
  };
  add_types(" on ", node.inputs());
  add_types(" giving ", node.outputs());
  return text;
}

absl::Status RequireKernels(absl::Span<const Step> steps) {
  std::map<std::string, std::vector<const Node*>> needs;
  for (const Step& step : steps) {
    if (step.kernel != nullptr) continue;
    needs[DescribeNeed(*step.node)].push_back(step.node);
  }
  if (needs.empty()) return absl::OkStatus();
  std::string text = "no kernel for these ops:";
  for (const auto& [need, nodes] : needs) {
    absl::StrAppend(&text, "\n  ", need, ": node '", nodes[0]->name(), "'");
    if (nodes.size() > 1) {
      absl::StrAppend(&text, " and ", nodes.size() - 1, " more");
    }
    if (const Op& op = nodes[0]->op(); !op.is_declared()) {
      absl::StrAppend(&text, " (", op.lookup_status.message(), ")");
    }
  }
  return absl::UnimplementedError(text);
}

// Takes out the steps that depend only on constants, and gives them.
std::vector<Step> TakeConstantSteps(const Graph& graph,
                                    std::vector<Step>& steps) {
  std::vector<bool> fixed(graph.node_id_limit());
  const auto is_fixed = [&](const Value* value) {
    if (value == nullptr) return true;
    const Node* producer = value->producer();
    return producer != nullptr ? bool{fixed[producer->id()]}
                               : !value->is_input();
  };
  std::vector<Step> taken;
  for (Step& step : steps) {
    const absl::Span<Value* const> inputs = step.node->inputs();
    if (std::all_of(inputs.begin(), inputs.end(), is_fixed) &&
        step.kernel->pure && step.node->subgraphs().empty()) {
      fixed[step.node->id()] = true;
      taken.push_back(step);
    }
  }
  std::erase_if(steps,
                [&](const Step& step) { return fixed[step.node->id()]; });
  return taken;
}

// Gives each value of a program its place. A slot is used again once its value
// is dead.
class Placer {
 public:
  explicit Placer(const Graph& graph) : values_(graph.value_id_limit()) {}

  // What is neither an input nor a step's output is left for the caller to put
  // in Program::constants, in the order of constants().
  Program Place(std::vector<Step> steps, absl::Span<Value* const> inputs,
                absl::Span<Value* const> results) {
    for (const Value* input : inputs) Of(input).place.slot = num_slots_++;
    CountUses(steps, results);
    for (Step& step : steps) PlaceStep(step);
    Program program{.steps = std::move(steps), .num_slots = num_slots_};
    for (Value* result : results) program.results.push_back(Read(result));
    return program;
  }

  absl::Span<Value* const> constants() const { return constants_; }

 private:
  struct Entry {
    Operand place;
    int uses_left = 0;
    int result = -1;
    const Step* last_reader = nullptr;
  };

  Entry& Of(const Value* value) { return values_[value->id()]; }

  void CountUses(absl::Span<const Step> steps,
                 absl::Span<Value* const> results) {
    for (const Step& step : steps) {
      for (const Value* input : step.node->inputs()) {
        if (input != nullptr) ++Of(input).uses_left;
      }
    }
    for (int i = static_cast<int>(results.size()) - 1; i >= 0; --i) {
      ++Of(results[i]).uses_left;
      Of(results[i]).result = i;
    }
  }

  Operand Read(Value* value) {
    Entry& entry = Of(value);
    if (entry.place.slot < 0 && entry.place.constant < 0) {
      entry.place.constant = static_cast<int>(constants_.size());
      constants_.push_back(value);
    }
    Operand operand = entry.place;
    operand.spare = --entry.uses_left == 0 && operand.slot >= 0;
    return operand;
  }

  void PlaceStep(Step& step) {
    for (Value* input : step.node->inputs()) {
      Operand& operand = step.inputs.emplace_back();
      if (input == nullptr) continue;
      operand = Read(input);
      if (operand.spare) step.freed.push_back(operand.slot);
      // A kernel must not overwrite what it also reads through another port.
      if (std::exchange(Of(input).last_reader, &step) == &step) {
        operand.spare = false;
      }
    }
    for (const Value* output : step.node->outputs()) {
      Step::Output& placed = step.outputs.emplace_back();
      if (output == nullptr) continue;
      Entry& entry = Of(output);
      entry.place.slot = NewSlot();
      placed = {entry.place.slot, entry.result};
      if (entry.uses_left == 0) step.freed.push_back(placed.slot);
    }
    free_slots_.insert(free_slots_.end(), step.freed.begin(), step.freed.end());
  }

  int NewSlot() {
    if (free_slots_.empty()) return num_slots_++;
    const int slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  std::vector<Entry> values_;
  std::vector<Value*> constants_;
  std::vector<int> free_slots_;
  int num_slots_ = 0;
};

// The tensors of `wanted`, which are constants or outputs of `steps`.
absl::StatusOr<std::vector<Tensor>> EvaluateConstants(
    const Graph& graph, std::vector<Step> steps,
    absl::Span<Value* const> wanted, const KernelResources& resources) {
  Placer placer(graph);
  Program program = placer.Place(std::move(steps), {}, wanted);
  for (const Value* value : placer.constants()) {
    absl::StatusOr<Tensor> tensor = value->LoadConstant();
    if (!tensor.ok()) {
      return WithContext(absl::StrCat("constant '", value->name(), "'"),
                         tensor.status());
    }
    program.constants.push_back(*std::move(tensor));
  }
  Frame frame(program, resources);
  OPFORGE_RETURN_IF_ERROR(frame.Run());
  return frame.TakeResults();
}

}  // namespace

absl::StatusOr<Program> PlanProgram(const Graph& graph,
                                    const KernelFilter& filter,
                                    const KernelResources& resources) {
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> nodes, LiveNodes(graph));
  std::vector<Step> steps;
  steps.reserve(nodes.size());
  for (const Node* node : nodes) steps.push_back(ChooseKernel(*node, filter));
  OPFORGE_RETURN_IF_ERROR(RequireKernels(steps));

  std::vector<Step> constant_steps = TakeConstantSteps(graph, steps);
  Placer placer(graph);
  Program program =
      placer.Place(std::move(steps), graph.inputs(), graph.outputs());
  OPFORGE_ASSIGN_OR_RETURN(program.constants,
                           EvaluateConstants(graph, std::move(constant_steps),
                                             placer.constants(), resources));
  return program;
}

}  // namespace opforge
