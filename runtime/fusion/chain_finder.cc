#include "runtime/fusion/chain_finder.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/base/hash_table.h"
#include "passes/arguments.h"
#include "passes/match.h"
#include "runtime/fusion/chain.h"
#include "runtime/fusion/region_plan.h"

namespace opforge {
namespace {

using OperandKind = ChainInstruction::Kind;

constexpr int kMaxChainNodes = 32;
constexpr int64_t kMaxChainWidth = int64_t{1} << 14;

// A chain does what opforge's own kernel does, and so stands for no other.
bool IsBuiltin(const UnplacedStep& step, absl::string_view op) {
  return step.step.routine == nullptr && IsOp(&step.step.node(), op) &&
         step.step.kernel().is_builtin &&
         step.step.kernel().priority > Kernel::kReferencePriority &&
         step.outputs[0]->type().dtype == DT_FLOAT;
}

std::optional<ChainOp> ArithmeticOf(const UnplacedStep& step) {
  if (IsBuiltin(step, "Add")) return ChainOp::kAdd;
  if (IsBuiltin(step, "Mul")) return ChainOp::kMultiply;
  if (IsBuiltin(step, "Sub")) return ChainOp::kSubtract;
  if (IsBuiltin(step, "Div")) return ChainOp::kDivide;
  if (IsBuiltin(step, "Abs")) return ChainOp::kAbs;
  if (IsBuiltin(step, "Relu")) return ChainOp::kRelu;
  return std::nullopt;
}

std::optional<ChainSink> SinkOf(const UnplacedStep& step) {
  if (!IsBuiltin(step, "ScatterND")) return std::nullopt;
  const std::string& reduction = step.step.node().attr("reduction").AsString();
  if (reduction == "add") return ChainSink::kAdd;
  if (reduction == "max") return ChainSink::kMax;
  if (reduction == "min") return ChainSink::kMin;
  return reduction == "mul" ? std::nullopt : std::optional(ChainSink::kStore);
}

const Shape& ShapeOf(TensorKey key) { return key.value->type().shape; }

// The kernel starts such a sum as ChainSink::kLaneSums does, so it gets the
// same bits from the lanes' sums as from the whole rows.
bool SumsByLanes(const UnplacedStep& step) {
  constexpr int64_t kLongRun = 256;
  if (!IsBuiltin(step, "ReduceSum") || !ReducesLastAxisAlone(step.step.node()))
    return false;
  const Dim length = ShapeOf(step.inputs[0]).dims().back();
  return length.is_constant() && length.value() < kLongRun &&
         length.value() % kChainLanes == 0;
}

// The steps of a block, and how often each value is still read.
struct BlockSteps {
  const UnplacedStep* ProducerOf(TensorKey key) const {
    const auto found = producers.find(key);
    return found != producers.end() ? found->second : nullptr;
  }

  HashMap<TensorKey, const UnplacedStep*> producers;
  HashMap<TensorKey, int> reads;
  HashSet<TensorKey> summed_by_lanes;
};

// Makes the chain that ends at one step, for one choice of leading dims.
class ChainBuilder {
 public:
  // `shape` is that of the rows that the chain computes.
  ChainBuilder(const BlockSteps& block, const Shape& shape, int num_leading)
      : block_(block), shape_(shape), num_leading_(num_leading) {
    chain_.num_leading_dims = num_leading;
    for (int axis = num_leading; axis < shape.rank(); ++axis) {
      chain_.row_dims.push_back(shape[axis].value());
      width_ *= shape[axis].value();
    }
    chain_.target.row_size = width_;
  }

