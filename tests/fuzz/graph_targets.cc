#include <cstdint>
#include <optional>
#include <random>
#include <utility>

#include "graph/registry.h"
#include "graph/status.h"
#include "passes/pattern.h"
#include "tests/fuzz/targets.h"
#include "tests/support/random_chain.h"

namespace opforge::fuzz {

absl::Status CheckFusion(absl::string_view choices) {
  const RandomChain chain([&]() -> uint32_t {
    if (choices.empty()) return 0;
    return static_cast<uint8_t>(std::exchange(choices, choices.substr(1))[0]);
  });
  if (chain.Run(/*fuse=*/true) == chain.Run(/*fuse=*/false)) {
    return absl::OkStatus();
  }
  return Invalid("fusion changes the result");
}

absl::Status CheckPattern(absl::string_view text) {
  const Pattern pattern(text);
  if (!pattern.Check(Registry::Global()).ok()) return absl::OkStatus();
  static const auto& chain = *new RandomChain(std::mt19937(5));
  for (const auto& node : chain.graph().nodes()) {
    const std::optional<PatternMatch> match = pattern.Match(*node);
    if (match && (match->nodes.empty() || match->nodes[0] != node.get())) {
      return Invalid("a match does not start at its root");
    }
  }
  return absl::OkStatus();
}

}  // namespace opforge::fuzz
