// Computes ahead of time what depends on constants alone, as far as that keeps
// the model's outputs and its size.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "graph/base/hash_table.h"
#include "graph/infer_context.h"
#include "graph/status.h"
#include "passes/builtin.h"
#include "passes/constant_expression.h"
#include "passes/disputes/dispute.h"

namespace opforge {
namespace {

// More than any machine holds, and far enough from the end of int64 to add to.
constexpr int64_t kEndlessBytes = int64_t{1} << 48;
// A node takes about this much in a file, so folding it saves as much.
constexpr int64_t kNodeBytes = 64;
// By default, all folds together may add this and a share of the weights.
constexpr int64_t kBaseGrowthBytes = 1024;
constexpr int64_t kWeightBytesPerByteOfGrowth = 100;
// A fold also works on tensors that it neither keeps nor frees. Up to this size
// they cost nothing. Larger ones may add up to a few times the weights.
constexpr int64_t kFreeWorkBytes = int64_t{1} << 20;
constexpr int64_t kWorkBytesPerWeightByte = 4;
// However small the weights are, a fold may hold this much in memory.
constexpr int64_t kBaseMemoryBytes = int64_t{32} << 20;
// Loading a weight that was folded on disk runs at most this many kernels.
constexpr int64_t kMaxDeferredKernels = 32;

// An upper bound.
int64_t BytesOf(const Value& value) {
  const ValueType& type = value.type();
  const int64_t count = BoundsOf(type.shape.NumElements()).upper;
  // A type does not tell how long its strings are.
  if (!type.is_tensor() || type.dtype == DT_STRING || count > kEndlessBytes) {
    return kEndlessBytes;
  }
  return std::min((count * ElementBits(type.dtype) + 7) / 8, kEndlessBytes);
}

void AddBytesOf(const Value& value, int64_t& total) {
  total = std::min(total + BytesOf(value), kEndlessBytes);
}

bool IsLarge(const Value* value) {
  return value != nullptr && BoundsOf(value->type().shape.NumElements()).upper >
                                 kMaxTrackedElements;
}

bool IsOnDisk(const Value* value) {
  return IsFixed(value) && value->loaded_constant() == nullptr;
}

// What it would cost to replace the last node of an expression with constants.
struct FoldCost {
  explicit FoldCost(const ConstantExpression& expression) {
    const absl::Span<const ConstantExpression::Step> steps = expression.steps();
    const Node& last = *steps.back().node;
    absl::InlinedVector<const Node*, 4> erased = {&last};
    const auto goes_unused = [&](const Value* value) {
      return !value->is_output() &&
             std::all_of(value->uses().begin(), value->uses().end(),
                         [&](const Use& use) {
                           return std::count(erased.begin(), erased.end(),
                                             use.node) > 0;
                         });
    };
    for (auto step = steps.rbegin() + 1; step != steps.rend(); ++step) {
      const absl::Span<Value* const> outputs = step->node->outputs();
      for (const Value* output : outputs) AddBytesOf(*output, work);
      if (std::all_of(outputs.begin(), outputs.end(), goes_unused)) {
        erased.push_back(step->node);
      }
    }
    for (const Value* constant : expression.Constants()) {
      AddBytesOf(*constant, goes_unused(constant) ? freed : work);
      reads_disk |= IsOnDisk(constant);
      if (largest == nullptr || BytesOf(*constant) > BytesOf(*largest)) {
        largest = constant;
      }
    }
    for (const Value* output : last.outputs()) {
      AddBytesOf(*output, created);
      widens |= largest != nullptr && ElementBits(output->type().dtype) >
                                          ElementBits(largest->type().dtype);
    }
  }

  // It is 0 for a fold that adds no more than its node took.
  int64_t growth() const {
    const int64_t added = created - freed;
    return added > 0 && added <= kNodeBytes ? 0 : added;
  }
  int64_t charged_work() const { return work > kFreeWorkBytes ? work : 0; }

