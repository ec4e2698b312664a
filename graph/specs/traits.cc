#include "graph/specs/traits.h"

#include <algorithm>
#include <array>

#include "graph/status.h"

namespace opforge {
namespace {

struct NamedTrait {
  const char* name;
  bool Traits::*flag;
};

constexpr std::array<NamedTrait, 5> kTraits = {
    {{"pure", &Traits::pure},
     {"random", &Traits::random},
     {"elementwise", &Traits::elementwise},
     {"commutative", &Traits::commutative},
     {"legacy", &Traits::legacy}}};

}  // namespace

absl::StatusOr<Traits> Traits::Named(absl::Span<const std::string> names) {
  Traits traits;
  for (const std::string& name : names) {
    const auto* found = std::find_if(
        kTraits.begin(), kTraits.end(),
        [&](const NamedTrait& trait) { return name == trait.name; });
    if (found == kTraits.end()) {
      return Invalid("there is no trait '", name,
                     "'; the traits are: pure, random, elementwise, "
                     "commutative, legacy");
    }
    traits.*found->flag = true;
  }
  return traits;
}

std::vector<std::string> Traits::Names() const {
  std::vector<std::string> names;
  for (const auto& [name, flag] : kTraits) {
    if (this->*flag) names.emplace_back(name);
  }
  return names;
}

}  // namespace opforge
