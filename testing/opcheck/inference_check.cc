// Hides parts of a case behind symbols, infers it, and puts the sizes back in.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluate.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "shape_infer/shape_inference.h"
#include "testing/opcheck/listed_value.h"
#include "testing/opcheck/trial.h"

namespace opforge::opcheck {
namespace {

// Longer lists and larger numbers are not what shape arithmetic gives.
constexpr size_t kMaxSymbolicElements = 8;
constexpr double kMaxSymbolicValue = 1000;

// One way for inference to see a case.
class View {
 public:
  // With no `random`, it hides nothing.
  View(const Trial& trial, Random* random)
      : trial_(trial), random_(random), exact_(random == nullptr || OneIn(2)) {
    node_ = &trial.given.AddTo(
        graph_, [this](const Operand& operand) { return AddInput(operand); });
    AddProbe();
    report_ = InferShapes(graph_, {.exact = exact_});
  }

  // What inference got wrong.
  std::optional<std::string> FindError() {
    const absl::Status status = report_.status();
    if (!trial_.refusal.ok()) {
      if (!status.ok() || !SeesAllElements()) return std::nullopt;
      return absl::StrCat("accepts what the concrete rule refuses with \"",
                          trial_.refusal.message(), "\"");
    }
    // Unless it is exact, inference may rule out odd sizes, and then claims
    // nothing about them.
    if (!IsKnownValid() || (!exact_ && !status.ok())) return std::nullopt;
    for (const Diagnostic& found : report_.diagnostics) {
      if (!found.is_error()) continue;
      return absl::StrCat("refuses a valid case with \"", found.message, "\"");
    }
    std::optional<std::string> error;
    for (int i = 0; i < node_->num_outputs() && !error; ++i) {
      if (node_->output(i) != nullptr) error = CheckOutput(i);
    }
    std::optional<std::string> unmet = CheckRequirements();
    if (!unmet) return error;
    return exact_ ? unmet : std::nullopt;
  }

  // "Given x: float32[a, 2] with a = 3".
  std::string Describe() const {
    return absl::StrCat("given ", absl::StrJoin(shown_inputs_, ", "),
                        shown_symbols_.empty() ? "" : " with ",
                        absl::StrJoin(shown_symbols_, ", "));
  }

 private:
  bool OneIn(int count) { return random_ != nullptr && random_->OneIn(count); }

  Dim SymbolFor(int64_t size) {
    const auto known = symbol_of_size_.find(size);
    if (known != symbol_of_size_.end() && OneIn(2)) return known->second;
    const std::string name = absl::StrCat("n", shown_symbols_.size());
    const Dim symbol = graph_.dim_table().Symbol(name);
    shown_symbols_.push_back(absl::StrCat(name, " = ", size));
    sizes_[symbol.expr()] = size;
    return symbol_of_size_[size] = symbol;
  }

  Dim Hide(int64_t value) {
    if (random_ == nullptr || OneIn(3)) return value;
    if (value < 0) return SymbolFor(1) - (1 - value);
    if (value > 0 && OneIn(8)) return SymbolFor(value - 1) + 1;
    if (value % 2 == 0 && OneIn(8)) return 2 * SymbolFor(value / 2);
    return SymbolFor(value);
  }

  Value* AddInput(const Operand& operand) {
    const bool is_tensor = operand.form == Form::kTensor;
    const bool is_list =
        is_tensor && (operand.dtype == DT_INT64 || operand.dtype == DT_INT32) &&
        operand.values.size() <= kMaxSymbolicElements &&
        std::all_of(operand.values.begin(), operand.values.end(),
                    [](double x) { return std::abs(x) <= kMaxSymbolicValue; });
    if (is_tensor &&
        (random_ == nullptr || OneIn(operand.rank() < 2 ? 2 : 8))) {
      shown_inputs_.push_back("a constant " + operand.type().ToString());
      return graph_.AddConstant("", operand.ToTensor());
    }
    ValueType type = operand.type();
    if (is_list && OneIn(2)) {
      Dims elements;
      for (const double value : operand.values) {
        elements.push_back(Hide(static_cast<int64_t>(value)));
      }
      shown_inputs_.push_back(type.ToString() + " = " +
                              Shape(elements).ToString());
      return AddListedValue(graph_, type, elements);
    }
    if (OneIn(10)) type.shape = Shape();
    for (Dim& dim : type.shape.dims()) dim = Hide(dim.value());
    shown_inputs_.push_back(type.ToString());
    return graph_.AddInput("", type);
  }

  // A node that reads what inference knows of the outputs' elements.
  void AddProbe() {
    probe_ = {.name = "Probe",
              .spec = &probe_spec_,
              .inputs = {{"x", Arity::kDynamic, TypeSet::Any()}}};
    probe_.shape_rules.emplace_back([this](InferContext& context) {
      for (int i = 0; i < context.num_inputs(); ++i) {
        elements_[context.node().input(i)] =
            context.reasoner()->Elements(i, /*invent=*/false).value_or(Dims());
      }
      return absl::OkStatus();
    });
    std::vector<Value*> given(node_->outputs().begin(), node_->outputs().end());
    std::erase(given, nullptr);
    graph_.AddNode(probe_, given, absl::Span<Value* const>());
  }

  bool SeesAllElements() const {
    return std::all_of(trial_.tensors.begin(), trial_.tensors.end(),
                       [](const Tensor* input) {
                         return input == nullptr ||
                                input->num_elements() <= kMaxTrackedElements;
                       });
  }

