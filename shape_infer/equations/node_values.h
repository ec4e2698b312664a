#ifndef OPFORGE_SHAPE_INFER_EQUATIONS_NODE_VALUES_H_
#define OPFORGE_SHAPE_INFER_EQUATIONS_NODE_VALUES_H_

#include "graph/dims/formula_evaluator.h"
#include "shape_infer/equations/equation.h"

namespace opforge {

// What the names of an equation stand for at one node.
class NodeValues final : public FormulaEvaluator {
 public:
  NodeValues(const Equation& equation, InferContext& context);

  Quantity ElementsOf(int input);

 private:
  Quantity Read(int slot) override;
  absl::string_view StringOf(int slot) override {
    return AttrOf(equation_.names[slot]).AsString();
  }
  Quantity AskAbout(Formula::Function function, int slot) override;
  void Record(const Condition& condition, const char* rule) override {
    context_.Require(condition, rule);
  }
  Dim NewSize(Dim at_most) override { return context_.NewSize(at_most); }

  const AttrValue& AttrOf(const Equation::Name& name) const;

  const Equation& equation_;
  InferContext& context_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_EQUATIONS_NODE_VALUES_H_
