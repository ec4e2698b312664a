#ifndef OPFORGE_SHAPE_INFER_EQUATIONS_EQUATION_H_
#define OPFORGE_SHAPE_INFER_EQUATIONS_EQUATION_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/dims/formula.h"
#include "graph/dims/formula_evaluator.h"
#include "graph/infer_context.h"
#include "graph/specs/op.h"

namespace opforge {

// A parsed SHAPE clause; docs/shape-equations.md has the notation. A name's
// slot is its index in `names`.
struct Equation {
  struct Port {
    PortRange InputsOf(const Node& node) const {
      return is_fixed ? Among(node.num_inputs()) : node.InputRange(index);
    }
    PortRange OutputsOf(const Node& node) const {
      return is_fixed ? Among(node.num_outputs()) : node.OutputRange(index);
    }
    PortRange Among(int total) const {
      return index >= 0 && index < total ? PortRange{index, 1} : PortRange();
    }

    // It is -1 where this version of the op lacks the port.
    int index = -1;
    // Whether no dynamic port can move it, so that `index` is its position.
    bool is_fixed = true;
  };

  struct Name {
    // A local name is one that the equation itself gives a value to.
    enum class Kind : uint8_t { kLocal, kAttr, kInput, kOutput };

    absl::string_view text;
    Kind kind = Kind::kLocal;
    // A dim and a group may have the same text, and are then two names.
    bool is_group = false;
    // Whether an item of an input gives it a value.
    bool is_matched = false;
    // Whether only the length of a group does, as `r` in *size(r).
    bool only_counts = false;
    // Whether it has a value of its own, to which a ~group must broadcast.
    bool is_exact = false;
    Port port;
    // What an attribute is where the node does not set it.
    AttrValue default_value;
    // The length of a group, if the equation states it.
    const Formula* count = nullptr;
  };

  // One entry between the brackets of an input's pattern.
  struct Item {
    enum class Kind : uint8_t {
      kAny,
      kName,
      kFormula,
      kSummed,
      kGroup,
      kBroadcast,
      kBroadcastTo,
    };

    bool is_group() const { return kind >= Kind::kGroup; }

    Kind kind = Kind::kAny;
    int slot = -1;
    const Formula* formula = nullptr;
    // Whether the group's count is written here.
    bool has_count = false;
    const Formula* guard = nullptr;
    // The local names that a kFormula or a kBroadcastTo has to wait for, and
    // those among them that it can find by dividing.
    std::vector<int> needs;
    std::vector<int> factors;
    // The words for a size that does not match it.
    std::string rule;
  };

  struct Alternative {
    std::vector<Item> items;
    const Formula* guard = nullptr;
    // Whether `|` follows, so that the next is tried if the rank does not fit.
    bool gives_way = false;
  };

  struct Pattern {
    // The slot of the input or the attribute.
    int source = -1;
    bool of_elements = false;
    std::vector<Alternative> alternatives;
    const Formula* default_value = nullptr;
    absl::string_view reason;
  };

  struct Output {
    Port port;
    const Formula* shape = nullptr;
    // An input port whose pattern has the very same items, or -1.
    int same_as = -1;
  };

  // What follows `where`: a condition, or a definition of the name `target`.
  struct Clause {
    int target = -1;
    const Formula* formula = nullptr;
    const Formula* guard = nullptr;
    bool is_assumption = false;
    absl::string_view reason;
    // The reason, or else words made from the formula.
    std::string rule;
  };

  // All the views and pointers above point into these two.
  std::unique_ptr<const std::string> text;
  std::deque<Formula> formulas;

  std::vector<Name> names;
  // What each name stands for before a node is matched.
  std::vector<FormulaEvaluator::Binding> start;
  // The slots of the groups that have a count.
  std::vector<int> counted;
  // The clauses that need no pattern, and so are applied before the patterns.
  std::vector<Clause> early_clauses;
  // Those whose counts need another's dims come last.
  std::vector<Pattern> inputs;
  std::vector<Clause> clauses;
  std::vector<Output> outputs;
  // Only ParseFlops sets it. It points into the op's FLOPS clause.
  const Formula* flops = nullptr;
};

// Parses `op.equation` against the op's ports and attributes.
absl::StatusOr<Equation> ParseEquation(const Op& op);

// The same, with `op.flops`. The op need not have an equation.
absl::StatusOr<Equation> ParseFlops(const Op& op);

// Fills in the `rule` of every item and clause. ParseEquation ends with it.
void WordRules(Equation& equation);

absl::Status ApplyEquation(const Equation& equation, InferContext& context);

// Matches the inputs, and works out `equation.flops`. The outputs in `context`
// have their inferred shapes.
Dim CountFlops(const Equation& equation, InferContext& context);

// Gives the equation that found `fault` as a note, if an equation found it.
std::optional<std::string> EquationNote(const Op& op,
                                        const absl::Status& fault);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_EQUATIONS_EQUATION_H_
