#include "testing/opcheck/equation_sampler.h"

#include <algorithm>
#include <vector>

#include "graph/dims/formula_evaluator.h"

namespace opforge::opcheck {
namespace {

constexpr int64_t kMaxOperandElements = 4096;
constexpr int64_t kMaxOperandRank = 8;

// Draws a value for each name when it is first used.
class EquationSampler final : public FormulaEvaluator {
 public:
  EquationSampler(const Equation& equation, const OpCase& target,
                  Random& random, absl::FunctionRef<int64_t()> draw_size)
      : FormulaEvaluator(std::vector<Binding>(equation.names.size()),
                         kMaxOperandRank),
        equation_(equation),
        target_(target),
        random_(random),
        draw_size_(draw_size) {}

  Sizes Sample(const Equation::Pattern& pattern) {
    Sizes dims;
    for (const Equation::Item& item : Pick(pattern).items) {
      if (Decide(item.guard)) Append(item, dims);
    }
    return dims;
  }

 private:
  using Kind = Equation::Item::Kind;
  using Name = Equation::Name;

  // A test that the attributes leave open is decided by chance.
  bool Decide(const Formula* guard) {
    const Truth truth = Test(guard);
    return truth == Truth::kUnknown ? random_.OneIn(2) : truth == Truth::kYes;
  }

  const Equation::Alternative& Pick(const Equation::Pattern& pattern) {
    for (const Equation::Alternative& each : pattern.alternatives) {
      if (Decide(each.guard) && (!each.gives_way || random_.OneIn(2))) {
        return each;
      }
    }
    return pattern.alternatives.back();
  }

  int64_t OrDrawn(Dim dim) {
    return dim.is_constant() ? dim.value() : draw_size_();
  }

  void Append(const Equation::Item& item, Sizes& dims) {
    if (!item.is_group()) {
      const bool is_bound =
          item.kind == Kind::kName || item.kind == Kind::kFormula;
      dims.push_back(
          OrDrawn(is_bound ? Evaluate(*item.formula).number : Dim()));
      return;
    }
    const absl::Span<const Dim> group = Evaluate(*item.formula).list;
    const bool broadcasts = item.kind != Kind::kGroup && random_.OneIn(2);
    for (size_t i = broadcasts ? random_.Below(group.size() + 1) : 0;
         i < group.size(); ++i) {
      dims.push_back(broadcasts && random_.OneIn(3) ? 1 : OrDrawn(group[i]));
    }
  }

  Quantity Read(int slot) override {
    const Name& name = equation_.names[slot];
    if (name.kind == Name::Kind::kAttr) return AttrOf(name);
    if (name.kind != Name::Kind::kLocal) return Quantity::Unknown();
    for (const auto* clauses : {&equation_.early_clauses, &equation_.clauses}) {
      for (const Equation::Clause& clause : *clauses) {
        if (clause.target != slot || Test(clause.guard) != Truth::kYes)
          continue;
        const Quantity defined = Evaluate(*clause.formula);
        if (!defined.is_unknown()) return defined;
      }
    }
    if (name.only_counts) return Quantity::Of(random_.Pick({1, 1, 2, 2, 3, 4}));
    if (!name.is_group) return Quantity::Of(draw_size_());
    const Dim count = name.count ? Evaluate(*name.count).number : Dim();
    const int64_t length = count.is_constant() && count.value() >= 0
                               ? std::min(count.value(), kMaxOperandRank)
                               : random_.Pick({0, 0, 1, 1, 1, 2, 2, 3});
    const absl::Span<Dim> dims = NewList(length);
    for (Dim& dim : dims) dim = draw_size_();
    return Quantity::Of(dims);
  }

  Quantity AttrOf(const Name& name) {
    const AttrValue& given = target_.attr(name.text);
    const AttrValue& attr = given.has_value() ? given : name.default_value;
    if (attr.kind() == AttrKind::kListInt) {
      return Copy(Shape::OfSizes(attr.AsListInt()).dims());
    }
    const bool is_number =
        attr.kind() == AttrKind::kInt || attr.kind() == AttrKind::kBool;
    return is_number ? Quantity::Of(attr.AsInt()) : Quantity();
  }

  absl::string_view StringOf(int slot) override {
    return target_.attr(equation_.names[slot].text).AsString();
  }

  Quantity AskAbout(Formula::Function function, int slot) override {
    const Name& name = equation_.names[slot];
    if (function != Formula::Function::kGiven) return Quantity::Unknown();
    if (name.kind == Name::Kind::kAttr) {
      return Quantity::Of(target_.attr(name.text).has_value());
    }
    if (name.kind != Name::Kind::kInput) return Quantity::Unknown();
    return Quantity::Of(name.port.index >= 0 &&
                        !target_.inputs[name.port.index].empty());
  }

  const Equation& equation_;
  const OpCase& target_;
  Random& random_;
  absl::FunctionRef<int64_t()> draw_size_;
};

}  // namespace

bool IsSmall(const Sizes& dims) {
  int64_t extent = 1;
  for (const int64_t size : dims) {
    if (size < 0 || size > kMaxOperandElements) return false;
    extent *= std::max<int64_t>(size, 1);
    if (extent > kMaxOperandElements) return false;
  }
  return dims.size() <= kMaxOperandRank;
}

void SampleEquation(const Equation& equation, Random& random,
                    absl::FunctionRef<int64_t()> draw_size,
                    absl::FunctionRef<void(Operand&)> fill, OpCase& target) {
  EquationSampler sampler(equation, target, random, draw_size);
  std::vector<bool> done(target.inputs.size());
  for (const Equation::Pattern& pattern : equation.inputs) {
    const int port = equation.names[pattern.source].port.index;
    // Sizes seldom make good axes or pads, so a list often keeps what it has.
    if (port < 0 || (pattern.of_elements && random.OneIn(2))) continue;
    // Of a port's several patterns, any may be the one that says most.
    if (done[port] && !random.OneIn(4)) continue;
    done[port] = true;
    for (Operand& operand : target.inputs[port]) {
      const Sizes sample = sampler.Sample(pattern);
      if (pattern.of_elements) {
        operand.dims = {static_cast<int64_t>(sample.size())};
        operand.values.assign(sample.begin(), sample.end());
      } else if (IsSmall(sample)) {
        operand.Resize(sample);
        fill(operand);
      }
    }
  }
}

}  // namespace opforge::opcheck
