// Shape arithmetic, rewritten by what inference knows of its elements.

#include <algorithm>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include "graph/base/hash_table.h"
#include "graph/dims/condition.h"
#include "passes/arguments.h"
#include "passes/builtin.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge {
namespace {

// Longer results are left to fold-constants, which limits a model's growth.
constexpr int64_t kMaxFoldedSizes = 16;

// Whether inference may have followed the elements exactly. A float is taken
// only from a value rule on constants, since fold-constants runs the kernels.
bool IsFollowed(const Value* output) {
  if (output == nullptr || !TrackedCount(output->type())) return false;
  const DataType dtype = output->type().dtype;
  const absl::Span<Value* const> inputs = output->producer()->inputs();
  return IsInteger(dtype) || dtype == DT_BOOL ||
         (output->producer()->op().kernels.empty() &&
          std::all_of(inputs.begin(), inputs.end(), IsFixed));
}

bool HasFollowedOutputs(const Node& node) {
  return node.num_outputs() > 0 &&
         std::all_of(node.outputs().begin(), node.outputs().end(),
                     IsFollowed) &&
         node.subgraphs().empty() && IsDeterministic(node);
}

void FoldKnownElements(Node& node, Rewriter& rewriter) {
  if (!HasFollowedOutputs(node)) return;
  absl::InlinedVector<Tensor, 2> tensors;
  for (const Value* output : node.outputs()) {
    Knowledge known = rewriter.KnowledgeOf(*output);
    if (!known.elements.has_value() || known.symbolic ||
        known.elements.num_elements() > kMaxFoldedSizes) {
      return;
    }
    tensors.push_back(std::move(known.elements));
  }
  absl::InlinedVector<Value*, 2> constants;
  for (Tensor& tensor : tensors)
    constants.push_back(rewriter.AddConstant(std::move(tensor)));
  rewriter.Replace(node, constants);
}

// Computes each symbolic tensor once, and takes sizes straight from the first
// Shape that has them.
class SizeSharer {
 public:
  void operator()(Node& node, Rewriter& rewriter) {
    if (node.num_outputs() != 1 || !HasFollowedOutputs(node) ||
        IsOp(&node, "Identity"))
      return;
    Value* output = node.output();
    const Knowledge known = rewriter.KnowledgeOf(*output);
    if (!known.symbolic) return;
    const absl::Span<const Dim> words = known.elements.elements<Dim>();
    const Dims elements(words.begin(), words.end());
    if (std::any_of(elements.begin(), elements.end(),
                    [](Dim dim) { return dim.is_unknown(); }))
      return;

    Value*& first = first_[{output->type().dtype,
                            output->type().shape.ToSizes(), elements}];
    if (first != nullptr && IsVisible(*first, node.graph()))
      return rewriter.Replace(node, first);
    first = output;
    if (IsOp(&node, "Shape")) {
      NoteSource(*output, elements);
    } else if (Value* picked = PickFromSource(node, elements, rewriter)) {
      first = picked;
      rewriter.Replace(node, picked);
    }
  }

 private:
  struct Source {
    bool is_visible_in(const Graph& graph) const {
      return shape != nullptr && IsVisible(*shape, graph);
    }

    Value* shape = nullptr;
    Dims elements;
  };

  void NoteSource(Value& shape, const Dims& elements) {
    for (const Dim element : elements) {
      if (element.is_constant()) continue;
      Source& source = sources_[element];
      if (!source.is_visible_in(shape.graph())) source = {&shape, elements};
    }
  }

  // One Gather that gives the elements, unless `node` is as direct already.
  Value* PickFromSource(const Node& node, const Dims& elements,
                        Rewriter& rewriter) const {
    const ValueType& type = node.output()->type();
    const auto symbolic =
        std::find_if(elements.begin(), elements.end(),
                     [](Dim dim) { return dim.is_symbolic(); });
    const auto found =
        symbolic != elements.end() ? sources_.find(*symbolic) : sources_.end();
    if (type.dtype != DT_INT64 || found == sources_.end() ||
        !found->second.is_visible_in(node.graph()))
      return nullptr;
    const Source& source = found->second;
    if (std::all_of(node.inputs().begin(), node.inputs().end(),
                    [&](const Value* input) {
                      return input == nullptr || input == source.shape ||
                             IsFixed(input);
                    })) {
      return nullptr;
    }
    Sizes positions;
    for (const Dim element : elements) {
      const auto at =
          std::find(source.elements.begin(), source.elements.end(), element);
      if (at == source.elements.end()) return nullptr;
      positions.push_back(at - source.elements.begin());
    }
    absl::StatusOr<Tensor> indices =
        Tensor::Copy(DT_INT64, type.shape.ToSizes(), positions.data(),
                     positions.size() * sizeof(int64_t));
    if (!indices.ok()) return nullptr;
    return rewriter.Add(
        "Gather", {source.shape, rewriter.AddConstant(*std::move(indices))});
  }