  // Returns the number of nodes that the chain stands for, which may be 0.
  int Build(const UnplacedStep& root) {
    if (const std::optional<ChainSink> sink = SinkOf(root)) {
      const std::optional<int> depth =
          TupleDepth(root.inputs[0], root.inputs[1]);
      if (!depth) return 0;
      chain_.sink = *sink;
      chain_.target = LookupSource(root.inputs[0], root.inputs[1], *depth);
      num_nodes_ = 1;
      Compute(root.inputs[2], 0);
    } else if (CanCompute(root)) {
      ComputeNode(root, 0);
      const TensorKey output = root.outputs[0];
      if (chain_.row_dims.size() == 1 &&
          block_.summed_by_lanes.contains(output) &&
          block_.reads.find(output)->second == 1) {
        chain_.sink = ChainSink::kLaneSums;
        chain_.target.row_size = kChainLanes;
      }
    }
    return chain_.leading_input >= 0 ? num_nodes_ : 0;
  }

  UnplacedStep TakeStep(const UnplacedStep& root) {
    UnplacedStep step = root;
    step.inputs = std::move(inputs_);
    step.step.outputs[0].continued_input = chain_.target.input;
    step.step.num_own_inputs = static_cast<int>(step.inputs.size());
    step.step.routine = MakeChainRoutine(std::move(chain_));
    return step;
  }

 private:
  struct Operand {
    ChainInstruction instruction;
    Chain::Source source;
  };

  int Input(TensorKey key) {
    if (!absl::c_linear_search(inputs_, key)) inputs_.push_back(key);
    return static_cast<int>(absl::c_find(inputs_, key) - inputs_.begin());
  }

  Chain::Source LookupSource(TensorKey table, TensorKey index, int depth) {
    chain_.leading_input = Input(index);
    return {.input = Input(table),
            .index = chain_.leading_input,
            .depth = depth,
            .row_size = width_,
            .sees_past_block = block_.ProducerOf(index) == nullptr};
  }

  // The dim of `shape` that is broadcast to `axis` of the chain's.
  Dim DimAt(const Shape& shape, int axis) const {
    const int own = axis - (shape_.rank() - shape.rank());
    return own >= 0 ? shape[own] : 1;
  }

  // A region has checked that all its rows are as many, whatever their names.
  bool HasLeadingDims(TensorKey key) const {
    const Shape& shape = ShapeOf(key);
    if (key.variant != 0 || shape.rank() < num_leading_) return false;
    for (int axis = 1; axis < num_leading_; ++axis) {
      if (!SameDim(shape[axis], shape_[axis])) return false;
    }
    return true;
  }

  // How a tensor is read as it lies in memory, if a chain can read it so.
  std::optional<Operand> DenseOperand(TensorKey key) const {
    const Shape& shape = ShapeOf(key);
    Operand operand = {{ChainOp::kLoad}, {.is_shared = true, .row_size = 1}};
    for (int axis = 0; axis < num_leading_; ++axis) {
      operand.source.is_shared &= DimAt(shape, axis) == 1;
    }
    if (!operand.source.is_shared &&
        !(shape.rank() == shape_.rank() && HasLeadingDims(key))) {
      return std::nullopt;
    }
    int axis = num_leading_;
    for (; axis < shape_.rank() && DimAt(shape, axis) == shape_[axis]; ++axis) {
      operand.source.row_size *= shape_[axis].value();
    }
    for (; axis < shape_.rank(); ++axis) {
      if (DimAt(shape, axis) != 1) return std::nullopt;
    }
    const int64_t group = width_ / operand.source.row_size;
    if (group == 1) return operand;
    operand.instruction.kind = OperandKind::kNumber;
    if (group == width_) return operand;
    if (group % kChainLanes != 0) return std::nullopt;
    operand.instruction.kind = OperandKind::kGroups;
    for (int64_t column = 0; column < width_; column += kChainLanes) {
      operand.instruction.groups.push_back(column / group);
    }
    return operand;
  }

  bool HasWholeRows(TensorKey table, int depth) const {
    const Dims& dims = ShapeOf(table).dims();
    return depth > 0 && depth <= static_cast<int>(dims.size()) &&
           std::equal(dims.begin() + depth, dims.end(),
                      shape_.dims().begin() + num_leading_,
                      shape_.dims().end());
  }

