#ifndef OPFORGE_GRAPH_DIMS_FORMULA_EVALUATOR_H_
#define OPFORGE_GRAPH_DIMS_FORMULA_EVALUATOR_H_

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/dims/condition.h"
#include "graph/dims/formula.h"
#include "graph/tensors/shape.h"

namespace opforge {

// The value of a formula. A list of unknown length is an unknown number, and
// the result of a test is 1, 0 or unknown.
struct Quantity {
  // An absent value is that of a name that nothing has given one to, such as
  // an input that is left out. It is false in a test, and otherwise unknown.
  enum class Kind : uint8_t { kAbsent, kNumber, kList };

  static Quantity Of(Dim number) { return {Kind::kNumber, number}; }
  static Quantity Of(absl::Span<const Dim> list) {
    return {Kind::kList, Dim::Unknown(), list};
  }
  static Quantity Unknown() { return Of(Dim::Unknown()); }

  bool is_absent() const { return kind == Kind::kAbsent; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_unknown() const { return !is_list() && number == Dim::Unknown(); }
  int length() const { return static_cast<int>(list.size()); }
  // A number stands for every element, as it does in NumPy.
  Dim operator[](size_t index) const {
    return is_list() ? list[index] : number;
  }

  Kind kind = Kind::kAbsent;
  Dim number;
  absl::Span<const Dim> list;
};

inline bool IsRank(Dim count) {
  return count.is_constant() && count.value() >= 0 && count.value() <= kMaxRank;
}

// Works out formulas over dims and lists of dims. A subclass says what the
// names stand for. After the first fault the calls go on returning, and nothing
// more is required.
class FormulaEvaluator {
 public:
  // What the name in one slot stands for.
  struct Binding {
    Quantity value;
    // Until this is set, the value has yet to be asked of the subclass.
    bool is_read = false;
    // Whether the value is only a part of the truth, and so reads as unknown.
    bool is_partial = false;
  };

  FormulaEvaluator(const FormulaEvaluator&) = delete;
  FormulaEvaluator& operator=(const FormulaEvaluator&) = delete;
  virtual ~FormulaEvaluator() = default;

  Binding& binding(int slot) {
    Binding& found = bindings_[slot];
    if (!found.is_read) {
      found.is_read = true;
      found.value = Read(slot);
    }
    return found;
  }

  Quantity Evaluate(const Formula& formula) {
    if (formula.kind == Formula::Kind::kNumber)
      return Quantity::Of(formula.number);
    if (formula.kind != Formula::Kind::kName || formula.slot < 0) {
      return Compute(formula);
    }
    const Binding& name = binding(formula.slot);
    return name.is_partial ? Quantity::Unknown() : name.value;
  }
  // Makes `shape` the list that `formula` gives, or returns false if its length
  // is unknown. An item `+list` stands for element `instance` of the list.
  bool EvaluateShape(const Formula& formula, int instance, Shape& shape);
  // A list is true if all its elements are. A null guard is true.
  Truth Test(const Formula* guard) {
    return guard == nullptr ? Truth::kYes : AllHold(*guard);
  }

  // Requires `test` where `guard` is true, element by element. A refuted test
  // is a fault with `rule` as its reason, unless it is only an assumption.
  struct Demand {
    const Formula* test = nullptr;
    const Formula* guard = nullptr;
    const char* rule = "";
    // Whether the rule ends with the right side of the comparison.
    bool rule_quotes_test = false;
    bool is_assumption = false;
  };
  void Require(const Demand& demand);
  // Returns false if the condition is refuted, for the caller to word the
  // fault. If it is undecided, it is recorded.
  bool Require(const Condition& condition, const char* rule);

  // The elements start unknown, and live as long as this does.
  absl::Span<Dim> NewList(size_t length) {
    if (length > kFirstLength - first_used_) {
      return absl::MakeSpan(later_lists_.emplace_front(length));
    }
    Dim* list = reinterpret_cast<Dim*>(first_lists_) + first_used_;
    first_used_ += length;
    std::uninitialized_default_construct_n(list, length);
    return {list, length};
  }
  Quantity Copy(absl::Span<const Dim> list);

  void Fail(absl::Status status) {
    if (doubts_ == 0) status_.Update(std::move(status));
  }
  const absl::Status& status() const { return status_; }

 protected:
  // range() and repeat() make no list longer than `max_length`.
  FormulaEvaluator(absl::Span<const Binding> bindings, int max_length)
      : bindings_(bindings.begin(), bindings.end()), max_length_(max_length) {}

  virtual Quantity Read(int slot) = 0;
  virtual absl::string_view StringOf(int slot) = 0;
  // Answers given(), count(), rank() or size().
  virtual Quantity AskAbout(Formula::Function function, int slot) = 0;
  virtual void Record(const Condition& /*condition*/, const char* /*rule*/) {}
  virtual Dim NewSize(Dim /*at_most*/) { return Dim::Unknown(); }

 private:
  static constexpr size_t kFirstLength = 128;

  Quantity Compute(const Formula& formula);
  Truth AllHold(const Formula& test);
  Quantity Arithmetic(const Formula& formula);
  Quantity DivideUp(const Formula& call);
  void RequireDivisor(const Quantity& divisor, const Formula& formula);
  Quantity Truths(const Formula& formula);
  Quantity Compare(const Formula& formula);
  Quantity IsAmong(const Formula& formula);
  Quantity Junction(const Formula& formula);
  Quantity Choose(const Formula& formula);
  Quantity List(const Formula& formula);
  bool Append(const Formula& item, Dims& dims);
  Quantity Call(const Formula& call);
  Quantity Index(const Formula& formula);
  Quantity Rearrange(const Formula& call);
  void Require(const Formula& test, const Quantity& when, const Demand& demand);
  void RequireComparison(const Formula& test, const Quantity& when,
                         const Demand& demand);

  void FailOnLengths(const Formula& formula, int a, int b);
  // Gives the length that the lists share, or -1 if none is a list.
  int CommonLength(std::initializer_list<const Quantity*> all,
                   const Formula& formula);
  // Applies `combine` to each pair of elements.
  template <typename Combine>
  Quantity Zip(const Quantity& a, const Quantity& b, const Formula& formula,
               Combine combine);

  absl::InlinedVector<Binding, 32> bindings_;
  // Most nodes need no more room for lists than this.
  alignas(Dim) std::byte first_lists_[kFirstLength * sizeof(Dim)];
  size_t first_used_ = 0;
  std::forward_list<std::vector<Dim>> later_lists_;
  absl::Status status_;
  int max_length_;
  // It is above 0 within a branch that may not be the one taken, where nothing
  // can be required and nothing is a fault.
  int doubts_ = 0;
  int instance_ = 0;
};

}  // namespace opforge

#endif  // OPFORGE_GRAPH_DIMS_FORMULA_EVALUATOR_H_
