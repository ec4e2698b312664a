#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "graph/status.h"
#include "shape_infer/equations/equation.h"

namespace opforge {
namespace {

// Matches one node against an equation.
class EquationMatcher {
 public:
  EquationMatcher(const Equation& equation, InferContext& context)
      : equation_(equation),
        context_(context),
        names_(equation.names.size()),
        runs_(equation.runs.size()) {}

  absl::Status Apply() {
    for (size_t i = 0; i < runs_.size(); ++i) {
      if (equation_.runs[i].is_attr) BindAttr(equation_.runs[i], runs_[i]);
    }
    OPFORGE_RETURN_IF_ERROR(MatchInputs());
    CheckDeferred();
    for (const Equation::Constraint& constraint : equation_.constraints) {
      context_.Require(constraint.relate(Evaluate(constraint.left),
                                         Evaluate(constraint.right)),
                       constraint.rule.c_str());
    }
    for (const Pattern& pattern : equation_.outputs) {
      const PortRange range = context_.node().OutputRange(pattern.port);
      for (int i = range.begin; i < range.end(); ++i) {
        context_.output(i).shape = OutputShape(pattern);
      }
    }
    return absl::OkStatus();
  }

 private:
  using Item = Equation::Item;
  using Pattern = Equation::Pattern;
  static constexpr int kOpen = -1;

  struct NameState {
    Dim value;
    bool seen = false;
  };
  struct RunState {
    // With no rank until it is bound.
    Shape dims;
    // A ~s whose rank is unknown leaves the result unknown.
    bool lost = false;
  };
  // One input under one pattern.
  struct Operand {
    const Pattern* pattern;
    int index;
  };
  // A check that has to wait until all names have their values.
  struct Deferred {
    const Item* item;
    Shape dims;
  };

  void BindAttr(const Equation::Run& run, RunState& state) {
    const AttrValue& attr = context_.attr(run.text);
    if (attr.has_value()) state.dims = Shape::OfSizes(attr.AsListInt());
  }

  bool IsPresent(const Item& item) const {
    return item.flag.empty() ||
           context_.attr(item.flag).AsBool() == item.flag_value;
  }

  // An attribute that this version lacks has the default that it came with.
  Dim AttrAsDim(const std::string& name) const {
    const AttrValue& attr = context_.attr(name);
    if (attr.has_value()) return attr.AsInt();
    for (const AttrSpec& spec : context_.node().op().spec->attrs) {
      if (spec.name == name && spec.default_value.has_value()) {
        return spec.default_value.AsInt();
      }
    }
    return Dim::Unknown();
  }

  Dim Evaluate(const DimFormula& formula) const {
    return formula.Evaluate([this](int slot) {
      const Equation::Name& name = equation_.names[slot];
      if (name.kind == Equation::Name::Kind::kDim) return names_[slot].value;
      if (name.kind == Equation::Name::Kind::kAttr) return AttrAsDim(name.text);
      const RunState& run = runs_[name.run];
      if (!run.dims.has_rank() || run.lost) return Dim::Unknown();
      return name.kind == Equation::Name::Kind::kLength
                 ? Dim(run.dims.rank())
                 : run.dims.NumElements();
    });
  }

  // How many of `rank` dims the item takes: kOpen if that is not known yet, and
  // more than `rank` if its count is out of range.
  int LengthOf(const Item& item, int rank) const {
    if (!IsPresent(item)) return 0;
    if (!item.is_run()) return 1;
    if (item.kind == Item::Kind::kBroadcast) return kOpen;
    const Shape& bound = runs_[item.slot].dims;
    if (bound.has_rank() && !item.has_count) return bound.rank();
    const std::optional<DimFormula>& formula = equation_.runs[item.slot].count;
    const Dim count = formula ? Evaluate(*formula) : Dim::Unknown();
    if (!count.is_constant()) return bound.has_rank() ? bound.rank() : kOpen;
    if (count.value() < 0 && !item.has_count) return kOpen;
    const int64_t length = count.value() + (count.value() < 0 ? rank : 0);
    return length < 0 || length > rank ? rank + 1 : static_cast<int>(length);
  }

