#include "testing/opcheck/equation_sampler.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace opforge::opcheck {
namespace {

constexpr int64_t kMaxOperandElements = 4096;
constexpr int64_t kMaxOperandRank = 8;

class EquationSampler {
 public:
  EquationSampler(const Equation& equation, const OpCase& target,
                  Random& random, absl::FunctionRef<int64_t()> draw_size)
      : equation_(equation),
        target_(target),
        random_(random),
        draw_size_(draw_size),
        names_(equation.names.size()),
        runs_(equation.runs.size()) {}

  Sizes Sample(const Equation::Pattern& pattern) {
    Sizes dims;
    for (const Equation::Item& item : pattern.items) {
      if (item.flag.empty() ||
          target_.attr(item.flag).AsBool() == item.flag_value) {
        Append(item, dims);
      }
    }
    return dims;
  }

 private:
  using Kind = Equation::Item::Kind;

  void Append(const Equation::Item& item, Sizes& dims) {
    if (!item.is_run()) {
      const bool is_bound =
          item.kind == Kind::kName || item.kind == Kind::kFormula;
      dims.push_back(is_bound ? Evaluate(*item.formula) : draw_size_());
      return;
    }
    const Sizes& run = RunAt(item.slot);
    const bool broadcasts = item.kind == Kind::kBroadcast && random_.OneIn(2);
    for (size_t i = broadcasts ? random_.Below(run.size() + 1) : 0;
         i < run.size(); ++i) {
      dims.push_back(broadcasts && random_.OneIn(3) ? 1 : run[i]);
    }
  }

  int64_t Evaluate(const DimFormula& formula) {
    const Dim value =
        formula.Evaluate([this](int slot) { return NameAt(slot); });
    return value.is_constant() ? value.value() : draw_size_();
  }

  Dim NameAt(int slot) {
    const Equation::Name& name = equation_.names[slot];
    switch (name.kind) {
      case Equation::Name::Kind::kAttr:
        return target_.attr(name.text).AsInt();
      case Equation::Name::Kind::kLength:
        return static_cast<int64_t>(RunAt(name.run).size());
      case Equation::Name::Kind::kProduct:
        return Shape::OfSizes(RunAt(name.run)).NumElements();
      case Equation::Name::Kind::kDim:
        break;
    }
    if (!names_[slot]) names_[slot] = draw_size_();
    return *names_[slot];
  }

  const Sizes& RunAt(int slot) {
    if (runs_[slot]) return *runs_[slot];
    // Bound from here on, should its count mention it.
    Sizes& dims = runs_[slot].emplace();
    const Equation::Run& run = equation_.runs[slot];
    if (run.is_attr) {
      const std::vector<int64_t>& list = target_.attr(run.text).AsListInt();
      dims.assign(list.begin(), list.end());
      return dims;
    }
    int64_t length = run.count ? Evaluate(*run.count) : -1;
    if (length < 0) length = random_.Pick({0, 0, 1, 1, 1, 2, 2, 3});
    for (int64_t i = 0; i < std::min(length, kMaxOperandRank); ++i) {
      dims.push_back(draw_size_());
    }
    return dims;
  }

  const Equation& equation_;
  const OpCase& target_;
  Random& random_;
  absl::FunctionRef<int64_t()> draw_size_;
  std::vector<std::optional<int64_t>> names_;
  std::vector<std::optional<Sizes>> runs_;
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
    // Of a port's several patterns, any may be the one that says most.
    if (done[pattern.port] && !random.OneIn(4)) continue;
    done[pattern.port] = true;
    for (Operand& operand : target.inputs[pattern.port]) {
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