  // The bytes of the results, and of the constants that are left unused.
  int64_t created = 0;
  int64_t freed = 0;
  // The bytes of the other constants, and of the tensors along the way.
  int64_t work = 0;
  // The largest constant that it reads, and whether a result has a wider type.
  const Value* largest = nullptr;
  bool widens = false;
  bool reads_disk = false;
};

bool IsDisputed(const Node& node, absl::Span<const Tensor* const> inputs) {
  absl::InlinedVector<ValueType, 4> types(inputs.size());
  absl::InlinedVector<const ValueType*, 4> present(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    types[i] = inputs[i]->type();
    present[i] = &types[i];
  }
  absl::InlinedVector<ValueType, 2> outputs;
  for (const Value* output : node.outputs()) outputs.push_back(output->type());
  InferContext context(node, present, inputs, absl::MakeSpan(outputs));
  return FindDispute(context) != Dispute::kNone;
}

bool IsMostlyZeros(const Tensor& tensor) {
  const int width = std::max(ElementBytes(tensor.dtype()), 1);
  const int64_t count = static_cast<int64_t>(tensor.num_bytes()) / width;
  int64_t nonzeros = 0;
  for (int64_t i = 0; i < count && 3 * nonzeros < count; ++i) {
    const std::byte* element = tensor.data() + i * width;
    nonzeros +=
        std::count(element, element + width, std::byte{0}) < width ? 1 : 0;
  }
  return 3 * nonzeros < count;
}

// A weight on disk that is mostly zeros may be stored in a sparse form, which
// is far smaller than its type says.
bool MayReadSparseWeight(const Node& node,
                         absl::Span<const Tensor* const> inputs) {
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (IsOnDisk(node.input(i)) && IsMostlyZeros(*inputs[i])) return true;
  }
  return false;
}

class ConstantFolder {
 public:
  ConstantFolder(std::optional<int64_t> max_bytes, FoldPolicy policy)
      : max_bytes_(max_bytes), policy_(policy) {}

  absl::Status Visit(Node& node, Rewriter& rewriter) {
    if (!budget_) budget_ = BudgetFor(node.graph());
    if (node.op().kernels.empty() || MarksQuantization(node)) {
      return absl::OkStatus();
    }
    const std::optional<ConstantExpression> expression = ConstantExpression::Of(
        node,
        [&](const Node& each) { return too_costly_.contains(each.id()); });
    if (!expression) return absl::OkStatus();

    // The model holds a dense Constant's tensor already.
    const bool is_stored =
        IsOp(&node, "Constant") && !node.attr("sparse_value").has_value();
    const FoldCost cost(*expression);
    const bool defers = Defers(node, cost);
    if (!is_stored &&
        (!IsAffordable(cost) || (defers && !CanDefer(node, *expression)))) {
      too_costly_.insert(node.id());
      return absl::OkStatus();
    }

    budget_->work -= cost.charged_work();
    OPFORGE_ASSIGN_OR_RETURN(
        std::optional<std::vector<Tensor>> results,
        expression->Evaluate([&](const Node& step, auto inputs) {
          return !(defers && MayReadSparseWeight(step, inputs)) &&
                 !(policy_.only_where_runtimes_agree &&
                   IsDisputed(step, inputs));
        }));
    if (!results) return absl::OkStatus();
    if (!is_stored) budget_->growth -= cost.growth();

    const Value* origin = is_stored ? node.output() : cost.largest;
    std::vector<Value*> constants;
    for (int i = 0; i < node.num_outputs(); ++i) {
      Tensor& result = (*results)[i];
      const bool is_large = result.num_elements() > kMaxTrackedElements;
      constants.push_back(defers && is_large
                              ? Defer(*expression, i, result.type())
                              : rewriter.AddConstant(std::move(result)));
      // These say where the file kept the weight, such as in external data.
      if (is_large && IsLarge(origin)) {
        constants.back()->set_foreign_fields(origin->foreign_fields());
      }
    }
    rewriter.Replace(node, constants);
    return absl::OkStatus();
  }