  // The length of the tuples, if there is one for each row and it names a row.
  std::optional<int> TupleDepth(TensorKey table, TensorKey index) const {
    const Shape& tuples = ShapeOf(index);
    if (tuples.rank() != num_leading_ + 1 || !HasLeadingDims(index) ||
        !tuples[num_leading_].is_constant()) {
      return std::nullopt;
    }
    const auto depth = static_cast<int>(tuples[num_leading_].value());
    return HasWholeRows(table, depth) ? std::optional(depth) : std::nullopt;
  }

  // The depth of the lookup that `step` is, if it gives the chain's rows.
  std::optional<int> LookupDepth(const UnplacedStep* step) const {
    if (step == nullptr || step->inputs[0].variant != kWholeVariant) {
      return std::nullopt;
    }
    if (IsBuiltin(*step, "GatherND")) {
      return TupleDepth(step->inputs[0], step->inputs[1]);
    }
    const bool gathers_rows = IsBuiltin(*step, "Gather") &&
                              ShapeOf(step->inputs[1]).rank() == num_leading_ &&
                              HasLeadingDims(step->inputs[1]) &&
                              HasWholeRows(step->inputs[0], 1);
    return gathers_rows ? std::optional(1) : std::nullopt;
  }

  bool CanCompute(const UnplacedStep& step) const {
    const std::optional<Operand> output = DenseOperand(step.outputs[0]);
    return num_nodes_ < kMaxChainNodes && ArithmeticOf(step) && output &&
           output->instruction.kind == OperandKind::kRow &&
           !output->source.is_shared &&
           absl::c_all_of(step.inputs, [&](TensorKey input) {
             return DenseOperand(input).has_value();
           });
  }

  // The step that gives `key`, if the chain can do it and nothing else reads
  // it.
  const UnplacedStep* InnerStep(TensorKey key, int own_reads = 1) const {
    const UnplacedStep* step = block_.ProducerOf(key);
    return step != nullptr && block_.reads.find(key)->second == own_reads &&
                   CanCompute(*step)
               ? step
               : nullptr;
  }

  void Emit(ChainInstruction instruction, const Chain::Source& source = {}) {
    chain_.code.push_back(std::move(instruction));
    chain_.sources.push_back(source);
    chain_.scales.emplace_back();
  }

  void EraseInstruction(size_t index) {
    chain_.code.erase(chain_.code.begin() + index);
    chain_.sources.erase(chain_.sources.begin() + index);
    chain_.scales.erase(chain_.scales.begin() + index);
  }

  // Makes one instruction of a last two that load a row times a number.
  void MergeScaledLoad() {
    const size_t last = chain_.code.size() - 1;
    const ChainInstruction& load = chain_.code[last - 1];
    const ChainInstruction& multiply = chain_.code[last];
    const bool loads_number = load.kind == OperandKind::kNumber;
    const size_t row = loads_number ? last : last - 1;
    const size_t number = loads_number ? last - 1 : last;
    if (load.op != ChainOp::kLoad || multiply.op != ChainOp::kMultiply ||
        chain_.code[row].kind != OperandKind::kRow ||
        chain_.code[number].kind != OperandKind::kNumber) {
      return;
    }
    chain_.code[row] = {.op = ChainOp::kLoad,
                        .kind = OperandKind::kScaledRow,
                        .scales_from_left = loads_number};
    chain_.scales[row] = chain_.sources[number];
    EraseInstruction(number);
  }

  // Applies `op` to the accumulator and the tensor `key`.
  void Apply(ChainOp op, TensorKey key) {
    const UnplacedStep* producer = block_.ProducerOf(key);
    if (const std::optional<int> depth = LookupDepth(producer)) {
      ++num_nodes_;
      return Emit(
          {op}, LookupSource(producer->inputs[0], producer->inputs[1], *depth));
    }
    Operand operand = DenseOperand(key).value_or(Operand());
    operand.instruction.op = op;
    operand.source.input = Input(key);
    if (!operand.source.is_shared) chain_.leading_input = operand.source.input;
    Emit(std::move(operand.instruction), operand.source);
  }

