#ifndef OPFORGE_TESTING_OPCHECK_EXAMPLE_H_
#define OPFORGE_TESTING_OPCHECK_EXAMPLE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/specs/op.h"
#include "testing/opcheck/op_case.h"

namespace opforge::opcheck {

// An EXAMPLE clause, with element types chosen for its literals.
struct Example {
  OpCase given;
  // The values of each output port. A port that the example does not mention
  // has none.
  std::vector<std::vector<Operand>> expected;
};

absl::StatusOr<Example> ParseExample(const Op& op, absl::string_view text);

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_EXAMPLE_H_
