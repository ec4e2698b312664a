#ifndef OPFORGE_SHAPE_INFER_EQUATIONS_NAME_TABLE_H_
#define OPFORGE_SHAPE_INFER_EQUATIONS_NAME_TABLE_H_

#include <deque>
#include <map>
#include <vector>

#include "shape_infer/equations/equation.h"

namespace opforge {

// Gives slots to the names of an equation while it is parsed. Ports and
// attributes are looked up in every version of the op, so that one equation
// can serve them all.
class NameTable {
 public:
  NameTable(const Op& op, std::vector<Equation::Name>& names)
      : op_(op), names_(names) {}

  bool IsNumberAttr(absl::string_view text) const;

  // Gives the slot of a name in an input's pattern, or of one before `=`.
  int Declare(absl::string_view text, bool is_group);
  absl::StatusOr<int> Define(absl::string_view text);

  // Gives the slot of an input or, if `or_attr`, of an attribute.
  absl::StatusOr<int> FindInput(absl::string_view text, bool or_attr);
  absl::StatusOr<Equation::Port> FindOutputPort(absl::string_view text) const;

  // Fills in the slots of the formulas, once every name has been declared.
  // `products` are the items of inputs that may give a factor its value.
  absl::Status Resolve(std::deque<Formula>& formulas,
                       const std::vector<const Formula*>& products);
  // Then the same for a FLOPS clause, which may ask for the shapes of outputs.
  absl::Status ResolveFlops(Formula& formula) {
    knows_outputs_ = true;
    return ResolveTree(formula, false);
  }

 private:
  using Name = Equation::Name;

  const AttrSpec* FindAttr(absl::string_view text) const;
  int Find(absl::string_view text, bool is_group) const;
  int Add(Name name);
  int AttrSlot(const AttrSpec& attr, bool is_group = false);
  void DeclareCounted(Formula& formula);
  void DeclareFactor(const Formula& product);
  absl::Status ResolveName(Formula& formula, bool is_group);
  absl::Status ResolveCall(Formula& call);
  absl::Status ResolveChoice(Formula& test);
  absl::Status ResolveTree(Formula& formula, bool is_group);

  const Op& op_;
  std::vector<Name>& names_;
  // The names that stand only in counts and factors, and how often they do.
  std::map<int, int> implied_uses_;
  bool knows_outputs_ = false;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_EQUATIONS_NAME_TABLE_H_
