// Says, for each dense gather op, which lookups it makes.

#include <optional>

#include "graph/kernel.h"
#include "op_impl/common/elements.h"
#include "op_impl/indexing/dense.h"
#include "op_impl/indexing/registration.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace indexing {
namespace {

// A shared slice keeps all of the data alive, so it must be a good part of it.
constexpr int64_t kMostSlicesToShare = 8;
constexpr int64_t kLeastSharedElements = 1024;

// The data is input 0, and the indices are input 1.
using DescribeGather = Lookups (*)(const KernelContext&);

// One slice of the data lies together already, so it need not be copied.
bool ShareOneSlice(const Lookups& lookups, KernelContext& context) {
  const Tensor& data = context.input(0);
  const Shape& shape = context.output_type(0).shape;
  if (lookups.count != 1 || !IsPlainBytes(data.dtype()) ||
      lookups.slice_size < kLeastSharedElements ||
      lookups.num_slices > kMostSlicesToShare) {
    return false;
  }
  const int64_t slice = SliceOf(lookups, 0);
  if (slice == kNoSlice) return false;
  context.SetOutput(0, data.Part(slice * lookups.slice_size, shape.ToSizes()));
  return true;
}

Kernel TunedGather(DescribeGather describe, const char* data_port) {
  const auto prepare = [describe](PrepareContext& shapes) -> Kernel::Function {
    // A third input is the axis.
    if (shapes.has_input(2)) shapes.elements(2);
    return [describe, kept = std::optional<Lookups>()](
               KernelContext& context) mutable -> absl::Status {
      if (!kept) kept = describe(context);
      const Tensor& data = context.input(0);
      const Lookups& lookups = kept->Rebind(data.dims(), context.input(1));
      if (ShareOneSlice(lookups, context)) return absl::OkStatus();
      OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
      return Gather(lookups, data, *output, context.threads());
    };
  };
  return Kernel::Prepared("tuned", prepare).Moves({data_port});
}

Kernel PlainGather(DescribeGather describe) {
  return Reference([describe](KernelContext& context) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
    return ReferenceGather(describe(context), context.input(0), *output);
  });
}

int BatchDims(const KernelContext& context) {
  return WrapAxis(context.attr("batch_dims").AsInt(), context.input(1).rank());
}

Lookups AlongAxis(const KernelContext& context, int64_t axis, int batch_dims,
                  IndexPolicy policy) {
  const Tensor& data = context.input(0);
  return AxisLookups(data.dims(), context.input(1), WrapAxis(axis, data.rank()),
                     batch_dims, policy);
}

Lookups ByTuples(const KernelContext& context, int batch_dims,
                 IndexPolicy policy) {
  return TupleLookups(context.input(0).dims(), context.input(1), batch_dims,
                      policy);
}

Lookups ByElements(const KernelContext& context, int64_t axis,
                   IndexPolicy policy) {
  const Tensor& data = context.input(0);
  return ElementLookups(data.dims(), context.input(1),
                        WrapAxis(axis, data.rank()), policy);
}

Lookups OnnxGather(const KernelContext& context) {
  return AlongAxis(context, context.attr("axis").AsInt(), 0, {});
}

Lookups OnnxGatherNd(const KernelContext& context) {
  return ByTuples(context, BatchDims(context), {});
}

Lookups OnnxGatherElements(const KernelContext& context) {
  return ByElements(context, context.attr("axis").AsInt(), {});
}

Lookups GeGather(const KernelContext& context) {
  const int batch_dims = BatchDims(context);
  return AlongAxis(context, batch_dims, batch_dims, GePolicy(context));
}

Lookups GeGatherV2(const KernelContext& context) {
  return AlongAxis(context, context.input(2).IntAt(0), BatchDims(context),
                   GePolicy(context));
}

Lookups GeGatherNd(const KernelContext& context) {
  return ByTuples(context, 0, GePolicy(context));
}

Lookups GeGatherElements(const KernelContext& context) {
  return ByElements(context, context.attr("dim").AsInt(), GePolicy(context));
}

Lookups PaddleGatherNd(const KernelContext& context) {
  return ByTuples(context, 0, {});
}

}  // namespace
}  // namespace indexing

#define OPFORGE_REG_GATHER(op, data_port, describe)                      \
  REG_KERNEL(op, indexing::TunedGather(indexing::describe, #data_port)); \
  REG_KERNEL(op, indexing::PlainGather(indexing::describe))

namespace onnx {
OPFORGE_REG_GATHER(Gather, data, OnnxGather);
OPFORGE_REG_GATHER(GatherND, data, OnnxGatherNd);
OPFORGE_REG_GATHER(GatherElements, data, OnnxGatherElements);
}  // namespace onnx

namespace ge_ops {
OPFORGE_REG_GATHER(Gather, x, GeGather);
OPFORGE_REG_GATHER(GatherV2, x, GeGatherV2);
OPFORGE_REG_GATHER(GatherNd, x, GeGatherNd);
OPFORGE_REG_GATHER(GatherElements, x, GeGatherElements);
}  // namespace ge_ops

namespace paddle {
OPFORGE_REG_GATHER(gather_nd, x, PaddleGatherNd);
}  // namespace paddle

}  // namespace opforge
