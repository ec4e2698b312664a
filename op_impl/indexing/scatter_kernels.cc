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

absl::Status RunScatter(const ScatterOp& op, bool tuned,
                        KernelContext& context) {
  const bool has_data = op.kind != kTuplesIntoZeros;
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, has_data ? ReuseOrAllocate(context)
                                                     : context.Allocate(0));
  const Tensor& indices = context.input(has_data ? 1 : 0);
  const IndexPolicy policy =
      op.has_ge_policy ? GePolicy(context) : IndexPolicy();
  const Lookups lookups =
      op.kind == kElements
          ? ElementLookups(
                output->dims(), indices,
                WrapAxis(context.attr("axis").AsInt(), output->rank()), policy)
          : TupleLookups(output->dims(), indices, 0, policy);
  if (has_data && Averages(context.node())) {
    return ScatterMean(lookups, context.input(0), context.input(2), *output);
  }
  const ScatterOperands operands = {
      .data = has_data ? &context.input(0) : nullptr,
      .updates = context.input(has_data ? 2 : 1),
      .reduction = op.reduction ? *op.reduction : ReductionOf(context.node()),
      .output = *output};
  return tuned ? Scatter(lookups, operands, context.threads(),
                         context.allocator())
               : ReferenceScatter(lookups, operands);
}

Kernel TunedScatter(const ScatterOp& op) {
  return Tuned(
      [op](KernelContext& context) { return RunScatter(op, true, context); });
}

Kernel PlainScatter(const ScatterOp& op) {
  return Reference(
      [op](KernelContext& context) { return RunScatter(op, false, context); });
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
