// StridedSlice is Python's subscript: x[1, 2:, ..., None]. It becomes ONNX's
// Slice, Gather and Unsqueeze. The rank of x is not known yet, so the axes
// after an ellipsis count from the end.

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "parser/tensorflow_hook.h"

namespace opforge::tensorflow_format {
namespace {

constexpr int64_t kPastTheEnd = std::numeric_limits<int64_t>::max();
constexpr int64_t kBeforeTheStart = std::numeric_limits<int64_t>::min();

// One item of the subscript.
struct SubscriptItem {
  enum class Kind : uint8_t { kRange, kIndex, kNewAxis };

  Kind kind;
  // In the inputs begin, end and strides.
  int position;
  // Of the input, but of the output for a new axis.
  int64_t axis = 0;
};

class StridedSliceImport {
 public:
  explicit StridedSliceImport(TensorFlowNode& node)
      : node_(node), strides_(node.ConstantInts(3)), value_(node.input(0)) {}

  void Run() {
    if (strides_.size() > 32) node_.Fail(Invalid("it has over 32 strides"));
    if (std::count(strides_.begin(), strides_.end(), 0) > 0) {
      node_.Fail(Invalid("a stride is 0"));
    }
    if (!node_.status().ok()) return;
    ReadItems();
    CutRanges();
    PickIndices();
    const std::vector<int64_t> new_axes = AxesOf(ItemsOf(Kind::kNewAxis));
    if (!new_axes.empty()) {
      value_ = node_.Onnx("Unsqueeze", {value_, node_.Ints(new_axes)});
    }
    node_.SetOutputs({value_});
  }

 private:
  using Kind = SubscriptItem::Kind;
  using Items = std::vector<SubscriptItem>;

  bool IsSet(const char* mask, int position) const {
    return (node_.attr(mask).AsInt() >> position & 1) != 0;
  }

  void ReadItems() {
    const int count = static_cast<int>(strides_.size());
    int ellipsis = count;
    for (int i = 0; i < count; ++i) {
      if (!IsSet("ellipsis_mask", i)) continue;
      if (ellipsis != count) node_.Fail(Invalid("it has two ellipses"));
      ellipsis = i;
    }
    AddItems(0, ellipsis, 1);
    AddItems(count - 1, ellipsis, -1);
  }

  // Works inward from one end of the subscript.
  void AddItems(int first, int ellipsis, int step) {
    int64_t input_axis = step > 0 ? 0 : -1;
    int64_t output_axis = input_axis;
    for (int i = first; (ellipsis - i) * step > 0; i += step) {
      const Kind kind = IsSet("new_axis_mask", i)      ? Kind::kNewAxis
                        : IsSet("shrink_axis_mask", i) ? Kind::kIndex
                                                       : Kind::kRange;
      items_.push_back(
          {kind, i, kind == Kind::kNewAxis ? output_axis : input_axis});
      if (kind != Kind::kNewAxis) input_axis += step;
      if (kind != Kind::kIndex) output_axis += step;
    }
  }

  Items ItemsOf(Kind kind) const {
    Items items = items_;
    std::erase_if(items,
                  [&](const SubscriptItem& item) { return item.kind != kind; });
    return items;
  }

  static std::vector<int64_t> AxesOf(const Items& items) {
    std::vector<int64_t> axes;
    for (const SubscriptItem& item : items) axes.push_back(item.axis);
    return axes;
  }

  // An element of begin or end, if that input is a constant.
  std::optional<int64_t> ConstantBound(int input, int position) {
    if (FixedInts(*node_.input(input)) == nullptr) return std::nullopt;
    const std::vector<int64_t> bounds = node_.ConstantInts(input);
    if (bounds.size() == strides_.size()) return bounds[position];
    node_.Fail(Invalid("begin, end and strides must be equally long"));
    return 0;
  }

  // The ranges' starts (input 1) or ends (input 2).
  Value* Bounds(int input, const Items& ranges) {
    std::vector<int64_t> known;
    // Into `known`, followed by the input.
    std::vector<int64_t> picks;
    bool all_known = true;
    for (const SubscriptItem& item : ranges) {
      const bool forward = strides_[item.position] > 0;
      std::optional<int64_t> bound = ConstantBound(input, item.position);
      if (input == 1 && IsSet("begin_mask", item.position)) {
        bound = forward ? 0 : -1;
      } else if (input == 2 && IsSet("end_mask", item.position)) {
        bound = forward ? kPastTheEnd : kBeforeTheStart;
      }
      picks.push_back(bound ? std::ssize(known)
                            : std::ssize(ranges) + item.position);
      known.push_back(bound.value_or(0));
      all_known &= bound.has_value();
    }
    if (all_known) return node_.Ints(known);
    Value* pool = node_.Onnx(
        "Concat", {node_.Ints(known), node_.Cast(node_.input(input))},
        {{"axis", AttrValue::OfInt(0)}});
    return node_.Onnx("Gather", {pool, node_.Ints(picks)});
  }

