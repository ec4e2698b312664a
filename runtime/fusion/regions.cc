// Chooses the regions.
//
// Steps are visited from the last to the first, and each gets a level. A step
// whose readers all take its rows, and have one level, joins them in one group
// at that level. Any other step starts a group one level above its readers. So
// a path that leaves a group only goes down, and cannot come back to it.

#include "runtime/fusion/regions.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/base/hash_table.h"
#include "graph/row_rule.h"
#include "graph/status.h"
#include "runtime/fusion/region_plan.h"

namespace opforge {
namespace {

using Role = RowUse::Role;
using Cost = RowUse::Cost;

// A step is done again for at most this many regions.
constexpr size_t kMaxRepeats = 8;
// A lookup of narrower rows is quicker to store than to do again.
constexpr int64_t kMinRepeatedRowBytes = 32;

bool HasPlainElements(const Value* value) {
  return value == nullptr || (value->type().dtype != DT_STRING &&
                              ElementBits(value->type().dtype) >= 8);
}

absl::StatusOr<RowUse> RowUseOfStep(const Step& step) {
  const Node& node = step.node();
  const Kernel* kernel = step.nodes.back().kernel;
  if (kernel == nullptr) return Invalid("it cannot run");
  OPFORGE_ASSIGN_OR_RETURN(RowUse use, RowUseOf(node));
  if (!kernel->pure) return Invalid("its kernel is not pure");
  if (!node.subgraphs().empty()) return Invalid("it has a subgraph");
  if (!absl::c_all_of(node.inputs(), HasPlainElements) ||
      !absl::c_all_of(node.outputs(), HasPlainElements)) {
    return Invalid("its elements are strings, or narrower than a byte");
  }
  if (absl::c_linear_search(use.roles, Role::kTarget) &&
      !kernel->updates_in_place) {
    return Invalid("its kernel does not update in place");
  }
  return use;
}

class RegionFinder {
 public:
  RegionFinder(std::vector<UnplacedStep>& steps,
               absl::Span<const Value* const> results)
      : steps_(steps), facts_(steps.size()) {
    for (const Value* result : results) results_.insert(result);
    for (size_t i = 0; i < steps.size(); ++i) Link(static_cast<int>(i));
    for (size_t i = steps.size(); i-- > 0;) Place(static_cast<int>(i));
    for (size_t i = 0; i < steps.size(); ++i) {
      for (int& home : facts_[i].homes) {
        home = Root(home);
        groups_[home].steps.push_back(static_cast<int>(i));
      }
    }
    for (Group& group : groups_) {
      group.is_region = GainsFromFusion(group);
      if (group.is_region) ++num_regions_;
    }
  }

  std::vector<UnplacedStep> Fuse(Constants& constants) {
    for (size_t i = 0; i < steps_.size(); ++i) Explain(static_cast<int>(i));
    if (num_regions_ == 0) return std::move(steps_);
    std::vector<UnplacedStep> fused;
    std::vector<bool> emitted(steps_.size());
    int number = 0;
    for (const int index : GroupsInOrder()) {
      const Group& group = groups_[index];
      if (group.is_region) {
        fused.push_back(
            PlanRegion(NodesOf(group), ResultsOf(index), constants));
        fused.back().step.region = ++number;
        continue;
      }
      for (const int step : group.steps) {
        if (!emitted[step]) fused.push_back(steps_[step]);
        emitted[step] = true;
      }
    }
    return fused;
  }

 private:
  struct Reader {
    int step;
    // Whether it takes the value a block of rows at a time.
    bool by_rows;
  };
  struct StepFacts {
    absl::StatusOr<RowUse> use;
    absl::InlinedVector<Reader, 2> readers;
    // The groups that do this step: one, unless it is repeated.
    absl::InlinedVector<int, 1> homes;
    // Whether the step joined its readers' groups, so that nothing is stored.
    bool joined = false;
  };
  struct Group {
    int level;
    // The group that it was merged into, or else itself.
    int parent;
    std::vector<int> steps;
    bool is_region = false;
  };

  void Link(int index) {
    const UnplacedStep& step = steps_[index];
    StepFacts& facts = facts_[index];
    facts.use = RowUseOfStep(step.step);
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Value* input = step.inputs[i].value;
      if (input == nullptr) continue;
      AddReader(input->producer(),
                {index, facts.use.ok() && facts.use->roles[i] == Role::kRows});
    }
    for (const Node* first : step.step.node().control_inputs()) {
      AddReader(first, {index, false});
    }
    step_of_[&step.step.node()] = index;
  }

  void AddReader(const Node* producer, Reader reader) {
    const auto found = step_of_.find(producer);
    if (found != step_of_.end())
      facts_[found->second].readers.push_back(reader);
  }

  int Root(int group) {
    while (groups_[group].parent != group) {
      group = groups_[group].parent = groups_[groups_[group].parent].parent;
    }
    return group;
  }

  // Whether no reader of the step needs all its rows at once.
  bool IsOnlyReadByRows(int index) const {
    const StepFacts& facts = facts_[index];
    return facts.use.ok() && !facts.readers.empty() &&
           !absl::c_linear_search(facts.use->roles, Role::kTarget) &&
           absl::c_none_of(steps_[index].outputs,
                           [&](const Value* output) {
                             return results_.contains(output);
                           }) &&
           absl::c_all_of(facts.readers, [&](const Reader& reader) {
             return reader.by_rows && facts_[reader.step].use.ok();
           });
  }

