#ifndef OPFORGE_GRAPH_SPECS_TRAITS_H_
#define OPFORGE_GRAPH_SPECS_TRAITS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// What a declaration promises about its op. Passes and fusion rely on these
// promises, and assume none that was not made.
struct Traits {
  friend bool operator==(const Traits&, const Traits&) = default;

  // Fails on a name that is no trait's.
  static absl::StatusOr<Traits> Named(absl::Span<const std::string> names);
  // The names of those that are set.
  std::vector<std::string> Names() const;

  // The outputs follow from the inputs and attributes, and the op has no other
  // effect. A node that has subgraphs is only as pure as they are.
  bool pure = false;
  // The outputs may differ between two runs on the same inputs.
  bool random = false;
  // Each output element depends only on the input elements at the same place,
  // once the inputs are broadcast as in NumPy.
  bool elementwise = false;
  // The op has two inputs, and swapping them changes no result, except for
  // which NaN comes out.
  bool commutative = false;
  // This version takes its arguments in another way than later ones, as an Add
  // does that lines its inputs up at an axis. Whatever knows the op by name
  // alone leaves it be: passes, value rules and row rules.
  bool legacy = false;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_SPECS_TRAITS_H_
