#ifndef OPFORGE_TESTING_OPCHECK_GENERATOR_H_
#define OPFORGE_TESTING_OPCHECK_GENERATOR_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/specs/op.h"
#include "shape_infer/equations/equation.h"
#include "testing/opcheck/op_case.h"
#include "testing/opcheck/random.h"

namespace opforge::opcheck {

// Makes cases for one op. They have the arity, types and attribute kinds that
// the spec asks for; whether the rule takes them is for the caller to find out.
class Generator {
 public:
  Generator(const Op& op, Random& random);

  // False if an input has no type that the checker can make.
  bool can_generate() const;

  OpCase Fresh();
  // Makes one small change.
  void Mutate(OpCase& target);
  // Breaks one clause of the spec, if the one that is drawn can be broken.
  bool Violate(OpCase& target);

 private:
  int64_t DrawSize();
  int64_t DrawInteger();
  Sizes DrawDims(OpCase& target);
  // Draws a length that a list of axes, pads or strides for `target` might
  // have.
  int DrawListLength(OpCase& target);
  std::vector<int64_t> DrawIntegers(size_t count, OpCase& target);
  AttrValue DrawAttr(const Op::Attr& attr, OpCase& target);
  void Fill(Operand& operand, OpCase& target);
  void Reshape(Operand& operand, const Sizes& dims, OpCase& target);

  // These draw one part of `target` anew.
  void RedrawCount(int port, OpCase& target);
  void RedrawColumn(OpCase& target);
  void RedrawType(int port, OpCase& target);
  void RedrawAttr(const Op::Attr& attr, OpCase& target);
  void RedrawOutputs(OpCase& target);
  void MutateDims(Operand& operand, OpCase& target);
  void MutateSize(int64_t size, OpCase& target);
  void MutateElement(Operand& operand);

  const Op& op_;
  Random& random_;
  std::optional<Equation> equation_;
  // The types that the checker can make, for each input port.
  std::vector<std::vector<ValueType>> types_;
  // A size that recurs in the case at hand, so that dims agree by chance.
  int64_t common_size_ = 2;
};

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_GENERATOR_H_