  void BindRun(const Item& item, absl::Span<const Dim> dims) {
    RunState& run = runs_[item.slot];
    Shape found(Dims(dims.begin(), dims.end()));
    if (item.kind == Item::Kind::kBroadcast) {
      if (equation_.runs[item.slot].is_exact) {
        deferred_.push_back({&item, std::move(found)});
      } else {
        run.dims = run.dims.has_rank() ? context_.Broadcast(run.dims, found)
                                       : std::move(found);
      }
    } else if (run.dims.has_rank()) {
      run.dims = context_.Unify(run.dims, found, item.rule.c_str());
    } else {
      run.dims = std::move(found);
    }
  }

  void Bind(const Item& item, absl::Span<const Dim> dims) {
    if (item.is_run()) return BindRun(item, dims);
    if (item.kind == Item::Kind::kFormula) {
      deferred_.push_back({&item, {dims[0]}});
    }
    if (item.slot < 0) return;
    NameState& name = names_[item.slot];
    if (!std::exchange(name.seen, true)) {
      name.value = dims[0];
    } else if (item.kind == Item::Kind::kSummed) {
      name.value = name.value + dims[0];
    } else {
      name.value = context_.Unify(name.value, dims[0], item.rule.c_str());
    }
  }

  // An item that an input has, but that could not be placed in it.
  void Lose(const Item& item) {
    if (item.kind == Item::Kind::kSummed) names_[item.slot] = {Dim(), true};
    if (item.kind == Item::Kind::kBroadcast &&
        !equation_.runs[item.slot].is_exact) {
      runs_[item.slot].lost = true;
    }
  }

  absl::Status RankMismatch(const Operand& operand, int rank) const {
    const Pattern& pattern = *operand.pattern;
    std::string given;
    for (const Item& item : pattern.items) {
      if (item.kind != Item::Kind::kRun) continue;
      const Equation::Run& run = equation_.runs[item.slot];
      const Shape& bound = runs_[item.slot].dims;
      const Dim count = run.count ? Evaluate(*run.count) : Dim::Unknown();
      if (const auto name = run.count ? run.count->lone_slot() : std::nullopt;
          name && count.is_constant()) {
        absl::StrAppend(&given, ", where ", equation_.names[*name].text, " is ",
                        count.value());
      } else if (count.is_constant()) {
        absl::StrAppend(&given, ", where ", item.text, " counts ",
                        count.value());
      } else if (bound.has_rank()) {
        absl::StrAppend(&given, ", where ", item.text, " is ",
                        bound.ToString());
      }
    }
    return Invalid(context_.node().InputName(operand.index),
                   pattern.of_elements ? " has length " : " has rank ", rank,
                   ", which does not fit ", pattern.text, given);
  }

  absl::StatusOr<Shape> ElementsOf(const Operand& operand) const {
    const Shape& shape = context_.shape(operand.index);
    const std::vector<Item>& items = operand.pattern->items;
    // One number may come in any rank, and is then checked by its count.
    const bool is_list = items.size() != 1 || items[0].is_run();
    if (is_list && shape.has_rank() && shape.rank() != 1) {
      return Invalid(context_.node().InputName(operand.index),
                     " must have rank 1, but has rank ", shape.rank());
    }
    std::optional<Dims> elements = context_.values(operand.index);
    if (elements) return Shape(*std::move(elements));
    const Dim count = shape.NumElements();
    return count.is_constant() && count.value() <= kMaxRank
               ? Shape::OfRank(static_cast<int>(count.value()))
               : Shape();
  }

