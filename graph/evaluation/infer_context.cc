#include "graph/infer_context.h"

#include <algorithm>
#include <cmath>

#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/mistakes.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/evaluation/reasoner.h"
#include "graph/evaluation/type_columns.h"
#include "graph/ir.h"
#include "graph/registry.h"

namespace opforge {
namespace {

using Relation = Condition::Relation;

constexpr char kBroadcastRule[] = "the shapes must broadcast";

std::string DescribeRefuted(const Condition& condition) {
  const std::string a = condition.left.ToString();
  const std::string b = condition.right.ToString();
  switch (condition.relation) {
    case Relation::kEqual:
      return absl::StrCat(a, " != ", b);
    case Relation::kNotEqual:
      return absl::StrCat("it is ", a);
    case Relation::kLessEqual:
      return absl::StrCat(a, " > ", b);
    case Relation::kBroadcastable:
      return absl::StrCat(a, " != ", b, " and neither is 1");
    case Relation::kBroadcastsTo:
      break;
  }
  return absl::StrCat(a, " is neither 1 nor ", b);
}

// Constants first, then what the inputs determine, then the shorter.
bool IsBetterKnown(Dim a, Dim b) {
  if (!a.is_symbolic() || !b.is_symbolic()) {
    return a.is_constant() || b.is_unknown();
  }
  return std::pair(a.expr()->invented, a.expr()->size) <=
         std::pair(b.expr()->invented, b.expr()->size);
}

// Whether `capped` is min(`full`, c) with c above 1, as a slice of a table
// gives. The two then broadcast only when they are equal.
bool IsCapped(Dim capped, Dim full) {
  if (!IsKind(capped, DimExpr::Kind::kMin)) return false;
  const Dims& operands = capped.expr()->operands;
  return std::count(operands.begin(), operands.end(), full) == 1 &&
         std::all_of(operands.begin(), operands.end(), [&](Dim operand) {
           return operand == full || BoundsOf(operand).lower > 1;
         });
}

Dim WholeNumber(double value) {
  return std::abs(value) < 0x1p62 && value == std::floor(value)
             ? Dim(static_cast<int64_t>(value))
             : Dim::Unknown();
}

std::optional<Dims> ElementsOf(const Tensor& tensor) {
  const bool is_float = IsFloating(tensor.dtype());
  if (!is_float && !IsInteger(tensor.dtype()) && tensor.dtype() != DT_BOOL) {
    return std::nullopt;
  }
  Dims elements(tensor.num_elements());
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    elements[i] =
        is_float ? WholeNumber(tensor.DoubleAt(i)) : Dim(tensor.IntAt(i));
  }
  return elements;
}

std::optional<Sizes> AllConstant(std::optional<Dims> elements) {
  if (!elements) return std::nullopt;
  const Shape list(*std::move(elements));
  return list.is_static() ? std::optional(list.ToSizes()) : std::nullopt;
}

std::optional<Sizes> IntegersOf(const Tensor& tensor) {
  if (tensor.dtype() != DT_INT64) return AllConstant(ElementsOf(tensor));
  const absl::Span<const int64_t> elements = tensor.elements<int64_t>();
  return Sizes(elements.begin(), elements.end());
}

Dim OnlyElement(const std::optional<Dims>& elements) {
  return elements && elements->size() == 1 ? elements->front() : Dim::Unknown();
}

absl::Status WrongRank(absl::string_view input, int rank, const Shape& shape) {
  return Invalid(input, " must have rank ", rank, ", but has rank ",
                 shape.rank());
}

// Whether using `dim` at `node` would tie two graphs' tables together.
bool IsOfAnotherGraph(Dim dim, const Node& node) {
  return dim.is_symbolic() ? node.graph().dim_table().IsForeign(dim)
                           : dim == Dim::Mixed();
}

absl::Status ForeignDimError(const Node& node) {
  return Invalid("the rule of ", node.op().name,
                 " uses a dim of another graph");
}

absl::Status CheckSizes(InferContext& context, const Shape& shape) {
  if (shape.rank() > kMaxRank) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the output's rank, ", shape.rank(),
                     ", is above the limit of ", kMaxRank));
  }
  for (const Dim dim : shape.dims()) {
    if (dim.is_constant() && dim.value() >= 0) continue;
    if (dim == Dim::Overflow()) return Invalid("an output's size overflows");
    context.Require(LessEqual(0, dim), "an output's size must not be negative");
  }
  return context.status();
}

}  // namespace