 private:
  // In bytes. Folds use up the first two.
  struct Budget {
    int64_t growth;
    int64_t work;
    // For one fold that reads weights from disk.
    int64_t memory;
  };

  Budget BudgetFor(const Graph& graph) const {
    int64_t weights = 0;
    int64_t on_disk = 0;
    for (const auto& value : graph.values()) {
      const bool is_weight = IsFixed(value.get()) ||
                             MatchProducer(value.get(), "Constant") != nullptr;
      if (!is_weight || BytesOf(*value) == kEndlessBytes) continue;
      AddBytesOf(*value, weights);
      if (IsOnDisk(value.get())) AddBytesOf(*value, on_disk);
    }
    const int64_t growth =
        std::min(max_bytes_.value_or(kBaseGrowthBytes +
                                     weights / kWeightBytesPerByteOfGrowth),
                 kEndlessBytes);
    return {growth,
            kBaseMemoryBytes + growth + kWorkBytesPerWeightByte * weights,
            std::max(kBaseMemoryBytes, on_disk)};
  }

  bool IsAffordable(const FoldCost& cost) const {
    if (std::max({cost.created, cost.freed, cost.work}) == kEndlessBytes ||
        cost.growth() > budget_->growth ||
        cost.charged_work() > budget_->work) {
      return false;
    }
    if (!policy_.keep_weights_as_stored) return true;
    if (cost.widens && cost.growth() > 0) return false;
    return !cost.reads_disk ||
           cost.created + cost.freed + cost.work <= budget_->memory;
  }

  // Whether the results are dropped, and computed again when the model is
  // written. Memory then holds one weight at a time.
  bool Defers(const Node& node, const FoldCost& cost) const {
    return policy_.keep_weights_as_stored && cost.reads_disk &&
           std::any_of(node.outputs().begin(), node.outputs().end(), IsLarge);
  }

  bool CanDefer(const Node& node, const ConstantExpression& expression) const {
    // A graph output would need its tensor in memory.
    return std::none_of(node.outputs().begin(), node.outputs().end(),
                        std::mem_fn(&Value::is_output)) &&
           KernelsToLoad(expression) <= kMaxDeferredKernels;
  }

  // Each output is loaded by itself, and repeats the work for the inputs.
  int64_t KernelsToLoad(const ConstantExpression& expression) const {
    auto kernels = static_cast<int64_t>(expression.steps().size());
    for (const Value* constant : expression.Constants()) {
      const auto found = kernels_to_load_.find(constant->id());
      if (found != kernels_to_load_.end()) kernels += found->second;
    }
    return kernels * expression.steps().back().node->num_outputs();
  }

  Value* Defer(const ConstantExpression& expression, int output,
               ValueType type) {
    const int64_t kernels = KernelsToLoad(expression);
    Graph& graph = expression.steps().back().node->graph();
    Value* value =
        graph.AddConstant("", std::move(type), expression.Loader(output));
    kernels_to_load_[value->id()] = kernels;
    return value;
  }

  std::optional<int64_t> max_bytes_;
  FoldPolicy policy_;
  // It is set at the first node, which is in the outermost graph.
  std::optional<Budget> budget_;
  // The ids of nodes that were left for their cost. Folding one together with a
  // later node may cost less: the square of a weight is large, and its sum is
  // small.
  HashSet<int> too_costly_;
  // By Value::id(), for the results that were deferred.
  HashMap<int, int64_t> kernels_to_load_;
};

}  // namespace

Pass FoldConstantsPass(std::optional<int64_t> max_bytes, FoldPolicy policy) {
  // The copies that each round makes of the pass share one folder.
  const auto folder = std::make_shared<ConstantFolder>(max_bytes, policy);
  return {"fold-constants", {}, [folder](Node& node, Rewriter& rewriter) {
            rewriter.Fail(folder->Visit(node, rewriter));
          }};
}

}  // namespace opforge