  // Leaves `key` in the accumulator. The first `saved` saved rows are in use.
  void Compute(TensorKey key, int saved, int own_reads = 1) {
    if (const UnplacedStep* step = InnerStep(key, own_reads)) {
      return ComputeNode(*step, saved);
    }
    Apply(ChainOp::kLoad, key);
  }

  void ComputeNode(const UnplacedStep& step, int saved) {
    ++num_nodes_;
    const ChainOp op = ArithmeticOf(step).value_or(ChainOp::kLoad);
    const TensorKey left = step.inputs[0];
    const TensorKey right = step.inputs.back();
    if (op == ChainOp::kAbs || op == ChainOp::kRelu) {
      Compute(left, saved);
      Emit({op});
    } else if (left == right && op == ChainOp::kMultiply) {
      Compute(left, saved, 2);
      Emit({ChainOp::kSquare});
    } else if (InnerStep(right) == nullptr || saved == kMaxSavedRows) {
      Compute(left, saved);
      Apply(op, right);
      MergeScaledLoad();
    } else if (InnerStep(left) == nullptr) {
      Compute(right, saved);
      Apply(op, left);
      chain_.code.back().is_reversed = true;
    } else {
      Compute(right, saved);
      Emit({ChainOp::kSave}, {.saved = saved});
      const size_t save = chain_.code.size() - 1;
      Compute(left, saved + 1);
      // A lone scaled row is added to the accumulator as it is read.
      if (op == ChainOp::kAdd && chain_.code.size() == save + 2) {
        chain_.code.back().op = op;
        chain_.code.back().is_reversed = true;
        return EraseInstruction(save);
      }
      Emit({op}, {.saved = saved});
    }
  }

  const BlockSteps& block_;
  const Shape& shape_;
  int num_leading_;
  int64_t width_ = 1;
  int num_nodes_ = 0;
  Chain chain_;
  absl::InlinedVector<TensorKey, 4> inputs_;
};

// The longest chain that ends at `root`, if it stands for several nodes.
std::optional<UnplacedStep> ChainEndingAt(const UnplacedStep& root,
                                          const BlockSteps& block) {
  const bool scatters = SinkOf(root).has_value();
  if (!scatters && !ArithmeticOf(root)) return std::nullopt;
  const Shape& shape = ShapeOf(scatters ? root.inputs[2] : root.outputs[0]);
  std::optional<UnplacedStep> best;
  int most_nodes = 1;
  Dim width = 1;
  for (int num_leading = shape.rank() - 1; num_leading > 0; --num_leading) {
    width = width * shape[num_leading];
    if (!width.is_constant() || width == 0 || width.value() > kMaxChainWidth)
      break;
    if (width.value() < kChainLanes) continue;
    ChainBuilder builder(block, shape, num_leading);
    const int num_nodes = builder.Build(root);
    if (num_nodes <= most_nodes) continue;
    most_nodes = num_nodes;
    best = builder.TakeStep(root);
  }
  return best;
}

}  // namespace

bool FuseChains(std::vector<UnplacedStep>& steps,
                absl::Span<const Value* const> results) {
  BlockSteps block;
  for (const UnplacedStep& step : steps) {
    for (const TensorKey input : step.inputs) ++block.reads[input];
    for (const Value* output : step.outputs) block.producers[output] = &step;
    if (SumsByLanes(step)) block.summed_by_lanes.insert(step.inputs[0]);
  }
  for (const Value* result : results) ++block.reads[result];

  // From the last step back, keeps those that something still needs.
  HashSet<TensorKey> needed;
  for (const Value* result : results) needed.insert(result);
  std::vector<UnplacedStep> kept;
  bool found = false;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (absl::c_none_of(step->outputs, [&](const Value* output) {
          return output != nullptr && needed.contains(output);
        })) {
      continue;
    }
    std::optional<UnplacedStep> chain = ChainEndingAt(*step, block);
    found |= chain.has_value();
    kept.push_back(std::move(chain).value_or(*step));
    for (const TensorKey input : kept.back().inputs) needed.insert(input);
  }
  steps.assign(kept.rbegin(), kept.rend());
  return found;
}

}  // namespace opforge