std::optional<Dims> InferContext::values(int index) const {
  if (!has_input(index)) return std::nullopt;
  const Tensor* tensor = constant(index);
  if (tensor == nullptr) {
    if (reasoner_ == nullptr) return std::nullopt;
    std::optional<Dims> elements = reasoner_->Elements(index, true);
    if (elements && IsFloating(input(index).dtype)) {
      for (Dim& element : *elements) {
        element = WholeNumberOf(element, *reasoner_);
      }
    }
    return elements;
  }
  return ElementsOf(*tensor);
}

std::optional<Sizes> InferContext::constant_values(int index) const {
  const Tensor* tensor = constant(index);
  return tensor != nullptr ? IntegersOf(*tensor) : AllConstant(values(index));
}

Dim InferContext::scalar(int index) {
  if (!has_input(index)) return Dim::Unknown();
  if (Prove(Equal(shape(index).NumElements(), 1)) == Truth::kNo) {
    Fail(Invalid(node_.InputName(index), " must have one element"));
    return Dim::Unknown();
  }
  return OnlyElement(values(index));
}

const Tensor* InferContext::constant(PortName name) const {
  const Node::AttrInput* attr = node_.attr_input(name);
  return attr != nullptr ? &attr->tensor : constant(node_.InputIndex(name));
}

std::optional<Dims> InferContext::values(PortName name) const {
  const Node::AttrInput* attr = node_.attr_input(name);
  return attr != nullptr ? ElementsOf(attr->tensor)
                         : values(node_.InputIndex(name));
}

std::optional<Sizes> InferContext::constant_values(PortName name) const {
  const Node::AttrInput* attr = node_.attr_input(name);
  return attr != nullptr ? IntegersOf(attr->tensor)
                         : constant_values(node_.InputIndex(name));
}

Dim InferContext::scalar(PortName name) {
  return node_.attr_input(name) != nullptr ? OnlyElement(values(name))
                                           : scalar(node_.InputIndex(name));
}

Dim InferContext::NewSize(Dim at_most) {
  if (reasoner_ == nullptr || !status_.ok()) return Dim::Unknown();
  if (IsOfAnotherGraph(at_most, node_)) {
    Fail(ForeignDimError(node_));
    return Dim::Unknown();
  }
  return at_most == 0 ? at_most : reasoner_->NewSize(at_most);
}

void InferContext::Require(const Condition& condition, const char* rule) {
  if (IsOfAnotherGraph(condition.left, node_) ||
      IsOfAnotherGraph(condition.right, node_)) {
    return Fail(ForeignDimError(node_));
  }
  const Truth truth = Prove(condition);
  if (truth == Truth::kYes || !status_.ok()) return;
  if (condition.left == Dim::Overflow() || condition.right == Dim::Overflow()) {
    Fail(Invalid(rule, ", but a size overflows"));
  } else if (truth == Truth::kNo) {
    Fail(Invalid(rule, ", but ", DescribeRefuted(condition)));
  } else if (reasoner_ != nullptr && !condition.left.is_unknown() &&
             !condition.right.is_unknown()) {
    reasoner_->Require(condition, rule);
  }
}

void InferContext::RequireDivisible(Dim dim, Dim divisor, const char* rule) {
  const Condition condition = Divisible(dim, divisor);
  if (Prove(condition) != Truth::kNo) return Require(condition, rule);
  Fail(Invalid(rule, ", but ", dim.ToString(), " is no multiple of ",
               divisor.ToString()));
}

Dim InferContext::Unify(Dim a, Dim b, const char* rule) {
  if (a == b) return a;
  Require(Equal(a, b), rule);
  return IsBetterKnown(a, b) ? a : b;
}

