// Says, for each dense scatter op, which lookups it makes and how it reduces.

#include <cstdint>
#include <optional>
#include <string>

#include "graph/kernel.h"
#include "op_impl/indexing/dense.h"
#include "op_impl/indexing/registration.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace indexing {
namespace {

struct ScatterOp {
  enum class Kind : uint8_t {
    // Takes the data, the indices and the updates.
    kTuples,
    kElements,
    // Takes the indices and the updates, and starts from zeros.
    kTuplesIntoZeros,
  };

  Kind kind;
  // Nothing where the attribute "reduction" says.
  std::optional<Reduction> reduction;
  bool has_ge_policy = false;
};
using enum ScatterOp::Kind;

bool Averages(const Node& node) {
  return node.attr_or_empty("reduction").AsString() == "mean";
}

Reduction ReductionOf(const Node& node) {
  const absl::string_view name = node.attr_or_empty("reduction").AsString();
  if (name == "add") return Reduction::kAdd;
  if (name == "mul") return Reduction::kMul;
  if (name == "min") return Reduction::kMin;
  if (name == "max") return Reduction::kMax;
  return Reduction::kNone;
}

// One node's scatter, at one set of shapes.
class ScatterRun {
 public:
  ScatterRun(const ScatterOp& op, bool tuned, const Node& node)
      : op_(op),
        tuned_(tuned),
        has_data_(op.kind != kTuplesIntoZeros),
        averages_(has_data_ && Averages(node)),
        reduction_(op.reduction ? *op.reduction : ReductionOf(node)) {}

  absl::Status operator()(KernelContext& context) {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, has_data_
                                                  ? ReuseOrAllocate(context)
                                                  : context.Allocate(0));
    const Tensor& indices = context.input(has_data_ ? 1 : 0);
    if (!lookups_) lookups_ = Describe(context, output->dims(), indices);
    const Lookups& lookups = lookups_->Rebind(output->dims(), indices);
    if (averages_) {
      return ScatterMean(lookups, context.input(0), context.input(2), *output);
    }
    const ScatterOperands operands = {
        .data = has_data_ ? &context.input(0) : nullptr,
        .updates = context.input(has_data_ ? 2 : 1),
        .reduction = reduction_,
        .output = *output};
    return tuned_ ? Scatter(lookups, operands, context.threads(),
                            context.allocator())
                  : ReferenceScatter(lookups, operands);
  }

 private:
  Lookups Describe(const KernelContext& context, absl::Span<const int64_t> dims,
                   const Tensor& indices) const {
    const IndexPolicy policy =
        op_.has_ge_policy ? GePolicy(context) : IndexPolicy();
    if (op_.kind != kElements) return TupleLookups(dims, indices, 0, policy);
    return ElementLookups(dims, indices,
                          WrapAxis(context.attr("axis").AsInt(), dims.size()),
                          policy);
  }

  ScatterOp op_;
  bool tuned_;
  bool has_data_;
  bool averages_;
  Reduction reduction_;
  std::optional<Lookups> lookups_;
};

Kernel TunedScatter(const ScatterOp& op) {
  return Kernel::Prepared(
             "tuned",
             [op](PrepareContext& shapes) {
               return Kernel::Function(ScatterRun(op, true, shapes.node()));
             })
      .UpdatesInPlace();
}

Kernel PlainScatter(const ScatterOp& op) {
  return Reference([op](KernelContext& context) {
    return ScatterRun(op, false, context.node())(context);
  });
}

// The tuned kernel again, where it only moves elements, for inference to find.
Kernel MovingScatter(ScatterOp op, const char* data_port) {
  op.reduction = Reduction::kNone;
  return TunedScatter(op)
      .When([](const Node& node, absl::Span<const ValueType* const>) {
        return ReductionOf(node) == Reduction::kNone && !Averages(node);
      })
      .Moves({data_port, "updates"});
}

constexpr ScatterOp kOnnxTuples = {kTuples};
constexpr ScatterOp kOnnxElements = {kElements};
constexpr ScatterOp kGeElements = {kElements, std::nullopt, true};
constexpr ScatterOp kGeIntoZeros = {kTuplesIntoZeros, Reduction::kAdd, true};
constexpr ScatterOp kGeUpdate = {kTuples, Reduction::kNone, true};
constexpr ScatterOp kGeAdd = {kTuples, Reduction::kAdd, true};
constexpr ScatterOp kGeSub = {kTuples, Reduction::kSub, true};
constexpr ScatterOp kGeMin = {kTuples, Reduction::kMin, true};
constexpr ScatterOp kGeMax = {kTuples, Reduction::kMax, true};
constexpr ScatterOp kPaddleIntoZeros = {kTuplesIntoZeros, Reduction::kAdd};
constexpr ScatterOp kPaddleAdd = {kTuples, Reduction::kAdd};

}  // namespace
}  // namespace indexing

#define OPFORGE_REG_SCATTER(op, description)                     \
  REG_KERNEL(op, indexing::TunedScatter(indexing::description)); \
  REG_KERNEL(op, indexing::PlainScatter(indexing::description))
// For an op that can overwrite.
#define OPFORGE_REG_MOVING_SCATTER(op, description, data_port) \
  OPFORGE_REG_SCATTER(op, description);                        \
  REG_KERNEL(op, indexing::MovingScatter(indexing::description, #data_port))

namespace onnx {
OPFORGE_REG_MOVING_SCATTER(Scatter, kOnnxElements, data);
OPFORGE_REG_MOVING_SCATTER(ScatterElements, kOnnxElements, data);
OPFORGE_REG_MOVING_SCATTER(ScatterND, kOnnxTuples, data);
}  // namespace onnx

namespace ge_ops {
OPFORGE_REG_MOVING_SCATTER(ScatterElements, kGeElements, data);
OPFORGE_REG_SCATTER(ScatterNd, kGeIntoZeros);
OPFORGE_REG_MOVING_SCATTER(ScatterNdUpdate, kGeUpdate, var);
OPFORGE_REG_SCATTER(ScatterNdAdd, kGeAdd);
OPFORGE_REG_SCATTER(ScatterNdSub, kGeSub);
OPFORGE_REG_SCATTER(ScatterNdMin, kGeMin);
OPFORGE_REG_SCATTER(ScatterNdMax, kGeMax);
OPFORGE_REG_MOVING_SCATTER(TensorScatterUpdate, kGeUpdate, x);
OPFORGE_REG_SCATTER(TensorScatterAdd, kGeAdd);
OPFORGE_REG_SCATTER(TensorScatterSub, kGeSub);
OPFORGE_REG_SCATTER(TensorScatterMin, kGeMin);
OPFORGE_REG_SCATTER(TensorScatterMax, kGeMax);
}  // namespace ge_ops

namespace paddle {
OPFORGE_REG_SCATTER(scatter_nd, kPaddleIntoZeros);
OPFORGE_REG_SCATTER(scatter_nd_add, kPaddleAdd);
}  // namespace paddle

}  // namespace opforge