  // A backward range that starts before the first element is empty, where Slice
  // would start it at that element. An end of 0 makes up for that.
  Value* EndEarlyStarts(const Items& ranges, Value* starts, Value* ends) {
    std::vector<int64_t> at_risk;
    for (const SubscriptItem& item : ranges) {
      at_risk.push_back(
          strides_[item.position] < 0 && !IsSet("begin_mask", item.position) &&
                  ConstantBound(1, item.position).value_or(-2) < -1
              ? 1
              : 0);
    }
    if (std::count(at_risk.begin(), at_risk.end(), 1) == 0) return ends;
    Value* sizes = node_.Onnx(
        "Gather", {node_.Onnx("Shape", {value_}), node_.Ints(AxesOf(ranges))});
    Value* early = node_.Onnx(
        "And", {node_.Cast(node_.Ints(at_risk), DT_BOOL),
                node_.Onnx("Less", {starts, node_.Onnx("Neg", {sizes})})});
    return node_.Onnx("Where", {early, node_.Scalar(0), ends});
  }

  void CutRanges() {
    const Items ranges = ItemsOf(Kind::kRange);
    if (ranges.empty()) return;
    std::vector<int64_t> steps;
    for (const SubscriptItem& item : ranges) {
      steps.push_back(strides_[item.position]);
    }
    Value* starts = Bounds(1, ranges);
    Value* ends = EndEarlyStarts(ranges, starts, Bounds(2, ranges));
    value_ = node_.Onnx(
        "Slice",
        {value_, starts, ends, node_.Ints(AxesOf(ranges)), node_.Ints(steps)});
  }

  // From the inside out, so that dropping an axis renumbers none still to come.
  void PickIndices() {
    const Items indices = ItemsOf(Kind::kIndex);
    for (auto item = indices.rbegin(); item != indices.rend(); ++item) {
      const std::optional<int64_t> known = ConstantBound(1, item->position);
      Value* index =
          known ? node_.Scalar(*known)
                : node_.Onnx("Gather",
                             {node_.input(1), node_.Scalar(item->position)});
      value_ = node_.Onnx("Gather", {value_, index},
                          {{"axis", AttrValue::OfInt(item->axis)}});
    }
  }

  TensorFlowNode& node_;
  std::vector<int64_t> strides_;
  Value* value_;
  Items items_;
};

// TensorFlow refuses a negative start, which ONNX's Slice counts from the end.
// ONNX has no assertions, so a lookup that is out of range stands in for one.
Value* RefuseNegativeStarts(TensorFlowNode& node, Value* starts) {
  if (const Tensor* known = FixedInts(*starts)) {
    const auto elements = known->elements<int64_t>();
    if (std::ranges::all_of(elements, [](int64_t x) { return x >= 0; })) {
      return starts;
    }
  }
  Value* is_negative = node.Cast(node.Onnx("Less", {starts, node.Scalar(0)}));
  Value* zeros = node.Onnx("Gather", {node.Ints({0}), is_negative});
  zeros->producer()->set_name(node.name() + "#begin must not be negative");
  return node.Onnx("Add", {starts, zeros});
}

// A size of -1 means the rest of the dim.
void ImportSlice(TensorFlowNode& node) {
  Value* starts = node.Cast(node.input(1));
  Value* sizes = node.Cast(node.input(2));
  Value* ends =
      node.Onnx("Where", {node.Onnx("Equal", {sizes, node.Scalar(-1)}),
                          node.Onnx("Shape", {node.input(0)}),
                          node.Onnx("Add", {starts, sizes})});
  Value* slice = node.Onnx(
      "Slice", {node.input(0), RefuseNegativeStarts(node, starts), ends});
  // Slice clamps a range that is too long, and Reshape then refuses it.
  node.SetOutputs(
      {node.Onnx("Reshape", {slice, node.Onnx("Sub", {ends, starts})},
                 {{"allowzero", AttrValue::OfInt(1)}})});
}

REG_TENSORFLOW_IMPORT_HOOK(StridedSlice, 4, [](TensorFlowNode& node) {
  StridedSliceImport(node).Run();
});
REG_TENSORFLOW_IMPORT_HOOK(Slice, 3, ImportSlice);

}  // namespace
}  // namespace opforge::tensorflow_format
