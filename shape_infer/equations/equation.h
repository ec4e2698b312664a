#ifndef OPFORGE_SHAPE_INFER_EQUATIONS_EQUATION_H_
#define OPFORGE_SHAPE_INFER_EQUATIONS_EQUATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim_formula.h"
#include "graph/infer_context.h"
#include "graph/specs/op.h"

namespace opforge {

// A parsed SHAPE clause; docs/shape-equations.md has the notation.
struct Equation {
  // What a formula's slot stands for.
  struct Name {
    enum class Kind : uint8_t { kDim, kAttr, kLength, kProduct };

    std::string text;
    Kind kind = Kind::kDim;
    // Of kLength and kProduct.
    int run = -1;
  };

  struct Run {
    std::string text;
    std::optional<DimFormula> count;
    bool is_attr = false;
    // Whether an input has it as *s, so that ~s must broadcast to it.
    bool is_exact = false;
  };

  struct Item {
    enum class Kind : uint8_t {
      kAny,
      kName,
      kFormula,
      kSummed,
      kDataDependent,
      kRun,
      kBroadcast,
    };

    bool is_run() const { return kind >= Kind::kRun; }

    Kind kind = Kind::kAny;
    // Into `names`, or into `runs`.
    int slot = -1;
    // A kFormula, or the limit of a kDataDependent.
    std::optional<DimFormula> formula;
    // Whether the run's count is written here.
    bool has_count = false;
    // It is present only where the attribute `flag` is `flag_value`.
    std::string flag;
    bool flag_value = true;
    std::string text;
    // The reason to give where it does not match.
    std::string rule;
  };

  struct Pattern {
    int port = 0;
    bool of_elements = false;
    std::vector<Item> items;
    std::string text;
    // Of an output: an input port that has the very same items, or -1.
    int same_as = -1;
  };

  struct Constraint {
    Condition (*relate)(Dim, Dim) = nullptr;
    DimFormula left;
    DimFormula right;
    std::string rule;
  };

  std::vector<Name> names;
  std::vector<Run> runs;
  // Those whose counts need another's dims come last.
  std::vector<Pattern> inputs;
  std::vector<Pattern> outputs;
  std::vector<Constraint> constraints;
};

// Parses `op.equation` against the op's ports and attributes.
absl::StatusOr<Equation> ParseEquation(const Op& op);

absl::Status ApplyEquation(const Equation& equation, InferContext& context);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_EQUATIONS_EQUATION_H_
