// Makes one node of two that follow each other.

#include <algorithm>
#include <array>
#include <optional>

#include "graph/dims/condition.h"
#include "passes/arguments.h"
#include "passes/builtin.h"

namespace opforge {
namespace {

constexpr std::array<const char*, 4> kReshapingOps = {"Reshape", "Flatten",
                                                      "Squeeze", "Unsqueeze"};

// Past this, merging a long chain of Concats would copy inputs over and over.
constexpr int kMaxConcatInputs = 64;

Node* MatchReshaping(const Value* value) {
  for (const char* op : kReshapingOps) {
    if (Node* producer = MatchProducer(value, op)) return producer;
  }
  return nullptr;
}

// The axes of `longer` that are 1s added to `shorter`, if that is all it adds.
std::optional<Sizes> AddedOnes(const Shape& shorter, const Shape& longer) {
  if (!shorter.has_rank() || shorter.rank() >= longer.rank())
    return std::nullopt;
  Sizes added;
  int next = 0;
  for (int axis = 0; axis < longer.rank(); ++axis) {
    if (next < shorter.rank() && SameDim(shorter[next], longer[axis])) {
      ++next;
    } else if (longer[axis] == 1) {
      added.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return next == shorter.rank() ? std::optional(added) : std::nullopt;
}

// One node that gives `source` the shape of `node`'s output, or null.
Value* ReshapeDirectly(Value* source, const Node& node, Rewriter& rewriter) {
  const Shape& from = source->type().shape;
  const Shape& to = node.output()->type().shape;
  if (const std::optional<Sizes> axes = AddedOnes(from, to)) {
    return AddWithAxes("Unsqueeze", source, *axes, node.graph(), rewriter);
  }
  if (const std::optional<Sizes> axes = AddedOnes(to, from)) {
    return AddWithAxes("Squeeze", source, *axes, node.graph(), rewriter);
  }
  const std::optional<Sizes> target = ConstantTarget(from, to);
  if (!target ||
      node.graph().FindOp(kOnnxDomain, "Reshape").FindInput("shape") < 0) {
    return nullptr;
  }
  return rewriter.Add("Reshape", {source, rewriter.AddIntegers(*target)});
}

// Whether a Reshape's target means the same for any input of as many elements.
bool CopiesNoDim(const Node& reshape, const Rewriter& rewriter) {
  const std::optional<Dims> target =
      SymbolicList(reshape.input("shape"), rewriter);
  const bool allow_zero = reshape.attr("allowzero").AsBool();
  if (!target) return false;
  const bool may_have_zero =
      !std::all_of(target->begin(), target->end(),
                   [](Dim size) { return Holds(NotEqual(size, 0)); });
  // ONNX Runtime sizes a -1 beside a true 0 from the input's other dims.
  return !may_have_zero ||
         (allow_zero &&
          std::all_of(target->begin(), target->end(),
                      [](Dim size) { return Holds(LessEqual(0, size)); }));
}

void MergeReshapes(Node& node, Rewriter& rewriter) {
  const Node* inner = MatchReshaping(node.input(0));
  if (inner == nullptr) return;
  Value* source = inner->input(0);
  if (SameShape(source->type().shape, node.output()->type().shape))
    return rewriter.Replace(node, source);
  if (Value* merged = ReshapeDirectly(source, node, rewriter))
    return rewriter.Replace(node, merged);
  if (IsOp(&node, "Reshape") && CopiesNoDim(node, rewriter))
    rewriter.SetInput(node, 0, source);
}

void MergeTransposes(Node& node, Rewriter& rewriter) {
  const Node* inner = MatchProducer(node.input(0), "Transpose");
  if (inner == nullptr) return;
  const std::optional<Sizes> first = PermutationOf(*inner);
  std::optional<Sizes> perm = PermutationOf(node);
  if (!first || !perm || first->size() != perm->size()) return;
  for (int64_t& axis : *perm) axis = (*first)[axis];
  if (std::is_sorted(perm->begin(), perm->end()))
    return rewriter.Replace(node, inner->input(0));
  rewriter.SetAttr(node, "perm", AttrValue::OfListInt(*perm));
  rewriter.SetInput(node, 0, inner->input(0));
}

bool IsNumber(DataType type) {
  return IsInteger(type) || IsFloating(type) || type == DT_BOOL;
}

// Whether `to` holds every value of `from`, and converts on as `from` would.
bool Widens(DataType from, DataType to) {
  if (from == DT_BOOL) return IsNumber(to);
  const bool same_kind =
      IsFloating(from) ? IsFloating(to)
                       : IsInteger(from) &&
                             (IsSignedInteger(to) || (IsUnsignedInteger(from) &&
                                                      IsUnsignedInteger(to)));
  return same_kind && ElementBits(from) < ElementBits(to);
}

void MergeCasts(Node& node, Rewriter& rewriter) {
  const Node* inner = MatchProducer(node.input(0), "Cast");
  if (inner == nullptr) return;
  const DataType from = inner->input(0)->type().dtype;
  const DataType to = node.output()->type().dtype;
  if (!Widens(from, node.input(0)->type().dtype) || !IsNumber(to)) return;
  if (from == to) return rewriter.Replace(node, inner->input(0));
  rewriter.SetInput(node, 0, inner->input(0));
}

// The second input of a CastLike is then no longer computed for its type alone.
void CastToKnownType(Node& node, Rewriter& rewriter) {
  const ValueType& to = node.output()->type();
  if (!to.has_dtype()) return;
  std::vector<Attribute> attrs(node.attrs().begin(), node.attrs().end());
  attrs.push_back({"to", AttrValue::OfType(to.dtype)});
  rewriter.Replace(node,
                   rewriter.Add("Cast", {node.input(0)}, std::move(attrs)));
}

// A Slice's starts, ends, axes and steps, if they are constant inputs.
std::optional<std::array<Sizes, 4>> SliceLists(const Node& slice) {
  const std::optional<Sizes> starts = MatchIntegers(slice.input("starts"));
  const std::optional<Sizes> ends = MatchIntegers(slice.input("ends"));
  const std::optional<SliceAxes> sliced = SliceAxes::Of(slice);
  if (!starts || !ends || !sliced) return std::nullopt;
  return std::array{*starts, *ends, sliced->axes, sliced->steps};
}

void MergeSlices(Node& node, Rewriter& rewriter) {
  const Node* inner = MatchFusable(node.input("data"), "Slice");
  if (inner == nullptr) return;
  auto lists = SliceLists(*inner);
  const auto more = SliceLists(node);
  if (!lists || !more) return;
  const Sizes& axes = (*lists)[2];
  if (std::find_first_of(axes.begin(), axes.end(), (*more)[2].begin(),
                         (*more)[2].end()) != axes.end())
    return;
  std::vector<Value*> inputs = {inner->input("data")};
  for (size_t i = 0; i < lists->size(); ++i) {
    Sizes& list = (*lists)[i];
    list.insert(list.end(), (*more)[i].begin(), (*more)[i].end());
    inputs.push_back(rewriter.AddIntegers(list));
  }
  rewriter.Replace(node, rewriter.Add("Slice", inputs));
}

void MergeConcats(Node& node, Rewriter& rewriter) {
  const AttrValue& axis = node.attr("axis");
  std::vector<Value*> inputs;
  for (Value* input : node.inputs()) {
    const Node* inner = MatchFusable(input, "Concat");
    if (inner != nullptr && inner->attr("axis") == axis) {
      inputs.insert(inputs.end(), inner->inputs().begin(),
                    inner->inputs().end());
    } else {
      inputs.push_back(input);
    }
  }
  const int count = static_cast<int>(inputs.size());
  if (count == node.num_inputs() || count > kMaxConcatInputs) return;
  rewriter.Replace(node,
                   rewriter.Add("Concat", inputs,
                                {node.attrs().begin(), node.attrs().end()}));
}

}  // namespace

Pass MergeReshapesPass() {
  return {"merge-reshapes",
          {kReshapingOps.begin(), kReshapingOps.end()},
          MergeReshapes};
}

Pass MergeTransposesPass() {
  return {"merge-transposes", {"Transpose"}, MergeTransposes};
}
Pass MergeCastsPass() { return {"merge-casts", {"Cast"}, MergeCasts}; }
Pass ResolveCastLikePass() {
  return {"resolve-cast-like", {"CastLike"}, CastToKnownType};
}
Pass MergeSlicesPass() { return {"merge-slices", {"Slice"}, MergeSlices}; }
Pass MergeConcatsPass() { return {"merge-concats", {"Concat"}, MergeConcats}; }

}  // namespace opforge