  // Inference may check elements too, so where the op has kernels, one of them
  // must have taken these.
  bool IsKnownValid() const {
    const Op& op = node_->op();
    return !trial_.kernels.empty() || (op.kernels.empty() && !op.value_rule);
  }

  Dim Evaluate(Dim dim) const {
    return Substitute(dim, [this](const DimExpr& symbol) {
      const auto size = sizes_.find(&symbol);
      return size == sizes_.end() ? Dim::Unknown() : Dim(size->second);
    });
  }

  // A symbol that inference made up stands for the first size that it meets.
  bool Admits(Dim claim, int64_t actual) {
    if (IsKind(claim, DimExpr::Kind::kSymbol) && claim.expr()->invented) {
      sizes_.try_emplace(claim.expr(), actual);
      const Dim limit = Evaluate(claim.expr()->facts.at_most);
      if (limit.is_constant() && actual > limit.value()) return false;
      const Interval bounds = BoundsOf(claim);
      if (actual < bounds.lower || actual > bounds.upper) return false;
    }
    const Dim value = Evaluate(claim);
    return !value.is_constant() || value == actual;
  }

  bool Admits(const ValueType& claim, const ValueType& actual) {
    if (claim.has_dtype() && actual.has_dtype() &&
        (claim.dtype != actual.dtype || claim.form != actual.form)) {
      return false;
    }
    if (!claim.shape.has_rank() || !actual.shape.has_rank()) return true;
    return std::equal(claim.shape.dims().begin(), claim.shape.dims().end(),
                      actual.shape.dims().begin(), actual.shape.dims().end(),
                      [this](Dim dim, Dim size) {
                        return !size.is_constant() || Admits(dim, size.value());
                      });
  }

  std::optional<std::string> CheckOutput(int index) {
    const Value& output = *node_->output(index);
    const bool ran = !trial_.outputs.empty();
    const ValueType actual =
        ran ? trial_.outputs[index].type() : trial_.output_types[index];
    if (!Admits(output.type(), actual)) {
      return absl::StrCat("says that output '", output.name(), "' is ",
                          output.type().ToString(), LimitsOf(output.type()),
                          ", but the ", ran ? "kernel" : "concrete rule",
                          " gives ", actual.ToString());
    }
    if (!ran || (!IsSignedInteger(actual.dtype) && actual.dtype != DT_BOOL)) {
      return std::nullopt;
    }
    const Dims& claims = elements_[&output];
    const Tensor& tensor = trial_.outputs[index];
    for (int64_t i = 0;
         i < std::min<int64_t>(claims.size(), tensor.num_elements()); ++i) {
      if (Admits(claims[i], tensor.IntAt(i)) ||
          Overflows(claims[i], actual.dtype))
        continue;
      return absl::StrCat("says that element ", i, " of output '",
                          output.name(), "' is ", claims[i].ToString(),
                          ", but the kernel gives ", tensor.IntAt(i));
    }
    return std::nullopt;
  }

  // Inference takes arithmetic on sizes not to wrap.
  bool Overflows(Dim claim, DataType dtype) const {
    const int64_t most = Interval::kNoUpper >> (64 - ElementBits(dtype));
    const int64_t value = Evaluate(claim).value();
    return claim.is_symbolic() && (value > most || value < -most - 1);
  }

  static std::string LimitsOf(const ValueType& type) {
    std::string text;
    for (const Dim dim : type.shape.dims()) {
      if (!IsKind(dim, DimExpr::Kind::kSymbol) || !dim.expr()->invented)
        continue;
      const int64_t upper = BoundsOf(dim).upper;
      const Dim limit =
          upper < Interval::kNoUpper ? upper : dim.expr()->facts.at_most;
      if (limit.is_unknown()) continue;
      absl::StrAppend(&text, " where ", LessEqual(dim, limit).ToString());
    }
    return text;
  }

  std::optional<std::string> CheckRequirements() const {
    for (const Requirement& need : report_.requirements) {
      const Condition& condition = need.condition;
      if (Prove({condition.relation, Evaluate(condition.left),
                 Evaluate(condition.right)}) == Truth::kNo) {
        return absl::StrCat("requires ", condition.ToString(),
                            ", which this valid case does not meet");
      }
    }
    return std::nullopt;
  }

  const Trial& trial_;
  Random* random_;
  bool exact_;
  OpSpec probe_spec_;
  Op probe_;
  Graph graph_;
  const Node* node_;
  InferenceReport report_;
  HashMap<const DimExpr*, int64_t> sizes_;
  HashMap<int64_t, Dim> symbol_of_size_;
  HashMap<const Value*, Dims> elements_;
  std::vector<std::string> shown_inputs_;
  std::vector<std::string> shown_symbols_;
};

}  // namespace

std::optional<Fault> CheckInference(const Trial& trial, int views,
                                    Random& random) {
  if (const auto error = View(trial, nullptr).FindError()) {
    return Fault{Fault::Kind::kSymbolic, "inference " + *error};
  }
  // With less known, inference may let an invalid case through.
  for (int i = 0; i < views && trial.refusal.ok(); ++i) {
    View view(trial, &random);
    if (const auto error = view.FindError()) {
      return Fault{Fault::Kind::kSymbolic,
                   absl::StrCat(view.Describe(), ", inference ", *error)};
    }
  }
  return std::nullopt;
}

}  // namespace opforge::opcheck
