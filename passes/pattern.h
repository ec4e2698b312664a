#ifndef OPFORGE_PASSES_PATTERN_H_
#define OPFORGE_PASSES_PATTERN_H_

// Patterns of several nodes, written as the formula that they compute:
//
//   Pattern("Add(product: MatMul(x, w: const), bias)")
//
// docs/rewrites.md describes the notation.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "passes/pass.h"

namespace opforge {
struct PatternTerm;
}  // namespace opforge

#pragma GCC visibility push(default)

namespace opforge {

// One way in which a pattern fits a graph. It points into that graph.
struct PatternMatch {
  // The value of that name. It is null if only an alternative that was not
  // taken has the name. Any other name is a mistake; see graph/base/mistake.h.
  Value* operator[](absl::string_view name) const;
  // The node that gives that value, or null.
  Node* node(absl::string_view name) const;
  // The value's element, if it is a constant that has just one.
  std::optional<double> Number(absl::string_view name) const;

  // Whether nothing outside the match needs what its inner nodes give, so that
  // replacing the root does away with them all.
  bool IsFusable() const;

  // The nodes that the pattern's ops stand for. The root is the first.
  std::vector<Node*> nodes;
  // Every name in the pattern, with its value.
  std::vector<std::pair<std::string, Value*>> values;
};

// It is cheap to copy, and many threads may use one at once.
class Pattern {
 public:
  // If the text is not a pattern, it matches nothing, and Check says why.
  explicit Pattern(absl::string_view text);

  // Fails on a syntax error, and on an op, a port or an attribute that
  // `registry` lacks.
  absl::Status Check(const Registry& registry) const;

  // The ops that the root may be, named as in passes/match.h.
  std::vector<std::string> RootOps() const;

  // The first way in which it fits with `root` as its outermost op.
  std::optional<PatternMatch> Match(Node& root) const;
  // The same, but it tries the other alternatives and the other orders of
  // commutative operands until `accept` returns true.
  std::optional<PatternMatch> Match(
      Node& root, absl::FunctionRef<bool(const PatternMatch&)> accept) const;

 private:
  absl::Status syntax_;
  std::shared_ptr<const PatternTerm> root_;
  std::vector<std::string> names_;
};

// A pass that calls `replace` wherever `pattern` fits a node with one output.
// That returns the value to take the root's place or else, without an edit,
// null. A faulty pattern makes RunPasses fail.
Pass PatternPass(std::string name, absl::string_view pattern,
                 std::function<Value*(const PatternMatch&, Rewriter&)> replace);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_PATTERN_H_