  // Binds the operand's items if at most one run is open, and says so. With
  // `give_up`, binds those outside the open runs.
  absl::StatusOr<bool> Match(const Operand& operand, bool give_up) {
    const std::vector<Item>& items = operand.pattern->items;
    Shape elements;
    if (operand.pattern->of_elements) {
      OPFORGE_ASSIGN_OR_RETURN(elements, ElementsOf(operand));
    }
    const Shape& shape =
        operand.pattern->of_elements ? elements : context_.shape(operand.index);
    if (!shape.has_rank()) {
      for (const Item& item : items) Lose(item);
      return true;
    }

    absl::InlinedVector<int, 8> lengths;
    int spare = shape.rank();
    int num_open = 0;
    for (const Item& item : items) {
      lengths.push_back(LengthOf(item, shape.rank()));
      lengths.back() == kOpen ? ++num_open : spare -= lengths.back();
    }
    if (spare < 0 || (spare > 0 && num_open == 0)) {
      return RankMismatch(operand, shape.rank());
    }
    const bool solved = num_open <= 1 || spare == 0;
    if (!solved && !give_up) return false;

    const Dim* next = shape.dims().data();
    int opened = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      const bool is_open = lengths[i] == kOpen;
      const bool placed =
          solved || (!is_open && (opened == 0 || opened == num_open));
      const int length = !is_open ? lengths[i] : opened++ == 0 ? spare : 0;
      if (!placed) {
        Lose(items[i]);
      } else if (length > 0 || IsPresent(items[i])) {
        Bind(items[i], {next, static_cast<size_t>(length)});
      }
      next += length;
    }
    return true;
  }

  absl::Status MatchInputs() {
    absl::InlinedVector<Operand, 4> waiting;
    for (const Pattern& pattern : equation_.inputs) {
      const PortRange range = context_.node().InputRange(pattern.port);
      for (int i = range.begin; i < range.end(); ++i) {
        if (!context_.has_input(i)) continue;
        OPFORGE_ASSIGN_OR_RETURN(const bool done, Match({&pattern, i}, false));
        if (!done) waiting.push_back({&pattern, i});
      }
    }
    for (bool stuck = false; !waiting.empty();) {
      size_t kept = 0;
      for (const Operand operand : waiting) {
        OPFORGE_ASSIGN_OR_RETURN(const bool done, Match(operand, stuck));
        if (!done) waiting[kept++] = operand;
      }
      stuck = kept == waiting.size();
      waiting.resize(kept);
    }
    return absl::OkStatus();
  }

  void CheckDeferred() {
    for (const auto& [item, dims] : deferred_) {
      if (item->kind == Item::Kind::kFormula) {
        context_.Unify(dims[0], Evaluate(*item->formula), item->rule.c_str());
      } else {
        context_.RequireBroadcastsTo(dims, runs_[item->slot].dims,
                                     item->rule.c_str());
      }
    }
    for (size_t i = 0; i < runs_.size(); ++i) {
      const std::optional<DimFormula>& formula = equation_.runs[i].count;
      if (!formula || context_.reasoner() == nullptr) continue;
      const Dim count = Evaluate(*formula);
      Shape& dims = runs_[i].dims;
      if (dims.has_rank() && count.is_symbolic() &&
          BoundsOf(count).lower >= 0) {
        context_.Unify(count, dims.rank(), "a count of dims must fit the rank");
      } else if (!dims.has_rank() && count.is_constant() &&
                 count.value() >= 0 && count.value() <= kMaxRank) {
        dims = Shape::OfRank(static_cast<int>(count.value()));
      }
    }
  }

  Shape OutputShape(const Pattern& pattern) {
    Shape shape = Shape::Scalar();
    Dims& dims = shape.dims();
    for (const Item& item : pattern.items) {
      if (!IsPresent(item)) continue;
      if (item.kind == Item::Kind::kDataDependent) {
        dims.push_back(
            context_.NewSize(item.formula ? Evaluate(*item.formula) : Dim()));
      } else if (!item.is_run()) {
        dims.push_back(item.formula ? Evaluate(*item.formula) : Dim());
      } else if (const RunState& run = runs_[item.slot];
                 run.dims.has_rank() && !run.lost) {
        for (const Dim dim : run.dims.dims()) dims.push_back(dim);
      } else if (pattern.same_as >= 0) {
        return context_.shape(
            context_.node().InputRange(pattern.same_as).begin);
      } else {
        return {};
      }
    }
    return shape;
  }

  const Equation& equation_;
  InferContext& context_;
  absl::InlinedVector<NameState, 8> names_;
  absl::InlinedVector<RunState, 4> runs_;
  absl::InlinedVector<Deferred, 2> deferred_;
};

}  // namespace

absl::Status ApplyEquation(const Equation& equation, InferContext& context) {
  return EquationMatcher(equation, context).Apply();
}

}  // namespace opforge