  bool IsWorthRepeating(int index) const {
    const RowUse& use = *facts_[index].use;
    if (use.cost != Cost::kRepeatable) return use.cost == Cost::kView;
    const Dim bytes = RowBytes(*steps_[index].outputs[0]);
    return !absl::c_linear_search(use.roles, Role::kRows) ||
           !bytes.is_constant() || bytes.value() >= kMinRepeatedRowBytes;
  }

  void Place(int index) {
    StepFacts& facts = facts_[index];
    // The readers' groups, from the lowest level up.
    absl::InlinedVector<std::pair<int, int>, 4> readers;
    for (const Reader& reader : facts.readers) {
      for (const int home : facts_[reader.step].homes) {
        readers.emplace_back(groups_[home].level, home);
      }
    }
    absl::c_sort(readers);
    size_t num_levels = 0;
    for (size_t i = 0; i < readers.size(); ++i) {
      if (i == 0 || readers[i].first != readers[i - 1].first) ++num_levels;
    }
    facts.joined = IsOnlyReadByRows(index) &&
                   (num_levels == 1 ||
                    (num_levels <= kMaxRepeats && IsWorthRepeating(index)));
    if (!facts.joined) {
      const int group = static_cast<int>(groups_.size());
      groups_.push_back(
          {readers.empty() ? 0 : readers.back().first + 1, group});
      facts.homes = {group};
      // A view that is stored would be a copy, so it stays outside any region.
      if (facts.use.ok() && facts.use->cost == Cost::kView) {
        facts.use = Invalid("it only gives its input other dims");
      }
      return;
    }
    for (const auto& [level, home] : readers) {
      if (facts.homes.empty() || groups_[facts.homes.back()].level != level) {
        facts.homes.push_back(home);
      } else {
        groups_[Root(home)].parent = Root(facts.homes.back());
      }
    }
  }

  // Fusing gains nothing unless two steps of the group do some work.
  bool GainsFromFusion(const Group& group) const {
    return absl::c_count_if(group.steps, [&](int step) {
             return facts_[step].use.ok() &&
                    facts_[step].use->cost != Cost::kView;
           }) >= 2;
  }

  void Explain(int index) {
    const StepFacts& facts = facts_[index];
    std::string& reason = steps_[index].step.nodes.back().unfused_because;
    if (absl::c_all_of(facts.homes,
                       [&](int home) { return groups_[home].is_region; })) {
      return;
    }
    if (!facts.use.ok()) {
      reason = std::string(facts.use.status().message());
    } else if (facts.joined) {
      reason = "the nodes that share its rows only change dims";
    } else {
      reason = "its inputs are stored, and " + WhyStored(index);
    }
  }

  std::string WhyStored(int index) const {
    const StepFacts& facts = facts_[index];
    if (absl::c_linear_search(facts.use->roles, Role::kTarget)) {
      return "its output is complete only after the last row";
    }
    for (const Reader& reader : facts.readers) {
      if (reader.by_rows && facts_[reader.step].use.ok()) continue;
      return absl::StrCat(steps_[reader.step].step.node().Describe(),
                          " needs all of its output at once");
    }
    return IsOnlyReadByRows(index)
               ? "its output is read in several passes over the rows"
               : "its output is one of the graph's";
  }

  std::vector<RegionNode> NodesOf(const Group& group) const {
    std::vector<RegionNode> nodes;
    for (const int index : group.steps) {
      const Step& step = steps_[index].step;
      nodes.push_back({{&step.node(), &step.kernel()}, *facts_[index].use});
    }
    return nodes;
  }

  std::vector<const Value*> ResultsOf(int group) const {
    std::vector<const Value*> results;
    for (const int step : groups_[group].steps) {
      if (facts_[step].joined) continue;
      for (const Value* output : steps_[step].outputs) {
        if (output != nullptr) results.push_back(output);
      }
    }
    return results;
  }

  // Each group after those that it reads, and otherwise in the order of their
  // last steps.
  std::vector<int> GroupsInOrder() const {
    std::vector<int> waiting_for(groups_.size());
    const auto for_each_follower = [&](int group, const auto& visit) {
      for (const int step : groups_[group].steps) {
        if (facts_[step].joined) continue;
        for (const Reader& reader : facts_[step].readers) {
          absl::c_for_each(facts_[reader.step].homes, visit);
        }
      }
    };
    const int num_groups = static_cast<int>(groups_.size());
    for (int group = 0; group < num_groups; ++group) {
      for_each_follower(group, [&](int next) { ++waiting_for[next]; });
    }
    using Entry = std::pair<int, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
    for (int group = 0; group < num_groups; ++group) {
      if (waiting_for[group] == 0 && !groups_[group].steps.empty()) {
        ready.emplace(groups_[group].steps.back(), group);
      }
    }
    std::vector<int> order;
    while (!ready.empty()) {
      order.push_back(ready.top().second);
      ready.pop();
      for_each_follower(order.back(), [&](int next) {
        if (--waiting_for[next] == 0) {
          ready.emplace(groups_[next].steps.back(), next);
        }
      });
    }
    return order;
  }

  std::vector<UnplacedStep>& steps_;
  std::vector<StepFacts> facts_;
  HashSet<const Value*> results_;
  HashMap<const Node*, int> step_of_;
  std::vector<Group> groups_;
  int num_regions_ = 0;
};

}  // namespace

void FuseRegions(std::vector<UnplacedStep>& steps,
                 absl::Span<const Value* const> results, Constants& constants) {
  steps = RegionFinder(steps, results).Fuse(constants);
}

}  // namespace opforge