  HashMap<std::tuple<DataType, Sizes, Dims>, Value*> first_;
  HashMap<Dim, Source> sources_;
};

bool IsComputed(const Node& node, PortName port) {
  return node.input(port) != nullptr && !IsFixed(node.input(port));
}

void FixReshapeTarget(Node& reshape, Rewriter& rewriter) {
  // Keeping the -1 keeps what it proves: that the other sizes are not 0.
  const Dims given =
      SymbolicList(reshape.input("shape"), rewriter).value_or(Dims());
  const auto open = std::find(given.begin(), given.end(), Dim(-1));
  const std::optional<Sizes> target = ConstantTarget(
      reshape.input("data")->type().shape, reshape.output()->type().shape,
      open != given.end() ? static_cast<int>(open - given.begin()) : -1);
  if (!target) return;
  rewriter.SetAttr(reshape, "allowzero", {});
  rewriter.SetInput(reshape, reshape.InputIndex("shape"),
                    rewriter.AddIntegers(*target));
}

// A 1 leaves the input's dim as it is.
void FixExpandTarget(Node& expand, Rewriter& rewriter) {
  const Shape& from = expand.input("input")->type().shape;
  const Shape& to = expand.output()->type().shape;
  if (!from.has_rank() || !to.has_rank()) return;
  Sizes target;
  for (int axis = 0; axis < to.rank(); ++axis) {
    const int source = axis - (to.rank() - from.rank());
    const bool stays = source >= 0 && SameDim(from[source], to[axis]);
    if (!stays && !to[axis].is_constant()) return;
    target.push_back(stays ? 1 : to[axis].value());
  }
  rewriter.SetInput(expand, expand.InputIndex("shape"),
                    rewriter.AddIntegers(target));
}

// A bound of a forward slice, counted from the end of `size` if need be.
std::optional<int64_t> ConstantBound(Dim bound, Dim size) {
  if (bound.is_constant()) return bound.value();
  if (Holds(LessEqual(size, bound))) return std::numeric_limits<int64_t>::max();
  const Dim from_end = bound - size;
  if (from_end.is_constant() && Holds(LessEqual(0, bound)))
    return from_end.value();
  return std::nullopt;
}

void FixSliceBounds(Node& slice, PortName port, Rewriter& rewriter) {
  if (!IsComputed(slice, port)) return;
  const std::optional<SliceAxes> sliced = SliceAxes::Of(slice);
  const std::optional<Dims> bounds = SymbolicList(slice.input(port), rewriter);
  if (!sliced || !bounds || bounds->size() != sliced->axes.size()) return;
  const Shape& data = slice.input("data")->type().shape;
  Sizes constants;
  for (size_t i = 0; i < bounds->size(); ++i) {
    const std::optional<int64_t> bound =
        ConstantBound((*bounds)[i], data[static_cast<int>(sliced->axes[i])]);
    if (!bound || sliced->steps[i] <= 0) return;
    constants.push_back(*bound);
  }
  rewriter.SetInput(slice, slice.InputIndex(port),
                    rewriter.AddIntegers(constants));
}

void FixArguments(Node& node, Rewriter& rewriter) {
  if (IsOp(&node, "Slice")) {
    FixSliceBounds(node, "starts", rewriter);
    FixSliceBounds(node, "ends", rewriter);
  } else if (IsComputed(node, "shape")) {
    if (IsOp(&node, "Reshape")) return FixReshapeTarget(node, rewriter);
    FixExpandTarget(node, rewriter);
  }
}

}  // namespace

Pass FoldSizesPass() { return {"fold-sizes", {}, FoldKnownElements}; }

Pass ShareSizesPass() { return {"share-sizes", {}, SizeSharer()}; }

Pass ConstantArgumentsPass() {
  return {"constant-arguments", {"Reshape", "Expand", "Slice"}, FixArguments};
}

}  // namespace opforge
