#ifndef OPFORGE_GRAPH_DIMS_DIM_FORMULA_H_
#define OPFORGE_GRAPH_DIMS_DIM_FORMULA_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/dims/dim.h"

#pragma GCC visibility push(default)

namespace opforge {

class DimTable;
struct Formula;

// A Python expression over names, parsed once: integers, + - * // %,
// parentheses, min, max and broadcast.
class DimFormula {
 public:
  // Numbers a name. `function` is empty, or as in `prod(name)`.
  using SlotOf = absl::FunctionRef<absl::StatusOr<int>(
      absl::string_view function, absl::string_view name)>;

  // Reads as much of `text` as is an expression, and leaves the rest there.
  static absl::StatusOr<DimFormula> Consume(absl::string_view& text,
                                            SlotOf slot_of);

  Dim Evaluate(absl::FunctionRef<Dim(int slot)> value_of) const;

 private:
  // Pushes a number or a slot's value, or combines the top two.
  struct Step {
    Dim (*combine)(Dim, Dim) = nullptr;
    int slot = -1;
    int64_t number = 0;
  };

  absl::Status AddSteps(const Formula& formula, SlotOf slot_of);

  std::vector<Step> steps_;
};

// Reads what Dim::ToString writes. Every name must be in `table` already.
absl::StatusOr<Dim> ParseDim(absl::string_view text, const DimTable& table);

// Takes a name from the start of `text`, after spaces; empty if none is there.
absl::string_view ConsumeName(absl::string_view& text);
// Takes `token` from the start of `text`, after spaces, if it is there.
bool ConsumeToken(absl::string_view& text, absl::string_view token);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_DIMS_DIM_FORMULA_H_
