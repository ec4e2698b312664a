#include "runtime/fusion/region_plan.h"

#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "runtime/chains/chain_finder.h"
#include "runtime/fusion/region_runner.h"

namespace opforge {
namespace {

using Role = RowUse::Role;

class RegionPlanner {
 public:
  RegionPlanner(absl::Span<const RegionNode> nodes,
                absl::Span<const Value* const> results, Constants& constants)
      : nodes_(nodes), results_(results), constants_(constants) {
    for (const RegionNode& node : nodes) inside_.insert(node.planned.node);
    plan_.target_of_result.assign(results.size(), -1);
  }

  UnplacedStep Plan() {
    PlanBlocked();
    PlanUnfused();
    FindSymbols();
    UnplacedStep region;
    for (const TensorKey input : inputs_)
      region.inputs.emplace_back(input.value);
    region.outputs.assign(results_.begin(), results_.end());
    region.step.num_own_inputs = static_cast<int>(inputs_.size());
    for (const RegionNode& node : nodes_) {
      region.step.nodes.push_back(node.planned);
    }
    for (const int target : plan_.target_of_result) {
      region.step.outputs.push_back({.continued_input = target});
    }
    region.step.routine = MakeRegionRoutine(std::move(plan_));
    return region;
  }

 private:
  // The position of `key` among the inputs of a block, where it is added if
  // new.
  int InputFor(TensorKey key, Role role) {
    const auto [entry, is_new] = positions_.try_emplace(key, inputs_.size());
    if (is_new) {
      inputs_.push_back(key);
      plan_.roles.push_back(role);
    }
    return entry->second;
  }

  TensorKey KeyFor(const Node& node, const Value* value, Role role) {
    if (role == Role::kWhole) return {value, kWholeVariant};
    if (inside_.contains(value->producer())) return value;
    if (role == Role::kShape) {
      return inputs_[InputFor({value, kShapeVariant}, role)];
    }
    if (role == Role::kTarget) {
      const int input =
          InputFor({value, kFirstTargetVariant + num_targets_++}, role);
      const auto result = absl::c_find(results_, node.output());
      plan_.target_of_result[result - results_.begin()] = input;
      return inputs_[input];
    }
    const int input = InputFor(value, Role::kRows);
    if (role == Role::kTargetIndex) target_indices_.push_back(input);
    return value;
  }

  void PlanBlocked() {
    std::vector<UnplacedStep> steps;
    for (const auto& [planned, use] : nodes_) {
      UnplacedStep& step = steps.emplace_back(UnplacedStep::OfNode(planned));
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        step.inputs[i] =
            KeyFor(*planned.node, step.inputs[i].value, use.roles[i]);
      }
      if (use.cost != RowUse::Cost::kView) {
        plan_.work_per_row = plan_.work_per_row + RowBytes(*step.outputs[0]);
      }
    }
    if (!target_indices_.empty() &&
        absl::c_count(target_indices_, target_indices_[0]) == num_targets_) {
      plan_.target_index = target_indices_[0];
    }
    plan_.has_chain = FuseChains(steps, results_);
    for (const UnplacedStep& step : steps) {
      for (const Value* output : step.outputs) {
        if (output == nullptr || absl::c_linear_search(results_, output))
          continue;
        plan_.block_row_bytes.push_back(RowBytes(*output));
      }
    }
    plan_.blocked = PlaceSteps(std::move(steps), inputs_, results_, constants_);
    inputs_.insert(inputs_.end(), plan_.blocked.captures.begin(),
                   plan_.blocked.captures.end());
  }

  void PlanUnfused() {
    std::vector<TensorKey> inputs;
    HashSet<const Value*> listed;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Value* value = inputs_[i].value;
      if (constants_.Contains(*value) || !listed.insert(value).second) continue;
      inputs.emplace_back(value);
      plan_.unfused_inputs.push_back(static_cast<int>(i));
    }
    std::vector<UnplacedStep> steps;
    for (const RegionNode& node : nodes_) {
      steps.push_back(UnplacedStep::OfNode(node.planned));
    }
    plan_.unfused = PlaceSteps(std::move(steps), inputs, results_, constants_);
  }

  void FindSymbols() {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Shape& shape = inputs_[i].value->type().shape;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (!IsKind(shape[axis], DimExpr::Kind::kSymbol)) continue;
        plan_.symbols[shape[axis].expr()] = {static_cast<int>(i), axis};
      }
    }
  }

  absl::Span<const RegionNode> nodes_;
  absl::Span<const Value* const> results_;
  Constants& constants_;
  HashSet<const Node*> inside_;
  std::vector<TensorKey> inputs_;
  HashMap<TensorKey, int> positions_;
  int num_targets_ = 0;
  std::vector<int> target_indices_;
  RegionPlan plan_;
};

}  // namespace

Dim RowBytes(const Value& value) {
  const ValueType& type = value.type();
  return Product(absl::MakeConstSpan(type.shape.dims()).subspan(1)) *
         ElementBytes(type.dtype);
}

UnplacedStep PlanRegion(absl::Span<const RegionNode> nodes,
                        absl::Span<const Value* const> results,
                        Constants& constants) {
  return RegionPlanner(nodes, results, constants).Plan();
}

}  // namespace opforge
