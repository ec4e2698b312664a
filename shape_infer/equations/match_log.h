#ifndef OPFORGE_SHAPE_INFER_EQUATIONS_MATCH_LOG_H_
#define OPFORGE_SHAPE_INFER_EQUATIONS_MATCH_LOG_H_

#include <string>

#include "absl/container/inlined_vector.h"
#include "shape_infer/equations/equation.h"

namespace opforge {

// Which dims of a node gave the names of an equation their values, so that a
// fault can tell where a size came from.
class MatchLog {
 public:
  // One input or attribute under one pattern.
  struct Operand {
    const Equation::Pattern* pattern;
    // It is -1 for an attribute.
    int input;
  };
  // The dims that an item matched, from `position` on.
  struct Matched {
    // The pattern's reason and ", but ", or nothing if it has none.
    std::string ReasonBefore() const;

    const Equation::Item* item;
    Operand operand;
    int position;
    absl::Span<const Dim> dims;
  };

  MatchLog(const Equation& equation, const Node& node)
      : equation_(equation), node_(node) {}

  void Add(const Matched& match) { matches_.push_back(match); }

  std::string NameOf(Operand operand) const;
  // Such as "dim 2 of X".
  std::string Where(const Matched& match, int index) const;
  // The attribute or the input that gave the name `count` its value.
  std::string SourceOf(const Formula& count) const;
  // Element `index` of a name was `known`, and now has to be `found`. That
  // comes from `match`, or from a definition if `match` is null.
  absl::Status Mismatch(absl::string_view rule, int slot, int index, Dim known,
                        const Matched* match, Dim found) const;

 private:
  const Equation& equation_;
  const Node& node_;
  absl::InlinedVector<Matched, 16> matches_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_EQUATIONS_MATCH_LOG_H_