Shape InferContext::Unify(const Shape& a, const Shape& b, const char* rule) {
  if (!a.has_rank() || !b.has_rank()) return a.has_rank() ? a : b;
  Shape result = a;
  if (a.rank() != b.rank()) {
    Fail(Invalid(rule, ", but ", a.ToString(), " and ", b.ToString(),
                 " differ in rank"));
    return result;
  }
  for (int i = 0; i < a.rank(); ++i) result[i] = Unify(a[i], b[i], rule);
  return result;
}

Dim InferContext::Broadcast(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (IsCapped(a, b) || IsCapped(b, a)) return Unify(a, b, kBroadcastRule);
  const bool a_stays = Holds(NotEqual(a, 1));
  const bool b_stays = Holds(NotEqual(b, 1));
  if (a_stays && b_stays && Prove(Equal(a, b)) != Truth::kNo) {
    return Unify(a, b, kBroadcastRule);
  }
  if (a_stays != b_stays) {
    Require(a_stays ? BroadcastsTo(b, a) : BroadcastsTo(a, b), kBroadcastRule);
    return a_stays ? a : b;
  }
  Require(Broadcastable(a, b), kBroadcastRule);
  return BroadcastOf(a, b);
}

Shape InferContext::Broadcast(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return {};
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int i = 1; i <= std::min(a.rank(), b.rank()); ++i) {
    result[result.rank() - i] = Broadcast(a[a.rank() - i], b[b.rank() - i]);
  }
  return result;
}

void InferContext::RequireBroadcastsTo(const Shape& from, const Shape& to,
                                       const char* rule) {
  if (!from.has_rank() || !to.has_rank()) return;
  if (from.rank() > to.rank()) {
    return Fail(Invalid(rule, ", but ", from.ToString(), " has more dims than ",
                        to.ToString()));
  }
  for (int i = 1; i <= from.rank(); ++i) {
    const Dim source = from[from.rank() - i];
    const Dim target = to[to.rank() - i];
    if (source == target || source == 1) continue;
    const bool must_equal =
        source.is_symbolic() && (IsCapped(source, target) || target == 1);
    Require(must_equal || Holds(NotEqual(source, 1))
                ? Equal(source, target)
                : BroadcastsTo(source, target),
            rule);
  }
}

absl::StatusOr<Shape> InferContext::ShapeOfRank(int index, int rank) const {
  if (!shape(index).has_rank()) return Shape::OfRank(rank);
  if (shape(index).rank() != rank) {
    return WrongRank(node_.InputName(index), rank, shape(index));
  }
  return shape(index);
}

absl::StatusOr<Shape> InferContext::ShapeOfRank(PortName name, int rank) const {
  const int index = node_.InputIndex(name);
  if (has_input(index)) return ShapeOfRank(index, rank);
  if (shape(name).rank() != rank)
    return WrongRank(name.text(), rank, shape(name));
  return shape(name);
}

absl::Status ApplyRule(const Rule& rule, InferContext& context) {
  const auto to_error = [&](const Mistake& mistake) {
    return MistakeError("its rule", mistake, context.node(),
                        context.constants());
  };
  absl::Status status = CatchMistakes([&] { return rule(context); }, to_error);
  // A refuted condition came first, and may be why the rule gave up.
  return context.status().ok() ? status : context.status();
}

absl::Status ApplyShapeRules(absl::Span<const Rule> rules,
                             InferContext& context) {
  for (const Rule& rule : rules) {
    OPFORGE_RETURN_IF_ERROR(ApplyRule(rule, context));
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    ValueType& output = context.output(i);
    OPFORGE_RETURN_IF_ERROR(CheckSizes(context, output.shape));
    if (!output.is_tensor()) {
      ImportDims(context.node().graph().dim_table(), output);
    }
  }
  return context.node().op().num_columns > 0 ? SettleColumns(context)
                                             : absl::OkStatus();
}

absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank,
                                  absl::string_view what) {
  if (axis < -rank || axis >= rank) {
    return Invalid(what, " ", axis, " is out of range for rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

RuleRegistrar::RuleRegistrar(const OpDomain& domain, const char* op, Kind kind,
                             Rule rule) {
  Registry& registry = Registry::Of(domain.layer);
  if (kind == Kind::kShape) {
    registry.AddShapeRule(domain.name, op, std::move(rule));
  } else {
    registry.AddValueRule(domain.name, op, std::move(rule));
  }
}

}  // namespace opforge
