#include "runtime/chains/chain_finder.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/base/hash_table.h"
#include "passes/match.h"
#include "runtime/chains/chain_writer.h"
#include "runtime/chains/machine_code.h"

namespace opforge {
namespace {

// A chain takes no more steps once it has this many, or this many vectors.
constexpr size_t kMaxChainLinks = 96;
constexpr int kMaxChainVectors = 1024;
// A kernel fills its vectors from several rows, and a chain cannot. So on
// narrower rows, a chain gains only where it looks up or scatters.
constexpr int kLeastPlainWidth = 16;

// Doing such a step again costs less than storing its output.
bool IsRepeatable(const ChainLink& link) {
  return link.kind == ChainLink::Kind::kMove ||
         link.kind == ChainLink::Kind::kLookup;
}

int WidthOf(const ChainLink& link, const RowLayout& layout) {
  return std::max(layout.Width(link.step->inputs[0]),
                  layout.Width(link.step->outputs[0]));
}

int CountWork(absl::Span<const ChainLink> links) {
  return static_cast<int>(absl::c_count_if(links, [](const ChainLink& link) {
    return !OnlyChangesDims(&link.step->step.node());
  }));
}

class ChainFinder {
 public:
  ChainFinder(absl::Span<const UnplacedStep> steps,
              absl::Span<const Value* const> results) {
    for (const UnplacedStep& step : steps) {
      for (const TensorKey input : step.inputs) ++reads_[input];
      for (const Value* output : step.outputs) {
        if (output != nullptr) producers_[output] = &step;
      }
    }
    for (const Value* result : results) ++reads_[result];
  }

  // The longest chain that ends at `root`, if that is quicker than its steps.
  std::optional<UnplacedStep> ChainEndingAt(const UnplacedStep& root) {
    if (root.outputs.size() != 1 || root.outputs[0] == nullptr ||
        TypeOf(root.outputs[0]) != DT_FLOAT || in_vain_.contains(&root)) {
      return std::nullopt;
    }
    const Shape& shape = ShapeOf(root.outputs[0]);
    std::vector<const UnplacedStep*> tried;
    std::vector<ChainLink> best;
    int best_leading = 0;
    for (int leading = 1; leading <= shape.rank(); ++leading) {
      const RowLayout layout(shape, leading);
      std::vector<ChainLink> links = LinksEndingAt(root, layout);
      bool gains = false;
      for (const ChainLink& link : links) {
        tried.push_back(link.step);
        gains |= WidthOf(link, layout) >= kLeastPlainWidth ||
                 (link.has_table() && leading == 1);
      }
      if (gains && CountWork(links) > std::max(CountWork(best), 1)) {
        best = std::move(links);
        best_leading = leading;
      }
    }
    std::optional<UnplacedStep> chain;
    if (!best.empty()) {
      chain =
          WriteChain(best, RowLayout(shape, best_leading),
                     [&](TensorKey key) { return !producers_.contains(key); });
    }
    if (!chain) {
      for (const UnplacedStep* step : tried) in_vain_.insert(step);
    }
    return chain;
  }

 private:
  // They are listed from the last step back, so a step is considered after all
  // its readers.
  std::vector<ChainLink> LinksEndingAt(const UnplacedStep& root,
                                       const RowLayout& layout) const {
    std::vector<ChainLink> links;
    // The reads by steps that the chain makes needless.
    HashMap<TensorKey, int> inner_reads;
    const auto is_inner = [&](const Value* output) {
      const auto found = reads_.find(output);
      return output == nullptr || found == reads_.end() ||
             found->second == inner_reads[output];
    };
    std::set<const UnplacedStep*> waiting = {&root};
    int vectors = 0;
    while (!waiting.empty() && links.size() < kMaxChainLinks &&
           vectors < kMaxChainVectors) {
      const UnplacedStep& step = *waiting.extract(--waiting.end()).value();
      std::optional<ChainLink> link = ChainLink::Of(step, layout);
      const bool is_needless =
          &step == &root || absl::c_all_of(step.outputs, is_inner);
      if (!link || !(is_needless || IsRepeatable(*link))) continue;
      vectors += WidthOf(*link, layout) / most_lanes_;
      links.push_back(*std::move(link));
      for (const TensorKey input : step.inputs) {
        const auto producer = producers_.find(input);
        if (producer == producers_.end()) continue;
        waiting.insert(producer->second);
        if (is_needless) ++inner_reads[input];
      }
    }
    return links;
  }

  HashMap<TensorKey, const UnplacedStep*> producers_;
  HashMap<TensorKey, int> reads_;
  // Steps that were part of a chain that was not made. Not trying each of them
  // as the end of a shorter one keeps the search linear.
  HashSet<const UnplacedStep*> in_vain_;
  int most_lanes_ = MostChainLanes();
};

}  // namespace

bool FuseChains(std::vector<UnplacedStep>& steps,
                absl::Span<const Value* const> results) {
  if (MostChainLanes() == 0) return false;
  ChainFinder finder(steps, results);
  // From the last step back, keeps those that something still needs.
  HashSet<TensorKey> needed;
  for (const Value* result : results) needed.insert(result);
  std::vector<UnplacedStep> kept;
  bool found = false;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (absl::c_none_of(step->outputs, [&](const Value* output) {
          return output != nullptr && needed.contains(output);
        })) {
      continue;
    }
    std::optional<UnplacedStep> chain = finder.ChainEndingAt(*step);
    found |= chain.has_value();
    kept.push_back(std::move(chain).value_or(*step));
    for (const TensorKey input : kept.back().inputs) needed.insert(input);
  }
  steps.assign(kept.rbegin(), kept.rend());
  return found;
}

}  // namespace opforge
